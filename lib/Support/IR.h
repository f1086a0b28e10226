// These shorthands for MLIR's C API work with any dialect.
#ifndef PART_SUPPORT_IR_H
#define PART_SUPPORT_IR_H

#include "Support/Map.h"
#include "Support/Text.h"
#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/BuiltinTypes.h"
#include "mlir-c/IR.h"

// The body of these loops must not move or erase the current item.
// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared.
#define PART_FOR_OPS(op, block)                                                \
  for (MlirOperation op = mlirBlockGetFirstOperation(block); op.ptr;           \
       op = mlirOperationGetNextInBlock(op))
#define PART_FOR_NESTED_OPS(op, root)                                          \
  for (MlirOperation op = partNextOp(root, root); op.ptr;                      \
       op = partNextOp(root, op))
#define PART_FOR_BLOCKS(block, op)                                             \
  for (MlirBlock block = partFirstBlock(op); block.ptr;                        \
       block = partNextBlock(block))
#define PART_FOR_USES(use, value)                                              \
  for (MlirOpOperand use = mlirValueGetFirstUse(value); use.ptr;               \
       use = mlirOpOperandGetNextUse(use))
// NOLINTEND(bugprone-macro-parentheses)

typedef PART_VECTOR(MlirOperation) PartOps;
typedef PART_VECTOR(MlirValue) PartValues;
typedef PART_VECTOR(MlirType) PartTypes;
typedef PART_VECTOR(MlirAttribute) PartAttributes;

// These step through the blocks of all of an op's regions, and then give null.
MlirBlock partFirstBlock(MlirOperation op);
MlirBlock partNextBlock(MlirBlock block);

// Returns the op in `root` that follows `op` in the text, or null at the end.
MlirOperation partNextOp(MlirOperation root, MlirOperation op);
// Appends every op nested in `root`, in that order, for a caller that goes on
// to move or erase them.
void partCollectOps(PartArena *arena, MlirOperation root, PartOps *ops);

static inline MlirStringRef partOpName(MlirOperation op) {
  return mlirIdentifierStr(mlirOperationGetName(op));
}

// Returns false for a null op. Inlining makes the length of `name` a constant.
static inline bool partOpIs(MlirOperation op, const char *name) {
  return op.ptr && partEquals(partOpName(op), name);
}

// Returns null for a block argument or a null value.
MlirOperation partDefiningOp(MlirValue value);
MlirBlock partDefiningBlock(MlirValue value);
bool partIsUnused(MlirOperation op);
// Returns `op` or its ancestor, whichever stands directly in `block`, or null.
MlirOperation partAncestorIn(MlirBlock block, MlirOperation op);

MlirAttribute partGetAttribute(MlirOperation op, const char *name);
void partSetAttribute(MlirOperation op, const char *name, MlirAttribute value);
void partRemoveAttribute(MlirOperation op, const char *name);
MlirNamedAttribute partNamed(const char *name, MlirAttribute value);
// Returns the text of a string or symbol attribute, or else null data.
MlirStringRef partStringValue(MlirAttribute attribute);
// Returns null if the key is missing or `dictionary` is not a dictionary.
MlirAttribute partDictionaryGet(MlirAttribute dictionary, MlirStringRef key);

const char *partTypeText(PartArena *arena, MlirType type);

MlirStringRef partSymbolName(MlirOperation symbol);
MlirStringRef partCalleeName(MlirOperation call);
bool partIsPrivate(MlirOperation symbol);
// Returns whether `op` is a `func.func` with a body.
bool partIsDefinition(MlirOperation op);
static inline bool partIsPublicFunction(MlirOperation op) {
  return partIsDefinition(op) && !partIsPrivate(op);
}
// Returns null if the argument has no attribute of this name.
MlirAttribute partArgumentAttribute(MlirOperation function, intptr_t index,
                                    const char *name);
// These get and set one dictionary per argument. The function must have a body.
PartAttributes partArgumentAttributes(PartArena *arena, MlirOperation function);
void partSetArgumentAttributes(MlirOperation function,
                               const PartAttributes *dictionaries);
// Returns a copy with `name` set to `value`, or removed if `value` is null.
MlirAttribute partDictionaryWith(MlirAttribute dictionary, const char *name,
                                 MlirAttribute value);
PartStringMap partFunctionsByName(PartArena *arena, MlirOperation module);

// Creates a detached `func.func` that takes over `body`. The caller owns it.
MlirOperation partFunctionCreate(MlirLocation location, MlirStringRef name,
                                 bool isPrivate, MlirBlock body);
// Sets a function's type from its block's arguments and its terminator.
void partFunctionUpdateType(PartArena *arena, MlirOperation function);
// These create detached ops, which the caller owns.
MlirOperation partReturnCreate(MlirLocation location, const PartValues *values);
MlirOperation partCallCreate(MlirLocation location, MlirOperation function,
                             const PartValues *arguments);

#endif
