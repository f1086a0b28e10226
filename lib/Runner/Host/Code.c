#include "Runner/Host/Code.h"

#include <inttypes.h>

#define LINE(code, ...) partTextPrintf(&(code)->body, __VA_ARGS__)

static bool isUnsigned(PartDtype dtype) {
  return dtype == PartBool || partDtypeInfo(dtype)->mlirName[0] == 'u';
}

static unsigned bitsOf(PartDtype dtype) {
  return dtype == PartBool ? 1 : 8 * partDtypeInfo(dtype)->bytes;
}

static const char *newName(PartCode *code) {
  return partFormat(&code->torch->arena, "%%v%zu", code->names++);
}

PART_PRINTF(3)
static PartScalar define(PartCode *code, PartDtype dtype, const char *format,
                         ...) {
  PartScalar result = {newName(code), dtype};
  va_list arguments;
  va_start(arguments, format);
  LINE(code, "%s = %s\n", result.name,
       partFormatList(&code->torch->arena, format, arguments));
  va_end(arguments);
  return result;
}

// Storage

static const char *shapedType(PartCode *code, const char *kind,
                              const PartStorage *storage) {
  PartText text = {.arena = &code->torch->arena};
  partTextPrintf(&text, "%s<", kind);
  for (int i = 0; i < storage->shape.count; ++i)
    partTextPrintf(&text, "%" PRId64 "x", storage->shape.items[i]);
  partTextPrintf(&text, "%s>", partSignlessName(storage->dtype));
  return partTextRef(&text).data;
}

static PartStorage describe(PartCode *code, MlirValue tensor) {
  const PartType *type = partTypeOf(code->torch, tensor);
  PartDtypeKind kind = partDtypeInfo(type->dtype)->kind;
  if (partIsTensor(type) && type->elements != PartDynamic &&
      kind != PartKindNone && kind != PartKindComplex)
    return (PartStorage){.dtype = type->dtype, .shape = partShapeOf(type)};
  code->isBroken = true;
  return (PartStorage){.dtype = PartFloat32};
}

MlirValue partCodeArgument(const PartCode *code, const char *name) {
  return partArgument(code->torch, code->op, name);
}

PartStorage partCodeInput(PartCode *code, MlirValue tensor) {
  PartStorage input = describe(code, tensor);
  if (partIsEmpty(&input))
    return partCodeBuffer(code, input.dtype, input.shape);
  input.name = partFormat(&code->torch->arena, "%%in%zu", code->inputs.count);
  input.type = shapedType(code, "tensor", &input);
  PART_PUSH(&code->torch->arena, &code->inputs, tensor);
  return input;
}

PartStorage partCodeBuffer(PartCode *code, PartDtype dtype, PartInts shape) {
  PartStorage buffer = {
      .name = newName(code), .dtype = dtype, .shape = shape, .isBuffer = true};
  buffer.type = shapedType(code, "memref", &buffer);
  partTextPrintf(&code->buffers, "%s = memref.alloc() : %s\n", buffer.name,
                 buffer.type);
  return buffer;
}

PartStorage partCodeResult(PartCode *code) {
  PartStorage result =
      describe(code, partResult(code->op, (intptr_t)code->results.count));
  result = partCodeBuffer(code, result.dtype, result.shape);
  PART_PUSH(&code->torch->arena, &code->results, result);
  return result;
}

PartStorage partCodeVariable(PartCode *code, PartScalar initial) {
  PartStorage variable = partCodeBuffer(code, initial.dtype, (PartInts){0});
  partCodeStore(code, &variable, NULL, initial);
  return variable;
}

static const char *element(PartCode *code, const PartStorage *storage,
                           const PartPlace *place) {
  PartText text = {.arena = &code->torch->arena};
  partTextPrintf(&text, "%s[", storage->name);
  for (int i = 0; i < storage->shape.count; ++i) {
    code->isBroken = code->isBroken || !place || !place->at[i].name;
    if (!code->isBroken)
      partTextPrintf(&text, "%s%s", i ? ", " : "",
                     define(code, PartInt64,
                            "arith.index_cast %s : i64 to index",
                            place->at[i].name)
                         .name);
  }
  partTextPrintf(&text, "] : %s", storage->type);
  return partTextRef(&text).data;
}

