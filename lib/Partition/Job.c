#include "Partition/Job.h"

#include "Bridge/Bridge.h"
#include "Partition/Constants.h"
#include "Partition/OnDemand.h"
#include "Partition/Outline.h"
#include "Partition/Plan.h"
#include "Partition/Work.h"
#include "Torch/Dialect/Location.h"
#include "Torch/Semantics/Erase.h"

enum { MostObstaclesListed = 20 };

typedef struct Run {
  PartProgram program;
  PartTagTable table;
  PartChecker checker;
  PartPlan plan;
  PartOps dequantizeCopies; // each followed by its original
} Run;

static void cloneSharedDequantizes(Run *run, MlirOperation function) {
  for (MlirOperation op = function; op.ptr; op = partNextOp(function, op))
    PART_FOR_BLOCKS (block, op)
      partCloneSharedDequantizes(run->program.torch, block,
                                 &run->dequantizeCopies);
}

// An entry of a skip list may name an op that decomposition then removes.
static void showOpsToSkips(Run *run, MlirOperation function) {
  PartArena scratch = {0};
  PartRefusal refusal = {.arena = &scratch};
  PART_FOR_NESTED_OPS (op, function)
    if (partOpRole(run->program.torch, op) == PartRoleNode)
      partSkipsAllow(run->checker.skips, op, &refusal);
  partArenaRelease(&scratch);
}

static bool isCalledOnlyByPartitions(const PartFunction *function) {
  size_t count = 0;
  for (size_t i = 0; i < function->callers.count; ++i)
    count += function->callers.items[i]->isPartition;
  return count && count == function->callers.count;
}

// The importer of archives leaves these out, and torch-mlir's does not.
static void dropProvedAssertions(PartTorch *torch, MlirOperation function) {
  PartOps proved = {0};
  PART_FOR_NESTED_OPS (op, function)
    if (partIsProvedByType(torch, op))
      PART_PUSH(&torch->arena, &proved, op);
  partEraseUnused(&proved, NULL, NULL);
}

static bool isOnHost(const PartFunction *function) {
  return !function->isPartition && !isCalledOnlyByPartitions(function);
}

static void prepareFunction(Run *run, const PartFunction *function) {
  if (run->checker.skips)
    showOpsToSkips(run, function->op);
  if (!isOnHost(function))
    return;
  dropProvedAssertions(run->program.torch, function->op);
  bool hasUnits = partHasUnits(&run->checker, function);
  // A unit may close only once a neighbour of its op has been split.
  if (partDecomposeForJob(&run->checker, function) && hasUnits)
    partDecomposeForJob(&run->checker, function);
  if (partHasBrackets(&run->checker, function))
    cloneSharedDequantizes(run, function->op);
}

typedef struct Ranked {
  double work;
  size_t index;
} Ranked;

static int compareByWork(const void *left, const void *right) {
  const Ranked *a = left, *b = right;
  if (a->work != b->work)
    return a->work > b->work ? -1 : 1;
  return a->index < b->index ? -1 : 1;
}

static double workOf(const Run *run, const PartPlanned *partition) {
  PartArena scratch = {0};
  PartOps ops = {0};
  PartPointerMap isSeen = {0};
  double work = 0;
  for (size_t i = 0; i < partition->ops.count; ++i) {
    PART_PUSH(&scratch, &ops, partition->ops.items[i]);
    partCollectVisibleOps(&scratch, partition->ops.items[i], &ops);
  }
  for (size_t i = 0; i < ops.count; ++i) {
    const PartFunction *callee = partCallee(&run->program, ops.items[i]);
    if (callee && !partPointerMapAt(&scratch, &isSeen, callee)->index++)
      partCollectVisibleOps(&scratch, callee->op, &ops);
    if (partOpRole(run->program.torch, ops.items[i]) == PartRoleNode)
      work += partWork(run->program.torch, ops.items[i]);
  }
  partArenaRelease(&scratch);
  return work;
}

// Dropping whole partitions can neither make a cycle nor let two others merge,
// as the host op between them remains.
static void keepMostWork(Run *run, size_t limit) {
  PartPlan *plan = &run->plan;
  size_t count = plan->partitions.count, kept = 0;
  if (!limit || count <= limit)
    return;
  Ranked *ranking = PART_NEW(&plan->arena, Ranked, count);
  for (size_t i = 0; i < count; ++i)
    ranking[i] = (Ranked){workOf(run, plan->partitions.items[i]), i};
  qsort(ranking, count, sizeof(Ranked), compareByWork);
  for (size_t rank = limit; rank < count; ++rank) {
    PartPlanned **partition = &plan->partitions.items[ranking[rank].index];
    PartRefusal refusal = {.arena = &plan->arena};
    partRefuse(&refusal, PartReasonTooMany,
               "its partition is number %zu of %zu by work, and "
               "max-partitions is %zu",
               rank + 1, count, limit);
    for (size_t i = 0; i < (*partition)->ops.count; ++i)
      partPlanRefuse(plan, &run->checker, (*partition)->ops.items[i], &refusal);
    *partition = NULL;
  }
  for (size_t i = 0; i < count; ++i)
    if (plan->partitions.items[i])
      plan->partitions.items[kept++] = plan->partitions.items[i];
  plan->partitions.count = kept;
}

