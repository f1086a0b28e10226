// Makes calls of the samples, and runs them in order, with the state that each
// leaves to the next.
#include "Quantize/Trials/Run.h"

#include "Arrays/Samples.h"
#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Support/Paths.h"
#include "Torch/Semantics/Gather.h"

#include <math.h>

enum { LeastSamples = 4, MostHeld = 8 };

typedef struct Pass {
  PartQuantizer *q;
  PartSamples samples;
  size_t index;
  PartArrays arrays; // of that sample
  PartArena arena, ofSample;
  PartStringMap states; // of buffers by name, as pointers to objects
  bool isFirst;
} Pass;

PART_PRINTF(2) static bool fail(Pass *p, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = partFormatList(&p->arena, format, arguments);
  va_end(arguments);
  return partError(mlirOperationGetLocation(p->q->module),
                   "calibration '%s': %s", p->q->request->calibration, text);
}

static const char *sampleName(Pass *p) {
  return partSampleName(&p->samples, p->index, &p->arena);
}

static const char *arrayName(Pass *p, const PartQuantMethod *method,
                             size_t input) {
  MlirStringRef prefix = partSymbolName(method->function);
  const char *name =
      partFormat(&p->ofSample, "%.*s.input_%zu", PART_SLICE(prefix), input);
  return p->q->methods.count > 1 || partArrayFind(&p->arrays, name)
             ? name
             : name + prefix.length + 1;
}

static bool check(Pass *p, const PartArray *array, const PartType *type,
                  PartDtype dtype) {
  PartArena *arena = &p->arena;
  bool isNumber = !type->dtype;
  if (partIsFloat(array->dtype) != partIsFloat(dtype) ||
      (isNumber ? array->rank
                : !partAdmitsShape(type, array->rank, array->sizes)))
    return fail(
        p, "array '%s' is %s in %s, but the model takes %s%s", array->name,
        partArrayShapeText(arena, array), sampleName(p),
        partShapeText(arena, dtype, isNumber ? 0 : type->rank, type->sizes),
        !p->samples.files.count && array->rank + 1 == type->rank
            ? "; the array needs one more leading axis, to count the samples"
            : "");
  // An infinity below zero may be a mask.
  const float *items = (const float *)array->data;
  for (size_t i = 0; partIsFloat(dtype) && i < array->count; ++i) {
    float x =
        array->dtype == PartFloat32 ? items[i] : (float)partArrayAt(array, i);
    if (!(x < INFINITY))
      return fail(p, "array '%s' has %s in %s, at element %zu", array->name,
                  isnan(x) ? "a NaN" : "an infinity", sampleName(p), i);
  }
  return true;
}

static PartObject *objectOf(PartQuantizer *q, const PartConstant *data,
                            PartTypeKind kind, PartDtype dtype) {
  PartEvalCall c;
  partEvalBegin(&c, &q->eval, q->module);
  PartView x = partEvalImport(&c, data);
  PartObject *object = partObjectHold(
      partEvalWrap(&c, kind, partEvalCopy(&c, x, dtype, x.shape)));
  partEvalEnd(&c);
  return object;
}

static PartObject *readInput(Pass *p, const char *name, const PartType *type) {
  static const PartDtype Numbers[PartTypeContainer + 1] = {
      [PartTypeInt] = PartInt64,
      [PartTypeFloat] = PartFloat64,
      [PartTypeBool] = PartBool};
  PartDtype dtype = type->dtype ? type->dtype : Numbers[type->kind];
  const PartArray *array = partArrayFind(&p->arrays, name);
  if (!array || !partArrayHolds(dtype)) {
    fail(p,
         array
             ? "array '%s' of %s is for an input of %s, which no array can hold"
             : "there is no array '%s' in %s, for the input of %s",
         name, sampleName(p), partTypeText(&p->arena, type->type));
    return NULL;
  }
  PartConstant data = partConstantOver(&p->ofSample, array->dtype, array->rank,
                                       array->sizes, array->data, false);
  return check(p, array, type, dtype)
             ? objectOf(p->q, &data, type->dtype ? PartTypeTensor : type->kind,
                        dtype)
             : NULL;
}

// Gives the place of a buffer's tensor, which starts as the model stores it.
static PartObject **stateOf(Pass *p, MlirOperation function, intptr_t index) {
  PartTorch *torch = p->q->torch;
  MlirStringRef name =
      partStringValue(partArgumentAttribute(function, index, PART_ATTR_BUFFER));
  MlirAttribute initial =
      partArgumentAttribute(function, index, PART_ATTR_INITIAL);
  if (!name.data || !initial.ptr || !partIsReadable(torch, initial))
    return NULL;
  PartObject **state = (PartObject **)partMapObject(
      &p->arena, partStringMapAt(&p->arena, &p->states, name),
      sizeof(PartObject *));
  if (!*state) {
    PartConstant data = partReadLiteral(torch, &p->ofSample, initial);
    *state = objectOf(p->q, &data, PartTypeTensor, data.dtype);
  }
  return state;
}