PartScalar partCodeLoad(PartCode *code, const PartStorage *from,
                        const PartPlace *place) {
  return define(code, from->dtype, "%s %s",
                from->isBuffer ? "memref.load" : "tensor.extract",
                element(code, from, place));
}

PartScalar partCodeLoadBroadcast(PartCode *code, const PartStorage *from,
                                 const PartInts *shape,
                                 const PartPlace *place) {
  PartPlace own = {0};
  for (int i = 0; i < from->shape.count; ++i) {
    int dim = shape->count - from->shape.count + i;
    if (from->shape.items[i] == 1)
      own.at[i] = partCodeInt(code, 0);
    else if (dim >= 0 && shape->items[dim] == from->shape.items[i])
      own.at[i] = place->at[dim];
  }
  return partCodeLoad(code, from, &own);
}

void partCodeStore(PartCode *code, const PartStorage *to,
                   const PartPlace *place, PartScalar value) {
  value = partCodeConvert(code, value, to->dtype);
  const char *target = element(code, to, place);
  LINE(code, "memref.store %s, %s\n", value.name, target);
}

void partCodeCopy(PartCode *code, const PartStorage *to,
                  const PartStorage *from) {
  PartPlace place = partCodeForEach(code, &to->shape);
  partCodeStore(code, to, &place,
                partCodeLoadBroadcast(code, from, &to->shape, &place));
  partCodeEnd(code);
}

// Scopes

static PartScalar openLoop(PartCode *code, PartScalar first, PartScalar end) {
  PartScalar step = partCodeInt(code, 1), index = {newName(code), PartInt64};
  LINE(code, "scf.for %s = %s to %s step %s : i64 {\n", index.name, first.name,
       end.name, step.name);
  return index;
}

PartScalar partCodeFor(PartCode *code, PartScalar first, PartScalar end) {
  PART_PUSH(&code->torch->arena, &code->openBraces, 1);
  return openLoop(code, first, end);
}

PartPlace partCodeForEach(PartCode *code, const PartInts *shape) {
  PartPlace place = {0};
  PartScalar zero = partCodeInt(code, 0);
  int loops = 0;
  for (int i = 0; i < shape->count; ++i) {
    loops += shape->items[i] != 1;
    place.at[i] =
        shape->items[i] == 1
            ? zero
            : openLoop(code, zero, partCodeInt(code, shape->items[i]));
  }
  PART_PUSH(&code->torch->arena, &code->openBraces, loops);
  return place;
}

void partCodeIf(PartCode *code, PartScalar condition) {
  PART_PUSH(&code->torch->arena, &code->openBraces, 1);
  LINE(code, "scf.if %s {\n", condition.name);
}

void partCodeEnd(PartCode *code) {
  for (int i = PART_POP(&code->openBraces); i; --i)
    LINE(code, "}\n");
}

// Scalars

PartScalar partCodeInt(PartCode *code, int64_t value) {
  return define(code, PartInt64, "arith.constant %" PRId64 " : i64", value);
}

PartScalar partCodeNumber(PartCode *code, PartDtype dtype, double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return partCodeConvert(
      code,
      define(code, PartFloat64, "arith.constant 0x%016" PRIX64 " : f64", bits),
      dtype);
}

static PartScalar buildCast(PartCode *code, const char *name, PartScalar value,
                            PartDtype dtype) {
  return define(code, dtype, "arith.%s %s : %s to %s", name, value.name,
                partSignlessName(value.dtype), partSignlessName(dtype));
}

