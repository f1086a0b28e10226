#include "Torch/Semantics/Shapes.h"

#include "Torch/Semantics/Indexing.h"

#include <math.h>

// A rule finds `shape` set to that of the first operand, and changes it.
typedef struct Query {
  PartTorch *torch;
  MlirOperation op;
  int64_t index;
  PartInts shape;
} Query;

static MlirValue argument(const Query *query, const char *name) {
  return partArgument(query->torch, query->op, name);
}

static bool isOneOf(const Query *query, const char *keys) {
  return partOpIsOneOf(query->torch, query->op, keys);
}

static bool shapeOf(const Query *query, MlirValue value, PartInts *out) {
  const PartType *type = partTypeOf(query->torch, value);
  *out = partShapeOf(type);
  return partIsTensor(type) && type->elements != PartDynamic;
}

static bool operandShape(const Query *query, int index, PartInts *out) {
  return shapeOf(query, partOperand(query->op, index), out);
}

static bool flag(const Query *query, const char *name) {
  return partArgumentFlag(query->torch, query->op, name, false);
}

static bool readDim(const Query *query, const char *name, int rank, int *out) {
  return partArgumentDim(query->torch, query->op, name, rank, out);
}

static int64_t itemOr(const Query *query, const char *name, int index,
                      int64_t fallback) {
  return partArgumentItem(query->torch, query->op, name, index, fallback);
}

// Puts `with` in place of `count` dimensions from `first` on.
static bool splice(PartInts *shape, int first, int count,
                   const PartInts *with) {
  bool fits = shape->count - count + with->count <= PartMaxRank;
  *shape = partSplice(*shape, first, first + count, *with);
  return fits;
}

// Works out the one size that may be -1.
static bool fillIn(PartInts *sizes, int64_t elements) {
  for (int i = 0; i < sizes->count; ++i) {
    if (sizes->items[i] != -1)
      continue;
    sizes->items[i] = 1;
    int64_t known = partProduct(sizes->items, 0, sizes->count);
    sizes->items[i] = known > 0 ? elements / known : -1;
  }
  return partProduct(sizes->items, 0, sizes->count) == elements;
}

static bool same(Query *query) { return query->shape.count >= 0; }

static bool broadcast(Query *query) {
  PartInts other;
  intptr_t count = isOneOf(query, "aten.masked_scatter.default")
                       ? 2
                       : mlirOperationGetNumOperands(query->op);
  for (int i = 1; i < count; ++i)
    if (operandShape(query, i, &other) && !partBroadcast(&query->shape, &other))
      return false;
  return true;
}

static bool fromSize(Query *query) {
  return partConstantInts(argument(query, "size"), &query->shape);
}

static bool likeSecond(Query *query) {
  return operandShape(query, 1, &query->shape);
}

static bool gather(Query *query) {
  return shapeOf(query, argument(query, "index"), &query->shape);
}

static bool arange(Query *query) {
  double start = 0, end = 0, step = 1;
  partConstantNumber(argument(query, "start"), &start);
  partConstantNumber(argument(query, "step"), &step);
  if (!partConstantNumber(argument(query, "end"), &end))
    return false;
  double count = ceil((end - start) / step);
  return count >= 0 && count < 0x1p62 &&
         partIntsPush(&query->shape, (int64_t)count);
}

static bool view(Query *query) {
  int64_t elements = partProduct(query->shape.items, 0, query->shape.count);
  return partConstantInts(partOperand(query->op, 1), &query->shape) &&
         fillIn(&query->shape, elements);
}

static bool expandOrRepeat(Query *query) {
  PartInts input = query->shape, *out = &query->shape;
  if (!partConstantInts(partOperand(query->op, 1), out) ||
      out->count < input.count)
    return false;
  for (int i = 0; i < input.count; ++i) {
    int64_t *size = &out->items[out->count - input.count + i];
    if (isOneOf(query, "aten.repeat.default"))
      *size *= input.items[i];
    else if (*size == -1)
      *size = input.items[i];
  }
  return true;
}

static bool permute(Query *query) {
  PartInts input = query->shape, dims;
  if (!partConstantInts(argument(query, "dims"), &dims) ||
      dims.count != input.count)
    return false;
  for (int i = 0, dim; i < dims.count; ++i) {
    if (!partWrapDim(dims.items[i], input.count, &dim))
      return false;
    query->shape.items[i] = input.items[dim];
  }
  return true;
}

