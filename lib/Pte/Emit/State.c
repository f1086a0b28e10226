#include "Pte/Emit/State.h"

#include "Attributes/Attributes.h"
#include "Bridge/Resources.h"
#include "Kernels/Libraries/Kernels.h"
#include "Torch/Semantics/Gather.h"

static MlirStringRef stateName(MlirOperation function, intptr_t argument) {
  return partStringValue(
      partArgumentAttribute(function, argument, PART_ATTR_BUFFER));
}

static PartState *stateOf(const PartPteSource *source, MlirOperation function,
                          intptr_t argument) {
  MlirStringRef name = stateName(function, argument);
  return name.data ? partStringMapGet(&source->statesByName, name).pointer
                   : NULL;
}

static intptr_t argumentCount(MlirOperation function) {
  return mlirBlockGetNumArguments(partFirstBlock(function));
}

static bool haveOneType(const PartConstant *a, const PartConstant *b) {
  return a->dtype == b->dtype && a->rank == b->rank &&
         partSameSizes(a->sizes, b->sizes, a->rank);
}

static void addState(PartEmitter *e, MlirStringRef name, MlirValue argument,
                     MlirAttribute initial) {
  PartArena *arena = &e->torch->arena;
  PartConstant first = partEmitReadLiteral(e, initial);
  const PartType *type = partTypeOf(e->torch, argument);
  if (!haveOneType(&first, &(PartConstant){type->dtype, type->rank,
                                           .sizes = type->sizes}))
    partEmitFail(e, "a buffer's first value is not of the buffer's type");
  PartState *state = partMapObject(
      arena, partStringMapAt(arena, &e->source->statesByName, name),
      sizeof(PartState));
  if (!state->users.count) {
    *state = (PartState){name, first, .origin = mlirValueGetLocation(argument)};
    PART_PUSH(arena, &e->source->states, state);
  } else if (PART_LAST(&state->users).ptr == e->op.ptr) {
    partEmitFail(e, "two buffers are named '%.*s'", PART_SLICE(name));
  } else if (!haveOneType(&first, &state->first) ||
             !partHaveSameBytes(&first, &state->first)) {
    partEmitFail(e,
                 "the buffer '%.*s' is one state of the methods '%.*s' and "
                 "'%.*s', but its %s differ; export both from one model in one "
                 "state, or give the buffers different names",
                 PART_SLICE(name),
                 PART_SLICE(partSymbolName(state->users.items[0])),
                 PART_SLICE(partSymbolName(e->op)),
                 haveOneType(&first, &state->first) ? "first values" : "types");
  }
  state->isLazy = partGetAttribute(e->op, PART_ATTR_LAZY_STATE).ptr;
  PART_PUSH(arena, &state->users, e->op);
}

// The mark depends on the states, so that another program's does not count.
static void addMark(PartPteSource *source) {
  static const int64_t One = 1;
  PartArena *arena = &source->torch->arena;
  PartHash hash = {0};
  for (size_t i = 0; i < source->states.count; ++i) {
    const PartState *state = source->states.items[i];
    if (!partIsShared(state))
      continue;
    partHashAdd(state->name, &hash);
    partStreamElements(&state->first, partHashAdd, &hash);
    source->mark = source->mark ? source->mark : PART_NEW(arena, PartState, 1);
  }
  if (!source->mark)
    return;
  // It is neither all zeros nor all ones, as new memory may be.
  int64_t *bits = PART_NEW(arena, int64_t, 1);
  *bits = (int64_t)(hash.words[0] >> 1 | 1);
  source->mark->first = (PartConstant){PartInt64, 1, &One, &One, (char *)bits};
  source->mark->origin = mlirLocationUnknownGet(source->torch->context);
  PART_PUSH(arena, &source->states, source->mark);
}

void partFindStates(PartPteSource *source, const PartOps *functions) {
  for (size_t i = 0; i < functions->count; ++i) {
    PartEmitter e = {source, source->torch, .op = functions->items[i]};
    for (intptr_t k = 0; k < argumentCount(e.op); ++k)
      if (stateName(e.op, k).data)
        addState(&e, stateName(e.op, k),
                 mlirBlockGetArgument(partFirstBlock(e.op), k),
                 partArgumentAttribute(e.op, k, PART_ATTR_INITIAL));
  }
  if (!source->failure.message)
    addMark(source);
}

