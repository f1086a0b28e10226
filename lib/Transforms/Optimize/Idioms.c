// torch-mlir takes many ops apart, which backends run better whole. This puts
// them together again, one pattern at a time, from the first op to the last.
#include "Transforms/Optimize/Idioms.h"

#include "Rewrite/Decompose.h"
#include "Rewrite/Infer.h"
#include "Torch/Ops/Sizes.h"
#include "Torch/Ops/Table.h"
#include "Torch/Semantics/Elements.h"
#include "Transforms/Optimize/Simplify.h"

#define AT(letter) partMatched(partMatchOf(r), #letter[0])
#define JOIN(name, ...) PART_ATEN(r, name, r->result->type, __VA_ARGS__)
static const MlirValue None = {0};

// The letter `x` is the operand, which has the result's dtype, a float.
static const PartType *input(PartRewrite *r) {
  const PartType *x = partRewriteTensor(r, AT(x));
  partRewriteNeeds(r, x->dtype == r->result->dtype && partIsFloat(x->dtype));
  return x;
}

static double numberIn(PartRewrite *r, MlirValue value) {
  double number = 0;
  partRewriteNeeds(r, partFilledWith(r->torch, value, &number));
  return number;
}

static PartDims dimsIn(PartRewrite *r, MlirValue value) {
  PartInts list = {.count = 1};
  PartDims dims = 0;
  partRewriteNeeds(r, partConstantInt(value, &list.items[0]) ||
                          (partConstantInts(value, &list) && list.count));
  for (int i = 0; i < list.count; ++i)
    dims |= partDimBit(partCheckDim(&r->call, list.items[i], input(r)->rank));
  return dims;
}

static double countOver(PartRewrite *r, MlirValue dims) {
  PartExtents shape = partExtentsOf(r, AT(x));
  return (double)partExtentKnown(
      r, partExtentsProduct(r, &shape, dimsIn(r, dims)));
}

static MlirValue unchanged(PartRewrite *r) {
  bool resizes = partGiven(&r->call, "size").ptr;
  partRewriteNeeds(r, partTypeOf(r->torch, r->self) == r->result &&
                          (!resizes || r->result->elements != PartDynamic));
  return r->self;
}

static MlirValue filled(PartRewrite *r) {
  PartExtents shape = partExtentsOf(r, AT(x));
  partRewriteNeeds(r, r->result->elements != PartDynamic);
  return partAtenFull(r, &shape, AT(n), r->result->dtype);
}

// Reductions and norms

static MlirValue mean(PartRewrite *r) {
  partRewriteNeeds(r, countOver(r, AT(d)) == numberIn(r, AT(n)));
  return JOIN("aten.mean.dim", AT(x), AT(d), AT(k));
}

static MlirValue variance(PartRewrite *r) {
  double correction = AT(n).ptr ? countOver(r, AT(d)) - numberIn(r, AT(n)) : 0;
  partRewriteNeeds(r, input(r)->rank && correction >= 0 &&
                          partAtenDtype(r, AT(w)) == PartFloat64);
  return JOIN("aten.var.correction", AT(x), AT(d), partAtenFloat(r, correction),
              AT(k));
}

static MlirValue softmax(PartRewrite *r) {
  partRewriteNeeds(r, dimsIn(r, AT(d)) == dimsIn(r, AT(s)));
  return JOIN("aten._softmax.default", AT(x), AT(d), partAtenBool(r, false));
}

static MlirValue safeSoftmax(PartRewrite *r) {
  partRewriteNeeds(r, dimsIn(r, AT(d)) == dimsIn(r, AT(s)) &&
                          input(r) == r->result);
  return JOIN("aten._safe_softmax.default", AT(x), AT(d));
}

static MlirValue layerNorm(PartRewrite *r) {
  PartExtents shape = partExtentsOf(r, AT(x));
  PartDims dims = dimsIn(r, AT(d));
  int first = shape.rank - __builtin_popcountll(dims);
  if (!partRewriteNeeds(r, dims == partDimRange(first, shape.rank) &&
                               dims == dimsIn(r, AT(s))))
    return None;
  shape = partExtentsBetween(r, &shape, first, shape.rank);
  return JOIN("aten.layer_norm.default", AT(x), partExtentsValue(r, &shape),
              None, None, partAtenFloat(r, numberIn(r, AT(e))));
}

static MlirValue widened(PartRewrite *r, MlirValue parameter) {
  PartDtype dtype = r->result->dtype;
  partRewriteNeeds(r, partPromote(partAtenDtype(r, parameter), dtype) == dtype);
  return partAtenCast(r, parameter, dtype);
}

