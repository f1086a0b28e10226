// Elementwise ops and assertions.
#include "Runner/Host/Rows.h"

// An op of the math dialect.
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
  bool isBinary = partIsOneOf(partRef(name), "atan2 copysign");
  if (isBinary != (count == 2) || !partIsFloat(dtype))
    return false;
  partCodeStore(
      code, &result, &place,
      partCodeMath(code, name, operands[0], isBinary ? &operands[1] : NULL));
  partCodeEnd(code);
  return true;
}

// Squares and multiplies. A negative exponent leaves something only of 1 and
// -1.
static bool writeIntegerPower(PartCode *code, const char *detail) {
  (void)detail;
  PartStorage result = partCodeResult(code);
  PartPlace place = partCodeForEach(code, &result.shape);
  PartScalar operands[2], one = partCodeInt(code, 1);
  for (int i = 0; i < 2; ++i) {
    operands[i] =
        partCodeOperand(code, partOperand(code->op, i), &result.shape, &place);
    operands[i] = partCodeConvert(
        code, partCodeConvert(code, operands[i], result.dtype), PartInt64);
  }
  PartScalar base = operands[0], exponent = operands[1];
  PartStorage power = partCodeVariable(code, one);
  PartScalar bit =
      partCodeFor(code, partCodeInt(code, 0), partCodeInt(code, 64));
  PartScalar isSet =
      partCodeApplyInt(code, partCodeApply(code, exponent, "<<", bit), "<", 0);
  PartScalar held = partCodeLoad(code, &power, NULL);
  held = partCodeApply(code, held, "*", held);
  partCodeStore(
      code, &power, NULL,
      partCodeApply(code, held, "*", partCodeSelect(code, isSet, base, one)));
  partCodeEnd(code);
  PartScalar stays = partCodeApplyInt(code, exponent, ">=", 0);
  for (int unit = -1; unit <= 1; unit += 2)
    stays = partCodeApply(code, stays, "|",
                          partCodeApplyInt(code, base, "==", unit));
  partCodeStore(
      code, &result, &place,
      partCodeApply(code, partCodeLoad(code, &power, NULL), "*", stays));
  partCodeEnd(code);
  return !partIsFloat(result.dtype);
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
    {"aten.pow.Tensor_Tensor aten.pow.Tensor_Scalar aten.pow.Scalar",
     writeIntegerPower, NULL},
    {"aten._assert_async.default aten._assert_async.msg", writeAssertion, NULL},
    {"aten._assert_tensor_metadata.default", writeMetadataAssertion, NULL},
    {0},
};
