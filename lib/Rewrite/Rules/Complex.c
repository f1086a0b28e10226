// Ops on complex tensors, as ops on their real and imaginary parts.
#include "Rewrite/Pieces/Pairs.h"
#include "Rewrite/Rules/Rules.h"

#include <float.h>

static PartPair self(PartRewrite *r) { return partPairOf(r, r->self); }

static PartPair other(PartRewrite *r) {
  return partPairOf(r, partOperand(r->op, 1));
}

// Returns what an op on one part takes in the place of the operand `value`.
static MlirValue partOf(PartRewrite *r, MlirValue value, bool isImaginary) {
  if (value.ptr == partGiven(&r->call, "dtype").ptr)
    return partAtenNone(r);
  if (value.ptr == partGiven(&r->call, "value").ptr) {
    PartPair z = partPairOf(r, value);
    return !isImaginary ? z.re : z.im.ptr ? z.im : partAtenFloat(r, 0);
  }
  if (!partIsTensor(partTypeOf(r->torch, value)) ||
      value.ptr == partGiven(&r->call, "index").ptr)
    return value;
  MlirOperation both = partDefiningOp(partPairJoin(r, partPairOf(r, value)));
  return both.ptr ? partOperand(both, isImaginary) : value;
}

// Builds the op again on real operands, of which the first are given.
static MlirValue again(PartRewrite *r, size_t count, const MlirValue *first) {
  MlirValue operands[PartMaxArguments] = {0};
  for (size_t i = 0; partOperand(r->op, (intptr_t)i).ptr; ++i)
    operands[i] = i < count ? first[i] : partOperand(r->op, (intptr_t)i);
  return partAten(r, partOpInfo(r->torch, r->op)->name,
                  partTensorType(r->torch, r->result->rank, r->result->sizes,
                                 partPairDtype(r)),
                  PartMaxArguments, operands);
}

