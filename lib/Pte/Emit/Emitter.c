#include "Pte/Emit/Emitter.h"

#include "Transforms/Sizes/Bounds.h"

#include <inttypes.h>

enum { MostDimensions = 16 };

void partEmitFail(PartEmitter *e, const char *format, ...) {
  if (e->source->failure.message)
    return;
  va_list args;
  va_start(args, format);
  e->source->failure =
      (PartPteFailure){mlirOperationGetLocation(e->op),
                       partFormatList(&e->torch->arena, format, args)};
  va_end(args);
}

PartPteValues partPteValues(PartEmitter *e, size_t count,
                            PartPteValue *const *items) {
  PartPteValues values = {0};
  for (size_t i = 0; i < count; ++i)
    PART_PUSH(&e->torch->arena, &values, items[i]);
  return values;
}

// Values

static PartPteValue *add(PartEmitter *e, PartPteValue value) {
  PartPteValue *added = PART_NEW(&e->torch->arena, PartPteValue, 1);
  *added = value;
  PART_PUSH(&e->torch->arena, &e->method->values, added);
  return added;
}

static PartPteValue *intern(PartEmitter *e, PartPteValue value, const void *key,
                            size_t keyBytes) {
  char small[64];
  char *text = keyBytes < sizeof(small)
                   ? small
                   : PART_NEW(&e->torch->arena, char, keyBytes + 1);
  text[0] = (char)value.kind;
  if (keyBytes)
    memcpy(text + 1, key, keyBytes);
  PartMapValue *known = partStringMapAt(
      &e->torch->arena, &e->constants, mlirStringRefCreate(text, keyBytes + 1));
  if (!known->pointer)
    known->pointer = add(e, value);
  return known->pointer;
}

PartPteValue *partEmitConstant(PartEmitter *e, PartPteKind kind,
                               uint64_t bits) {
  return intern(e, (PartPteValue){kind, .bits = bits}, &bits, sizeof(bits));
}

PartPteValue *partEmitDouble(PartEmitter *e, double number) {
  uint64_t bits = 0;
  memcpy(&bits, &number, sizeof(bits));
  return partEmitConstant(e, PartPteDouble, bits);
}

PartPteValue *partEmitString(PartEmitter *e, MlirStringRef text) {
  return intern(e, (PartPteValue){PartPteString, .text = text}, text.data,
                text.length);
}

PartPteValue *partEmitList(PartEmitter *e, PartPteKind kind,
                           PartPteValues items) {
  return intern(e, (PartPteValue){kind, .items = items},
                (const void *)items.items,
                items.count * sizeof(PartPteValue *));
}

PartPteValue *partEmitInts(PartEmitter *e, int count, const int64_t *items) {
  PartPteValues values = {0};
  for (int i = 0; i < count; ++i)
    PART_PUSH(&e->torch->arena, &values,
              partEmitConstant(e, PartPteInt, (uint64_t)items[i]));
  return partEmitList(e, PartPteIntList, values);
}

static void checkTensor(PartEmitter *e, const PartPteValue *tensor) {
  if (tensor->dtype == PartDtypeUnknown || tensor->dtype >= PartDtypeOther ||
      tensor->rank < 0)
    partEmitFail(e,
                 "a tensor's rank or dtype is not one that ExecuTorch knows");
  if (tensor->rank > MostDimensions)
    partEmitFail(e, "a tensor has rank %d, and ExecuTorch allows at most %d",
                 tensor->rank, MostDimensions);
  for (int i = 0; i < tensor->rank; ++i)
    if (tensor->sizes[i] > INT32_MAX)
      partEmitFail(e,
                   "a tensor has a size of %" PRId64
                   ", and ExecuTorch allows less than 2^31",
                   tensor->sizes[i]);
  if (partProduct(tensor->sizes, 0, tensor->rank) > PART_UNBOUNDED)
    partEmitFail(e, "a tensor may have more than 2^40 elements");
}

PartPteValue *partEmitWeight(PartEmitter *e, PartConstant contents) {
  PartConstant *kept = PART_NEW(&e->torch->arena, PartConstant, 1);
  *kept = contents;
  PartPteValue tensor = {PartPteTensor, .dtype = contents.dtype,
                         .rank = contents.rank, .sizes = contents.sizes,
                         .contents = kept};
  checkTensor(e, &tensor);
  return add(e, tensor);
}

PartConstant partEmitReadLiteral(PartEmitter *e, MlirAttribute literal) {
  if (literal.ptr && mlirAttributeIsAElements(literal) &&
      partIsReadable(e->torch, literal) &&
      partTypeInfo(e->torch, mlirAttributeGetType(literal))->dtype <
          PartDtypeOther)
    return partReadLiteral(e->torch, &e->torch->arena, literal);
  partEmitFail(e, "a weight has no values; export the model with its weights, "
                  "and save the module without eliding them");
  return (PartConstant){PartBool, .bytes = ""};
}