static bool transpose(Query *query) {
  PartInts input = query->shape;
  int a = 0, b = input.count > 1;
  if (!isOneOf(query, "aten.t.default") &&
      !(readDim(query, "dim0", input.count, &a) &&
        readDim(query, "dim1", input.count, &b)))
    return false;
  query->shape.items[a] = input.items[b];
  query->shape.items[b] = input.items[a];
  return true;
}

static bool unsqueeze(Query *query) {
  int dim = 0;
  return readDim(query, "dim", query->shape.count + 1, &dim) &&
         splice(&query->shape, dim, 0, &(PartInts){1, {1}});
}

// Also squeeze, which drops only the sizes that are one.
static bool reduce(Query *query) {
  PartInts input = query->shape;
  uint64_t dims = 0;
  if (!partArgumentDims(query->torch, query->op, input.count, &dims))
    return false;
  bool squeezes = isOneOf(query, "aten.squeeze.default aten.squeeze.dim "
                                 "aten.squeeze.dims");
  // To these, an empty list means no dimensions, and not all.
  if (!dims && !partIsNone(argument(query, "dim")) &&
      isOneOf(query, "aten.squeeze.dims aten.any.dims aten.all.dims"))
    return true;
  query->shape.count = 0;
  for (int i = 0; i < input.count; ++i) {
    if ((dims && !((dims >> i) & 1)) || (squeezes && input.items[i] != 1))
      partIntsPush(&query->shape, input.items[i]);
    else if (flag(query, "keepdim"))
      partIntsPush(&query->shape, 1);
  }
  return true;
}

static bool diagonal(Query *query) {
  PartInts *shape = &query->shape;
  int rows = 0, columns = 0;
  int64_t offset = 0;
  if (!readDim(query, "dim1", shape->count, &rows) ||
      !readDim(query, "dim2", shape->count, &columns) || rows == columns ||
      !partConstantInt(argument(query, "offset"), &offset))
    return false;
  int64_t height = shape->items[rows] + (offset < 0 ? offset : 0);
  int64_t width = shape->items[columns] - (offset > 0 ? offset : 0);
  int64_t length = height < width ? height : width;
  return splice(shape, rows > columns ? rows : columns, 1, &(PartInts){0}) &&
         splice(shape, rows > columns ? columns : rows, 1, &(PartInts){0}) &&
         partIntsPush(shape, length > 0 ? length : 0);
}

static bool flatten(Query *query) {
  PartInts *shape = &query->shape;
  int first = 0, last = 0;
  return readDim(query, "start_dim", shape->count, &first) &&
         readDim(query, "end_dim", shape->count, &last) && first <= last &&
         last < shape->count &&
         splice(shape, first, last + 1 - first,
                &(PartInts){1, {partProduct(shape->items, first, last + 1)}});
}

// Ops that change the one dimension `dim`.
static bool alongDim(Query *query) {
  PartInts with = {.count = 1};
  int dim = 0;
  if (!query->shape.count || !readDim(query, "dim", query->shape.count, &dim))
    return false;
  int64_t size = query->shape.items[dim], start = 0, step = 0;
  bool isKnown = true;
  if (isOneOf(query, "aten.select.int aten.unbind.int")) {
    with.count = 0;
  } else if (isOneOf(query, "aten.slice.Tensor")) {
    isKnown = partReadSlice(query->torch, query->op, size, &start, &step,
                            &with.items[0]);
  } else if (isOneOf(query, "aten.unflatten.int")) {
    isKnown = partConstantInts(argument(query, "sizes"), &with) &&
              fillIn(&with, size);
  } else if (isOneOf(query, "aten.index_select.default")) {
    with.items[0] =
        partTypeOf(query->torch, argument(query, "index"))->elements;
  } else if (isOneOf(query, "aten.topk.default")) {
    isKnown = partConstantInt(argument(query, "k"), &with.items[0]);
  } else if (isOneOf(query, "aten.narrow.default")) {
    isKnown = partConstantInt(argument(query, "length"), &with.items[0]);
  } else if (isOneOf(query, "aten.split_with_sizes.default")) {
    MlirOperation sizes = partListOp(argument(query, "split_sizes"));
    isKnown = sizes.ptr &&
              partConstantInt(partOperand(sizes, query->index), &with.items[0]);
  } else {
    isKnown = partConstantInt(partOperand(query->op, 1), &step) && step > 0;
    if (isKnown && isOneOf(query, "aten.chunk.default"))
      step = (size + step - 1) / step;
    if (isKnown && isOneOf(query, "aten.tensor_split.sections")) {
      with.items[0] = (size + step - 1 - query->index) / step;
    } else {
      size -= query->index * step;
      with.items[0] = size < step ? size : step;
    }
  }
  return isKnown && splice(&query->shape, dim, 1, &with);
}

