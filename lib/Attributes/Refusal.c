#include "Attributes/Refusal.h"

const char *partReasonCode(PartReason reason) {
  static const char *const Codes[] = {
      [PartReasonUnsupportedOp] = "unsupported-op",
      [PartReasonDtype] = "dtype",
      [PartReasonRank] = "rank",
      [PartReasonDynamicShape] = "dynamic-shape",
      [PartReasonArgument] = "argument",
      [PartReasonHardwareLimit] = "hardware-limit",
      [PartReasonNotQuantized] = "not-quantized",
      [PartReasonBoundary] = "boundary",
      [PartReasonSideEffect] = "side-effect",
      [PartReasonRegion] = "region",
      [PartReasonSkipped] = "skipped",
      [PartReasonNoCompute] = "no-compute",
      [PartReasonTooSmall] = "too-small",
      [PartReasonTooMany] = "too-many",
  };
  return Codes[(size_t)reason < PART_COUNT(Codes) ? reason : 0];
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
