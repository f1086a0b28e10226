#include "Torch/Ops/Table.h"

#include "Torch/Ops/Shapes.h"

MlirStringRef partShortName(const char *key) {
  MlirStringRef name = partRef(key);
  partConsume(&name, "aten.");
  name.length -= partEndsWith(name, ".default") ? strlen(".default") : 0;
  return name;
}

const char *partFullName(PartArena *arena, MlirStringRef name) {
  const char *key =
      partFormat(arena, "aten.%.*s%s", PART_SLICE(name),
                 partContains(name, partRef(".")) ? "" : ".default");
  return partSchemaFind(partRef(key)) ? key : partCopy(arena, name);
}

static const char *opsOf(const char *row) { return *(const char *const *)row; }

const void *partRowOfKey(const char *key, const void *const *tables,
                         size_t rowSize) {
  MlirStringRef full = partRef(key), overload = full,
                brief = partShortName(key);
  partConsume(&overload, "aten.");
  for (; *tables; ++tables)
    for (const char *row = *tables; opsOf(row); row += rowSize)
      for (MlirStringRef rest = partRef(opsOf(row)); rest.length;) {
        MlirStringRef name = partSplit(&rest, ' ');
        if (partSame(name, brief) || partMatchesWildcard(full, name) ||
            partMatchesWildcard(overload, name))
          return row;
      }
  return NULL;
}

const void *partFindRow(PartTorch *torch, MlirOperation op,
                        const void *const *tables, size_t rowSize) {
  const PartOpInfo *info = partOpInfo(torch, op);
  size_t *memo = partKindMemo(torch, (const void *)tables, info);
  // The address of the tables stands for no row.
  if (!*memo) {
    const void *row = partRowOfKey(info->key, tables, rowSize);
    *memo = (PartMapValue){.constant = row ? row : (const void *)tables}.index;
  }
  const void *row = (PartMapValue){*memo}.constant;
  return row == (const void *)tables ? NULL : row;
}

void partListRows(const void *const *tables, size_t rowSize,
                  void (*visit)(const char *ops)) {
  for (; *tables; ++tables)
    for (const char *row = *tables; opsOf(row); row += rowSize)
      visit(opsOf(row));
}

enum {
  Rearranges = PartTraitRearranges,
  KeepsElements = PartTraitKeepsElements,
  Reshapes = Rearranges | KeepsElements,
  Permutes = Rearranges | PartTraitPermutes,
  MayKeep = PartTraitKeepsIfSameType,
  NoArithmetic = PartTraitNoArithmetic,
  FromNumbers = PartTraitFromNumbers,
};

// An op that PyTorch tags as pointwise broadcasts, and needs no row for that.
typedef struct Row {
  const char *ops;
  PartShapeRule *shape;
  unsigned traits;
} Row;

