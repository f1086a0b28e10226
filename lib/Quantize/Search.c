#include "Quantize/Search.h"

#include "Attributes/Attributes.h"
#include "Quantize/Numbers/Ranges.h"
#include "Quantize/Numbers/Weights.h"

#include <math.h>

// Few samples are set aside, so a smaller difference in dB means little, and a
// mix aims this much higher than it must.
static const double Noise = 0.25, Margin = 3;

// Ranking takes a fixed number of runs, however large the graph.
enum { FewTrials = 12, MoreTrials = 32, MostTrials = 256, RankingCalls = 4 };

// Calibrating

static void watchInputs(PartQuantizer *q, PartQuantTensor *tensor,
                        PartObject *object) {
  PartEvalCall c;
  partEvalBegin(&c, &q->eval, q->module);
  PartView x = partViewOf(object);
  partObserveRange(&c, tensor, x);
  if (q->request->scheme == PartSchemeAuto || !partIsStatic(q->scheme))
    partObserveRows(&c, tensor, x);
  for (size_t i = 0; i < tensor->readers.count; ++i)
    partObserveMean(&c, tensor->readers.items[i], x);
  partEvalEnd(&c);
}

static void watchRanges(PartQuantizer *q, MlirValue value, PartObject *object,
                        void *unused) {
  (void)unused;
  PartQuantTensor *tensor =
      partPointerMapGet(&q->tensorsByValue, value.ptr).pointer;
  if (tensor)
    watchInputs(q, tensor, object);
}

static void watchHessians(PartQuantizer *q, MlirValue value, PartObject *object,
                          void *unused) {
  (void)unused;
  const PartQuantTensor *tensor =
      partPointerMapGet(&q->tensorsByValue, value.ptr).pointer;
  for (size_t i = 0; tensor && i < tensor->readers.count; ++i) {
    PartEvalCall c;
    partEvalBegin(&c, &q->eval, q->module);
    partObserveHessian(q, &c, tensor->readers.items[i], partViewOf(object));
    partEvalEnd(&c);
  }
}

static bool calibrate(PartQuantizer *q) {
  if (!partRunSamples(q, watchRanges, "calibrating"))
    return false;
  for (size_t i = 0; i < q->tensors.count + q->nodes.count; ++i) {
    PartEvalCall c;
    partEvalBegin(&c, &q->eval, q->module);
    PartQuantTensor *tensor = i < q->tensors.count ? q->tensors.items[i] : NULL;
    if (!tensor)
      partFinishMeans(&c, q->nodes.items[i - q->tensors.count]);
    else if (partIsTensorConstant(q->torch, partDefiningOp(tensor->value)))
      watchInputs(q, tensor, partEvalObject(&c, tensor->value));
    partEvalEnd(&c);
  }
  return true;
}

// Steps

static bool measure(PartQuantizer *q, bool isQuick, PartAccuracy *out) {
  partShowProgress("measuring");
  partAssignPrecisions(q);
  partChooseScales(q);
  return partMeasure(q, isQuick, out);
}

// Works out anew what depends on `step`, or on any step if it is PartStepCount.
static void apply(PartQuantizer *q, PartRecipeStep step) {
  partShowProgress("rounding weights");
  partAssignPrecisions(q);
  partChooseRanges(q);
  if (step > PartStepBiasCorrection)
    partRoundWeights(q);
}

static bool start(PartQuantizer *q, PartScheme scheme, PartSearchResult *out) {
  bool *takes = q->takesStep;
  q->scheme = scheme;
  takes[PartStepClipping] = scheme == PartSchemeInt8;
  takes[PartStepBiasCorrection] = true;
  takes[PartStepBalancing] = false;
  for (size_t i = 0; partIsStatic(scheme) && i < q->nodes.count; ++i)
    takes[PartStepBalancing] |= q->request->mayUseGptq &&
                                q->nodes.items[i]->weight &&
                                partTapsOf(q->nodes.items[i]->weight);
  takes[PartStepSmoothing] = !partIsStatic(scheme) && partChooseSmoothing(q);
  apply(q, PartStepCount);
  return measure(q, false, &out->accuracy);
}

