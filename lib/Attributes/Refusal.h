// Records why an op stays on the host.
#ifndef PART_ATTRIBUTES_REFUSAL_H
#define PART_ATTRIBUTES_REFUSAL_H

#include "Attributes/Attributes.h"
#include "Torch/Ops/Call.h"

// Returns the stable code of a reason, such as "unsupported-op".
const char *partReasonCode(PartReason reason);

// Sets `backend`'s entry in the op's `part.refused`, or removes it given null.
void partRecordRefusal(PartArena *scratch, MlirOperation op,
                       MlirIdentifier backend, const PartRefusal *refusal);

typedef struct PartRecordedRefusal {
  MlirStringRef backend, code, message;
} PartRecordedRefusal;

// Returns what a user can do about a refusal, or "" for an unknown code.
const char *partAdviceFor(const PartRecordedRefusal *refusal);

// Reads one entry of the op's `part.refused`. Returns false past the last.
bool partRecordedRefusal(MlirOperation op, intptr_t index,
                         PartRecordedRefusal *out);
// Returns one backend's entry as "CODE: MESSAGE", or null data if it has none.
MlirStringRef partRefusalText(MlirOperation op, MlirStringRef backend);

#endif
