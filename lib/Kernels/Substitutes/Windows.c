// Pools and resizes. Those of volumes are made of those of images.
#include "Kernels/Substitutes/Families.h"
#include "Torch/Semantics/Elements.h"
#include "Torch/Semantics/Quantized.h"

#include <math.h>

enum { Volume = 3 };

static MlirValue ints(PartRewrite *r, int64_t first, int64_t second) {
  return partAtenInts(r, &PART_INTS(first, second));
}

// Of the op's result. Only types may be made from it.
static PartExtent resultSize(PartRewrite *r, int dim) {
  return partExtentAt(r, partResult(r->op, 0), dim);
}

// Pools. The first pass pools each layer, and the second pools across them.

typedef struct Pass {
  bool isSecond;
  MlirValue input;
  PartExtents shape; // of its result
} Pass;

static Pass firstPass(PartRewrite *r) {
  MlirValue x =
      partAtenFlatten(r, r->self, 0, partAtenRank(r, r->self) - Volume);
  return (Pass){false, x,
                *PART_EXTENTS(partExtentAt(r, x, 0), partExtentAt(r, x, 1),
                              resultSize(r, -2), resultSize(r, -1))};
}

static Pass secondPass(PartRewrite *r, MlirValue layers) {
  MlirValue x = partAtenFlatten(r, layers, 2, 4);
  return (Pass){true, x,
                *PART_EXTENTS(partExtentAt(r, x, 0), resultSize(r, -Volume),
                              partExtentAt(r, x, 2))};
}

static MlirValue toVolumes(PartRewrite *r, MlirValue layers, MlirValue pooled) {
  PartExtents shape = partExtentsOf(r, r->self);
  shape = partExtentsBetween(r, &shape, 0, shape.rank - Volume);
  partExtentsAppend(r, &shape, partExtentAt(r, pooled, 1));
  partExtentsAppend(r, &shape, partExtentAt(r, layers, 2));
  partExtentsAppend(r, &shape, partExtentAt(r, layers, 3));
  return partAtenView(r, pooled, &shape);
}

// The pass's part of a list. `idle` is the item that does nothing.
static MlirValue window(PartRewrite *r, const Pass *pass, const PartInts *all,
                        int64_t idle) {
  return pass->isSecond ? ints(r, all->items[0], idle)
                        : ints(r, all->items[1], all->items[2]);
}

static MlirValue average(PartRewrite *r, Pass pass) {
  MlirType type = partExtentsType(r, &pass.shape, partAtenDtype(r, pass.input));
  if (r->detail) {
    PartExtents sizes = partGivenExtents(r, "output_size");
    sizes = pass.isSecond ? *PART_EXTENTS(sizes.at[0], pass.shape.at[2])
                          : partExtentsBetween(r, &sizes, 1, Volume);
    return PART_ATEN(r, "aten._adaptive_avg_pool2d.default", type, pass.input,
                     partExtentsValue(r, &sizes));
  }
  PartWindow w = partReadPool(&r->call).window;
  MlirValue divisor = partGiven(&r->call, "divisor_override");
  return PART_ATEN(
      r, "aten.avg_pool2d.default", type, pass.input,
      window(r, &pass, &w.kernel, 1), window(r, &pass, &w.stride, 1),
      window(r, &pass, &w.before, 0), partGiven(&r->call, "ceil_mode"),
      partGiven(&r->call, "count_include_pad"),
      divisor.ptr && !pass.isSecond ? partAtenInt(r, 1) : divisor);
}

// `detail` is not null if it is adaptive.
static MlirValue averageVolume(PartRewrite *r) {
  Pass first = firstPass(r);
  if (r->result->dtype != PartFloat64)
    first.input =
        partAtenCast(r, first.input,
                     partIsFloat(r->result->dtype) ? PartFloat32 : PartFloat64);
  MlirValue layers = average(r, first);
  MlirValue means = toVolumes(r, layers, average(r, secondPass(r, layers)));
  // An integer is truncated, so two roundings must not leave it just short.
  return partIsFloat(r->result->dtype)
             ? means
             : partAtenWith(r, "mul", means, 1 + 0x1p-50);
}

static MlirOperation largest(PartRewrite *r, Pass pass) {
  PartWindow w = partReadPool(&r->call).window;
  MlirType types[] = {partExtentsType(r, &pass.shape, r->result->dtype),
                      partExtentsType(r, &pass.shape, PartInt64)};
  return partAtenOp(r, "aten.max_pool2d_with_indices.default", 2, types,
                    PART_VALUES(pass.input, window(r, &pass, &w.kernel, 1),
                                window(r, &pass, &w.stride, 1),
                                window(r, &pass, &w.before, 0),
                                window(r, &pass, &w.dilation, 1),
                                partGiven(&r->call, "ceil_mode")));
}

static MlirValue largestOfVolume(PartRewrite *r) {
  MlirOperation first = largest(r, firstPass(r));
  MlirValue layers = first.ptr ? partResult(first, 0) : (MlirValue){0};
  MlirOperation second = largest(r, secondPass(r, layers));
  if (!second.ptr)
    return (MlirValue){0};
  // The first pass's indices, counted through the volume.
  PartExtent area = partExtentMul(r, partExtentAt(r, r->self, -2),
                                  partExtentAt(r, r->self, -1));
  MlirValue starts =
      partAtenMul(r, partAtenIota(r, partExtentAt(r, layers, 1), PartInt64),
                  partExtentValue(r, area));
  MlirValue places =
      partAtenAdd(r, partAtenFlatten(r, partResult(first, 1), 2, 4),
                  partAtenUnsqueeze(r, starts, 1));
  MlirValue chosen = partAtenFlatten(r, partResult(second, 1), 1, 3);
  chosen =
      PART_ATEN(r, "aten.gather.default", partRewriteTensor(r, chosen)->type,
                partAtenFlatten(r, places, 1, 3), partAtenInt(r, 1), chosen);
  MlirValue values = toVolumes(r, layers, partResult(second, 0));
  PartExtents shape = partExtentsOf(r, values);
  partRewriteGive(r, 1, partAtenView(r, chosen, &shape));
  return values;
}