// With no buffer yet.
static PartPteValue tensorFor(PartEmitter *e, MlirValue value) {
  const PartType *type = partTypeOf(e->torch, value);
  PartPteValue tensor = {PartPteTensor, .dtype = type->dtype,
                         .rank = type->rank, .sizes = type->sizes,
                         .isDynamic = type->elements == PartDynamic};
  const int64_t *bounds =
      partPointerMapGet(&e->source->bounds, value.ptr).constant;
  for (int i = 0; i < type->rank; ++i)
    if (type->sizes[i] == PartDynamic && (!bounds || bounds[i] > INT32_MAX))
      partEmitFail(e,
                   "size %d of %s has no upper bound, so no memory can be "
                   "planned for it; %s",
                   i, partTypeText(&e->torch->arena, type->type),
                   partOpIs(e->op, "func.func")
                       ? "export with torch.export.Dim(name, max=N), or fix "
                         "it with --set-sizes"
                       : "bound what it depends on with torch._check(n <= N)");
  tensor.sizes = bounds ? bounds : tensor.sizes;
  tensor.sizeTrace = bounds ? bounds[PartSizeTrace] : 0;
  checkTensor(e, &tensor);
  tensor.rank = e->source->failure.message ? 0 : tensor.rank;
  return tensor;
}

static int64_t alignedBytes(const PartPteValue *tensor) {
  return partAlignUp(partProduct(tensor->sizes, 0, tensor->rank) *
                         partDtypeInfo(tensor->dtype)->bytes,
                     PartPteAlignment);
}

static PartPteValue *withBuffer(PartEmitter *e, PartPteValue tensor,
                                MlirLocation origin) {
  PartBuffer *buffer = tensor.buffer =
      PART_NEW(&e->torch->arena, PartBuffer, 1);
  *buffer = (PartBuffer){alignedBytes(&tensor), e->method->buffers.count,
                         origin, .owner = buffer};
  PART_PUSH(&e->torch->arena, &e->method->buffers, buffer);
  return add(e, tensor);
}

PartPteValue *partEmitTensor(PartEmitter *e, PartDtype dtype, int rank,
                             const int64_t *sizes, MlirLocation origin) {
  PartPteValue tensor = {PartPteTensor, .dtype = dtype, .rank = rank,
                         .sizes = sizes};
  checkTensor(e, &tensor);
  tensor.rank = e->source->failure.message ? 0 : rank;
  return withBuffer(e, tensor, origin);
}

PartPteValue *partEmitNumber(PartEmitter *e, PartPteKind kind) {
  return add(e, (PartPteValue){.kind = kind});
}

PartPteValue *partEmitVariable(PartEmitter *e, MlirValue value) {
  static const PartPteKind Kinds[PartTypeContainer + 1] = {
      [PartTypeTensor] = PartPteTensor, [PartTypeMutableTensor] = PartPteTensor,
      [PartTypeInt] = PartPteInt,       [PartTypeNumber] = PartPteInt,
      [PartTypeFloat] = PartPteDouble,  [PartTypeBool] = PartPteBool,
      [PartTypeNone] = PartPteNone};
  const PartType *type = partTypeOf(e->torch, value);
  PartPteKind kind = Kinds[type->kind];
  if (!kind)
    partEmitFail(e, "a program cannot hold a %s",
                 partTypeText(&e->torch->arena, type->type));
  if (kind != PartPteTensor)
    return partEmitNumber(e, kind ? kind : PartPteNone);
  return withBuffer(e, tensorFor(e, value), mlirValueGetLocation(value));
}

PartPteValue *partEmitView(PartEmitter *e, PartPteValue *base,
                           MlirValue value) {
  PartPteValue *view = add(e, tensorFor(e, value));
  view->producer = base->producer;
  view->buffer = base->buffer;
  view->offset = base->offset;
  if (!base->buffer)
    view->contents = base->contents;
  else if (base->buffer->bytes < alignedBytes(view))
    base->buffer->bytes = alignedBytes(view);
  return view;
}

void partEmitDefine(PartEmitter *e, MlirValue value, PartPteValue *emitted) {
  partPointerMapAt(&e->torch->arena, &e->values, value.ptr)->pointer = emitted;
}

