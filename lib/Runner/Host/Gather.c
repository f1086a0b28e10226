// Ops that read a tensor at computed places.
#include "Runner/Host/Rows.h"

static bool finish(PartCode *code, const PartStorage *result,
                   const PartPlace *to, const PartStorage *self,
                   const PartPlace *from) {
  partCodeStore(code, result, to, partCodeLoad(code, self, from));
  partCodeEnd(code);
  return true;
}

static bool writeIndex(PartCode *code, const char *detail) {
  (void)detail;
  PartIndexing indexing;
  PartStorage self = partCodeNamed(code, "self"), result = partCodeResult(code);
  if (!partReadIndexing(code->torch, code->op, &indexing) ||
      !partSameShape(&indexing.shape, &result.shape))
    return false;
  PartPlace to = partCodeForEach(code, &result.shape);
  PartPlace from = partCodeIndexed(code, &indexing, &self, &to);
  return finish(code, &result, &to, &self, &from);
}

static bool writeEmbedding(PartCode *code, const char *detail) {
  (void)detail;
  PartStorage weight = partCodeNamed(code, "weight");
  PartStorage indices = partCodeNamed(code, "indices");
  PartStorage result = partCodeResult(code);
  PartInts shape = indices.shape;
  if (weight.shape.count != 2 || shape.count == PartMaxRank)
    return false;
  shape.items[shape.count++] = weight.shape.items[1];
  PartPlace to = partCodeForEach(code, &result.shape);
  PartPlace from = {{partCodeIndex(code, partCodeLoad(code, &indices, &to),
                                   weight.shape.items[0], false),
                     to.at[shape.count - 1]}};
  return partSameShape(&shape, &result.shape) &&
         finish(code, &result, &to, &weight, &from);
}

// index_select has one index for each slice, and gather one for each element.
static bool writeAlongDim(PartCode *code, const char *isBySlice) {
  PartStorage self = partCodeNamed(code, "self");
  PartStorage index = partCodeNamed(code, "index"),
              result = partCodeResult(code);
  int dim = 0;
  if (!partCodeDim(code, &self, &dim))
    return false;
  PartPlace to = partCodeForEach(code, &result.shape);
  if (!result.shape.count)
    to.at[0] = partCodeInt(code, 0);
  PartPlace from = to, inSlices = {{to.at[dim]}};
  from.at[dim] = partCodeIndex(
      code, partCodeLoad(code, &index, isBySlice ? &inSlices : &to),
      partSizeAlong(&self, dim), false);
  return finish(code, &result, &to, &self, &from);
}

static bool writeAsStrided(PartCode *code, const char *detail) {
  (void)detail;
  PartStorage self = partCodeNamed(code, "self"), result = partCodeResult(code);
  MlirValue given = partCodeArgument(code, "storage_offset");
  PartInts strides;
  int64_t start = 0;
  if (!partConstantInts(partCodeArgument(code, "stride"), &strides) ||
      strides.count != result.shape.count ||
      !(partIsNone(given) || partConstantInt(given, &start)))
    return false;
  PartPlace to = partCodeForEach(code, &result.shape);
  PartScalar offset = partCodeInt(code, start);
  for (int i = 0; i < strides.count; ++i)
    offset = partCodeAffine(code, to.at[i], strides.items[i], offset);
  PartPlace from = partCodeUnravel(code, &self, offset);
  return finish(code, &result, &to, &self, &from);
}

static bool writeDiagonal(PartCode *code, const char *detail) {
  (void)detail;
  PartStorage self = partCodeNamed(code, "self"), result = partCodeResult(code);
  int rank = self.shape.count, rows = 0, columns = 0;
  int64_t offset = 0;
  if (rank < 2 || result.shape.count != rank - 1 ||
      !partArgumentDim(code->torch, code->op, "dim1", rank, &rows) ||
      !partArgumentDim(code->torch, code->op, "dim2", rank, &columns) ||
      !partConstantInt(partCodeArgument(code, "offset"), &offset))
    return false;
  PartPlace to = partCodeForEach(code, &result.shape), from = {0};
  for (int dim = 0, next = 0; dim < rank; ++dim)
    if (dim != rows && dim != columns)
      from.at[dim] = to.at[next++];
  from.at[rows] =
      partCodeApplyInt(code, to.at[rank - 2], "-", offset < 0 ? offset : 0);
  from.at[columns] =
      partCodeApplyInt(code, to.at[rank - 2], "+", offset > 0 ? offset : 0);
  return finish(code, &result, &to, &self, &from);
}

const PartHostRow partHostGatherRows[] = {
    {"aten.index.Tensor aten._unsafe_index.Tensor "
     "aten.index.Tensor_hacked_twin",
     writeIndex, NULL},
    {"aten.embedding.default", writeEmbedding, NULL},
    {"aten.index_select.default", writeAlongDim, "by slice"},
    {"aten.gather.default", writeAlongDim, NULL},
    {"aten.as_strided.default", writeAsStrided, NULL},
    {"aten.diagonal.default", writeDiagonal, NULL},
    {0},
};