// Takes the step or leaves it out, whichever it has not, and keeps the better.
static bool tryOtherWay(PartQuantizer *q, PartRecipeStep step,
                        PartSearchResult *out) {
  bool wasTaken = q->takesStep[step];
  PartAccuracy other;
  q->takesStep[step] = !wasTaken;
  apply(q, step);
  if (!measure(q, true, &other))
    return false;
  out->wasTried[step] = true;
  out->gains[step] =
      (other.typical - out->accuracy.typical) * (wasTaken ? -1 : 1);
  q->takesStep[step] = out->gains[step] > -Noise;
  if (q->takesStep[step] != wasTaken)
    return measure(q, false, &out->accuracy);
  apply(q, step);
  return true;
}

static bool trySteps(PartQuantizer *q, bool fallsShort, PartSearchResult *out) {
  const PartQuantizeRequest *request = q->request;
  for (int step = 0; step < PartStepGptq; ++step)
    if (q->takesStep[step] && !tryOtherWay(q, (PartRecipeStep)step, out))
      return false;
  bool isNeeded = (fallsShort || out->accuracy.least < request->minSqnr) &&
                  (request->scheme == PartSchemeAuto || request->isSqnrGiven);
  bool triesGptq =
      request->mustUseGptq ||
      (request->mayUseGptq && (isNeeded || q->scheme == PartSchemeInt4));
  return !triesGptq ||
         (partRunSamples(q, watchHessians, "calibrating for GPTQ") &&
          tryOtherWay(q, PartStepGptq, out));
}

// Mixing precisions

typedef struct Candidate {
  PartSite *site;
  double worth;
  size_t index;
} Candidate;
typedef PART_VECTOR(Candidate) Candidates;

static int compareWorth(const void *left, const void *right) {
  const Candidate *a = left, *b = right;
  if (a->worth != b->worth)
    return a->worth > b->worth ? -1 : 1;
  return a->index < b->index ? -1 : 1;
}

// A constant gets more bits when its node's result does.
static void chargeConstantsToResults(PartQuantizer *q) {
  for (size_t i = 0; i < q->sites.count; ++i) {
    PartSite *site = q->sites.items[i];
    const PartQuantNode *node = site->nodes.items[0];
    if (site->isWeight || !((PartQuantGroup *)site)->isConstant ||
        node->kind == PartQuantNorm || !node->outputs.count)
      continue;
    partGroupOf(node->outputs.items[0])->site.error += site->error;
    site->error = 0;
  }
}

// Raising a site slows the nodes at it, and costs a little of its own.
static Candidates rankByWorth(PartQuantizer *q) {
  Candidates candidates = {0};
  double work = 1;
  for (size_t i = 0; i < q->nodes.count; ++i)
    work += q->nodes.items[i]->work;
  for (size_t i = 0; i < q->sites.count; ++i) {
    PartSite *site = q->sites.items[i];
    double cost = 2 / (double)q->sites.count;
    for (size_t j = 0; j < site->nodes.count; ++j)
      cost += site->nodes.items[j]->work / work;
    if (site->isUsed && partMayRaise(site))
      PART_PUSH(&q->torch->arena, &candidates,
                (Candidate){site, site->error / cost, i});
  }
  PART_SORT(&candidates, compareWorth);
  return candidates;
}

static bool raiseFirst(PartQuantizer *q, const Candidates *candidates,
                       size_t count, PartAccuracy *out) {
  for (size_t i = 0; i < candidates->count; ++i)
    candidates->items[i].site->isRaised = i < count;
  return measure(q, false, out);
}

// Raises the fewest sites that reach the goal. If all of them fall short, the
// goal is nearly as much as they give.
static bool mix(PartQuantizer *q, PartAccuracy *out) {
  chargeConstantsToResults(q);
  Candidates candidates = rankByWorth(q);
  size_t tooFew = 0, enough = candidates.count;
  if (!raiseFirst(q, &candidates, enough, out))
    return false;
  double wanted = q->request->minSqnr;
  double goal = fmin(wanted + Margin, out->least - (2 * Noise));
  goal = out->least >= wanted ? fmax(goal, wanted) : goal;
  // The ranking must agree, or the search would stop where errors happen to
  // cancel in the few calls that are measured.
  double left = 0, allowed = pow(10, -goal / 10) - pow(10, -out->least / 10);
  for (tooFew = enough;
       tooFew && (left += candidates.items[tooFew - 1].site->error) <= allowed;)
    --tooFew;
  tooFew -= tooFew > 0;
  while (tooFew + 1 < enough) {
    size_t middle = (tooFew + enough) / 2;
    if (!raiseFirst(q, &candidates, middle, out))
      return false;
    *(out->least >= goal ? &enough : &tooFew) = middle;
  }
  if (!raiseFirst(q, &candidates, enough, out))
    return false;
  // An int16 has 256 times the steps, for up to four times the range.
  for (size_t i = 0; i < q->sites.count; ++i) {
    PartSite *site = q->sites.items[i];
    site->error *= !site->isUsed ? 0 : site->isRaised ? 0x1p-12 : 1;
  }
  return true;
}

