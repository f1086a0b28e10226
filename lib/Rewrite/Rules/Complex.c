// Ops on complex tensors, as ops on their real and imaginary parts.
#include "Rewrite/Pieces/Pairs.h"
#include "Rewrite/Rules/Rules.h"

#include <float.h>

static PartPair self(PartRewrite *r) { return partPairOf(r, r->self); }

static PartPair other(PartRewrite *r) {
  return partPairOf(r, partOperand(r->op, 1));
}

// Indices, masks and sizes stay as they are.
static MlirValue partOf(PartRewrite *r, MlirValue value, bool isImaginary) {
  if (!partIsComplex(r->torch, value) && !partIsFloatTensor(r->torch, value))
    return value;
  MlirOperation both = partDefiningOp(partPairJoin(r, partPairOf(r, value)));
  return both.ptr ? partOperand(both, isImaginary) : value;
}

// For an op that only moves or adds elements.
static MlirValue eachPart(PartRewrite *r) {
  MlirValue parts[2], operands[PartMaxArguments] = {0};
  partRewriteNeeds(r, partIsComplex(r->torch, partResult(r->op, 0)) &&
                          !partGiven(&r->call, "dtype").ptr &&
                          partGivenNumber(&r->call, "value", 0) == 0);
  for (int part = 0; part < 2; ++part) {
    for (intptr_t i = 0; partOperand(r->op, i).ptr; ++i)
      operands[i] = partOf(r, partOperand(r->op, i), part);
    if (partGiven(&r->call, "tensors").ptr) {
      PartValues items = partGivenList(r, "tensors");
      for (size_t i = 0; i < items.count; ++i)
        items.items[i] = partOf(r, items.items[i], part);
      operands[0] = partAtenTensors(r, &items);
    }
    parts[part] = partAten(r, partOpInfo(r->torch, r->op)->name,
                           partTensorType(r->torch, r->result->rank,
                                          r->result->sizes, partPairDtype(r)),
                           PartMaxArguments, operands);
  }
  return partPairJoin(r, (PartPair){parts[0], parts[1]});
}

static MlirValue size(PartRewrite *r) {
  MlirOperation source = partDefiningOp(r->self);
  partRewriteNeeds(r, partOpIsOneOf(r->torch, source, "aten.complex.default"));
  return PART_ATEN(r, partOpInfo(r->torch, r->op)->name, r->result->type,
                   self(r).re, partOperand(r->op, 1));
}

static MlirValue convert(PartRewrite *r) {
  partRewriteNeeds(r, partIsComplex(r->torch, partResult(r->op, 0)));
  return partPairJoin(r, self(r));
}

static MlirValue realPart(PartRewrite *r) { return self(r).re; }
static MlirValue imaginaryPart(PartRewrite *r) { return self(r).im; }

static MlirValue asReal(PartRewrite *r) {
  MlirOperation source = partDefiningOp(r->self);
  if (partOpIsOneOf(r->torch, source, "aten.view_as_complex.default"))
    return partOperand(source, 0);
  partRewriteNeeds(r, partOpIsOneOf(r->torch, source, "aten.complex.default"));
  return partPairStack(r, self(r));
}

static MlirValue conjugate(PartRewrite *r) {
  PartPair z = self(r);
  return partPairJoin(r, (PartPair){z.re, partAtenUnary(r, "neg", z.im)});
}

// `detail` is "add" or "sub".
static MlirValue sum(PartRewrite *r) {
  PartPair a = self(r), b = other(r);
  partRewriteNeeds(r, partGivenIs(&r->call, "alpha", 1));
  if (!a.im.ptr && b.im.ptr && *r->detail == 's')
    a.im = partAtenAsTensor(r, partAtenInt(r, 0), partPairDtype(r));
  MlirValue im = a.im.ptr ? a.im : b.im;
  if (a.im.ptr && b.im.ptr)
    im = partAtenBinary(r, r->detail, a.im, b.im);
  return partPairJoin(r,
                      (PartPair){partAtenBinary(r, r->detail, a.re, b.re), im});
}

static MlirValue product(PartRewrite *r) {
  return partPairJoin(
      r, partPairProduct(r, self(r), other(r),
                         r->detail ? partAtenMatmul : partAtenMul));
}

static MlirValue square(PartRewrite *r) {
  PartPair z = self(r);
  partRewriteNeeds(r, partGivenNumber(&r->call, "exponent", 2) == 2);
  return partPairJoin(r, partPairProduct(r, z, z, partAtenMul));
}

