#ifndef PART_TOSA_GIVEN_H
#define PART_TOSA_GIVEN_H

#include "Tosa/Build/Emit.h"

// Refuses `op`, which is of the tosa dialect, unless upstream's validation
// passes and a .tosa file can hold it.
void partTosaCheckGiven(PartLowering *lowering, MlirOperation op);

#endif
