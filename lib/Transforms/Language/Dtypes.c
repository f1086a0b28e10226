// Changes the floats that a decoder computes in, and that its caches hold.
#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Rewrite/Pieces/Literals.h"
#include "Torch/Dialect/Dialect.h"
#include "Torch/Semantics/Gather.h"
#include "Transforms/Language/Attention.h"
#include "Transforms/Language/Steps.h"
#include "Transforms/Optimize/Pattern.h"

static void retype(PartTorch *torch, MlirValue value, PartDtype dtype) {
  MlirType type = partTypeAs(torch, value, dtype);
  mlirValueSetType(value, partIsTensor(partTypeOf(torch, value))
                              ? type
                              : partOtherTensorKind(type));
}

static MlirAttribute convertedLiteral(PartTorch *torch, MlirAttribute literal,
                                      PartDtype dtype) {
  PartArena arena = {0};
  PartConstant old = partReadLiteral(torch, &arena, literal);
  int64_t count = partProduct(old.sizes, 0, old.rank);
  count = count && partIsAllZeros(&old) ? 1 : count; // one element is a splat
  size_t width = partDtypeInfo(dtype)->bytes;
  char *bytes = partArenaAlloc(&arena, (size_t)count, width);
  for (int64_t i = 0; i < count; ++i)
    partStoreNumber(dtype, bytes + ((size_t)i * width),
                    partLoadNumber(old.dtype, partElementAt(&old, i)));
  PartInts shape = partShapeOfConstant(&old);
  MlirAttribute result = mlirDenseElementsAttrRawBufferGet(
      partBuiltinTensorType(
          &shape, partTypeFromText(torch, partDtypeInfo(dtype)->mlirName)),
      (size_t)count * width, bytes);
  partArenaRelease(&arena);
  return result;
}

// `buffers` has the attributes of the function's arguments.
static void retypeArgument(PartTorch *torch, PartAttributes *buffers,
                           MlirValue argument, PartDtype dtype) {
  MlirAttribute *own = &buffers->items[mlirBlockArgumentGetArgNumber(argument)];
  MlirAttribute first = partDictionaryGet(*own, partRef(PART_ATTR_INITIAL));
  if (first.ptr && partIsReadable(torch, first))
    *own = partDictionaryWith(*own, PART_ATTR_INITIAL,
                              convertedLiteral(torch, first, dtype));
  retype(torch, argument, dtype);
}

// From bf16 to f32

static bool isBrainFloat(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  return type->dtype == PartBFloat16 && type->rank >= 0;
}

static void widenOperands(PartBuilder *b, PartPointerMap *weights,
                          MlirOperation op) {
  PartTorch *torch = b->torch;
  const PartOpInfo *info = partOpInfo(torch, op);
  MlirStringRef rest = partRef(info->schema ? info->schema->arguments : "");
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i) {
    PartSchemaArgument formal = {0};
    int64_t code = 0;
    partSchemaNextArgument(&rest, &formal);
    if (partEndsWith(formal.name, "dtype") &&
        partConstantInt(partOperand(op, i), &code) &&
        partDtypeFromScalarType(code) == PartBFloat16)
      mlirOperationSetOperand(
          op, i, partBuildInt(b, partDtypeInfo(PartFloat32)->scalarType));
    else if (isBrainFloat(torch, partOperand(op, i)) &&
             !partStartsWith(partRef(info->key), "torchao."))
      mlirOperationSetOperand(op, i,
                              partBuildWidened(b, weights, partOperand(op, i)));
  }
}

// Casts `value`, which the op before the builder gives, for all of its readers.
static void castForReaders(PartBuilder *b, MlirValue value, PartDtype dtype) {
  MlirValue cast = partBuildCast(b, value, dtype);
  MlirOperation op = partDefiningOp(cast);
  mlirValueReplaceAllUsesExcept(value, cast, 1, &op);
}

// These have types of their own, or read the bits.
static bool needsItsDtype(PartTorch *torch, MlirOperation op) {
  return mlirOperationGetNumRegions(op) || partOpIs(op, "func.call") ||
         (partOpRole(torch, op) == PartRoleNode &&
          !partOpInfo(torch, op)->schema) ||
         partOpIsOneOf(torch, op, "aten.view.dtype");
}

