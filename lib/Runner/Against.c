#include "Runner/Against.h"

#include "Bridge/Bridge.h"
#include "Runner/Layouts.h"
#include "Runner/Probes.h"
#include "Torch/Dialect/Location.h"
#include "Torch/Ops/Table.h"

#include <math.h>

enum { MostRuns = 3, MostOwnShown = 20, MostHeirsShown = 10 };

typedef PART_VECTOR(const PartArray *) Candidates;

typedef struct Comparison {
  const PartAgainst *job;
  PartArena *arena;
  PartProbed model, lowered;
  PartStringMap candidates; // the lowered values, by node
  // By probe of the model: its value; what it gives from the lowered nodes'
  // values; and what the lowered node gave, with no data if that is not known.
  const PartArray *clean, *fed;
  PartArray *got;
  PartPairing *layouts;
  PartArrays gotStates, fedStates;
} Comparison;

// Pairing the values

static const Candidates *candidatesOf(Comparison *c, MlirOperation op) {
  return partStringMapGet(&c->candidates, partProbeKey(c->arena, op)).constant;
}

static void listCandidates(Comparison *c, const PartArray *arrays) {
  for (size_t i = 0; i < c->lowered.probes.count; ++i) {
    const PartProbe *probe = &c->lowered.probes.items[i];
    if (!probe->op.ptr)
      continue;
    Candidates *list =
        partMapObject(c->arena,
                      partStringMapAt(c->arena, &c->candidates,
                                      partProbeKey(c->arena, probe->op)),
                      sizeof(Candidates));
    PART_PUSH(c->arena, list, &arrays[i]);
  }
}

static PartPairing findLayout(Comparison *c, const PartProbe *probe,
                              const PartArray *want) {
  PartPairing best = {0};
  for (size_t i = 0; i < probe->makers.count; ++i) {
    const Candidates *list = candidatesOf(c, probe->makers.items[i]);
    for (size_t j = 0; list && j < list->count; ++j)
      partTryLayouts(list->items[list->count - 1 - j], want, probe->step != 0,
                     &best);
  }
  return best;
}

static bool isOnlyReadBy(const Comparison *c, const PartProbe *probe,
                         const PartProbe *next) {
  MlirOperation end = mlirBlockGetTerminator(partFirstBlock(c->model.function));
  PART_FOR_USES (use, probe->value)
    if (mlirOpOperandGetOwner(use).ptr != next->op.ptr &&
        mlirOpOperandGetOwner(use).ptr != end.ptr)
      return false;
  return next->op.ptr;
}

// A node that is folded into the one before it, as a batch norm is into a
// convolution, gives its value under that one's name. Behind a fault neither
// may fit, and then it is taken to be so.
static void passOnFolded(Comparison *c, const PartArray *wanted,
                         PartPairing *layouts) {
  const PartProbe *probes = c->model.probes.items;
  for (size_t i = 0, owner = 0; i + 1 < c->model.probes.count; ++i) {
    owner = layouts[i].source ? i : owner;
    if (layouts[i + 1].source || !isOnlyReadBy(c, &probes[i], &probes[i + 1])) {
      owner = i + 1;
      continue;
    }
    PartPairing later = {0};
    if (layouts[owner].source &&
        !partOnlyMovesData(c->model.torch, probes[i + 1].op) &&
        partTryLayouts(layouts[owner].source, &wanted[i + 1],
                       probes[i + 1].step != 0, &later) &&
        later.error <= 2 * layouts[owner].error) {
      later.maker = probes[owner].op;
      layouts[owner] = (PartPairing){0};
      layouts[i + 1] = later;
    }
  }
}

// Returns whether any pairing has changed.
static bool pairValues(Comparison *c, const PartArray *wanted) {
  size_t count = c->model.probes.count;
  PartPairing *layouts = PART_NEW(c->arena, PartPairing, count + 1);
  for (size_t i = 0; i < count; ++i)
    layouts[i] = findLayout(c, &c->model.probes.items[i], &wanted[i]);
  passOnFolded(c, wanted, layouts);
  bool hasChanged = false;
  for (size_t i = 0; i < count && c->model.probes.items[i].op.ptr; ++i) {
    if (layouts[i].source == c->layouts[i].source &&
        !memcmp(layouts[i].order, c->layouts[i].order,
                sizeof(layouts[i].order)))
      continue;
    hasChanged = true;
    c->got[i] = layouts[i].source
                    ? partApplyLayout(c->arena, &layouts[i], &wanted[i])
                    : (PartArray){0};
  }
  c->layouts = layouts;
  return hasChanged;
}

