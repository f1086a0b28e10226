#include "Quantize/Numbers/Ranges.h"

#include <float.h>
#include <math.h>

enum { Lanes = 16, Steps = 255 };
// Masks use this number or a lower one.
static const float Masked = -1e4F;
// These keep every product and quotient of scales a normal float.
static const double LeastScale = 0x1p-40, FlatScale = 0x1p-8;

static const double OutputRoom = 1.25;

// Observing

static void widen(PartArena *arena, PartHistogram *seen, float reach) {
  if (!seen->bins) {
    seen->bins = PART_NEW(arena, double, PartBins + 1);
    seen->reach = ldexpf(1, ilogbf(fmaxf(reach, 0x1p-60F)));
  }
  for (; seen->reach <= reach && seen->reach < 0x1p126F; seen->reach *= 2) {
    double old[PartBins];
    memcpy(old, seen->bins, sizeof old);
    memset(seen->bins, 0, sizeof old);
    for (int i = 0; i < PartBins; ++i)
      seen->bins[(PartBins / 4) + (i / 2)] += old[i];
  }
}

// Copies the elements as the readers see them. What no scale should be spent on
// becomes zero.
static void sift(PartHistogram *seen, const PartQuantTensor *tensor,
                 const float *from, float *to, int count) {
  float low = tensor->low, high = tensor->high,
        masked = tensor->feedsSoftmax ? Masked : -NAN;
  int isMasked = 0, isOdd = 0, hasFraction = 0;
  for (int i = 0; i < count; ++i) {
    float x = from[i] < low ? low : from[i];
    x = x > high ? high : x;
    isMasked |= x <= masked;
    x = x <= masked ? 0 : x;
    isOdd |= !(fabsf(x) <= FLT_MAX);
    x = fabsf(x) <= FLT_MAX ? x : 0;
    hasFraction |= (fabsf(x) + 0x1p23F) - 0x1p23F != fabsf(x);
    to[i] = x;
  }
  seen->hasMasked |= isMasked;
  seen->hasNonFinite |= isOdd;
  seen->hasFractions |= hasFraction;
}

// `items` has a multiple of Lanes.
static void count(PartArena *arena, PartHistogram *seen, const float *items,
                  int size) {
  float least[Lanes] = {0}, most[Lanes] = {0};
  for (int i = 0; i < size; i += Lanes)
    for (int j = 0; j < Lanes; ++j) {
      least[j] = items[i + j] < least[j] ? items[i + j] : least[j];
      most[j] = items[i + j] > most[j] ? items[i + j] : most[j];
    }
  for (int j = 0; j < Lanes; ++j) {
    seen->least = fminf(seen->least, least[j]);
    seen->most = fmaxf(seen->most, most[j]);
  }
  if (seen->least == seen->most)
    return;
  widen(arena, seen, fmaxf(-seen->least, seen->most));
  float factor = PartBins / 2.0F / seen->reach;
  int places[PartBins];
  for (int i = 0; i < size; ++i) {
    int place = (int)((items[i] * factor) + (PartBins / 2.0F));
    place = place < 0 ? 0 : place < PartBins ? place : PartBins - 1;
    places[i] = items[i] == 0 ? PartBins : place;
  }
  for (int i = 0; i < size; ++i)
    ++seen->bins[places[i]];
}

static void observePeaks(PartHistogram *seen, const PartQuantTensor *tensor,
                         const PartView *x, PartTorch *torch) {
  int rank = x->shape.count, dim = -1;
  for (size_t i = 0; i < tensor->readers.count; ++i) {
    const PartQuantNode *reader = tensor->readers.items[i];
    if (reader->kind != PartQuantSoftmax || !rank ||
        !partArgumentDim(torch, reader->op, "dim", rank, &dim))
      continue;
    int64_t length = dim == rank - 1 ? x->shape.items[dim] : 1;
    const float *row = (const float *)x->bytes, *end = row + partViewCount(x);
    for (; row < end; row += length) {
      float peak = -INFINITY;
      for (int64_t j = 0; j < length; ++j)
        peak = row[j] > peak ? row[j] : peak;
      if (peak > Masked)
        seen->lowestPeak = fminf(seen->lowestPeak, peak);
    }
  }
}

void partObserveRange(PartEvalCall *c, PartQuantTensor *tensor, PartView x) {
  PartQuantGroup *group = partGroupOf(tensor);
  if (!group->site.nodes.count || !(tensor->isObserved || tensor->feedsSoftmax))
    return;
  x = partEvalPacked(c, x, PartFloat32);
  if (PART_FAILED(c))
    return;
  observePeaks(&group->seen, tensor, &x, c->torch);
  float items[PartBins + Lanes];
  const float *next = (const float *)x.bytes;
  for (int64_t left = tensor->isObserved ? partViewCount(&x) : 0; left > 0;
       left -= PartBins, next += PartBins) {
    int size = left < PartBins ? (int)left : PartBins;
    sift(&group->seen, tensor, next, items, size);
    memset(items + size, 0, Lanes * sizeof *items);
    count(&c->torch->arena, &group->seen, items,
          (size + Lanes - 1) / Lanes * Lanes);
  }
}

// Ranges

// Sets the squared error of clipping at each edge of a bin, from one side.
static void sumClipping(const PartHistogram *seen, int direction,
                        double *errors) {
  double count = 0, distance = 0, squares = 0;
  for (int i = 0; i < PartBins / 2; ++i) {
    double more = seen->bins[direction > 0 ? PartBins - 1 - i : i];
    errors[(PartBins / 2) - i] = squares;
    squares += (2 * distance) + count + (more / 3);
    distance += count + (more / 2);
    count += more;
  }
  errors[0] = squares;
}

