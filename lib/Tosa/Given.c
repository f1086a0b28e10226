// Checks an op that the input has in TOSA already. Unlike one that a lowering
// builds, it may be anything that the dialect can spell.
#include "Tosa/Given.h"

#include "Torch/Semantics/TosaSchema.h"

static void checkType(PartLowering *l, MlirValue value) {
  const PartType *type = partTypeOf(l->torch, value);
  if (!partIsTensor(type))
    return;
  const char *element =
      partTypeText(&l->arena, mlirShapedTypeGetElementType(type->type));
  if (partStartsWith(partRef(element), "!quant."))
    partTosaRefuse(l, PartReasonDtype,
                   "it has a quantized type, and TOSA has only the integers "
                   "that store one; run --strip-quantized-types first");
  else if (!partTosaNumberOf(partRef(element), partTosaTypes) ||
           !partElementBytes(type))
    partTosaRefuse(l, PartReasonDtype, "a .tosa file cannot hold %s", element);
}

static void checkRounding(PartLowering *l, MlirOperation op) {
  static const struct {
    const char *mode, *token;
    unsigned feature;
  } Modes[] = {{"DOUBLE_ROUND", "doubleround", PartTosaDoubleRound},
               {"INEXACT_ROUND", "inexactround", PartTosaInexactRound}};
  for (size_t i = 0; i < PART_COUNT(Modes); ++i)
    if (partTosaModeIs(op, "rounding_mode", Modes[i].mode) &&
        !partTosaHas(l->spec, Modes[i].feature))
      partTosaRefuse(l, PartReasonArgument,
                     "it rounds by %s, which %s lacks; if the device has it, "
                     "add +%s to tosa-spec",
                     Modes[i].mode, l->spec->text, Modes[i].token);
}

static void checkAlone(PartLowering *l, MlirOperation op) {
  MlirStringRef name = partOpName(op);
  if (partStartsWith(name, "tosa.variable"))
    partTosaRefuse(l, PartReasonSideEffect,
                   "it touches a variable, which the host keeps for all "
                   "partitions");
  else if (!partConsume(&name, "tosa.") ||
           (!partTosaNumberOf(name, partTosaOps) && !partEquals(name, "yield")))
    partTosaRefuse(l, PartReasonUnsupportedOp, "a .tosa file cannot hold %.*s",
                   PART_SLICE(partOpName(op)));
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i)
    checkType(l, partOperand(op, i));
  for (intptr_t i = 0; partResult(op, i).ptr; ++i)
    checkType(l, partResult(op, i));
  checkRounding(l, op);
}

void partTosaCheckGiven(PartLowering *l, MlirOperation op) {
  for (MlirOperation at = op; at.ptr; at = partNextOp(op, at))
    checkAlone(l, at);
  PartText why = {.arena = &l->arena};
  if (!PART_FAILED(l) && partTosaCheck(l, op) &&
      !partTosaRulesValidate(l->rules, op, partTextCallback, &why))
    partTosaRefuse(l, PartReasonArgument, "%s does not allow it: %s",
                   l->spec->text, partTextRef(&why).data);
}
