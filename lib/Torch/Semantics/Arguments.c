#include "Torch/Semantics/Arguments.h"

bool partArgumentFlag(PartTorch *torch, MlirOperation op, const char *name,
                      bool otherwise) {
  double value = otherwise;
  partConstantNumber(partArgument(torch, op, name), &value);
  return value != 0;
}

int64_t partArgumentItem(PartTorch *torch, MlirOperation op, const char *name,
                         int index, int64_t otherwise) {
  PartInts list;
  return partConstantInts(partArgument(torch, op, name), &list) && list.count
             ? list.items[index < list.count ? index : 0]
             : otherwise;
}

bool partArgumentDim(PartTorch *torch, MlirOperation op, const char *name,
                     int rank, int *out) {
  int64_t dim = 0;
  return partConstantInt(partArgument(torch, op, name), &dim) &&
         partWrapDim(dim, rank, out);
}
