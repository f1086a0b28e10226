// The ops of the stand-in dialects: their syntax, and the checks that let the
// rest of the project read them without checking again.
#include "Torch/Dialect/Dialect.h"

#include "Torch/Dialect/Effects.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define ANY PartAnyCount
#define SHARED_SYNTAX " <operands><attrs> : <signature>"
#define YIELD_SYNTAX "<attrs> <operands> <:types>"

static bool fail(MlirOperation op, const char *problem) {
  return partError(mlirOperationGetLocation(op), "'%.*s' %s",
                   PART_SLICE(partOpName(op)), problem);
}

static bool hasType(MlirValue value, const char *name) {
  MlirType type = mlirValueGetType(value);
  return mlirTypeIsAOpaque(type) &&
         partEquals(mlirOpaqueTypeGetData(type), name);
}

static bool isInt64(MlirAttribute value) {
  if (!mlirAttributeIsAInteger(value))
    return false;
  MlirType type = mlirAttributeGetType(value);
  return mlirTypeIsAInteger(type) && mlirIntegerTypeIsSignless(type) &&
         mlirIntegerTypeGetWidth(type) == 64;
}

static bool isFloat64(MlirAttribute value) {
  return mlirAttributeIsAFloat(value) &&
         mlirTypeIsAF64(mlirAttributeGetType(value));
}

static bool verifyConstant(MlirOperation op) {
  static const struct {
    const char *op, *type;
    bool (*isValue)(MlirAttribute);
  } Constants[] = {
      {"torch.constant.int", "int", isInt64},
      {"torch.constant.bool", "bool", mlirAttributeIsABool},
      {"torch.constant.float", "float", isFloat64},
      {"torch.constant.none", "none", NULL},
      {"torch.constant.str", "str", mlirAttributeIsAString},
      {"torch.constant.device", "Device", mlirAttributeIsAString},
  };
  size_t i = 0;
  while (!partOpIs(op, Constants[i].op))
    ++i;
  bool isValid = hasType(partResult(op, 0), Constants[i].type) &&
                 (!Constants[i].isValue ||
                  Constants[i].isValue(partGetAttribute(op, "value")));
  return isValid || fail(op, "has a value or a result of the wrong type");
}

static bool verifyLiteral(MlirOperation op) {
  MlirAttribute value = partGetAttribute(op, "value");
  if (!mlirAttributeIsAElements(value))
    return fail(op, "must hold a tensor");
  PartTorch torch = partTorchCreate(op);
  const PartType *held = partTypeInfo(&torch, mlirAttributeGetType(value));
  const PartType *given = partTypeOf(&torch, partResult(op, 0));
  bool agree =
      partIsTensor(given) && held->dtype == given->dtype &&
      held->rank == given->rank &&
      (held->rank <= 0 || memcmp(held->sizes, given->sizes,
                                 sizeof(int64_t) * (size_t)held->rank) == 0);
  partTorchDestroy(&torch);
  return agree || fail(op, "holds a tensor of another shape or dtype than its "
                           "result");
}

static bool verifyNamed(MlirOperation op) {
  return mlirAttributeIsAString(partGetAttribute(op, "name")) ||
         fail(op, "needs a string for its name");
}

static bool verifyBinding(MlirOperation op) {
  MlirAttribute map = partGetAttribute(op, "shape_expressions");
  return (mlirAttributeIsAAffineMap(map) &&
          mlirAffineMapGetNumSymbols(mlirAffineMapAttrGetValue(map)) + 1 ==
              mlirOperationGetNumOperands(op)) ||
         fail(op, "needs a tensor, an affine map and each of its symbols");
}

// Whether the operands of `from`, less the first few, can be results of `op`.
static bool feedsResults(MlirOperation from, intptr_t skipped,
                         MlirOperation op) {
  intptr_t count = mlirOperationGetNumResults(op);
  if (mlirOperationGetNumOperands(from) != count + skipped)
    return false;
  for (intptr_t i = 0; i < count; ++i)
    if (!mlirTypeEqual(mlirValueGetType(partOperand(from, skipped + i)),
                       mlirValueGetType(partResult(op, i))))
      return false;
  return true;
}

// The block of a region that has only one, if it ends in `terminator`.
static MlirBlock soleBlock(MlirOperation op, intptr_t region,
                           const char *terminator) {
  MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
  bool isValid = block.ptr && !mlirBlockGetNextInRegion(block).ptr &&
                 partOpIs(mlirBlockGetTerminator(block), terminator);
  return isValid ? block : (MlirBlock){0};
}

