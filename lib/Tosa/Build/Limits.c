// What a target allows of one TOSA op: its types, and its level's limits.
#include "Tosa/Build/Constants.h"

#include <inttypes.h>

// Table 4 of the TOSA 1.0 specification.
typedef struct Level {
  const char *name;
  int64_t rank, kernel, stride, scale, bytes, nesting, listSize;
} Level;

static const Level *levelOf(const PartLowering *l) {
  static const Level Levels[] = {
      {"TOSA", 32, INT32_MAX, INT32_MAX, 2048, INT64_MAX - 1, 256, 256},
      {"TOSA's level 8k", 6, 8192, 8192, 256, INT32_MAX, 6, 64}};
  return &Levels[partTosaHas(l->spec, PartTosaLevel8k)];
}

int partTosaMaxRank(const PartLowering *l) { return (int)levelOf(l)->rank; }

int partTosaMaxListSize(const PartLowering *l) {
  return (int)levelOf(l)->listSize;
}

static void atMost(PartLowering *l, const char *what, int64_t actual,
                   int64_t limit) {
  if (actual > limit)
    partTosaRefuse(l, PartReasonHardwareLimit,
                   "%s is %" PRId64 ", and %s allows at most %" PRId64, what,
                   actual, levelOf(l)->name, limit);
}

static void checkTensor(PartLowering *l, MlirValue value) {
  const PartType *type = partTypeOf(l->torch, value);
  const Level *level = levelOf(l);
  if (!partIsTensor(type))
    return;
  if (type->rank > level->rank)
    partTosaRefuse(l, PartReasonRank,
                   "it needs a tensor of rank %d, and %s allows at most %d",
                   type->rank, level->name, (int)level->rank);
  if (type->elements == PartDynamic && !partTosaHas(l->spec, PartTosaShape))
    partTosaRefuse(l, PartReasonDynamicShape,
                   "it has a dynamic size, which %s lacks", l->spec->text);
  atMost(l, "the size of a tensor in bytes", partTypeBytes(type), level->bytes);
}

int64_t partTosaLargest(MlirOperation op, const char *name) {
  MlirAttribute array = partGetAttribute(op, name);
  int64_t most = 0;
  for (intptr_t i = 0; array.ptr && i < mlirDenseArrayGetNumElements(array);
       ++i)
    if (mlirDenseI64ArrayGetElement(array, i) > most)
      most = mlirDenseI64ArrayGetElement(array, i);
  return most;
}

static void checkWindow(PartLowering *l, MlirOperation op) {
  const Level *level = levelOf(l);
  atMost(l, "the stride", partTosaLargest(op, "stride"), level->stride);
  atMost(l, "the kernel size", partTosaLargest(op, "kernel"), level->kernel);
  atMost(l, "the padding", partTosaLargest(op, "pad"), level->kernel);
  atMost(l, "the padding", partTosaLargest(op, "out_pad"), level->kernel);
  const PartType *weight = partTypeOf(l->torch, partOperand(op, 1));
  MlirAttribute dilation = partGetAttribute(op, "dilation");
  int first = partOpIs(op, "tosa.depthwise_conv2d") ? 0 : 1;
  for (int i = 0; i < weight->rank - 2; ++i) {
    int64_t factors[] = {weight->sizes[first + i],
                         dilation.ptr ? mlirDenseI64ArrayGetElement(dilation, i)
                                      : 1};
    atMost(l, "the dilated kernel size", partProduct(factors, 0, 2),
           level->kernel);
  }
}

static void checkResize(PartLowering *l, MlirOperation op) {
  PartInts scale = partTosaReadShape(partOperand(op, 1));
  for (int i = 0; i + 1 < scale.count; i += 2)
    if (scale.items[i + 1] > 0)
      atMost(l, "the scale", scale.items[i] / scale.items[i + 1],
             levelOf(l)->scale);
}