static const Row Rows[] = {
    {"view", partShapeView, Reshapes | NoArithmetic},
    {"clone", partShapeSame, Reshapes | NoArithmetic},
    {"_unsafe_view reshape", partShapeView, Reshapes},
    {"flatten.using_ints", partShapeFlatten, Reshapes},
    {"unflatten.int", partShapeAlongDim, Reshapes},
    {"contiguous alias detach dropout", partShapeSame, Reshapes},
    {"view_as reshape_as", partShapeLikeSecond, KeepsElements},
    {"lift_fresh feature_dropout", partShapeSame, KeepsElements},
    {"tosa.reshape tosa.identity", NULL, Reshapes | NoArithmetic},
    {"tosa.transpose tosa.slice tosa.reverse tosa.tile", NULL,
     Rearranges | NoArithmetic},
    {"permute", partShapePermute, Permutes | NoArithmetic},
    {"transpose.int t", partShapePermute, Permutes},
    {"unsqueeze", partShapeUnsqueeze, Rearranges},
    {"slice.Tensor select.int", partShapeAlongDim, Rearranges},
    {"expand", partShapeExpandOrRepeat, Rearranges | MayKeep | NoArithmetic},
    {"_to_copy", partShapeSame, Rearranges | MayKeep | NoArithmetic},
    {"squeeze squeeze.dim squeeze.dims", partShapeReduce, Rearranges | MayKeep},
    {"expand_as", partShapeLikeSecond, MayKeep},
    {"broadcast_to", partShapeExpandOrRepeat, MayKeep},
    {"as_strided", partShapeFromSize, MayKeep},
    {"to.dtype to.dtype_layout to.device to.other type_as "
     "prims.convert_element_type",
     partShapeSame, MayKeep},
    {"copy full_like", partShapeSame, NoArithmetic},
    {"cat", partShapeCat, NoArithmetic},
    {"repeat", partShapeExpandOrRepeat, NoArithmetic},
    {"empty.memory_format", partShapeFromSize, NoArithmetic},
    {"sym_size.int", NULL, NoArithmetic},
    {"full", partShapeFromSize, NoArithmetic | FromNumbers},
    {"arange.start_step", partShapeArange, NoArithmetic | FromNumbers},
    {"scalar_tensor", partShapeScalar, NoArithmetic | FromNumbers},
    {"eye linspace", NULL, FromNumbers},
    {"relu relu6 hardtanh clamp", partShapeSame, PartTraitClamps},
    {"index_put.* index_copy.* slice_scatter select_scatter scatter.src",
     partShapeSame, PartTraitScatters},
    {"*softmax.* to.* *dropout.* *_like.* cumsum.* cumprod.* flip roll "
     "layer_norm rms_norm group_norm instance_norm index_add.* "
     "scatter* diagonal_scatter tril "
     "triu sort.* argsort.* fill.* gelu hard*.* *relu*.* elu silu mish "
     "softplus lift_fresh_copy *quantize_per_*",
     partShapeSame, 0},
    {"where.self* where.Scalar* masked_fill.* masked_scatter floor_divide.* "
     "__and__.* __or__.* __xor__.* rsub.*",
     partShapeBroadcast, 0},
    {"full.* zeros.* ones.* empty_strided new_* rand randn", partShapeFromSize,
     0},
    {"gather.*", partShapeGather, 0},
    {"arange.*", partShapeArange, 0},
    {"sum.* mean.* prod.* amax amin argmax argmin max.dim min.dim any.* all.* "
     "var.* std.* var_mean.* logsumexp.* linalg_vector_norm",
     partShapeReduce, 0},
    {"diagonal", partShapeDiagonal, 0},
    {"unbind.int narrow index_select topk split_with_sizes split.Tensor chunk "
     "tensor_split.sections",
     partShapeAlongDim, 0},
    {"stack", partShapeCat, 0},
    {"pad constant_pad_nd re*tion_pad*", partShapePad, 0},
    {"mm.* bmm.* addmm.* baddbmm.* matmul linear", partShapeMatmul, 0},
    {"scaled_dot_product_attention", partShapeAttention, 0},
    {"convolution conv1d.* conv2d.* conv3d.* conv_transpose*",
     partShapeConvolution, 0},
    {"*adaptive_*_pool* *upsample_*", partShapeResize, 0},
    {"max_pool* avg_pool*", partShapePool, 0},
    {"native_layer_norm", partShapeLayerNorm, 0},
    {"*batch_norm*", partShapeBatchNorm, 0},
    {"native_group_norm", partShapeGroupNorm, 0},
    {"embedding", partShapeEmbedding, 0},
    {"index.Tensor _unsafe_index.Tensor", partShapeIndexed, 0},
    {"repeat_interleave.Tensor", partShapeRepeats, 0},
    {"_cdist_forward", partShapeCrossDistances, 0},
    {"_pdist_forward", partShapePairDistances, 0},
    {"grid_sampler grid_sampler_2d grid_sampler_3d", partShapeSampled, 0},
    {"*choose_qparams_per_token_asymmetric.*", partShapePerToken, 0},
    {"view_as_real", partShapeAsReal, 0},
    {"_fft_r2c _fft_c2r _fft_c2c", partShapeFourier, 0},
    {0},
};
static const void *const Tables[] = {Rows, NULL};

void partListShapeRules(void (*visit)(const char *ops)) {
  for (const Row *row = Rows; row->ops; ++row)
    if (row->shape)
      visit(row->ops);
}

bool partInferShape(PartTorch *torch, MlirOperation op, int64_t index,
                    PartInts *out) {
  const PartSchema *schema = partOpInfo(torch, op)->schema;
  const Row *row = partFindRow(torch, op, Tables, sizeof(Row));
  PartShapeRule *rule = row ? row->shape : NULL;
  if (schema && (schema->flags & PartSchemaPointwise))
    rule = partShapeBroadcast;
  PartShapeQuery query = {.call = partCallOf(torch, op),
                          index,
                          partShapeOf(partTypeOf(torch, partOperand(op, 0)))};
  if (!rule || !rule(&query) || PART_FAILED(&query))
    return false;
  *out = query.shape;
  for (int i = 0; i < out->count; ++i)
    if (out->items[i] < 0)
      return false;
  return true;
}

unsigned partTraitsOfKey(const char *key) {
  const Row *row = partRowOfKey(key, Tables, sizeof(Row));
  return row ? row->traits : 0;
}

bool partOpHasTrait(PartTorch *torch, MlirOperation op, unsigned traits) {
  const Row *row = op.ptr ? partFindRow(torch, op, Tables, sizeof(Row)) : NULL;
  return row && (row->traits & traits);
}

bool partIsShapeOnly(PartTorch *torch, MlirOperation op) {
  if (!partOpHasTrait(torch, op, PartTraitRearranges) ||
      mlirOperationGetNumResults(op) != 1)
    return false;
  if (partOpIsOneOf(torch, op, "aten.dropout.default") &&
      partArgumentFlag(torch, op, "train", true))
    return false;
  const PartType *input = partTypeOf(torch, partOperand(op, 0));
  return partIsTensor(input) &&
         input->dtype == partTypeOf(torch, partResult(op, 0))->dtype;
}

bool partOnlyMovesData(PartTorch *torch, MlirOperation op) {
  const PartSchema *schema = partOpInfo(torch, op)->schema;
  return (schema && (schema->flags & PartSchemaAliases)) ||
         partOpHasTrait(torch, op, PartTraitNoArithmetic);
}
