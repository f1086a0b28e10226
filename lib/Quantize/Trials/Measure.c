#include "Quantize/Trials/Measure.h"

#include "Bridge/Bridge.h"
#include "Quantize/Trials/Write.h"

#include <math.h>

double partSqnr(double signal, double error) {
  return error > 0 ? fmax(fmin(10 * log10(signal / error), PartExactSqnr),
                          -PartExactSqnr)
                   : PartExactSqnr;
}

// A result of another shape, or one that is not finite where it should be,
// counts as all error.
static void compare(const PartObject *expected, const PartObject *got,
                    double *signal, double *error) {
  PartView want = partViewOf(expected), have = partViewOf(got ? got : expected);
  bool fits = partSameShape(&want.shape, &have.shape);
  for (int64_t i = 0, count = partViewCount(&want); i < count; ++i) {
    double x = ((const float *)want.bytes)[i],
           y = fits ? ((const float *)have.bytes)[i] : 0;
    *signal += isfinite(x) ? x * x : 0;
    *error += !isfinite(x) ? 0 : isfinite(y) ? (x - y) * (x - y) : x * x;
  }
}

static bool judge(PartQuantizer *q, const PartHeldCall *held,
                  MlirOperation function, PartObjects arguments,
                  const PartAccuracy *sums) {
  PartArena scratch = {0};
  PartObjects outputs = {0};
  bool succeeded =
      partRunCall(q, (PartTrialCall){function, arguments, .outputs = &outputs},
                  &scratch) ||
      partError(q->eval.location, "once it is quantized, %s", q->eval.failure);
  for (size_t i = 0, at = held->method->firstOutput; i < outputs.count;
       ++i, ++at)
    if (held->outputs.items[i])
      compare(held->outputs.items[i], outputs.items[i], &sums->signals[at],
              &sums->errors[at]);
  partDropAll(q, outputs);
  partArenaRelease(&scratch);
  return succeeded;
}

static PartAccuracy newSums(const PartQuantizer *q, PartArena *arena) {
  return (PartAccuracy){PART_NEW(arena, double, q->outputCount),
                        .errors = PART_NEW(arena, double, q->outputCount)};
}

static double leastSqnr(const PartQuantizer *q, const PartAccuracy *sums) {
  double least = PartExactSqnr;
  for (size_t i = 0; i < q->outputCount; ++i)
    least = fmin(least, partSqnr(sums->signals[i], sums->errors[i]));
  return least;
}

bool partMeasure(PartQuantizer *q, bool isQuick, PartAccuracy *out) {
  *out = newSums(q, &q->torch->arena);
  bool succeeded = true;
  double count = 0;
  for (size_t i = 0; succeeded && i < q->methods.count; ++i) {
    const PartQuantMethod *method = q->methods.items[i];
    MlirOperation copy = mlirOperationClone(method->function);
    partWriteQuantized(q, method, copy);
    for (size_t j = 0, calls = 0; succeeded && j < q->held.count; ++j) {
      const PartHeldCall *held = &q->held.items[j];
      if (held->method != method || (calls++ % 2 && isQuick))
        continue;
      PartAccuracy own = newSums(q, &q->torch->arena);
      succeeded = judge(q, held, copy, held->arguments, &own);
      out->typical += calls % 2 ? leastSqnr(q, &own) : 0;
      count += (double)(calls % 2);
      for (size_t k = 0; k < q->outputCount; ++k) {
        out->signals[k] += own.signals[k];
        out->errors[k] += own.errors[k];
      }
    }
    mlirOperationDestroy(copy);
  }
  out->typical /= count;
  out->least = leastSqnr(q, out);
  return succeeded;
}

// Ranking

// A held call, with every tensor of its run in floats.
typedef struct Recorded {
  const PartHeldCall *held;
  PartArena *arena;
  PartPointerMap objects;
  PartObjects kept;
} Recorded;

static void record(PartQuantizer *q, MlirValue value, PartObject *object,
                   void *userData) {
  (void)q;
  Recorded *r = userData;
  partPointerMapAt(r->arena, &r->objects, value.ptr)->pointer = object;
  PART_PUSH(r->arena, &r->kept, partObjectHold(object));
}

