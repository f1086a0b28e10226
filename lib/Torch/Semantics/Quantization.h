// Reads and applies the parameters of quantize (q) and dequantize (dq) ops.
#ifndef PART_TORCH_SEMANTICS_QUANTIZATION_H
#define PART_TORCH_SEMANTICS_QUANTIZATION_H

#include "Torch/Semantics/Constants.h"

// The integer `i` stands for `(i - zeroPoint) * scale`.
typedef struct PartQuantization {
  PartDtype dtype;
  double scale;
  int64_t zeroPoint;
  int64_t low, high; // the integers that occur
  // If not null, `scale` is multiplied by one of these for each slice along
  // `axis`.
  const double *channelScales;
  // This is null unless the zero points differ between those slices.
  const int64_t *channelZeroPoints;
  int axis;
  int64_t forNaN; // the integer that PyTorch makes of a NaN
} PartQuantization;

// Lets a caller supply more constants than partReadConstant knows. `name` is
// what messages call the operand: "scale", "zero point" and so on.
typedef struct PartConstantSource {
  bool (*read)(MlirValue value, const char *name, PartConstant *out,
               void *userData); // null for partReadConstant
  void *userData;
} PartConstantSource;

// Reads a q or dq op whose operand has the static `shape`. Returns null, or an
// error message, in which case `out` has what was read so far. The message and
// the arrays live in `arena`.
const char *partReadQuantization(PartTorch *torch, PartArena *arena,
                                 MlirOperation op, const PartInts *shape,
                                 PartConstantSource source,
                                 PartQuantization *out);

double partScaleAt(const PartQuantization *quant, int64_t channel);
// Both round as PyTorch does, and need a quantization without channels.
int64_t partQuantizeNumber(const PartQuantization *quant, double value);
float partDequantizeNumber(const PartQuantization *quant, int64_t value);

#endif
