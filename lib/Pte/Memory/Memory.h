// Plans the memory arenas of methods.
#ifndef PART_PTE_MEMORY_MEMORY_H
#define PART_PTE_MEMORY_MEMORY_H

#include "Pte/Model/Method.h"

// Sets the times of the steps in their present order, each buffer's owner and
// lifetime, and the method's peak. An owner lives as long as all that it holds.
void partFindLifetimes(PartMethod *method);

// Puts the steps in the order with the lowest peak of those that it tries, and
// finds the lifetimes for it.
void partScheduleSteps(PartMethod *method);

// Sets each buffer's offset and the sizes of the arenas, from the lifetimes.
// A runtime may give all methods the same arenas, so where several methods have
// buffers, the states get an arena of their own.
void partPlaceBuffers(const PartMethods *methods, const PartStates *states);

#endif
