// Rounds to the nearest step, or by GPTQ: each element's error is then passed
// on to those that are rounded after it, as far as their inputs go together.
#include "Quantize/Numbers/Weights.h"

#include "Bridge/Resources.h"
#include "Bridge/Tasks.h"
#include "Support/File.h"
#include "Torch/Dialect/Location.h"
#include "Torch/Semantics/Gather.h"

#include <math.h>

enum { Lanes = 16, AtOnce = 4, RowsAtOnce = 16, Int4Least = -8, Int4Most = 7 };

typedef struct Job {
  const PartQuantizer *q;
  PartQuantWeight *weight;
  const PartSmoothing *smoothing; // may be null
  float least, most;              // of the steps
  double inputScale;              // the finest of its layers', or zero
  const float **biases;           // as each layer has it
  float *feedback;                // laid out as the Hessians; null without GPTQ
  double energy, error;
} Job;

static float dot(const float *a, const float *b, int64_t count) {
  float sums[Lanes] = {0}, sum = 0;
  int64_t i = 0;
  for (; i + Lanes <= count; i += Lanes)
    for (int j = 0; j < Lanes; ++j)
      sums[j] += a[i + j] * b[i + j];
  for (; i < count; ++i)
    sum += a[i] * b[i];
  for (int j = 0; j < Lanes; ++j)
    sum += sums[j];
  return sum;
}

static float reachOf(const float *items, int64_t count) {
  uint32_t most = 0, bits = 0;
  for (int64_t i = 0; i < count; ++i) {
    memcpy(&bits, items + i, sizeof bits);
    most = (bits & INT32_MAX) > most ? bits & INT32_MAX : most;
  }
  float reach = 0;
  memcpy(&reach, &most, sizeof reach);
  return reach;
}

static float nearest(const Job *job, float steps) {
  steps = steps > job->least ? steps : job->least;
  steps = steps < job->most ? steps : job->most;
  return (steps + 0x1.8p23F) - 0x1.8p23F;
}

// The rows of a transposed convolution's weight run along its second axis.
static int64_t runOf(const PartQuantWeight *weight) {
  return weight->axis > 0 ? weight->depth / weight->floats.sizes[0]
                          : weight->depth;
}

static void readRow(const PartQuantWeight *weight, int64_t row, float *out) {
  const char *floats = weight->floats.bytes;
  for (int64_t k = 0, run = runOf(weight); k < weight->depth; k += run)
    memcpy(out + k, floats + (((k * weight->rows) + (row * run)) * sizeof *out),
           (size_t)run * sizeof *out);
}

int64_t partTapsOf(const PartQuantWeight *weight) {
  enum { MostTaps = 256 };
  int64_t taps = partProduct(weight->floats.sizes, 2, weight->floats.rank);
  return !weight->axis && taps > 1 && taps <= MostTaps ? taps : 0;
}

// Scales

// XNNPACK keeps the scale of a group as a bfloat16.
static float asBrainFloat(float x) {
  uint32_t bits = 0;
  memcpy(&bits, &x, sizeof bits);
  bits = (bits + INT16_MAX + (bits >> 16 & 1)) >> 16 << 16;
  memcpy(&x, &bits, sizeof x);
  return x;
}

// With 16 levels, it pays to clip the largest elements.
static float searchScale(const Job *job, const float *items, int64_t count) {
  enum { Tries = 12 };
  float reach = fmaxf(reachOf(items, count), 0x1p-60F), best = INFINITY;
  float chosen = 1;
  for (int i = 0; i < Tries; ++i) {
    float scale = asBrainFloat(reach / (Int4Most + ((float)i / 4)));
    float errors[Lanes] = {0}, inverse = 1 / scale;
    for (int64_t k = 0; k < count; k += Lanes)
      for (int j = 0; j < Lanes; ++j) {
        float error =
            items[k + j] - (nearest(job, items[k + j] * inverse) * scale);
        errors[j] += error * error;
      }
    float error = 0;
    for (int j = 0; j < Lanes; ++j)
      error += errors[j];
    chosen = error < best ? scale : chosen;
    best = fminf(best, error);
  }
  return chosen;
}

// A nearly dead channel gets coarser steps, so that its bias fits in 32 bits
// and its sums can be scaled to the result's.
static float leastScale(const Job *job, int64_t row) {
  double least = 0x1p-40;
  const PartQuantNodes *nodes = &job->weight->site.nodes;
  for (size_t i = 0; job->inputScale > 0 && i < nodes->count; ++i) {
    const PartQuantNode *node = nodes->items[i];
    const PartQuantGroup *output =
        node->outputs.count ? node->outputs.items[0]->group : NULL;
    double bias = job->biases[i] && job->weight->axis >= 0
                      ? fabsf(job->biases[i][row])
                      : 0;
    double span = output ? output->high - output->low : 0;
    least = fmax(least, fmax(bias, span) * 0x1p-28 / job->inputScale);
  }
  return (float)least;
}