// Finds the range with the least squared error, in widths of a bin.
static void chooseRange(PartQuantGroup *group, bool clips) {
  const PartHistogram *seen = &group->seen;
  group->low = seen->least;
  group->high = seen->most;
  if (!seen->bins)
    return;
  double errors[2][(PartBins / 2) + 1], total = 0;
  double width = seen->reach / (PartBins / 2.0);
  sumClipping(seen, -1, errors[0]);
  sumClipping(seen, 1, errors[1]);
  for (int i = 0; i < PartBins; ++i)
    total += seen->bins[i];
  int most[] = {(int)fmin(ceil(-seen->least / width), PartBins / 2.0),
                (int)fmin(ceil(seen->most / width), PartBins / 2.0)};
  int edges[] = {most[0], most[1]};
  double best = INFINITY;
  for (int round = 0; round < 4; ++round)
    for (int side = round % 2, edge = most[side];
         edge >= (clips ? 0 : most[side]); --edge) {
      double step = (double)(edge + edges[!side]) / Steps;
      double error = (total * step * step / 12) + errors[side][edge] +
                     errors[!side][edges[!side]];
      if (error < best) {
        best = error;
        edges[side] = edge;
      }
    }
  group->low = fmax(group->low, -edges[0] * width);
  group->high = fmin(group->high, edges[1] * width);
  group->site.noise = best / (errors[0][0] + errors[1][0]);
  // An output has few elements, so new samples often go beyond those seen.
  if (group->isReturned && !group->mustNotClip && seen->hasFractions) {
    group->low *= OutputRoom;
    group->high *= OutputRoom;
  }
}

// What a mask hides must end so far below a row's peak that it adds nothing.
static void lowerFloors(const PartQuantNode *node) {
  enum { Margin = 12 };
  for (size_t i = 0; i < node->inputs.count; ++i) {
    PartQuantGroup *input = partGroupOf(node->inputs.items[i]);
    const PartQuantGroup *output =
        node->outputs.count ? partGroupOf(node->outputs.items[0]) : input;
    if (node->kind == PartQuantSoftmax && isfinite(input->seen.lowestPeak)) {
      double floor = input->seen.lowestPeak - Margin;
      input->floor = fmin(input->floor, input->seen.hasMasked ? floor : 0);
      if (node->inputs.items[i]->feedsOnlySoftmax)
        input->low = fmin(fmax(input->seen.least, floor), 0);
      input->high = input->seen.most;
    } else if (input->seen.hasMasked && output != input) {
      double span = output->seen.most - fmin(output->floor, 0) + Margin;
      input->floor = fmin(input->floor, input->seen.least - (2 * span));
    }
  }
}

void partChooseRanges(PartQuantizer *q) {
  for (size_t i = 0; i < q->sites.count; ++i) {
    PartQuantGroup *group = (PartQuantGroup *)q->sites.items[i];
    if (!group->site.isWeight)
      chooseRange(group, q->takesStep[PartStepClipping] &&
                             !group->mustNotClip && !group->isReturned &&
                             group->seen.hasFractions);
  }
  for (size_t i = q->nodes.count; i--;)
    lowerFloors(q->nodes.items[i]);
}

// Scales

// New samples reach about twice as far as those seen, and int16 has the room.
static double ownScale(const PartQuantGroup *group) {
  const PartHistogram *seen = &group->seen;
  bool isWide = group->precision == PartSchemeInt16;
  double reach = fmax(fmax(-seen->least, -group->floor), seen->most);
  double scale = isWide
                     ? reach * (group->isConstant ? 1 : 2) / INT16_MAX
                     : (group->high - fmin(group->low, group->floor)) / Steps;
  // Whole numbers stay exact.
  if (!seen->hasFractions && scale > 0 && scale < 1)
    return exp2(ceil(log2(scale)));
  return scale;
}

static void raiseScale(PartQuantGroup *group, double least) {
  group->scale = (float)fmax(group->scale, least);
  double low = fmin(group->low, group->floor), span = group->high - low;
  // The room that is left over goes to both sides alike.
  group->zeroPoint = group->precision == PartSchemeInt16 || span == 0
                         ? 0
                         : llround(-low / span * Steps) + INT8_MIN;
}

// A result gains nothing from finer steps than the sums that it comes from, and
// the backends' kernels refuse much finer ones.
static double leastScaleAfter(const PartQuantNode *node, bool isFlat) {
  double least = LeastScale;
  for (size_t i = 0; i < node->inputs.count; ++i) {
    const PartQuantGroup *input = partGroupOf(node->inputs.items[i]);
    double factor = isFlat ? 1 : 0;
    if (node->kind == PartQuantSum)
      factor =
          fmax(factor, input->precision == PartSchemeInt16 ? 0x1p-10 : 0x1p-18);
    for (int64_t row = 0; node->weight && row < node->weight->rows; ++row)
      factor = fmax(factor, node->weight->scales[row] * 0.51);
    least = fmax(least, input->scale * factor);
  }
  return least;
}

void partChooseScales(PartQuantizer *q) {
  for (size_t i = 0; i < q->sites.count; ++i) {
    PartQuantGroup *group = (PartQuantGroup *)q->sites.items[i];
    if (group->site.isWeight)
      continue;
    group->scale = ownScale(group);
    raiseScale(group, group->scale > 0 ? LeastScale : FlatScale);
  }
  for (size_t i = 0; i < q->nodes.count; ++i) {
    const PartQuantNode *node = q->nodes.items[i];
    for (size_t j = 0; j < node->outputs.count; ++j) {
      PartQuantGroup *group = partGroupOf(node->outputs.items[j]);
      if (partIsStatic(node->precision) && node->kind != PartQuantMove)
        raiseScale(group, leastScaleAfter(node, !group->seen.bins));
    }
  }
}
