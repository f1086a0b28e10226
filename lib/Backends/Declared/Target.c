// The callbacks of a declared backend.
#include "Backends/Declared/Target.h"

#include "Torch/Semantics/Quantized.h"

#include <inttypes.h>

// The most ops, q and dq included, that are fused after one.
enum { MostFused = 8 };

static bool has(PartDeclared *target, PartOpSet *set, MlirOperation op) {
  return op.ptr &&
         partOpSetHas(target->torch, set, partOpInfo(target->torch, op));
}

// Limits

static bool refuseDtype(const PartSubject *subject, unsigned dtypes,
                        PartDtype found, PartRefusal *refusal) {
  PartText names = {.arena = subject->arena};
  bool lacksFloats = true;
  for (PartDtype dtype = PartBool; dtype < PartDtypeOther; ++dtype)
    if (dtypes & PART_DTYPE(dtype)) {
      partTextPrintf(&names, "%s%s", names.length ? ", " : "",
                     partDtypeInfo(dtype)->name);
      lacksFloats &= !partIsFloat(dtype);
    }
  return partRefuse(refusal,
                    partIsFloat(found) && lacksFloats ? PartReasonNotQuantized
                                                      : PartReasonDtype,
                    "a tensor is %s, and dtypes is [%s]",
                    partDtypeInfo(found)->name, names.data);
}

static bool checkTensor(const PartSubject *subject, const PartLimits *limits,
                        MlirValue tensor, PartRefusal *refusal) {
  const PartType *type = partTypeOf(subject->torch, tensor);
  PartDtype dtype = partSeenDtype(subject, tensor);
  if (limits->dtypes && !(limits->dtypes & PART_DTYPE(dtype)) &&
      !partIsWeight(subject->torch, tensor))
    return refuseDtype(subject, limits->dtypes, dtype, refusal);
  if (limits->maxRank && type->rank < 0)
    return partRefuse(refusal, PartReasonRank,
                      "a tensor's rank is not known, and max_rank is %" PRId64,
                      limits->maxRank);
  if (limits->maxRank && type->rank > limits->maxRank)
    return partRefuse(refusal, PartReasonRank,
                      "a tensor has rank %d, and max_rank is %" PRId64,
                      type->rank, limits->maxRank);
  return !limits->needsStaticShapes || type->elements != PartDynamic ||
         partRefuse(refusal, PartReasonDynamicShape,
                    "a tensor is %s, and static_shapes is true",
                    partTypeText(subject->arena, type->type));
}

// A further result that nothing reads, as a pool's indices, is never made.
// NOLINTNEXTLINE(misc-no-recursion): lists of arguments nest only a little.
static bool checkTensors(const PartSubject *subject, const PartLimits *limits,
                         PartDatum list, PartRefusal *refusal) {
  for (size_t i = 0; i < list.count; ++i) {
    MlirValue tensor = list.items[i].tensor;
    if (tensor.ptr && (!i || mlirValueGetFirstUse(tensor).ptr)
            ? !checkTensor(subject, limits, tensor, refusal)
            : !checkTensors(subject, limits, list.items[i], refusal))
      return false;
  }
  return true;
}

static bool checkLimits(const PartSubject *subject, const PartLimits *limits,
                        PartRefusal *refusal) {
  return !(limits->dtypes || limits->maxRank || limits->needsStaticShapes) ||
         (checkTensors(subject, limits,
                       partDatumNamed(subject, partRef("operands")), refusal) &&
          checkTensors(subject, limits,
                       partDatumNamed(subject, partRef("results")), refusal));
}

// Rows

// The index of the first row from `first` on that takes the op, or else the
// number of rows. A refusal is that of the first row that names it.
static size_t findRow(PartDeclared *target, PartSubject subject, size_t first,
                      PartRefusal *refusal) {
  PartArena scratch = {0};
  PartRefusal later = {.arena = subject.arena = &scratch};
  for (; first < target->rows.count; ++first) {
    PartDeclaredRow *row = target->rows.items[first];
    if (!has(target, &row->ops, subject.op))
      continue;
    PartRefusal *why = refusal && !refusal->message ? refusal : &later;
    bool holds = checkLimits(&subject, &row->limits, why);
    for (size_t i = 0; holds && i < row->conditions.count; ++i)
      holds = partCheckCondition(&row->conditions.items[i], &subject, why);
    if (holds)
      break;
  }
  partArenaRelease(&scratch);
  return first;
}

