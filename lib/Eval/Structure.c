#include "Eval/Structure.h"

#include "Arrays/Array.h"
#include "Eval/Eval.h"
#include "Torch/Semantics/Symbols.h"

static PartObject *operand(PartEvalCall *c, intptr_t index) {
  return partEvalObject(c, partOperand(c->op, index));
}

static int64_t integerIn(PartEvalCall *c, const PartObject *object) {
  PartView x = partEvalPacked(c, partEvalView(c, object), PartInt64);
  return PART_EVAL_FITS(c, partViewCount(&x) == 1) ? *(int64_t *)x.bytes : 0;
}

static void bindAll(PartEvalCall *c, PartObject *const *objects, size_t count) {
  PART_EVAL_NEEDS(c, count == (size_t)mlirOperationGetNumResults(c->op),
                  "it has %zu values for another number of results", count);
  for (size_t i = 0; i < count && !PART_FAILED(c); ++i)
    partEvalBind(c, partResult(c->op, (intptr_t)i), objects[i]);
}

static void passOn(PartEvalCall *c) {
  bindAll(c, (PartObject *[]){operand(c, 0)}, 1);
}

// A builtin integer has no sign, so only its width is kept.
static void convert(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0);
  PartDtype dtype = partEvalResultDtype(c);
  if (partDtypeInfo(dtype)->kind == partDtypeInfo(x.dtype)->kind &&
      !partIsFloat(dtype) &&
      partDtypeInfo(dtype)->bytes == partDtypeInfo(x.dtype)->bytes)
    x.dtype = dtype;
  partEvalGive(c, 0, x);
}

static void makeList(PartEvalCall *c) {
  PartObject *list =
      partEvalNewList(c, (size_t)mlirOperationGetNumOperands(c->op));
  for (size_t i = 0; i < list->count; ++i)
    list->items[i] = partObjectHold(operand(c, (intptr_t)i));
  bindAll(c, &list, 1);
}

static void unpack(PartEvalCall *c) {
  const PartObject *list = partEvalList(c, partOperand(c->op, 0));
  // A decomposition puts any tensor in the place of an item that nothing reads.
  PART_EVAL_NEEDS(c, list->count == (size_t)mlirOperationGetNumResults(c->op),
                  "the list has %zu items", list->count);
  for (size_t i = 0; i < list->count && !PART_FAILED(c); ++i)
    if (partEvalIsUsed(c, (intptr_t)i))
      partEvalBind(c, partResult(c->op, (intptr_t)i), list->items[i]);
}

static void getItem(PartEvalCall *c) {
  const PartObject *list = partEvalList(c, partOperand(c->op, 0));
  int64_t index = integerIn(c, operand(c, 1)), count = (int64_t)list->count;
  index += index < 0 ? count : 0;
  if (PART_EVAL_NEEDS(c, index >= 0 && index < count, "the list has %zu items",
                      list->count))
    bindAll(c, &list->items[index], 1);
}

// `detail` says that it overwrites the mutable tensor.
static void accessState(PartEvalCall *c) {
  PartObject *state = operand(c, c->detail);
  if (!PART_EVAL_NEEDS(c, state->kind == PartTypeMutableTensor,
                       "it takes no argument of the function"))
    return;
  if (!c->detail) {
    bindAll(c, state->items, 1);
    return;
  }
  PartObject *old = state->items[0];
  state->items[0] = partObjectHold(operand(c, 0));
  partObjectDrop(c->eval, old);
}

static void branch(PartEvalCall *c) {
  MlirRegion taken =
      mlirOperationGetRegion(c->op, !integerIn(c, operand(c, 0)));
  PartObjects results = {0};
  if (partEvalBlock(c, mlirRegionGetFirstBlock(taken), (PartObjects){0},
                    &results))
    bindAll(c, results.items, results.count);
}