static MlirStringRef reasonOf(const Run *run, MlirOperation op) {
  return partRefusalText(op, partRef(run->checker.job->backend.name));
}

// An integer target leaves the q and dq at the model's border to its caller.
static bool isObstacle(const Run *run, MlirOperation op) {
  return !partIsAtBorder(run->program.torch, op) ||
         !partStartsWith(reasonOf(run, op), "boundary:");
}

// The q and dq around a refused op are listed after all such ops.
static bool checkIsFull(Run *run) {
  PartTorch *torch = run->program.torch;
  PartText text = {.arena = &run->plan.arena};
  size_t count = 0, refused = run->plan.refused.count;
  for (size_t i = 0; i < 2 * refused; ++i) {
    MlirOperation op = run->plan.refused.items[i % refused];
    if (partIsQuantizeOrDequantize(torch, op) != (i >= refused) ||
        !isObstacle(run, op) || count++ >= MostObstaclesListed)
      continue;
    partTextPrintf(
        &text, "%s  %s at %s: %s", count > 1 ? "\n" : "",
        partPrintable(text.arena, partRef(partOpInfo(torch, op)->name), false),
        partPrintable(text.arena, partNodeName(text.arena, op), false),
        partPrintable(text.arena, reasonOf(run, op), false));
  }
  if (count > MostObstaclesListed)
    partTextPrintf(&text,
                   "\n  and %zu more; --partition-report, without "
                   "require-full, lists them all",
                   count - MostObstaclesListed);
  return !count ||
         partError(mlirOperationGetLocation(run->program.module),
                   "require-full: %s leaves %zu op%s on the host:\n%s",
                   run->checker.job->backend.name, count, count == 1 ? "" : "s",
                   partTextRef(&text).data);
}

// The lowest number above those that follow `prefix` in the table's tags.
static size_t nextNumber(const PartTagTable *table, const char *prefix) {
  size_t next = 0;
  for (size_t i = 0; i < table->tags.count; ++i) {
    MlirStringRef name = partStringValue(table->tags.items[i]->name);
    int64_t number = 0;
    if (partConsume(&name, prefix) &&
        partParseInt(partSplit(&name, '_'), &number) && number >= 0 &&
        (size_t)number >= next)
      next = (size_t)number + 1;
  }
  return next;
}

static void tagPartitions(Run *run) {
  const PartJob *job = run->checker.job;
  MlirContext context = run->program.torch->context;
  PartArena *arena = &run->plan.arena;
  MlirAttribute backend =
      mlirStringAttrGet(context, partRef(job->backend.name));
  MlirIdentifier key = mlirIdentifierGet(context, partRef(job->backend.name));
  const char *prefix =
      job->aloneLabel ? partFormat(arena, "%s_", job->backend.name) : "tag";
  MlirAttribute memory = {0};
  if (job->memory)
    memory = mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), job->memory);
  size_t next = nextNumber(&run->table, prefix);
  PartPointerMap levelNumbers = {0};
  for (size_t i = 0; i < run->plan.partitions.count; ++i) {
    const PartPlanned *partition = run->plan.partitions.items[i];
    bool standsAlone = partition->standsAlone;
    const char *name = NULL;
    if (job->aloneLabel) {
      size_t *number =
          &partPointerMapAt(arena, &levelNumbers, partition->level)->index;
      *number = *number ? *number : ++next;
      name = partFormat(arena, "%s%zu_%s%s%u", prefix, *number - 1,
                        standsAlone ? job->aloneLabel : "",
                        standsAlone ? "_" : "", partition->piece);
    } else {
      name = partFormat(arena, "%s%zu", prefix, next++);
    }
    const PartTag *tag = partTagTableAdd(
        &run->table,
        (PartTag){mlirStringAttrGet(context, partRef(name)), backend,
                  job->compileSpecs, memory,
                  .passesConstants =
                      standsAlone || job->backend.takesConstantsAsArguments});
    for (size_t j = 0; j < partition->ops.count; ++j) {
      partRecordRefusal(arena, partition->ops.items[j], key, NULL);
      partSetAttribute(partition->ops.items[j], PART_ATTR_TAG, tag->name);
    }
  }
  partTagTableWrite(&run->table, run->program.module);
}