static bool pairOutputs(Comparison *c, const PartArray *arrays) {
  size_t i = c->model.probes.count, j = c->lowered.probes.count;
  for (; i && !c->model.probes.items[i - 1].op.ptr; --i, --j) {
    if (!j || c->lowered.probes.items[j - 1].op.ptr ||
        c->lowered.probes.items[j - 1].output !=
            c->model.probes.items[i - 1].output)
      return partError(mlirOperationGetLocation(c->lowered.function),
                       "it has another number of outputs than the model");
    c->got[i - 1] = arrays[j - 1];
  }
  return true;
}

static bool runAll(Comparison *c) {
  const PartAgainst *job = c->job;
  *job->isRunningModel = true;
  c->clean = partRunProbed(&c->model, &job->run, job->inputs, NULL, c->arena,
                           &c->fedStates);
  *job->isRunningModel = !c->clean;
  const PartArray *arrays =
      c->clean ? partRunProbed(&c->lowered, &job->run, job->inputs, NULL,
                               c->arena, &c->gotStates)
               : NULL;
  c->got = PART_NEW(c->arena, PartArray, c->model.probes.count + 1);
  c->layouts = PART_NEW(c->arena, PartPairing, c->model.probes.count + 1);
  if (!arrays || !pairOutputs(c, arrays))
    return false;
  listCandidates(c, arrays);
  // Far behind a fault the model's values say little about a layout, but those
  // that it gives from the lowered ones do.
  *job->isRunningModel = true;
  c->fed = c->clean;
  for (int run = 0; run < MostRuns && c->fed && pairValues(c, c->fed); ++run)
    c->fed = partRunProbed(&c->model, &job->run, job->inputs, c->got, c->arena,
                           &c->fedStates);
  return c->fed;
}

// The findings

typedef struct Finding {
  const PartProbe *probe;
  MlirOperation first; // of the nodes that are folded into one, or null
  double own, inherited, total, limit; // in steps, if it has them
  bool isOff;
} Finding;
typedef PART_VECTOR(Finding) Findings;

static double largestError(const PartArray *a, const PartArray *b,
                           double *mean) {
  if (!partArraysAreAlike(a, b))
    return INFINITY;
  long double worst = 0, sum = 0;
  for (size_t i = 0; i < a->count; ++i) {
    long double error = partDistance(partArrayAt(a, i), partArrayAt(b, i));
    worst = error > worst ? error : worst;
    sum += error;
  }
  if (mean && a->count)
    *mean = (double)(sum / a->count);
  return (double)worst;
}

// Rounding differs by a step here and there, and a fault by more, or all over.
static Finding examine(const Comparison *c, size_t i) {
  enum { ManyElements = 16 };
  const PartProbe *probe = &c->model.probes.items[i];
  PartTolerance tolerance = c->job->tolerance;
  const PartArray *source = c->layouts[i].source;
  if (tolerance.relative < 0 && source &&
      partDtypeInfo(source->dtype)->bytes == 2)
    tolerance.relative = PART_HALF_TOLERANCE;
  double unit = probe->step ? probe->step : 1, mean = 0;
  Finding finding = {probe,
                     c->layouts[i].maker,
                     largestError(&c->got[i], &c->fed[i], &mean) / unit,
                     largestError(&c->fed[i], &c->clean[i], NULL) / unit,
                     largestError(&c->got[i], &c->clean[i], NULL) / unit,
                     .limit = (double)partErrorLimit(&c->fed[i], tolerance)};
  if (probe->step)
    finding.limit = fmax(1, tolerance.absolute / probe->scale) + 0.01;
  finding.isOff = finding.own > finding.limit ||
                  (probe->step && !tolerance.absolute && mean / unit > 0.75 &&
                   c->got[i].count >= ManyElements);
  return finding;
}

