// Handles the constants that a node reads on each run, such as a sum's addend.
//
// The delegate frees its blob once it has loaded, and with the weight cache on
// it frees all named data too. So such constants lie among the program's own,
// and are arguments of the delegate's call, between its inputs and outputs.
#ifndef PART_XNNPACK_BUILD_ARGUMENTS_H
#define PART_XNNPACK_BUILD_ARGUMENTS_H

#include "Xnnpack/Build/Constants.h"

// Returns the value for a constant of floats, or of integers with one scale.
// Equal constants share one value.
PartXnnValue *partXnnConstantArgument(PartXnn *x, const PartXnnTensor *tensor);

// Numbers the call's arguments, and stores the constant ones on `partition`.
// Refuses if they are more than the delegate takes.
void partXnnStoreArguments(PartXnn *x, MlirOperation partition);

#endif
