// Other forms of ops that the input has in TOSA, where the backend refuses
// them.
#include "Torch/Dialect/Builder.h"
#include "Torch/Ops/Sizes.h"
#include "Transforms/Optimize/Pattern.h"
#include "Transforms/Optimize/Simplify.h"

typedef struct Form {
  PartMatch match;
  PartBuilder builder;
  PartPointerMap narrowed;
} Form;

// Builds `op` again, with another first operand unless `first` is null, and
// with the shape of `shaped` and the element type of `typed`.
static MlirOperation copyOf(Form *form, MlirOperation op, MlirValue first,
                            MlirValue shaped, MlirValue typed) {
  PartInts shape = partShapeOf(partTypeOf(form->match.torch, shaped));
  MlirOperation copy = mlirOperationClone(op);
  if (first.ptr)
    mlirOperationSetOperand(copy, 0, first);
  mlirValueSetType(partResult(copy, 0),
                   partBuiltinTensorType(&shape, mlirShapedTypeGetElementType(
                                                     mlirValueGetType(typed))));
  partBuilderInsert(&form->builder, copy);
  return copy;
}

// A rescale keeps the order of its elements, so their maximum can be found
// before it, among fewer bits. TFLite's softmax begins that way.
static MlirValue reduceFirst(Form *form, MlirValue result) {
  MlirOperation rescale = form->match.ops[1];
  MlirValue x = partMatched(&form->match, 'x');
  for (MlirStringRef rest =
           partRef("per_channel input_unsigned output_unsigned");
       rest.length;)
    if (mlirBoolAttrGetValue(
            mlirOperationGetAttributeByName(rescale, partSplit(&rest, ' '))))
      return (MlirValue){0};
  x = partResult(copyOf(form, form->match.ops[0], x, result, x), 0);
  return partResult(copyOf(form, rescale, x, result, result), 0);
}

// Returns `value` as computed in f32, or null.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the pattern.
static MlirValue inF32(Form *form, MlirValue value) {
  PartTorch *torch = form->match.torch;
  MlirValue x = partMatched(&form->match, 'x');
  MlirOperation op = partDefiningOp(value);
  MlirValue known = {partPointerMapGet(&form->narrowed, value.ptr).constant};
  if (known.ptr || partTypeOf(torch, value)->dtype != PartFloat64)
    return known.ptr ? known : value;
  if (partOpIs(op, "tosa.cast"))
    return partTypeOf(torch, x)->dtype == PartFloat32 ? x : (MlirValue){0};
  MlirValue operands[] = {inF32(form, partOperand(op, 0)),
                          inF32(form, partOperand(op, 1))};
  MlirAttribute values = partGetAttribute(op, "values");
  if (values.ptr
          ? !mlirAttributeIsADenseElements(values) ||
                !mlirDenseElementsAttrIsSplat(values)
          : !operands[0].ptr || (partOperand(op, 1).ptr && !operands[1].ptr))
    return (MlirValue){0};
  MlirOperation copy = copyOf(form, op, operands[0], value, x);
  if (operands[1].ptr)
    mlirOperationSetOperand(copy, 1, operands[1]);
  if (values.ptr)
    partSetAttribute(
        copy, "values",
        mlirDenseElementsAttrFloatSplatGet(
            mlirValueGetType(partResult(copy, 0)),
            (float)mlirDenseElementsAttrGetDoubleSplatValue(values)));
  partPointerMapAt(&torch->arena, &form->narrowed, value.ptr)->constant =
      partResult(copy, 0).ptr;
  return partResult(copy, 0);
}

// torch-mlir takes a variance of f32 in f64, which TOSA does not have.
static MlirValue variance(Form *form, MlirValue result) {
  PartTorch *torch = form->match.torch;
  return partTypeOf(torch, result)->dtype == PartFloat32 &&
                 partTypeOf(torch, partMatched(&form->match, 'x'))->dtype ==
                     PartFloat32
             ? inF32(form, partOperand(form->match.ops[0], 0))
             : (MlirValue){0};
}

// It also compares with a number in f64. That is the same if f32 holds it.
static MlirValue comparison(Form *form, MlirValue result) {
  MlirValue x = partMatched(&form->match, 'x'),
            given = partMatched(&form->match, 'n');
  MlirAttribute values = partGetAttribute(partDefiningOp(given), "values");
  PartTorch *torch = form->match.torch;
  MlirValue number = partTypeOf(torch, x)->dtype == PartFloat32
                         ? inF32(form, given)
                         : (MlirValue){0};
  if (!number.ptr || number.ptr == given.ptr ||
      mlirDenseElementsAttrGetDoubleSplatValue(values) !=
          mlirDenseElementsAttrGetFloatSplatValue(
              partGetAttribute(partDefiningOp(number), "values")))
    return (MlirValue){0};
  MlirOperation copy = copyOf(form, form->match.ops[0], x, result, result);
  mlirOperationSetOperand(copy, 1, number);
  return partResult(copy, 0);
}

static const struct {
  const char *pattern;
  MlirValue (*build)(Form *form, MlirValue result);
} Forms[] = {
    {"tosa.reduce_max|tosa.reduce_min(tosa.rescale(x))", reduceFirst},
    {"tosa.cast(tosa.mul(tosa.reduce_sum(tosa.mul(c@tosa.sub(w@tosa.cast(x),"
     "tosa.mul(tosa.reduce_sum(w),tosa.const(_))),c)),tosa.const(_)))",
     variance},
    {"tosa.equal|tosa.greater*(tosa.cast(x),n@tosa.const(_))", comparison},
};

// What is built in vain is left dead, as is the op that is replaced.
static void tryForms(const PartAdvisor *advisor, MlirOperation op) {
  PartTorch *torch = advisor->torch;
  MlirValue result = partResult(op, 0);
  for (size_t i = 0; i < PART_COUNT(Forms); ++i) {
    PartOps built = {0};
    Form form = {{torch, .opCount = 0},
                 .builder = partBuilderBefore(torch, op)};
    form.builder.created = &built;
    if (!partMatch(&form.match, Forms[i].pattern, result) ||
        partTypeOf(torch, result)->rank < 0 ||
        advisor->keeps(op, advisor->userData) ||
        advisor->takes(op, advisor->userData))
      continue;
    MlirValue other = Forms[i].build(&form, result);
    if (other.ptr &&
        mlirValueGetType(other).ptr == mlirValueGetType(result).ptr &&
        partTakesAll(advisor, built.items, built.count)) {
      advisor->note(op, "replaced", advisor->userData);
      mlirValueReplaceAllUsesOfWith(result, other);
    }
  }
}

void partTryTosaForms(const PartAdvisor *advisor, MlirOperation function) {
  PART_FOR_NESTED_OPS (op, function)
    if (partStartsWith(partOpName(op), "tosa."))
      tryForms(advisor, op);
}