static void checkLevel(PartLowering *l, MlirOperation op) {
  intptr_t operands = mlirOperationGetNumOperands(op);
  intptr_t results = mlirOperationGetNumResults(op);
  for (intptr_t i = 0; i < operands; ++i)
    checkTensor(l, mlirOperationGetOperand(op, i));
  for (intptr_t i = 0; i < results; ++i)
    checkTensor(l, mlirOperationGetResult(op, i));
  atMost(l, "the number of tensors in a list",
         (operands > results ? operands : results) -
             partOpIs(op, "tosa.cond_if"),
         levelOf(l)->listSize);
  if (mlirOperationGetNumRegions(op))
    atMost(l, "the nesting of control flow", l->scope.depth + 1,
           levelOf(l)->nesting);
  if (partEndsWith(partOpName(op), "2d") || partOpIs(op, "tosa.conv3d"))
    checkWindow(l, op);
  if (partOpIs(op, "tosa.resize"))
    checkResize(l, op);
}

static void ignoreText(MlirStringRef text, void *userData) {
  (void)text;
  (void)userData;
}

static MlirType elementOf(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  return mlirTypeIsAShaped(type) ? mlirShapedTypeGetElementType(type) : type;
}

static void refuseTypes(PartLowering *l, MlirOperation op) {
  MlirValue input = partOperand(op, partOpIs(op, "tosa.select"));
  MlirValue result = partResult(op, 0);
  PartText text = {.arena = &l->arena};
  if (input.ptr)
    partTextPrintf(&text, " from %s",
                   partTypeText(&l->arena, elementOf(input)));
  if (result.ptr)
    partTextPrintf(&text, " %s %s", input.ptr ? "to" : "of",
                   partTypeText(&l->arena, elementOf(result)));
  partTosaRefuse(l, PartReasonDtype, "it needs %.*s%s, which %s lacks",
                 PART_SLICE(partOpName(op)), partTextRef(&text).data,
                 l->spec->text);
}

// Upstream's answer depends on the op's name and element types alone, and is
// slow, so it is kept.
static void checkProfile(PartLowering *l, MlirOperation op) {
  enum { MaxTypes = 8, Allowed = 1, Refused = 2 };
  const void *key[MaxTypes + 3] = {mlirOperationGetName(op).ptr,
                                   partGetAttribute(op, "acc_type").ptr};
  if (mlirOperationGetNumResults(op))
    key[2] = elementOf(partResult(op, 0)).ptr;
  for (intptr_t i = 0; i < MaxTypes && partOperand(op, i).ptr; ++i)
    key[3 + i] = elementOf(partOperand(op, i)).ptr;
  PartMapValue *known =
      partStringMapAt(&l->torch->arena, &l->allowed,
                      mlirStringRefCreate((const char *)key, sizeof key));
  if (!known->index)
    known->index =
        l->rules && partTosaRulesAllow(l->rules, op, ignoreText, NULL)
            ? Allowed
            : Refused;
  if (known->index == Refused)
    refuseTypes(l, op);
}

static MlirLogicalResult keepMessage(MlirDiagnostic diagnostic, void *text) {
  if (!((PartText *)text)->length)
    mlirDiagnosticPrint(diagnostic, partTextCallback, text);
  return mlirLogicalResultSuccess();
}

static void verify(PartLowering *l, MlirOperation op) {
  PartText text = {.arena = &l->arena};
  MlirDiagnosticHandlerID handler = mlirContextAttachDiagnosticHandler(
      l->torch->context, keepMessage, &text, NULL);
  bool isValid = mlirOperationVerify(op);
  mlirContextDetachDiagnosticHandler(l->torch->context, handler);
  if (!isValid)
    partTosaRefuse(l, PartReasonArgument, "TOSA has no such op: %s",
                   partTextRef(&text).data);
}

bool partTosaCheck(PartLowering *l, MlirOperation op) {
  // A terminator verifies only with its parent.
  if (!partStartsWith(partOpName(op), "tosa.") || partOpIs(op, "tosa.yield"))
    return true;
  checkProfile(l, op);
  // An op verifies with all that it holds, so the outermost will do.
  if (!PART_FAILED(l) && !(l->scope.depth && mlirOperationGetNumRegions(op)))
    verify(l, op);
  if (!PART_FAILED(l))
    checkLevel(l, op);
  if (l->checksForVela && !PART_FAILED(l))
    partTosaCheckForVela(l, op);
  return !PART_FAILED(l);
}
