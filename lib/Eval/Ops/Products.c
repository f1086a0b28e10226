// Matrix products and convolutions.
#include "Eval/Ops/Ops.h"

#include "Eval/Tensors/Product.h"
#include "Torch/Ops/Windows.h"

static PartDtype workDtype(PartEvalCall *c) {
  PartDtype work = partWorkDtype(partEvalResultDtype(c));
  return work == PartFloat32 && c->eval->sumsInF64 ? PartFloat64 : work;
}

static PartInts between(PartInts ints, int first, int end) {
  return partSplice(partSplice(ints, end, ints.count, (PartInts){0}), 0, first,
                    (PartInts){0});
}

static const int64_t *offsetsOver(PartEvalCall *c, const PartView *x, int first,
                                  int end) {
  PartInts shape = between(x->shape, first, end),
           strides = between(x->strides, first, end);
  return partEvalOffsets(c, &shape, &strides);
}

static PartView transposed(PartView x) {
  return partViewPermute(
      x, partSwapOrder(x.shape.count, x.shape.count - 2, x.shape.count - 1));
}

// Adds the products of the matrices of `a` and `b` to those of `out`.
static void addProducts(PartEvalCall *c, PartView a, PartView b, PartView out) {
  int rows = out.shape.count - 2, columns = rows + 1;
  if (b.strides.items[rows] == 1 &&
      out.shape.items[columns] > out.shape.items[rows]) {
    PartView weight = transposed(b);
    b = transposed(a);
    a = weight;
    out = transposed(out);
  }
  const int64_t *lefts = offsetsOver(c, &a, 0, rows),
                *rights = offsetsOver(c, &b, 0, rows),
                *outs = offsetsOver(c, &out, 0, rows);
  PartMatrixProduct p = {out.dtype,
                         a.shape.items[rows],
                         a.shape.items[columns],
                         b.shape.items[columns],
                         .leftRowStep = a.strides.items[rows],
                         a.strides.items[columns],
                         .depths = offsetsOver(c, &b, rows, columns),
                         offsetsOver(c, &b, columns, columns + 1),
                         .outRowStep = out.strides.items[rows],
                         out.strides.items[columns]};
  PartTasks tasks = {.context = c->torch->context};
  for (int64_t i = 0;
       i < partProduct(out.shape.items, 0, rows) && !PART_FAILED(c); ++i) {
    p.left = partViewAt(&a, lefts[i]);
    p.right = partViewAt(&b, rights[i]);
    p.out = partViewAt(&out, outs[i]);
    partEvalMultiply(c, &tasks, &p, partProduct(out.shape.items, 0, rows));
  }
  partTasksWait(&tasks);
}

// Gives `start` plus the product, by the rules of `matmul`.
static PartView multiply(PartEvalCall *c, PartView a, PartView b,
                         PartView start) {
  PartInts shape = partEvalShape(c, 0);
  PartView out = partEvalCopy(c, start, workDtype(c), shape);
  if (!PART_EVAL_FITS(c, a.shape.count && b.shape.count))
    return out;
  int64_t depth = a.shape.items[a.shape.count - 1];
  a = partEvalCast(c, a, out.dtype);
  b = partEvalCast(c, b, out.dtype);
  if (b.shape.count == 1)
    b = partEvalReshape(c, b, PART_INTS(b.shape.items[0], 1));
  // Against one matrix, all of `a` is one too.
  if (a.shape.count == 1 || b.shape.count == 2)
    a = partEvalReshape(
        c, a,
        PART_INTS(partProduct(a.shape.items, 0, a.shape.count - 1), depth));
  PartInts batch = between(a.shape, 0, a.shape.count - 2),
           other = between(b.shape, 0, b.shape.count - 2);
  PART_EVAL_FITS(c, partBroadcast(&batch, &other) &&
                        b.shape.items[other.count] == depth);
  int64_t rows = a.shape.items[a.shape.count - 2],
          columns = b.shape.items[other.count + 1];
  int rank = batch.count;
  a = partEvalExpand(c, a,
                     partSplice(batch, rank, rank, PART_INTS(rows, depth)));
  b = partEvalExpand(c, b,
                     partSplice(batch, rank, rank, PART_INTS(depth, columns)));
  PartView matrices = partEvalReshape(
      c, out, partSplice(batch, rank, rank, PART_INTS(rows, columns)));
  if (!PART_FAILED(c) && depth && partViewCount(&out))
    addProducts(c, a, b, matrices);
  return out;
}

