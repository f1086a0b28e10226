// Pending transposes and reshapes, and the choice of layout for ops that work
// in any.
#include "Tosa/Build/Builder.h"

static PartInts identity(int rank) { return partSwapOrder(rank, 0, 0); }

static PartInts orderOf(const PartTensor *tensor) {
  PartInts order = identity(tensor->rank);
  for (int i = 0; i < tensor->rank && tensor->form == PartFormPermuted; ++i)
    order.items[i] = tensor->order[i];
  return order;
}

PartInts partTosaInLayout(PartInts values, PartInts layout) {
  PartInts stored = {.count = layout.count};
  for (int i = 0; i < layout.count; ++i)
    stored.items[layout.items[i]] = values.items[i];
  return stored;
}

// Whether the target can transpose and reshape tensors of `dtype`.
static bool canMove(const PartLowering *l, PartDtype dtype) {
  if (partDtypeInfo(dtype)->kind != PartKindInteger)
    return dtype != PartInt48;
  return partTosaHas(l->spec, dtype == PartInt64 ? PartTosaInt64 : PartTosaInt);
}

// Whether a pending transpose moves only dimensions of size one.
static bool keepsElementOrder(const PartTensor *permuted) {
  int64_t previous = -1;
  for (int i = 0; i < permuted->rank; ++i) {
    if (permuted->sizes[i] == 1)
      continue;
    if (permuted->order[i] < previous)
      return false;
    previous = permuted->order[i];
  }
  return partTosaElements(permuted) != PartDynamic;
}

static MlirValue buildReshape(PartTensor *source, const PartTensor *tensor) {
  PartLowering *l = tensor->lowering;
  PartInts shape = partTosaShape(tensor);
  if (source->form == PartFormReshaped)
    source = source->source;
  if (source->rank == tensor->rank &&
      partSameSizes(source->sizes, tensor->sizes, tensor->rank))
    return source->value;
  PartTosaOp op = {"tosa.reshape",
                   .operands = {source->value, partTosaShapeValue(l, shape)}};
  return partTosaEmit(l, tensor->dtype, shape, &op)->value;
}

static MlirValue buildTranspose(const PartTensor *tensor) {
  if (keepsElementOrder(tensor))
    return buildReshape(tensor->source, tensor);
  return partTosaBuildTranspose(tensor->source, orderOf(tensor));
}

MlirValue partTosaValue(PartTensor *tensor) {
  if (tensor->form == PartFormList)
    partTosaRefuse(tensor->lowering, PartReasonArgument,
                   "a list stands where a tensor is needed");
  if (PART_FAILED(tensor->lowering))
    return (MlirValue){0};
  if (tensor->form == PartFormValue ||
      (tensor->value.ptr && tensor->scope == tensor->lowering->scope.id))
    return tensor->value;
  tensor->scope = tensor->lowering->scope.id;
  if (tensor->form == PartFormConstant)
    tensor->value = partTosaBuildConstant(tensor);
  else if (tensor->form == PartFormPermuted)
    tensor->value = buildTranspose(tensor);
  else
    tensor->value = buildReshape(tensor->source, tensor);
  return tensor->value;
}

void partTosaAddOperands(MlirOperationState *state, PartTensors tensors) {
  for (size_t i = 0; i < tensors.count; ++i) {
    MlirValue value = partTosaValue(tensors.items[i]);
    mlirOperationStateAddOperands(state, 1, &value);
  }
}

void partTosaTerminate(PartLowering *l, const char *name, PartTensors results) {
  MlirOperationState state = mlirOperationStateGet(partRef(name), l->location);
  partTosaAddOperands(&state, results);
  partTosaCreate(l, &state);
}

static PartTensor *newView(PartTensor *source, PartInts shape,
                           PartTensorForm form) {
  PartTensor *view = partTosaNewTensor(source->lowering, source->dtype,
                                       shape.count, shape.items);
  view->form = form;
  view->serial = source->serial;
  if (form != PartFormConstant)
    view->source = source;
  view->bytes = source->bytes;
  view->resource = source->resource;
  return view;
}

// A move that the target lacks is built at once, and so refused here rather
// than at some later op that happens to read it.
static PartTensor *pending(PartTensor *view) {
  if (!canMove(view->lowering, view->dtype))
    partTosaValue(view);
  return view;
}