static void showFindings(const Comparison *c, const char *title,
                         const Findings *findings, size_t most, PartText *out) {
  if (!findings->count)
    return;
  partTextPrintf(out, "\n%s\n  %9s %9s %9s        Node\n", title, "Own",
                 "Inherited", "Total");
  for (size_t i = 0; i < findings->count && i < most; ++i) {
    const Finding *f = &findings->items[i];
    MlirOperation op = f->first.ptr ? f->first : f->probe->op;
    int digits = f->probe->step ? 5 : 3;
    partTextPrintf(out, "  %9.*g %9.*g %9.*g %-5s  ", digits,
                   f->probe->step ? round(f->own) : f->own, digits,
                   f->probe->step ? round(f->inherited) : f->inherited, digits,
                   f->probe->step ? round(f->total) : f->total,
                   f->probe->step ? "steps" : "");
    if (!op.ptr) {
      partTextPrintf(out, "output_%zu\n", f->probe->output);
      continue;
    }
    const char *line =
        partOriginOf(op).node.length ? partSourceLine(c->arena, op) : "";
    partTextPrintf(out, "%.*s (%s%s%s)", PART_SLICE(partNodeName(c->arena, op)),
                   partOpInfo(c->model.torch, op)->name, *line ? ", " : "",
                   line);
    if (f->first.ptr)
      partTextPrintf(out, ", up to %.*s",
                     PART_SLICE(partNodeName(c->arena, f->probe->op)));
    partTextPrintf(out, "\n");
  }
  if (findings->count > most)
    partTextPrintf(out, "  ... and %zu more\n", findings->count - most);
}

// What the nodes computed is already judged, so this finds a write that is lost
// or that goes to the wrong place.
static bool showStates(const Comparison *c, PartText *out) {
  if (c->fedStates.count)
    partTextPrintf(out, "\nState and written inputs, after the call\n");
  return partCompareArrays(&c->gotStates, &c->fedStates, c->job->tolerance,
                           out);
}

static bool showAll(const Comparison *c, PartText *out) {
  Findings off = {0}, heirs = {0}, outputs = {0};
  size_t nodes = 0, compared = 0;
  for (size_t i = 0; i < c->model.probes.count; ++i) {
    bool isNode = c->model.probes.items[i].op.ptr;
    nodes += isNode;
    if (!c->got[i].data || !c->clean[i].data)
      continue;
    compared += isNode;
    Finding finding = examine(c, i);
    if (finding.isOff)
      PART_PUSH(c->arena, &off, finding);
    if (!isNode)
      PART_PUSH(c->arena, &outputs, finding);
    else if (!finding.isOff && finding.total > finding.limit)
      PART_PUSH(c->arena, &heirs, finding);
  }
  partTextPrintf(out, "%zu of the model's %zu values compared; ", compared,
                 nodes);
  if (off.count)
    partTextPrintf(out, "%zu off by %s own error: MISMATCH\n", off.count,
                   off.count == 1 ? "its" : "their");
  else
    partTextPrintf(out, "none is off by its own error: ok\n");
  if (nodes && !compared)
    partTextPrintf(out, "No node has a name in both; a file keeps names only "
                        "if it has its locations.\n");
  showFindings(c, "Off by their own error, in the order that they run", &off,
               MostOwnShown, out);
  showFindings(c, "Off only by what they inherit", &heirs, MostHeirsShown, out);
  showFindings(c, "Outputs", &outputs, MostOwnShown, out);
  return showStates(c, out) && !off.count;
}

bool partRunAgainst(const PartAgainst *job, PartText *report, bool *outAgrees) {
  PartTorch torch = partTorchCreate(job->model);
  Comparison c = {job, .arena = &torch.arena};
  *job->isRunningModel = false;
  bool succeeded =
      partProbe(&torch, job->lowered, job->run.function, false, &c.lowered);
  *job->isRunningModel = succeeded;
  succeeded =
      succeeded &&
      partProbe(&torch, job->model, job->run.function, true, &c.model) &&
      runAll(&c);
  if (succeeded)
    *outAgrees = showAll(&c, report);
  mlirOperationDestroy(c.lowered.module);
  if (c.model.module.ptr)
    mlirOperationDestroy(c.model.module);
  partTorchDestroy(&torch);
  return succeeded;
}