static void explainDecisions(Run *run) {
  PartArena *arena = &run->program.torch->arena;
  for (size_t i = 0; i < run->plan.partitions.count; ++i) {
    const PartOps *ops = &run->plan.partitions.items[i]->ops;
    for (size_t j = 0; j < ops->count; ++j)
      partExplain(&run->checker, ops->items[j],
                  partFormat(arena, "goes to %s as %.*s",
                             run->checker.job->backend.name,
                             PART_SLICE(partStringValue(partGetAttribute(
                                 ops->items[j], PART_ATTR_TAG)))));
  }
  for (size_t i = 0; i < run->plan.refused.count; ++i) {
    MlirOperation op = run->plan.refused.items[i];
    partExplain(&run->checker, op,
                partFormat(arena, "stays on the host: %.*s",
                           PART_SLICE(reasonOf(run, op))));
  }
}

// The host gains nothing from running the same dq twice.
static void mergeHostDequantizes(Run *run) {
  PartPointerMap survivors = {0};
  const PartOps *pairs = &run->dequantizeCopies;
  for (size_t i = 0; i < pairs->count; i += 2) {
    MlirOperation copy = pairs->items[i], original = pairs->items[i + 1];
    MlirOperation merged = {
        partPointerMapGet(&survivors, original.ptr).pointer};
    original = merged.ptr ? merged : original;
    if (partTagOf(&run->table, copy) || partTagOf(&run->table, original) ||
        !mlirValueEqual(partOperand(copy, 0), partOperand(original, 0)) ||
        mlirOperationGetBlock(copy).ptr !=
            mlirOperationGetBlock(original).ptr ||
        !mlirOperationIsBeforeInBlock(original, copy))
      continue;
    partPointerMapAt(&run->plan.arena, &survivors, copy.ptr)->pointer =
        original.ptr;
    mlirValueReplaceAllUsesOfWith(partResult(copy, 0), partResult(original, 0));
    mlirOperationDestroy(copy);
  }
}

static bool finish(Run *run, PartJobResult *out) {
  const PartJob *job = run->checker.job;
  partSkipsWarnOfUnmatched(run->checker.skips,
                           mlirOperationGetLocation(run->program.module));
  keepMostWork(run, job->maxPartitions);
  for (size_t i = 0; job->backend.fuse && i < run->plan.refused.count; ++i)
    partRemoveAttribute(run->plan.refused.items[i], PART_ATTR_FUSED);
  if (job->requiresFull && !checkIsFull(run))
    return false;
  size_t firstTag = run->table.tags.count;
  tagPartitions(run);
  out->partitions = run->plan.partitions.count;
  for (size_t i = 0; i < run->plan.refused.count; ++i)
    out->hostWork +=
        partLikelyWork(run->program.torch, run->plan.refused.items[i], false);
  if (job->explainsDecisions)
    explainDecisions(run);
  out->decisions = run->checker.decisions;
  mergeHostDequantizes(run);
  partArenaRelease(&run->plan.arena);
  if (!out->partitions)
    return true;
  if (!job->tagsOnly)
    return partOutline(&run->program, &run->table,
                       (PartOutlineRequest){firstTag, true});
  partTagConstants(&run->program, &run->table, firstTag);
  return true;
}

static bool start(Run *run, const PartJob *job) {
  run->checker =
      (PartChecker){&run->program, job, &run->table,
                    .skips = partSkipsCreate(run->program.torch, job)};
  return partTagTableRead(&run->program, &run->table);
}

bool partChangeForJob(PartTorch *torch, MlirOperation module,
                      const PartJob *job, PartGraphChange *change) {
  Run run = {.program = partProgramCreate(torch, module)};
  if (!start(&run, job))
    return false;
  for (size_t i = 0; i < run.program.functions.count; ++i)
    if (isOnHost(run.program.functions.items[i]))
      partChangeFunction(&run.checker, run.program.functions.items[i], change);
  return true;
}

static bool prepare(Run *run, const PartJob *job) {
  if (!start(run, job))
    return false;

  for (size_t i = 0; i < run->program.functions.count; ++i)
    prepareFunction(run, run->program.functions.items[i]);
  return true;
}

bool partPrepareJob(PartTorch *torch, MlirOperation module,
                    const PartJob *job) {
  return prepare(&(Run){.program = partProgramCreate(torch, module)}, job);
}

bool partRunJob(PartTorch *torch, MlirOperation module, const PartJob *job,
                PartJobResult *out) {
  Run run = {.program = partProgramCreate(torch, module)};
  *out = (PartJobResult){0};
  if (!prepare(&run, job))
    return false;
  partCheckerPrepare(&run.checker);
  bool succeeded =
      partPlanPartitions(&run.checker, &run.plan) && finish(&run, out);
  partArenaRelease(&run.plan.arena);
  return succeeded;
}