// The body takes the round's number and the carried values. It gives whether to
// go on, and those values again.
static void loop(PartEvalCall *c) {
  size_t count = (size_t)mlirOperationGetNumResults(c->op) + 1;
  int64_t rounds = integerIn(c, operand(c, 0));
  PartObject *carried = partEvalNewList(c, count);
  for (size_t i = 0; i < count; ++i)
    carried->items[i] = partObjectHold(operand(c, (intptr_t)i + 1));
  bool goesOn = integerIn(c, carried->items[0]);
  for (int64_t i = 0; i < rounds && goesOn; ++i) {
    PartEvalCall round;
    PartObjects next = {0};
    partEvalBegin(&round, c->eval, c->op);
    partObjectDrop(c->eval, carried->items[0]);
    carried->items[0] = partObjectHold(
        partEvalWrap(&round, PartTypeInt, partEvalInteger(&round, i)));
    partEvalBlock(&round, partFirstBlock(c->op),
                  (PartObjects){carried->items, count, count}, &next);
    for (size_t j = 0; j < next.count && j < count; ++j) {
      partObjectDrop(c->eval, carried->items[j]);
      carried->items[j] = partObjectHold(next.items[j]);
    }
    goesOn = integerIn(&round, carried->items[0]);
    goesOn &= PART_EVAL_NEEDS(c, partEvalEnd(&round), "a round failed");
  }
  bindAll(c, carried->items + 1, count - 1);
}

// Returns null, or the rule that `size` breaks.
static const char *checkSize(PartEvalCall *c, PartSymbolicSize form,
                             int64_t size) {
  MlirStringRef name = partSymbolNameOf(form.symbol);
  PartRange range = partSymbolRange(form.symbol);
  int64_t value = 0;
  if (__builtin_sub_overflow(size, form.shift, &value) || value < 0 ||
      value % form.scale)
    return partFormat(&c->scratch, "it must be %" PRId64 " * %.*s + %" PRId64,
                      form.scale, PART_SLICE(name), form.shift);
  value /= form.scale;
  if (value > range.most || value < range.least)
    return partFormat(&c->scratch,
                      "%.*s must be from %" PRId64 " to %" PRId64
                      ", not %" PRId64,
                      PART_SLICE(name), range.stated, range.most, value);
  // In a loop, a size may differ from one round to the next.
  if (c->eval->depth > 1)
    return NULL;
  PartMapValue *earlier =
      partPointerMapAt(&c->eval->arena, &c->eval->symbols, form.symbol.ptr);
  if (earlier->index && earlier->index - 1 != (size_t)value)
    return partFormat(&c->scratch, "an earlier size made %.*s %zu",
                      PART_SLICE(name), earlier->index - 1);
  earlier->index = (size_t)value + 1;
  return NULL;
}

// Holds a tensor to the sizes that the model was exported for.
static void checkSymbols(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0);
  for (int dim = 0; dim < x.shape.count; ++dim) {
    PartSymbolicSize form;
    const char *rule = partReadBoundSize(c->op, dim, &form) && form.symbol.ptr
                           ? checkSize(c, form, x.shape.items[dim])
                           : NULL;
    PART_EVAL_NEEDS(
        c, !rule, "size %d of %s does not suit the model: %s", dim,
        partShapeText(&c->scratch, x.dtype, x.shape.count, x.shape.items),
        rule);
  }
}

// Only the token of an op that prints is passed on.
static void withEffects(PartEvalCall *c) {
  if (PART_EVAL_NEEDS(c,
                      partEquals(partConstantString(partOperand(c->op, 1)),
                                 "torch.ops.aten._print.default"),
                      "there is no kernel for the op in it"))
    partEvalBind(c, partResult(c->op, 0), operand(c, 0));
}

const PartEvalRow partEvalStructureRows[] = {
    {"derefine tensor_static_info_cast", passOn, 0},
    {"torch_c.to_builtin_tensor torch_c.from_builtin_tensor", convert, 0},
    {"prim.ListConstruct prim.TupleConstruct", makeList, 0},
    {"prim.ListUnpack prim.TupleUnpack", unpack, 0},
    {"__getitem__.t", getItem, 0},
    {"copy.to_vtensor", accessState, false},
    {"overwrite.tensor.contents", accessState, true},
    {"higher_order.cond", branch, 0},
    {"higher_order.while_loop", loop, 0},
    {"higher_order.with_effects", withEffects, 0},
    {"bind_symbolic_shape", checkSymbols, 0},
    {0},
};
