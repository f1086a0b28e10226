// Ops that cut tensors apart or join them.
#include "Rewrite/Rules/Rules.h"

enum { MaxParts = 1 << 16 };

// How many items the op gives, which its size may leave to the one that unpacks
// it to say.
static int64_t partCount(PartRewrite *r, PartExtent computed) {
  MlirOpOperand use = mlirValueGetFirstUse(partResult(r->op, 0));
  if (computed.value.ptr && use.ptr &&
      partOpIs(mlirOpOperandGetOwner(use), "torch.prim.ListUnpack"))
    computed =
        partKnown(mlirOperationGetNumResults(mlirOpOperandGetOwner(use)));
  int64_t count = partExtentKnown(r, computed);
  return partRewriteNeeds(r, count <= MaxParts) ? count : 0;
}

static PartExtent divideUp(PartRewrite *r, PartExtent a, PartExtent b) {
  return partExtentDiv(
      r, partExtentAdd(r, a, partExtentSub(r, b, partKnown(1))), b);
}

static PartExtent splitSize(PartRewrite *r) {
  return partExtentAt(r, r->self, (int)partGivenInt(&r->call, "dim"));
}

static MlirValue splitInto(PartRewrite *r, const PartValues *sizes) {
  int dim = partGivenDim(&r->call, "dim", partAtenRank(r, r->self));
  return PART_ATEN(
      r, "aten.split_with_sizes.default", r->result->type, r->self,
      partBuildList(&r->builder, "int", sizes->count, sizes->items),
      partAtenInt(r, dim));
}

// All parts but the last have the size `step`.
static MlirValue splitEvenly(PartRewrite *r, PartExtent step, int64_t count) {
  PartValues sizes = {0};
  MlirValue whole = partExtentValue(r, step);
  for (int64_t i = 1; i < count; ++i)
    PART_PUSH(&r->torch->arena, &sizes, whole);
  PartExtent taken = partExtentMul(r, step, partKnown((int64_t)sizes.count));
  MlirValue last = partExtentValue(r, partExtentSub(r, splitSize(r), taken));
  PART_PUSH(&r->torch->arena, &sizes, last);
  return splitInto(r, &sizes);
}

static MlirValue split(PartRewrite *r) {
  PartExtent step = partGivenExtent(r, "split_size"), size = splitSize(r);
  if (partExtentIs(size, 0))
    return splitEvenly(r, size, 1);
  return splitEvenly(r, step, partCount(r, divideUp(r, size, step)));
}

static MlirValue chunk(PartRewrite *r) {
  PartExtent chunks = partGivenExtent(r, "chunks"), size = splitSize(r);
  PartExtent step = divideUp(r, size, chunks);
  return splitEvenly(
      r, step,
      partCount(r, partExtentIs(size, 0) ? chunks : divideUp(r, size, step)));
}

static MlirValue splitSections(PartRewrite *r) {
  PartExtent sections = partGivenExtent(r, "sections"), size = splitSize(r);
  int64_t count = partCount(r, sections);
  PartValues sizes = {0};
  for (int64_t i = 0; i < count; ++i)
    PART_PUSH(
        &r->torch->arena, &sizes,
        partExtentValue(
            r, divideUp(r, partExtentSub(r, size, partKnown(i)), sections)));
  return splitInto(r, &sizes);
}

static MlirValue sliceBetween(PartRewrite *r, PartExtent start,
                              PartExtent end) {
  PartExtents shape = partExtentsOf(r, r->self);
  int dim = partGivenDim(&r->call, "dim", shape.rank);
  PartExtent *size = &shape.at[dim];
  if (start.value.ptr || end.value.ptr) {
    *size = start.value.ptr ? start : end; // only to say that it is dynamic
  } else if (!size->value.ptr) {
    int64_t length = partClampBound(end.known, size->known) -
                     partClampBound(start.known, size->known);
    *size = partKnown(length > 0 ? length : 0);
  }
  return PART_ATEN(r, "aten.slice.Tensor",
                   partExtentsType(r, &shape, partAtenDtype(r, r->self)),
                   r->self, partAtenInt(r, dim), partExtentValue(r, start),
                   partExtentValue(r, end));
}

static MlirValue splitAtIndices(PartRewrite *r) {
  PartExtents ends = partGivenExtents(r, "indices");
  PartValues parts = {0};
  partExtentsAppend(r, &ends, partKnown(INT64_MAX));
  for (int i = 0; i < ends.rank; ++i)
    PART_PUSH(&r->torch->arena, &parts,
              sliceBetween(r, i ? ends.at[i - 1] : partKnown(0), ends.at[i]));
  return partAtenTensors(r, &parts);
}

