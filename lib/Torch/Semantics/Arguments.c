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

bool partArgumentDims(PartTorch *torch, MlirOperation op, int rank,
                      uint64_t *out) {
  MlirValue given = partArgument(torch, op, "dim");
  PartInts dims = {0};
  if (partConstantInt(given, &dims.items[0]))
    dims.count = 1;
  else if (!partIsNone(given) && !partConstantInts(given, &dims))
    return false;
  *out = 0;
  for (int i = 0, dim; i < dims.count; ++i) {
    if (!partWrapDim(dims.items[i], rank, &dim))
      return false;
    *out |= (uint64_t)1 << dim;
  }
  return true;
}

int partSpatialRank(PartTorch *torch, MlirOperation op) {
  const char *key = partOpInfo(torch, op)->key;
  return strstr(key, "1d") ? 1 : strstr(key, "3d") ? 3 : 2;
}