static bool verifyIf(MlirOperation op) {
  if (!hasType(partOperand(op, 0), "bool"))
    return fail(op, "needs a !torch.bool for its condition");
  for (intptr_t region = 0; region < 2; ++region) {
    MlirBlock block = soleBlock(op, region, "torch.prim.If.yield");
    if (!block.ptr || mlirBlockGetNumArguments(block) ||
        !feedsResults(mlirBlockGetTerminator(block), 0, op))
      return fail(op, "needs two branches that each yield its result types");
  }
  return true;
}

static bool verifyLoop(MlirOperation op) {
  MlirBlock body = soleBlock(op, 0, "torch.prim.Loop.condition");
  if (!feedsResults(op, 2, op) || !hasType(partOperand(op, 0), "int") ||
      !hasType(partOperand(op, 1), "bool"))
    return fail(op, "needs a trip count, a condition and a first value of each "
                    "result");
  if (!body.ptr ||
      mlirBlockGetNumArguments(body) != mlirOperationGetNumResults(op) + 1 ||
      !feedsResults(mlirBlockGetTerminator(body), 1, op))
    return fail(op, "needs a body that takes a counter and each result, and "
                    "gives a condition and each result");
  return true;
}

// clang-format off
static const PartOpSpec OwnSyntaxOps[] = {
  {"torch.constant.none", "<attrs><result:!torch.none>", 0, 1, 0, .verify = verifyConstant},
  {"torch.constant.int", " <$value:i64><attrs><result:!torch.int>", 0, 1, 0, {"value"}, .verify = verifyConstant},
  {"torch.constant.float", " <$value:f64><attrs><result:!torch.float>", 0, 1, 0, {"value"}, .verify = verifyConstant},
  {"torch.constant.bool", " <$value:i1><attrs><result:!torch.bool>", 0, 1, 0, {"value"}, .verify = verifyConstant},
  {"torch.constant.str", " <$value><attrs><result:!torch.str>", 0, 1, 0, {"value"}, .verify = verifyConstant},
  {"torch.constant.device", " <$value><attrs><result:!torch.Device>", 0, 1, 0, {"value"}, .verify = verifyConstant},
  {"torch.constant.number", NULL, 0, 1, 0, .attributes = {"value"}},
  {"torch.vtensor.literal", "(<$value:typed>)<attrs> : <results>", 0, 1, 0, {"value"}, .verify = verifyLiteral},
  {"torch.tensor.literal", "(<$value:typed>)<attrs> : <results>", 0, 1, 0, .attributes = {"value"}},
  {"torch.operator", " <$name>(<operands>)<attrs> : <function> <regions>", ANY, ANY, ANY, {"name"}, .verify = verifyNamed},
  {"torch.operator_terminator", " <operands><attrs> : <types>", ANY, 0, 0, .terminates = "torch.operator"},
  {"torch.prim.ListConstruct", " <operands><attrs> : <function>", ANY, 1, .regions = 0},
  {"torch.prim.ListUnpack", SHARED_SYNTAX, 1, ANY, .regions = 0},
  {"torch.prim.TupleConstruct", " <operands><attrs> : <types> -> <results>", ANY, 1, .regions = 0},
  {"torch.prim.TupleUnpack", SHARED_SYNTAX, 1, ANY, .regions = 0},
  {"torch.prim.DictConstruct", " keys(<operands/2> <:types>) values(<operands> <:types>)<attrs> -> <results>", ANY, 1, .regions = 0},
  {"torch.prim.If", " <operand:!torch.bool> <arrow> <region> else <region><attrs>", 1, ANY, 2, .hasEffectsOfItsRegions = true, .verify = verifyIf},
  {"torch.prim.If.yield", YIELD_SYNTAX, ANY, 0, 0, .terminates = "torch.prim.If"},
  {"torch.prim.Loop", " <operand>, <operand>, init(<operands>) <region><attrs> : <function>", ANY, ANY, 1, .hasEffectsOfItsRegions = true, .verify = verifyLoop},
  {"torch.prim.Loop.condition", " <operand:!torch.bool>, iter(<operands> <:types>)<attrs>", ANY, 0, 0, .terminates = "torch.prim.Loop"},
  {"torch.prim.Print", "(<operands>)<attrs> : <types>", ANY, 0, .regions = 0},
  {"torch.prim.tolist", "(<operands>)<attrs> : <signature>", ANY, ANY, .regions = 0},
  {"torch.aten.format", "(<operands>)<attrs> : <signature>", ANY, 1, .regions = 0},
  {"torch.derefine", " <operand><attrs> : <types> to <results>", 1, 1, .regions = 0},
  {"torch.tensor_static_info_cast", " <operand><attrs> : <types> to <results>", 1, 1, .regions = 0},
  {"torch.copy.to_tensor", " <operand:implied><attrs> : <results>", 1, 1, .regions = 0},
  {"torch.copy.to_vtensor", " <operand:implied><attrs> : <results>", 1, 1, .regions = 0},
  {"torch.overwrite.tensor.contents", " <operand> overwrites <operand><attrs> : <types>", 2, 0, .regions = 0},
  {"torch.runtime.assert", " <operand:!torch.bool>, <$message><attrs>", 1, 0, 0, .attributes = {"message"}},
  {"torch.symbolic_int", " <$symbol_name> {min_val = <$min_val:i64>, max_val = <$max_val:i64>}<attrs> : <results>", 0, 1, 0, .attributes = {"max_val", "min_val", "symbol_name"}},
  {"torch.bind_symbolic_shape", " <operand>, [<operands:!torch.int>], <$shape_expressions:map><attrs> : <types>", ANY, 0, 0, {"shape_expressions"}, .verify = verifyBinding},
  {"torch.linear_params.create", " <operands><attrs> : <types><result:!torch.LinearParams>", ANY, 1, .regions = 0},
  {"torch.hop_flex_attention", SHARED_SYNTAX, ANY, ANY, .regions = 0},
  {"torch.promote_dtypes", " <operands><attrs> : <function>", 2, 1, .regions = 0},
  {"torch.shape.calculate", " <region> shapes <region><attrs> : <results>", 0, ANY, .regions = 2},
  {"torch.shape.calculate.yield", YIELD_SYNTAX, ANY, 0, 0, .terminates = "torch.shape.calculate"},
  {"torch.shape.calculate.yield.shapes", YIELD_SYNTAX, ANY, 0, 0, .terminates = "torch.shape.calculate"},
  {"torch.dtype.calculate", " <region> dtypes <region><attrs> : <results>", 0, ANY, .regions = 2},
  {"torch.dtype.calculate.yield", YIELD_SYNTAX, ANY, 0, 0, .terminates = "torch.dtype.calculate"},
  {"torch.dtype.calculate.yield.dtypes", YIELD_SYNTAX, ANY, 0, 0, .terminates = "torch.dtype.calculate"},
};