// The vector that `value` lays along dimension 1 of the result.
static MlirValue perChannel(PartRewrite *r, MlirValue value) {
  PartInts shape = partShapeOf(partRewriteTensor(r, value));
  int rank = input(r)->rank, first = rank - shape.count;
  if (!partRewriteNeeds(r, rank >= 2 && (first == 0 || first == 1)))
    return None;
  PartInts wanted = partShapeAlong(shape.count, !first, r->result->sizes[1]);
  partRewriteNeeds(r, partSameShape(&shape, &wanted));
  for (int i = 0; i < rank && partOpIsOneOf(r->torch, partDefiningOp(value),
                                            "aten.unsqueeze.default "
                                            "aten.view.default");
       ++i)
    value = partOperand(partDefiningOp(value), 0);
  const PartType *type = partRewriteTensor(r, value);
  partRewriteNeeds(r, type->rank == 1);
  return widened(r, value);
}

static MlirValue batchNorm(PartRewrite *r) {
  // The root is taken either before or after the vector is reshaped.
  const char *root = "rsqrt(add.Scalar(v,e,1))";
  bool isLate = partMatch(partMatchOf(r), root, AT(s));
  MlirValue vector = perChannel(r, isLate ? AT(v) : AT(s));
  partRewriteNeeds(r, input(r) == r->result);
  partRewriteNeeds(r, isLate || partMatch(partMatchOf(r), root, vector));
  return JOIN("aten.batch_norm.default", AT(x), None, None,
              perChannel(r, AT(m)), isLate ? vector : AT(v),
              partAtenBool(r, false), partAtenFloat(r, 0.1),
              partAtenFloat(r, numberIn(r, AT(e))), partAtenBool(r, false));
}

// The layer `l` again, with `p` as the weight or bias that it lacks.
static MlirValue withParameter(PartRewrite *r) {
  MlirOperation layer = partDefiningOp(AT(l));
  const PartOpInfo *info = partOpInfo(r->torch, layer);
  MlirValue operands[PartMaxArguments], parameter = AT(p);
  PartInts shape = partShapeOf(partRewriteTensor(r, parameter)), wanted;
  if (!partRewriteNeeds(r, input(r)->rank &&
                               partTypeOf(r->torch, AT(l)) == r->result))
    return None;
  if (!partConstantInts(partOperand(layer, 1), &wanted))
    wanted = PART_INTS(r->result->sizes[r->result->rank - 1]);
  if (strstr(info->key, "batch_norm"))
    parameter = perChannel(r, parameter);
  else if (partRewriteNeeds(r, partSameShape(&shape, &wanted)))
    parameter = widened(r, parameter);
  for (intptr_t i = 0; i < PartMaxArguments; ++i)
    operands[i] = partOperand(layer, i);
  operands[partSchemaArgumentIndex(
      info->schema, partGiven(&r->call, "alpha").ptr ? "bias" : "weight")] =
      parameter;
  return partAten(r, info->name, r->result->type, PartMaxArguments, operands);
}

// Activations

static MlirValue between(PartRewrite *r) {
  double low = numberIn(r, AT(a)), high = numberIn(r, AT(b));
  partRewriteNeeds(r, input(r) == r->result && low <= high);
  return JOIN("aten.hardtanh.default", AT(x), partAtenFloat(r, low),
              partAtenFloat(r, high));
}

static MlirValue hardSwish(PartRewrite *r) {
  return JOIN("aten.hardswish.default", AT(x));
}

static MlirValue leakyRelu(PartRewrite *r) {
  partRewriteNeeds(r, input(r) == r->result);
  return JOIN("aten.leaky_relu.default", AT(x), AT(s));
}

// Products

static MlirValue linear(PartRewrite *r) {
  const PartType *x = input(r);
  partRewriteNeeds(r,
                   partAtenRank(r, AT(w)) == 2 && x->rank > 1 &&
                       x->rank == r->result->rank &&
                       partSameSizes(x->sizes, r->result->sizes, x->rank - 1));
  return JOIN("aten.linear.default", AT(x), AT(w));
}

static MlirValue addProduct(PartRewrite *r) {
  partRewriteNeeds(r, partAtenDtype(r, AT(p)) == input(r)->dtype &&
                          partTypeOf(r->torch, AT(l)) == r->result);
  return JOIN("aten.addmm.default", AT(p), AT(x), AT(w));
}

