#include "Import/Graph/Symbols.h"

#include "mlir-c/AffineExpr.h"
#include "mlir-c/AffineMap.h"

#include <ctype.h>

// An op with no overload gets the one that suits its operands.
static const struct {
  const char *target, *op;
} ScalarOps[] = {
    {"_operator.add", "aten.add"},
    {"_operator.sub", "aten.sub"},
    {"_operator.mul", "aten.mul"},
    {"_operator.truediv", "aten.div"},
    {"_operator.floordiv", "aten.floordiv"},
    {"_operator.mod", "aten.remainder"},
    {"_operator.pow", "aten.pow"},
    {"_operator.neg", "aten.neg"},
    {"_operator.eq", "aten.eq"},
    {"_operator.ne", "aten.ne"},
    {"_operator.lt", "aten.lt"},
    {"_operator.le", "aten.le"},
    {"_operator.gt", "aten.gt"},
    {"_operator.ge", "aten.ge"},
    {"_operator.and_", "aten.__and__"},
    {"_operator.or_", "aten.__or__"},
    {"_operator.lshift", "aten.__lshift__"},
    {"_operator.rshift", "aten.__rshift__"},
    {"_operator.abs", "prim.abs"},
    {"torch.sym_max", "prim.max"},
    {"torch.sym_min", "prim.min"},
    {"torch.sym_not", "aten.__not__.default"},
    {"torch.sym_float", "aten.Float.Scalar"},
    {"torch.sym_int", "aten.Int.Scalar"},
    {"math.trunc", "aten.Int.Scalar"},
    {"math.floor", "aten.floor"},
    {"math.ceil", "aten.ceil"},
    {"torch.sym_sqrt", "aten.sqrt"},
    {"torch._sym_sqrt", "aten.sqrt"},
};

static const char *scalarKind(PartImporter *importer, MlirValue value) {
  PartTypeKind kind = partTypeOf(&importer->torch, value)->kind;
  if (kind == PartTypeInt)
    return "int";
  if (kind == PartTypeFloat)
    return "float";
  return kind == PartTypeBool ? "bool" : "Tensor";
}

const char *partScalarOpName(PartImporter *importer, MlirStringRef target,
                             size_t count, const MlirValue *operands) {
  const char *op = NULL;
  for (size_t i = 0; i < PART_COUNT(ScalarOps); ++i)
    if (partEquals(target, ScalarOps[i].target))
      op = ScalarOps[i].op;
  if (!op || !count)
    return NULL;
  const PartSchema *schema = partSchemaFind(partRef(op));
  if (schema)
    return schema->name;
  const char *first = scalarKind(importer, operands[0]);
  const char *last = scalarKind(importer, operands[count - 1]);
  const char *name = partFormat(importer->arena, "%s.%s", op, first);
  if (strcmp(first, last) != 0)
    name = partFormat(importer->arena, "%s_%s", name, last);
  if (strcmp(name, "aten.pow.int") == 0) // which gives a float
    name = "aten.pow.int_to_int";
  return partSchemaFind(partRef(name)) ? name : NULL;
}

// `scale * symbol + shift`, which is all that a Dim can be.
typedef struct Linear {
  MlirStringRef symbol; // empty for a constant
  int64_t scale, shift;
} Linear;

static MlirStringRef takeWord(MlirStringRef *text) {
  *text = partTrim(*text);
  MlirStringRef word = *text;
  word.length = partConsume(text, "-");
  while (text->length &&
         (isalnum((unsigned char)text->data[0]) || text->data[0] == '_')) {
    ++word.length;
    ++text->data;
    --text->length;
  }
  *text = partTrim(*text);
  return word;
}

static bool combine(Linear *into, Linear other, bool multiplies) {
  if (into->symbol.length && other.symbol.length)
    return false;
  if (other.symbol.length) {
    Linear constant = *into;
    *into = other;
    other = constant;
  }
  if (!multiplies)
    return !__builtin_add_overflow(into->shift, other.shift, &into->shift);
  return !__builtin_mul_overflow(into->scale, other.shift, &into->scale) &&
         !__builtin_mul_overflow(into->shift, other.shift, &into->shift);
}

// Reads sympy's srepr, or one word of what PyTorch 2.5 writes.
// `depth` bounds the recursion.
static bool readTerm(MlirStringRef *text, int depth, Linear *out) {
  MlirStringRef word = takeWord(text);
  *out = (Linear){0};
  if (!partConsume(text, "(")) {
    if (!partParseInt(word, &out->shift))
      *out = (Linear){word, 1, 0};
    return word.length;
  }
  if (partEquals(word, "Integer"))
    return partParseInt(partSplit(text, ')'), &out->shift);
  if (partEquals(word, "Symbol") && partConsume(text, "'")) {
    *out = (Linear){partSplit(text, '\''), 1, 0};
    partSplit(text, ')');
    return out->symbol.length;
  }
  if (!partIsOneOf(word, "Add Mul") || !depth ||
      !readTerm(text, depth - 1, out))
    return false;
  for (Linear next; partConsume(text, ",");)
    if (!readTerm(text, depth - 1, &next) ||
        !combine(out, next, partEquals(word, "Mul")))
      return false;
  return partConsume(text, ")");
}