static bool cat(Query *query) {
  MlirOperation list = partListOp(partOperand(query->op, 0));
  int64_t total = 0;
  int dim = 0;
  for (int i = 0; list.ptr && i < mlirOperationGetNumOperands(list); ++i) {
    PartInts item;
    if (!shapeOf(query, partOperand(list, i), &item))
      return false;
    // An empty vector goes with tensors of any rank.
    if (i && item.count == 1 && !item.items[0])
      continue;
    query->shape = item;
    if (isOneOf(query, "aten.stack.default") && !unsqueeze(query))
      return false;
    if (readDim(query, "dim", query->shape.count, &dim))
      total += query->shape.items[dim];
  }
  query->shape.items[dim] = total;
  return query->shape.count;
}

static bool pad(Query *query) {
  PartInts pads;
  if (!partConstantInts(partOperand(query->op, 1), &pads) ||
      pads.count > 2 * query->shape.count)
    return false;
  for (int i = 0; i < pads.count; ++i)
    query->shape.items[query->shape.count - 1 - i / 2] += pads.items[i];
  return true;
}

static bool matmul(Query *query) {
  int first = isOneOf(query, "aten.addmm.default aten.baddbmm.default");
  PartInts *a = &query->shape, b;
  if (!operandShape(query, first, a) || !operandShape(query, first + 1, &b) ||
      !a->count || !b.count)
    return false;
  PartInts last = {0};
  if (a->count > 1)
    partIntsPush(&last, a->items[a->count - 2]);
  if (b.count > 1)
    partIntsPush(
        &last,
        b.items[isOneOf(query, "aten.linear.default") ? 0 : b.count - 1]);
  a->count -= a->count > 1 ? 2 : 1;
  b.count -= b.count > 1 ? 2 : 1;
  return partBroadcast(a, &b) && splice(a, a->count, 0, &last);
}

static bool attention(Query *query) {
  PartInts value;
  if (!query->shape.count || !operandShape(query, 2, &value) || !value.count)
    return false;
  query->shape.items[query->shape.count - 1] = value.items[value.count - 1];
  return true;
}

static bool convolution(Query *query) {
  PartInts weight, *shape = &query->shape;
  int64_t groups = 1;
  if (!operandShape(query, 1, &weight) || weight.count < 3 ||
      shape->count < weight.count - 1 ||
      !partConstantInt(argument(query, "groups"), &groups))
    return false;
  bool isTransposed =
      flag(query, "transposed") ||
      strstr(partOpInfo(query->torch, query->op)->key, "transpose");
  int64_t *sizes = shape->items + shape->count - (weight.count - 2);
  sizes[-1] = isTransposed ? weight.items[1] * groups : weight.items[0];
  if (partEquals(partConstantString(argument(query, "padding")), "same"))
    return true;
  for (int i = 0; i < weight.count - 2; ++i) {
    int64_t stride = itemOr(query, "stride", i, 1);
    int64_t reach =
        itemOr(query, "dilation", i, 1) * (weight.items[i + 2] - 1) + 1 -
        2 * itemOr(query, "padding", i, 0);
    if (stride < 1 || (!isTransposed && sizes[i] < reach))
      return false;
    sizes[i] = isTransposed ? (sizes[i] - 1) * stride + reach +
                                  itemOr(query, "output_padding", i, 0)
                            : (sizes[i] - reach) / stride + 1;
  }
  return true;
}

// The last two sizes for an op such as avg_pool2d; null if there are too few.
static int64_t *spatialSizes(Query *query, int *outCount) {
  *outCount = partSpatialRank(query->torch, query->op);
  return query->shape.count > *outCount
             ? query->shape.items + query->shape.count - *outCount
             : NULL;
}