// Divides both parts by the larger, and returns that. Their squares can then
// neither overflow nor vanish.
static MlirValue shrink(PartRewrite *r, PartPair *z) {
  PartDtype dtype = partPairDtype(r);
  bool isDouble = dtype == PartFloat64;
  z->re = partAtenAsTensor(r, z->re, dtype);
  z->im = partAtenAsTensor(r, z->im, dtype);
  MlirValue scale =
      partAtenClamp(r,
                    partAtenBinary(r, "maximum", partAtenUnary(r, "abs", z->re),
                                   partAtenUnary(r, "abs", z->im)),
                    partAtenFloat(r, isDouble ? DBL_MIN : FLT_MIN),
                    partAtenFloat(r, isDouble ? DBL_MAX : FLT_MAX));
  *z = (PartPair){partAtenDiv(r, z->re, scale), partAtenDiv(r, z->im, scale)};
  return scale;
}

static MlirValue squaredLength(PartRewrite *r, PartPair z) {
  return partAtenAdd(r, partAtenMul(r, z.re, z.re), partAtenMul(r, z.im, z.im));
}

static MlirValue magnitude(PartRewrite *r) {
  PartPair z = self(r);
  MlirValue scale = shrink(r, &z);
  return partAtenMul(r, partAtenUnary(r, "sqrt", squaredLength(r, z)), scale);
}

static MlirValue quotient(PartRewrite *r) {
  PartPair a = self(r), b = other(r);
  MlirValue divisor = b.re;
  if (b.im.ptr) {
    divisor = shrink(r, &b);
    MlirValue length = squaredLength(r, b);
    b = (PartPair){partAtenDiv(r, b.re, length),
                   partAtenDiv(r, partAtenUnary(r, "neg", b.im), length)};
    a = partPairProduct(r, a, b, partAtenMul);
  }
  return partPairJoin(r, (PartPair){partAtenDiv(r, a.re, divisor),
                                    partAtenDiv(r, a.im, divisor)});
}

static MlirValue angle(PartRewrite *r) {
  PartPair z = self(r);
  return partAtenBinary(r, "atan2", z.im, z.re);
}

// `detail` is not null for `exp`.
static MlirValue polar(PartRewrite *r) {
  PartPair z = self(r);
  MlirValue length = r->detail ? partAtenUnary(r, "exp", z.re) : z.re,
            turn = r->detail ? z.im : other(r).re;
  return partPairJoin(
      r, (PartPair){partAtenMul(r, length, partAtenUnary(r, "cos", turn)),
                    partAtenMul(r, length, partAtenUnary(r, "sin", turn))});
}

const PartRule partComplexRules[] = {
    {"view _unsafe_view reshape flatten.using_ints unflatten.int unsqueeze "
     "squeeze squeeze.dim squeeze.dims permute transpose.int t expand repeat "
     "slice.Tensor select.int narrow index_select index.Tensor gather flip "
     "roll cat stack pad constant_pad_nd clone alias contiguous detach "
     "lift_fresh_copy resolve_conj copy slice_scatter select_scatter "
     "zeros_like where.self neg sum sum.dim_IntList mean mean.dim cumsum",
     eachPart, NULL},
    {"sym_size.int size.int", size, NULL},
    {"_to_copy to.dtype to.dtype_layout to.device type_as", convert, NULL},
    {"real", realPart, NULL},
    {"imag", imaginaryPart, NULL},
    {"view_as_real", asReal, NULL},
    {"conj _conj conj_physical _conj_physical", conjugate, NULL},
    {"add.Tensor add.Scalar", sum, "add"},
    {"sub.Tensor sub.Scalar", sum, "sub"},
    {"mul.Tensor mul.Scalar", product, NULL},
    {"matmul mm bmm", product, "matrices"},
    {"square pow.Tensor_Scalar", square, NULL},
    {"div.Tensor div.Scalar", quotient, NULL},
    {"abs", magnitude, NULL},
    {"angle", angle, NULL},
    {"polar", polar, NULL},
    {"exp", polar, "exp"},
    {"split_with_sizes", partRuleSplitAsSlices, NULL},
    // These are decomposed into ops that have a rule here.
    {"einsum numpy_T mT chunk split.Tensor unbind.int", NULL, NULL},
    {0},
};
