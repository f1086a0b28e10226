// A row of the integer table calls these functions to read its unit.
#ifndef PART_TOSA_INTEGER_OPERANDS_H
#define PART_TOSA_INTEGER_OPERANDS_H

#include "Torch/Semantics/Quantized.h"
#include "Tosa/Integer/Values.h"

// This holds the state of one unit while it is lowered.
typedef struct PartUnitLowering {
  PartLowering *lowering;
  const PartUnit *unit;
  const struct PartIntegerRow *row;
  PartPointerMap inputs; // the PartQuantized of each float on the way in
  // This is the quantization of the q that is being lowered, with the bounds of
  // any fused activation. A row reads it through partUnitTarget.
  PartQuantization target;
  bool dependsOnTarget;
} PartUnitLowering;

const PartQuantization *partUnitTarget(PartUnitLowering *u);
// Reads a dq's result, a float constant, a number, or a plain integer tensor.
PartQuantized partUnitValue(PartUnitLowering *u, MlirValue value);
// Reads the operand at `position`, which must be int8 or int16 with one scale.
PartQuantized partUnitActivation(PartUnitLowering *u, int position);
// Refuses a quantization with channels, or of more than 16 bits.
void partNeedActivation(PartLowering *lowering, const PartQuantization *quant);
// Narrows `quant` to what a relu, hardtanh or clamp lets through.
void partBoundByActivation(PartLowering *lowering, MlirOperation op,
                           PartQuantization *quant);

#endif
