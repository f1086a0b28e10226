#include "Transforms/Optimize/FoldNorms.h"

#include "Rewrite/Decompose.h"
#include "Rewrite/Pieces/Literals.h"
#include "Rewrite/Rules/Rules.h"
#include "Torch/Ops/Table.h"
#include "Torch/Semantics/Gather.h"
#include "Torch/Semantics/Quantization.h"
#include "Torch/Semantics/Quantized.h"
#include "Transforms/Optimize/Pattern.h"
#include "Transforms/Optimize/Simplify.h"

#include <math.h>

// The elements of a literal of `count`, or of its dq with one scale.
static double *readItems(PartRewrite *r, MlirValue value, int64_t count,
                         double otherwise) {
  PartArena *arena = &r->torch->arena;
  double *items = PART_NEW(arena, double, (size_t)count);
  PartQuantization quant = {.scale = 1};
  MlirOperation source = partDefiningOp(value);
  if (partIsDequantize(r->torch, source)) {
    PartInts shape = partShapeOf(partTypeOf(r->torch, value));
    partRewriteNeeds(r,
                     !partReadQuantization(r->torch, arena, source, &shape,
                                           (PartConstantSource){0}, &quant) &&
                         !quant.channelZeroPoints);
    value = partOperand(source, 0);
  }
  PartConstant read = {0};
  bool isGiven = !partIsNone(value);
  partRewriteNeeds(r, !isGiven ||
                          (partReadConstant(r->torch, arena, value, &read) &&
                           partHasArithmetic(read.dtype) &&
                           partProduct(read.sizes, 0, read.rank) == count));
  for (int64_t i = 0; i < count && !PART_FAILED(r); ++i)
    items[i] = isGiven ? (partLoadNumber(read.dtype, partElementAt(&read, i)) -
                          (double)quant.zeroPoint) *
                             partScaleAt(&quant, i)
                       : otherwise;
  return items;
}

PartChannelMap partReadBatchNorm(PartRewrite *r) {
  const PartType *mean =
      partRewriteTensor(r, partGiven(&r->call, "running_mean"));
  partRewriteNeeds(r, !partGivenFlag(&r->call, "training") &&
                          r->result->rank >= 2 && mean->elements > 0 &&
                          mean->elements == r->result->sizes[1] &&
                          partIsFloat(r->result->dtype));
  for (intptr_t i = 1; partResult(r->op, i).ptr; ++i)
    partRewriteNeeds(r, !mlirValueGetFirstUse(partResult(r->op, i)).ptr);
  if (PART_FAILED(r))
    return (PartChannelMap){0};
  int64_t count = mean->elements;
  PartChannelMap map = {count,
                        readItems(r, partGiven(&r->call, "weight"), count, 1),
                        readItems(r, partGiven(&r->call, "bias"), count, 0)};
  const double *means =
      readItems(r, partGiven(&r->call, "running_mean"), count, NAN);
  const double *variances =
      readItems(r, partGiven(&r->call, "running_var"), count, NAN);
  double epsilon = partGivenNumber(&r->call, "eps", 0);
  for (int64_t i = 0; i < count; ++i) {
    map.factors[i] /= sqrt(variances[i] + epsilon);
    map.terms[i] -= means[i] * map.factors[i];
    partRewriteNeeds(r, isfinite(map.factors[i]) && isfinite(map.terms[i]));
  }
  return map;
}

