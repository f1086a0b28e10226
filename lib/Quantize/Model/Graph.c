// Reads the nodes of the methods, and joins the tensors that share a scale.
#include "Partition/Work.h"
#include "Quantize/Model/Probe.h"
#include "Support/File.h"
#include "Torch/Semantics/Fates.h"
#include "Torch/Semantics/Gather.h"
#include "Torch/Semantics/Quantized.h"
#include "Transforms/Optimize/Pattern.h"

#include <float.h>
#include <math.h>

typedef struct Reader {
  PartQuantizer *q;
  PartFates fates;
  PartPointerMap isTaken;    // by a bracket of the model's, or by a fusion
  PartPointerMap weights[3]; // plain, transposed, and tables of four bits
} Reader;

PartQuantGroup *partGroupOf(PartQuantTensor *tensor) {
  PartQuantGroup *root = tensor->group;
  while (root->joined)
    root = root->joined;
  for (PartQuantGroup *next; tensor->group != root; tensor->group = next) {
    next = tensor->group->joined;
    tensor->group->joined = root;
  }
  return root;
}

static bool feedsOnlyQuantizes(PartTorch *torch, MlirValue value) {
  PART_FOR_USES (use, value)
    if (!partIsQuantize(torch, mlirOpOperandGetOwner(use)))
      return false;
  return true;
}

// Each use of a constant is a tensor of its own.
static PartQuantTensor *tensorFor(PartQuantizer *q, MlirValue value) {
  PartArena *arena = &q->torch->arena;
  MlirOperation source = partDefiningOp(value);
  bool isConstant = partIsTensorConstant(q->torch, source);
  PartQuantTensor *tensor =
      partPointerMapGet(&q->tensorsByValue, value.ptr).pointer;
  if (tensor)
    return tensor;
  tensor = PART_NEW(arena, PartQuantTensor, 1);
  *tensor = (PartQuantTensor){value,
                              PART_NEW(arena, PartQuantGroup, 1),
                              .isObserved = true,
                              partIsDequantize(q->torch, source) ||
                                  feedsOnlyQuantizes(q->torch, value),
                              .low = -INFINITY,
                              INFINITY};
  *tensor->group = (PartQuantGroup){
      .seen.lowestPeak = INFINITY, .mustNotClip = isConstant, isConstant};
  if (!isConstant)
    partPointerMapAt(arena, &q->tensorsByValue, value.ptr)->pointer = tensor;
  PART_PUSH(arena, &q->tensors, tensor);
  return tensor;
}

static void addInput(PartQuantizer *q, PartQuantNode *node, MlirValue value) {
  if (!partIsF32(q->torch, value))
    return;
  PartQuantTensor *tensor = tensorFor(q, value);
  PART_PUSH(&q->torch->arena, &node->inputs, tensor);
  PART_PUSH(&q->torch->arena, &tensor->readers, node);
}

static void addInputs(PartQuantizer *q, PartQuantNode *node) {
  intptr_t count = node->kind == PartQuantTable ? 0
                   : node->weight ? 1
                                  : mlirOperationGetNumOperands(node->op);
  for (intptr_t i = 0; i < count; ++i) {
    MlirOperation list = partListOp(partOperand(node->op, i));
    addInput(q, node, partOperand(node->op, i));
    for (intptr_t j = 0; list.ptr && partOperand(list, j).ptr; ++j)
      addInput(q, node, partOperand(list, j));
  }
}

static void findNonFinite(MlirStringRef bytes, void *isFound) {
  const float *items = (const float *)bytes.data;
  int isOdd = 0;
  for (size_t i = 0; i < bytes.length / sizeof *items; ++i)
    isOdd |= !(fabsf(items[i]) <= FLT_MAX);
  *(bool *)isFound |= isOdd;
}

static bool isFinite(const PartConstant *floats) {
  bool isFound = false;
  partReadOnce(partStorageOf(floats), findNonFinite, &isFound);
  return !isFound;
}

