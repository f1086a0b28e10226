#include "Rewrite/Pieces/Pairs.h"

#include "Rewrite/Pieces/Literals.h"

static PartDtype realOf(PartDtype dtype) {
  return dtype == PartComplex128 || dtype == PartFloat64 ? PartFloat64
                                                         : PartFloat32;
}

PartDtype partPairDtype(PartRewrite *r) { return realOf(r->result->dtype); }

static PartPair partsOfLiteral(PartRewrite *r, PartConstant whole) {
  int64_t strides[PartMaxRank];
  for (int dim = 0; dim < whole.rank; ++dim)
    strides[dim] = 2 * whole.strides[dim];
  whole.dtype = realOf(whole.dtype);
  whole.strides = strides;
  MlirValue re = partBuildLiteral(&r->builder, &whole);
  whole.bytes += partDtypeInfo(whole.dtype)->bytes;
  return (PartPair){re, partBuildLiteral(&r->builder, &whole)};
}

static PartPair broadcast(PartRewrite *r, PartPair z, PartDtype dtype) {
  z.re = partAtenAsTensor(r, z.re, dtype);
  z.im = partAtenAsTensor(r, z.im.ptr ? z.im : partAtenInt(r, 0), dtype);
  PartExtents shape = partExtentsOf(r, z.re), other = partExtentsOf(r, z.im);
  partExtentsBroadcast(r, &shape, &other);
  return (PartPair){partAtenExpand(r, z.re, &shape),
                    partAtenExpand(r, z.im, &shape)};
}

static PartPair findParts(PartRewrite *r, MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  PartExtents shape = partExtentsOf(r, value);
  PartDtype dtype = partAtenDtype(r, value);
  PartConstant whole;
  if (!partRewriteNeeds(r, dtype != PartComplex32) ||
      !partIsComplex(r->torch, value))
    return (PartPair){.re = value};
  if (partOpIsOneOf(r->torch, op, "aten.complex.default"))
    return broadcast(r, (PartPair){partOperand(op, 0), partOperand(op, 1)},
                     realOf(dtype));
  if (partReadConstant(r->torch, &r->torch->arena, value, &whole))
    return partsOfLiteral(r, whole);
  partExtentsAppend(r, &shape, partKnown(2));
  value = partOpIsOneOf(r->torch, op, "aten.view_as_complex.default")
              ? partOperand(op, 0)
              : PART_ATEN(r, "aten.view_as_real.default",
                          partExtentsType(r, &shape, realOf(dtype)), value);
  return (PartPair){partAtenSelect(r, value, -1, 0),
                    partAtenSelect(r, value, -1, 1)};
}

PartPair partPairOf(PartRewrite *r, MlirValue value) {
  if (partOpIs(partDefiningOp(value), "torch.prim.NumToTensor.Scalar"))
    value = partOperand(partDefiningOp(value), 0);
  MlirOperation op = partDefiningOp(value);
  if (partOpIsOneOf(r->torch, op, "aten.Complex.float_float"))
    return (PartPair){partOperand(op, 0), partOperand(op, 1)};
  if (!partIsTensor(partTypeOf(r->torch, value)))
    return (PartPair){.re = value};
  PartPair z = findParts(r, value);
  return (PartPair){partAtenCast(r, z.re, partPairDtype(r)),
                    partAtenCast(r, z.im, partPairDtype(r))};
}

MlirValue partPairJoin(PartRewrite *r, PartPair z) {
  z = broadcast(r, z, partPairDtype(r));
  return PART_ATEN(r, "aten.complex.default",
                   partAtenReducedType(r, z.re, 0, true, r->result->dtype),
                   z.re, z.im);
}

MlirValue partPairStack(PartRewrite *r, PartPair z) {
  z = broadcast(r, z, partPairDtype(r));
  return partAtenCat(r, -1,
                     PART_VALUES(partAtenUnsqueeze(r, z.re, -1),
                                 partAtenUnsqueeze(r, z.im, -1)));
}

PartPair partPairProduct(PartRewrite *r, PartPair a, PartPair b,
                         MlirValue (*times)(PartRewrite *r, MlirValue a,
                                            MlirValue b)) {
  MlirValue re = times(r, a.re, b.re), none = {0};
  MlirValue first = a.im.ptr ? times(r, a.im, b.re) : none,
            second = b.im.ptr ? times(r, a.re, b.im) : none;
  if (!first.ptr || !second.ptr)
    return (PartPair){re, first.ptr ? first : second};
  return (PartPair){partAtenSub(r, re, times(r, a.im, b.im)),
                    partAtenAdd(r, first, second)};
}