static void matmul(PartEvalCall *c) {
  partEvalGive(c, 0,
               multiply(c, partEvalOperand(c, 0), partEvalOperand(c, 1),
                        partEvalInteger(c, 0)));
}

static void linear(PartEvalCall *c) {
  PartView weight = partEvalOperand(c, 1);
  partEvalGive(c, 0,
               multiply(c, partEvalOperand(c, 0),
                        weight.shape.count > 1 ? transposed(weight) : weight,
                        partEvalArgumentOr(c, "bias", 0)));
}

// A `beta` of zero ignores the addend, even where that is a NaN.
static void addAndMultiply(PartEvalCall *c) {
  PartDtype work = workDtype(c);
  PartView a = partEvalOperand(c, 1), b = partEvalOperand(c, 2),
           zero = partEvalInteger(c, 0);
  PartView addend = partGivenIs(&c->call, "beta", 0)
                        ? zero
                        : PART_APPLY(c, Multiply, work, partEvalOperand(c, 0),
                                     partEvalArgument(c, "beta"));
  partEvalGive(c, 0,
               partGivenIs(&c->call, "alpha", 1)
                   ? multiply(c, a, b, addend)
                   : PART_APPLY(c, MultiplyAdd, work, multiply(c, a, b, zero),
                                partEvalArgument(c, "alpha"), addend));
}

// Convolutions

enum { PlaneRun = 32, PlanesInATask = 16 };

// Each group has one channel of the input here, and so too few rows for a tile.
typedef struct Planes {
  PartMatrixProduct p; // of the first group
  int64_t count, planeSize;
} Planes;

// The window is put at a run of neighbouring places of the padded plane, which
// makes a vector loop. The sums at its own places are then picked out.
static void convolvePlanes(void *userData) {
  typedef float Vector __attribute__((vector_size(16), aligned(4), may_alias));
  const Planes *job = userData;
  const PartMatrixProduct *p = &job->p;
  int64_t span = p->places[p->columns - 1] + 1;
  for (int64_t row = 0; row < job->count * p->rows; ++row) {
    const float *plane =
        (const float *)p->right + (row / p->rows * job->planeSize);
    const float *weights = (const float *)p->left + (row * p->depth);
    float *out = (float *)p->out + (row * p->columns);
    for (int64_t j = 0; j < p->columns;) {
      int64_t first =
          p->places[j] + PlaneRun < span ? p->places[j] : span - PlaneRun;
      Vector sums[PlaneRun / 4] = {{0}};
      for (int64_t k = 0; k < p->depth; ++k)
        for (int i = 0; i < PlaneRun / 4; ++i)
          sums[i] +=
              weights[k] * ((const Vector *)(plane + first + p->depths[k]))[i];
      for (; j < p->columns && p->places[j] < first + PlaneRun; ++j)
        out[j] += ((const float *)sums)[p->places[j] - first];
    }
  }
}

static void addPlanes(PartEvalCall *c, PartTasks *tasks, Planes job,
                      int64_t groups) {
  double steps = (double)(job.p.rows * job.p.depth) * (double)job.planeSize;
  if (partEvalSpend(c, steps * (double)job.count))
    partTasksAdd(tasks, partTaskSize(steps * (double)groups), convolvePlanes,
                 memcpy(PART_NEW(&c->scratch, Planes, 1), &job, sizeof(job)));
}

// `x` is padded already, and all three are row-major.
static void convolve(PartEvalCall *c, const PartConv *conv, PartView x,
                     PartView weight, PartView out) {
  int rank = x.shape.count;
  PartView taps = x, places = x;
  taps.shape = weight.shape;
  places.shape = out.shape;
  for (int dim = 2; dim < rank; ++dim) {
    taps.strides.items[dim] *= conv->window.dilation.items[dim - 2];
    places.strides.items[dim] *= conv->window.stride.items[dim - 2];
  }
  int64_t groups = conv->groups, depth = weight.strides.items[0],
          columns = out.strides.items[1];
  int64_t channels = weight.shape.items[1];
  PartMatrixProduct p = {out.dtype,
                         weight.shape.items[0] / groups,
                         depth,
                         columns,
                         .leftRowStep = depth,
                         1,
                         .depths = offsetsOver(c, &taps, 1, rank),
                         offsetsOver(c, &places, 2, rank),
                         .outRowStep = columns,
                         1};
  bool isDepthwise = !PART_FAILED(c) && channels == 1 && groups > 1 &&
                     out.dtype == PartFloat32 &&
                     p.places[columns - 1] >= PlaneRun &&
                     p.places[columns - 1] < columns * PlaneRun;
  PartTasks tasks = {.context = c->torch->context};
  for (int64_t item = 0; item < x.shape.items[0]; ++item)
    for (int64_t group = 0; group < groups && !PART_FAILED(c);
         group += isDepthwise ? PlanesInATask : 1) {
      p.left = partViewAt(&weight, group * p.rows * depth);
      p.right = partViewAt(&x, ((item * groups) + group) * channels *
                                   x.strides.items[1]);
      p.out = partViewAt(&out, ((item * groups) + group) * p.rows * columns);
      if (isDepthwise)
        addPlanes(c, &tasks,
                  (Planes){p,
                           groups - group < PlanesInATask ? groups - group
                                                          : PlanesInATask,
                           x.strides.items[1]},
                  x.shape.items[0] * groups);
      else
        partEvalMultiply(c, &tasks, &p, x.shape.items[0] * groups);
    }
  partTasksWait(&tasks);
}