// Training for quantization leaves a division and a bias before the norm.
// Takes those into `map`, and gives the op before them.
static MlirOperation absorbArithmetic(PartRewrite *r, PartChannelMap *map) {
  enum { MostOps = 2 };
  MlirValue value = r->self;
  for (int step = 0; partRewriteNeeds(r, partHasOneReader(value)); ++step) {
    MlirOperation op = partDefiningOp(value);
    double alpha = 1;
    if (step == MostOps ||
        !partOpIsOneOf(r->torch, op, "aten.div.Tensor aten.add.Tensor"))
      return op;
    bool adds = partConstantNumber(partOperand(op, 2), &alpha);
    PartInts along = partShapeAlong(r->result->rank, 1, map->count);
    PartInts shape = partShapeOf(partTypeOf(r->torch, partOperand(op, 1)));
    partRewriteNeeds(r, partSameShape(&shape, &along) &&
                            adds ==
                                partOpIsOneOf(r->torch, op, "aten.add.Tensor"));
    const double *items = readItems(r, partOperand(op, 1), map->count, 0);
    for (int64_t i = 0; i < map->count; ++i) {
      map->terms[i] += adds ? alpha * items[i] * map->factors[i] : 0;
      map->factors[i] /= adds ? 1 : items[i];
      partRewriteNeeds(r, isfinite(map->factors[i]) && isfinite(map->terms[i]));
    }
    value = partOperand(op, 0);
  }
  return (MlirOperation){0};
}

// A factor for each run of a weight's elements.
typedef struct Scaling {
  const double *factors;
  int64_t runs;
} Scaling;

// A quantized weight keeps its integers, but for their signs.
static void scaleRuns(const PartLiteralSource *source) {
  const PartConstant *weight = &source->constant;
  const Scaling *scaling = source->userData;
  PartDtype dtype = weight->dtype;
  int64_t run = partProduct(weight->sizes, 0, weight->rank) / scaling->runs;
  size_t width = partDtypeInfo(dtype)->bytes;
  for (int64_t i = 0; i < scaling->runs; ++i) {
    char *at = source->bytes + (i * run * width);
    double factor = scaling->factors[i];
    if (dtype == PartFloat32)
      for (float *item = (float *)at, *end = item + run; item < end; ++item)
        *item = (float)(*item * factor);
    else if (dtype == PartInt8)
      for (int8_t *item = (int8_t *)at, *end = item + run; item < end; ++item)
        *item = (int8_t)(*item * ((factor > 0) - (factor < 0)));
    else
      for (int64_t k = 0; k < run; ++k, at += width)
        partStoreNumber(dtype, at, partLoadNumber(dtype, at) * factor);
  }
}

// A transposed convolution's weight is [inputs, outputs / groups, ...].
static Scaling transposedScaling(PartRewrite *r, const PartInts *shape,
                                 const PartChannelMap *map) {
  int64_t inputs = shape->items[0], outputs = shape->items[1];
  double *factors =
      PART_NEW(&r->torch->arena, double, (size_t)(inputs * outputs));
  for (int64_t i = 0; i < inputs * outputs; ++i) {
    int64_t group = i / outputs * (map->count / outputs) / inputs;
    factors[i] = map->factors[(group * outputs) + (i % outputs)];
  }
  return (Scaling){factors, inputs * outputs};
}

typedef struct Folding {
  const PartAdvisor *advisor;
  PartTasks tasks;
  PartPointerMap scaled; // the literals that `tasks` fill
} Folding;

