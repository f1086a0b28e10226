#include "Transforms/Optimize/Pattern.h"

#include "Torch/Ops/Sizes.h"
#include "Torch/Ops/Table.h"
#include "Torch/Semantics/Constants.h"
#include "Torch/Semantics/Elements.h"

bool partFilledWith(PartTorch *torch, MlirValue value, double *out) {
  MlirOperation op = partDefiningOp(value);
  if (partOpIsOneOf(torch, op, "aten.full_like.default aten.full.default"))
    return partConstantNumber(partOperand(op, 1), out);
  if (partOpIsOneOf(torch, op, "aten.scalar_tensor.default"))
    return partConstantNumber(partOperand(op, 0), out);
  PartConstant constant;
  if (!value.ptr || !partReadConstant(torch, &torch->arena, value, &constant) ||
      !partHasArithmetic(constant.dtype))
    return false;
  for (int dim = 0; dim < constant.rank; ++dim)
    if (constant.sizes[dim] != 1 &&
        (constant.strides[dim] || !constant.sizes[dim]))
      return false;
  *out = partLoadNumber(constant.dtype, constant.bytes);
  return true;
}

bool partHasOneReader(MlirValue value) {
  int count = 0;
  PART_FOR_USES (use, value)
    if (!partOpIs(mlirOpOperandGetOwner(use), "torch.bind_symbolic_shape") &&
        ++count > 1)
      break;
  return count == 1;
}

// An importer may build a constant anew for each use.
static bool areEqual(MlirValue a, MlirValue b) {
  PartInts left, right;
  double x = 0, y = 0;
  if (partConstantInts(a, &left) && partConstantInts(b, &right))
    return partSameShape(&left, &right);
  return a.ptr == b.ptr ||
         (partConstantNumber(a, &x) && partConstantNumber(b, &y) && x == y);
}

static bool bind(PartMatch *match, char letter, MlirValue value) {
  MlirValue *bound = &match->letters[letter - 'a'];
  if (bound->ptr)
    return areEqual(*bound, value);
  *bound = value;
  return true;
}

static bool isNamed(PartTorch *torch, MlirOperation op, MlirStringRef names) {
  MlirStringRef name = partShortName(partOpInfo(torch, op)->key);
  while (names.length)
    if (partMatchesWildcard(name, partSplit(&names, '|')))
      return true;
  return false;
}

// Moves `*text` past one term, if that matches.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the pattern.
static bool matchTerm(PartMatch *match, const char **text, MlirValue value) {
  MlirStringRef word = {*text, strcspn(*text, "@(,)")};
  char after = word.data[word.length];
  *text += word.length + (after == '@' || after == '(');
  double wanted = 0, number = 0;
  if (partEquals(word, "_") || partEquals(word, "None"))
    return word.length == 1 || partIsNone(value);
  if (!value.ptr)
    return false;
  if (word.length == 1 && *word.data >= 'a')
    return bind(match, *word.data, value) &&
           (after != '@' || matchTerm(match, text, value));
  if (after != '(')
    return partParseDouble(word, &wanted) &&
           partFilledWith(match->torch, value, &number) && number == wanted;
  bool isOptional = partConsume(&word, "?");
  if (partConsume(&word, "!") && !partHasOneReader(value))
    return false;
  MlirOperation op = partDefiningOp(value);
  if (!op.ptr || partResult(op, 0).ptr != value.ptr ||
      match->opCount == PartMostMatchedOps || !isNamed(match->torch, op, word))
    return isOptional && matchTerm(match, text, value) && *(*text)++ == ')';
  if (partOpRole(match->torch, op) == PartRoleNode)
    match->ops[match->opCount++] = op;
  for (intptr_t i = 0; matchTerm(match, text, partOperand(op, i)); ++i)
    if (*(*text)++ == ')')
      return true;
  return false;
}

bool partStartsPattern(PartTorch *torch, MlirOperation op,
                       const char *pattern) {
  return isNamed(torch, op, (MlirStringRef){pattern, strcspn(pattern, "(")});
}

bool partMatch(PartMatch *match, const char *pattern, MlirValue value) {
  PartMatch trial = *match;
  if (!matchTerm(&trial, &pattern, value))
    return false;
  *match = trial;
  return true;
}
