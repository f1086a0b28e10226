#include "part-c/Backend.h"

#include "Attributes/Compiled.h"
#include "Attributes/Refusal.h"
#include "Backends/Common/Options.h"

// A pass's spec, with all that it points to.
typedef struct BackendPass {
  PartPassSpec spec; // first, so that one pointer serves for both
  PartBackend backend;
  PartArena arena; // holds this struct too
} BackendPass;

static bool compile(const PartBackend *backend, MlirOperation function) {
  PartArena arena = {0};
  PartText blob = {.arena = &arena};
  PartRefusal refusal = {.arena = &arena};
  bool succeeded = backend->compile(function, partTextCallback, &blob, &refusal,
                                    backend->userData);
  if (succeeded)
    partSetBlob(function, backend->delegate, partTextRef(&blob));
  else
    partError(partPartitionLocation(function), "%s did not compile '%.*s': %s",
              backend->name, PART_SLICE(partSymbolName(function)),
              refusal.message ? refusal.message : "it gave no reason");
  partArenaRelease(&arena);
  return succeeded;
}

static bool run(MlirOperation module, const PartOptions *options) {
  const BackendPass *pass = (const BackendPass *)partOptionsOwner(options);
  PartTorch torch = partTorchCreate(module);
  PartJob job = {pass->backend, .decomposition = PartDecomposeOnDemand};
  bool succeeded = partRunBackend(&torch, module, options, job, NULL);
  partTorchDestroy(&torch);
  if (pass->backend.compile)
    PART_FOR_NESTED_OPS (op, module)
      if (succeeded && partIsDefinition(op) && !partIsCompiled(op) &&
          partEquals(partBackendOf(op), pass->backend.name))
        succeeded = compile(&pass->backend, op);
  return succeeded;
}

static void release(void *pass) {
  PartArena arena = ((BackendPass *)pass)->arena;
  partArenaRelease(&arena);
}

// Null if `given` is not valid. A caller that was built against an older header
// passes a shorter struct, whose missing fields count as zero.
static BackendPass *describe(const PartBackend *given) {
  PartBackend backend = {0};
  if (given)
    memcpy(&backend, given,
           given->structSize < sizeof(backend) ? given->structSize
                                               : sizeof(backend));
  if (!backend.accepts || !partIsBackendName(backend.name))
    return NULL;
  PartArena arena = {0};
  BackendPass *pass = PART_NEW(&arena, BackendPass, 1);
  backend.name = partCopy(&arena, partRef(backend.name));
  backend.delegate = backend.delegate
                         ? partCopy(&arena, partRef(backend.delegate))
                         : backend.name;
  pass->spec =
      (PartPassSpec){partFormat(&arena, "%s-partition", backend.name),
                     partFormat(&arena, "Partition for %s", backend.name),
                     .sharedOptions = partSharedOptions, .run = run};
  pass->backend = backend;
  pass->arena = arena;
  return pass;
}

MlirPass partCreateBackendPass(const PartBackend *backend,
                               MlirStringRef options,
                               MlirStringCallback onError, void *userData) {
  BackendPass *pass = describe(backend);
  if (pass)
    return partBridgeCreatePass(&pass->spec, release, options, onError,
                                userData);
  if (onError)
    onError(
        partRef("a backend needs structSize, accepts, and a name of letters, "
                "digits, '_' and '-'"),
        userData);
  return (MlirPass){0};
}

MlirLogicalResult partRegisterBackend(const PartBackend *backend) {
  BackendPass *pass = describe(backend);
  if (!pass)
    return mlirLogicalResultFailure();
  if (partBridgeHasPass(pass->spec.name)) {
    release(pass);
    return mlirLogicalResultFailure();
  }
  partBridgeRegisterPass(&pass->spec, release);
  return mlirLogicalResultSuccess();
}

MlirStringRef partOperationGetName(MlirOperation op) {
  PartTorch torch = partTorchCreate(op);
  MlirIdentifier name =
      mlirIdentifierGet(torch.context, partRef(partOpInfo(&torch, op)->name));
  partTorchDestroy(&torch);
  return mlirIdentifierStr(name);
}

MlirValue partOperationGetArgument(MlirOperation op, MlirStringRef name) {
  PartTorch torch = partTorchCreate(op);
  MlirValue value = partArgument(&torch, op, partCopy(&torch.arena, name));
  partTorchDestroy(&torch);
  return value;
}

intptr_t partValueGetInts(MlirValue value, intptr_t capacity, int64_t *items) {
  PartInts ints = {.count = 1};
  bool truth = false;
  if (partConstantBool(value, &truth))
    ints.items[0] = truth;
  else if (!partConstantInt(value, ints.items) &&
           !partConstantInts(value, &ints))
    return -1;
  for (intptr_t i = 0; i < ints.count && i < capacity; ++i)
    items[i] = ints.items[i];
  return ints.count;
}

bool partValueGetNumber(MlirValue value, double *number) {
  return partConstantNumber(value, number);
}

static MlirType builtinTensor(PartTorch *torch, const PartType *type) {
  MlirStringRef element = partRef(partDtypeInfo(type->dtype)->mlirName);
  if (partStartsWith(element, "si"))
    partConsume(&element, "s");
  MlirType elementType = partTypeFromText(torch, element.data);
  if (type->rank == PartUnknownRank)
    return mlirUnrankedTensorTypeGet(elementType);
  int64_t sizes[PartMaxRank];
  for (int i = 0; i < type->rank; ++i)
    sizes[i] = type->sizes[i] == PartDynamic ? mlirShapedTypeGetDynamicSize()
                                             : type->sizes[i];
  return mlirRankedTensorTypeGet(type->rank, sizes, elementType,
                                 mlirAttributeGetNull());
}

MlirType partTypeGetTensor(MlirType type) {
  if (mlirTypeIsATensor(type))
    return type;
  PartTorch torch = {.context = mlirTypeGetContext(type)};
  const PartType *info = partTypeInfo(&torch, type);
  bool isKnown = partIsTensor(info) && info->dtype != PartDtypeUnknown &&
                 info->dtype != PartDtypeOther;
  MlirType tensor = isKnown ? builtinTensor(&torch, info) : (MlirType){0};
  partTorchDestroy(&torch);
  return tensor;
}
