// Planning a method's arena.
#ifndef PART_PTE_MEMORY_MEMORY_H
#define PART_PTE_MEMORY_MEMORY_H

#include "Pte/Model/Method.h"

// For the steps in their present order: sets their times, each buffer's owner
// and lifetime, and the method's peak. An owner lives as long as all it holds.
void partFindLifetimes(PartMethod *method);

// Puts the steps in the order with the lowest peak of those that it tries, and
// finds the lifetimes for it.
void partScheduleSteps(PartMethod *method);

// Sets each buffer's offset and the arena's size, from the lifetimes.
void partPlaceBuffers(PartMethod *method);

#endif