static bool isAllowed(PartDeclared *target, MlirOperation op,
                      PartRefusal *refusal) {
  return !target->allows || target->allows(target->torch, op, refusal);
}

// The op before `op` if it would fuse it, had its row held; or null.
static MlirOperation findFuser(PartDeclared *target, MlirOperation op) {
  MlirOperation head = partDefiningOp(partOperand(op, 0));
  if (!target->hasFusions || !head.ptr ||
      partSoleReader(target->torch, head).ptr != op.ptr)
    return (MlirOperation){0};
  for (size_t i = 0; i < target->rows.count; ++i) {
    PartDeclaredRow *row = target->rows.items[i];
    for (size_t j = 0; j < row->fusions.count; ++j)
      if (row->fusions.items[j].count == 1 && has(target, &row->ops, head) &&
          has(target, row->fusions.items[j].items, op))
        return head;
  }
  return (MlirOperation){0};
}

static bool checkRows(PartDeclared *target, MlirOperation op, bool isInBracket,
                      PartRefusal *refusal) {
  PartSubject subject = {target->torch, NULL, op, isInBracket};
  refusal->message = NULL;
  if (!isAllowed(target, op, refusal))
    return false;
  if (findRow(target, subject, 0, refusal) < target->rows.count)
    return true;
  const char *name = partOpInfo(target->torch, op)->name;
  if (refusal->message)
    return false;
  MlirOperation head = findFuser(target, op);
  if (head.ptr)
    return partRefuse(refusal, PartReasonBoundary,
                      "it runs only fused with its %s, which stays",
                      partOpInfo(target->torch, head)->name);
  if (has(target, &target->fusedOps, op))
    return partRefuse(refusal, PartReasonUnsupportedOp,
                      "%s takes %s only straight after an op that fuses it",
                      target->title, name);
  // The checker words this for a q or dq, by where it stands.
  bool isLoose = target->brackets == PartBracketsInteger &&
                 partIsQuantizeOrDequantize(target->torch, op);
  return partRefuse(refusal,
                    isLoose ? PartReasonNotQuantized : PartReasonUnsupportedOp,
                    "%s is not in %s", name, target->title);
}

// A bracket that was refused runs in floats only if its dq and q can.
static bool accepts(MlirOperation op, PartRefusal *refusal, void *userData) {
  PartDeclared *target = userData;
  PartUnit unit;
  if (!checkRows(target, op, false, refusal))
    return false;
  if (target->brackets != PartBracketsInteger ||
      partFindUnit(target->torch, op, &unit))
    return true;
  for (size_t i = 0; i < unit.members.count; ++i)
    if (partIsQuantizeOrDequantize(target->torch, unit.members.items[i]) &&
        !checkRows(target, unit.members.items[i], false, refusal))
      return false;
  return true;
}

// Fusions

typedef struct Fused {
  MlirOperation ops[MostFused];
  size_t count;
} Fused;

// Adds `chain` to `fused` if it follows the subject. A quantizer may have put a
// q and a dq between two ops.
static bool follow(PartDeclared *target, PartSubject subject,
                   const PartDeclaredRow *row, const PartChain *chain,
                   Fused *fused) {
  PartTorch *torch = target->torch;
  PartArena scratch = {0};
  PartRefusal unreported = {.arena = subject.arena = &scratch};
  size_t step = 0;
  while (step < chain->count && fused->count < MostFused) {
    subject.op = fused->ops[fused->count++] = partSoleReader(torch, subject.op);
    if (subject.isInBracket && partIsQuantizeOrDequantize(torch, subject.op))
      continue;
    if (!has(target, &chain->items[step], subject.op) ||
        !isAllowed(target, subject.op, &unreported) ||
        !checkLimits(&subject, &row->limits, &unreported))
      break;
    ++step;
  }
  partArenaRelease(&scratch);
  return step == chain->count;
}

// The longest chain of any row that takes the op, and so on from its end.
static Fused findFused(PartDeclared *target, MlirOperation op,
                       bool isInBracket) {
  PartSubject subject = {target->torch, NULL, op, isInBracket};
  Fused best = {0};
  while (target->hasFusions) {
    Fused before = best;
    for (size_t i = findRow(target, subject, 0, NULL); i < target->rows.count;
         i = findRow(target, subject, i + 1, NULL)) {
      const PartDeclaredRow *row = target->rows.items[i];
      for (size_t j = 0; j < row->fusions.count; ++j) {
        Fused longer = before;
        if (follow(target, subject, row, &row->fusions.items[j], &longer) &&
            longer.count > best.count)
          best = longer;
      }
    }
    if (best.count == before.count)
      break;
    subject.op = best.ops[best.count - 1];
  }
  return best;
}