// The op's own pool, of other integers.
static MlirValue largestOf(PartRewrite *r, MlirValue marks) {
  PartOperands operands = partOperandsOf(r);
  operands.at[0] = marks;
  MlirOperation copy = partCallKernel(r, &operands);
  if (!copy.ptr || PART_FAILED(r))
    return (MlirValue){0};
  mlirValueSetType(partResult(copy, 0),
                   partTensorType(r->torch, r->result->rank, r->result->sizes,
                                  partAtenDtype(r, marks)));
  return partResult(copy, 0);
}

// PyTorch's index is that of a window's last NaN.
static MlirValue withNans(PartRewrite *r, MlirOperation plain) {
  MlirValue isNan = partAtenUnary(r, "isnan", r->self);
  PartExtents image =
      *PART_EXTENTS(partExtentAt(r, r->self, -2), partExtentAt(r, r->self, -1));
  MlirValue places = partAtenView(
      r, partAtenIota(r, partExtentMul(r, image.at[0], image.at[1]), PartInt64),
      &image);
  MlirValue found = largestOf(
      r, mlirValueGetFirstUse(partResult(r->op, 1)).ptr
             ? partAtenMul(r, isNan, partAtenWith(r, "add", places, 1))
             : partAtenCast(r, isNan, PartUInt8));
  MlirValue hasNan = partAtenCast(r, found, PartBool);
  partRewriteGive(r, 1,
                  partAtenWhere(r, hasNan, partAtenWith(r, "sub", found, 1),
                                partResult(plain, 1)));
  return partAtenWhere(r, hasNan, partAtenFloat(r, NAN), partResult(plain, 0));
}

// The kernel passes over a NaN, and gives zero for a dilated window that meets
// only padding. Further pools find such windows.
static MlirValue largestOfImage(PartRewrite *r) {
  PartDtype dtype = r->result->dtype;
  PartWindow w = partReadPool(&r->call).window;
  bool mayBeNan = partIsFloat(dtype) &&
                  !partIsDequantize(r->torch, partDefiningOp(r->self));
  bool mayMiss = false;
  for (int i = 0; i < 2; ++i)
    mayMiss |= w.dilation.items[i] > 1 && w.before.items[i];
  partRewriteNeeds(r, mayBeNan || mayMiss);
  MlirOperation plain = partCallKernel(r, NULL);
  if (!plain.ptr)
    return (MlirValue){0};
  MlirValue result =
      mayBeNan ? withNans(r, plain) : partRewriteGiveAll(r, plain);
  if (!mayMiss)
    return result;
  MlirValue meets =
      largestOf(r, partAtenFullLike(r, r->self, partAtenInt(r, 1), PartUInt8));
  return partAtenWhere(r, partAtenCast(r, meets, PartBool), result,
                       partIsFloat(dtype)
                           ? partAtenFloat(r, -INFINITY)
                           : partAtenInt(r, (int64_t)partLowest(dtype)));
}

// The kernels use a factor even where PyTorch ignores it. `detail` is as for
// partRuleResampleAxes.
static MlirValue resizeAsPyTorch(PartRewrite *r) {
  MlirOperation list = partListOp(partGiven(&r->call, "scale_factors"));
  const PartType *self = partRewriteTensor(r, r->self);
  bool differs = false;
  if (!partRewriteNeeds(r, list.ptr && self->rank == 4 &&
                               r->result->rank == 4 &&
                               !partGivenFlag(&r->call, "align_corners")))
    return (MlirValue){0};
  for (int i = 0; i < 2; ++i) {
    int64_t from = self->sizes[2 + i], to = r->result->sizes[2 + i];
    double given = 0;
    differs |= partConstantNumber(partOperand(list, i), &given) &&
               partMayIgnoreFactor(given, r->detail[0] == 'n') &&
               (from == PartDynamic || to == from * (int64_t)given);
  }
  return partRewriteNeeds(r, differs) ? partRuleResampleAxes(r)
                                      : (MlirValue){0};
}

static MlirValue interpolate(PartRewrite *r) {
  // The kernel would add to a line zero times itself, which is NaN if it is
  // infinite.
  bool isLine = r->result->rank == 4 && r->result->sizes[2] == 1 &&
                partExtentIs(partExtentAt(r, r->self, 2), 1) &&
                partOpIsOneOf(r->torch, r->op, "aten.upsample_bilinear2d.vec");
  if (partIsFloat(r->result->dtype))
    return isLine ? partRuleResampleAxes(r) : resizeAsPyTorch(r);
  // The kernels truncate an integer, where PyTorch rounds it.
  PartOperands operands = partOperandsOf(r);
  operands.at[0] = partAtenWiden(r, r->self);
  return partAtenUnary(
      r, "round", partRebuild(r, operands.at, r->result->dtype, PartFloat32));
}

const PartRule partWindowSubstitutes[] = {
    {"convolution", partRuleConvolveVolume, NULL},
    {"avg_pool3d", averageVolume, NULL},
    {"_adaptive_avg_pool3d", averageVolume, "adaptive"},
    {"max_pool3d_with_indices", largestOfVolume, NULL},
    {"max_pool2d_with_indices", largestOfImage, NULL},
    {"upsample_bilinear2d.vec _upsample_bilinear2d_aa", interpolate, "l2"},
    {"upsample_nearest2d.vec", resizeAsPyTorch, "n2"},
    {0},
};
