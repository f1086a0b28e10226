// A view is a tensor that shares memory with the parent that it was made from.
#ifndef PART_IMPORT_ALIAS_VIEW_H
#define PART_IMPORT_ALIAS_VIEW_H

#include "Torch/Dialect/Builder.h"

// Says what is known of how a view's elements map to its parent's.
typedef enum PartViewKind {
  PartViewNone,    // a copy
  PartViewUnknown, // nothing, not even that it is a view
  PartViewOneWay,  // its op makes it, but a write cannot be sent back
  PartViewSame,
  PartViewReshape,
  PartViewOwnInverse,
  PartViewPermute,
  PartViewMoveDims,
  PartViewScatter, // PyTorch has an op that puts it back
  PartViewNarrow,
  PartViewComplex,
  PartViewBitcast,
  PartViewPiece, // one of a split's results
  PartViewRow,   // one of an unbind's results
} PartViewKind;

typedef struct PartAliasView {
  PartViewKind kind;
  MlirOperation op;
  int64_t dim, start, end; // of a piece or a row
} PartAliasView;

// Rebuilds the view, as a `type`, on a new `parent`. Returns null if it cannot.
MlirValue partViewReplay(PartBuilder *builder, const PartAliasView *view,
                         MlirValue parent, MlirType type);
// Returns `parent` after `value` is written to the view, or null if unknown.
MlirValue partViewWriteBack(PartBuilder *builder, const PartAliasView *view,
                            MlirValue parent, MlirValue value);

#endif