static const PartOpSpec ConversionOps[] = {
  {"torch_c.to_builtin_tensor", SHARED_SYNTAX, 1, 1, .regions = 0},
  {"torch_c.from_builtin_tensor", SHARED_SYNTAX, 1, 1, .regions = 0},
  {"torch_c.to_i1", " <operand:!torch.bool><attrs><result:i1>", 1, 1, .regions = 0},
  {"torch_c.from_i1", " <operand:i1><attrs><result:!torch.bool>", 1, 1, .regions = 0},
  {"torch_c.to_i64", " <operand:!torch.int><attrs><result:i64>", 1, 1, .regions = 0},
  {"torch_c.from_i64", " <operand:i64><attrs><result:!torch.int>", 1, 1, .regions = 0},
  {"torch_c.to_f64", " <operand:!torch.float><attrs><result:f64>", 1, 1, .regions = 0},
  {"torch_c.from_f64", " <operand:f64><attrs><result:!torch.float>", 1, 1, .regions = 0},
  {"torch_c.generator_to_i64", " <operand:!torch.Generator><attrs><result:i64>", 1, 1, .regions = 0},
  {"torch_c.i64_to_generator", " <operand:i64><attrs><result:!torch.Generator>", 1, 1, .regions = 0},
  {"torch_c.get_next_seed", "<attrs> : <function>", 0, 1, .regions = 0},
};
// clang-format on

// These are described only to be refused, in bytecode and the generic form too.
static const char *const ObjectOps[] = {
    "torch.attr",
    "torch.class_type",
    "torch.global_slot",
    "torch.global_slot.get",
    "torch.global_slot.module_initializer",
    "torch.global_slot.set",
    "torch.initialize.global_slots",
    "torch.method",
    "torch.nn_module",
    "torch.prim.CallMethod",
    "torch.prim.GetAttr",
    "torch.prim.Load",
    "torch.prim.SetAttr",
    "torch.prim.Store",
    "torch.slot",
};
static const char ObjectOpRefusal[] =
    "belongs to a TorchScript object, which is not a graph yet; run "
    "torch-mlir-opt --torchscript-module-to-torch-backend-pipeline first";