static bool readArguments(Pass *p, const PartQuantMethod *method,
                          PartObjects *out) {
  MlirBlock body = partFirstBlock(method->function);
  size_t inputs = 0;
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i) {
    PartObject **state = stateOf(p, method->function, i);
    PartObject *object =
        state
            ? partObjectHold(*state)
            : readInput(p, arrayName(p, method, inputs++),
                        partTypeOf(p->q->torch, mlirBlockGetArgument(body, i)));
    if (!object)
      return false;
    PART_PUSH(&p->ofSample, out, object);
  }
  const char *spare = arrayName(p, method, inputs);
  return !partArrayFind(&p->arrays, spare) ||
         fail(p,
              "there is an array '%s' in %s, but the model takes %zu input%s",
              spare, sampleName(p), inputs, inputs == 1 ? "" : "s");
}

// Every fourth call is set aside, up to MostHeld, at places that follow no
// period of the samples. Of many calls, those are spread over all.
static bool isSetAside(const Pass *p, const PartQuantMethod *method) {
  size_t run = p->samples.count / MostHeld;
  run = run > LeastSamples && p->q->methods.count == 1 ? run : LeastSamples;
  size_t which = method->calls / run;
  return which < MostHeld &&
         method->calls % run == run - 1 - (which * 5 / 3 % run);
}

// A cache is large, so it may wait in a file.
static PartObject *keep(PartQuantizer *q, PartObject *object) {
  if (!q->skipsTrials || object->kind != PartTypeTensor)
    return partObjectHold(object);
  const PartConstant *data = &object->data;
  char *bytes = partQuantRoom(q, (size_t)partConstantBytes(data));
  partGatherElements(data, bytes);
  PartConstant copy = partConstantOver(&q->torch->arena, data->dtype,
                                       data->rank, data->sizes, bytes, false);
  return partObjectHold(partObjectOver(&q->eval, PartTypeTensor, &copy, NULL));
}

static bool call(Pass *p, PartQuantMethod *method, PartWatcher *watch) {
  PartQuantizer *q = p->q;
  PartArena *arena = &q->torch->arena;
  PartObjects arguments = {0};
  if (!readArguments(p, method, &arguments))
    return false;
  bool isAside = isSetAside(p, method), isKept = isAside && p->isFirst;
  PartHeldCall held = {.method = method};
  for (size_t i = 0; isKept && i < arguments.count; ++i)
    PART_PUSH(arena, &held.arguments, keep(q, arguments.items[i]));
  ++method->calls;
  if (!partRunCall(q,
                   (PartTrialCall){method->function, arguments,
                                   isKept ? &held.outputs : NULL,
                                   isAside ? NULL : watch, .advances = true},
                   arena))
    return partError(q->eval.location, "calibration '%s': in %s, %s",
                     q->request->calibration, sampleName(p), q->eval.failure);
  if (isKept)
    PART_PUSH(arena, &q->held, held);
  for (size_t i = 0; i < arguments.count; ++i) {
    PartObject **state = stateOf(p, method->function, (intptr_t)i);
    partObjectDrop(&q->eval, state ? *state : arguments.items[i]);
    if (state)
      *state = arguments.items[i];
  }
  return true;
}

static bool runSample(Pass *p, PartWatcher *watch) {
  PartQuantizer *q = p->q;
  p->arrays = (PartArrays){0};
  const char *error =
      partSamplesRead(&p->samples, p->index, &p->ofSample, &p->arrays);
  if (error)
    return fail(p, "in %s, %s", sampleName(p), error);
  for (size_t i = 0; i < q->methods.count; ++i)
    if ((q->methods.count == 1 ||
         partArrayFind(&p->arrays, arrayName(p, q->methods.items[i], 0))) &&
        !call(p, q->methods.items[i], watch))
      return false;
  return true;
}

static bool hasEnough(Pass *p) {
  for (size_t i = 0; i < p->q->methods.count; ++i) {
    const PartQuantMethod *method = p->q->methods.items[i];
    if (method->calls < LeastSamples)
      return fail(
          p,
          "array '%s' has %zu sample%s, and at least %d are needed, as "
          "some are set aside to measure the result; 32 is a good number",
          arrayName(p, method, 0), method->calls, method->calls == 1 ? "" : "s",
          LeastSamples);
  }
  return true;
}

bool partRunSamples(PartQuantizer *q, PartWatcher *watch, const char *stage) {
  if (partArePathsGuarded())
    partReuseMemory();
  Pass p = {q, .isFirst = !q->sampleCount};
  const char *error = partSamplesOpen(&p.samples, q->request->calibration);
  bool succeeded = !error || fail(&p, "%s", error);
  for (size_t i = 0; i < q->methods.count; ++i)
    q->methods.items[i]->calls = 0;
  for (; succeeded && p.index < p.samples.count; ++p.index) {
    partShowProgress("%s, sample %zu of %zu", stage, p.index + 1,
                     p.samples.count);
    succeeded = runSample(&p, watch);
    partArenaRelease(&p.ofSample);
  }
  p.arrays = (PartArrays){0};
  succeeded = succeeded && hasEnough(&p);
  q->sampleCount = p.samples.count;
  partSamplesClose(&p.samples);
  partArenaRelease(&p.ofSample);
  partArenaRelease(&p.arena);
  return succeeded;
}