static PartPteValue *tensorOf(PartEmitter *e, PartState *state) {
  PartMapValue *known = partPointerMapAt(&e->torch->arena, &e->values, state);
  if (!known->pointer) {
    const PartConstant *first = &state->first;
    PartPteValue *tensor = known->pointer = partEmitTensor(
        e, first->dtype, first->rank, first->sizes, state->origin);
    tensor->text = state->name;
    tensor->buffer->state = state;
    tensor->contents = state->users.count == 1 && !state->isLazy ? first : NULL;
  }
  return known->pointer;
}

PartPteValue *partEmitState(PartEmitter *e, MlirOperation function,
                            intptr_t argument) {
  PartState *state = stateOf(e->source, function, argument);
  return state ? tensorOf(e, state) : NULL;
}

static PartPteStep *fill(PartEmitter *e, PartPteValue *tensor,
                         PartPteValue *number) {
  return partEmitKernel(
      e, "aten::full.out",
      PART_PTE_VALUES(e, partEmitInts(e, tensor->rank, tensor->sizes), number),
      tensor);
}

// Zeros, as in a cache, take no room in the file.
static PartPteStep *giveFirstValue(PartEmitter *e, PartState *state) {
  return !partKernelCasts(state->first.dtype) || !partIsAllZeros(&state->first)
             ? partEmitCopy(e, partEmitWeight(e, state->first),
                            tensorOf(e, state))
             : fill(e, tensorOf(e, state), partEmitConstant(e, PartPteInt, 0));
}

// Loading the method sets a flag, which its first call clears.
static void setUpLazyStates(PartEmitter *e, MlirOperation function) {
  static const int64_t One = 1;
  PartState *isNew = NULL;
  PartPteStep *skip = NULL;
  for (intptr_t i = 0; i < argumentCount(function); ++i) {
    PartState *state = stateOf(e->source, function, i);
    if (!state || !state->isLazy || partIsShared(state))
      continue;
    if (!isNew) {
      isNew = PART_NEW(&e->torch->arena, PartState, 1);
      *isNew = (PartState){.first = {PartBool, 1, &One, &One, "\1"},
                           state->origin,
                           state->users};
      PART_PUSH(&e->torch->arena, &e->source->states, isNew);
      skip = partEmitJumpUnless(e, tensorOf(e, isNew));
    }
    giveFirstValue(e, state)->isPinned = true;
  }
  if (!isNew)
    return;
  fill(e, tensorOf(e, isNew), partEmitConstant(e, PartPteInt, 0))->isPinned =
      true;
  skip->target = partEmitLabel(e);
}

void partEmitStateSetup(PartEmitter *e, MlirOperation function) {
  PartPteSource *source = e->source;
  setUpLazyStates(e, function);
  bool shares = false;
  for (intptr_t i = 0; source->mark && i < argumentCount(function); ++i)
    shares |= partIsShared(stateOf(source, function, i));
  if (!shares)
    return;
  PartPteValue *mark = tensorOf(e, source->mark);
  PartPteValue *wanted = partEmitConstant(
      e, PartPteInt,
      (uint64_t)partLoadInteger(PartInt64, source->mark->first.bytes));
  PartPteValue *isNew =
      partEmitTensor(e, PartBool, 1, mark->sizes, source->mark->origin);
  partEmitKernel(e, "aten::ne.Scalar_out", PART_PTE_VALUES(e, mark, wanted),
                 isNew);
  PartPteStep *skip = partEmitJumpUnless(e, isNew);
  for (size_t i = 0; i < source->states.count; ++i)
    if (partIsShared(source->states.items[i]))
      giveFirstValue(e, source->states.items[i])->isPinned = true;
  fill(e, mark, wanted)->isPinned = true;
  skip->target = partEmitLabel(e);
}
