// Ops that only pick and move elements, and so work on integers as they are.
#include "Tosa/Integer/Rows.h"

#include "Torch/Ops/Indexing.h"
#include "Tosa/Ops/Families.h"
#include "Tosa/Ops/Formula.h"

// Shape-only ops

static PartQuantized permute(PartLowering *l, PartQuantized x) {
  PartInts order = partReadOrder(&l->call, x.data->rank);
  int axis = x.quant.axis;
  for (int i = 0; i < order.count; ++i)
    if (order.items[i] == axis)
      x.quant.axis = i;
  x.data = partTosaPermute(x.data, order);
  return x;
}

static PartQuantized slice(PartLowering *l, PartQuantized x) {
  PartInts shape = partTosaShape(x.data);
  PartSlice range = partReadSlice(&l->call, &shape);
  int axis = range.dim;
  int64_t start = range.start, count = range.count, step = range.step;
  if (!PART_NEEDS(&l->call, count && shape.items[axis] > 0, PartReasonArgument,
                  "its bounds are not constants in range"))
    return x;
  if (x.quant.channelScales && x.quant.axis == axis) {
    double *scales = PART_NEW(&l->arena, double, (size_t)count);
    for (int64_t i = 0; i < count; ++i)
      scales[i] = x.quant.channelScales[start + i * step];
    x.quant.scale *= count == 1 ? scales[0] : 1;
    x.quant.channelScales = count == 1 ? NULL : scales;
  }
  x.data = partTosaStride(x.data, axis, start, count, count > 1 ? step : 1);
  return x;
}

static PartQuantized reshape(PartLowering *l, PartQuantized x, PartInts shape) {
  if (x.quant.channelScales && !PART_FAILED(l)) {
    int64_t before = partProduct(x.data->sizes, 0, x.quant.axis);
    int64_t channels = x.data->sizes[x.quant.axis];
    int axis = 0;
    while (axis < shape.count && (shape.items[axis] != channels ||
                                  partProduct(shape.items, 0, axis) != before))
      ++axis;
    if (axis == shape.count)
      partTosaRefuse(
          l, PartReasonArgument,
          "a view splits or joins the dimension that has the scales");
    x.quant.axis = axis;
  }
  x.data = partTosaReshape(x.data, shape);
  return x;
}

PartQuantized partApplyShapeOp(PartLowering *l, MlirOperation op,
                               PartQuantized x) {
  MlirOperation outer = l->op;
  l->op = op;
  PartInts shape = partStaticShape(l, partResult(op, 0));
  if (partOpHasTrait(l->torch, op, PartTraitPermutes)) {
    x = permute(l, x);
  } else if (partOpIsOneOf(l->torch, op, "aten.slice.Tensor aten.select.int")) {
    x = slice(l, x);
  } else if (partOpIsOneOf(l->torch, op, "aten.expand.default")) {
    x.quant.axis += shape.count - x.data->rank;
    x.data = partTosaExpand(x.data, shape);
  }
  l->op = outer;
  return reshape(l, x, shape);
}

PartQuantized partLowerShapeOp(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  PartQuantized x = partUnitValue(u, partOperand(l->op, 0));
  if (partIsShapeOnly(l->torch, l->op))
    return partApplyShapeOp(l, l->op, x);
  if (partGiven(&l->call, "train").ptr || !partIsFloat(partTosaResultDtype(l)))
    partTosaRefuse(l, PartReasonArgument,
                   "it changes values, and not only their type");
  return x;
}

static PartQuantized lowerRequantization(PartUnitLowering *u) {
  return partUnitValue(u, partOperand(u->unit->op, 0));
}

// Ops with a float row

// A float value that stands for an integer tensor while a float row runs.
typedef struct Disguise {
  MlirValue value;
  MlirType type;
  PartTensor *earlier;
} Disguise;
typedef PART_VECTOR(Disguise) Disguises;

static PartValues floatOperands(PartLowering *l) {
  PartValues values = {0};
  for (int i = 0; partOperand(l->op, i).ptr; ++i) {
    MlirOperation list = partListOp(partOperand(l->op, i));
    for (int j = 0; list.ptr ? partOperand(list, j).ptr != NULL : !j; ++j) {
      MlirValue value = list.ptr ? partOperand(list, j) : partOperand(l->op, i);
      if (partIsFloatTensor(l->torch, value))
        PART_PUSH(&l->arena, &values, value);
    }
  }
  return values;
}

static void disguise(PartLowering *l, Disguises *disguises, MlirValue value,
                     PartDtype dtype, PartTensor *tensor) {
  const PartType *type = partTypeOf(l->torch, value);
  PartMapValue *known = partPointerMapAt(&l->arena, &l->values, value.ptr);
  PART_PUSH(&l->arena, disguises,
            (Disguise){value, type->type, known->pointer});
  known->pointer = tensor;
  mlirValueSetType(value,
                   partTensorType(l->torch, type->rank, type->sizes, dtype));
}

static PartTensor *runFloatRow(PartLowering *l) {
  l->row = l->driver.findRow(l, l->op);
  if (!l->row)
    partTosaRefuse(l, PartReasonUnsupportedOp, "%s has no lowering to TOSA",
                   partOpInfo(l->torch, l->op)->name);
  PartTensor *result = PART_FAILED(l) ? NULL : l->row->lower(l);
  return result ? result
                : partTosaRefuse(l, PartReasonArgument, "it has no result");
}

