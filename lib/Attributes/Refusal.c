#include "Attributes/Refusal.h"

static const struct {
  const char *code, *advice;
} Reasons[] = {
    [PartReasonUnsupportedOp] =
        {"unsupported-op",
         "Rewrite it with supported ops, move it to either end of "
         "the model, or add a backend that takes it."},
    [PartReasonDtype] = {"dtype",
                         "Cast the tensor to a type that the target has."},
    [PartReasonRank] = {"rank",
                        "Reshape so that the op sees a known, lower rank."},
    [PartReasonDynamicShape] = {"dynamic-shape", "Export with static shapes."},
    [PartReasonArgument] =
        {"argument", "Change the argument, or rewrite the op without it."},
    [PartReasonHardwareLimit] =
        {"hardware-limit", "Split the op into smaller ones, or choose a larger "
                           "target."},
    [PartReasonNotQuantized] =
        {"not-quantized", "Quantize the model with calibration=samples.npz."},
    [PartReasonBoundary] =
        {"boundary",
         "Fix the refused op next to it, or cast the value to a type "
         "that may cross."},
    [PartReasonSideEffect] =
        {"side-effect",
         "Remove the check or the mutation from the exported model."},
    [PartReasonRegion] = {"region",
                          "Fix the op inside that the message names."},
    [PartReasonSkipped] = {"skipped", "Take it off the skip list."},
    [PartReasonNoCompute] =
        {"no-compute", "Nothing is lost. It moves once its neighbours do."},
    [PartReasonTooSmall] = {"too-small",
                            "Lower min-ops, or fix the ops around it."},
    [PartReasonTooMany] =
        {"too-many",
         "Raise max-partitions, or fix the ops between partitions."},
    [PartReasonMemory] =
        {"memory",
         "Split the op into smaller ones, quantize it, or raise the budget."},
};

static const char NoSize[] =
    "No size helps. Use another op, or choose another target.";

const char *partReasonCode(PartReason reason) {
  return Reasons[(size_t)reason < PART_COUNT(Reasons) ? reason : 0].code;
}

const char *partAdviceFor(const PartRecordedRefusal *refusal) {
  // These come before the advice for a whole code. Each has patterns for the
  // code and the message.
  static const char OnCache[] =
      "On a cache or in a loop this costs little, as the host works in place. "
      "Elsewhere, rewrite it with supported ops.";
  static const char *const Cases[][3] = {
      {"dtype", "*XNNPACK*",
       "Compute in f32 or f16 if the op is costly. Small tensors of integers, "
       "such as positions, are cheap on the host."},
      {"dtype", "*TOSA-*",
       "Cast the tensor to a type that the target has, or name the extension "
       "in the spec."},
      {"rank", "*rank 5, and XNNPACK takes a batch of images",
       "Turn optimize on, which writes an op on volumes as ops on images."},
      {"rank", "*batch*", "Give the tensor a batch of one."},
      {"unsupported-op", "XNNPACK has no *while_loop*",
       "Nothing is lost. The host only repeats the body, which has its own "
       "partitions."},
      {"unsupported-op", "XNNPACK has no aten.as_strided.*", OnCache},
      {"unsupported-op", "XNNPACK has no aten.index_copy.*", OnCache},
      {"unsupported-op", "XNNPACK has no aten.select_scatter.*", OnCache},
      {"dynamic-shape", "`index` is not a constant",
       "In a loop this costs little, as the host copies one row. Elsewhere, "
       "make the index a constant."},
      {"hardware-limit", "*lacks", NoSize},
      {"hardware-limit", "Vela compiles none*", NoSize},
  };
  MlirStringRef code = refusal->code;
  for (size_t i = 0; i < PART_COUNT(Cases); ++i)
    if (partEquals(code, Cases[i][0]) &&
        partMatchesWildcard(refusal->message, partRef(Cases[i][1])))
      return Cases[i][2];
  for (size_t i = 0; i < PART_COUNT(Reasons); ++i)
    if (partEquals(code, Reasons[i].code))
      return Reasons[i].advice;
  return "";
}

bool partRefuse(PartRefusal *refusal, PartReason reason, const char *format,
                ...) {
  va_list args;
  va_start(args, format);
  refusal->reason = reason;
  refusal->message = partFormatList(refusal->arena, format, args);
  va_end(args);
  return false;
}

void partRecordRefusal(PartArena *scratch, MlirOperation op,
                       MlirIdentifier backend, const PartRefusal *refusal) {
  MlirAttribute old = partGetAttribute(op, PART_ATTR_REFUSED);
  if (!old.ptr && !refusal)
    return;
  MlirContext context = mlirOperationGetContext(op);
  intptr_t oldCount = old.ptr && mlirAttributeIsADictionary(old)
                          ? mlirDictionaryAttrGetNumElements(old)
                          : 0;
  MlirNamedAttribute *entries =
      PART_NEW(scratch, MlirNamedAttribute, (size_t)oldCount + 1);
  intptr_t count = 0;
  for (intptr_t i = 0; i < oldCount; ++i) {
    entries[count] = mlirDictionaryAttrGetElement(old, i);
    count += !mlirIdentifierEqual(entries[count].name, backend);
  }
  if (refusal) {
    const char *text = partFormat(
        scratch, "%s: %s", partReasonCode(refusal->reason), refusal->message);
    entries[count++] = mlirNamedAttributeGet(
        backend, mlirStringAttrGet(context, partRef(text)));
  }
  if (count)
    partSetAttribute(op, PART_ATTR_REFUSED,
                     mlirDictionaryAttrGet(context, count, entries));
  else
    partRemoveAttribute(op, PART_ATTR_REFUSED);
}

bool partRecordedRefusal(MlirOperation op, intptr_t index,
                         PartRecordedRefusal *out) {
  MlirAttribute entries = partGetAttribute(op, PART_ATTR_REFUSED);
  if (!entries.ptr || !mlirAttributeIsADictionary(entries) ||
      index >= mlirDictionaryAttrGetNumElements(entries))
    return false;
  MlirNamedAttribute entry = mlirDictionaryAttrGetElement(entries, index);
  MlirStringRef text = partStringValue(entry.attribute);
  text = text.data ? text : partRef("");
  out->backend = mlirIdentifierStr(entry.name);
  out->code = partSplit(&text, ':');
  out->message = partTrim(text);
  return true;
}

MlirStringRef partRefusalText(MlirOperation op, MlirStringRef backend) {
  return partStringValue(
      partDictionaryGet(partGetAttribute(op, PART_ATTR_REFUSED), backend));
}