typedef struct SharedSyntaxOp {
  const char *name;
  int operands, results;
} SharedSyntaxOp;

// Sorted by name.
static const SharedSyntaxOp SharedSyntaxOps[] = {
#define OP(...) {__VA_ARGS__},
#include "Torch/Dialect/DialectOps.inc"
};

static int compareName(const void *name, const void *op) {
  return partCompare(*(const MlirStringRef *)name,
                     partRef(((const SharedSyntaxOp *)op)->name));
}

bool partDialectDefines(MlirStringRef mlirName, intptr_t operands,
                        intptr_t results) {
  const SharedSyntaxOp *op =
      bsearch(&mlirName, SharedSyntaxOps, PART_COUNT(SharedSyntaxOps),
              sizeof(*op), compareName);
  return op && op->operands == operands && op->results == results;
}

// The operands of an ATen op are not counted: PyTorch adds arguments, and a
// file from another release of torch-mlir has the ones of its day.
static bool describeTorchOp(size_t index, PartOpSpec *out) {
  if (index < PART_COUNT(OwnSyntaxOps)) {
    *out = OwnSyntaxOps[index];
    return true;
  }
  index -= PART_COUNT(OwnSyntaxOps);
  if (index < PART_COUNT(ObjectOps)) {
    *out = (PartOpSpec){ObjectOps[index], .refusal = ObjectOpRefusal};
    return true;
  }
  index -= PART_COUNT(ObjectOps);
  if (index >= PART_COUNT(SharedSyntaxOps))
    return false;
  const SharedSyntaxOp *op = &SharedSyntaxOps[index];
  *out = (PartOpSpec){op->name, SHARED_SYNTAX, ANY, op->results, .regions = 0};
  return true;
}

static bool describeConversionOp(size_t index, PartOpSpec *out) {
  if (index < PART_COUNT(ConversionOps))
    *out = ConversionOps[index];
  return index < PART_COUNT(ConversionOps);
}

// torch-mlir rounds to six digits and pads to seven, and a name may have no
// `+`.
static void nameFloat(double number, char *buffer, size_t size) {
  char digits[32];
  (void)snprintf(digits, sizeof(digits), "%.5e", number);
  MlirStringRef exponent = partRef(digits);
  MlirStringRef mantissa = partSplit(&exponent, 'e');
  partConsume(&exponent, "+");
  if (exponent.length)
    (void)snprintf(buffer, size, "float%.*s0e%s", PART_SLICE(mantissa),
                   exponent.data);
  else
    (void)snprintf(buffer, size, "float%s",
                   isnan(number) ? "NaN"
                   : number < 0  ? "-Inf"
                                 : "Inf");
}

static void nameResult(MlirOperation op, char *buffer, size_t size) {
  MlirStringRef kind = partOpName(op);
  if (!partConsume(&kind, "torch.constant."))
    return;
  MlirValue result = partResult(op, 0);
  int64_t integer = 0;
  bool truth = false;
  double number = 0;
  if (partConstantInt(result, &integer)) {
    (void)snprintf(buffer, size, "int%" PRId64, integer);
  } else if (partConstantBool(result, &truth)) {
    (void)snprintf(buffer, size, "%s", truth ? "true" : "false");
  } else if (partConstantNumber(result, &number)) {
    nameFloat(number, buffer, size);
  } else {
    if (partEquals(kind, "device"))
      kind = partStringValue(partGetAttribute(op, "value"));
    (void)snprintf(buffer, size, "%.*s", PART_SLICE(kind));
  }
}

void partInsertTorchDialects(MlirDialectRegistry registry) {
  static const PartDialectSpec Torch = {
      .name = "torch",
      .describeOp = describeTorchOp,
      .fallbackSyntax = SHARED_SYNTAX,
      .effectOf = partStandInEffect,
      .nameResult = nameResult,
      .spellType = partSpellTorchType,
      .impliedOperandType = partOtherTensorKind,
  };
  static const PartDialectSpec Conversions = {
      .name = "torch_c",
      .describeOp = describeConversionOp,
      .fallbackSyntax = SHARED_SYNTAX,
      .effectOf = partStandInEffect,
  };
  partBridgeInsertDialect(registry, &Torch);
  partBridgeInsertDialect(registry, &Conversions);
}
