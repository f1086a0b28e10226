// Brings a float model to the form in which it is quantized.
#ifndef PART_QUANTIZE_FORMS_PREPARE_H
#define PART_QUANTIZE_FORMS_PREPARE_H

#include "Quantize/Model/Probe.h"

// Folds what can be folded into weights, and splits each op that the backend
// would not take in integers. The numbers stay the same, except that 16-bit
// floats become f32. On failure emits an error.
PART_MUST_USE bool partPrepareForQuantizing(PartQuantizer *q);

// These are its steps, each for the ops that stand directly in `function`.

// Makes the ops compute in f32 that did in 16-bit floats.
void partWidenHalves(PartQuantizer *q, MlirOperation function);
// Gives layers their plainest form, and other ops one that rounds well.
void partTidy(PartQuantizer *q, MlirOperation function);
// Keeps zero the rows that a mask leaves nothing of, once it is finite.
void partGuardMaskedRows(PartQuantizer *q, MlirOperation function);

#endif