void partWidenBrainFloats(PartTorch *torch, MlirOperation function) {
  PartAttributes buffers = partArgumentAttributes(&torch->arena, function);
  PartOps ops = {0};
  PartPointerMap weights = {0};
  partCollectOps(&torch->arena, function, &ops);
  for (size_t i = 0; i < ops.count; ++i)
    if (needsItsDtype(torch, ops.items[i]))
      return;
  for (size_t i = 0; i < buffers.count; ++i) {
    MlirValue argument =
        mlirBlockGetArgument(partFirstBlock(function), (intptr_t)i);
    if (isBrainFloat(torch, argument))
      retypeArgument(torch, &buffers, argument, PartFloat32);
  }
  for (size_t i = 0; i < ops.count; ++i) {
    MlirOperation op = ops.items[i];
    PartBuilder b = partBuilderBefore(torch, op);
    // Only the rows that are looked up are worth a cast.
    if (partOpIsOneOf(torch, op, "aten.embedding.default") &&
        isBrainFloat(torch, partOperand(op, 0))) {
      b.before = mlirOperationGetNextInBlock(op);
      castForReaders(&b, partResult(op, 0), PartFloat32);
    } else if (!partIsTensorConstant(torch, op)) {
      widenOperands(&b, &weights, op);
      for (intptr_t k = 0; partResult(op, k).ptr; ++k)
        if (isBrainFloat(torch, partResult(op, k)))
          retype(torch, partResult(op, k), PartFloat32);
    }
  }
  partFunctionUpdateType(&torch->arena, function);
  partSetArgumentAttributes(function, &buffers);
}

// Caches

int64_t partCacheLength(PartTorch *torch, MlirOperation function) {
  int64_t most = 0;
  PartAttention a;
  PART_FOR_NESTED_OPS (op, function) {
    PartCache cache = partReadAttention(torch, op, &a)
                          ? partCacheOf(torch, a.value)
                          : (PartCache){0};
    int64_t length = cache.tensor.ptr
                         ? partTypeOf(torch, cache.tensor)->sizes[cache.dim]
                         : 0;
    most = length > most ? length : most;
  }
  return most;
}

// Whether `cache` is one update of a buffer, which is then written back.
static bool isUpdatedBuffer(MlirValue cache) {
  MlirOperation update = partDefiningOp(cache);
  MlirOperation read =
      update.ptr ? partDefiningOp(partOperand(update, 0)) : update;
  if (!partOpIs(read, "torch.copy.to_vtensor") ||
      !partHasOneReader(partResult(read, 0)))
    return false;
  int writes = 0;
  PART_FOR_USES (use, partOperand(read, 0)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (user.ptr != read.ptr &&
        (partOperand(user, 0).ptr != cache.ptr || ++writes > 1))
      return false;
  }
  return writes && mlirValueIsABlockArgument(partOperand(read, 0));
}

static void halve(PartTorch *torch, PartAttributes *buffers, MlirValue cache) {
  MlirOperation update = partDefiningOp(cache);
  MlirValue old = partOperand(update, 0),
            buffer = partOperand(partDefiningOp(old), 0);
  PartDtype dtype = partTypeOf(torch, cache)->dtype;
  retypeArgument(torch, buffers, buffer, PartFloat16);
  retype(torch, old, PartFloat16);
  retype(torch, cache, PartFloat16);
  PartBuilder b = partBuilderBefore(torch, update);
  for (intptr_t i = 1; partOperand(update, i).ptr; ++i)
    if (partIsFloatTensor(torch, partOperand(update, i)))
      mlirOperationSetOperand(
          update, i, partBuildCast(&b, partOperand(update, i), PartFloat16));
  b.before = mlirOperationGetNextInBlock(update);
  castForReaders(&b, cache, dtype);
  PART_FOR_USES (use, buffer)
    if (mlirOpOperandGetOperandNumber(use))
      mlirOperationSetOperand(mlirOpOperandGetOwner(use), 0, cache);
}

bool partHalveCaches(PartTorch *torch, MlirOperation function) {
  PartAttributes buffers = partArgumentAttributes(&torch->arena, function);
  PartValues caches = {0};
  PartAttention a;
  PART_FOR_NESTED_OPS (op, function) {
    if (!partReadAttention(torch, op, &a) ||
        !partCacheOf(torch, a.value).tensor.ptr)
      continue;
    if (!a.key.ptr)
      return partError(
          mlirOperationGetLocation(op),
          "cache=f16 cannot find the keys of this attention, as %s",
          a.obstacle);
    MlirValue both[] = {a.key, a.value};
    for (int i = 0; i < 2; ++i) {
      MlirValue cache = partCacheOf(torch, both[i]).tensor;
      if (!isUpdatedBuffer(cache))
        return partError(mlirOperationGetLocation(op),
                         "cache=f16 needs the keys and the values of this "
                         "attention to be buffers that a call writes once");
      PART_PUSH(&torch->arena, &caches, cache);
    }
  }
  if (!caches.count)
    return partError(mlirOperationGetLocation(function),
                     "cache=f16 finds no attention that reads a cache");
  for (size_t i = 0; i < caches.count; ++i)
    if (partTypeOf(torch, caches.items[i])->dtype != PartFloat16)
      halve(torch, &buffers, caches.items[i]);
  partFunctionUpdateType(&torch->arena, function);
  partSetArgumentAttributes(function, &buffers);
  return true;
}
