// Rewrites that follow from what is known of shapes.
#include "Rewrite/Decompose.h"
#include "Rewrite/Infer.h"
#include "Rewrite/Rules/Rules.h"
#include "Torch/Ops/Indexing.h"
#include "Torch/Ops/Table.h"
#include "Transforms/Optimize/Pattern.h"
#include "Transforms/Optimize/Simplify.h"

// Few backends take this rank, which windows of a video have.
enum { HighRank = 7 };

// One dynamic size can be left to the op, so that no integer need be computed.
static MlirValue withConstantSizes(PartRewrite *r) {
  bool expands = r->detail;
  const PartType *self = partRewriteTensor(r, r->self);
  PartInts sizes = partShapeOf(r->result), given;
  int dynamic = 0;
  for (int i = 0; i < sizes.count; ++i) {
    int old = i - sizes.count + self->rank;
    dynamic += sizes.items[i] == PartDynamic;
    partRewriteNeeds(r, !expands || sizes.items[i] != PartDynamic ||
                            (old >= 0 && self->sizes[old] == PartDynamic));
  }
  partRewriteNeeds(r, !partConstantInts(partOperand(r->op, 1), &given) &&
                          (expands || dynamic == 1));
  return PART_ATEN(r, expands ? r->detail : "aten.view.default",
                   r->result->type, r->self, partAtenInts(r, &sizes));
}

void partWriteConstantSizes(const PartAdvisor *advisor,
                            MlirOperation function) {
  static const PartRule Rules[] = {
      {"aten.view.default aten._unsafe_view.default aten.reshape.default",
       withConstantSizes, NULL},
      {"aten.expand.default", withConstantSizes, "aten.expand.default"}};
  PartTorch *torch = advisor->torch;
  PartOps views = {0};
  PART_FOR_NESTED_OPS (op, function)
    if (partIsDynamic(torch, partResult(op, 0)) &&
        partOpRole(torch, op) == PartRoleNode &&
        !advisor->keeps(op, advisor->userData))
      PART_PUSH(&torch->arena, &views, op);
  for (size_t i = 0; i < views.count; ++i) {
    MlirOperation op = views.items[i];
    const PartRule *rule = &Rules[partOpIsOneOf(torch, op, Rules[1].ops)];
    if (partOpIsOneOf(torch, op, rule->ops))
      partApplyAndNote(advisor, op, rule, "replaced");
  }
}

// Without its operand, the op is a constant that can be folded.
static MlirValue filledAnew(PartRewrite *r) {
  PartExtents shape = partExtentsOf(r, partResult(r->op, 0));
  return partAtenFull(r, &shape,
                      r->detail ? partAtenInt(r, *r->detail - '0')
                                : partGiven(&r->call, "fill_value"),
                      r->result->dtype);
}

// Replaces a view of a permute of a view. Dimensions that stay neighbours
// become one, and those of size 1 are left out.
static MlirValue permuteAtLowestRank(PartRewrite *r) {
  static const char Pattern[] =
      "?contiguous|clone(p@!permute(v@view|_unsafe_view|reshape(x)))";
  PartMatch match = {.torch = r->torch};
  if (!partRewriteNeeds(r, partRewriteTensor(r, r->self)->elements > 0 &&
                               partMatch(&match, Pattern, r->self)))
    return (MlirValue){0};
  PartInts shape = partShapeOf(partRewriteTensor(r, partMatched(&match, 'v')));
  PartCall call =
      partCallOf(r->torch, partDefiningOp(partMatched(&match, 'p')));
  PartInts order = partReadOrder(&call, shape.count), kept = {0}, moved = {0};
  if (!partRewriteNeeds(r, !PART_FAILED(&call)))
    return (MlirValue){0};
  int places[PartMaxRank] = {0}, runs[PartMaxRank] = {0};
  for (int i = 0; i < order.count; ++i) {
    places[order.items[i]] = kept.count;
    if (shape.items[order.items[i]] != 1)
      partIntsPush(&kept, order.items[i]);
  }
  PartExtents merged = {0};
  for (int dim = 0, last = -1; dim < shape.count; ++dim) {
    if (shape.items[dim] == 1)
      continue;
    bool continues = last >= 0 && places[dim] == places[last] + 1;
    if (!continues)
      partExtentsAppend(r, &merged, partKnown(1));
    merged.at[merged.rank - 1].known *= shape.items[dim];
    runs[places[dim]] = continues ? -1 : merged.rank - 1;
    last = dim;
  }
  for (int i = 0; i < kept.count; ++i)
    if (runs[i] >= 0)
      partIntsPush(&moved, runs[i]);
  partRewriteNeeds(r, merged.rank < shape.count);
  PartExtents result = partExtentsOf(r, partResult(r->op, 0));
  return partAtenView(
      r,
      partAtenPermute(r, partAtenView(r, partMatched(&match, 'x'), &merged),
                      &moved),
      &result);
}

static MlirValue scatterOfNothing(PartRewrite *r) {
  partRewriteNeeds(r,
                   !partRewriteTensor(r, partGiven(&r->call, "src"))->elements);
  return r->self;
}

void partUseStaticShapes(const PartAdvisor *advisor, MlirOperation function) {
  static const PartRule Rules[] = {
      {"new_zeros zeros_like", filledAnew, "0"},
      {"new_ones ones_like", filledAnew, "1"},
      {"new_full full_like", filledAnew, NULL},
      {"slice_scatter", scatterOfNothing, NULL},
      {"view _unsafe_view reshape", permuteAtLowestRank, NULL},
      {0}};
  static const void *const Tables[] = {Rules, NULL};
  PartTorch *torch = advisor->torch;
  PartOps ops = {0};
  PART_FOR_NESTED_OPS (op, function) {
    const PartRule *rule = partFindRow(torch, op, Tables, sizeof *Rules);
    if (rule && partTypeOf(torch, partResult(op, 0))->elements > 0 &&
        (rule->apply != permuteAtLowestRank ||
         partTypeOf(torch, partOperand(op, 0))->rank >= HighRank) &&
        !advisor->keeps(op, advisor->userData) &&
        !advisor->takes(op, advisor->userData))
      PART_PUSH(&torch->arena, &ops, op);
  }
  for (size_t i = 0; i < ops.count; ++i)
    partApplyAndNote(advisor, ops.items[i],
                     partFindRow(torch, ops.items[i], Tables, sizeof *Rules),
                     "replaced");
}
