// The parameters of q and dq ops, and the arithmetic that they stand for.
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
  // Null unless they differ between those slices.
  const int64_t *channelZeroPoints;
  int axis;
  int64_t forNaN; // the integer that PyTorch makes of a NaN
} PartQuantization;

// For a caller that knows more constants than partReadConstant does. `name` is
// the operand's in messages: "scale", "zero point" and so on.
typedef struct PartConstantSource {
  bool (*read)(MlirValue value, const char *name, PartConstant *out,
               void *userData); // null for partReadConstant
  void *userData;
} PartConstantSource;

// Reads a q or dq op whose operand has the static `shape`. Returns null, or
// what is wrong; `out` then has what was read so far. All of it lives in
// `arena`.
const char *partReadQuantization(PartTorch *torch, PartArena *arena,
                                 MlirOperation op, const PartInts *shape,
                                 PartConstantSource source,
                                 PartQuantization *out);

double partScaleAt(const PartQuantization *quant, int64_t channel);
// Both round as PyTorch does, on a quantization without channels.
int64_t partQuantizeNumber(const PartQuantization *quant, double value);
float partDequantizeNumber(const PartQuantization *quant, int64_t value);

#endif
