// Runs the float model and its quantized forms in the interpreter. A function
// that returns false has emitted an error.
#ifndef PART_QUANTIZE_TRIALS_RUN_H
#define PART_QUANTIZE_TRIALS_RUN_H

#include "Quantize/Model/Ops.h"

// Sees the value of each tensor in one call.
typedef void PartWatcher(PartQuantizer *q, MlirValue value, PartObject *object,
                         void *userData);

// Calls `function`, which is a method's or a copy of it. `arguments` has a
// tensor for each state, which is replaced by the state after the call if
// `advances`. `outputs` gets an f32 tensor or null for each result, which the
// caller holds. It and `watch` may be null.
typedef struct PartTrialCall {
  MlirOperation function;
  PartObjects arguments, *outputs;
  PartWatcher *watch;
  void *userData;
  bool advances;
} PartTrialCall;
PART_MUST_USE bool partRunCall(PartQuantizer *q, PartTrialCall call,
                               PartArena *arena);
void partDropAll(PartQuantizer *q, PartObjects objects);

// Runs each sample in floats, and shows `watch` all but those that are set
// aside. The first time, it keeps those as the quantizer's held calls.
PART_MUST_USE bool partRunSamples(PartQuantizer *q, PartWatcher *watch,
                                  const char *stage);

// Says what is being done, if a tool shows that.
PART_PRINTF(1) void partShowProgress(const char *format, ...);

#endif
