// A row that is scaled at run time spends its steps on its largest channels.
// Smoothing centres each channel, and moves some of its size into the weights.
#include "Quantize/Numbers/Weights.h"

#include <float.h>
#include <math.h>

enum { KeptRows = 256 };

static bool isSmoothable(const PartQuantNode *node) {
  return node->kind == PartQuantLinear && node->takes[PartSchemeDynamic] &&
         node->weight->site.nodes.count == 1;
}

static int64_t depthOf(const PartQuantTensor *tensor) {
  for (size_t i = 0; i < tensor->readers.count; ++i)
    if (isSmoothable(tensor->readers.items[i]))
      return tensor->readers.items[i]->weight->depth;
  return 0;
}

// Each row that has been seen is as likely to be kept as any other.
void partObserveRows(PartEvalCall *c, PartQuantTensor *tensor, PartView x) {
  PartSmoothing *s = &tensor->smoothing;
  size_t depth = (size_t)depthOf(tensor);
  if (!depth)
    return;
  if (!s->rows)
    s->rows = PART_NEW(&c->torch->arena, float, KeptRows *depth);
  x = partEvalPacked(c, x, PartFloat32);
  for (int64_t at = 0; at < partViewCount(&x) && !PART_FAILED(c);
       at += (int64_t)depth) {
    size_t seen = (size_t)s->seen++;
    size_t place =
        seen < KeptRows ? seen : partMixBits(partMixBits(seen)) % (seen + 1);
    if (place < KeptRows)
      memcpy(s->rows + (place * depth), partViewAt(&x, at),
             depth * sizeof(float));
  }
}

const PartSmoothing *partSmoothingOf(const PartQuantizer *q,
                                     const PartQuantNode *node) {
  const PartSmoothing *s = isSmoothable(node) && node->inputs.count
                               ? &node->inputs.items[0]->smoothing
                               : NULL;
  return s && s->factors && q->takesStep[PartStepSmoothing] &&
                 !partIsStatic(q->scheme)
             ? s
             : NULL;
}

// What is known of each channel, of the input and of the weights.
typedef struct Channels {
  int64_t depth, rowCount, groupSize;
  double levels; // of a weight, on one side of zero
  const float *rows;
  PART_VECTOR(const float *) weights;
  float *medians, *noises, *reaches, *weightReaches, *weightSquares;
} Channels;

// No channel may count as much quieter than the others, as it may not stay so.
static void raiseQuiet(float *reaches, int64_t count) {
  double sum = 0;
  for (int64_t k = 0; k < count; ++k)
    sum += reaches[k];
  for (int64_t k = 0; k < count; ++k)
    reaches[k] = fmaxf(reaches[k], (float)(sum / (double)count / 4));
}

static int compareFloats(const void *a, const void *b) {
  return (*(const float *)a > *(const float *)b) -
         (*(const float *)a < *(const float *)b);
}

// A few rows of a transformer are far larger than the rest, and would drag a
// mean with them.
static void measureInput(Channels *ch) {
  float column[KeptRows];
  for (int64_t k = 0; k < ch->depth && ch->rowCount > 0; ++k) {
    for (int64_t i = 0; i < ch->rowCount; ++i)
      column[i] = ch->rows[(i * ch->depth) + k];
    qsort(column, (size_t)ch->rowCount, sizeof *column, compareFloats);
    ch->medians[k] = column[ch->rowCount / 2];
    ch->reaches[k] = fmaxf(column[ch->rowCount - 1] - ch->medians[k],
                           ch->medians[k] - column[0]);
  }
  raiseQuiet(ch->reaches, ch->depth);
}

static void measureWeight(PartArena *arena, Channels *ch,
                          const PartQuantWeight *weight) {
  for (int64_t row = 0; row < weight->rows; ++row) {
    const float *items =
        (const float *)weight->floats.bytes + (row * ch->depth);
    PART_PUSH(arena, &ch->weights, items);
    for (int64_t k = 0; k < ch->depth; ++k) {
      ch->weightSquares[k] += items[k] * items[k];
      if (fabsf(items[k]) > ch->weightReaches[k])
        ch->weightReaches[k] = fabsf(items[k]);
    }
  }
}