static void chooseScales(const Job *job, int64_t row, const float *items) {
  const PartQuantWeight *weight = job->weight;
  int64_t count = weight->depth / weight->groupSize;
  for (int64_t i = 0; i < count; ++i)
    weight->scales[(row * count) + i] =
        job->most == Int4Most
            ? searchScale(job, items + (i * weight->groupSize),
                          weight->groupSize)
            : fmaxf(reachOf(items, weight->depth) / INT8_MAX,
                    leastScale(job, row));
}

// GPTQ

// With H = L L', the squared error in the results is that of E L. So the
// elements are rounded from the last, and L[k][j] / L[j][j] of the error of k
// is added to j. This sets `out` to those shares.
static void factorize(const float *hessian, const float *factors, int64_t size,
                      int64_t stride, float damping, float *out) {
  float trace = 0;
  for (int64_t k = 0; k < size; ++k)
    for (int64_t j = 0; j <= k; ++j) {
      out[(k * stride) + j] =
          hessian[(k * stride) + j] / (factors ? factors[k] * factors[j] : 1);
      trace += j == k ? out[(k * stride) + j] : 0;
    }
  float least = damping * trace / (float)size;
  for (int64_t k = 0; k < size; ++k) {
    float *row = out + (k * stride);
    for (int64_t j = 0; j < k; ++j)
      row[j] = isnormal(least) ? (row[j] - dot(row, out + (j * stride), j)) /
                                     out[(j * stride) + j]
                               : 0;
    row[k] = isnormal(least)
                 ? sqrtf(fmaxf(row[k] - dot(row, row, k), 0) + least)
                 : 1;
  }
  for (int64_t k = 0; k < size; ++k)
    for (int64_t j = 0; j < k; ++j)
      out[(k * stride) + j] /= out[(j * stride) + j];
}

static float *feedbackOf(const Job *job, int64_t group, int64_t first) {
  return job->feedback + partHessianAt(job->weight, group, first);
}

static void factorizeAll(Job *job, PartArena *arena) {
  const PartQuantWeight *weight = job->weight;
  int64_t size = partBlockSize(weight);
  // Few samples would be fitted too closely, and no trial would tell.
  double scarcity = job->q->skipsTrials ? (double)size / weight->patchCount : 0;
  float damping = (float)(0.01 + (scarcity * scarcity));
  job->feedback =
      PART_NEW(arena, float, (size_t)partHessianAt(weight, weight->groups, 0));
  for (int64_t group = 0; group < weight->groups; ++group)
    for (int64_t first = 0; first < weight->depth; first += size)
      factorize(weight->hessians + partHessianAt(weight, group, first),
                job->smoothing ? job->smoothing->factors + first : NULL,
                first + size < weight->depth ? size : weight->depth - first,
                size, damping, feedbackOf(job, group, first));
}

// Rounds the elements of a row from `end` back to `start`, at most four. The
// errors of all go to the earlier elements in one sweep, as that is bound by
// memory.
static void roundSome(const Job *job, int64_t row, int64_t start, int64_t end,
                      const float *floats, float *restrict targets) {
  const PartQuantWeight *weight = job->weight;
  int64_t size = partBlockSize(weight), first = start / size * size;
  const float *block =
                  feedbackOf(job, row * weight->groups / weight->rows, first),
              *shares[AtOnce] = {block, block, block, block};
  float errors[AtOnce] = {0};
  for (int64_t k = end; k-- > start;) {
    float scale =
        weight->scales[((row * weight->depth) + k) / weight->groupSize];
    errors[k - start] = floats[k] - (nearest(job, targets[k] / scale) * scale);
    shares[k - start] = block + ((k - first) * size);
    for (int64_t j = start; j < k; ++j)
      targets[j] += errors[k - start] * shares[k - start][j - first];
  }
  for (int64_t j = 0; j < start - first; ++j)
    targets[first + j] +=
        (errors[0] * shares[0][j]) + (errors[1] * shares[1][j]) +
        ((errors[2] * shares[2][j]) + (errors[3] * shares[3][j]));
}

// Moves `targets` from the floats to what GPTQ would round in their place.
static void passErrorsOn(const Job *job, int64_t firstRow, int64_t rows,
                         const float *floats, float *targets) {
  int64_t size = partBlockSize(job->weight), depth = job->weight->depth;
  for (int64_t end = depth, start = 0; end; end = start) {
    start = end - 1 - ((end - 1) % size % AtOnce);
    for (int64_t i = 0; i < rows; ++i)
      roundSome(job, firstRow + i, start, end, floats + (i * depth),
                targets + (i * depth));
  }
}

