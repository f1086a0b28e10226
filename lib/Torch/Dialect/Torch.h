// Reads ops and types of the torch dialect. It looks only at names and printed
// types, so all of this works with torch-mlir's own dialect as well.
#ifndef PART_TORCH_DIALECT_TORCH_H
#define PART_TORCH_DIALECT_TORCH_H

#include "Support/IR.h"
#include "Support/Map.h"
#include "Torch/Dialect/Dtype.h"
#include "Torch/Dialect/Schema.h"

// Caches what one run of a pass has learnt about op names and types. Everything
// that the functions below return lives in its arena.
typedef struct PartTorch {
  MlirContext context;
  PartArena arena;
  PartPointerMap opInfos, typeInfos, memos;
  PartStringMap typesByText, buildNames;
  size_t opKindCount;
  // These are null, or arrays of the patterns that partDeclareOps was given.
  MlirAttribute pureOps, constantOps;
} PartTorch;

static inline PartTorch partTorchCreate(MlirOperation module) {
  return (PartTorch){.context = mlirOperationGetContext(module)};
}

static inline void partTorchDestroy(PartTorch *torch) {
  partArenaRelease(&torch->arena);
}

// Types

enum { PartMaxRank = 64, PartUnknownRank = -1, PartDynamic = -1 };

typedef enum PartTypeKind {
  PartTypeOther,
  PartTypeTensor,        // !torch.vtensor, or a builtin tensor
  PartTypeMutableTensor, // !torch.tensor
  PartTypeInt,
  PartTypeFloat,
  PartTypeBool,
  PartTypeNumber,
  PartTypeNone,
  PartTypeContainer, // a list, tuple or dict
} PartTypeKind;

typedef struct PartType {
  MlirType type;
  PartTypeKind kind;
  // The rest is for tensors and memrefs. A rank over PartMaxRank is unknown.
  PartDtype dtype;
  int rank;
  const int64_t *sizes;
  int64_t elements; // PartDynamic unless every size is known; saturates
  unsigned width;   // of a builtin integer, which may have no dtype, in bytes
} PartType;

const PartType *partTypeInfo(PartTorch *torch, MlirType type);
// A null value has a type of kind PartTypeNone.
const PartType *partTypeOf(PartTorch *torch, MlirValue value);
// Spells a builtin type's element, or the integer that stores a quantized one.
MlirStringRef partStorageType(PartArena *arena, MlirType shaped);
// These return zero if the size is not known.
static inline unsigned partElementBytes(const PartType *type) {
  return type->width ? type->width : partDtypeInfo(type->dtype)->bytes;
}
int64_t partTypeBytes(const PartType *type);

static inline bool partIsTensor(const PartType *type) {
  return type->kind == PartTypeTensor;
}

static inline bool partIsFloatTensor(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  return partIsTensor(type) && partIsFloat(type->dtype);
}

// `text` must be a valid type.
MlirType partTypeFromText(PartTorch *torch, const char *text);
// Returns a !torch.vtensor. `rank` must be at most PartMaxRank.
MlirType partTensorType(PartTorch *torch, int rank, const int64_t *sizes,
                        PartDtype dtype);
// Returns the !torch.vtensor that has the shape of `value` and another dtype.
static inline MlirType partTypeAs(PartTorch *torch, MlirValue value,
                                  PartDtype dtype) {
  const PartType *type = partTypeOf(torch, value);
  return partTensorType(torch, type->rank, type->sizes, dtype);
}

// Ops

// A role is an op's part in the graph. Only nodes are counted and reported.
typedef enum PartRole {
  PartRoleNode,
  PartRoleConstant,        // cloned to where it is used
  PartRoleFollowsUsers,    // likewise, but has operands: a list, a cast
  PartRoleFollowsProducer, // unpacks or annotates its first operand
  PartRoleConversion,      // between torch's types and builtin ones
  PartRoleStateAccess,     // reads or writes a mutable tensor
  PartRoleCall,
  PartRoleTerminator,
} PartRole;

typedef struct PartOpInfo {
  size_t kind;          // counts from zero, for tables by kind of op
  const char *name;     // aten.relu.default; as in MLIR for other dialects
  const char *mlirName; // torch.aten.relu
  const char *key;      // see partOpKey
  const PartSchema *schema;
  bool isTorch;
  bool isPure;   // by its name, for an op that MLIR knows nothing of
  PartRole role; // as far as the name tells; see partOpRole
} PartOpInfo;

const PartOpInfo *partOpInfo(PartTorch *torch, MlirOperation op);
// Adds to the ops of StableHLO and ONNX that are known to have no side effect,
// or to be constants. Each array may be null.
void partDeclareOps(PartTorch *torch, MlirAttribute pure,
                    MlirAttribute constants);
// Returns a slot, zero at first, in which `table` can cache its answer for this
// kind of op. The slot is valid until the next call for that table.
size_t *partKindMemo(PartTorch *torch, const void *table, const PartOpInfo *op);
PartRole partOpRole(PartTorch *torch, MlirOperation op);
// Returns whether the key of `op` is one of the space-separated `keys`. `op`
// may be null.
bool partOpIsOneOf(PartTorch *torch, MlirOperation op, const char *keys);

// Returns the one name that all spellings of a torch op share: PyTorch's,
// MLIR's and Edge's, in which views are `_copy` ops.
const char *partOpKey(PartArena *arena, MlirStringRef spelling);

// Returns the operand that the schema calls `name`, or null if there is none.
MlirValue partArgument(PartTorch *torch, MlirOperation op, const char *name);
// These return null if `op` has no such operand or result.
MlirValue partOperand(MlirOperation op, intptr_t index);
MlirValue partResult(MlirOperation op, intptr_t index);

// Each of the readers below accepts a null value, and fails on anything that is
// not a constant of its kind.

typedef struct PartInts {
  int count;
  int64_t items[PartMaxRank];
} PartInts;

// Returns true for a null value too.
bool partIsNone(MlirValue value);
bool partConstantInt(MlirValue value, int64_t *out);
bool partConstantBool(MlirValue value, bool *out);
// Reads an int, a float or a bool.
bool partConstantNumber(MlirValue value, double *out);
// Returns null data if `value` is not a constant string.
MlirStringRef partConstantString(MlirValue value);
bool partConstantInts(MlirValue value, PartInts *out);
// Returns the op that builds the list `value` from its operands, or null.
MlirOperation partListOp(MlirValue value);

// Returns whether `op` is a constant that holds a tensor, such as a weight.
bool partIsTensorConstant(PartTorch *torch, MlirOperation op);

#endif