// Whether layers that can scale their inputs at run time do most of the work.
static bool suitsRunTimeScales(const PartQuantizer *q) {
  double balance = 0;
  for (size_t i = 0; i < q->nodes.count; ++i) {
    const PartQuantNode *node = q->nodes.items[i];
    if (node->weight && node->kind != PartQuantTable)
      balance += node->takes[PartSchemeDynamic] ? node->work : -node->work;
  }
  return balance > 0;
}

// Goes on from an int8 model that falls short. The noise of int8 would hide
// what a step does for the weights, so those are judged in int16 if there is
// any.
static bool tryHarder(PartQuantizer *q, PartSearchResult *out) {
  if (suitsRunTimeScales(q))
    return start(q, PartSchemeDynamic, out) && trySteps(q, false, out);
  if (!partAnyNodeTakes(q, PartSchemeInt16))
    return trySteps(q, false, out);
  if (!start(q, PartSchemeInt16, out) || !trySteps(q, true, out))
    return false;
  q->scheme = PartSchemeInt8;
  q->takesStep[PartStepClipping] = true;
  apply(q, PartStepClipping);
  return measure(q, false, &out->accuracy) &&
         tryOtherWay(q, PartStepClipping, out);
}

static bool skipsTrials(const PartQuantizer *q) {
  static const double ManyWeights = 0x1p26;
  double count = 0;
  bool isLanguageModel = false;
  for (size_t i = 0; i < q->sites.count; ++i) {
    const PartQuantWeight *weight = (const PartQuantWeight *)q->sites.items[i];
    count += q->sites.items[i]->isWeight
                 ? (double)(weight->rows * weight->depth)
                 : 0;
  }
  for (size_t i = 0; i < q->methods.count; ++i)
    isLanguageModel |=
        !!partGetAttribute(q->methods.items[i]->function, PART_ATTR_LAZY_STATE)
              .ptr;
  return q->scheme == PartSchemeInt4 &&
         (isLanguageModel || count >= ManyWeights);
}

static bool roundWithoutTrials(PartQuantizer *q, PartSearchResult *out) {
  q->takesStep[PartStepGptq] = q->request->mayUseGptq;
  partAssignPrecisions(q);
  if (!partRunSamples(q, q->request->mayUseGptq ? watchHessians : NULL,
                      "calibrating"))
    return false;
  apply(q, PartStepCount);
  for (size_t i = 0; i < q->sites.count; ++i)
    q->sites.items[i]->error = q->sites.items[i]->noise;
  return measure(q, false, &out->accuracy);
}

bool partSearch(PartQuantizer *q, PartSearchResult *out) {
  const PartQuantizeRequest *request = q->request;
  bool isAuto = request->scheme == PartSchemeAuto;
  *out = (PartSearchResult){0};
  q->scheme = isAuto ? PartSchemeInt8 : request->scheme;
  if (!request->calibration) {
    apply(q, PartStepCount);
    return true;
  }
  q->skipsTrials = skipsTrials(q);
  if (q->skipsTrials)
    return roundWithoutTrials(q, out);
  const double *least = &out->accuracy.least;
  if (!calibrate(q) || !start(q, q->scheme, out) ||
      !(isAuto && *least < request->minSqnr ? tryHarder(q, out)
                                            : trySteps(q, false, out)))
    return false;
  partChooseScales(q);
  if (*least >= request->minSqnr)
    return partRankSites(q, FewTrials, 1);
  return isAuto ? partRankSites(q, MostTrials, RankingCalls) &&
                      mix(q, &out->accuracy)
                : partRankSites(q, MoreTrials, 1);
}
