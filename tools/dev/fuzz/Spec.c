// A TOSA specification string.
#include "Harness.h"

#include "Tosa/Build/Spec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  PartArena arena = {0};
  PartTosaSpec spec, again;
  if (!partTosaSpecParse(&arena, mlirStringRefCreate((const char *)data, size),
                         &spec)) {
    FUZZ_REQUIRE(!partTosaSpecParse(&arena, partRef(spec.text), &again));
    FUZZ_REQUIRE(again.features == spec.features &&
                 strcmp(again.text, spec.text) == 0);
    FUZZ_REQUIRE(partTosaTargetEnv(&arena, &spec));
  }
  partArenaRelease(&arena);
  return 0;
}
