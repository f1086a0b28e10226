#include "Import/Graph/Sharing.h"

#include "Import/Alias/Alias.h"
#include "Import/Graph/Arguments.h"
#include "Torch/Ops/Call.h"

// When an op gives a view and not a copy.
typedef enum Condition {
  Always,
  IfStridesAllow,
  IfUnchanged, // in dtype, device and strides
  IfNotTraining,
} Condition;

// Any other op whose schema says that it aliases is PartViewOneWay.
static const struct {
  PartViewKind kind;
  Condition condition;
  const char *ops; // without `aten.` and the overload
} Views[] = {
    {PartViewReshape, Always,
     "view squeeze unsqueeze unflatten view_as _unsafe_view _reshape_alias "
     "atleast_1d atleast_2d atleast_3d expand expand_as broadcast_to"},
    {PartViewReshape, IfStridesAllow, "reshape flatten reshape_as ravel"},
    {PartViewOwnInverse, Always,
     "t transpose swapaxes swapdims numpy_T mT mH matrix_H adjoint conj _conj "
     "_neg_view"},
    {PartViewPermute, Always, "permute"},
    {PartViewMoveDims, Always, "movedim moveaxis"},
    {PartViewScatter, Always,
     "slice select diagonal linalg_diagonal as_strided"},
    {PartViewNarrow, Always, "narrow"},
    {PartViewComplex, Always, "view_as_real view_as_complex"},
    {PartViewPiece, Always,
     "split split_with_sizes chunk tensor_split unsafe_split unsafe_chunk "
     "unsafe_split_with_sizes hsplit vsplit dsplit"},
    {PartViewRow, Always, "unbind"},
    {PartViewSame, Always, "alias detach lift_fresh positive data real"},
    {PartViewSame, IfUnchanged,
     "to type_as contiguous cpu cuda to_dense sum_to_size"},
    {PartViewSame, IfNotTraining,
     "dropout feature_dropout alpha_dropout feature_alpha_dropout"},
    {PartViewUnknown, Always,
     "broadcast_tensors meshgrid einsum cartesian_prod resolve_conj "
     "resolve_neg conj_physical"},
};

static bool sameDevice(const PartSlot *a, const PartSlot *b) {
  const PartJson *first = partJsonGet(a->meta, "device");
  const PartJson *second = partJsonGet(b->meta, "device");
  return partSame(partJsonText(partJsonGet(first, "type")),
                  partJsonText(partJsonGet(second, "type")));
}

// For an op that copies unless the strides let it do without.
static PartViewKind kindByLayout(PartViewKind kind, const PartSlot *parent,
                                 const PartSlot *result, bool needsContiguous) {
  PartLayout from, to;
  partLayoutRead(parent->meta, true, &from);
  partLayoutRead(result->meta, true, &to);
  if (from.dtype != to.dtype || !sameDevice(parent, result))
    return PartViewNone;
  if (!partLayoutIsKnown(&from) || !partLayoutIsKnown(&to))
    return PartViewUnknown;
  bool isView = kind == PartViewSame ? partLayoutsAgree(&from, &to)
                : needsContiguous    ? partLayoutIsContiguous(&from)
                                     : partLayoutAllowsView(&from, &to);
  return isView && partLayoutElements(&from) == partLayoutElements(&to)
             ? kind
             : PartViewNone;
}

static PartViewKind applyCondition(PartTorch *torch, size_t row,
                                   MlirOperation op, const PartSlot *parent,
                                   const PartSlot *result) {
  PartViewKind kind = Views[row].kind;
  switch (Views[row].condition) {
  case Always:
    return kind;
  case IfNotTraining:
    return partArgumentFlag(torch, op, "train", true) &&
                   partArgumentFlag(torch, op, "p", true)
               ? PartViewNone
               : kind;
  default:
    if (partArgument(torch, op, "copy").ptr &&
        partArgumentFlag(torch, op, "copy", true))
      return PartViewNone;
    return kindByLayout(kind, parent, result,
                        partOpIsOneOf(torch, op, "aten.ravel.default"));
  }
}

// Writing back needs the types to be what the kind implies.
static PartViewKind checkTypes(PartViewKind kind, const PartType *from,
                               const PartType *to, bool expands) {
  if (kind == PartViewSame && from != to)
    return from->dtype == to->dtype ? PartViewReshape : PartViewOneWay;
  if (kind == PartViewReshape && from->dtype != to->dtype)
    return PartViewBitcast;
  if (expands &&
      (from->elements == PartDynamic || from->elements != to->elements))
    return PartViewOneWay;
  return kind;
}

