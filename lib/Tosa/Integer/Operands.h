// What a row of the integer table may call to read its unit.
#ifndef PART_TOSA_INTEGER_OPERANDS_H
#define PART_TOSA_INTEGER_OPERANDS_H

#include "Torch/Semantics/Quantized.h"
#include "Tosa/Integer/Values.h"

// One unit while it is lowered.
typedef struct PartUnitLowering {
  PartLowering *lowering;
  const PartUnit *unit;
  const struct PartIntegerRow *row;
  PartPointerMap inputs; // the PartQuantized of each float on the way in
  // The quantization of the q that is being served, with a fused activation's
  // bounds. A row reads it through partUnitTarget.
  PartQuantization target;
  bool dependsOnTarget;
} PartUnitLowering;

const PartQuantization *partUnitTarget(PartUnitLowering *u);
// A value from a dq, a float constant, a number, or a plain integer tensor.
PartQuantized partUnitValue(PartUnitLowering *u, MlirValue value);
// The operand at `position`, which must be int8 or int16 with one scale.
PartQuantized partUnitActivation(PartUnitLowering *u, int position);
// Refuses a quantization with channels, or of more than 16 bits.
void partNeedActivation(PartLowering *lowering, const PartQuantization *quant);
// Narrows `quant` to what a relu, hardtanh or clamp lets through.
void partBoundByActivation(PartLowering *lowering, MlirOperation op,
                           PartQuantization *quant);

#endif