// Neighbouring pixels are much alike, so a kernel's errors had best add up to
// nothing. This rounds `items` the other way where that costs the least.
static void balance(const Job *job, float scale, float *items, int64_t count) {
  float sum = 0;
  for (int64_t k = 0; k < count; ++k)
    sum += (items[k] / scale) - nearest(job, items[k] / scale);
  float sign = sum < 0 ? -1 : 1;
  for (int flips = (int)((sum * sign) + 0.4F); flips--;) {
    int64_t best = 0;
    float most = 0;
    for (int64_t k = 0; k < count; ++k) {
      float error =
          ((items[k] / scale) - nearest(job, items[k] / scale)) * sign;
      best = error > most ? k : best;
      most = error > most ? error : most;
    }
    items[best] = (nearest(job, items[best] / scale) + sign) * scale;
  }
}

// Rows

// Stores the steps, and leaves each element's error in `targets`.
static void storeRow(Job *job, int64_t row, const float *floats, float *targets,
                     int8_t *steps) {
  const PartQuantWeight *weight = job->weight;
  for (int64_t first = 0; first < weight->depth; first += weight->groupSize) {
    float scale =
        weight->scales[((row * weight->depth) + first) / weight->groupSize];
    for (int64_t k = first, end = first + weight->groupSize; k < end; ++k) {
      float step = nearest(job, targets[k] / scale);
      steps[k] = (int8_t)step;
      targets[k] = floats[k] - (step * scale);
    }
  }
  for (int64_t k = 0, run = runOf(weight); k < weight->depth; k += run)
    memcpy(weight->steps + (k * weight->rows) + (row * run), steps + k,
           (size_t)run);
  job->energy += dot(floats, floats, weight->depth);
  job->error += dot(targets, targets, weight->depth);
}

// What meets each element of a row on average, as the layer will see it.
static float *meansOf(const Job *job, const PartQuantNode *node,
                      PartArena *arena) {
  int64_t count = job->weight->depth * job->weight->groups;
  const PartSmoothing *s = job->smoothing;
  if (!node->means)
    return NULL;
  float *means = PART_NEW(arena, float, (size_t)count);
  for (int64_t k = 0; k < count; ++k)
    means[k] = (float)(s ? (node->means[k] - s->shifts[k]) / s->factors[k]
                         : node->means[k]);
  return means;
}

static void roundRows(Job *job, PartArena *arena) {
  enum { MostResident = 1 << 21 };
  const PartQuantWeight *weight = job->weight;
  const PartQuantNodes *nodes = &weight->site.nodes;
  const PartSmoothing *s = job->smoothing;
  int64_t depth = weight->depth, most = job->feedback ? RowsAtOnce : 1;
  float *floats = PART_NEW(arena, float, (size_t)(most * depth)),
        *targets = PART_NEW(arena, float, (size_t)(most * depth)),
        **means = PART_NEW(arena, float *, nodes->count);
  int8_t *steps = PART_NEW(arena, int8_t, (size_t)depth);
  int64_t taps = job->q->takesStep[PartStepBalancing] ? partTapsOf(weight) : 0;
  for (size_t n = 0; n < nodes->count; ++n)
    means[n] = meansOf(job, nodes->items[n], arena);
  for (int64_t first = 0, resident = 0; first < weight->rows; first += most) {
    int64_t rows = first + most < weight->rows ? most : weight->rows - first;
    for (int64_t i = 0; i < rows; ++i) {
      float *items = floats + (i * depth);
      readRow(weight, first + i, items);
      if (s)
        nodes->items[0]->bias[first + i] += dot(items, s->shifts, depth);
      for (int64_t k = 0; s && k < depth; ++k)
        items[k] *= s->factors[k];
      chooseScales(job, first + i, items);
    }
    // A table of words is as large as many layers.
    resident += rows * depth;
    if (resident > MostResident && !weight->axis) {
      partDropPages(partStorageOf(&weight->floats));
      partDropPages(partResourceBytes(weight->literal));
      resident = 0;
    }
    memcpy(targets, floats, (size_t)(rows * depth) * sizeof(float));
    if (job->feedback)
      passErrorsOn(job, first, rows, floats, targets);
    for (int64_t k = 0; !job->feedback && taps && k < depth; k += taps)
      balance(job, weight->scales[first], targets + k, taps);
    for (int64_t i = 0, row = first; i < rows; ++i, ++row) {
      storeRow(job, row, floats + (i * depth), targets + (i * depth), steps);
      for (size_t n = 0; n < nodes->count; ++n)
        if (means[n])
          nodes->items[n]->correctedBias[row] =
              nodes->items[n]->bias[row] +
              dot(targets + (i * depth),
                  means[n] + (row * weight->groups / weight->rows * depth),
                  depth);
    }
  }
}

