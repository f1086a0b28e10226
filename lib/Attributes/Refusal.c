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
