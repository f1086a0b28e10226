// Shorthands for MLIR's C API that hold for any dialect.
#ifndef PART_SUPPORT_IR_H
#define PART_SUPPORT_IR_H

#include "Support/Map.h"
#include "Support/Text.h"
#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/BuiltinTypes.h"
#include "mlir-c/IR.h"

// The loop variable must stay where it is until the next step.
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

// The blocks of all of an op's regions, in order; null past the last.
MlirBlock partFirstBlock(MlirOperation op);
MlirBlock partNextBlock(MlirBlock block);

// The op in `root` that follows `op` in the order of the text; null past the
// last.
MlirOperation partNextOp(MlirOperation root, MlirOperation op);
// Appends every op nested in `root`, in that order, for a caller that goes on
// to move or erase them.
void partCollectOps(PartArena *arena, MlirOperation root, PartOps *ops);

static inline MlirStringRef partOpName(MlirOperation op) {
  return mlirIdentifierStr(mlirOperationGetName(op));
}

// False for a null op. Inline, so that the length of `name` is a constant.
static inline bool partOpIs(MlirOperation op, const char *name) {
  return op.ptr && partEquals(partOpName(op), name);
}

// Null for a block argument or a null value.
MlirOperation partDefiningOp(MlirValue value);
MlirBlock partDefiningBlock(MlirValue value);
bool partIsUnused(MlirOperation op);
// `op` or the op around it that stands directly in `block`, or null.
MlirOperation partAncestorIn(MlirBlock block, MlirOperation op);

MlirAttribute partGetAttribute(MlirOperation op, const char *name);
void partSetAttribute(MlirOperation op, const char *name, MlirAttribute value);
void partRemoveAttribute(MlirOperation op, const char *name);
MlirNamedAttribute partNamed(const char *name, MlirAttribute value);
// The text of a string or symbol attribute; null data for anything else.
MlirStringRef partStringValue(MlirAttribute attribute);
// The entry of a dictionary; null if there is none, or no dictionary.
MlirAttribute partDictionaryGet(MlirAttribute dictionary, MlirStringRef key);

const char *partTypeText(PartArena *arena, MlirType type);

MlirStringRef partSymbolName(MlirOperation symbol);
MlirStringRef partCalleeName(MlirOperation call);
bool partIsPrivate(MlirOperation symbol);
// Whether `op` is a `func.func` with a body.
bool partIsDefinition(MlirOperation op);
static inline bool partIsPublicFunction(MlirOperation op) {
  return partIsDefinition(op) && !partIsPrivate(op);
}
// Null if that argument of `function` has none of this name.
MlirAttribute partArgumentAttribute(MlirOperation function, intptr_t index,
                                    const char *name);
// A dictionary for each argument of a function with a body, and the reverse.
PartAttributes partArgumentAttributes(PartArena *arena, MlirOperation function);
void partSetArgumentAttributes(MlirOperation function,
                               const PartAttributes *dictionaries);
// `dictionary` with `value` for `name`. A null `value` removes the entry.
MlirAttribute partDictionaryWith(MlirAttribute dictionary, const char *name,
                                 MlirAttribute value);
PartStringMap partFunctionsByName(PartArena *arena, MlirOperation module);

// Creates a detached `func.func` that takes over `body`. The caller owns it.
MlirOperation partFunctionCreate(MlirLocation location, MlirStringRef name,
                                 bool isPrivate, MlirBlock body);
// Sets a function's type from its block's arguments and its terminator.
void partFunctionUpdateType(PartArena *arena, MlirOperation function);
// Detached ops that the caller owns.
MlirOperation partReturnCreate(MlirLocation location, const PartValues *values);
MlirOperation partCallCreate(MlirLocation location, MlirOperation function,
                             const PartValues *arguments);

#endif