static MlirValue unbind(PartRewrite *r) {
  PartValues parts = {0};
  int dim = (int)partGivenInt(&r->call, "dim");
  for (int64_t i = 0, count = partCount(r, splitSize(r)); i < count; ++i)
    PART_PUSH(&r->torch->arena, &parts, partAtenSelect(r, r->self, dim, i));
  return partAtenTensors(r, &parts);
}

static MlirValue stack(PartRewrite *r) {
  PartValues items = partGivenList(r, "tensors");
  int dim = (int)partGivenInt(&r->call, "dim");
  for (size_t i = 0; i < items.count; ++i)
    items.items[i] = partAtenUnsqueeze(r, items.items[i], dim);
  return partAtenCat(r, dim, items.count, items.items);
}

// `detail` is the dimension to join along, then 'c' if vectors are columns.
static MlirValue stackAlong(PartRewrite *r) {
  PartValues items = partGivenList(r, "tensors");
  for (size_t i = 0; i < items.count; ++i)
    for (int rank = partAtenRank(r, items.items[i]); rank < r->result->rank;
         ++rank)
      items.items[i] = partAtenUnsqueeze(r, items.items[i],
                                         rank == 2 || r->detail[1] ? rank : 0);
  int dim = r->result->rank == 1 ? 0 : r->detail[0] - '0';
  return partAtenCat(r, dim, items.count, items.items);
}

static MlirValue broadcastAll(PartRewrite *r, PartValues *items) {
  PartExtents shape = {0};
  for (size_t i = 0; i < items->count; ++i) {
    PartExtents other = partExtentsOf(r, items->items[i]);
    partExtentsBroadcast(r, &shape, &other);
  }
  for (size_t i = 0; i < items->count; ++i)
    items->items[i] = partAtenExpand(r, items->items[i], &shape);
  return partAtenTensors(r, items);
}

static MlirValue broadcastTensors(PartRewrite *r) {
  PartValues items = partGivenList(r, "tensors");
  return broadcastAll(r, &items);
}

static MlirValue meshgrid(PartRewrite *r) {
  PartValues items = partGivenList(r, "tensors");
  MlirValue indexing = partGiven(&r->call, "indexing");
  partRewriteNeeds(r, !indexing.ptr || partConstantString(indexing).data);
  bool swaps =
      items.count > 1 && partEquals(partConstantString(indexing), "xy");
  for (size_t i = 0; i < items.count && !PART_FAILED(r); ++i) {
    PartExtents from = partExtentsOf(r, items.items[i]), shape = {0};
    size_t axis = swaps && i < 2 ? 1 - i : i;
    for (size_t dim = 0; dim < items.count; ++dim)
      partExtentsAppend(r, &shape,
                        dim == axis && from.rank ? from.at[0] : partKnown(1));
    items.items[i] = partAtenView(r, items.items[i], &shape);
  }
  return broadcastAll(r, &items);
}

static MlirValue rollAlong(PartRewrite *r, MlirValue value, int dim,
                           PartExtent shift) {
  PartExtent size = partExtentAt(r, value, dim);
  if (partExtentIs(size, 0))
    return value;
  PartExtent turns = partExtentDiv(r, shift, size);
  PartExtent moved = partExtentSub(r, shift, partExtentMul(r, turns, size));
  PartExtent kept = partExtentSub(r, size, moved);
  if (partExtentIs(moved, 0))
    return value;
  return partAtenCat(
      r, dim,
      PART_VALUES(partAtenNarrow(r, value, dim, kept, moved),
                  partAtenNarrow(r, value, dim, partKnown(0), kept)));
}

// `detail` is not null for the way back.
static MlirValue centerSpectrum(PartRewrite *r) {
  PartDims dims = partGivenDims(&r->call, "dim", r->result->rank);
  MlirValue value = r->self;
  for (int dim = 0; dim < r->result->rank; ++dim) {
    PartExtent size = partExtentAt(r, r->self, dim),
               half = partExtentDiv(r, size, partKnown(2));
    if (dims & partDimBit(dim))
      value = rollAlong(r, value, dim,
                        r->detail ? partExtentSub(r, size, half) : half);
  }
  return value;
}

static MlirValue roll(PartRewrite *r) {
  PartExtents shifts = partGivenExtents(r, "shifts");
  PartExtents shape = partExtentsOf(r, r->self);
  PartInts dims = partGivenInts(&r->call, "dims");
  MlirValue value = r->self;
  partRewriteNeeds(r, shifts.rank == (dims.count ? dims.count : 1));
  if (!dims.count || !shape.rank) {
    value = partAtenFlatten(r, value, 0, shape.rank);
    return partAtenView(r, rollAlong(r, value, 0, shifts.at[0]), &shape);
  }
  for (int i = 0; i < dims.count; ++i)
    value = rollAlong(r, value, (int)dims.items[i], shifts.at[i]);
  return value;
}

