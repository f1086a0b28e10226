// Embeddings whose table is quantized. It is stored as small as it can be, and
// only the rows that are looked up are dequantized.
#include "Kernels/Substitutes/Families.h"
#include "Rewrite/Pieces/Literals.h"
#include "Support/File.h"
#include "Torch/Semantics/Gather.h"

enum { Scales = 1, ZeroPoints };
enum { HalfByte = 4, Levels = 1 << HalfByte, Bytes = Levels * Levels };

bool partIsQuantizedTable(PartTorch *torch, MlirOperation op) {
  PartInts block;
  int64_t axis = 0;
  if (partOpIsOneOf(torch, op, "torchao.dequantize_affine.default")) {
    const PartType *scales =
        partTypeOf(torch, partArgument(torch, op, "scale"));
    if (!partConstantInts(partOperand(op, 1), &block) || block.count != 2 ||
        block.items[0] != 1 || scales->elements < 1)
      return false;
  } else if (!partOpIsOneOf(
                 torch, op,
                 "quantized_decomposed.dequantize_per_channel.default") ||
             !partConstantInt(partArgument(torch, op, "axis"), &axis) || axis) {
    return false;
  }
  const PartType *table = partTypeOf(torch, partResult(op, 0));
  PART_FOR_USES (use, partResult(op, 0))
    if (!partOpIsOneOf(torch, mlirOpOperandGetOwner(use),
                       "aten.embedding.default"))
      return false;
  return table->rank == 2 && table->elements > 0;
}

// Fails unless `value` is a literal of `dtype` whose elements lie in order.
static bool readPlain(PartRewrite *r, MlirValue value, PartDtype dtype,
                      PartConstant *out) {
  return partIsTensorConstant(r->torch, partDefiningOp(value)) &&
         partReadConstant(r->torch, &r->torch->arena, value, out) &&
         out->dtype == dtype && partIsRowMajor(out);
}

static MlirValue newLiteral(PartRewrite *r, PartDtype dtype, PartInts shape,
                            const char *bytes) {
  PartConstant data = partConstantOver(&r->torch->arena, dtype, shape.count,
                                       shape.items, bytes, false);
  return partBuildLiteral(&r->builder, &data);
}

// Gives two steps in each byte, or null unless they all have four bits.
static MlirValue packed(PartRewrite *r, MlirValue steps) {
  PartConstant data;
  if (!readPlain(r, steps, PartInt8, &data) || data.sizes[1] % 2)
    return (MlirValue){0};
  PartArena arena = {0};
  size_t count = (size_t)(data.sizes[0] * data.sizes[1] / 2);
  uint8_t *pairs = PART_NEW(&arena, uint8_t, count), seen = 0;
  for (size_t i = 0; i < count && seen < Levels; ++i) {
    uint8_t first = (uint8_t)(data.bytes[2 * i] + (Levels / 2)),
            second = (uint8_t)(data.bytes[(2 * i) + 1] + (Levels / 2));
    pairs[i] = (uint8_t)(first << HalfByte | second);
    seen |= first | second;
  }
  partDropPages(partStorageOf(&data));
  MlirValue literal =
      seen < Levels ? newLiteral(r, PartUInt8,
                                 PART_INTS(data.sizes[0], data.sizes[1] / 2),
                                 (char *)pairs)
                    : (MlirValue){0};
  partArenaRelease(&arena);
  return literal;
}

// Each byte is looked up in turn, which is quicker than any arithmetic here.
static MlirValue unpacked(PartRewrite *r, MlirValue pairs) {
  double steps[Bytes][2];
  for (int i = 0; i < Bytes; ++i) {
    steps[i][0] = (i >> HalfByte) - (Levels >> 1);
    steps[i][1] = (i % Levels) - (Levels >> 1);
  }
  PartExtents shape = partExtentsOf(r, pairs);
  partExtentsAppend(r, &shape, partKnown(2));
  return PART_ATEN(
      r, "aten.embedding.default", partExtentsType(r, &shape, PartFloat32),
      partAtenLiteral(r, &PART_INTS(Bytes, 2), steps[0], PartFloat32),
      partAtenCast(r, pairs, PartInt64));
}

// Gives `scales` as bf16 if that changes none of them.
static MlirValue halved(PartRewrite *r, MlirValue scales) {
  PartConstant data;
  if (!readPlain(r, scales, PartFloat32, &data))
    return scales;
  PartArena arena = {0};
  size_t count = (size_t)partProduct(data.sizes, 0, data.rank);
  uint16_t *halves = PART_NEW(&arena, uint16_t, count), lost = 0;
  for (size_t i = 0; i < count; ++i) {
    uint32_t bits = 0;
    memcpy(&bits, data.bytes + (i * sizeof bits), sizeof bits);
    halves[i] = (uint16_t)(bits >> 16);
    lost |= (uint16_t)bits;
  }
  if (!lost)
    scales =
        newLiteral(r, PartBFloat16, partShapeOfConstant(&data), (char *)halves);
  partArenaRelease(&arena);
  return scales;
}

MlirValue partEmbedQuantized(PartRewrite *r) {
  MlirOperation table = partDefiningOp(r->self);
  bool isAffine =
      partOpIsOneOf(r->torch, table, "torchao.dequantize_affine.default");
  MlirValue indices = partGiven(&r->call, "indices"),
            scales = partOperand(table, isAffine + Scales),
            zeros = partOperand(table, isAffine + ZeroPoints);
  MlirValue places =
      partAtenRank(r, indices)
          ? partAtenFlatten(r, indices, 0, partAtenRank(r, indices))
          : partAtenLift(r, indices);
  const PartType *type = partRewriteTensor(r, r->self);
  int64_t groups = partRewriteTensor(r, scales)->elements / type->sizes[0];
  if (!partRewriteNeeds(r, groups > 0))
    return places;
  PartDtype dtype = isAffine ? type->dtype : PartFloat32;
  PartExtents each =
      *PART_EXTENTS(partKnown(type->sizes[0]), partKnown(groups), partKnown(1));
  MlirValue pairs = packed(r, partOperand(table, 0));
  MlirValue x = partAtenIndexSelect(
      r, pairs.ptr ? pairs : partOperand(table, 0), 0, places);
  x = partAtenView(r, partAtenCast(r, pairs.ptr ? unpacked(r, x) : x, dtype),
                   PART_EXTENTS(partExtentAt(r, places, 0), partKnown(groups),
                                partKnown(type->sizes[1] / groups)));
  PartConstant data;
  if (!partIsNone(zeros) &&
      !(partReadConstant(r->torch, &r->torch->arena, zeros, &data) &&
        partIsAllZeros(&data)))
    x = partAtenSub(
        r, x,
        partAtenCast(
            r, partAtenIndexSelect(r, partAtenView(r, zeros, &each), 0, places),
            dtype));
  MlirValue factors = partAtenIndexSelect(
      r, partAtenView(r, halved(r, scales), &each), 0, places);
  PartExtents shape = partExtentsOf(r, indices);
  partExtentsAppend(r, &shape, partKnown(type->sizes[1]));
  return partAtenView(
      r,
      partAtenMul(r, x,
                  partAtenCast(r, factors,
                               isAffine ? partAtenDtype(r, scales) : dtype)),
      &shape);
}