static void run(void *userData) {
  Job *job = userData;
  PartArena scratch = {0};
  if (job->weight->hessians && job->q->takesStep[PartStepGptq])
    factorizeAll(job, &scratch);
  roundRows(job, &scratch);
  const PartQuantWeight *weight = job->weight;
  partDropPages(partHessianBytes(weight));
  partDropPages(partResourceBytes(weight->literal));
  partDropPages(partStorageOf(&weight->floats));
  job->weight->site.noise = job->energy > 0 ? job->error / job->energy : 0;
  partArenaRelease(&scratch);
}

// Starts the layer's bias as the model has it, and returns a copy or null.
static const float *resetBias(PartTorch *torch, PartQuantNode *node,
                              PartArena *scratch) {
  size_t count = (size_t)node->weight->rows;
  PartConstant given;
  float *own = NULL;
  if (partReadConstant(torch, scratch, partArgument(torch, node->op, "bias"),
                       &given) &&
      partConstantBytes(&given) == (int64_t)(count * sizeof *own))
    partGatherElements(&given, (char *)(own = PART_NEW(scratch, float, count)));
  if (!node->bias && node->means) {
    node->bias = PART_NEW(&torch->arena, float, count);
    node->correctedBias = PART_NEW(&torch->arena, float, count);
  }
  for (size_t i = 0; node->bias && i < count; ++i)
    node->bias[i] = own ? own[i] : 0;
  return own;
}

// The steps are stored once, and each later rounding overwrites them.
static void makeRoom(PartTorch *torch, PartQuantWeight *weight) {
  PartInts shape = partShapeOfConstant(&weight->floats);
  size_t count = (size_t)(weight->rows * weight->depth);
  const char *name = partFormat(
      &torch->arena, "%.*s.steps",
      PART_SLICE(partOriginOf(weight->site.nodes.items[0]->op).node));
  weight->literal = partResourceWithType(
      partCreateBytes(torch->context, partRef(name), count,
                      (char **)&weight->steps),
      partBuiltinTensorType(&shape, partTypeFromText(torch, "si8")));
  weight->scales =
      PART_NEW(&torch->arena, float, count / (size_t)weight->groupSize);
}

static Job *planJob(PartQuantizer *q, PartQuantWeight *weight,
                    PartArena *scratch) {
  const PartQuantNodes *nodes = &weight->site.nodes;
  Job *job = PART_NEW(scratch, Job, 1);
  *job = (Job){q,
               weight,
               partSmoothingOf(q, nodes->items[0]),
               -INT8_MAX,
               INT8_MAX,
               .biases = PART_NEW(scratch, const float *, nodes->count)};
  weight->groupSize = weight->depth;
  for (size_t i = 0; i < nodes->count; ++i) {
    PartQuantNode *node = nodes->items[i];
    job->biases[i] = resetBias(q->torch, node, scratch);
    if (node->outputs.count)
      partGroupOf(node->outputs.items[0]);
    if (node->precision == PartSchemeInt4) {
      weight->groupSize = q->request->groupSize;
      job->least = Int4Least;
      job->most = Int4Most;
    }
    const PartQuantGroup *input = partIsStatic(node->precision)
                                      ? partGroupOf(node->inputs.items[0])
                                      : NULL;
    double scale = input ? (input->high - input->low) / UINT8_MAX : 0;
    if (scale > 0 && (job->inputScale == 0 || scale < job->inputScale))
      job->inputScale = scale;
  }
  if (!weight->steps)
    makeRoom(q->torch, weight);
  return job;
}

void partRoundWeights(PartQuantizer *q) {
  PartArena scratch = {0};
  PartTasks tasks = {.context = q->torch->context};
  PART_VECTOR(Job *) jobs = {0};
  for (size_t i = 0; i < q->sites.count; ++i)
    if (q->sites.items[i]->isWeight && q->sites.items[i]->isUsed)
      PART_PUSH(&scratch, &jobs,
                planJob(q, (PartQuantWeight *)q->sites.items[i], &scratch));
  for (size_t i = 0; i < jobs.count; ++i)
    partTasksAdd(&tasks,
                 (size_t)partConstantBytes(&jobs.items[i]->weight->floats), run,
                 jobs.items[i]);
  partTasksWait(&tasks);
  partArenaRelease(&scratch);
}