static bool pool(Query *query) {
  int count = 0;
  int64_t *sizes = spatialSizes(query, &count);
  for (int i = 0; sizes && i < count; ++i) {
    int64_t kernel = itemOr(query, "kernel_size", i, 0);
    int64_t stride = itemOr(query, "stride", i, kernel);
    int64_t padding = itemOr(query, "padding", i, 0);
    int64_t room = sizes[i] + 2 * padding - 1 -
                   itemOr(query, "dilation", i, 1) * (kernel - 1) +
                   (flag(query, "ceil_mode") ? stride - 1 : 0);
    if (stride < 1 || room < 0)
      return false;
    // No window may start in the padding at the end.
    sizes[i] = room / stride + (room / stride * stride < sizes[i] + padding);
  }
  return sizes;
}

static bool resize(Query *query) {
  int count = 0;
  int64_t *sizes = spatialSizes(query, &count);
  MlirOperation scales = partListOp(argument(query, "scale_factors"));
  for (int i = 0; sizes && i < count; ++i) {
    double scale = -1;
    if (scales.ptr)
      partConstantNumber(partOperand(scales, i), &scale);
    scale *= (double)sizes[i];
    sizes[i] = itemOr(query, "output_size", i,
                      scale >= 0 && scale < 0x1p62 ? (int64_t)scale : -1);
  }
  return sizes;
}

static bool layerNorm(Query *query) {
  PartInts normalized;
  if (!partConstantInts(argument(query, "normalized_shape"), &normalized) ||
      normalized.count > query->shape.count)
    return false;
  for (int i = 0; query->index && i < normalized.count; ++i)
    query->shape.items[query->shape.count - 1 - i] = 1;
  return true;
}

// The statistics are empty unless they are the batch's own.
static bool batchNorm(Query *query) {
  if (query->index)
    query->shape = PART_INTS(flag(query, "training") || query->index > 2
                                 ? query->shape.items[1]
                                 : 0);
  return true;
}

static bool groupNorm(Query *query) {
  if (!query->index)
    return true;
  query->shape.count = 2;
  return partConstantInt(argument(query, "group"), &query->shape.items[1]);
}

static bool embedding(Query *query) {
  PartInts indices;
  return query->shape.count && operandShape(query, 1, &indices) &&
         splice(&query->shape, 0, 1, &indices);
}

static bool indexed(Query *query) {
  PartIndexing indexing;
  if (!partReadIndexing(query->torch, query->op, &indexing))
    return false;
  query->shape = indexing.shape;
  return true;
}

static bool repeats(Query *query) {
  query->shape.count = 1;
  return partConstantInt(argument(query, "output_size"), query->shape.items);
}

static bool crossDistances(Query *query) {
  PartInts *a = &query->shape, b;
  if (!operandShape(query, 0, a) || !operandShape(query, 1, &b) ||
      a->count < 2 || b.count < 2)
    return false;
  a->items[a->count - 1] = b.items[b.count - 2];
  b.items[b.count - 2] = b.items[b.count - 1] = 1;
  return partBroadcast(a, &b);
}

static bool pairDistances(Query *query) {
  int64_t rows = query->shape.count == 2 ? query->shape.items[0] : -1;
  if (rows < 0 || rows > INT32_MAX)
    return false;
  query->shape = PART_INTS(rows * (rows - 1) / 2);
  return true;
}

static bool sampled(Query *query) {
  PartInts grid;
  if (!operandShape(query, 1, &grid) || grid.count != query->shape.count)
    return false;
  for (int i = 2; i < grid.count; ++i)
    query->shape.items[i] = grid.items[i - 1];
  return true;
}

static bool perToken(Query *query) {
  return query->shape.count &&
         splice(&query->shape, query->shape.count - 1, 1, &PART_INTS(1));
}

static bool asReal(Query *query) { return partIntsPush(&query->shape, 2); }

static bool fourier(Query *query) {
  PartInts dims;
  int dim = 0;
  if (!operandShape(query, 0, &query->shape) ||
      !partConstantInts(argument(query, "dim"), &dims) || !dims.count ||
      !partWrapDim(dims.items[dims.count - 1], query->shape.count, &dim))
    return false;
  int64_t *size = &query->shape.items[dim];
  if (flag(query, "onesided"))
    *size = (*size / 2) + 1;
  MlirValue given = argument(query, "last_dim_size");
  return !given.ptr || partConstantInt(given, size);
}