// Only where the pieces are known to tile their parent.
static void recordPieces(PartImporter *importer, const PartNode *node,
                         MlirStringRef name, PartSlot *parent,
                         PartAliasView view) {
  PartTorch *torch = &importer->torch;
  const PartType *whole = partTypeInfo(torch, parent->type);
  bool isKnown =
      partConstantInt(partArgument(torch, view.op, "dim"), &view.dim);
  if (partIsOneOf(name, "vsplit hsplit dsplit")) {
    isKnown = true;
    view.dim = name.data[0] == 'd' ? 2 : name.data[0] == 'h' && whole->rank > 1;
  }
  view.dim += view.dim < 0 ? whole->rank : 0;
  isKnown &= view.dim >= 0 && view.dim < whole->rank;
  int64_t *ends = PART_NEW(importer->arena, int64_t, node->results.count + 1);
  for (size_t i = 0; isKnown && i < node->results.count; ++i) {
    const PartType *piece = partTypeInfo(torch, node->results.items[i]->type);
    int64_t size = 1;
    if (view.kind == PartViewPiece)
      size = piece->rank == whole->rank ? piece->sizes[view.dim] : PartDynamic;
    isKnown = size >= 0 && !__builtin_add_overflow(ends[i], size, &ends[i + 1]);
  }
  if (!isKnown || ends[node->results.count] != whole->sizes[view.dim])
    view.kind = PartViewUnknown;
  for (size_t i = 0; i < node->results.count; ++i) {
    view.start = ends[i];
    view.end = ends[i + 1];
    if (node->results.items[i]->meta)
      partSlotSetView(importer, node->results.items[i], parent, view);
  }
}

// An op that takes a list and gives a tensor for each of its items.
static void recordItems(PartScope *scope, const PartNode *node,
                        MlirOperation op) {
  size_t at = partEquals(partRef(node->name), "aten.einsum.default");
  PartSlots items = {0};
  if (!node->arguments[at] ||
      !partScopeSlots(scope, node->arguments[at], &items) ||
      items.count != node->results.count)
    return;
  for (size_t i = 0; i < items.count; ++i)
    if (items.items[i]->meta && node->results.items[i]->meta)
      partSlotSetView(scope->importer, node->results.items[i], items.items[i],
                      (PartAliasView){.kind = PartViewUnknown, .op = op});
}

// The count of rows if there is none.
static size_t rowOf(PartImporter *importer, const PartSchema *schema) {
  PartMapValue *known =
      partPointerMapAt(importer->arena, &importer->viewRows, schema);
  if (known->index)
    return known->index - 1;
  size_t row =
      partStartsWith(partRef(schema->name), "aten.") ? 0 : PART_COUNT(Views);
  while (row < PART_COUNT(Views) &&
         !partIsOneOf(partSchemaBaseName(schema->name), Views[row].ops))
    ++row;
  known->index = row + 1;
  return row;
}

void partRecordViews(PartScope *scope, const PartNode *node, MlirOperation op) {
  PartImporter *importer = scope->importer;
  PartTorch *torch = &importer->torch;
  MlirStringRef name = partSchemaBaseName(node->name);
  size_t row = rowOf(importer, node->schema);
  bool isListed = row < PART_COUNT(Views);
  if (!node->results.count || !node->count ||
      !(isListed || (node->schema->flags & PartSchemaAliases)))
    return;
  PartSlot *parent = partNodeTensor(scope, node, 0);
  if (!parent) {
    recordItems(scope, node, op);
    return;
  }
  PartAliasView view = {isListed ? Views[row].kind : PartViewOneWay, .op = op};
  PartSlot *result = node->results.items[0];
  if (view.kind == PartViewPiece || view.kind == PartViewRow) {
    recordPieces(importer, node, name, parent, view);
    return;
  }
  if (!result->meta)
    return;
  if (isListed)
    view.kind = checkTypes(applyCondition(torch, row, op, parent, result),
                           partTypeInfo(torch, parent->type),
                           partTypeInfo(torch, result->type),
                           partIsOneOf(name, "expand expand_as broadcast_to"));
  if (partDefiningOp(result->value).ptr != op.ptr ||
      mlirOperationGetNumResults(op) != 1)
    view.kind = PartViewUnknown;
  if (view.kind != PartViewNone)
    partSlotSetView(importer, result, node->base ? node->base : parent, view);
}