PartScalar partCodeConvert(PartCode *code, PartScalar value, PartDtype dtype) {
  if (value.dtype == dtype)
    return value;
  if (dtype == PartBool) {
    bool isFloat = partIsFloat(value.dtype);
    PartScalar zero =
        define(code, value.dtype, "arith.constant %s : %s",
               isFloat ? "0.0" : "0", partSignlessName(value.dtype));
    return define(code, PartBool, "arith.%s, %s, %s : %s",
                  isFloat ? "cmpf une" : "cmpi ne", value.name, zero.name,
                  partSignlessName(value.dtype));
  }
  if (!partIsFloat(value.dtype) && partIsFloat(dtype))
    return buildCast(code, isUnsigned(value.dtype) ? "uitofp" : "sitofp", value,
                     dtype);
  // A float goes to a narrow integer as in PyTorch: it wraps around.
  if (partIsFloat(value.dtype) && !partIsFloat(dtype))
    value = buildCast(code, "fptosi", value, PartInt64);
  if (partIsFloat(dtype) && bitsOf(value.dtype) == bitsOf(dtype))
    value = buildCast(code, "extf", value, PartFloat32);
  if (bitsOf(value.dtype) == bitsOf(dtype))
    return (PartScalar){value.name, dtype};
  if (bitsOf(value.dtype) > bitsOf(dtype))
    return buildCast(code, partIsFloat(dtype) ? "truncf" : "trunci", value,
                     dtype);
  return buildCast(code,
                   partIsFloat(dtype)        ? "extf"
                   : isUnsigned(value.dtype) ? "extui"
                                             : "extsi",
                   value, dtype);
}

static const struct {
  const char *operator, *forFloat, *forSigned, *forUnsigned;
} Operators[] = {
    {"+", "addf", "addi", "addi"},
    {"-", "subf", "subi", "subi"},
    {"*", "mulf", "muli", "muli"},
    {"/", "divf", "divsi", "divui"},
    {"%", "remf", "remsi", "remui"},
    {"min", "minimumf", "minsi", "minui"},
    {"max", "maximumf", "maxsi", "maxui"},
    {"&", NULL, "andi", "andi"},
    {"|", NULL, "ori", "ori"},
    {"^", NULL, "xori", "xori"},
    {"<<", NULL, "shli", "shli"},
    {">>", NULL, "shrsi", "shrui"},
    {"==", "cmpf oeq,", "cmpi eq,", "cmpi eq,"},
    {"!=", "cmpf une,", "cmpi ne,", "cmpi ne,"},
    {"<", "cmpf olt,", "cmpi slt,", "cmpi ult,"},
    {"<=", "cmpf ole,", "cmpi sle,", "cmpi ule,"},
    {">", "cmpf ogt,", "cmpi sgt,", "cmpi ugt,"},
    {">=", "cmpf oge,", "cmpi sge,", "cmpi uge,"},
};

PartScalar partCodeApply(PartCode *code, PartScalar a, const char *operator,
                         PartScalar b) {
  if (a.dtype == PartBool && strcmp(operator, "+") == 0)
    operator = "|";
  const char *name = NULL;
  for (size_t i = 0; i < PART_COUNT(Operators); ++i)
    if (strcmp(operator, Operators[i].operator) == 0)
      name = partIsFloat(a.dtype)  ? Operators[i].forFloat
             : isUnsigned(a.dtype) ? Operators[i].forUnsigned
                                   : Operators[i].forSigned;
  if (!name) {
    code->isBroken = true;
    return a;
  }
  b = partCodeConvert(code, b, a.dtype);
  return define(code, partStartsWith(partRef(name), "cmp") ? PartBool : a.dtype,
                "arith.%s %s, %s : %s", name, a.name, b.name,
                partSignlessName(a.dtype));
}

PartScalar partCodeApplyInt(PartCode *code, PartScalar a, const char *operator,
                            int64_t b) {
  return partCodeApply(code, a, operator, partCodeInt(code, b));
}

PartScalar partCodeAffine(PartCode *code, PartScalar a, int64_t factor,
                          PartScalar b) {
  return partCodeApply(code, partCodeApplyInt(code, a, "*", factor), "+", b);
}