static void fuse(MlirOperation op, PartFusion *fusion, void *userData) {
  PartDeclared *target = userData;
  MlirOperation list = partListOp(partOperand(op, 0));
  MlirOperation reader = list.ptr ? list : op;
  bool isInBracket = false;
  for (intptr_t i = 0; i < 2 && target->brackets == PartBracketsInteger; ++i)
    isInBracket |=
        !!partDequantizeBefore(target->torch, partOperand(reader, i)).ptr;
  Fused fused = findFused(target, op, isInBracket);
  for (size_t i = 0; i < fused.count; ++i)
    partFuse(fusion, fused.ops[i]);
}

static bool isAmong(const Fused *fused, MlirOperation op) {
  for (size_t i = 0; i < fused->count; ++i)
    if (fused->ops[i].ptr == op.ptr)
      return true;
  return false;
}

static bool acceptsUnit(MlirOperation op, intptr_t memberCount,
                        const MlirOperation *members, PartRefusal *refusal,
                        void *userData) {
  PartDeclared *target = userData;
  PartTorch *torch = target->torch;
  bool isInteger = target->brackets == PartBracketsInteger &&
                   (members[0].ptr != op.ptr ||
                    partIsQuantize(torch, members[memberCount - 1]));
  PartSubject subject = {torch, refusal->arena, op, true};
  if (isInteger && !(partIsQuantize(torch, op)
                         ? checkLimits(&subject, &target->limits, refusal)
                         : checkRows(target, op, true, refusal)))
    return false;
  Fused fused = findFused(target, op, isInteger);
  PartRefusal why = {.arena = refusal->arena};
  for (intptr_t i = 0; i < memberCount; ++i) {
    MlirOperation member = members[i];
    bool needsNoRow = isInteger && (member.ptr == op.ptr ||
                                    partIsQuantizeOrDequantize(torch, member) ||
                                    partIsWeight(torch, partResult(member, 0)));
    if (needsNoRow || isAmong(&fused, member) ||
        checkRows(target, member, isInteger, &why))
      continue;
    // Members that are ops of their own give their own reasons.
    return isInteger &&
           partRefuse(refusal, why.reason, "its bracket also holds %s: %s",
                      partOpInfo(torch, member)->name, why.message);
  }
  return true;
}

// Boundaries

bool partRefuseUnlessTensor(PartTorch *torch, MlirValue value, bool leaves,
                            PartRefusal *refusal) {
  const PartType *type = partTypeOf(torch, value);
  return partIsTensor(type) ||
         partRefuse(refusal, PartReasonBoundary,
                    "a %s would %s the partition, and only tensors can",
                    partTypeText(refusal->arena, type->type),
                    leaves ? "leave" : "enter");
}

// The floats of a bracket do not exist on a device that has only its integers.
static bool mayCross(PartDeclared *target, MlirValue value, bool leaves,
                     PartRefusal *refusal) {
  if (target->passesOnlyTensors &&
      !partRefuseUnlessTensor(target->torch, value, leaves, refusal))
    return false;
  if (target->brackets != PartBracketsInteger ||
      !partIsFloatTensor(target->torch, value))
    return true;
  PartDtype dtype = partTypeOf(target->torch, value)->dtype;
  for (size_t i = 0; i < target->rows.count; ++i) {
    unsigned dtypes = target->rows.items[i]->limits.dtypes;
    if (!dtypes || dtypes & PART_DTYPE(dtype))
      return true;
  }
  return partRefuse(refusal, PartReasonBoundary,
                    "%s would %s the partition, and is not in dtypes",
                    partDtypeInfo(dtype)->name, leaves ? "leave" : "enter");
}

static bool mayLeave(MlirValue value, PartRefusal *refusal, void *userData) {
  return mayCross(userData, value, true, refusal);
}

static bool mayEnter(MlirValue value, MlirOperation user, PartRefusal *refusal,
                     void *userData) {
  (void)user;
  return mayCross(userData, value, false, refusal);
}

PartJob partDeclaredJob(PartDeclared *target) {
  return (PartJob){.backend = {sizeof(PartBackend), target->name, target,
                               accepts, target->brackets ? acceptsUnit : NULL,
                               mayEnter, mayLeave,
                               .fuse = target->hasFusions ? fuse : NULL},
                   .decomposition = PartDecomposeOnDemand,
                   .optimizes = target->optimizes,
                   .memory = target->memory};
}
