#include "Import/Archive/Layout.h"

#include "Torch/Semantics/Gather.h"

enum { StridedLayout = 7 };

static bool readExtent(const PartJson *json, bool usesHints, int64_t *out) {
  const PartJson *choice = partJsonChoice(json);
  if (!partJsonKeyIs(choice, "as_expr"))
    return partJsonKeyIs(choice, "as_int") && partJsonInteger(choice, out) &&
           *out >= 0;
  const PartJson *hint = partJsonChoice(partJsonGet(choice, "hint"));
  if (!usesHints || !partJsonInteger(hint, out) || *out < 0)
    *out = PartDynamic;
  return true;
}

const char *partLayoutRead(const PartJson *meta, bool usesHints,
                           PartLayout *out) {
  const PartJson *sizes = partJsonGet(meta, "sizes");
  const PartJson *strides = partJsonGet(meta, "strides");
  int64_t dtype = 0, layout = StridedLayout;
  if (!partJsonInteger(partJsonGet(meta, "dtype"), &dtype) ||
      !partJsonIs(sizes, PartJsonArray))
    return "lacks a dtype or sizes";
  out->dtype = partDtypeFromArchiveCode(dtype);
  if (out->dtype == PartDtypeUnknown)
    return "has a dtype that this release does not know";
  if (partJsonInteger(partJsonGet(meta, "layout"), &layout) &&
      layout != StridedLayout)
    return "is sparse; export the model with dense tensors (to_dense())";
  if (partJsonCount(sizes) > PartMaxRank)
    return "has a rank over 64";
  out->rank = (int)partJsonCount(sizes);
  if (partJsonCount(strides) != partJsonCount(sizes))
    return "does not have one stride for each size";
  for (int i = 0; i < out->rank; ++i)
    if (!readExtent(&sizes->items[i], usesHints, &out->sizes[i]) ||
        !readExtent(&strides->items[i], usesHints, &out->strides[i]))
      return "has a size or stride that is negative or not a 64-bit integer";
  if (!readExtent(partJsonGet(meta, "storage_offset"), usesHints, &out->offset))
    return "has an offset that is negative or not a 64-bit integer";
  return NULL;
}

bool partLayoutIsKnown(const PartLayout *layout) {
  for (int i = 0; i < layout->rank; ++i)
    if (layout->sizes[i] < 0 || layout->strides[i] < 0)
      return false;
  return layout->offset >= 0;
}

static int64_t multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

int64_t partLayoutElements(const PartLayout *layout) {
  int64_t elements = 1;
  for (int i = 0; i < layout->rank; ++i)
    elements = multiply(elements, layout->sizes[i]);
  return elements;
}

bool partLayoutIsContiguous(const PartLayout *layout) {
  int64_t expected = 1;
  for (int i = layout->rank - 1; i >= 0; --i) {
    if (layout->sizes[i] != 1 && layout->strides[i] != expected)
      return partLayoutElements(layout) == 0;
    expected = multiply(expected, layout->sizes[i]);
  }
  return true;
}

bool partLayoutIsChannelsLast(const PartLayout *layout) {
  if (layout->rank != 4 && layout->rank != 5)
    return false;
  PartInts order = partDimOrder(layout->rank, true);
  PartLayout inMemory = *layout;
  for (int i = 0; i < order.count; ++i) {
    inMemory.sizes[i] = layout->sizes[order.items[i]];
    inMemory.strides[i] = layout->strides[order.items[i]];
  }
  return partLayoutIsContiguous(&inMemory);
}

bool partLayoutsAgree(const PartLayout *a, const PartLayout *b) {
  if (a->rank != b->rank)
    return false;
  for (int i = 0; i < a->rank; ++i)
    if (a->sizes[i] > 1 && a->strides[i] != b->strides[i])
      return false;
  return true;
}

// Neighbouring dimensions merge if one's stride is the other's extent. A view
// exists if the new shape has a boundary wherever they do not.
bool partLayoutAllowsView(const PartLayout *from, const PartLayout *to) {
  if (partLayoutElements(from) == 0)
    return true;
  int64_t inner = 1, extent = 0, newInner = 1;
  int next = to->rank - 1;
  for (int i = from->rank - 1; i >= 0; --i) {
    if (from->sizes[i] == 1)
      continue;
    if (inner > 1 && from->strides[i] != extent) {
      while (newInner < inner && next >= 0)
        newInner = multiply(newInner, to->sizes[next--]);
      if (newInner != inner)
        return false;
    }
    inner = multiply(inner, from->sizes[i]);
    extent = multiply(from->strides[i], from->sizes[i]);
  }
  return true;
}

bool partLayoutFits(const PartLayout *layout, size_t bytes) {
  if (partLayoutElements(layout) == 0)
    return true;
  int64_t last = layout->offset;
  for (int i = 0; i < layout->rank; ++i)
    if (__builtin_add_overflow(
            last, multiply(layout->sizes[i] - 1, layout->strides[i]), &last))
      return false;
  return (uint64_t)last < bytes / partDtypeInfo(layout->dtype)->bytes;
}

void partLayoutGather(const PartLayout *layout, const char *storage, char *to) {
  if (partLayoutElements(layout))
    partGatherElements(
        &(PartConstant){
            layout->dtype, layout->rank, layout->sizes, layout->strides,
            storage + (layout->offset * partDtypeInfo(layout->dtype)->bytes)},
        to);
}

// Each stride must step over all that the smaller ones reach.
bool partLayoutMayOverlap(const PartLayout *layout) {
  for (int i = 0; i < layout->rank; ++i) {
    double reach = 0;
    for (int j = 0; j < layout->rank; ++j)
      if (j != i && layout->strides[j] <= layout->strides[i])
        reach += (double)layout->strides[j] * (double)(layout->sizes[j] - 1);
    if (layout->sizes[i] > 1 && (double)layout->strides[i] <= reach)
      return partLayoutElements(layout) != 0;
  }
  return false;
}
