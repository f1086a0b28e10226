// The first and second moments of what a layer's weights are multiplied by.
#include "Quantize/Numbers/Weights.h"

#include "Eval/Tensors/Product.h"
#include "Support/File.h"
#include "Torch/Ops/Windows.h"

#include <math.h>

static bool hasPatches(const PartQuantNode *node) {
  return node->weight && !node->weight->axis && node->kind != PartQuantTable;
}

// Gives a matrix with a row for each element of a weight's row, group after
// group, and a column for each place where the weight is applied.
static PartView patchesOf(PartEvalCall *c, const PartQuantNode *node,
                          PartView x) {
  const PartQuantWeight *weight = node->weight;
  int64_t depth = weight->depth * weight->groups;
  if (node->kind == PartQuantLinear)
    return partViewPermute(
        partEvalReshape(c, x, PART_INTS(partViewCount(&x) / depth, depth)),
        PART_INTS(1, 0));
  PartInts kernel = partShapeOf(partTypeOf(c->torch, partOperand(node->op, 1)));
  PartCall call = partCallOf(c->torch, node->op);
  PartConv conv = partReadConv(&call, &kernel);
  const PartWindow *w = &conv.window;
  PartInts batch = {x.shape.count < kernel.count, {1}},
           before = partSplice(w->before, 0, 0, PART_INTS(0, 0)),
           after = partSplice(w->after, 0, 0, PART_INTS(0, 0));
  x = partEvalReshape(c, x, partSplice(x.shape, 0, 0, batch));
  PartView padded = partEvalPad(c, x, &before, &after, partEvalInteger(c, 0)),
           windows = padded;
  int axes = w->kernel.count;
  windows.shape.count = windows.strides.count = 2 * (axes + 1);
  for (int i = 0; i <= axes; ++i) {
    int64_t stride = padded.strides.items[i + 1];
    windows.shape.items[i] = i ? kernel.items[i + 1] : x.shape.items[1];
    windows.strides.items[i] = i ? stride * w->dilation.items[i - 1] : stride;
    windows.shape.items[axes + 1 + i] =
        i ? partConvSize(&call, &conv, i - 1, x.shape.items[i + 1])
          : x.shape.items[0];
    windows.strides.items[axes + 1 + i] =
        i ? stride * w->stride.items[i - 1] : padded.strides.items[0];
  }
  return partEvalReshape(c, partEvalPacked(c, windows, PartFloat32),
                         PART_INTS(depth, partViewCount(&windows) / depth));
}

// Patches are linear in the input, so those of a sum of inputs will do.
static void addPatchesOfSum(PartEvalCall *c, PartQuantNode *node) {
  PartView patches = patchesOf(c, node, partViewOf(node->inputSum));
  PartView sums = partEvalPacked(
      c, partEvalReduce(c, PartFormulaSum, patches, partDimBit(1), 0),
      PartFloat64);
  int64_t count = patches.shape.items[0];
  if (!node->means)
    node->means = PART_NEW(&c->torch->arena, double, (size_t)count);
  for (int64_t i = 0; i < count && !PART_FAILED(c); ++i)
    node->means[i] += ((const double *)sums.bytes)[i];
  node->patchCount += node->inputCount * (double)patches.shape.items[1];
  node->inputCount = 0;
  partObjectDrop(c->eval, node->inputSum);
  node->inputSum = NULL;
}

void partObserveMean(PartEvalCall *c, PartQuantNode *node, PartView x) {
  if (!hasPatches(node) || !partViewCount(&x))
    return;
  PartView sum = node->inputSum ? partViewOf(node->inputSum) : x;
  if (!partSameShape(&sum.shape, &x.shape))
    addPatchesOfSum(c, node);
  if (node->inputSum)
    partEvalMap(c, sum, partFormulaLoop(PartFormulaSum, PartFloat32),
                PartFloat32, 2, (PartView[]){sum, x});
  else
    node->inputSum = partObjectHold(partEvalWrap(
        c, PartTypeTensor, partEvalCopy(c, x, PartFloat32, x.shape)));
  ++node->inputCount;
}