// Whether `whole` has the result's leading sizes, and `flat` is a view of it
// that merges them all and keeps the last `kept`. The types tell that only if
// no more than one size is dynamic.
static bool mergesBatch(PartRewrite *r, MlirValue whole, MlirValue flat,
                        int kept) {
  PartInts shape = partShapeOf(partRewriteTensor(r, whole));
  PartInts given = partShapeOf(partRewriteTensor(r, flat));
  int leading = shape.count - kept, dynamic = 0;
  for (int i = 0; i < shape.count; ++i)
    dynamic += shape.items[i] == PartDynamic;
  if (leading < 1 || dynamic > 1 || shape.count != r->result->rank)
    return false;
  PartInts merged = partSplice(shape, 0, leading,
                               PART_INTS(partProduct(shape.items, 0, leading)));
  return partSameShape(&merged, &given) &&
         partSameSizes(shape.items, r->result->sizes, leading);
}

static MlirValue linearOfBatch(PartRewrite *r) {
  partRewriteNeeds(r, mergesBatch(r, AT(x), AT(f), 1) &&
                          mergesBatch(r, partResult(r->op, 0), r->self, 1));
  return JOIN("aten.linear.default", AT(x), AT(w), AT(b));
}

static MlirValue productOfBatches(PartRewrite *r) {
  partRewriteNeeds(r, mergesBatch(r, AT(x), AT(f), 2) &&
                          mergesBatch(r, AT(y), AT(g), 2) &&
                          mergesBatch(r, partResult(r->op, 0), r->self, 2));
  return JOIN("aten.matmul.default", AT(x), AT(y));
}

#define SQUARES                                                                \
  "mul.Tensor(c@sub.Tensor(w@to.dtype(x),mean.dim(w,d,1,None),1),c)"

// A row with no rule has the op decomposed. The first that applies counts.
static const PartRule Idioms[] = {
    {"view|expand|prims.convert_element_type(_)", unchanged, NULL},
    {"to.dtype(_,_,_,_,None)", unchanged, NULL},
    {"mul.Scalar(_,1)", unchanged, NULL},
    {"broadcast_to|Int.bool|var_mean.correction|__interpolate.*(_)", NULL,
     NULL},
    {"full_like(x@empty_strided(_),n)", filled, NULL},
    {"div.Scalar(sum.dim_IntList(x,d,k,None),n)", mean, NULL},
    {"to.dtype(mean.dim(" SQUARES ",d,k,None))", variance, NULL},
    {"to.dtype(div.Scalar(sum.dim_IntList(" SQUARES ",d,k,None),n))", variance,
     NULL},
    {"div.Tensor(e@exp(sub.Tensor(x,max.dim(x,d,1),1)),"
     "sum.dim_IntList(e,s,1,None))",
     softmax, NULL},
    {"where.self(all.dim(eq.Scalar(x,-inf),s,1),0,_softmax(x,d))", safeSoftmax,
     NULL},
    {"mul.Tensor(sub.Tensor(x,mean.dim(x,s,1,None),1),"
     "rsqrt(add.Scalar(var.correction(x,d,0,1),e,1)))",
     layerNorm, NULL},
    {"mul.Tensor(!sub.Tensor(x,m,1),s)", batchNorm, NULL},
    {"mul.Tensor(l@!layer_norm(x,_,None,None),p)", withParameter, NULL},
    {"mul.Tensor(l@!batch_norm(x,None,None),p)", withParameter, NULL},
    {"add.Tensor(l@!layer_norm(x,_,_,None),p,1)", withParameter, NULL},
    {"add.Tensor(l@!batch_norm|linear(x,_,None),?expand(p),1)", withParameter,
     NULL},
    {"minimum(b,maximum(x,a))", between, NULL},
    {"clamp(clamp(x,a,None),None,b)", between, NULL},
    {"div.Scalar(mul.Tensor(x,hardtanh(add.Scalar(x,3,1),0,6)),6)", hardSwish,
     NULL},
    {"add.Tensor(maximum(0,x),mul.Scalar(minimum(0,x),s),1)", leakyRelu, NULL},
    {"mm|bmm|matmul(x,?expand(permute(w,prim.ListConstruct(1,0))))", linear,
     NULL},
    {"add.Tensor(l@!mm(x,w),expand(p),1)", addProduct, NULL},
    {"view(!linear(f@view(x),w,b))", linearOfBatch, NULL},
    {"view(!bmm(f@view(x),g@view(y)))", productOfBatches, NULL},
    {PART_BILINEAR_PIECES, partJoinBilinear, NULL},
};

