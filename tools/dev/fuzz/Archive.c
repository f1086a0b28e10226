// A whole archive: the zip, its entries' names, the configs and the pickles.
#include "Harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzzImport(mlirStringRefCreate((const char *)data, size));
  return 0;
}
