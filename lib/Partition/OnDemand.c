#include "Partition/OnDemand.h"

#include "Attributes/Rewrites.h"
#include "Torch/Dialect/Location.h"
#include "Torch/Semantics/Erase.h"

// Rules nest a few deep. This only keeps a faulty pair from looping.
enum { MaxRuleDepth = 12 };

typedef struct Splitter {
  PartChecker *checker;
  bool hasUnits;
  PartRewriteLog *log;
  size_t noteCount;
  bool wantsAll; // pieces accepted, in the trial at hand
  PartArena arena;
  PartPointerMap isInAcceptedUnit;
  PartOps acceptedWhole; // the function's own ops, and not a trial's pieces
} Splitter;

typedef struct Use {
  MlirOperation owner;
  intptr_t operand;
  MlirValue value;
} Use;
typedef PART_VECTOR(Use) Uses;

// An op's pieces, built beside it, and what the backend makes of them.
typedef struct Trial {
  const PartRewriter *rewriter;
  PartOps pieces;
  PartValues replacements;
  bool acceptsAll, acceptsWork, needsAll;
  PartRefusal refusal; // of the piece that matters most
  bool refusedWork;
  bool lacksBrackets; // that piece is not quantized, for want of dq and q
} Trial;

static bool isWorthIt(const Trial *trial) {
  return trial->acceptsAll || (trial->acceptsWork && !trial->needsAll);
}

// A unit is found through uses, so the pieces must have them while checked.
static Uses lendUses(Splitter *splitter, MlirOperation op,
                     const PartValues *replacements) {
  Uses uses = {0};
  for (size_t i = 0; i < replacements->count; ++i) {
    MlirValue result = partResult(op, (intptr_t)i);
    for (MlirOpOperand use = mlirValueGetFirstUse(result); use.ptr;
         use = mlirValueGetFirstUse(result)) {
      Use lent = {mlirOpOperandGetOwner(use),
                  mlirOpOperandGetOperandNumber(use), result};
      PART_PUSH(&splitter->arena, &uses, lent);
      mlirOperationSetOperand(lent.owner, lent.operand, replacements->items[i]);
    }
  }
  return uses;
}

static void returnUses(Uses uses) {
  while (uses.count) {
    Use use = PART_POP(&uses);
    mlirOperationSetOperand(use.owner, use.operand, use.value);
  }
}

static void erasePieces(Trial *trial) {
  while (trial->pieces.count)
    mlirOperationDestroy(PART_POP(&trial->pieces));
}

// On success adds the members of the op's unit, if any, to `accepted`.
static bool isAccepted(Splitter *splitter, MlirOperation op,
                       PartPointerMap *accepted, PartRefusal *refusal) {
  PartUnit unit;
  PartRefusal ofUnit = {.arena = refusal->arena};
  if (partPointerMapGet(accepted, op.ptr).index)
    return true;
  if (splitter->hasUnits &&
      partCheckUnit(splitter->checker, op, &unit, &ofUnit)) {
    for (size_t i = 0; i < unit.members.count; ++i)
      partPointerMapAt(&splitter->arena, accepted, unit.members.items[i].ptr)
          ->index = true;
    return true;
  }
  if (partCheckAlone(splitter->checker, op, refusal)) {
    if (accepted == &splitter->isInAcceptedUnit)
      PART_PUSH(&splitter->arena, &splitter->acceptedWhole, op);
    return true;
  }
  if (ofUnit.message && refusal->reason != PartReasonSkipped)
    *refusal = ofUnit;
  return false;
}

static bool runTrial(Splitter *splitter, MlirOperation op, int depth,
                     Trial *out);

