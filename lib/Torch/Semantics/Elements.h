// Reads and writes one element of a real dtype other than fp8.
#ifndef PART_TORCH_SEMANTICS_ELEMENTS_H
#define PART_TORCH_SEMANTICS_ELEMENTS_H

#include "Torch/Dialect/Dtype.h"

bool partHasArithmetic(PartDtype dtype);

// These convert as C does, but a float saturates at the range of int64.
double partLoadNumber(PartDtype dtype, const char *bytes);
int64_t partLoadInteger(PartDtype dtype, const char *bytes);
void partStoreNumber(PartDtype dtype, char *bytes, double value);
void partStoreInteger(PartDtype dtype, char *bytes, int64_t value);

// These return the bounds of a dtype's range, which are infinite for a float.
double partLowest(PartDtype dtype);
double partHighest(PartDtype dtype);
// Returns zero unless `dtype` is a float of 16 bits or more.
double partLargestFinite(PartDtype dtype);

#endif
