// Matrix products whose kernels differ from PyTorch.
#include "Kernels/Substitutes/Families.h"

// For a depth that may be zero at run time, on which the kernels may even hang.
static MlirValue oneDeeper(PartRewrite *r) {
  PartOperands operands = partOperandsOf(r);
  for (int i = 0; i < 2; ++i) {
    MlirValue *operand = &operands.at[i + (r->detail != NULL)];
    PartExtents shape = partExtentsOf(r, *operand);
    if (!partRewriteNeeds(r, shape.rank > 1))
      return (MlirValue){0};
    shape.at[shape.rank - 1 - i] = partKnown(1);
    *operand = partAtenCat(
        r, -1 - i,
        PART_VALUES(*operand, partAtenFull(r, &shape, partAtenInt(r, 0),
                                           partAtenDtype(r, *operand))));
  }
  return partRewriteGiveAll(r, partCallKernel(r, &operands));
}

// The optimized kernels leave the result as it was.
static MlirValue emptyProduct(PartRewrite *r) {
  MlirValue left = partOperand(r->op, r->detail ? 1 : 0);
  PartExtent depth = partExtentAt(r, left, -1);
  if (depth.value.ptr)
    return oneDeeper(r);
  if (!partRewriteNeeds(r, !depth.known))
    return (MlirValue){0};
  PartExtents shape = partExtentsOf(r, left);
  shape.at[shape.rank - 1] =
      partExtentAt(r, partOperand(r->op, r->detail ? 2 : 1), -1);
  if (!r->detail)
    return partAtenFull(r, &shape, partAtenInt(r, 0), r->result->dtype);
  return partAtenExpand(r, partAtenMul(r, r->self, partGiven(&r->call, "beta")),
                        &shape);
}

// With a beta of zero, PyTorch ignores even a NaN in the addend.
static MlirValue addProduct(PartRewrite *r) {
  if (!partGivenIs(&r->call, "beta", 0))
    return emptyProduct(r);
  MlirValue product = PART_ATEN(r, "aten.mm.default", r->result->type,
                                partOperand(r->op, 1), partOperand(r->op, 2));
  return partAtenScaled(r, product, "alpha");
}

const PartRule partProductSubstitutes[] = {
    {"mm bmm", emptyProduct, NULL},
    {"addmm", addProduct, "adds"},
    {0},
};