// Without a dimension, it is the flat tensor that is repeated.
static MlirValue toRepeat(PartRewrite *r, int *outDim) {
  int rank = partAtenRank(r, r->self);
  if (!partGiven(&r->call, "dim").ptr || !rank)
    return partAtenFlatten(r, r->self, 0, rank);
  *outDim = partGivenDim(&r->call, "dim", rank);
  return r->self;
}

static MlirValue repeatInterleave(PartRewrite *r) {
  int dim = 0;
  MlirValue value = toRepeat(r, &dim);
  PartExtent repeats = partGivenExtent(r, "repeats");
  if (partExtentIs(repeats, 1))
    return value;
  PartExtents shape = partExtentsOf(r, value);
  partExtentsInsert(r, &shape, dim + 1, repeats);
  value = partAtenExpand(r, partAtenUnsqueeze(r, value, dim + 1), &shape);
  return partAtenFlatten(r, value, dim, dim + 2);
}

static MlirValue repeatByCounts(PartRewrite *r) {
  int dim = 0;
  MlirValue value = toRepeat(r, &dim);
  MlirValue counts = partAtenExpand(r, partGiven(&r->call, "repeats"),
                                    PART_EXTENTS(partExtentAt(r, value, dim)));
  PartExtent total = partExtentAt(r, partResult(r->op, 0), dim);
  MlirValue index = PART_ATEN(
      r, "aten.repeat_interleave.Tensor",
      partExtentsType(r, PART_EXTENTS(total), partAtenDtype(r, counts)), counts,
      partGiven(&r->call, "output_size"));
  return partAtenIndexSelect(r, value, dim, index);
}

static MlirValue diff(PartRewrite *r) {
  int dim = (int)partGivenInt(&r->call, "dim");
  int64_t order = partGivenInt(&r->call, "n");
  MlirValue before = partGiven(&r->call, "prepend"),
            after = partGiven(&r->call, "append");
  MlirValue parts[] = {before, r->self, after};
  if (!order)
    return r->self;
  MlirValue value =
      partAtenCat(r, dim, 1U + !!before.ptr + !!after.ptr, parts + !before.ptr);
  const char *name = partAtenDtype(r, value) == PartBool ? "ne" : "sub";
  for (int64_t i = 0; i < order && !PART_FAILED(r); ++i)
    if (!partExtentIs(partExtentAt(r, value, dim), 0))
      value = partAtenBinary(r, name, partAtenTrim(r, value, dim, 1, 0),
                             partAtenTrim(r, value, dim, 0, 1));
    else
      break;
  return value;
}

MlirValue partRuleSplitAsSlices(PartRewrite *r) {
  int dim = partGivenDim(&r->call, "dim", partAtenRank(r, r->self));
  PartValues items = partGivenList(r, "split_sizes");
  PartExtent start = partKnown(0);
  for (size_t i = 0; i < items.count; ++i) {
    PartExtent length = {.value = items.items[i]};
    if (partConstantInt(length.value, &length.known))
      length.value = (MlirValue){0};
    items.items[i] = partAtenNarrow(r, r->self, dim, start, length);
    start = partExtentAdd(r, start, length);
  }
  return partAtenTensors(r, &items);
}

const PartRule partSplitRules[] = {
    {"split.Tensor unsafe_split.Tensor", split, NULL},
    {"split split.sizes unsafe_split_with_sizes", partRuleSynonym,
     "aten.split_with_sizes.default"},
    {"chunk unsafe_chunk", chunk, NULL},
    {"tensor_split.sections", splitSections, NULL},
    {"tensor_split.indices", splitAtIndices, NULL},
    {"unbind.int", unbind, NULL},
    {"concat concatenate", partRuleSynonym, "aten.cat.default"},
    {"stack", stack, NULL},
    {"vstack row_stack", stackAlong, "0"},
    {"hstack", stackAlong, "1"},
    {"column_stack", stackAlong, "1c"},
    {"dstack", stackAlong, "2"},
    {"broadcast_tensors", broadcastTensors, NULL},
    {"meshgrid meshgrid.indexing", meshgrid, NULL},
    {"roll", roll, NULL},
    {"fft_fftshift", centerSpectrum, NULL},
    {"fft_ifftshift", centerSpectrum, "back"},
    {"repeat_interleave.self_int", repeatInterleave, NULL},
    {"repeat_interleave.self_Tensor", repeatByCounts, NULL},
    {"diff", diff, NULL},
    {0},
};
