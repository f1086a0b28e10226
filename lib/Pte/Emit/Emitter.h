// Adding values and steps to a method.
//
// Failure is sticky. Afterwards every function still gives a harmless value.
#ifndef PART_PTE_EMIT_EMITTER_H
#define PART_PTE_EMIT_EMITTER_H

#include "Pte/Model/Method.h"

// Why there is no program. It is not emitted, as the report only mentions it.
typedef struct PartPteFailure {
  MlirLocation location;
  const char *message; // null until something fails
} PartPteFailure;

// What the methods of a program share.
typedef struct PartPteSource {
  PartTorch *torch;
  PartStringMap functions;    // by name
  PartPointerMap bounds;      // see partFindBounds
  PartPointerMap readAsGiven; // the weights that are not only permuted
  PartStates states;
  PartStringMap statesByName;
  PartState *mark; // among the states if any is shared; see State.h
  PartPteFailure failure;
} PartPteSource;

typedef struct PartEmitter {
  PartPteSource *source;
  PartTorch *torch;
  PartMethod *method;
  MlirOperation op;      // at hand
  PartPointerMap values; // by MLIR's value, or by the PartState
  PartStringMap constants;
} PartEmitter;

// At the op at hand.
PART_PRINTF(2) void partEmitFail(PartEmitter *e, const char *format, ...);

// Values

// What stands for `value`. A constant or a list is made at its first use.
PartPteValue *partEmitted(PartEmitter *e, MlirValue value);
void partEmitDefine(PartEmitter *e, MlirValue value, PartPteValue *emitted);

// These are made once for all equal ones, and must not be written.
PartPteValue *partEmitConstant(PartEmitter *e, PartPteKind kind, uint64_t bits);
PartPteValue *partEmitDouble(PartEmitter *e, double number);
PartPteValue *partEmitString(PartEmitter *e, MlirStringRef text);
PartPteValue *partEmitList(PartEmitter *e, PartPteKind kind,
                           PartPteValues items);
PartPteValue *partEmitInts(PartEmitter *e, int count, const int64_t *items);
PartPteValue *partEmitWeight(PartEmitter *e, PartConstant contents);
// The contents of a weight or of a buffer's first value.
PartConstant partEmitReadLiteral(PartEmitter *e, MlirAttribute literal);

// A new number, or tensor with a buffer of its own, of the type of `value`.
PartPteValue *partEmitVariable(PartEmitter *e, MlirValue value);
// The same for a tensor of static `sizes`, which are not copied.
PartPteValue *partEmitTensor(PartEmitter *e, PartDtype dtype, int rank,
                             const int64_t *sizes, MlirLocation origin);
// The bytes of `base`, as a tensor of the type of `value`.
PartPteValue *partEmitView(PartEmitter *e, PartPteValue *base, MlirValue value);

// Steps

// The kernel that points a tensor of dynamic sizes at another's bytes.
#define PART_PTE_VIEW "executorch_prim::et_view.default"

// It reads its arguments up to `firstWritten`, and writes the rest.
PartPteStep *partEmitStep(PartEmitter *e, PartStepKind kind,
                          PartPteValues arguments, size_t firstWritten);
// A call of `kernel` that reads `arguments` and writes `result`.
PartPteStep *partEmitKernel(PartEmitter *e, const char *kernel,
                            PartPteValues arguments, PartPteValue *result);
// Gives `to` the contents of `from`: a tensor's elements, or a number.
PartPteStep *partEmitCopy(PartEmitter *e, PartPteValue *from, PartPteValue *to);
// A copy of `from`, which stands for `value`, in a new variable.
PartPteValue *partEmitClone(PartEmitter *e, PartPteValue *from,
                            MlirValue value);
// The same, with the channels last if `from` is contiguous, and otherwise
// contiguous.
PartPteValue *partEmitReordered(PartEmitter *e, PartPteValue *from,
                                MlirValue value);

PartPteStep *partEmitLabel(PartEmitter *e);
// Its target is the caller's to set. A null `condition` always jumps.
PartPteStep *partEmitJumpUnless(PartEmitter *e, PartPteValue *condition);

PartPteValues partPteValues(PartEmitter *e, size_t count,
                            PartPteValue *const *items);
#define PART_PTE_VALUES(e, ...)                                                \
  partPteValues(e, sizeof((PartPteValue *[]){__VA_ARGS__}) / sizeof(void *),   \
                (PartPteValue *[]){__VA_ARGS__})

#endif