// A dead op must not count as a reader. An op that was matched twice is erased
// at its last place, which is after those of its readers.
static void erasePieces(PartMatch *match) {
  for (int i = 1; i < match->opCount; ++i) {
    bool isLast = true;
    for (int j = i + 1; j < match->opCount; ++j)
      isLast &= match->ops[j].ptr != match->ops[i].ptr;
    if (isLast && partIsUnused(match->ops[i]))
      mlirOperationDestroy(match->ops[i]);
  }
}

static bool join(const PartAdvisor *advisor, PartMatch *match, PartRule rule) {
  MlirOperation op = match->ops[0];
  PartOps built = {0};
  PartValues results = {0};
  rule.detail = (const char *)match;
  if (rule.apply ? !partApplyRule(match->torch, op, &rule, &built, &results)
                 : !partDecomposeOnce(match->torch, op, &built, &results))
    return false;
  bool isWanted = partTakesAll(advisor, built.items, built.count) ||
                  !partTakesAll(advisor, match->ops, (size_t)match->opCount);
  for (int i = 0; i < match->opCount; ++i)
    isWanted &= !advisor->keeps(match->ops[i], advisor->userData);
  while (!isWanted && built.count)
    mlirOperationDestroy(PART_POP(&built));
  if (isWanted) {
    advisor->note(op, "replaced", advisor->userData);
    partReplaceDecomposed(match->torch, op, &results);
    erasePieces(match);
  }
  return isWanted;
}

// torch-mlir's slices for `roll` forget their static size. An op of ATen takes
// any type, but a function's result must keep its own.
static void recallSize(PartTorch *torch, MlirOperation op) {
  MlirValue result = partResult(op, 0);
  const PartType *type = partTypeOf(torch, result);
  PartInts shape;
  if (!partOpIs(op, "torch.aten.slice.Tensor") ||
      !partIsDynamic(torch, result) ||
      partIsDynamic(torch, partOperand(op, 0)) ||
      !partHasArithmetic(type->dtype) ||
      !partInferShape(torch, op, 0, &shape) ||
      !partAdmitsShape(type, shape.count, shape.items))
    return;
  PART_FOR_USES (use, result)
    if (!partOpInfo(torch, mlirOpOperandGetOwner(use))->schema &&
        !partOpIs(mlirOpOperandGetOwner(use), "torch.prim.ListConstruct"))
      return;
  mlirValueSetType(
      result, partTensorType(torch, shape.count, shape.items, type->dtype));
}

// Gives a bit for each idiom that an op of this kind can end, and one above.
static size_t idiomsOf(PartTorch *torch, MlirOperation op) {
  _Static_assert(PART_COUNT(Idioms) < 32, "each idiom has a bit");
  size_t *bits = partKindMemo(torch, Idioms, partOpInfo(torch, op));
  if (*bits)
    return *bits;
  for (size_t i = 0; i < PART_COUNT(Idioms); ++i)
    *bits |= (size_t)partStartsPattern(torch, op, Idioms[i].ops) << i;
  return *bits |= (size_t)1 << PART_COUNT(Idioms);
}

// An op with a node name is as the model's author wrote it, and a mean need not
// be as exact as a sum and a quotient.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the regions nest.
static PartOutcome visit(MlirOperation op, void *userData) {
  const PartAdvisor *advisor = userData;
  PART_FOR_BLOCKS (block, op)
    partWalkBlock(advisor->torch, block, visit, userData);
  if (mlirLocationIsAName(mlirOperationGetLocation(op)) ||
      !partOpInfo(advisor->torch, op)->schema)
    return PartKept;
  recallSize(advisor->torch, op);
  size_t bits = idiomsOf(advisor->torch, op);
  for (size_t i = 0; i < PART_COUNT(Idioms); ++i) {
    if (!(bits >> i & 1))
      continue;
    PartMatch match = {advisor->torch, .opCount = 0};
    if (partMatch(&match, Idioms[i].ops, partResult(op, 0)) &&
        join(advisor, &match, Idioms[i]))
      return PartRewritten;
  }
  return PartKept;
}

void partJoinIdioms(const PartAdvisor *advisor, MlirOperation function) {
  PART_FOR_NESTED_OPS (op, function)
    if (partOpInfo(advisor->torch, op)->schema &&
        partOpRole(advisor->torch, op) == PartRoleNode &&
        !mlirLocationIsAName(mlirOperationGetLocation(op))) {
      visit(function, (void *)advisor);
      return;
    }
}
