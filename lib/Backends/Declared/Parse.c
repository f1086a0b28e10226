// Reads a condition: Python's expressions, as far as they are needed.
#include "Backends/Declared/Condition.h"

#include "Partition/Bytes.h"

#include <ctype.h>

// It bounds the recursion here, and in all that walks a term.
enum { LongestCondition = 300 };
// NOLINTBEGIN(misc-no-recursion)

typedef enum Level { Or, And, Not, Comparison, Sum, Product, Postfix } Level;

// A token comes before any that it starts with.
static const struct {
  const char *token;
  PartTermKind kind;
  Level level;
} Operators[] = {
    {"or", PartTermOr, Or},
    {"and", PartTermAnd, And},
    {"==", PartTermEqual, Comparison},
    {"!=", PartTermUnequal, Comparison},
    {"<=", PartTermAtMost, Comparison},
    {">=", PartTermAtLeast, Comparison},
    {"<", PartTermLess, Comparison},
    {">", PartTermGreater, Comparison},
    {"is not", PartTermUnequal, Comparison},
    {"is", PartTermEqual, Comparison},
    {"in", PartTermIn, Comparison},
    {"not in", PartTermNotIn, Comparison},
    {"+", PartTermAdd, Sum},
    {"-", PartTermSubtract, Sum},
    {"*", PartTermMultiply, Product},
    {"/", PartTermDivide, Product},
    {"%", PartTermRemainder, Product},
};

static const struct {
  const char *name;
  PartReason reason;
} Properties[] = {
    [PartPropertyShape] = {"shape", PartReasonHardwareLimit},
    [PartPropertyRank] = {"rank", PartReasonRank},
    [PartPropertyDtype] = {"dtype", PartReasonDtype},
    [PartPropertyElements] = {"elements", PartReasonHardwareLimit},
    [PartPropertyBytes] = {"bytes", PartReasonHardwareLimit},
    [PartPropertyConstant] = {"constant", PartReasonArgument},
};

typedef struct Parser {
  PartArena *arena;
  MlirStringRef rest; // with no space in front; empty after a problem
  PartCondition *condition;
  const char *problem;
} Parser;

static void expect(Parser *p, const char *what) {
  if (!p->problem)
    p->problem = p->rest.length
                     ? partFormat(p->arena, "expected %s at '%.*s'", what,
                                  PART_SLICE(p->rest))
                     : partFormat(p->arena, "expected %s at its end", what);
  p->rest.length = 0;
}

static bool isInWord(char c) { return isalnum((unsigned char)c) || c == '_'; }

static MlirStringRef advance(Parser *p, size_t length) {
  MlirStringRef taken = {p->rest.data, length};
  p->rest =
      partTrim((MlirStringRef){p->rest.data + length, p->rest.length - length});
  return taken;
}

static bool take(Parser *p, const char *token) {
  size_t length = strlen(token);
  if (!partStartsWith(p->rest, token) ||
      (isInWord(token[length - 1]) && length < p->rest.length &&
       isInWord(p->rest.data[length])))
    return false;
  advance(p, length);
  return true;
}

static MlirStringRef takeWord(Parser *p) {
  size_t length = 0;
  while (length < p->rest.length && isInWord(p->rest.data[length]))
    ++length;
  return advance(p, length);
}

// The term from `start` up to where the parser is.
static PartTerm *make(Parser *p, PartTermKind kind, const char *start,
                      const PartTerm *first, const PartTerm *second) {
  PartTerm *term = PART_NEW(p->arena, PartTerm, 1);
  term->kind = kind;
  term->text = partTrim((MlirStringRef){start, (size_t)(p->rest.data - start)});
  if (first)
    PART_PUSH(p->arena, &term->parts, first);
  if (second)
    PART_PUSH(p->arena, &term->parts, second);
  return term;
}

static PartTerm *literal(Parser *p, const char *start, PartDatum datum) {
  PartTerm *term = make(p, PartTermLiteral, start, NULL, NULL);
  term->literal = datum;
  return term;
}

static const PartTerm *parse(Parser *p, Level level);

