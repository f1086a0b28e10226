// Constants that a node reads each time it runs, such as the addend of a sum.
//
// The delegate frees its blob once it has loaded, and with the weight cache on
// it frees all named data too. So such constants lie among the program's own,
// and are arguments of the delegate's call, between its inputs and outputs.
#ifndef PART_XNNPACK_BUILD_ARGUMENTS_H
#define PART_XNNPACK_BUILD_ARGUMENTS_H

#include "Xnnpack/Build/Constants.h"

// The value of a constant of floats, or of integers with one scale. Equal
// constants share one.
PartXnnValue *partXnnConstantArgument(PartXnn *x, const PartXnnTensor *tensor);

// Numbers the call's arguments, and stores the constant ones on `partition`.
// Refuses if they are more than the delegate takes.
void partXnnStoreArguments(PartXnn *x, MlirOperation partition);

#endif
