// Elementwise ops that make one int8 tensor of another become a table of what
// they give, which Vela adds to the op before it for nothing.
#include "Tosa/Integer/Integer.h"

enum { Entries = 256, MostDepth = 6, FewElements = 1024 };

typedef struct Search {
  PartLowering *lowering;
  MlirValue root;
  bool passesTables; // and clamps, if nothing else reads them
  int ops, tables;
} Search;

typedef struct Column {
  int64_t at[Entries];
} Column;

static PartDtype dtypeOf(const Search *s, MlirValue value) {
  return partTypeOf(s->lowering->torch, value)->dtype;
}

static bool readNumber(Search *s, MlirValue value, int64_t *out) {
  PartConstant constant;
  if (!partTosaReadBuilt(s->lowering, value, &constant))
    return false;
  for (int i = 0; i < constant.rank; ++i)
    if (constant.sizes[i] > 1 && constant.strides[i])
      return false;
  *out = partLoadInteger(constant.dtype, constant.bytes);
  return true;
}

static int64_t bounded(int64_t x, int64_t low, int64_t high) {
  return x < low ? low : x > high ? high : x;
}

static bool rescale(Search *s, MlirOperation op, Column *x) {
  enum { Multiplier, Shift, InputZero, OutputZero, Count };
  int64_t given[Count];
  for (int i = 0; i < Count; ++i)
    if (!readNumber(s, partOperand(op, i + 1), &given[i]))
      return false;
  PartDtype dtype = dtypeOf(s, partResult(op, 0));
  if (mlirBoolAttrGetValue(partGetAttribute(op, "input_unsigned")) ||
      mlirBoolAttrGetValue(partGetAttribute(op, "output_unsigned")) ||
      given[Shift] < 2 || given[Shift] > 62 ||
      partGetAttribute(op, "rounding_mode").ptr !=
          partTosaAttribute(s->lowering, "#tosa.rounding_mode<SINGLE_ROUND>")
              .ptr)
    return false;
  for (int i = 0; i < Entries; ++i) {
    int64_t scaled = (((x->at[i] - given[InputZero]) * given[Multiplier]) +
                      ((int64_t)1 << (given[Shift] - 1))) >>
                     given[Shift];
    x->at[i] = bounded(scaled + given[OutputZero], (int64_t)partLowest(dtype),
                       (int64_t)partHighest(dtype));
  }
  return true;
}

static bool applyUnary(Search *s, MlirOperation op, Column *x) {
  PartConstant table;
  if (partOpIs(op, "tosa.rescale"))
    return rescale(s, op, x);
  bool clamps = partOpIs(op, "tosa.clamp");
  if (dtypeOf(s, partOperand(op, 0)) != PartInt8 ||
      (!clamps && !partTosaReadBuilt(s->lowering, partOperand(op, 1), &table)))
    return false;
  for (int i = 0; i < Entries; ++i)
    x->at[i] =
        clamps
            ? bounded(
                  x->at[i],
                  mlirIntegerAttrGetValueInt(partGetAttribute(op, "min_val")),
                  mlirIntegerAttrGetValueInt(partGetAttribute(op, "max_val")))
            : partLoadInteger(PartInt8,
                              partElementAt(&table, x->at[i] - INT8_MIN));
  return true;
}

