// Why an op stays on the host.
#ifndef PART_ATTRIBUTES_REFUSAL_H
#define PART_ATTRIBUTES_REFUSAL_H

#include "Attributes/Attributes.h"
#include "Torch/Ops/Call.h"

// The stable code of a reason, such as "unsupported-op".
const char *partReasonCode(PartReason reason);
// What a user can do about it; empty for an unknown code.
const char *partAdviceFor(MlirStringRef code);

// Sets `backend`'s entry in the op's `part.refused`; null removes it.
void partRecordRefusal(PartArena *scratch, MlirOperation op,
                       MlirIdentifier backend, const PartRefusal *refusal);

typedef struct PartRecordedRefusal {
  MlirStringRef backend, code, message;
} PartRecordedRefusal;

// The entries of an op's `part.refused`. Returns false past the last.
bool partRecordedRefusal(MlirOperation op, intptr_t index,
                         PartRecordedRefusal *out);
// One backend's entry, as "CODE: MESSAGE"; null data if there is none.
MlirStringRef partRefusalText(MlirOperation op, MlirStringRef backend);

#endif
