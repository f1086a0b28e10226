// Elementwise ops and assertions.
#include "Runner/Host/Rows.h"

// An op of the math dialect or, for a `name` that is no word, an operator.
static bool writeMath(PartCode *code, const char *name) {
  PartStorage result = partCodeResult(code);
  PartPlace place = partCodeForEach(code, &result.shape);
  PartDtype dtype = partWorkingDtype(result.dtype);
  PartScalar operands[2];
  int count = partOperand(code->op, 1).ptr ? 2 : 1;
  for (int i = 0; i < count; ++i)
    operands[i] = partCodeConvert(
        code,
        partCodeOperand(code, partOperand(code->op, i), &result.shape, &place),
        dtype);
  bool isBinary = partIsOneOf(partRef(name), "% atan2 copysign powf");
  if (isBinary != (count == 2) || (name[0] != '%' && !partIsFloat(dtype)))
    return false;
  partCodeStore(code, &result, &place,
                name[0] == '%'
                    ? partCodeApply(code, operands[0], name, operands[1])
                    : partCodeMath(code, name, operands[0],
                                   isBinary ? &operands[1] : NULL));
  partCodeEnd(code);
  return true;
}

static bool writeAssertion(PartCode *code, const char *detail) {
  (void)detail;
  PartStorage self = partCodeNamed(code, "self");
  MlirStringRef message =
      partConstantString(partCodeArgument(code, "assert_msg"));
  PartPlace place = partCodeForEach(code, &self.shape);
  partCodeAssert(code, partCodeLoad(code, &self, &place),
                 message.data
                     ? partFormat(&code->torch->arena, "assertion failed: %.*s",
                                  PART_SLICE(message))
                     : "assertion failed");
  partCodeEnd(code);
  return true;
}

static bool writeMetadataAssertion(PartCode *code, const char *detail) {
  (void)detail;
  const PartType *type = partTypeOf(code->torch, partOperand(code->op, 0));
  PartInts shape = partShapeOf(type), wanted;
  int64_t dtype = 0;
  bool holds = (!partConstantInts(partCodeArgument(code, "size"), &wanted) ||
                partSameShape(&shape, &wanted)) &&
               (!partConstantInt(partCodeArgument(code, "dtype"), &dtype) ||
                partDtypeFromScalarType(dtype) == type->dtype);
  partCodeAssert(code, partCodeInt(code, holds),
                 "assertion failed: a tensor has another shape or dtype");
  return true;
}

const PartHostRow partHostPointwiseRows[] = {
    {"aten.erfc.default", writeMath, "erfc"},
    {"aten.atan2.default", writeMath, "atan2"},
    {"aten.copysign.Tensor aten.copysign.Scalar", writeMath, "copysign"},
    {"aten.pow.Tensor_Tensor aten.pow.Tensor_Scalar aten.pow.Scalar", writeMath,
     "powf"},
    {"aten.fmod.Tensor aten.fmod.Scalar", writeMath, "%"},
    {"aten._assert_async.default aten._assert_async.msg", writeAssertion, NULL},
    {"aten._assert_tensor_metadata.default", writeMetadataAssertion, NULL},
    {0},
};