static PartPteValue *constantFor(PartEmitter *e, MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  PartConstant number;
  if (partIsTensorConstant(e->torch, op))
    return partEmitWeight(
        e, partEmitReadLiteral(
               e, partGetAttribute(op, partOpIs(op, "tosa.const") ? "values"
                                                                  : "value")));
  if (partConstantString(value).data)
    return partEmitString(e, partConstantString(value));
  if (partReadConstant(e->torch, &e->torch->arena, value, &number))
    return number.dtype == PartFloat64
               ? partEmitDouble(e, partLoadNumber(number.dtype, number.bytes))
               : partEmitConstant(
                     e, number.dtype == PartBool ? PartPteBool : PartPteInt,
                     (uint64_t)partLoadInteger(number.dtype, number.bytes));
  if (!partIsNone(value) && !partOpIs(op, "torch.constant.device"))
    partEmitFail(e, "a program cannot hold this %s",
                 partTypeText(&e->torch->arena, mlirValueGetType(value)));
  return partEmitConstant(e, PartPteNone, 0);
}

PartPteValue *partEmitted(PartEmitter *e, MlirValue value) {
  PartPteValue *known = partPointerMapGet(&e->values, value.ptr).pointer;
  if (!known) {
    known = constantFor(e, value);
    partEmitDefine(e, value, known);
  }
  return known;
}

// Steps

PartPteStep *partEmitStep(PartEmitter *e, PartStepKind kind,
                          PartPteValues arguments, size_t firstWritten) {
  PartArena *arena = &e->torch->arena;
  PartPteStep *step = PART_NEW(arena, PartPteStep, 1);
  *step = (PartPteStep){kind, .arguments = arguments,
                        .isPinned = kind >= PartStepMove};
  for (size_t i = 0; i < arguments.count; ++i) {
    PartPteValue **items = &arguments.items[i];
    size_t count = 1;
    if ((*items)->kind >= PartPteIntList) {
      count = (*items)->items.count;
      items = (*items)->items.items;
    }
    for (size_t k = 0; k < count; ++k) {
      PartPteValue *value = items[k];
      if (i < firstWritten && (value->producer || value->buffer))
        PART_PUSH(arena, &step->reads, value);
      if (i >= firstWritten && value->producer != step) {
        PART_PUSH(arena, &step->writes, value);
        value->producer = step;
      }
    }
  }
  PART_PUSH(arena, &e->method->steps, step);
  return step;
}

// An out variant's result is given twice: as `out`, and as what it returns.
PartPteStep *partEmitKernel(PartEmitter *e, const char *kernel,
                            PartPteValues arguments, PartPteValue *result) {
  size_t count = arguments.count;
  for (size_t i = 0; i < result->items.count; ++i)
    PART_PUSH(&e->torch->arena, &arguments, result->items.items[i]);
  if (result->kind == PartPteTensor && strcmp(kernel, PART_PTE_VIEW) != 0)
    PART_PUSH(&e->torch->arena, &arguments, result);
  PART_PUSH(&e->torch->arena, &arguments, result);
  PartPteStep *step = partEmitStep(e, PartStepKernel, arguments, count);
  step->kernel = kernel;
  return step;
}

PartPteStep *partEmitCopy(PartEmitter *e, PartPteValue *from,
                          PartPteValue *to) {
  if (to->kind != PartPteTensor)
    return partEmitStep(e, PartStepMove, PART_PTE_VALUES(e, from, to), 1);
  return partEmitKernel(
      e, "aten::clone.out",
      PART_PTE_VALUES(e, from, partEmitConstant(e, PartPteNone, 0)), to);
}

void partEmitCopyInPlace(PartEmitter *e, PartPteValue *from, PartPteValue *to) {
  PartPteStep *step = partEmitCopy(e, from, to);
  step->reuse = from->buffer ? PartReuseFirst : PartReuseNone;
  step->isIdleInPlace = from->buffer && !to->isDynamic;
}

PartPteValue *partEmitClone(PartEmitter *e, PartPteValue *from,
                            MlirValue value) {
  PartPteValue *clone = partEmitVariable(e, value);
  partEmitCopy(e, from, clone);
  return clone;
}

PartPteValue *partEmitReordered(PartEmitter *e, PartPteValue *from,
                                MlirValue value) {
  PartPteValue *copy = partEmitVariable(e, value);
  copy->isChannelsLast = !from->isChannelsLast;
  PartInts order = partDimOrder(copy->rank, copy->isChannelsLast);
  partEmitKernel(e, "dim_order_ops::_to_dim_order_copy.out",
                 PART_PTE_VALUES(e, from,
                                 partEmitConstant(e, PartPteBool, false),
                                 partEmitInts(e, order.count, order.items)),
                 copy);
  return copy;
}

PartPteStep *partEmitLabel(PartEmitter *e) {
  return partEmitStep(e, PartStepLabel, (PartPteValues){0}, 0);
}

PartPteStep *partEmitJumpUnless(PartEmitter *e, PartPteValue *condition) {
  condition = condition ? condition : partEmitConstant(e, PartPteBool, false);
  return partEmitStep(e, PartStepJumpIfFalse, PART_PTE_VALUES(e, condition), 1);
}