static bool applyBinary(Search *s, MlirOperation op, Column *a,
                        const Column *b) {
  int64_t shift = 0;
  bool multiplies = partOpIs(op, "tosa.mul");
  if (multiplies && (!readNumber(s, partOperand(op, 2), &shift) || shift))
    return false;
  int64_t sign = partOpIs(op, "tosa.sub") ? -1 : 1;
  for (int i = 0; i < Entries; ++i)
    a->at[i] = (int32_t)(multiplies ? a->at[i] * b->at[i]
                                    : a->at[i] + (sign * b->at[i]));
  return true;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MostDepth.
static bool tabulate(Search *s, MlirValue value, int depth, Column *out) {
  MlirOperation op = partDefiningOp(value);
  int64_t number = 0;
  bool isNumber = readNumber(s, value, &number);
  bool isPassed = s->passesTables &&
                  (partOpIs(op, "tosa.table") || partOpIs(op, "tosa.clamp")) &&
                  !mlirOpOperandGetNextUse(mlirValueGetFirstUse(value)).ptr;
  if (isNumber || (depth && dtypeOf(s, value) == PartInt8 && !isPassed)) {
    for (int i = 0; i < Entries; ++i)
      out->at[i] = isNumber ? number : i + INT8_MIN;
    s->root = isNumber || s->root.ptr ? s->root : value;
    return isNumber || s->root.ptr == value.ptr;
  }
  bool isBinary =
      op.ptr && partIsOneOf(partOpName(op), "tosa.add tosa.sub tosa.mul");
  Column other;
  ++s->ops;
  s->tables += partOpIs(op, "tosa.table");
  if (!op.ptr || depth > MostDepth ||
      !(isBinary ||
        partIsOneOf(partOpName(op), "tosa.rescale tosa.table tosa.clamp")) ||
      !tabulate(s, partOperand(op, 0), depth + 1, out))
    return false;
  return isBinary ? tabulate(s, partOperand(op, 1), depth + 1, &other) &&
                        applyBinary(s, op, out, &other)
                  : applyUnary(s, op, out);
}

// Erases the chain at once, so that it does not count as a reader.
// NOLINTNEXTLINE(misc-no-recursion): bounded by MostDepth.
static void eraseChain(MlirOperation op, MlirValue root) {
  if (!op.ptr || !partIsUnused(op) || partOpIs(op, "tosa.const") ||
      partResult(op, 0).ptr == root.ptr)
    return;
  MlirOperation sources[] = {partDefiningOp(partOperand(op, 0)),
                             partDefiningOp(partOperand(op, 1))};
  // Neither source may be erased as part of the other's chain.
  mlirOperationSetOperand(op, 0, root);
  if (sources[0].ptr != sources[1].ptr)
    eraseChain(sources[0], root);
  mlirOperationDestroy(op);
  eraseChain(sources[1], root);
}

static void mergeInto(PartLowering *l, MlirOperation op) {
  MlirValue result = partResult(op, 0);
  Column column;
  Search s = {l, .passesTables = true};
  if (!tabulate(&s, result, 0, &column)) {
    s = (Search){.lowering = l};
    if (!tabulate(&s, result, 0, &column))
      return;
  }
  if (!s.root.ptr ||
      !mlirTypeEqual(mlirValueGetType(s.root), mlirValueGetType(result)) ||
      (s.ops == 1 && !partOpIs(op, "tosa.rescale")))
    return;
  // Loading a table costs more than a few sums.
  if (!s.tables && partTypeOf(l->torch, result)->elements < FewElements)
    return;
  PartTensor *entries = partTosaNewConstant(l, PartInt8, PART_INTS(Entries)),
             *x = partTosaWrap(l, s.root);
  for (int i = 0; i < Entries; ++i)
    partTosaSetInteger(entries, i, column.at[i]);
  l->location = mlirOperationGetLocation(op);
  l->scope.constants = (PartPointerMap){0};
  MlirValue table = partTosaValue(entries);
  MlirValue merged =
      partTosaEmit(l, PartInt8, partTosaShape(x),
                   &(PartTosaOp){"tosa.table", .operands = {s.root, table}})
          ->value;
  mlirOperationMoveBefore(partDefiningOp(table), op);
  mlirOperationMoveBefore(partDefiningOp(merged), op);
  mlirValueReplaceAllUsesOfWith(result, merged);
  eraseChain(op, s.root);
}

void partIntegerMergeTables(PartLowering *l) {
  for (MlirOperation op = mlirBlockGetFirstOperation(l->scope.block), next;
       op.ptr; op = next) {
    next = mlirOperationGetNextInBlock(op);
    if (partIsOneOf(partOpName(op), "tosa.rescale tosa.table tosa.clamp") &&
        partTypeOf(l->torch, partResult(op, 0))->dtype == PartInt8)
      mergeInto(l, op);
  }
}