static MlirValue scaleWeight(PartRewrite *r, Folding *folding, MlirValue weight,
                             const PartChannelMap *map, bool isTransposed) {
  PartArena *arena = &r->torch->arena;
  MlirOperation dq = partDefiningOp(weight);
  bool isQuantized = partIsDequantize(r->torch, dq);
  MlirValue literal = isQuantized ? partOperand(dq, 0) : weight;
  if (partPointerMapGet(&folding->scaled, literal.ptr).index)
    partTasksWait(&folding->tasks);
  PartInts shape = partShapeOf(partTypeOf(r->torch, weight));
  PartQuantization quant = {0};
  PartConstant old = {0};
  partRewriteNeeds(
      r, partHasOneReader(weight) && shape.count > 1 &&
             partProduct(shape.items, 0, shape.count) > 0 &&
             (isTransposed ? !isQuantized && map->count % shape.items[1] == 0
                           : shape.items[0] == map->count) &&
             partReadConstant(r->torch, arena, literal, &old) &&
             old.dtype == (isQuantized ? PartInt8 : r->result->dtype));
  partRewriteNeeds(
      r, !PART_FAILED(r) &&
             (!isQuantized ||
              (r->result->dtype == PartFloat32 &&
               !partReadQuantization(r->torch, arena, dq, &shape,
                                     (PartConstantSource){0}, &quant) &&
               !quant.zeroPoint && !quant.channelZeroPoints &&
               quant.low > INT8_MIN && !(quant.channelScales && quant.axis))));
  if (PART_FAILED(r))
    return (MlirValue){0};
  PartLiteralSource *source = PART_NEW(arena, PartLiteralSource, 1);
  Scaling *scaling = PART_NEW(arena, Scaling, 1);
  *scaling = isTransposed ? transposedScaling(r, &shape, map)
                          : (Scaling){map->factors, map->count};
  *source = (PartLiteralSource){old, scaleRuns, .userData = scaling};
  literal = partBuildLiteralFrom(&r->builder, source, &folding->tasks);
  partPointerMapAt(arena, &folding->scaled, literal.ptr)->index = 1;
  if (!isQuantized)
    return literal;
  double *scales = PART_NEW(arena, double, (size_t)map->count);
  for (int64_t row = 0; row < map->count; ++row)
    scales[row] = partScaleAt(&quant, row) *
                  (map->factors[row] != 0 ? fabs(map->factors[row]) : 1);
  return partAtenDequantizeRows(r, literal, scales);
}

// `detail` is the Folding.
static MlirValue foldIntoProducer(PartRewrite *r) {
  static const char *const Layers[] = {
      "linear convolution conv1d.* conv2d.* conv3d.* conv_transpose*", NULL};
  static const void *const Tables[] = {(const void *)Layers, NULL};
  Folding *folding = (void *)r->detail;
  const PartAdvisor *advisor = folding->advisor;
  PartChannelMap map = partReadBatchNorm(r);
  MlirOperation op = absorbArithmetic(r, &map);
  if (!partRewriteNeeds(
          r, op.ptr && partFindRow(r->torch, op, Tables, sizeof *Layers) &&
                 !advisor->keeps(op, advisor->userData) &&
                 partTypeOf(r->torch, partResult(op, 0)) == r->result &&
                 partAtenRank(r, partOperand(op, 1)) == r->result->rank))
    return (MlirValue){0};
  MlirValue operands[PartMaxArguments];
  for (intptr_t i = 0; i < PartMaxArguments; ++i)
    operands[i] = partOperand(op, i);
  double *biases = readItems(r, operands[2], map.count, 0);
  for (int64_t i = 0; i < map.count; ++i)
    biases[i] = (biases[i] * map.factors[i]) + map.terms[i];
  r->builder.location = mlirOperationGetLocation(op);
  bool isTransposed =
      partArgumentFlag(r->torch, op, "transposed",
                       strstr(partOpInfo(r->torch, op)->key, "transpose"));
  operands[1] = scaleWeight(r, folding, operands[1], &map, isTransposed);
  operands[2] =
      partAtenLiteral(r, &PART_INTS(map.count), biases, r->result->dtype);
  return partAten(r, partOpInfo(r->torch, op)->name, r->result->type,
                  PartMaxArguments, operands);
}

void partFoldBatchNorms(const PartAdvisor *advisor, MlirOperation function) {
  PartTorch *torch = advisor->torch;
  Folding folding = {advisor, .tasks = {.context = torch->context}};
  PartRule rule = {PART_BATCH_NORMS, foldIntoProducer, (const void *)&folding};
  PartOps norms = {0};
  PART_FOR_NESTED_OPS (op, function)
    if (partOpIsOneOf(torch, op, rule.ops) &&
        !advisor->keeps(op, advisor->userData))
      PART_PUSH(&torch->arena, &norms, op);
  for (size_t i = 0; i < norms.count; ++i)
    partApplyAndNote(advisor, norms.items[i], &rule, "merged");
  partTasksWait(&folding.tasks);
}