PartTensor *partTosaPermute(PartTensor *tensor, PartInts order) {
  PartLowering *l = tensor->lowering;
  if (order.count != tensor->rank)
    partTosaRefuse(l, PartReasonRank, "a tensor has rank %d, and must have %d",
                   tensor->rank, order.count);
  if (PART_FAILED(l))
    return partTosaPlaceholder(l);
  PartInts shape = order;
  for (int i = 0; i < order.count; ++i) {
    shape.items[i] = tensor->sizes[order.items[i]];
    if (tensor->form == PartFormPermuted)
      order.items[i] = tensor->order[order.items[i]];
  }
  PartTensor *source =
      tensor->form == PartFormPermuted ? tensor->source : tensor;
  if (partSameSizes(order.items, identity(order.count).items, order.count))
    return source;
  for (PartTensor *view = source->views; view; view = view->sibling)
    if (partSameSizes(view->order, order.items, order.count))
      return view;
  bool isConstant = source->form == PartFormConstant;
  PartTensor *view =
      newView(source, shape, isConstant ? PartFormConstant : PartFormPermuted);
  int64_t *items = PART_NEW(&l->arena, int64_t, (size_t)order.count);
  for (int i = 0; i < order.count; ++i)
    items[i] = isConstant ? source->strides[order.items[i]] : order.items[i];
  if (isConstant) {
    view->strides = items;
    return view;
  }
  view->order = items;
  view->sibling = source->views;
  source->views = view;
  return pending(view);
}

PartTensor *partTosaMoveAxis(PartTensor *tensor, int from, int to) {
  return partTosaPermute(tensor, partMoveOrder(tensor->rank, from, to));
}

// Finds, for each dimension of `shape`, a stride that walks the elements of a
// tensor of the given sizes and strides in their order. Fails if `shape` joins
// dimensions that are not adjacent in memory.
static bool restride(const PartTensor *tensor, const int64_t *strides,
                     const PartInts *shape, int64_t *out) {
  int from = tensor->rank - 1;
  int64_t left = 1, stride = 1;
  for (int to = shape->count - 1; to >= 0; --to) {
    for (; left % shape->items[to] != 0; --from) {
      if (tensor->sizes[from] == 1)
        continue;
      if (left == 1)
        stride = strides[from];
      else if (strides[from] != stride * left)
        return false;
      left *= tensor->sizes[from];
    }
    out[to] = stride;
    stride *= shape->items[to];
    left /= shape->items[to];
  }
  return true;
}

static PartTensor *reshapeConstant(PartTensor *tensor, PartInts shape) {
  int64_t *strides =
      PART_NEW(&tensor->lowering->arena, int64_t, (size_t)shape.count);
  if (partTosaElements(tensor) > 0 &&
      !restride(tensor, tensor->strides, &shape, strides)) {
    tensor = partTosaPack(tensor);
    restride(tensor, tensor->strides, &shape, strides);
  }
  PartTensor *view = newView(tensor, shape, PartFormConstant);
  view->strides = strides;
  return view;
}

static PartTensor *reshapeValue(PartTensor *tensor, PartInts shape) {
  if (tensor->form == PartFormReshaped)
    tensor = tensor->source;
  if (tensor->rank == shape.count &&
      partSameSizes(tensor->sizes, shape.items, shape.count))
    return tensor;
  return pending(newView(tensor, shape, PartFormReshaped));
}

// Reshapes beneath a pending transpose, if that can be done, or returns null.
static PartTensor *reshapePermuted(PartTensor *tensor, PartInts shape) {
  int64_t strides[PartMaxRank], wanted[PartMaxRank];
  for (int i = 0; i < tensor->rank; ++i)
    strides[i] = partProduct(tensor->source->sizes, (int)tensor->order[i] + 1,
                             tensor->rank);
  if (partTosaElements(tensor) <= 0 ||
      !restride(tensor, strides, &shape, wanted))
    return NULL;
  // Leading dimensions of size one stay in front.
  for (int i = 0; i < shape.count && shape.items[i] == 1; ++i)
    wanted[i] = INT64_MAX;
  PartInts order = {.count = shape.count};
  for (int i = 0; i < shape.count; ++i)
    for (int j = 0; j < shape.count; ++j)
      order.items[i] +=
          wanted[j] > wanted[i] || (wanted[j] == wanted[i] && j < i);
  return partTosaPermute(
      reshapeValue(tensor->source, partTosaInLayout(shape, order)), order);
}

PartTensor *partTosaReshape(PartTensor *tensor, PartInts shape) {
  PartLowering *l = tensor->lowering;
  if (PART_FAILED(l))
    return partTosaPlaceholder(l);
  if (tensor->rank == shape.count &&
      partSameSizes(tensor->sizes, shape.items, shape.count))
    return tensor;
  int dynamic = 0;
  for (int i = 0; i < shape.count; ++i)
    dynamic += shape.items[i] < 0;
  PartTensor *symbolic =
      dynamic > 1 ? partTosaReshapeSymbolic(tensor, shape) : NULL;
  if (symbolic)
    return symbolic;
  if (dynamic > 1)
    return partTosaRefuse(l, PartReasonDynamicShape,
                          "it needs a reshape with %d dynamic sizes, and TOSA "
                          "infers at most 1",
                          dynamic);
  if (partProduct(shape.items, 0, shape.count) != partTosaElements(tensor))
    return partTosaRefuse(l, PartReasonArgument, "shape %s does not fit %s",
                          partTosaIntsText(l, partTosaShape(tensor)),
                          partTosaIntsText(l, shape));
  if (tensor->form == PartFormConstant)
    return reshapeConstant(tensor, shape);
  if (tensor->form != PartFormPermuted)
    return reshapeValue(tensor, shape);
  PartTensor *result = reshapePermuted(tensor, shape);
  if (result)
    return result;
  PartTensor *built =
      partTosaNewTensor(l, tensor->dtype, tensor->rank, tensor->sizes);
  built->value = partTosaValue(tensor);
  return PART_FAILED(l) ? partTosaPlaceholder(l) : reshapeValue(built, shape);
}