// The quantization that all `values` have, or else the target.
static PartQuantization commonQuantization(PartUnitLowering *u,
                                           PartValues values) {
  PartQuantization common = partUnitValue(u, values.items[0]).quant;
  for (size_t i = 0; i < values.count; ++i) {
    PartQuantization quant = partUnitValue(u, values.items[i]).quant;
    if (quant.channelScales || quant.dtype != common.dtype ||
        quant.dtype == PartInt32 || quant.scale != common.scale ||
        quant.zeroPoint != common.zeroPoint)
      return *partUnitTarget(u);
    common.low = quant.low < common.low ? quant.low : common.low;
    common.high = quant.high > common.high ? quant.high : common.high;
  }
  return common;
}

// Runs the op's float row on integers, which all go to one quantization first.
static PartQuantized lowerByFloatRow(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  PartValues values = floatOperands(l);
  MlirValue first = partResult(l->op, 0);
  if (!values.count || partGivenFlag(&l->call, "accumulate"))
    return (PartQuantized){
        partTosaRefuse(l, PartReasonArgument,
                       "it does more than move quantized values"),
        u->target};
  if (partTosaAims(l, PartTosaU55) && partGiven(&l->call, "indices").ptr &&
      !partIsTensorConstant(l->torch,
                            partDefiningOp(partGiven(&l->call, "indices"))))
    partTosaRefuse(l, PartReasonHardwareLimit,
                   "it needs tosa.gather, which the U55 lacks");
  PartQuantization quant = commonQuantization(u, values);
  // An op that gives no float, such as argmax, has no target.
  if (!quant.dtype)
    partTosaRefuse(l, PartReasonArgument,
                   "its input must have one scale, and 8 or 16 bits");
  if (partIsTensor(partTypeOf(l->torch, first)))
    partStaticShape(l, first);
  Disguises disguises = {0};
  for (size_t i = 0; i < values.count && !PART_FAILED(l); ++i)
    disguise(l, &disguises, values.items[i], quant.dtype,
             partRequantize(partUnitValue(u, values.items[i]), &quant).data);
  if (partIsFloatTensor(l->torch, first) && !PART_FAILED(l))
    disguise(l, &disguises, first, quant.dtype, NULL);
  PartTensor *result = runFloatRow(l);
  if (partIsTensor(partTypeOf(l->torch, first)))
    result = partTosaCast(result, partTosaResultDtype(l));
  while (disguises.count) {
    Disguise undone = PART_POP(&disguises);
    mlirValueSetType(undone.value, undone.type);
    partPointerMapAt(&l->arena, &l->values, undone.value.ptr)->pointer =
        undone.earlier;
  }
  return (PartQuantized){result, quant};
}

static PartQuantized lowerPad(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  MlirStringRef mode = partGivenString(&l->call, "mode");
  if (mode.length && !partEquals(mode, "constant"))
    return lowerByFloatRow(u);
  const PartQuantization *target = partUnitTarget(u);
  PartTensor *x = partRequantize(partUnitActivation(u, 0), target).data;
  PartPadding padding = partReadPadding(&l->call, x->rank);
  int64_t value =
      partQuantizeNumber(target, partGivenNumber(&l->call, "value", 0));
  return (PartQuantized){
      partTosaPad(x, padding.before, padding.after,
                  partTosaScalar(l, target->dtype, (double)value)),
      *target};
}

static PartQuantized lowerConstant(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  const PartQuantization *target = partUnitTarget(u);
  PartInts shape = partStaticShape(l, partResult(l->op, 0));
  const char *filler = u->row->detail;
  PartTensor *values =
      filler ? partTosaSplat(l, PartFloat32, shape,
                             partGivenNumber(&l->call, filler,
                                             strcmp(filler, "ones") == 0))
             : runFloatRow(l);
  if (!partIsFloat(partTosaResultDtype(l)))
    return (PartQuantized){values, *target};
  return (PartQuantized){partQuantizeConstant(values, target), *target};
}

const PartIntegerRow partIntegerMovementRows[] = {
    {"quantized_decomposed.quantize_per_tensor.default "
     "quantized_decomposed.quantize_per_tensor.tensor",
     lowerRequantization, NULL},
    {"stack chunk unbind.int pixel_shuffle pixel_unshuffle reflection_pad1d "
     "reflection_pad2d replication_pad1d replication_pad2d max_pool1d cat "
     "split.Tensor split_with_sizes flip repeat copy as_strided unfold "
     "slice_scatter embedding gather index_select index.Tensor index_put amax "
     "amin argmax max_pool2d max_pool2d_with_indices upsample_nearest2d.vec "
     "upsample_nearest2d",
     lowerByFloatRow, NULL},
    {"constant_pad_nd pad", lowerPad, NULL},
    {"full full_like", lowerConstant, "fill_value"},
    {"scalar_tensor", lowerConstant, "s"},
    {"zeros zeros_like", lowerConstant, "zeros"},
    {"ones ones_like", lowerConstant, "ones"},
    {"arange.start_step eye linspace", lowerConstant, NULL},
    {0},
};
