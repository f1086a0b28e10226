#include "Quantize/Trials/Run.h"

#include "Support/File.h"
#include "Support/Paths.h"
#include "Torch/Semantics/Gather.h"

#include <math.h>

typedef struct Watching {
  PartQuantizer *q;
  const PartTrialCall *call;
  PartPointerMap results; // the object of each value that is judged
  PartArena arena;
} Watching;

void partShowProgress(const char *format, ...) {
  PartArena arena = {0};
  va_list arguments;
  va_start(arguments, format);
  const char *text = partFormatList(&arena, format, arguments);
  va_end(arguments);
  if (partShowStage)
    partShowStage(text, strlen(text));
  partArenaRelease(&arena);
}

void partDropAll(PartQuantizer *q, PartObjects objects) {
  for (size_t i = 0; i < objects.count; ++i)
    partObjectDrop(&q->eval, objects.items[i]);
}

// An integer result, such as an argmax, is judged by the floats it comes from.
static MlirValue judgedFor(PartTorch *torch, MlirValue result) {
  enum { MostOps = 8 };
  for (int i = 0; i < MostOps && result.ptr; ++i) {
    MlirOperation op = partDefiningOp(result);
    if (partIsFloatTensor(torch, result))
      return result;
    result = op.ptr ? partOperand(op, 0) : (MlirValue){0};
  }
  return (MlirValue){0};
}

static void observe(PartEval *eval, MlirValue value, PartObject *object) {
  Watching *w = eval->userData;
  PartObject **kept =
      (PartObject **)partPointerMapGet(&w->results, value.ptr).pointer;
  if (kept)
    *kept = partObjectHold(object);
  MlirOperation op = partDefiningOp(value);
  for (intptr_t i = 0; w->q->skipsTrials && op.ptr && partOperand(op, i).ptr;
       ++i) {
    PartConstant weight;
    if (partReadConstant(eval->torch, &w->arena, partOperand(op, i), &weight))
      partDropPages(partStorageOf(&weight));
  }
  if (w->call->watch && object->kind == PartTypeTensor)
    w->call->watch(w->q, value, object, w->call->userData);
}

static PartObjects withStates(PartEvalCall *c, PartObjects given) {
  PartObjects arguments = {0};
  for (size_t i = 0; i < given.count; ++i) {
    MlirValue argument =
        mlirBlockGetArgument(partFirstBlock(c->op), (intptr_t)i);
    PartObject *object = given.items[i];
    if (partTypeOf(c->torch, argument)->kind == PartTypeMutableTensor) {
      object = partEvalNewList(c, 1);
      object->kind = PartTypeMutableTensor;
      object->items[0] = partObjectHold(given.items[i]);
    }
    PART_PUSH(&c->scratch, &arguments, object);
  }
  return arguments;
}

static void takeOutputs(PartEvalCall *c, const Watching *w, PartArena *arena) {
  MlirOperation end = mlirBlockGetTerminator(partFirstBlock(c->op));
  for (intptr_t i = 0; partOperand(end, i).ptr; ++i) {
    MlirValue value = judgedFor(c->torch, partOperand(end, i));
    PartObject *object = NULL;
    if (value.ptr)
      object =
          *(PartObject **)partPointerMapGet(&w->results, value.ptr).pointer;
    if (object) {
      PartView x = partViewOf(object);
      x = partEvalCopy(c, x, PartFloat32, x.shape);
      object = partObjectHold(partEvalWrap(c, PartTypeTensor, x));
    }
    PART_PUSH(arena, w->call->outputs, object);
  }
}

bool partRunCall(PartQuantizer *q, PartTrialCall call, PartArena *arena) {
  PartEval *eval = &q->eval;
  Watching w = {q, .call = &call};
  MlirOperation end = mlirBlockGetTerminator(partFirstBlock(call.function));
  size_t count = (size_t)mlirOperationGetNumOperands(end);
  PartObjects judged = {PART_NEW(&w.arena, PartObject *, count),
                        .count = count},
              results = {0};
  for (size_t i = 0; i < count; ++i) {
    MlirValue value = judgedFor(q->torch, partOperand(end, (intptr_t)i));
    if (value.ptr)
      partPointerMapAt(&w.arena, &w.results, value.ptr)->pointer =
          (void *)&judged.items[i];
  }
  partArenaRelease(&eval->arena);
  *eval = (PartEval){q->torch, INFINITY, .observe = observe, &w,
                     .alive = eval->alive};
  PartEvalCall c;
  partEvalBegin(&c, eval, call.function);
  PartObjects arguments = withStates(&c, call.arguments);
  if (partEvalBlock(&c, partFirstBlock(c.op), arguments, &results) &&
      call.outputs)
    takeOutputs(&c, &w, arena);
  for (size_t i = 0; call.advances && i < arguments.count; ++i)
    if (arguments.items[i]->kind == PartTypeMutableTensor) {
      partObjectDrop(eval, call.arguments.items[i]);
      call.arguments.items[i] = partObjectHold(arguments.items[i]->items[0]);
    }
  partDropAll(q, judged);
  partArenaRelease(&w.arena);
  eval->observe = NULL;
  return partEvalEnd(&c);
}