// For an op that only moves or adds elements.
static MlirValue eachPart(PartRewrite *r) {
  MlirValue parts[2], operands[PartMaxArguments] = {0};
  partRewriteNeeds(r, partIsComplex(r->torch, partResult(r->op, 0)));
  for (int part = 0; part < 2; ++part) {
    for (intptr_t i = 0; partOperand(r->op, i).ptr; ++i)
      operands[i] = partOf(r, partOperand(r->op, i), part);
    if (partGiven(&r->call, "tensors").ptr) {
      PartValues items = partGivenList(r, "tensors");
      for (size_t i = 0; i < items.count; ++i)
        items.items[i] = partOf(r, items.items[i], part);
      operands[0] = partAtenTensors(r, &items);
    }
    parts[part] = again(r, PartMaxArguments, operands);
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
  if (partIsComplex(r->torch, partResult(r->op, 0)))
    return partPairJoin(r, self(r));
  partRewriteNeeds(r, r->result->dtype != PartBool);
  return self(r).re;
}

// `detail` names the number.
static MlirValue full(PartRewrite *r) {
  PartExtents shape = {0};
  if (partGiven(&r->call, "size").ptr)
    shape = partGivenExtents(r, "size");
  else if (partGiven(&r->call, "self").ptr)
    shape = partExtentsOf(r, self(r).re);
  PartPair z = partPairOf(r, partGiven(&r->call, r->detail));
  if (!partIsComplex(r->torch, partResult(r->op, 0)))
    return partAtenFull(r, &shape, z.re, r->result->dtype);
  z.re = partAtenFull(r, &shape, z.re, partPairDtype(r));
  return partPairJoin(r, z);
}

// `detail` is not null for `masked_fill`, which has its mask second.
static MlirValue choose(PartRewrite *r) {
  MlirValue mask = partOperand(r->op, r->detail ? 1 : 0), parts[2];
  PartPair a = partPairOf(r, partOperand(r->op, r->detail ? 2 : 1)),
           b = partPairOf(r, partOperand(r->op, r->detail ? 0 : 2));
  for (int part = 0; part < 2; ++part) {
    MlirValue sides[] = {part ? a.im : a.re, part ? b.im : b.re};
    for (int i = 0; i < 2; ++i)
      sides[i] = partAtenAsTensor(
          r, sides[i].ptr ? sides[i] : partAtenInt(r, 0), partPairDtype(r));
    parts[part] = partAtenWhere(r, mask, sides[0], sides[1]);
  }
  return partPairJoin(r, (PartPair){parts[0], parts[1]});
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

static PartPair asTensors(PartRewrite *r, PartPair z) {
  PartDtype dtype = partPairDtype(r);
  return (PartPair){partAtenAsTensor(r, z.re, dtype),
                    z.im.ptr ? partAtenAsTensor(r, z.im, dtype) : z.im};
}

// Multiplies by the op's argument `name`.
static PartPair scaled(PartRewrite *r, PartPair z, const char *name) {
  if (partGivenIs(&r->call, name, 1))
    return z;
  return partPairProduct(r, asTensors(r, z),
                         partPairOf(r, partGiven(&r->call, name)), partAtenMul);
}

// `name` is "add" or "sub".
static MlirValue combine(PartRewrite *r, const char *name, PartPair a,
                         PartPair b) {
  if (!a.im.ptr && b.im.ptr && *name == 's')
    a.im = partAtenAsTensor(r, partAtenInt(r, 0), partPairDtype(r));
  MlirValue im = a.im.ptr ? a.im : b.im;
  if (a.im.ptr && b.im.ptr)
    im = partAtenBinary(r, name, a.im, b.im);
  return partPairJoin(r, (PartPair){partAtenBinary(r, name, a.re, b.re), im});
}

static MlirValue sum(PartRewrite *r) {
  return combine(r, r->detail, self(r), scaled(r, other(r), "alpha"));
}

static MlirValue reverseSubtract(PartRewrite *r) {
  return combine(r, "sub", other(r), scaled(r, self(r), "alpha"));
}

static MlirValue addProduct(PartRewrite *r) {
  PartPair z = partPairProduct(
      r, other(r), partPairOf(r, partOperand(r->op, 2)), partAtenMatmul);
  z = scaled(r, z, "alpha");
  return partGivenIs(&r->call, "beta", 0)
             ? partPairJoin(r, z)
             : combine(r, "add", z, scaled(r, self(r), "beta"));
}

// For an op on an input, a weight and a bias.
static MlirValue layer(PartRewrite *r) {
  PartPair x = self(r), w = other(r), bias = {partAtenNone(r), partAtenNone(r)};
  if (partGiven(&r->call, "bias").ptr)
    bias = partPairOf(r, partGiven(&r->call, "bias"));
  MlirValue none = partAtenNone(r);
  MlirValue re = partAtenSub(r, again(r, PART_VALUES(x.re, w.re, bias.re)),
                             again(r, PART_VALUES(x.im, w.im, none))),
            im = partAtenAdd(r, again(r, PART_VALUES(x.re, w.im, bias.im)),
                             again(r, PART_VALUES(x.im, w.re, none)));
  return partPairJoin(r, (PartPair){re, im});
}

static MlirValue product(PartRewrite *r) {
  return partPairJoin(
      r, partPairProduct(r, self(r), other(r),
                         r->detail ? partAtenMatmul : partAtenMul));
}

// Divides both parts by the larger, and returns that. Their squares can then
// neither overflow nor vanish.
static MlirValue shrink(PartRewrite *r, PartPair *z) {
  bool isDouble = partPairDtype(r) == PartFloat64;
  *z = asTensors(r, *z);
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

static MlirValue norm(PartRewrite *r) {
  partRewriteNeeds(r, !partGiven(&r->call, "dtype").ptr);
  return again(r, PART_VALUES(magnitude(r)));
}

// Once shrunk, only zero has a length that the clamp changes.
static MlirValue sign(PartRewrite *r) {
  PartPair z = self(r);
  shrink(r, &z);
  MlirValue length =
      partAtenClamp(r, partAtenUnary(r, "sqrt", squaredLength(r, z)),
                    partAtenFloat(r, FLT_MIN), (MlirValue){0});
  return partPairJoin(r, (PartPair){partAtenDiv(r, z.re, length),
                                    partAtenDiv(r, z.im, length)});
}

// `detail` is not null for `reciprocal`.
static MlirValue quotient(PartRewrite *r) {
  PartPair a = r->detail ? (PartPair){.re = partAtenInt(r, 1)} : self(r),
           b = r->detail ? self(r) : other(r);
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

static MlirValue fromPolar(PartRewrite *r, MlirValue length, MlirValue turn) {
  return partPairJoin(
      r, (PartPair){partAtenMul(r, length, partAtenUnary(r, "cos", turn)),
                    partAtenMul(r, length, partAtenUnary(r, "sin", turn))});
}

static MlirValue polar(PartRewrite *r) {
  return fromPolar(r, self(r).re, other(r).re);
}

static MlirValue exponential(PartRewrite *r) {
  PartPair z = self(r);
  return fromPolar(r, partAtenUnary(r, "exp", z.re), z.im);
}

static MlirValue logarithm(PartRewrite *r) {
  return partPairJoin(
      r, (PartPair){partAtenUnary(r, "log", magnitude(r)), angle(r)});
}

// `detail` is not null for `sqrt`.
static MlirValue power(PartRewrite *r) {
  PartPair z = self(r);
  double exponent = r->detail ? 0.5 : partGivenNumber(&r->call, "exponent", 2);
  if (exponent == 2)
    return partPairJoin(r, partPairProduct(r, z, z, partAtenMul));
  return fromPolar(r, partAtenWith(r, "pow", magnitude(r), exponent),
                   partAtenWith(r, "mul", angle(r), exponent));
}

// Any other op is decomposed, in the hope that its pieces are here.
const PartRule partComplexRules[] = {
    {"view _unsafe_view reshape flatten.using_ints unflatten.int unsqueeze "
     "squeeze squeeze.dim squeeze.dims permute transpose.int t expand repeat "
     "slice.Tensor select.int narrow index_select index.Tensor gather flip "
     "roll cat stack pad constant_pad_nd clone alias contiguous detach "
     "lift_fresh_copy resolve_conj copy slice_scatter select_scatter index_put "
     "unfold diagonal tril triu neg sum sum.dim_IntList mean mean.dim cumsum",
     eachPart, NULL},
    {"sym_size.int size.int", size, NULL},
    {"_to_copy to.dtype to.dtype_layout to.device type_as", convert, NULL},
    {"full full_like", full, "fill_value"},
    {"scalar_tensor", full, "s"},
    {"where.self where.ScalarSelf where.ScalarOther where.Scalar", choose,
     NULL},
    {"masked_fill.Scalar masked_fill.Tensor", choose, "mask second"},
    {"real", realPart, NULL},
    {"imag", imaginaryPart, NULL},
    {"view_as_real", asReal, NULL},
    {"conj _conj conj_physical _conj_physical", conjugate, NULL},
    {"add.Tensor add.Scalar", sum, "add"},
    {"sub.Tensor sub.Scalar", sum, "sub"},
    {"rsub.Tensor rsub.Scalar", reverseSubtract, NULL},
    {"mul.Tensor mul.Scalar", product, NULL},
    {"matmul mm bmm", product, "matrices"},
    {"addmm", addProduct, NULL},
    {"linear convolution", layer, NULL},
    {"div.Tensor div.Scalar", quotient, NULL},
    {"reciprocal", quotient, "of one"},
    {"abs", magnitude, NULL},
    {"linalg_vector_norm linalg_norm norm.Scalar norm.ScalarOpt_dim", norm,
     NULL},
    {"sgn", sign, NULL},
    {"angle", angle, NULL},
    {"polar", polar, NULL},
    {"exp", exponential, NULL},
    {"log", logarithm, NULL},
    {"square pow.Tensor_Scalar", power, NULL},
    {"sqrt", power, "one half"},
    {"split_with_sizes", partRuleSplitAsSlices, NULL},
    {0},
};
