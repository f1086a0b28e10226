#include "Runner/Host/Rows.h"

PartScalar partCodeOperand(PartCode *code, MlirValue value,
                           const PartInts *shape, const PartPlace *place) {
  int64_t integer = 0;
  double number = 0;
  if (partConstantInt(value, &integer))
    return partCodeInt(code, integer);
  if (partConstantNumber(value, &number))
    return partCodeNumber(code, PartFloat64, number);
  PartStorage tensor = partCodeInput(code, value);
  return partCodeLoadBroadcast(code, &tensor, shape, place);
}

PartPlace partCodeIndexed(PartCode *code, const PartIndexing *indexing,
                          const PartStorage *self, const PartPlace *place) {
  PartInts common = {.count = indexing->count};
  PartPlace inCommon = {0}, inSelf = {0};
  for (int i = 0; i < common.count; ++i) {
    common.items[i] = indexing->shape.items[indexing->first + i];
    inCommon.at[i] = place->at[indexing->first + i];
  }
  for (int dim = 0, whole = 0; dim < self->shape.count; ++dim) {
    if (indexing->indices[dim].ptr) {
      inSelf.at[dim] = partCodeIndex(
          code,
          partCodeOperand(code, indexing->indices[dim], &common, &inCommon),
          self->shape.items[dim], true);
    } else {
      inSelf.at[dim] =
          place->at[whole < indexing->first ? whole : whole + common.count];
      ++whole;
    }
  }
  return inSelf;
}

PartPlace partCodeUnravel(PartCode *code, const PartStorage *self,
                          PartScalar offset) {
  int64_t elements = partProduct(self->shape.items, 0, self->shape.count);
  offset = partCodeIndex(code, offset, elements, false);
  PartPlace place = {0};
  for (int back = 1; back <= self->shape.count && back <= PartMaxRank; ++back) {
    int i = self->shape.count - back;
    place.at[i] = partCodeApplyInt(code, offset, "%", self->shape.items[i]);
    offset = partCodeApplyInt(code, offset, "/", self->shape.items[i]);
  }
  return place;
}
