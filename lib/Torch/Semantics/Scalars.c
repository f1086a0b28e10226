#include "Torch/Semantics/Scalars.h"

#include "Torch/Ops/Call.h"

#include <math.h>

// A long double holds every int64 and every double.
typedef long double Number;

static Number floorRemainder(Number a, Number b) {
  Number rest = fmodl(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static bool isInt64(Number value) {
  return value >= -0x1p63L && value < 0x1p63L;
}

// NaN if `name` is not an operator.
static Number apply(MlirStringRef name, Number a, Number b) {
  int64_t i = isInt64(a) ? (int64_t)a : 0, j = isInt64(b) ? (int64_t)b : 0;
  const struct {
    const char *names;
    Number value;
  } results[] = {
      {"add", a + b},
      {"sub", a - b},
      {"mul", a * b},
      {"div", b != 0 ? a / b : NAN},
      {"floordiv", b != 0 ? roundl((a - floorRemainder(a, b)) / b) : NAN},
      {"remainder", floorRemainder(a, b)},
      {"pow", powl(a, b)},
      {"neg", -a},
      {"abs", fabsl(a)},
      {"sqrt", sqrtl(a)},
      {"floor", floorl(a)},
      {"ceil", ceill(a)},
      {"round", rintl(a)},
      {"max sym_max", fmaxl(a, b)},
      {"min sym_min", fminl(a, b)},
      {"eq", a == b},
      {"ne", a != b},
      {"lt", a < b},
      {"le", a <= b},
      {"gt", a > b},
      {"ge", a >= b},
      {"__and__", i & j},
      {"__or__", i | j},
      {"__xor__", i ^ j},
      {"__not__", a == 0},
      {"__lshift__", a * exp2l(b)},
      {"__rshift__", floorl(a / exp2l(b))},
      {"Int", truncl(a)},
      {"Float Bool", a},
  };
  for (size_t k = 0; k < PART_COUNT(results); ++k)
    if (partIsOneOf(name, results[k].names))
      return results[k].value;
  return NAN;
}

static bool readNumber(MlirValue value, Number *out) {
  int64_t integer = 0;
  double number = 0;
  if (partConstantInt(value, &integer))
    *out = integer;
  else if (partConstantNumber(value, &number))
    *out = number;
  else
    return false;
  return true;
}

// Builds a constant. Returns null unless `type` is a scalar that `value` fits.
static MlirValue buildScalar(PartBuilder *builder, const PartType *type,
                             Number value, bool isFloat) {
  bool isNumber = type->kind == PartTypeNumber;
  if (type->kind == PartTypeBool)
    return partBuildBool(builder, value != 0);
  if (type->kind == PartTypeFloat || (isNumber && isFloat))
    return partBuildFloat(builder, (double)value);
  return (type->kind == PartTypeInt || isNumber) && isInt64(value)
             ? partBuildInt(builder, (int64_t)value)
             : (MlirValue){0};
}

// NaN if `op` does not ask for a size.
static Number askShape(PartTorch *torch, MlirOperation op) {
  const PartType *tensor = partTypeOf(torch, partOperand(op, 0));
  int dim = 0;
  if (tensor->elements == PartDynamic)
    return NAN;
  if (partOpIsOneOf(torch, op, "aten.sym_numel.default"))
    return tensor->elements;
  if (partOpIsOneOf(torch, op, "aten.dim.default"))
    return tensor->rank;
  return partOpIsOneOf(torch, op, "aten.sym_size.int") && tensor->rank &&
                 partArgumentDim(torch, op, "dim", tensor->rank, &dim)
             ? (Number)tensor->sizes[dim]
             : NAN;
}

MlirValue partFoldScalar(PartBuilder *builder, MlirOperation op) {
  PartTorch *torch = builder->torch;
  intptr_t count = mlirOperationGetNumOperands(op);
  if (mlirOperationGetNumResults(op) != 1 || count < 1 || count > 2)
    return (MlirValue){0};
  const PartType *type = partTypeOf(torch, partResult(op, 0));
  const PartType *first = partTypeOf(torch, partOperand(op, 0));
  const PartType *last = partTypeOf(torch, partOperand(op, count - 1));
  MlirStringRef name = partRef(partOpInfo(torch, op)->key);
  partSplit(&name, '.');
  name = partSplit(&name, '.');
  Number a = 0, b = 0, value = NAN;
  if (partIsTensor(first))
    value = askShape(torch, op);
  else if (readNumber(partOperand(op, 0), &a) &&
           readNumber(partOperand(op, count - 1), &b))
    value = apply(name, a, b);
  bool isFloat = first->kind == PartTypeFloat || last->kind == PartTypeFloat ||
                 partIsOneOf(name, "div sqrt");
  return isnan(value) ? (MlirValue){0}
                      : buildScalar(builder, type, value, isFloat);
}
