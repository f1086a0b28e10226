// Ops that change a tensor's shape, order of dimensions or dtype.
#include "Tosa/Ops/Formula.h"
#include "Tosa/Ops/Window.h"

static PartTensor *lowerIdentity(PartLowering *l) {
  return partTosaInput(l, 0);
}

static PartTensor *lowerDropout(PartLowering *l) {
  if (partGivenFlag(&l->call, "train") &&
      partGivenNumber(&l->call, "p", 0) != 0)
    return partTosaRefuse(l, PartReasonArgument,
                          "`train` is true, so it is random");
  return partTosaInput(l, 0);
}

static PartTensor *lowerCopy(PartLowering *l) {
  PartInts shape = partTosaShape(partTosaInput(l, 0));
  PartTensor *source =
      partTosaCast(partTosaInput(l, 1), partTosaResultDtype(l));
  while (source->rank > shape.count && source->sizes[0] == 1)
    source = partTosaSqueeze(source, 0);
  return partTosaExpand(source, shape);
}

// Replaces a size of -1 so that the sizes multiply to `elements`.
static PartInts inferSize(PartInts shape, int64_t elements) {
  for (int i = 0; i < shape.count && elements >= 0; ++i)
    if (shape.items[i] == -1) {
      shape.items[i] = 1;
      int64_t others = partProduct(shape.items, 0, shape.count);
      shape.items[i] = others > 0 ? elements / others : 0;
    }
  return shape;
}

static PartTensor *lowerView(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  PartInts shape = l->row->detail ? partGivenInts(&l->call, l->row->detail)
                                  : partTosaShape(partTosaInput(l, 1));
  return partTosaReshape(x, inferSize(shape, partTosaElements(x)));
}

// Replaces the dimensions from `first` to `last` by `sizes`.
static PartTensor *splice(PartTensor *x, int first, int last, PartInts sizes) {
  return partTosaReshape(x,
                         partSplice(partTosaShape(x), first, last + 1, sizes));
}

static PartTensor *lowerFlatten(PartLowering *l) {
  PartTensor *x = partTosaRaise(partTosaInput(l, 0), 1);
  int first = partGivenDim(&l->call, "start_dim", x->rank);
  int last = partGivenDim(&l->call, "end_dim", x->rank);
  return splice(x, first, last,
                PART_INTS(partProduct(x->sizes, first, last + 1)));
}

static PartTensor *lowerUnflatten(PartLowering *l) {
  PartTensor *x = partTosaRaise(partTosaInput(l, 0), 1);
  int axis = partGivenDim(&l->call, "dim", x->rank);
  return splice(x, axis, axis,
                inferSize(partGivenInts(&l->call, "sizes"), x->sizes[axis]));
}

static PartTensor *lowerSqueeze(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  PartDims axes = partGivenDims(&l->call, "dim", x->rank);
  PartInts shape = {0};
  for (int i = 0; i < x->rank; ++i)
    if (x->sizes[i] != 1 || !((axes >> i) & 1))
      partIntsPush(&shape, x->sizes[i]);
  return partTosaReshape(x, shape);
}

static PartTensor *lowerUnsqueeze(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  return partTosaUnsqueeze(x, partGivenDim(&l->call, "dim", x->rank + 1));
}

static PartTensor *lowerPermute(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  return partTosaPermute(x, partReadOrder(&l->call, x->rank));
}

static PartTensor *lowerExpand(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  PartInts shape = l->row->detail ? partGivenInts(&l->call, l->row->detail)
                                  : partTosaShape(partTosaInput(l, 1));
  for (int i = 1; i <= shape.count && i <= x->rank; ++i)
    if (shape.items[shape.count - i] == -1)
      shape.items[shape.count - i] = x->sizes[x->rank - i];
  return partTosaExpand(x, shape);
}

// Strides count in the storage, which such a view shares with another tensor.
static bool isRearrangedView(PartTorch *torch, MlirValue value) {
  enum { MaxViews = 64 };
  for (int i = 0; i < MaxViews; ++i) {
    MlirOperation op = partDefiningOp(value);
    if (op.ptr && partOpInfo(torch, op)->role == PartRoleFollowsProducer)
      return true;
    const PartSchema *schema = op.ptr ? partOpInfo(torch, op)->schema : NULL;
    if (!schema || !(schema->flags & PartSchemaAliases))
      return false;
    if (!partOpIsOneOf(
            torch, op,
            "aten.view.default aten.alias.default aten.detach.default "
            "aten.unsqueeze.default aten.squeeze.dims aten.squeeze.dim"))
      return true;
    value = partOperand(op, 0);
  }
  return true;
}