// A unit of bytes may follow, as in `64 KiB`.
static PartTerm *parseNumber(Parser *p) {
  const char *start = p->rest.data;
  size_t length = 1;
  while (length < p->rest.length &&
         (isInWord(start[length]) || start[length] == '.' ||
          (start[length] == '-' &&
           tolower((unsigned char)start[length - 1]) == 'e')))
    ++length;
  MlirStringRef before = p->rest, digits = advance(p, length), after = p->rest;
  MlirStringRef unit = takeWord(p);
  MlirStringRef both = {start, (size_t)(unit.data + unit.length - start)};
  int64_t bytes = 0;
  double number = 0;
  if (unit.length && !partParseBytes(both, &bytes))
    return literal(p, start, partNumberDatum((double)bytes));
  p->rest = after;
  if (partParseDouble(digits, &number))
    return literal(p, start, partNumberDatum(number));
  if (partParseBytes(digits, &bytes)) {
    p->rest = before;
    expect(p, "a number");
  }
  return literal(p, start, partNumberDatum((double)bytes));
}

static PartTerm *parseWord(Parser *p) {
  const char *start = p->rest.data;
  partConsume(&p->rest, "torch.");
  MlirStringRef word = takeWord(p);
  PartDtype dtype = partDtypeNamed(p->arena, word);
  if (!word.length)
    expect(p, "a name or a number");
  if (partIsOneOf(word, "none None null"))
    return literal(p, start, (PartDatum){.kind = PartDatumNone});
  if (partIsOneOf(word, "true True false False"))
    return literal(p, start, partNumberDatum(partIsOneOf(word, "true True")));
  if (dtype != PartDtypeOther)
    return literal(p, start,
                   (PartDatum){PartDatumText,
                               .text = partRef(partDtypeInfo(dtype)->name),
                               dtype});
  PartTerm *name = make(p, PartTermName, start, NULL, NULL);
  PART_PUSH(p->arena, &p->condition->names, name);
  return name;
}

// `[a, b]`, `(a, b)` or `(a)`, after its bracket.
static const PartTerm *parseList(Parser *p, const char *start) {
  const char *end = *start == '[' ? "]" : ")";
  PartTerm list = {0};
  bool hasComma = true;
  while (!p->problem && !take(p, end)) {
    if (!hasComma)
      expect(p, partFormat(p->arena, "',' or '%s'", end));
    const PartTerm *item = parse(p, Or);
    PART_PUSH(p->arena, &list.parts, item);
    hasComma = take(p, ",");
  }
  if (*start == '(' && list.parts.count == 1 && !hasComma)
    return list.parts.items[0];
  PartTerm *term = make(p, PartTermList, start, NULL, NULL);
  term->parts = list.parts;
  return term;
}

static const PartTerm *parseAtom(Parser *p) {
  const char *start = p->rest.data;
  char first = p->rest.length ? *start : ' ';
  if (isdigit((unsigned char)first) || first == '.')
    return parseNumber(p);
  if (take(p, "[") || take(p, "("))
    return parseList(p, start);
  if (take(p, "-")) {
    const PartTerm *zero = literal(p, start, partNumberDatum(0));
    return make(p, PartTermSubtract, start, zero, parse(p, Postfix));
  }
  if (take(p, "len("))
    return make(p, PartTermLength, start, parseList(p, "("), NULL);
  const char *end = first == '\'' || first == '"'
                        ? memchr(start + 1, first, p->rest.length - 1)
                        : NULL;
  if (!end)
    return parseWord(p);
  advance(p, (size_t)(end + 1 - start));
  MlirStringRef text = {start + 1, (size_t)(end - start - 1)};
  PartDtype dtype = partDtypeNamed(p->arena, text);
  return literal(
      p, start,
      (PartDatum){PartDatumText, .text = text,
                  dtype == PartDtypeOther ? PartDtypeUnknown : dtype});
}

