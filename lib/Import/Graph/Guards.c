#include "Import/Graph/Guards.h"

#include "Attributes/Attributes.h"
#include "Import/Graph/Symbols.h"

#include <ctype.h>

enum { Negation = 3, Comparison, Sum, Product, Sign, Power, MostNesting = 64 };

// Of two that start alike, the longer comes first.
static const struct {
  const char *text, *target;
  int level;
} Operators[] = {
    {"or ", "or_", 1},           {"and ", "and_", 2},
    {"==", "eq", Comparison},    {"!=", "ne", Comparison},
    {"<=", "le", Comparison},    {">=", "ge", Comparison},
    {"<", "lt", Comparison},     {">", "gt", Comparison},
    {"+", "add", Sum},           {"-", "sub", Sum},
    {"**", "pow", Power},        {"*", "mul", Product},
    {"//", "floordiv", Product}, {"/", "truediv", Product},
    {"%", "mod", Product},
};

static const char *const Functions[][2] = {{"max", "torch.sym_max"},
                                           {"min", "torch.sym_min"},
                                           {"float", "torch.sym_float"},
                                           {"abs", "_operator.abs"}};

// Each function gives null for text that it does not know.
typedef struct Reader {
  PartImporter *importer;
  PartBuilder builder;
  const PartStringMap *inputs;
  MlirStringRef text;
  int nesting;
} Reader;

static bool take(Reader *r, const char *word) {
  r->text = partTrim(r->text);
  return partConsume(&r->text, word);
}

static MlirValue apply(Reader *r, const char *target, size_t count,
                       const MlirValue *operands) {
  PartTorch *torch = r->builder.torch;
  if (!operands[0].ptr || !operands[count - 1].ptr)
    return (MlirValue){0};
  const char *name =
      partScalarOpName(r->importer, partRef(target), count, operands);
  if (!name || partSchemaArgumentCount(partSchemaFind(partRef(name))) != count)
    return (MlirValue){0};
  MlirStringRef base = partSchemaBaseName(name);
  bool isFloat = partIsOneOf(base, "div Float sqrt");
  for (size_t i = 0; i < count && !partIsOneOf(base, "Int floor ceil"); ++i)
    isFloat |= partTypeOf(torch, operands[i])->kind == PartTypeFloat;
  bool isTruth = partIsOneOf(base, "eq ne lt le gt ge __and__ __or__ __not__");
  const char *type = isTruth   ? "!torch.bool"
                     : isFloat ? "!torch.float"
                               : "!torch.int";
  return partBuildValue(&r->builder, name, partTypeFromText(torch, type), count,
                        operands);
}

// The graph's name for `L['boxes'][0]` is `boxes_0`.
static MlirValue readSize(Reader *r) {
  PartText name = {.arena = r->importer->arena};
  for (char last = '_'; r->text.length && !partConsume(&r->text, ".size()[");
       ++r->text.data, --r->text.length) {
    char c = r->text.data[0];
    if (c == '(')
      return (MlirValue){0};
    c = (char)(isalnum((unsigned char)c) ? tolower(c) : '_');
    if (c != '_' || last != '_' || r->text.data[0] == '_')
      partTextAppend(&name, mlirStringRefCreate(&c, 1));
    last = c;
  }
  MlirStringRef key = partTextRef(&name);
  if (!partStringMapGet(r->inputs, key).constant)
    key.length -= partEndsWith(key, "_");
  const PartSlot *input = partStringMapGet(r->inputs, key).constant;
  int64_t dim = 0;
  if (!input || !partParseInt(partSplit(&r->text, ']'), &dim) || dim < 0 ||
      dim >= partTypeOf(r->builder.torch, input->first)->rank)
    return (MlirValue){0};
  return partBuildSize(&r->builder, input->first, (int)dim);
}

static MlirValue readNumber(Reader *r) {
  MlirStringRef word = {r->text.data, strspn(r->text.data, "0123456789.e")};
  r->text =
      (MlirStringRef){word.data + word.length, r->text.length - word.length};
  double number = 0;
  int64_t integer = 0;
  if (partParseInt(word, &integer))
    return partBuildInt(&r->builder, integer);
  return partParseDouble(word, &number) ? partBuildFloat(&r->builder, number)
                                        : (MlirValue){0};
}

static MlirValue readFrom(Reader *r, int level);

// NOLINTBEGIN(misc-no-recursion): at most MostNesting deep.
static MlirValue readOperand(Reader *r) {
  if (take(r, "not "))
    return apply(r, "torch.sym_not", PART_VALUES(readFrom(r, Negation)));
  if (take(r, "-"))
    return apply(r, "_operator.neg", PART_VALUES(readFrom(r, Sign)));
  if (take(r, "L["))
    return readSize(r);
  if (r->text.length && isdigit((unsigned char)r->text.data[0]))
    return readNumber(r);
  const char *name = partCopy(r->importer->arena, partSplit(&r->text, '('));
  for (size_t i = 0; i < PART_COUNT(Functions); ++i)
    name = strcmp(name, Functions[i][0]) == 0 ? Functions[i][1] : name;
  MlirValue value = readFrom(r, 0);
  if (*name && !partStartsWith(r->text, ","))
    value = apply(r, name, PART_VALUES(value));
  while (value.ptr && take(r, ","))
    value = apply(r, name, PART_VALUES(value, readFrom(r, 0)));
  return take(r, ")") ? value : (MlirValue){0};
}