void partFinishMeans(PartEvalCall *c, PartQuantNode *node) {
  if (node->inputSum)
    addPatchesOfSum(c, node);
  int64_t count = node->means ? node->weight->depth * node->weight->groups : 0;
  for (int64_t i = 0; i < count; ++i) {
    node->means[i] /= node->patchCount;
    if (!isfinite(node->means[i]))
      node->means[i] = 0;
  }
}

int64_t partBlockSize(const PartQuantWeight *weight) {
  // This bounds the Hessians to 4 or 8 KiB for each element of a row.
  int64_t largest =
      weight->site.nodes.items[0]->precision == PartSchemeInt4 ? 2048 : 1024;
  int64_t blocks = (weight->depth + largest - 1) / largest;
  return (weight->depth + blocks - 1) / blocks;
}

int64_t partHessianAt(const PartQuantWeight *weight, int64_t group,
                      int64_t first) {
  int64_t size = partBlockSize(weight),
          blocks = (weight->depth + size - 1) / size;
  return ((group * blocks) + (first / size)) * size * size;
}

// Layers that are the only readers of their weights, and that read one tensor,
// have the same Hessians.
static bool shareHessians(PartQuantNode *node) {
  const PartQuantNodes *readers = &node->inputs.items[0]->readers;
  const PartQuantNode *first = readers->items[0];
  bool shares = node != first && node->kind == PartQuantLinear &&
                first->kind == PartQuantLinear && first->weight->hessians &&
                node->weight->site.nodes.count == 1 &&
                first->weight->site.nodes.count == 1;
  if (shares) {
    node->weight->hessians = first->weight->hessians;
    node->weight->patchCount = first->weight->patchCount;
  }
  return shares;
}

MlirStringRef partHessianBytes(const PartQuantWeight *weight) {
  return (MlirStringRef){(const char *)weight->hessians,
                         (size_t)partHessianAt(weight, weight->groups, 0) *
                             sizeof(float)};
}

// If a bias makes up for the mean, the patches are taken without it.
void partObserveHessian(PartQuantizer *q, PartEvalCall *c, PartQuantNode *node,
                        PartView x) {
  PartQuantWeight *weight = node->weight;
  if (!hasPatches(node) || !weight->site.isUsed || !partViewCount(&x) ||
      shareHessians(node))
    return;
  int64_t size = partBlockSize(weight);
  if (!weight->hessians)
    weight->hessians =
        (float *)partQuantRoom(q, partHessianBytes(weight).length);
  x = patchesOf(c, node, x);
  int64_t places = x.shape.items[1];
  weight->patchCount += (double)places;
  PartInts column = PART_INTS(x.shape.items[0], 1);
  PartView means = {PartFloat64, column, PART_INTS(1, 1),
                    .bytes = (char *)node->means};
  x = node->means ? PART_APPLY(c, Subtract, PartFloat32, x, means,
                               partEvalInteger(c, 1))
                  : partEvalCopy(c, x, PartFloat32, x.shape);
  const int64_t *depths = partEvalOffsets(c, &PART_INTS(places), &PART_INTS(1)),
                *columns =
                    partEvalOffsets(c, &PART_INTS(size), &PART_INTS(places));
  PartTasks tasks = {.context = c->torch->context};
  // Only the lower triangle is read, so strips of rows end at the diagonal.
  enum { Strip = 192 };
  for (int64_t group = 0; group < weight->groups; ++group)
    for (int64_t first = 0; first < weight->depth; first += size)
      for (int64_t row = 0, end = 0;
           row < size && first + row < weight->depth && !PART_FAILED(c);
           row = end) {
        end = row + Strip < size ? row + Strip : size;
        end = first + end < weight->depth ? end : weight->depth - first;
        int64_t start = ((group * weight->depth) + first) * places;
        PartMatrixProduct product = {
            PartFloat32,
            end - row,
            places,
            end,
            partViewAt(&x, start + (row * places)),
            places,
            1,
            partViewAt(&x, start),
            depths,
            columns,
            (char *)(weight->hessians + partHessianAt(weight, group, first) +
                     (row * size)),
            size,
            1};
        partEvalMultiply(c, &tasks, &product, size / Strip + 1);
      }
  partTasksWait(&tasks);
  partDropPages(partHessianBytes(weight));
}
