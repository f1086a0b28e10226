#include "Rewrite/Respell.h"

#include "Rewrite/Decompose.h"
#include "Rewrite/Rules/Rules.h"
#include "Torch/Ops/Table.h"
#include "Torch/Semantics/Quantized.h"

static MlirValue squeeze(PartRewrite *r) {
  const PartType *self = partRewriteTensor(r, r->self);
  PartDims dims = partGivenDims(&r->call, "dim", self->rank);
  MlirValue x = r->self;
  partRewriteNeeds(r,
                   __builtin_popcountll(dims) == self->rank - r->result->rank);
  for (int dim = self->rank; dim--;)
    if (dims & partDimBit(dim))
      x = PART_ATEN(
          r, "aten.squeeze.dim",
          partAtenReducedType(r, x, partDimBit(dim), false, self->dtype), x,
          partAtenInt(r, dim));
  return x;
}

#define GIVEN(name) partGiven(&r->call, name)

static MlirValue batchNorm(PartRewrite *r) {
  return PART_ATEN(r, "aten.batch_norm.default", r->result->type, r->self,
                   GIVEN("weight"), GIVEN("bias"), GIVEN("running_mean"),
                   GIVEN("running_var"),
                   partAtenBool(r, partGivenFlag(&r->call, "training")),
                   GIVEN("momentum"), GIVEN("eps"), partAtenBool(r, false));
}

// Between dq and q, a lowering must know the op before it decomposes any.
static MlirValue bilinear(PartRewrite *r) {
  partRewriteNeeds(r, !partIsBracketed(r->torch, r->op));
  return PART_ATEN(r, "aten.__interpolate.size_list_scale_list",
                   r->result->type, r->self, GIVEN("output_size"),
                   GIVEN("scale_factors"),
                   partBuildString(&r->builder, partRef("bilinear")),
                   GIVEN("align_corners"));
}

static const PartRule Twins[] = {
    {"squeeze.dims", squeeze, NULL},
    {"_native_batch_norm_legit_no_training _native_batch_norm_legit.no_stats",
     batchNorm, NULL},
    {"upsample_bilinear2d.vec", bilinear, NULL},
    {"grid_sampler_2d", partRuleSynonym, "aten.grid_sampler.default"},
    {"_local_scalar_dense", partRuleSynonym, "aten.item.default"},
    {0},
};

static const PartRule *twinOf(PartTorch *torch, MlirOperation op) {
  static const void *const Tables[] = {Twins, NULL};
  return partFindRow(torch, op, Tables, sizeof(PartRule));
}

bool partIsInTorchMlirOps(PartTorch *torch, MlirOperation root) {
  PART_FOR_NESTED_OPS (op, root)
    if (partOpIs(op, "torch.operator") || twinOf(torch, op))
      return false;
  return true;
}

void partSpellInTorchMlirOps(PartTorch *torch, MlirOperation root) {
  PartOps ops = {0};
  PART_FOR_NESTED_OPS (op, root)
    if (twinOf(torch, op))
      PART_PUSH(&torch->arena, &ops, op);
  for (size_t i = 0; i < ops.count; ++i)
    partRewriteOp(torch, ops.items[i], twinOf(torch, ops.items[i]));
}