static const PartTerm *parseProperty(Parser *p, const PartTerm *of) {
  PartNearest nearest = {.wanted = takeWord(p)};
  PartTerm *term = make(p, PartTermProperty, of->text.data, of, NULL);
  for (size_t i = 0; i < PART_COUNT(Properties); ++i) {
    partNearestConsider(&nearest, partRef(Properties[i].name));
    if (partEquals(nearest.wanted, Properties[i].name))
      term->property = (PartProperty)i;
  }
  if (nearest.distance && !p->problem)
    p->problem =
        partFormat(p->arena, "a tensor has no '%.*s'; the nearest is '%.*s'",
                   PART_SLICE(nearest.wanted), PART_SLICE(nearest.best));
  if (p->condition->names.count == 1)
    p->condition->reason = Properties[term->property].reason;
  return term;
}

static const PartTerm *parseSubscript(Parser *p, const PartTerm *of) {
  const PartTerm *from = partStartsWith(p->rest, ":") ? NULL : parse(p, Sum);
  bool isSlice = take(p, ":");
  const PartTerm *to =
      isSlice && !partStartsWith(p->rest, "]") ? parse(p, Sum) : NULL;
  if (!take(p, "]"))
    expect(p, "']'");
  PartTerm *term =
      make(p, isSlice ? PartTermSlice : PartTermIndex, of->text.data, of, NULL);
  PART_PUSH(p->arena, &term->parts, from);
  PART_PUSH(p->arena, &term->parts, to);
  return term;
}

static const PartTerm *parsePostfix(Parser *p) {
  const PartTerm *term = parseAtom(p);
  for (;;) {
    if (take(p, "."))
      term = parseProperty(p, term);
    else if (take(p, "["))
      term = parseSubscript(p, term);
    else
      return term;
  }
}

static const PartTerm *parse(Parser *p, Level level) {
  const char *start = p->rest.data;
  if (level == Postfix)
    return parsePostfix(p);
  if (level == Not && take(p, "not"))
    return make(p, PartTermNot, start, parse(p, Not), NULL);
  const PartTerm *term = parse(p, level + 1), *last = NULL;
  for (size_t i = 0; i < PART_COUNT(Operators);) {
    if (Operators[i].level != level || !take(p, Operators[i].token)) {
      ++i;
      continue;
    }
    const PartTerm *right = parse(p, level + 1);
    // `a < b < c` is `a < b and b < c`.
    term = last && level == Comparison
               ? make(p, PartTermAnd, start, term,
                      make(p, Operators[i].kind, start, last, right))
               : make(p, Operators[i].kind, start, term, right);
    last = right;
    i = 0;
  }
  return term;
}

// Only a truth may stand where one is asked for, and none may stand elsewhere.
// A flag, such as `transposed`, counts as one.
static const PartTerm *findMisplaced(const PartTerm *term, bool wantsTruth) {
  bool isFlag =
      term->kind == PartTermName || (term->kind == PartTermProperty &&
                                     term->property == PartPropertyConstant);
  if (!isFlag && wantsTruth != (term->kind >= PartTermEqual))
    return term;
  const PartTerm *found = NULL;
  for (size_t i = 0; i < term->parts.count && !found; ++i)
    if (term->parts.items[i])
      found = findMisplaced(term->parts.items[i], term->kind >= PartTermNot);
  return found;
}
// NOLINTEND(misc-no-recursion)

const char *partParseCondition(PartArena *arena, MlirStringRef text,
                               PartCondition *out) {
  *out = (PartCondition){.reason = PartReasonArgument};
  if (text.length > LongestCondition)
    return partFormat(arena, "it is over %d characters; split it",
                      LongestCondition);
  Parser p = {arena, partTrim(text), out, NULL};
  PartTerm *root = PART_NEW(arena, PartTerm, 1);
  *root = *parse(&p, Or);
  root->text = partTrim(text);
  out->root = root;
  if (p.rest.length)
    expect(&p, "an operator, such as '==', 'in' or 'and',");
  if (p.problem)
    return p.problem;
  const PartTerm *misplaced = findMisplaced(root, true);
  if (misplaced)
    return partFormat(arena, "'%.*s' is %s", PART_SLICE(misplaced->text),
                      misplaced->kind >= PartTermEqual
                          ? "a comparison, where a value is needed"
                          : "not true or false; compare it with something");
  return out->names.count ? NULL : "it names nothing of the op";
}
