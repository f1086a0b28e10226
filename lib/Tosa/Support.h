// Decides which ops TOSA takes. --lower-to-tosa lowers all that is accepted.
#ifndef PART_TOSA_SUPPORT_H
#define PART_TOSA_SUPPORT_H

#include "Attributes/Refusal.h"
#include "Torch/Semantics/Quantized.h"
#include "Tosa/Build/Spec.h"

typedef struct PartTosaSupport PartTosaSupport;

// `torch` must outlive the result, which the caller destroys. `spec` is copied.
PartTosaSupport *partTosaSupportCreate(PartTorch *torch,
                                       const PartTosaSpec *spec,
                                       bool checksForVela);
void partTosaSupportDestroy(PartTosaSupport *support);

// Returns whether the spec's op list has this kind of op. It looks in the
// integer list if `isQuantized`, and otherwise in the list for the op's dtypes.
bool partTosaLists(PartTosaSupport *support, MlirOperation op,
                   bool isQuantized);

// Checks one torch op on its own dtypes: the op list, the op's conditions and
// TOSA's level limits. The ops in its regions are not looked at.
bool partTosaSupportsOp(PartTosaSupport *support, MlirOperation op,
                        PartRefusal *refusal);
// Runs the same checks on a unit that is to become integer ops.
bool partTosaSupportsUnit(PartTosaSupport *support, const PartUnit *unit,
                          PartRefusal *refusal);

#endif