// Returns null for a weight that cannot be rounded. Layers that read one
// literal in one way share its steps.
static PartQuantWeight *weightFor(Reader *r, const PartQuantNode *node) {
  PartTorch *torch = r->q->torch;
  PartCall call = partCallOf(torch, node->op);
  MlirValue value = partGiven(&call, "weight");
  bool isTransposed =
      partArgumentFlag(torch, node->op, "transposed",
                       strstr(partOpInfo(torch, node->op)->key, "transpose"));
  int64_t groups = partGivenIntOr(&call, "groups", 1);
  // What GPTQ does for a layer would only add noise to the table tied to it.
  bool isApart = node->kind == PartQuantTable &&
                 r->q->request->scheme == PartSchemeInt4 &&
                 r->q->request->calibration;
  PartMapValue *known =
      partPointerMapAt(&torch->arena, &r->weights[isApart ? 2 : isTransposed],
                       partGetAttribute(partDefiningOp(value), "value").ptr);
  PartQuantWeight *weight = known->pointer;
  if (weight && weight->groups == groups)
    return weight;
  weight = known->pointer = PART_NEW(&torch->arena, PartQuantWeight, 1);
  *weight = (PartQuantWeight){.site.isWeight = true,
                              .axis = !isTransposed ? 0
                                      : groups == 1 ? 1
                                                    : -1,
                              .groups = groups};
  if (!partReadConstant(torch, &torch->arena, value, &weight->floats))
    return known->pointer = NULL;
  PartConstant *floats = &weight->floats;
  if (!partIsRowMajor(floats) || (uintptr_t)floats->bytes % sizeof(float)) {
    char *bytes =
        PART_NEW(&torch->arena, char, (size_t)partConstantBytes(floats));
    partGatherElements(floats, bytes);
    *floats = partConstantOver(&torch->arena, PartFloat32, floats->rank,
                               floats->sizes, bytes, false);
  }
  weight->rows = weight->axis < 0 ? 1 : floats->sizes[weight->axis];
  weight->depth = partProduct(floats->sizes, 0, floats->rank) / weight->rows;
  bool fits = groups > 0 && (weight->axis || weight->rows % groups == 0);
  return known->pointer = fits && isFinite(floats) ? weight : NULL;
}

static void askBackend(Reader *r, PartQuantNode *node) {
  PartQuantizer *q = r->q;
  PartScheme asked = q->request->scheme;
  if (!partMayQuantize(q, node->op) ||
      partMeetsFate(q->torch, &r->fates, node->op, PartFateTestedForNan))
    return;
  bool *takes = node->takes;
  takes[PartSchemeDynamic] = takes[PartSchemeInt4] =
      partBackendTakes(q, node->op, PartSchemeDynamic);
  takes[PartSchemeInt8] = asked < PartSchemeDynamic &&
                          partBackendTakes(q, node->op, PartSchemeInt8);
  takes[PartSchemeInt16] =
      takes[PartSchemeInt8] && partBackendTakes(q, node->op, PartSchemeInt16);
  takes[PartSchemeFloat] =
      !takes[PartSchemeInt8] || partBackendTakes(q, node->op, PartSchemeFloat);
}

// Rounding after a clamp spends no steps on what the clamp cuts off.
static MlirOperation fusedClamp(Reader *r, const PartQuantNode *node) {
  MlirValue result = partResult(node->op, 0);
  MlirOpOperand use = mlirValueGetFirstUse(result);
  if (!node->takes[PartSchemeInt8] ||
      !(node->weight || node->kind == PartQuantSum) || !use.ptr ||
      mlirOpOperandGetNextUse(use).ptr)
    return node->op;
  MlirOperation user = mlirOpOperandGetOwner(use);
  bool fuses =
      partOpHasTrait(r->q->torch, user, PartTraitClamps) &&
      mlirOperationGetBlock(user).ptr == mlirOperationGetBlock(node->op).ptr &&
      partMayQuantize(r->q, user) &&
      partBackendTakes(r->q, user, PartSchemeInt8);
  return fuses ? user : node->op;
}

// A move's result needs no look of its own, unless an input is not rounded with
// it.
static void shareScale(PartQuantNode *node) {
  PartQuantGroup *group = NULL;
  bool isObserved = false;
  for (size_t i = 0; i < node->inputs.count + node->outputs.count; ++i) {
    bool isInput = i < node->inputs.count;
    PartQuantTensor *tensor = isInput
                                  ? node->inputs.items[i]
                                  : node->outputs.items[i - node->inputs.count];
    PartQuantGroup *own = partGroupOf(tensor);
    isObserved |= isInput && tensor->isRounded;
    if (tensor->isRounded)
      continue;
    tensor->isObserved &= isInput || isObserved;
    group = group ? group : own;
    group->isConstant = false;
    group->mustNotClip |= own->mustNotClip;
    if (own != group)
      own->joined = group;
  }
}

static bool touchesFloats(PartTorch *torch, MlirOperation op) {
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i) {
    MlirOperation list = partListOp(partOperand(op, i));
    if (partIsF32(torch, list.ptr ? partOperand(list, 0) : partOperand(op, i)))
      return true;
  }
  return partIsF32(torch, partResult(op, 0));
}