// A transposed convolution is a plain one of the input, spread out by the
// strides, with a flipped kernel.
static void untranspose(PartEvalCall *c, PartConv *conv, PartView *x,
                        PartView *weight) {
  PartWindow *w = &conv->window;
  PartInts shape = x->shape, sizes = weight->shape;
  for (int i = 0; i < w->kernel.count; ++i)
    shape.items[i + 2] = ((shape.items[i + 2] - 1) * w->stride.items[i]) + 1;
  PartView spread = partEvalCopy(c, partEvalInteger(c, 0), x->dtype, shape),
           inside = spread;
  for (int i = 0; i < w->kernel.count; ++i) {
    inside = partViewSlice(inside, i + 2, 0, x->shape.items[i + 2],
                           w->stride.items[i]);
    *weight = partViewSlice(*weight, i + 2, w->kernel.items[i] - 1,
                            w->kernel.items[i], -1);
    w->stride.items[i] = 1;
    w->before.items[i] = partWindowReach(w, i) - 1 - w->before.items[i];
    w->after.items[i] = partWindowReach(w, i) - 1 - w->after.items[i];
  }
  partEvalAssign(c, inside, *x);
  *x = spread;
  int64_t groups = conv->groups, inputs = sizes.items[0] / groups;
  *weight = partEvalReshape(c, *weight,
                            partSplice(sizes, 0, 1, PART_INTS(groups, inputs)));
  *weight = partEvalReshape(
      c, partViewPermute(*weight, partSwapOrder(sizes.count + 1, 1, 2)),
      partSplice(sizes, 0, 2, PART_INTS(groups * sizes.items[1], inputs)));
}

static void convolution(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0), weight = partEvalOperand(c, 1),
           bias = partEvalArgumentOr(c, "bias", 0);
  PartConv conv = partReadConv(&c->call, &weight.shape);
  PartInts result = partEvalShape(c, 0),
           batch = {x.shape.count < weight.shape.count, {1}};
  int rank = weight.shape.count;
  x = partEvalReshape(c, x, partSplice(x.shape, 0, 0, batch));
  if (!PART_EVAL_FITS(c, x.shape.count == rank && rank < PartMaxRank &&
                             weight.shape.items[0] % conv.groups == 0))
    return;
  if (conv.isTransposed)
    untranspose(c, &conv, &x, &weight);
  PART_EVAL_FITS(c, x.shape.items[1] == weight.shape.items[1] * conv.groups);
  PartInts before = partSplice(conv.window.before, 0, 0, PART_INTS(0, 0)),
           after = partSplice(conv.window.after, 0, 0, PART_INTS(0, 0)),
           none = {.count = rank};
  if (!partSameShape(&before, &none) || !partSameShape(&after, &none))
    x = partEvalPad(c, x, &before, &after, partEvalInteger(c, 0));
  PartView out = partEvalCopy(
      c,
      partEvalReshape(c, bias, partShapeAlong(rank, 1, partViewCount(&bias))),
      workDtype(c), partSplice(result, 0, 0, batch));
  x = partEvalPacked(c, x, out.dtype);
  weight = partEvalPacked(c, weight, out.dtype);
  if (!PART_FAILED(c) && partViewCount(&out) && partViewCount(&weight))
    convolve(c, &conv, x, weight, out);
  partEvalGive(c, 0, partEvalReshape(c, out, result));
}

const PartEvalRow partEvalProductRows[] = {
    {"mm bmm matmul", matmul, 0},
    {"linear", linear, 0},
    {"addmm baddbmm", addAndMultiply, 0},
    {"convolution conv1d.* conv2d.* conv3d.* conv_transpose1d "
     "conv_transpose2d.input conv_transpose3d.input",
     convolution, 0},
    {0},
};