// Patterns are matched against the op's key, less its `aten.`.
static const struct {
  bool (*rule)(Query *query);
  const char *patterns;
} Rules[] = {
    {same, "*softmax.* clone.* _to_copy.* to.* type_as.* contiguous.* alias.* "
           "detach.* *dropout.* *_like.* cumsum.* cumprod.* flip.* roll.* "
           "layer_norm.* rms_norm.* group_norm.* instance_norm.* "
           "index_put.* index_add.* index_copy.* scatter* slice_scatter.* "
           "select_scatter.* diagonal_scatter.* copy.* "
           "tril.* triu.* sort.* argsort.* fill.* gelu.* hard*.* *relu*.* "
           "elu.* silu.* mish.* softplus.* lift_fresh_copy.* *quantize_per_*"},
    {broadcast,
     "where.self* where.Scalar* masked_fill.* masked_scatter.* floor_divide.* "
     "__and__.* __or__.* __xor__.* rsub.*"},
    {fromSize, "full.* zeros.* ones.* empty.* empty_strided.* new_* "
               "as_strided.* rand.default randn.default"},
    {likeSecond, "view_as.* expand_as.* reshape_as.*"},
    {gather, "gather.*"},
    {arange, "arange.*"},
    {view, "view.default _unsafe_view.* reshape.*"},
    {expandOrRepeat, "expand.* broadcast_to.* repeat.*"},
    {permute, "permute.*"},
    {transpose, "transpose.int t.*"},
    {unsqueeze, "unsqueeze.*"},
    {reduce, "squeeze.* sum.* mean.* prod.* amax.* amin.* argmax.* argmin.* "
             "max.dim min.dim any.* all.* var.* std.* var_mean.* logsumexp.* "
             "linalg_vector_norm.*"},
    {diagonal, "diagonal.default"},
    {flatten, "flatten.using_ints"},
    {alongDim,
     "select.int unbind.int slice.Tensor unflatten.int narrow.default "
     "index_select.* topk.* split_with_sizes.* split.Tensor chunk.* "
     "tensor_split.sections"},
    {cat, "cat.* stack.*"},
    {pad, "pad.* constant_pad_nd.* re*tion_pad*"},
    {matmul, "mm.* bmm.* addmm.* baddbmm.* matmul.* linear.*"},
    {attention, "scaled_dot_product_attention.*"},
    {convolution, "convolution.* conv1d.* conv2d.* conv3d.* conv_transpose*"},
    {resize, "*adaptive_*_pool* *upsample_*"},
    {pool, "max_pool* avg_pool*"},
    {layerNorm, "native_layer_norm.*"},
    {batchNorm, "*batch_norm*"},
    {groupNorm, "native_group_norm.*"},
    {embedding, "embedding.*"},
    {indexed, "index.Tensor _unsafe_index.Tensor"},
    {repeats, "repeat_interleave.Tensor"},
    {crossDistances, "_cdist_forward.default"},
    {pairDistances, "_pdist_forward.default"},
    {sampled, "grid_sampler.* grid_sampler_2d.* grid_sampler_3d.*"},
    {perToken, "*choose_qparams_per_token_asymmetric.*"},
    {asReal, "view_as_real.default"},
    {fourier, "_fft_r2c.* _fft_c2r.* _fft_c2c.*"},
};

void partListShapeRules(void (*visit)(const char *patterns)) {
  for (size_t i = 0; i < PART_COUNT(Rules); ++i)
    visit(Rules[i].patterns);
}

bool partInferShape(PartTorch *torch, MlirOperation op, int64_t index,
                    PartInts *out) {
  const PartOpInfo *info = partOpInfo(torch, op);
  MlirStringRef name = partRef(info->key);
  partConsume(&name, "aten.");
  bool (*rule)(Query *) =
      info->schema && (info->schema->flags & PartSchemaPointwise) ? broadcast
                                                                  : NULL;
  for (size_t i = 0; !rule && i < PART_COUNT(Rules); ++i)
    for (MlirStringRef rest = partRef(Rules[i].patterns); rest.length;)
      if (partMatchesWildcard(name, partSplit(&rest, ' ')))
        rule = Rules[i].rule;
  Query query = {.torch = torch, .op = op, .index = index};
  operandShape(&query, 0, &query.shape);
  if (!rule || !rule(&query))
    return false;
  *out = query.shape;
  for (int i = 0; i < out->count; ++i)
    if (out->items[i] < 0)
      return false;
  return true;
}