static void addNode(Reader *r, MlirOperation op) {
  PartQuantizer *q = r->q;
  PartTorch *torch = q->torch;
  PartArena *arena = &torch->arena;
  const PartQuantRow *row = partQuantRow(torch, op);
  PartQuantNode *node = PART_NEW(arena, PartQuantNode, 1);
  *node = (PartQuantNode){op, op, row->kind, row->passesMasks,
                          .work = partWork(torch, op)};
  askBackend(r, node);
  if (node->kind == PartQuantTable && node->takes[PartSchemeInt8])
    node->kind = PartQuantMove;
  node->weight = node->kind >= PartQuantLinear ? weightFor(r, node) : NULL;
  if (node->kind >= PartQuantLinear && !node->weight)
    *node = (PartQuantNode){op, .last = op};
  node->last = fusedClamp(r, node);
  partPointerMapAt(arena, &r->isTaken, node->last.ptr)->index = true;
  addInputs(q, node);
  PartValues results = partTensorResults(torch, node->last);
  for (size_t i = 0; i < results.count; ++i) {
    if (!partIsF32(torch, results.items[i]) ||
        !mlirValueGetFirstUse(results.items[i]).ptr)
      continue;
    PartQuantTensor *tensor = tensorFor(q, results.items[i]);
    tensor->producer = node;
    tensor->group->mustNotClip = node->kind == PartQuantSoftmax;
    PART_PUSH(arena, &node->outputs, tensor);
  }
  if (node->kind == PartQuantMove && node->takes[PartSchemeInt8])
    shareScale(node);
  partPointerMapAt(arena, &q->nodesByOp, op.ptr)->pointer = node;
  PART_PUSH(arena, &q->nodes, node);
}

static void readFunction(Reader *r, MlirOperation function) {
  PartTorch *torch = r->q->torch;
  PART_FOR_OPS (op, partFirstBlock(function)) {
    PartUnit unit;
    if (partFindUnit(torch, op, &unit))
      continue;
    for (size_t i = 0; i < unit.members.count; ++i)
      partPointerMapAt(&torch->arena, &r->isTaken, unit.members.items[i].ptr)
          ->index = true;
  }
  PART_FOR_OPS (op, partFirstBlock(function))
    if (partOpRole(torch, op) == PartRoleNode &&
        !partPointerMapGet(&r->isTaken, op.ptr).index &&
        touchesFloats(torch, op))
      addNode(r, op);
}

// Counts the ops that read `value`, other than those that state its shape.
static size_t countUses(MlirValue value, bool *outIsReturned) {
  size_t count = 0;
  PART_FOR_USES (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    count += !partOpIs(user, "torch.bind_symbolic_shape");
    *outIsReturned |= partOpIs(user, "func.return");
  }
  return count;
}

// The tensors after `tensor` have been looked at.
static void lookAtReaders(PartTorch *torch, PartQuantTensor *tensor) {
  PartQuantGroup *group = partGroupOf(tensor);
  bool isConstant = partIsTensorConstant(torch, partDefiningOp(tensor->value));
  bool knowsAll = isConstant || countUses(tensor->value, &group->isReturned) ==
                                    tensor->readers.count;
  float low = INFINITY, high = -INFINITY;
  tensor->feedsOnlySoftmax = knowsAll;
  for (size_t i = 0; i < tensor->readers.count; ++i) {
    const PartQuantNode *reader = tensor->readers.items[i];
    const PartQuantRow *row = partQuantRow(torch, reader->op);
    const PartQuantTensor *next =
        reader->outputs.count == 1 ? reader->outputs.items[0] : NULL;
    bool leadsOn = reader->kind == PartQuantSoftmax ||
                   (reader->passesMasks && next && next->feedsSoftmax);
    tensor->feedsSoftmax |= leadsOn;
    tensor->feedsOnlySoftmax &=
        leadsOn && (reader->kind == PartQuantSoftmax || next->feedsOnlySoftmax);
    bool isMove = reader->kind == PartQuantMove && next,
         ignores = row->low != row->high;
    low = fminf(low, isMove ? next->low : ignores ? row->low : -INFINITY);
    high = fmaxf(high, isMove ? next->high : ignores ? row->high : INFINITY);
  }
  if (knowsAll && low < high) {
    tensor->low = low;
    tensor->high = high;
  }
}

static void addSite(PartQuantizer *q, PartSite *site, PartQuantNode *node) {
  if (!site->nodes.count)
    PART_PUSH(&q->torch->arena, &q->sites, site);
  if (!site->nodes.count || PART_LAST(&site->nodes) != node)
    PART_PUSH(&q->torch->arena, &site->nodes, node);
}

void partReadGraph(PartQuantizer *q) {
  Reader r = {.q = q};
  for (size_t i = 0; i < q->methods.count; ++i)
    readFunction(&r, q->methods.items[i]->function);
  for (size_t i = q->tensors.count; i--;)
    lookAtReaders(q->torch, q->tensors.items[i]);
  for (size_t i = 0; i < q->nodes.count; ++i) {
    PartQuantNode *node = q->nodes.items[i];
    if (node->weight)
      addSite(q, &node->weight->site, node);
    const PartQuantTensors *sides[] = {&node->inputs, &node->outputs};
    for (int side = 0; side < 2 && node->takes[PartSchemeInt8]; ++side)
      for (size_t j = 0; j < sides[side]->count; ++j)
        if (!sides[side]->items[j]->isRounded)
          addSite(q, &partGroupOf(sides[side]->items[j])->site, node);
  }
}