// Reads as long as the operators bind more tightly than `level`.
static MlirValue readFrom(Reader *r, int level) {
  MlirValue value =
      ++r->nesting < MostNesting ? readOperand(r) : (MlirValue){0};
  while (value.ptr) {
    size_t i = 0;
    r->text = partTrim(r->text);
    while (i < PART_COUNT(Operators) &&
           !partStartsWith(r->text, Operators[i].text))
      ++i;
    if (i == PART_COUNT(Operators) || Operators[i].level <= level)
      break;
    take(r, Operators[i].text);
    value = apply(
        r, partFormat(r->importer->arena, "_operator.%s", Operators[i].target),
        PART_VALUES(value, readFrom(r, Operators[i].level)));
  }
  --r->nesting;
  return value;
}
// NOLINTEND(misc-no-recursion)

static void assertGuard(PartScope *scope, const PartStringMap *inputs,
                        const char *text, MlirStringRef message) {
  PartTorch *torch = &scope->importer->torch;
  PartOps created = {0};
  Reader r = {scope->importer, *scope->builder, inputs, .text = partRef(text)};
  r.builder.constants = NULL;
  r.builder.created = &created;
  r.builder.location =
      mlirLocationNameGet(torch->context, partRef("guard"), (MlirLocation){0});
  MlirValue holds = readFrom(&r, 0);
  if (holds.ptr && !r.text.length &&
      partTypeOf(torch, holds)->kind == PartTypeBool) {
    partSetAttribute(
        partBuildRaw(&r.builder, "torch.runtime.assert", 1, &holds, 0, NULL, 0),
        "message", mlirStringAttrGet(torch->context, message));
    for (size_t i = 0; i < created.count; ++i)
      if (partOpRole(torch, created.items[i]) == PartRoleNode)
        partSetAttribute(created.items[i], PART_ATTR_GUARD,
                         mlirUnitAttrGet(torch->context));
    return;
  }
  while (created.count)
    mlirOperationDestroy(PART_POP(&created));
}

// Export also takes each size that it computes to be at least two, which
// matters only for strides. Returns that size if `guard` says no more, and else
// nothing. A model may itself test a remainder, so that counts only in both
// spellings.
static MlirStringRef sizeAboveOne(PartArena *arena, const PartStringMap *all,
                                  MlirStringRef guard) {
  static const char *const Endings[] = {" != 1", " >= 2"};
  bool isSecond = partEndsWith(guard, Endings[1]);
  if ((!isSecond && !partEndsWith(guard, Endings[0])) ||
      partContains(guard, partRef(" and ")) ||
      partContains(guard, partRef(" or ")))
    return partRef("");
  guard.length -= strlen(Endings[isSecond]);
  const char *size = partCopy(arena, guard), *sign = strrchr(size, '%');
  bool isRemainder = *size == '(' && sign &&
                     strcmp(sign + strspn(sign, "% 0123456789"), ")") == 0;
  const char *twin = partFormat(arena, "%s%s", size, Endings[!isSecond]);
  return !isRemainder || partStringMapGet(all, partRef(twin)).index
             ? guard
             : partRef("");
}

void partImportGuards(PartScope *scope, const PartJson *guards,
                      const PartStringMap *inputs) {
  enum { MostSizes = 64 };
  PartArena *arena = scope->importer->arena;
  PartStringMap all = {0};
  PART_VECTOR(MlirStringRef) sizes = {0}, kept = {0};
  PART_FOR_JSON(guard, guards) {
    partStringMapAt(arena, &all, partJsonText(guard))->index = 1;
  }
  PART_FOR_JSON(guard, guards) {
    MlirStringRef size = sizeAboveOne(arena, &all, partJsonText(guard));
    if (size.length)
      PART_PUSH(arena, &sizes, size);
    else
      PART_PUSH(arena, &kept, partJsonText(guard));
  }
  for (size_t i = 0; i < kept.count; ++i) {
    PartText text = {.arena = arena};
    partTextAppend(&text, kept.items[i]);
    // Two strides that are made of such a size differ unless it is one.
    for (size_t k = 0; k < sizes.count && k < MostSizes; ++k)
      if (partContains(kept.items[i], partRef(" != ")) &&
          partContains(kept.items[i], sizes.items[k]))
        partTextPrintf(&text, " or %.*s == 1", PART_SLICE(sizes.items[k]));
    assertGuard(scope, inputs, partCopy(arena, partTextRef(&text)),
                kept.items[i]);
  }
}
