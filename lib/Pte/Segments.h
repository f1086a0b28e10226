// A segment holds data that follows a program's tables. It only refers to the
// data until it is written, so it may be larger than memory.
#ifndef PART_PTE_SEGMENTS_H
#define PART_PTE_SEGMENTS_H

#include "Pte/Model/Method.h"
#include "Torch/Semantics/ConstantSet.h"

// A zeroed segment is empty.
typedef struct PartSegment {
  PartConstantSet pieces;
  PART_VECTOR(int64_t) offsets;
  int64_t bytes;
  // A loader also gives this many of the bytes that follow, for kernels that
  // read past a tensor's end. They may belong to the next segment.
  int64_t extraBytes;
} PartSegment;

// Returns the index of the piece that holds `constant`. Equal ones share it.
size_t partSegmentAdd(PartArena *arena, PartSegment *segment,
                      const PartConstant *constant);
void partSegmentWrite(const PartSegment *segment, MlirStringCallback write,
                      void *userData);
void partWriteZeros(int64_t count, MlirStringCallback write, void *userData);

#endif