PartTensor *partTosaRaise(PartTensor *tensor, int rank) {
  PartInts shape = {0};
  for (int i = tensor->rank - rank; i < tensor->rank; ++i)
    partIntsPush(&shape, i < 0 ? 1 : tensor->sizes[i]);
  return rank > tensor->rank ? partTosaReshape(tensor, shape) : tensor;
}

static PartTensor *inLayout(PartTensor *tensor, PartInts layout) {
  return partTosaPermute(tensor,
                         partTosaInLayout(identity(layout.count), layout));
}

// The elements that must be transposed to have `tensors` in `layout`.
static double costOf(size_t count, PartTensor **tensors, PartInts layout) {
  double cost = 0;
  for (size_t i = 0; i < count; ++i) {
    PartTensor *stored = inLayout(tensors[i], layout);
    if (stored->form == PartFormPermuted && !stored->value.ptr &&
        !keepsElementOrder(stored))
      cost += partTosaElements(stored) < 0 ? INT32_MAX
                                           : (double)partTosaElements(stored);
  }
  return cost;
}

// On a tie the larger tensor wins, and then the newer: it comes from the last
// op that needed a layout, and the next such op is likely to need the same.
static bool outranks(const PartTensor *a, const PartTensor *b) {
  if (partTosaElements(a) != partTosaElements(b))
    return (uint64_t)partTosaElements(a) > (uint64_t)partTosaElements(b);
  return a->serial > b->serial;
}

PartInts partTosaChooseLayout(size_t count, PartTensor **tensors,
                              PartDtype dtype) {
  enum { MaxCandidates = 8 };
  PartLowering *l = tensors[0]->lowering;
  PartInts best = identity(tensors[0]->rank);
  bool isFree = canMove(l, dtype), hasChoice = false;
  for (size_t i = 0; i < count; ++i) {
    isFree = isFree && canMove(l, tensors[i]->dtype);
    hasChoice = hasChoice || tensors[i]->form == PartFormPermuted;
  }
  if (!isFree || !hasChoice || PART_FAILED(l))
    return best;
  const PartTensor *leader = NULL;
  double least = 0;
  for (size_t i = 0; i < count && i < MaxCandidates; ++i) {
    if (tensors[i]->form == PartFormConstant)
      continue;
    double cost = costOf(count, tensors, orderOf(tensors[i]));
    if (!leader || cost < least ||
        (cost == least && outranks(tensors[i], leader))) {
      leader = tensors[i];
      least = cost;
      best = orderOf(leader);
    }
  }
  for (size_t i = 0; i < count; ++i)
    tensors[i] = inLayout(tensors[i], best);
  return best;
}

void partTosaBroadcastShape(PartInts *shape, const PartTensor *tensor) {
  PartInts before = *shape, other = partTosaShape(tensor);
  if (!partBroadcast(shape, &other))
    partTosaRefuse(tensor->lowering, PartReasonArgument,
                   "shapes %s and %s do not broadcast",
                   partTosaIntsText(tensor->lowering, before),
                   partTosaIntsText(tensor->lowering, other));
}

PartTensor *partTosaElementwise(const PartTosaOp *op, PartDtype dtype,
                                size_t count, PartTensor *const *inputs) {
  enum { MaxInputs = 3 };
  PartLowering *l = inputs[0]->lowering;
  PartTensor *stored[MaxInputs] = {inputs[0]};
  PartInts shape = {0};
  for (size_t i = 0; i < count; ++i)
    partTosaBroadcastShape(&shape, inputs[i]);
  if (!partProduct(shape.items, 0, shape.count))
    return partTosaSplat(l, dtype, shape, 0);
  for (size_t i = 0; i < count; ++i)
    stored[i] = partTosaRaise(inputs[i], shape.count);
  PartTensor *folded =
      partTosaFoldElementwise(op->name, dtype, shape, count, stored);
  if (folded)
    return folded;
  PartInts layout = partTosaChooseLayout(count, stored, dtype);
  PartTosaOp full = *op;
  for (size_t i = 0; i < PartTosaMaxOperands; ++i)
    full.operands[i] =
        i < count ? partTosaValue(stored[i]) : op->operands[i - count];
  return partTosaPermute(
      partTosaEmit(l, dtype, partTosaInLayout(shape, layout), &full), layout);
}
