// Works out which nodes run on integers, and how wide each tensor is.
#include "Quantize/Model/Model.h"

static bool allTake(const PartSite *site, PartScheme precision) {
  for (size_t i = 0; i < site->nodes.count; ++i)
    if (!site->nodes.items[i]->takes[precision])
      return false;
  return true;
}

bool partMayRaise(const PartSite *site) {
  if (site->isWeight)
    return allTake(site, PartSchemeFloat);
  return !((const PartQuantGroup *)site)->isConstant &&
         (allTake(site, PartSchemeInt16) || allTake(site, PartSchemeFloat));
}

static PartScheme precisionOfGroup(const PartQuantizer *q,
                                   const PartQuantGroup *group) {
  const PartSite *site = &group->site;
  if (!partIsStatic(q->scheme) || group->seen.hasNonFinite)
    return PartSchemeFloat;
  // A mask that holds nothing else is exact in int8.
  bool isPlainMask = group->seen.hasMasked && !group->seen.bins;
  if (isPlainMask || (!site->isRaised && q->scheme == PartSchemeInt8))
    return PartSchemeInt8;
  if (allTake(site, PartSchemeInt16))
    return PartSchemeInt16;
  return site->isRaised ? PartSchemeFloat : PartSchemeInt8;
}

static bool mayRound(const PartQuantNode *node, PartQuantTensor *tensor) {
  const PartQuantGroup *group = partGroupOf(tensor);
  if (tensor->isRounded || !group->seen.hasMasked)
    return tensor->isRounded || group->precision;
  bool leadsToSoftmax = tensor->producer == node
                            ? tensor->feedsOnlySoftmax
                            : node->kind == PartQuantSoftmax ||
                                  (node->passesMasks && node->outputs.count &&
                                   node->outputs.items[0]->feedsSoftmax);
  return group->precision && leadsToSoftmax && !node->takes[PartSchemeFloat];
}

// Where floats will do, only a layer is worth rounding an input for.
static bool runsOnIntegers(const PartQuantNode *node) {
  if (!node->takes[PartSchemeInt8] ||
      (node->weight && node->weight->site.isRaised))
    return false;
  bool needsIntegers = node->weight || !node->takes[PartSchemeFloat];
  bool getsIntegers = false;
  // Most squares would be less than a step.
  if (!needsIntegers && node->kind == PartQuantOther &&
      node->inputs.count == 2 && node->inputs.items[0] == node->inputs.items[1])
    return false;
  for (size_t i = 0; i < node->inputs.count; ++i) {
    PartQuantTensor *input = node->inputs.items[i];
    bool isConstant =
        partOpIs(partDefiningOp(input->value), "torch.vtensor.literal");
    bool isRounded = input->producer ? partIsStatic(input->producer->precision)
                                     : !isConstant;
    if (!mayRound(node, input) || !(needsIntegers || isRounded || isConstant))
      return false;
    getsIntegers |= isRounded;
  }
  for (size_t i = 0; i < node->outputs.count; ++i)
    if (!mayRound(node, node->outputs.items[i]))
      return false;
  return needsIntegers || getsIntegers;
}

static PartScheme widest(const PartQuantTensors *tensors) {
  for (size_t i = 0; i < tensors->count; ++i) {
    const PartQuantGroup *group = partGroupOf(tensors->items[i]);
    if (!group->isConstant && !tensors->items[i]->isRounded &&
        group->precision == PartSchemeInt16)
      return PartSchemeInt16;
  }
  return PartSchemeInt8;
}

static void assignNode(const PartQuantizer *q, PartQuantNode *node) {
  PartQuantWeight *weight = node->weight;
  node->precision = PartSchemeFloat;
  if (partIsStatic(q->scheme) && runsOnIntegers(node))
    node->precision = widest(&node->inputs) == PartSchemeInt16
                          ? PartSchemeInt16
                          : widest(&node->outputs);
  else if (weight && node->takes[PartSchemeDynamic] && !weight->site.isRaised)
    node->precision = q->scheme == PartSchemeInt4 &&
                              weight->depth % q->request->groupSize == 0
                          ? PartSchemeInt4
                          : PartSchemeDynamic;
  if (weight)
    weight->site.isUsed |= node->precision != PartSchemeFloat;
  if (!partIsStatic(node->precision))
    return;
  for (size_t i = 0; i < node->outputs.count; ++i)
    partGroupOf(node->outputs.items[i])->site.isUsed = true;
  for (size_t i = 0; i < node->inputs.count; ++i) {
    PartQuantGroup *group = partGroupOf(node->inputs.items[i]);
    group->site.isUsed = true;
    if (group->isConstant && !group->seen.hasMasked)
      group->precision =
          node->kind == PartQuantNorm && node->takes[PartSchemeInt16]
              ? PartSchemeInt16
              : node->precision;
  }
}

void partAssignPrecisions(PartQuantizer *q) {
  for (size_t i = 0; i < q->sites.count; ++i) {
    PartSite *site = q->sites.items[i];
    site->isUsed = false;
    if (!site->isWeight)
      ((PartQuantGroup *)site)->precision =
          precisionOfGroup(q, (PartQuantGroup *)site);
  }
  for (size_t i = 0; i < q->nodes.count; ++i)
    assignNode(q, q->nodes.items[i]);
}

bool partAnyNodeTakes(const PartQuantizer *q, PartScheme precision) {
  for (size_t i = 0; i < q->nodes.count; ++i)
    if (q->nodes.items[i]->takes[precision])
      return true;
  return false;
}
