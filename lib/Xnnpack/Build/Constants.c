#include "Xnnpack/Build/Constants.h"

#include "Bridge/Resources.h"
#include "Torch/Semantics/Gather.h"

static PartXnnTensor *over(PartXnn *x, PartDtype dtype, PartInts shape,
                           const char *bytes, bool isSplat) {
  PartXnnTensor *tensor = PART_NEW(&x->arena, PartXnnTensor, 1);
  *tensor = (PartXnnTensor){
      dtype, shape, .order = partXnnPlainOrder(shape.count),
      .literal = {bytes ? partPointerMapGet(&x->resources, bytes).constant
                        : NULL}};
  tensor->constant = partConstantOver(&x->arena, dtype, shape.count,
                                      tensor->shape.items, bytes, isSplat);
  return tensor;
}

static bool computes(const PartXnn *x) {
  return !x->isTrial && !PART_FAILED(x);
}

MlirAttribute partXnnNewResource(PartXnn *x, size_t count, char **outBytes) {
  const char *name = partFormat(&x->arena, "%.*s.%zu", PART_SLICE(x->name),
                                x->resources.count);
  MlirAttribute resource =
      partCreateBytes(x->torch->context, partRef(name), count, outBytes);
  partPointerMapAt(&x->arena, &x->resources, *outBytes)->constant =
      resource.ptr;
  return resource;
}

// What is large is made as a resource, which the partition can keep as it is.
static void *allocate(PartXnn *x, int64_t count, PartDtype dtype) {
  enum { FewElements = 4096 };
  size_t width = partDtypeInfo(dtype)->bytes;
  if (count <= FewElements)
    return partArenaAlloc(&x->arena, (size_t)count, width);
  char *bytes = NULL;
  partXnnNewResource(x, (size_t)count * width, &bytes);
  return bytes;
}

PartXnnTensor *partXnnNewConstant(PartXnn *x, PartDtype dtype, PartInts shape,
                                  char **outBytes) {
  *outBytes = computes(x)
                  ? allocate(x, partProduct(shape.items, 0, shape.count), dtype)
                  : NULL;
  return over(x, dtype, shape, *outBytes, false);
}

PartXnnTensor *partXnnFilled(PartXnn *x, PartDtype dtype, PartInts shape,
                             double number) {
  char *bytes = PART_NEW(&x->arena, char, sizeof(double));
  partStoreNumber(dtype, bytes, number);
  return over(x, dtype, shape, bytes, true);
}

PartXnnValue partXnnConstantValue(PartXnn *x, const PartXnnTensor *tensor,
                                  PartXnnValue value) {
  PartConstant *data = PART_NEW(&x->arena, PartConstant, 1);
  *data = tensor->constant;
  value.data = data;
  MlirAttribute literal = tensor->literal;
  if (literal.ptr && mlirAttributeIsADenseResourceElements(literal) &&
      partIsRowMajor(data) &&
      (int64_t)partResourceBytes(literal).length == partConstantBytes(data))
    value.literal = literal;
  return value;
}

static void dequantize(const PartXnnTensor *tensor, float *items,
                       int64_t count) {
  const PartQuantization *quant = tensor->quant;
  const int64_t *sizes = tensor->shape.items;
  bool groupsColumns = tensor->groupSize && quant->axis;
  int64_t run = count, channels = 1;
  if (groupsColumns) {
    run = 1;
  } else if (tensor->groupSize) {
    run = tensor->groupSize;
    channels = count / run;
  } else if (quant->channelScales) {
    run =
        partProduct(tensor->shape.items, quant->axis + 1, tensor->shape.count);
    channels = tensor->shape.items[quant->axis];
  }
  for (int64_t start = 0; start < count; start += run) {
    int64_t channel =
        groupsColumns ? ((start % sizes[1] * sizes[0]) + (start / sizes[1])) /
                            tensor->groupSize
                      : start / run % channels;
    float scale = (float)partScaleAt(quant, channel);
    float zero =
        (float)(quant->channelZeroPoints ? quant->channelZeroPoints[channel]
                                         : quant->zeroPoint);
    for (int64_t i = start; i < start + run; ++i)
      items[i] = (items[i] - zero) * scale;
  }
}

float *partXnnFloatsOf(PartXnn *x, const PartXnnTensor *constant) {
  if (!computes(x))
    return NULL;
  const PartConstant *held = &constant->constant;
  int64_t count = partProduct(held->sizes, 0, held->rank);
  float *items = allocate(x, count, PartFloat32);
  if (held->dtype == PartFloat32) {
    partGatherElements(held, (char *)items);
    return items;
  }
  PartArena scratch = {0};
  size_t width = partDtypeInfo(held->dtype)->bytes;
  char *bytes = partArenaAlloc(&scratch, (size_t)count, width);
  partGatherElements(held, bytes);
  for (int64_t i = 0; i < count; ++i)
    items[i] = (float)partLoadNumber(held->dtype, bytes + (i * width));
  partArenaRelease(&scratch);
  if (constant->quant)
    dequantize(constant, items, count);
  return items;
}

PartXnnTensor *partXnnFromFloats(PartXnn *x, PartDtype dtype, PartInts shape,
                                 const float *items) {
  if (dtype == PartFloat32)
    return over(x, dtype, shape, (const char *)items, false);
  char *bytes = NULL;
  PartXnnTensor *tensor = partXnnNewConstant(x, dtype, shape, &bytes);
  int64_t count = bytes && items ? partProduct(shape.items, 0, shape.count) : 0;
  for (int64_t i = 0; i < count; ++i)
    partStoreNumber(dtype, bytes + (i * partDtypeInfo(dtype)->bytes), items[i]);
  return tensor;
}
