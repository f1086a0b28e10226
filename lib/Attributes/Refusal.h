// Why an op stays on the host.
#ifndef PART_ATTRIBUTES_REFUSAL_H
#define PART_ATTRIBUTES_REFUSAL_H

#include "Support/Text.h"
#include "part-c/Backend.h"

// Ready for use once `arena` is set.
struct PartRefusal {
  PartArena *arena;
  PartReason reason;
  const char *message; // in `arena`; null until partRefuse is called
};

// The stable code of a reason, such as "unsupported-op".
const char *partReasonCode(PartReason reason);

#endif