// NOLINTNEXTLINE(misc-no-recursion): bounded by MaxRuleDepth.
static Trial checkPiece(Splitter *splitter, MlirOperation piece, int depth,
                        PartPointerMap *accepted) {
  PartTorch *torch = splitter->checker->program->torch;
  bool works = !partOnlyMovesData(torch, piece);
  Trial verdict = {.refusal = {.arena = &torch->arena}, .refusedWork = works};
  if (isAccepted(splitter, piece, accepted, &verdict.refusal))
    return (Trial){.acceptsAll = true, .acceptsWork = works};
  verdict.lacksBrackets = verdict.refusal.reason == PartReasonNotQuantized &&
                          !partIsBracketed(torch, piece);
  Trial inner;
  if (verdict.refusal.reason == PartReasonSkipped ||
      !runTrial(splitter, piece, depth + 1, &inner))
    return verdict;
  erasePieces(&inner);
  bool explainsMore = verdict.refusal.reason == PartReasonUnsupportedOp;
  return isWorthIt(&inner) || explainsMore ? inner : verdict;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MaxRuleDepth.
static void checkPieces(Splitter *splitter, MlirOperation op, int depth,
                        Trial *out) {
  PartTorch *torch = splitter->checker->program->torch;
  Uses uses = {0};
  if (splitter->hasUnits)
    uses = lendUses(splitter, op, &out->replacements);
  PartPointerMap accepted = {0};
  // A shape-only piece or a dq may be in the unit of a later one, so it waits a
  // round.
  size_t count = out->pieces.count;
  for (size_t i = 0;
       i < 2 * count && (out->needsAll ? out->acceptsAll : !out->acceptsWork);
       ++i) {
    MlirOperation next = out->pieces.items[i % count];
    if (partOpRole(torch, next) != PartRoleNode ||
        (splitter->hasUnits &&
         (partIsShapeOnly(torch, next) ||
          (out->needsAll && partIsDequantize(torch, next)))) != (i >= count))
      continue;
    Trial piece = checkPiece(splitter, next, depth, &accepted);
    out->acceptsWork |= piece.acceptsWork;
    if (piece.acceptsAll)
      continue;
    if (out->acceptsAll || (piece.refusedWork && !out->refusedWork)) {
      out->refusal = piece.refusal;
      out->refusedWork = piece.refusedWork;
      out->lacksBrackets = piece.lacksBrackets;
    }
    out->acceptsAll = false;
  }
  returnUses(uses);
}

// Gives the first trial that is worth it, whose pieces the caller erases or
// puts in place; or else the first of all, without pieces. False if none ran.
// NOLINTNEXTLINE(misc-no-recursion): bounded by MaxRuleDepth.
static bool runTrial(Splitter *splitter, MlirOperation op, int depth,
                     Trial *out) {
  PartTorch *torch = splitter->checker->program->torch;
  const PartJob *job = splitter->checker->job;
  *out = (Trial){0};
  for (size_t i = 0;
       depth <= MaxRuleDepth && i < job->rewriterCount && !isWorthIt(out);
       ++i) {
    Trial trial = {&job->rewriters[i], .acceptsAll = true};
    if (!trial.rewriter->appliesTo(torch, op) ||
        !trial.rewriter->build(torch, op, &trial.pieces, &trial.replacements))
      continue;
    bool outerWantsAll = splitter->wantsAll;
    trial.needsAll = splitter->wantsAll |= trial.rewriter->needsAll;
    checkPieces(splitter, op, depth, &trial);
    splitter->wantsAll = outerWantsAll;
    if (!isWorthIt(&trial))
      erasePieces(&trial);
    if (isWorthIt(&trial) || (!out->rewriter && !trial.rewriter->isEquivalent))
      *out = trial;
  }
  return out->rewriter;
}

static bool hasRewriter(const PartChecker *checker, MlirOperation op) {
  for (size_t i = 0; i < checker->job->rewriterCount; ++i)
    if (checker->job->rewriters[i].appliesTo(checker->program->torch, op))
      return true;
  return false;
}

// A limit that a piece breaks tells the user more than "unsupported-op".
static void explainByPiece(Splitter *splitter, MlirOperation op,
                           const PartRefusal *own, const Trial *trial) {
  PartTorch *torch = splitter->checker->program->torch;
  if (own->reason != PartReasonUnsupportedOp ||
      trial->refusal.reason == PartReasonUnsupportedOp)
    return;
  PartRefusal *kept = PART_NEW(&torch->arena, PartRefusal, 1);
  *kept = trial->refusal;
  if (trial->lacksBrackets && partIsBracketed(torch, op))
    partRefuse(kept, own->reason,
               "%s, and its pieces have no dq and q between them; split it "
               "before quantizing",
               own->message);
  partPointerMapAt(&torch->arena, &splitter->checker->betterReasons, op.ptr)
      ->constant = kept;
}

// The address of an op that is erased may be given to a new one.
static void forget(PartChecker *checker, MlirOperation op) {
  if (partPointerMapGet(&checker->betterReasons, op.ptr).constant)
    partPointerMapAt(&checker->program->torch->arena, &checker->betterReasons,
                     op.ptr)
        ->constant = NULL;
}

static bool mayDrop(MlirOperation op, void *userData) {
  PartChecker *checker = userData;
  forget(checker, op);
  return !partEnclosingTag(checker->table, op);
}

static void note(MlirOperation op, const char *change, void *userData) {
  Splitter *splitter = userData;
  PartTorch *torch = splitter->checker->program->torch;
  ++splitter->noteCount;
  if (partOpRole(torch, op) != PartRoleNode)
    return;
  if (splitter->checker->job->explainsDecisions)
    partExplain(splitter->checker, op,
                partFormat(&torch->arena, "is %s", change));
  partRewriteLogAdd(
      splitter->log,
      (PartRewrittenOps){partRef(splitter->checker->job->backend.name),
                         partRef(change), partRef(partOpInfo(torch, op)->name),
                         partNodeName(&torch->arena, op), 1});
}

// Returns whether `op` was replaced, by the pieces of `trial`.
static bool trySplit(Splitter *splitter, MlirOperation op, Trial *trial) {
  PartChecker *checker = splitter->checker;
  PartTorch *torch = checker->program->torch;
  PartRefusal refusal = {.arena = &splitter->arena};
  if (!hasRewriter(checker, op) || partTagOf(checker->table, op) ||
      isAccepted(splitter, op, &splitter->isInAcceptedUnit, &refusal) ||
      refusal.reason == PartReasonSkipped || !runTrial(splitter, op, 0, trial))
    return false;
  if (!isWorthIt(trial)) {
    explainByPiece(splitter, op, &refusal, trial);
    return false;
  }
  forget(checker, op);
  if (trial->rewriter->isEquivalent)
    note(op, "replaced", splitter);
  else
    partExplain(checker, op, "is decomposed");
  size_t nodes = 0;
  for (size_t i = 0; i < trial->pieces.count; ++i)
    if (partOpRole(torch, trial->pieces.items[i]) == PartRoleNode)
      trial->pieces.items[nodes++] = trial->pieces.items[i];
  trial->pieces.count = nodes;
  trial->rewriter->replace(torch, op, &trial->replacements);
  return true;
}

static bool splitOnDemand(PartChecker *checker, const PartFunction *function,
                          PartRewriteLog *log) {
  PartTorch *torch = checker->program->torch;
  Splitter splitter = {checker, partHasUnits(checker, function), .log = log};
  PartOps candidates = {0}, pending = {0};
  PART_FOR_NESTED_OPS (op, function->op)
    if (hasRewriter(checker, op) && partOpRole(torch, op) == PartRoleNode &&
        !partEnclosingTag(checker->table, op))
      PART_PUSH(&splitter.arena, &candidates, op);
  bool hasChanged = false;
  for (size_t next = 0; pending.count || next < candidates.count;) {
    MlirOperation op =
        pending.count ? PART_POP(&pending) : candidates.items[next++];
    Trial trial;
    if (!trySplit(&splitter, op, &trial))
      continue;
    hasChanged = true;
    while (trial.pieces.count)
      PART_PUSH(&splitter.arena, &pending, PART_POP(&trial.pieces));
  }
  if (hasChanged && checker->job->optimizes)
    partEraseDeadOps(torch, function->op, mayDrop, checker);
  // A verdict can depend on an op's neighbours, so it holds only if none
  // changed, or is yet to.
  for (size_t i = 0; !hasChanged && !checker->job->optimizes &&
                     i < splitter.acceptedWhole.count;
       ++i)
    partPointerMapAt(&torch->arena, &checker->isKnownAccepted,
                     splitter.acceptedWhole.items[i].ptr)
        ->index = true;
  partArenaRelease(&splitter.arena);
  return hasChanged;
}

static bool staysWhole(MlirOperation op, void *userData) {
  PartChecker *checker = userData;
  PartRefusal refusal = {.arena = &checker->program->torch->arena};
  return partEnclosingTag(checker->table, op) ||
         !partSkipsAllow(checker->skips, op, &refusal);
}

static bool keeps(MlirOperation op, void *userData) {
  PartChecker *checker = ((Splitter *)userData)->checker;
  forget(checker, op);
  return partOpRole(checker->program->torch, op) == PartRoleNode
             ? staysWhole(op, checker)
             : !!partEnclosingTag(checker->table, op);
}

static bool takes(MlirOperation op, void *userData) {
  Splitter *splitter = userData;
  PartRefusal refusal = {.arena = &splitter->arena};
  Trial trial;
  if (isAccepted(splitter, op, &(PartPointerMap){0}, &refusal))
    return true;
  if (!runTrial(splitter, op, 0, &trial))
    return false;
  erasePieces(&trial);
  return trial.acceptsAll;
}

// Returns whether anything changed.
static bool simplify(PartChecker *checker, const PartFunction *function,
                     PartRewriteLog *log) {
  const PartJob *job = checker->job;
  Splitter splitter = {checker, partHasUnits(checker, function), log,
                       .wantsAll = true};
  PartAdvisor advisor = {checker->program->torch, &splitter, keeps, takes,
                         note};
  for (size_t i = 0; i < job->rewriterCount; ++i)
    if (job->rewriters[i].simplify)
      job->rewriters[i].simplify(&advisor, function->op);
  partArenaRelease(&splitter.arena);
  return splitter.noteCount;
}

void partChangeFunction(PartChecker *checker, const PartFunction *function,
                        PartGraphChange *change) {
  PartTorch *torch = checker->program->torch;
  PartRewriteLog log =
      partRewriteLogRead(&torch->arena, checker->program->module);
  Splitter splitter = {checker, .log = &log, .wantsAll = true};
  change(&(PartAdvisor){torch, &splitter, keeps, takes, note}, function->op);
  partArenaRelease(&splitter.arena);
  partRewriteLogWrite(&log, checker->program->module);
}

bool partDecomposeForJob(PartChecker *checker, const PartFunction *function) {
  const PartJob *job = checker->job;
  PartTorch *torch = checker->program->torch;
  PartRewriteLog log =
      partRewriteLogRead(&torch->arena, checker->program->module);
  simplify(checker, function, &log);
  for (size_t i = 0; i < job->rewriterCount; ++i)
    if (job->decomposition == PartDecomposeAll && job->rewriters[i].rewriteAll)
      job->rewriters[i].rewriteAll(torch, function->op, staysWhole, checker);
  bool hasChanged =
      job->rewriterCount && splitOnDemand(checker, function, &log);
  // Pieces may work on constants or on int64 in their turn.
  if (hasChanged && simplify(checker, function, &log))
    splitOnDemand(checker, function, &log);
  partRewriteLogWrite(&log, checker->program->module);
  return hasChanged;
}