PartScalar partCodeMath(PartCode *code, const char *name, PartScalar a,
                        const PartScalar *b) {
  const char *second = b ? partCodeConvert(code, *b, a.dtype).name : "";
  return define(code, a.dtype, "math.%s %s%s%s : %s", name, a.name,
                b ? ", " : "", second, partSignlessName(a.dtype));
}

PartScalar partCodeSelect(PartCode *code, PartScalar condition, PartScalar a,
                          PartScalar b) {
  condition = partCodeConvert(code, condition, PartBool);
  b = partCodeConvert(code, b, a.dtype);
  return define(code, a.dtype, "arith.select %s, %s, %s : %s", condition.name,
                a.name, b.name, partSignlessName(a.dtype));
}

PartScalar partCodeIsNaN(PartCode *code, PartScalar value) {
  return partCodeApply(code, value, "!=", value);
}

void partCodeAssert(PartCode *code, PartScalar condition, const char *message) {
  condition = partCodeConvert(code, condition, PartBool);
  LINE(code, "cf.assert %s, \"", condition.name);
  for (; *message; ++message)
    LINE(code, "\\%02X", (unsigned char)*message);
  LINE(code, "\"\n");
}

PartScalar partCodeIndex(PartCode *code, PartScalar index, int64_t size,
                         bool wraps) {
  code->isBroken = code->isBroken || partIsFloat(index.dtype);
  index = partCodeConvert(code, index, PartInt64);
  if (wraps) {
    PartScalar isNegative = partCodeApplyInt(code, index, "<", 0);
    index = partCodeSelect(code, isNegative,
                           partCodeApplyInt(code, index, "+", size), index);
  }
  partCodeAssert(
      code,
      partCodeApplyInt(code, (PartScalar){index.name, PartUInt64}, "<", size),
      partFormat(&code->torch->arena,
                 "an index is out of range for a dimension of size %" PRId64,
                 size));
  return index;
}

// The function

static MlirWalkResult setLocation(MlirOperation op, void *location) {
  mlirOperationSetLocation(op, *(MlirLocation *)location);
  return MlirWalkResultAdvance;
}

MlirOperation partCodeFinish(PartCode *code, const char *name) {
  PartText text = {.arena = &code->torch->arena}, types = text, values = text;
  partTextPrintf(&text, "func.func private @%s(", name);
  for (size_t i = 0; i < code->inputs.count; ++i) {
    PartStorage input = describe(code, code->inputs.items[i]);
    partTextPrintf(&text, "%s%%in%zu: %s", i ? ", " : "", i,
                   shapedType(code, "tensor", &input));
  }
  for (size_t i = 0; i < code->results.count; ++i) {
    const PartStorage *result = &code->results.items[i];
    if (partIsEmpty(result))
      continue;
    const char *type = shapedType(code, "tensor", result);
    PartScalar tensor =
        define(code, result->dtype,
               "bufferization.to_tensor %s restrict writable : %s to %s",
               result->name, result->type, type);
    partTextPrintf(&types, "%s%s", types.length ? ", " : "", type);
    partTextPrintf(&values, "%s%s", values.length ? ", " : "", tensor.name);
  }
  if (code->isBroken ||
      (intptr_t)code->results.count != mlirOperationGetNumResults(code->op))
    return (MlirOperation){0};
  partTextPrintf(&text,
                 ") -> (%s) attributes {no_inline} {\n%s%sreturn %s%s%s\n}",
                 partTextRef(&types).data, partTextRef(&code->buffers).data,
                 partTextRef(&code->body).data, partTextRef(&values).data,
                 types.length ? " : " : "", partTextRef(&types).data);
  MlirOperation function = mlirOperationCreateParse(
      code->torch->context, partTextRef(&text), partRef(name));
  MlirLocation location = mlirOperationGetLocation(code->op);
  if (function.ptr)
    mlirOperationWalk(function, setLocation, &location, MlirWalkPreOrder);
  return function;
}
