// Scaled dot-product attention.
#include "Rewrite/Rules/Rules.h"

#include <math.h>

// With grouped queries, each key or value head serves several query heads.
static MlirValue forEachHead(PartRewrite *r, const char *name, bool groups) {
  MlirValue x = partAtenWiden(r, partGiven(&r->call, name));
  if (!groups || partAtenRank(r, x) < 3 || partAtenRank(r, r->self) < 3)
    return x;
  PartExtents shape = partExtentsOf(r, x);
  PartExtent heads = partExtentAt(r, r->self, -3);
  PartExtent share = partExtentDiv(r, heads, partExtentAt(r, x, -3));
  if (partExtentIs(share, 1) || PART_FAILED(r))
    return x;
  shape.at[shape.rank - 3] = heads;
  return PART_ATEN(r, "aten.repeat_interleave.self_int",
                   partExtentsType(r, &shape, partAtenDtype(r, x)), x,
                   partExtentValue(r, share), partAtenInt(r, -3));
}

static MlirValue scaledQuery(PartRewrite *r) {
  MlirValue query = partAtenWiden(r, r->self),
            scale = partGiven(&r->call, "scale");
  PartExtent width = partExtentAt(r, query, -1);
  if (scale.ptr)
    return partGivenIs(&r->call, "scale", 1) ? query
                                             : partAtenMul(r, query, scale);
  if (!width.value.ptr)
    return partAtenWith(r, "mul", query, 1 / sqrt((double)width.known));
  MlirValue size = partAtenAsTensor(r, width.value, partAtenDtype(r, query));
  return partAtenMul(r, query, partAtenUnary(r, "rsqrt", size));
}

static MlirValue causalMask(PartRewrite *r, MlirValue key) {
  MlirValue rows = partAtenIota(r, partExtentAt(r, r->self, -2), PartInt32);
  MlirValue columns = partAtenIota(r, partExtentAt(r, key, -2), PartInt32);
  return partAtenBinary(r, "le", columns, partAtenUnsqueeze(r, rows, 1));
}

static MlirValue applyMask(PartRewrite *r, MlirValue scores, MlirValue mask) {
  PartDtype dtype = partAtenDtype(r, scores);
  if (partAtenDtype(r, mask) == PartBool)
    mask = partAtenWhere(r, mask, partAtenAsTensor(r, partAtenInt(r, 0), dtype),
                         partAtenFloat(r, -INFINITY));
  return partAtenAdd(r, scores, partAtenCast(r, mask, dtype));
}

// `detail` is not null for a kernel that groups queries without being asked.
static MlirValue attention(PartRewrite *r) {
  bool groups = r->detail || partGivenFlag(&r->call, "enable_gqa");
  MlirValue key = forEachHead(r, "key", groups);
  MlirValue mask = partGiven(&r->call, "attn_mask");
  MlirValue scores =
      partAtenMatmul(r, scaledQuery(r), partAtenTranspose(r, key, -2, -1));
  if (partGivenFlag(&r->call, "is_causal"))
    scores = applyMask(r, scores, causalMask(r, key));
  if (mask.ptr)
    scores = applyMask(r, scores, mask);
  MlirType type = partRewriteTensor(r, scores)->type;
  MlirValue weights = PART_ATEN(r, "aten._safe_softmax.default", type, scores,
                                partAtenInt(r, -1));
  partRewriteNeeds(r, !partGiven(&r->call, "dropout_mask").ptr);
  if (!partGivenIs(&r->call, "dropout_p", 0))
    weights =
        PART_ATEN(r, "aten.dropout.default", type, weights,
                  partGiven(&r->call, "dropout_p"), partAtenBool(r, true));
  if (!r->detail)
    partRewriteGive(r, 1, weights);
  return partAtenMatmul(r, weights, forEachHead(r, "value", groups));
}

const PartRule partAttentionRules[] = {
    {"scaled_dot_product_attention _scaled_dot_product_attention_math",
     attention, NULL},
    {"_scaled_dot_product_flash_attention_for_cpu", attention, "groups"},
    {0},
};