// Until the first node that is rounded, `copy` would only repeat the float run.
// So what it still reads from there becomes arguments, which this lists.
static PartValues cutOffStart(PartQuantizer *q, const PartQuantMethod *method,
                              MlirOperation copy, PartArena *arena) {
  MlirBlock body = partFirstBlock(copy);
  PartOps originals = {0}, twins = {0};
  MlirOperation twin = mlirBlockGetFirstOperation(body);
  PART_FOR_OPS (op, partFirstBlock(method->function)) {
    const PartQuantNode *node =
        partPointerMapGet(&q->nodesByOp, op.ptr).pointer;
    PartRole role = partOpRole(q->torch, op);
    if (node && partIsWritten(node))
      break;
    if (role == PartRoleNode || role == PartRoleFollowsProducer) {
      PART_PUSH(arena, &originals, op);
      PART_PUSH(arena, &twins, twin);
    }
    twin = mlirOperationGetNextInBlock(twin);
  }
  partWriteQuantized(q, method, copy);
  PartValues passed = {0};
  while (twins.count) {
    MlirOperation op = PART_POP(&originals);
    twin = PART_POP(&twins);
    for (intptr_t i = 0; partResult(op, i).ptr; ++i) {
      MlirValue result = partResult(twin, i);
      if (!partIsTensor(partTypeOf(q->torch, result)) ||
          !mlirValueGetFirstUse(result).ptr)
        continue;
      PART_PUSH(arena, &passed, partResult(op, i));
      mlirValueReplaceAllUsesOfWith(
          result, mlirBlockAddArgument(body, mlirValueGetType(result),
                                       mlirOperationGetLocation(op)));
    }
    if (partIsUnused(twin))
      mlirOperationDestroy(twin);
  }
  return passed;
}

// Adds the error of each output, as a share of its energy, to `*outError`.
static bool runTrial(PartQuantizer *q, const Recorded *calls, size_t count,
                     double *outError) {
  PartArena arena = {0};
  const PartQuantMethod *method = calls->held->method;
  MlirOperation copy = mlirOperationClone(method->function);
  PartValues passed = cutOffStart(q, method, copy, &arena);
  PartAccuracy sums = newSums(q, &arena);
  bool succeeded = true;
  for (size_t i = 0; succeeded && i < count; ++i) {
    PartObjects arguments = {0};
    for (size_t j = 0; j < calls[i].held->arguments.count; ++j)
      PART_PUSH(&arena, &arguments, calls[i].held->arguments.items[j]);
    for (size_t j = 0; j < passed.count; ++j)
      PART_PUSH(
          &arena, &arguments,
          partPointerMapGet(&calls[i].objects, passed.items[j].ptr).pointer);
    succeeded = judge(q, calls[i].held, copy, arguments, &sums);
  }
  for (size_t i = 0; i < q->outputCount; ++i)
    *outError += sums.signals[i] > 0 ? sums.errors[i] / sums.signals[i] : 0;
  mlirOperationDestroy(copy);
  partArenaRelease(&arena);
  return succeeded;
}

static bool rankWith(PartQuantizer *q, const PartSites *used, size_t trials,
                     const Recorded *calls, size_t count) {
  for (size_t i = 0; i < trials; ++i) {
    size_t first = i * used->count / trials,
           end = (i + 1) * used->count / trials;
    double noise = 0, error = 0;
    partShowProgress("ranking tensors, %zu of %zu", end, used->count);
    for (size_t j = 0; j < used->count; ++j)
      used->items[j]->isMuted = j < first || j >= end;
    for (size_t j = first; j < end; ++j)
      noise += used->items[j]->noise;
    if (!runTrial(q, calls, count, &error))
      return false;
    for (size_t j = first; j < end; ++j)
      used->items[j]->error += noise > 0 ? error * used->items[j]->noise / noise
                                         : error / (double)(end - first);
  }
  return true;
}

bool partRankSites(PartQuantizer *q, size_t trials, size_t calls) {
  PartArena arena = {0};
  PartSites used = {0};
  for (size_t i = 0; i < q->sites.count; ++i) {
    q->sites.items[i]->error = 0;
    if (q->sites.items[i]->isUsed)
      PART_PUSH(&arena, &used, q->sites.items[i]);
  }
  bool succeeded = true;
  for (size_t i = 0; succeeded && i < q->methods.count; ++i) {
    Recorded *recorded = PART_NEW(&arena, Recorded, calls);
    size_t count = 0;
    for (size_t j = 0; succeeded && j < q->held.count && count < calls; ++j) {
      const PartHeldCall *held = &q->held.items[j];
      if (held->method != q->methods.items[i])
        continue;
      recorded[count] = (Recorded){held, .arena = &arena};
      succeeded =
          partRunCall(q,
                      (PartTrialCall){held->method->function, held->arguments,
                                      .watch = record, &recorded[count++]},
                      &arena);
    }
    succeeded = succeeded &&
                rankWith(q, &used, trials < used.count ? trials : used.count,
                         recorded, count);
    while (count)
      partDropAll(q, recorded[--count].kept);
  }
  for (size_t i = 0; i < used.count; ++i)
    used.items[i]->isMuted = false;
  partArenaRelease(&arena);
  return succeeded;
}
