// Adds values and steps to a method.
//
// Failure is sticky. Afterwards every function still gives a harmless value.
#ifndef PART_PTE_EMIT_EMITTER_H
#define PART_PTE_EMIT_EMITTER_H

#include "Pte/Model/Method.h"

// This says why there is no program. It is stored and not emitted as an error,
// because the report only mentions it.
typedef struct PartPteFailure {
  MlirLocation location;
  const char *message; // null until something fails
} PartPteFailure;

// The methods of a program share this.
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
  PartPteStep *failure; // the label that a failed check jumps to, or null
} PartEmitter;

// Records a failure at the op at hand, unless there is one already.
PART_PRINTF(2) void partEmitFail(PartEmitter *e, const char *format, ...);

// Values

// Returns what stands for `value`. A constant or list is made at its first use.
PartPteValue *partEmitted(PartEmitter *e, MlirValue value);
void partEmitDefine(PartEmitter *e, MlirValue value, PartPteValue *emitted);

// These return one shared value for equal contents, which must not be written.
PartPteValue *partEmitConstant(PartEmitter *e, PartPteKind kind, uint64_t bits);
PartPteValue *partEmitDouble(PartEmitter *e, double number);
PartPteValue *partEmitString(PartEmitter *e, MlirStringRef text);
PartPteValue *partEmitList(PartEmitter *e, PartPteKind kind,
                           PartPteValues items);
PartPteValue *partEmitInts(PartEmitter *e, int count, const int64_t *items);
PartPteValue *partEmitWeight(PartEmitter *e, PartConstant contents);
// Reads the contents of a weight, or the first value of a buffer.
PartConstant partEmitReadLiteral(PartEmitter *e, MlirAttribute literal);

// Makes a number, or a tensor with its own buffer, of the type of `value`.
PartPteValue *partEmitVariable(PartEmitter *e, MlirValue value);
PartPteValue *partEmitNumber(PartEmitter *e, PartPteKind kind);
// Makes such a tensor with static `sizes`, which are not copied.
PartPteValue *partEmitTensor(PartEmitter *e, PartDtype dtype, int rank,
                             const int64_t *sizes, MlirLocation origin);
// Views the bytes of `base` as a tensor of the type of `value`.
PartPteValue *partEmitView(PartEmitter *e, PartPteValue *base, MlirValue value);

// Steps

// This kernel points a tensor of dynamic sizes at another tensor's bytes.
#define PART_PTE_VIEW "executorch_prim::et_view.default"

// Adds a step that reads the arguments before `firstWritten`, writing the rest.
PartPteStep *partEmitStep(PartEmitter *e, PartStepKind kind,
                          PartPteValues arguments, size_t firstWritten);
// Adds a call of `kernel` that reads `arguments` and writes `result`.
PartPteStep *partEmitKernel(PartEmitter *e, const char *kernel,
                            PartPteValues arguments, PartPteValue *result);
// Gives `to` the contents of `from`: a tensor's elements, or a number.
PartPteStep *partEmitCopy(PartEmitter *e, PartPteValue *from, PartPteValue *to);
// Copies a tensor, at no cost if nothing reads `from` later.
void partEmitCopyInPlace(PartEmitter *e, PartPteValue *from, PartPteValue *to);
// Copies `from`, which stands for `value`, into a new variable.
PartPteValue *partEmitClone(PartEmitter *e, PartPteValue *from,
                            MlirValue value);
// Clones `from` into the other layout, channels-last or contiguous.
PartPteValue *partEmitReordered(PartEmitter *e, PartPteValue *from,
                                MlirValue value);

PartPteStep *partEmitLabel(PartEmitter *e);
// Adds a jump whose target the caller sets. A null `condition` always jumps.
PartPteStep *partEmitJumpUnless(PartEmitter *e, PartPteValue *condition);

PartPteValues partPteValues(PartEmitter *e, size_t count,
                            PartPteValue *const *items);
#define PART_PTE_VALUES(e, ...)                                                \
  partPteValues(e, sizeof((PartPteValue *[]){__VA_ARGS__}) / sizeof(void *),   \
                (PartPteValue *[]){__VA_ARGS__})

#endif
