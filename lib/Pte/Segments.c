#include "Pte/Segments.h"

#include "Torch/Semantics/Gather.h"

size_t partSegmentAdd(PartArena *arena, PartSegment *segment,
                      const PartConstant *constant) {
  size_t index = partConstantSetAdd(arena, &segment->pieces, constant);
  if (index == segment->offsets.count) {
    int64_t offset = partAlignUp(segment->bytes, PartPteAlignment);
    PART_PUSH(arena, &segment->offsets, offset);
    segment->bytes = offset + partConstantBytes(constant);
  }
  return index;
}

void partWriteZeros(int64_t count, MlirStringCallback write, void *userData) {
  static const char Zeros[128];
  for (size_t rest = (size_t)count, step; rest; rest -= step) {
    step = rest < sizeof(Zeros) ? rest : sizeof(Zeros);
    write(mlirStringRefCreate(Zeros, step), userData);
  }
}

void partSegmentWrite(const PartSegment *segment, MlirStringCallback write,
                      void *userData) {
  int64_t end = 0;
  for (size_t i = 0; i < segment->offsets.count; ++i) {
    const PartConstant *piece = segment->pieces.items.items[i];
    partWriteZeros(segment->offsets.items[i] - end, write, userData);
    partStreamElements(piece, write, userData);
    end = segment->offsets.items[i] + partConstantBytes(piece);
  }
}