static PartTensor *lowerAsStrided(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  PartInts shape = partGivenInts(&l->call, "size"),
           strides = partGivenInts(&l->call, "stride");
  int64_t offset = partGivenIntOr(&l->call, "storage_offset", 0), step = 0;
  if (offset)
    partTosaRefuse(l, PartReasonArgument,
                   "`storage_offset` is %" PRId64 ", and must be 0", offset);
  if (isRearrangedView(l->torch, partOperand(l->op, 0)))
    partTosaRefuse(l, PartReasonArgument,
                   "the input is a view, and must be contiguous from offset 0");
  int64_t count = partProduct(shape.items, 0, shape.count);
  if (count < 0 || count > partTosaElements(x))
    partTosaRefuse(l, PartReasonArgument, "`size` %s does not fit the input",
                   partTosaIntsText(l, shape));
  for (int i = shape.count - 1; i >= 0 && !PART_FAILED(l); --i) {
    if (shape.items[i] == 1)
      continue;
    step = step ? step : strides.items[i];
    if (step < 1 || strides.items[i] % step ||
        strides.items[i] / step != partProduct(shape.items, i + 1, shape.count))
      return partTosaRefuse(
          l, PartReasonArgument,
          "`stride` is %s, and must be contiguous for size %s",
          partTosaIntsText(l, strides), partTosaIntsText(l, shape));
  }
  if (count != partTosaElements(x) || step > 1)
    x = partTosaStride(partTosaReshape(x, PART_INTS(partTosaElements(x))), 0, 0,
                       count, step ? step : 1);
  return partTosaReshape(x, shape);
}

// Between [batch, C*r*r, H, W] and [batch, C, H*r, W*r].
static PartTensor *lowerPixelShuffle(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  bool grows = partGiven(&l->call, "upscale_factor").ptr;
  int64_t r =
      partGivenIntsFor(&l->call, grows ? "upscale_factor" : "downscale_factor",
                       1, 0, 1)
          .items[0];
  if (!partTosaNeedRank(x, 3, PartMaxRank))
    return x;
  PartInts shape = partTosaShape(x);
  int64_t batch = partProduct(shape.items, 0, shape.count - 3);
  int64_t *sizes = &shape.items[shape.count - 3];
  int64_t c = grows ? sizes[0] / r / r : sizes[0];
  int64_t h = grows ? sizes[1] : sizes[1] / r,
          w = grows ? sizes[2] : sizes[2] / r;
  x = partTosaReshape(x, grows ? PART_INTS(batch, c, r, r, h, w)
                               : PART_INTS(batch, c, h, r, w, r));
  if (PART_FAILED(l))
    return x;
  sizes[0] = grows ? c : c * r * r;
  sizes[1] = grows ? h * r : h;
  sizes[2] = grows ? w * r : w;
  return partTosaReshape(partTosaPermute(x, grows
                                                ? PART_INTS(0, 1, 4, 2, 5, 3)
                                                : PART_INTS(0, 1, 3, 5, 2, 4)),
                         shape);
}

enum { Views = Moves | PartRowDynamic };

const PartTosaRow partViewRows[] = {
    {"alias clone detach contiguous lift_fresh lift_fresh_copy", Views,
     .lower = lowerIdentity},
    {"_to_copy to.dtype to.dtype_layout to.device to.other type_as "
     "prims.convert_element_type.default",
     Views, lowerIdentity, .condition = "the profile has the casts"},
    {"dropout feature_dropout", Views, lowerDropout,
     .condition = "not training"},
    {"copy", Views, .lower = lowerCopy},
    {"view _unsafe_view", Views, lowerView, .detail = "size"},
    {"reshape", Views, lowerView, .detail = "shape"},
    {"view_as reshape_as", Views, .lower = lowerView},
    {"flatten.using_ints", Views, .lower = lowerFlatten},
    {"unflatten.int", Views, .lower = lowerUnflatten},
    {"squeeze squeeze.dim squeeze.dims", Views, .lower = lowerSqueeze},
    {"unsqueeze", Views, .lower = lowerUnsqueeze},
    {"permute transpose.int t", Views, .lower = lowerPermute},
    {"expand broadcast_to", Views, lowerExpand, .detail = "size"},
    {"expand_as", Views, .lower = lowerExpand},
    {"as_strided", Moves | PartRowUncached, lowerAsStrided,
     .condition = "offset 0; contiguous strides, or a multiple of them"},
    {"pixel_shuffle pixel_unshuffle", Moves, .lower = lowerPixelShuffle},
    {0},
};
