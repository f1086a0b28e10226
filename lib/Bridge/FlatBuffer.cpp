#include "Bridge/FlatBuffer.h"

#include <flatbuffers/flatbuffers.h>

using flatbuffers::Offset;

struct PartFlat {
  flatbuffers::FlatBufferBuilder builder;
  bool isTooLarge = false;

  // The builder itself only asserts.
  bool hasRoom(size_t bytes) {
    const size_t limit = (size_t{1} << 31) - 1024;
    isTooLarge |= bytes > limit || builder.GetSize() + bytes > limit;
    return !isTooLarge;
  }
};

PartFlat *partFlatCreate(size_t capacity) {
  const size_t least = 1024, most = size_t{1} << 31;
  auto *flat = new PartFlat{
      flatbuffers::FlatBufferBuilder(std::clamp(capacity, least, most))};
  flat->builder.ForceDefaults(true);
  return flat;
}

void partFlatDestroy(PartFlat *flat) { delete flat; }

PartFlatRef partFlatString(PartFlat *flat, MlirStringRef text) {
  return flat->hasRoom(text.length)
             ? flat->builder.CreateString(text.data, text.length).o
             : 0;
}

PartFlatRef partFlatScalars(PartFlat *flat, const void *items, size_t count,
                            size_t size, size_t alignment) {
  if (!flat->hasRoom(count * size))
    return 0;
  uint8_t *bytes = nullptr;
  flat->builder.ForceVectorAlignment(count, size, std::max(size, alignment));
  PartFlatRef vector =
      flat->builder.CreateUninitializedVector(count, size, &bytes);
  if (items)
    std::copy_n(static_cast<const uint8_t *>(items), count * size, bytes);
  return vector;
}

PartFlatRef partFlatRefs(PartFlat *flat, const PartFlatRef *items,
                         size_t count) {
  if (!flat->hasRoom(count * sizeof(*items)))
    return 0;
  std::vector<Offset<void>> offsets(items, items + count);
  return flat->builder.CreateVector(offsets).o;
}

PartFlatRef partFlatTable(PartFlat *flat, size_t count,
                          const PartFlatField *fields) {
  if (!flat->hasRoom(count * sizeof(*fields)))
    return 0;
  auto &builder = flat->builder;
  flatbuffers::uoffset_t start = builder.StartTable();
  for (const PartFlatField *field = fields; field != fields + count; ++field) {
    auto at = flatbuffers::FieldIndexToOffset(field->id);
    if (!field->bits && !field->keepsZero)
      continue;
    if (field->size == 0)
      builder.AddOffset(at, Offset<void>(field->bits));
    else if (field->size == 1)
      builder.AddElement<uint8_t>(at, field->bits, 0);
    else if (field->size == 2)
      builder.AddElement<uint16_t>(at, field->bits, 0);
    else if (field->size == 4)
      builder.AddElement<uint32_t>(at, field->bits, 0);
    else
      builder.AddElement<uint64_t>(at, field->bits, 0);
  }
  return builder.EndTable(start);
}

MlirStringRef partFlatFinish(PartFlat *flat, PartFlatRef root,
                             const char *identifier) {
  if (!flat->hasRoom(0))
    return mlirStringRefCreate(nullptr, 0);
  flat->builder.Finish(Offset<void>(root), identifier);
  return mlirStringRefCreate(
      reinterpret_cast<const char *>(flat->builder.GetBufferPointer()),
      flat->builder.GetSize());
}