// Gives the squared error that both roundings add to the results, up to a
// factor, if each adds uniform noise. It lies between the arithmetic and the
// geometric mean over the rows, so that a few large rows count but do not
// decide.
static double estimateError(const Channels *ch, const float *shifts,
                            const float *factors) {
  double gain = 0, logarithms = 0, sum = 0;
  for (int64_t first = 0; first < ch->depth; first += ch->groupSize) {
    int64_t end = first + ch->groupSize;
    double steps = 0;
    for (size_t i = 0; i < ch->weights.count; ++i) {
      float reach = 0;
      for (int64_t k = first; k < end; ++k) {
        float size = fabsf(ch->weights.items[i][k]) * factors[k];
        reach = size > reach ? size : reach;
      }
      steps += pow(reach / ch->levels, 2);
    }
    for (int64_t k = first; k < end; ++k) {
      gain += (double)ch->weightSquares[k] * factors[k] * factors[k];
      ch->noises[k] = (float)(steps / factors[k] / factors[k]);
    }
  }
  for (int64_t i = 0; i < ch->rowCount; ++i) {
    const float *row = ch->rows + (i * ch->depth);
    float low = 0, high = 0, error = FLT_MIN;
    for (int64_t k = 0; k < ch->depth; ++k) {
      float x = (row[k] - shifts[k]) / factors[k],
            off = row[k] - ch->medians[k];
      low = x < low ? x : low;
      high = x > high ? x : high;
      error += off * off * ch->noises[k];
    }
    double both = error + (gain * pow((high - low) / UINT8_MAX, 2));
    logarithms += log(both);
    sum += both;
  }
  return sqrt(sum * exp(logarithms / (double)ch->rowCount));
}

static void chooseFor(PartQuantizer *q, PartQuantTensor *tensor,
                      PartArena *scratch) {
  static const float Strengths[] = {0, 0.25F, 0.5F, 0.75F};
  // The two ops that it adds must be worth their time.
  static const double LeastGain = 0.8;
  PartSmoothing *s = &tensor->smoothing;
  size_t depth = (size_t)depthOf(tensor);
  bool isInt4 = q->scheme == PartSchemeInt4 &&
                (int64_t)depth % q->request->groupSize == 0;
  Channels ch = {(int64_t)depth, s->seen < KeptRows ? s->seen : KeptRows,
                 isInt4 ? q->request->groupSize : (int64_t)depth,
                 isInt4 ? 7.5 : INT8_MAX, .rows = s->rows};
  float *zeros = NULL, *factors = NULL;
  float **arrays[] = {&ch.medians, &ch.noises,        &ch.reaches,
                      &factors,    &ch.weightReaches, &ch.weightSquares,
                      &zeros};
  for (size_t i = 0; i < PART_COUNT(arrays); ++i)
    *arrays[i] = PART_NEW(scratch, float, depth);
  measureInput(&ch);
  for (size_t i = 0; i < tensor->readers.count; ++i)
    if (isSmoothable(tensor->readers.items[i]))
      measureWeight(scratch, &ch, tensor->readers.items[i]->weight);
  raiseQuiet(ch.weightReaches, ch.depth);
  for (size_t k = 0; k < depth; ++k)
    factors[k] = 1;
  double best = LeastGain * estimateError(&ch, zeros, factors);
  for (size_t i = 0; i < PART_COUNT(Strengths); ++i) {
    for (size_t k = 0; k < depth; ++k)
      factors[k] = powf(ch.reaches[k] / ch.weightReaches[k], Strengths[i]);
    double error = estimateError(&ch, ch.medians, factors);
    if (!(error < best))
      continue;
    best = error;
    if (!s->factors) {
      s->factors = PART_NEW(&q->torch->arena, float, depth);
      s->shifts = PART_NEW(&q->torch->arena, float, depth);
    }
    memcpy(s->factors, factors, depth * sizeof(float));
    memcpy(s->shifts, ch.medians, depth * sizeof(float));
  }
}

bool partChooseSmoothing(PartQuantizer *q) {
  bool smoothsAny = false;
  for (size_t i = 0; i < q->tensors.count; ++i) {
    PartQuantTensor *tensor = q->tensors.items[i];
    PartArena scratch = {0};
    if (tensor->smoothing.seen)
      chooseFor(q, tensor, &scratch);
    smoothsAny |= tensor->smoothing.factors != NULL;
    partArenaRelease(&scratch);
  }
  return smoothsAny;
}