static bool readLinear(const PartJson *size, Linear *out) {
  enum { Depth = 4 };
  const PartJson *choice = partJsonChoice(size);
  *out = (Linear){0};
  if (partJsonInteger(choice, &out->shift))
    return true;
  MlirStringRef text = partJsonText(partJsonGet(choice, "expr_str"));
  Linear next;
  if (!readTerm(&text, Depth, out) ||
      (partConsume(&text, "*") &&
       !(readTerm(&text, 0, &next) && combine(out, next, true))))
    return false;
  Linear sign = {.shift = partStartsWith(text, "-") ? -1 : 1};
  if ((partConsume(&text, "+") || partConsume(&text, "-")) &&
      !(readTerm(&text, 0, &next) && combine(&next, sign, true) &&
        combine(out, next, false)))
    return false;
  // MLIR cannot print the most negative number in an affine map.
  return !text.length && out->scale != INT64_MIN && out->shift != INT64_MIN;
}

typedef struct Binder {
  PartBuilder *builder;
  const PartStringMap *ranges;
  PartStringMap symbols;
} Binder;

static MlirValue symbolNamed(Binder *binder, MlirStringRef name) {
  PartTorch *torch = binder->builder->torch;
  PartMapValue *known = partStringMapAt(&torch->arena, &binder->symbols, name);
  if (known->constant)
    return (MlirValue){known->constant};
  const PartJson *range = partStringMapGet(binder->ranges, name).constant;
  int64_t least = 0, most = INT64_MAX;
  partJsonInteger(partJsonGet(range, "min_val"), &least);
  partJsonInteger(partJsonGet(range, "max_val"), &most);
  MlirType type = partTypeFromText(torch, "!torch.int");
  MlirType i64 = partTypeFromText(torch, "i64");
  MlirOperation op =
      partBuildRaw(binder->builder, "torch.symbolic_int", 0, NULL, 1, &type, 0);
  partSetAttribute(op, "symbol_name", mlirStringAttrGet(torch->context, name));
  partSetAttribute(op, "min_val", mlirIntegerAttrGet(i64, least));
  partSetAttribute(op, "max_val", mlirIntegerAttrGet(i64, most));
  known->constant = partResult(op, 0).ptr;
  return partResult(op, 0);
}

static void bindShape(Binder *binder, const PartSlot *input) {
  MlirContext context = binder->builder->torch->context;
  const PartJson *sizes = partJsonGet(input->meta, "sizes");
  size_t rank = partJsonCount(sizes), count = 1;
  Linear forms[PartMaxRank];
  for (size_t dim = 0; dim < rank; ++dim)
    if (!readLinear(partJsonAt(sizes, dim), &forms[dim]))
      return;
  MlirValue operands[PartMaxRank + 1] = {input->value};
  MlirAffineExpr results[PartMaxRank];
  for (size_t dim = 0; dim < rank; ++dim) {
    results[dim] = mlirAffineConstantExprGet(context, forms[dim].shift);
    if (!forms[dim].symbol.length)
      continue;
    size_t at = 1;
    operands[count] = symbolNamed(binder, forms[dim].symbol);
    while (operands[at].ptr != operands[count].ptr)
      ++at;
    count += at == count;
    MlirAffineExpr scaled = mlirAffineMulExprGet(
        mlirAffineSymbolExprGet(context, (intptr_t)at - 1),
        mlirAffineConstantExprGet(context, forms[dim].scale));
    results[dim] = mlirAffineAddExprGet(scaled, results[dim]);
  }
  if (count == 1)
    return;
  MlirAffineMap map = mlirAffineMapGet(context, 0, (intptr_t)count - 1,
                                       (intptr_t)rank, results);
  partSetAttribute(partBuildRaw(binder->builder, "torch.bind_symbolic_shape",
                                count, operands, 0, NULL, 0),
                   "shape_expressions", mlirAffineMapAttrGet(map));
}

void partBindShapes(PartScope *scope, const PartSlots *tensors) {
  Binder binder = {.builder = scope->builder,
                   .ranges = &scope->importer->ranges};
  for (size_t i = 0; i < tensors->count; ++i)
    if (tensors->items[i]->meta && !tensors->items[i]->weight)
      bindShape(&binder, tensors->items[i]);
}
