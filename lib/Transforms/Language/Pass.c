// --language-model: fits a decoder to ExecuTorch's runners of text and speech.
#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Import/Methods.h"
#include "Rewrite/Infer.h"
#include "Torch/Semantics/Symbols.h"
#include "Transforms/Language/Steps.h"

#include <inttypes.h>

typedef struct Model {
  PartTorch torch;
  MlirOperation module;
  PartStringMap methods;
  const char *runner; // "text" or "speech"
} Model;

enum { MostInputs = 3 };

// A method's inputs, without its buffers, and its one result.
typedef struct Method {
  MlirOperation function;
  size_t count;
  MlirValue inputs[MostInputs], result;
} Method;

static MlirOperation find(const Model *m, const char *name) {
  return (MlirOperation){partStringMapGet(&m->methods, partRef(name)).pointer};
}

PART_PRINTF(3)
static bool refuse(Model *m, MlirOperation function, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = partFormatList(&m->torch.arena, format, arguments);
  va_end(arguments);
  MlirStringRef name = partSymbolName(function);
  return partError(
      mlirOperationGetLocation(function),
      "the %s runner cannot call '%.*s': %s", m->runner,
      PART_SLICE(partEquals(name, "main") ? partRef("forward") : name), text);
}

static const char *describe(Model *m, MlirValue value) {
  return partTypeText(&m->torch.arena, mlirValueGetType(value));
}

// The contract

static bool readMethod(Model *m, MlirOperation function, size_t fewest,
                       size_t most, const char *inputs, Method *out) {
  MlirBlock body = partFirstBlock(function);
  MlirOperation end = mlirBlockGetTerminator(body);
  *out = (Method){function, .result = partOperand(end, 0)};
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i) {
    MlirValue argument = mlirBlockGetArgument(body, i);
    if (partArgumentAttribute(function, i, PART_ATTR_BUFFER).ptr)
      continue;
    if (!partIsTensor(partTypeOf(&m->torch, argument)))
      return refuse(
          m, function,
          "input %zu is written to, or is no tensor; keep a cache in a buffer",
          out->count);
    if (out->count++ < MostInputs)
      out->inputs[out->count - 1] = argument;
  }
  if (partGetAttribute(function, PART_ATTR_FIXED_INPUTS).ptr)
    return refuse(m, function,
                  "export fixed an input that is no tensor; pass only %s",
                  inputs);
  if (out->count < fewest || out->count > most)
    return refuse(m, function, "it takes %zu inputs, and the runner passes %s",
                  out->count, inputs);
  if (mlirOperationGetNumOperands(end) != 1 || partNextBlock(body).ptr ||
      !partIsFloatTensor(&m->torch, out->result))
    return refuse(m, function,
                  "it must return one float tensor and nothing else");
  return true;
}

// Gives the sizes that the last dimension of `input` may have.
static PartRange rangeOf(PartTorch *torch, MlirValue input) {
  const PartType *type = partTypeOf(torch, input);
  int64_t size = type->sizes[type->rank - 1];
  PartSymbolicSize form;
  PART_FOR_USES (use, input)
    if (size == PartDynamic &&
        partOpIs(mlirOpOperandGetOwner(use), "torch.bind_symbolic_shape") &&
        partReadBoundSize(mlirOpOperandGetOwner(use), type->rank - 1, &form) &&
        form.symbol.ptr && form.scale == 1 && !form.shift)
      return partSymbolRange(form.symbol);
  return (PartRange){size, .most = size == PartDynamic ? INT64_MAX : size};
}

static bool checkDecoder(Model *m, const Method *method) {
  PartTorch *torch = &m->torch;
  MlirOperation function = method->function;
  MlirValue tokens = method->inputs[0],
            positions = method->inputs[method->count - 1];
  const PartType *type = partTypeOf(torch, tokens),
                 *places = partTypeOf(torch, positions),
                 *logits = partTypeOf(torch, method->result);
  if (type->dtype != PartInt64 || type->rank != 2 || type->sizes[0] != 1)
    return refuse(
        m, function,
        "its first input is %s, and the runner passes tokens as int64 [1, n]",
        describe(m, tokens));
  PartRange range = rangeOf(torch, tokens);
  if (range.most > INT32_MAX)
    return refuse(m, function,
                  "the number of its tokens has no upper bound; export with "
                  "torch.export.Dim(name, max=N)");
  if (range.least > 1)
    return refuse(m, function,
                  "it takes no fewer than %" PRId64
                  " tokens, and the runner may pass one; export with a dynamic "
                  "length from 1, or with one token",
                  range.least);
  if (method->count > 1 &&
      (places->dtype != PartInt64 || places->rank != 1 || places->sizes[0] > 1))
    return refuse(m, function,
                  "its last input is %s, and the runner passes positions as "
                  "int64 [n], or the first as [1]",
                  describe(m, positions));
  if (logits->rank < 2 || logits->rank > 3 || logits->sizes[0] != 1 ||
      logits->sizes[logits->rank - 1] < 1)
    return refuse(m, function,
                  "it returns %s, and the runner reads logits as [1, "
                  "vocabulary] or [1, n, vocabulary]",
                  describe(m, method->result));
  return true;
}

static bool checkEnds(Model *m, const PartOptions *options,
                      const Method *decoder, PartText *out) {
  const PartType *logits = partTypeOf(&m->torch, decoder->result);
  int64_t size = logits->sizes[logits->rank - 1], id = 0;
  MlirLocation location = mlirOperationGetLocation(m->module);
  const char *item = NULL;
  for (size_t i = 0; (item = partOptionItem(options, "eos-ids", i)); ++i) {
    if (!partParseInt(partTrim(partRef(item)), &id) || id < 0 || id >= size)
      return partError(location,
                       "eos-ids: '%s' is not one of the model's tokens, which "
                       "are 0 to %" PRId64,
                       partPrintable(&m->torch.arena, partRef(item), false),
                       size - 1);
    partTextPrintf(out, "%s%" PRId64, i ? "," : "", id);
  }
  return !out->length || !find(m, "get_eos_ids").ptr ||
         partError(location, "eos-ids is given, but the model has a method "
                             "get_eos_ids already");
}

// Changes

static void returnLastRow(PartTorch *torch, const Method *method) {
  MlirOperation end = mlirBlockGetTerminator(partFirstBlock(method->function));
  MlirValue logits = partOperand(end, 0);
  const PartType *type = partTypeOf(torch, logits);
  if (type->rank == 2 || type->sizes[1] == 1)
    return;
  PartBuilder b = partBuilderBefore(torch, end);
  b.location = mlirValueGetLocation(logits);
  mlirOperationSetOperand(
      end, 0,
      PART_BUILD(&b, "aten.slice.Tensor",
                 partTensorType(torch, 3, (int64_t[]){1, 1, type->sizes[2]},
                                type->dtype),
                 logits, partBuildInt(&b, 1), partBuildInt(&b, -1)));
  partFunctionUpdateType(&torch->arena, method->function);
}

static bool fit(Model *m, const Method *method, const PartOptions *options) {
  partWidenBrainFloats(&m->torch, method->function);
  if (partOptionText(options, "cache") &&
      !partHalveCaches(&m->torch, method->function))
    return false;
  returnLastRow(&m->torch, method);
  partSetAttribute(method->function, PART_ATTR_LAZY_STATE,
                   mlirUnitAttrGet(m->torch.context));
  return true;
}

// A method that the model has already holds.
static bool addConstant(Model *m, const char *name, const char *value) {
  return !*value || find(m, name).ptr ||
         partAddConstantMethod(m->module, partRef(name), partRef(value));
}

static bool fitText(Model *m, const PartOptions *options,
                    MlirOperation function, PartText *ends) {
  PartTorch *torch = &m->torch;
  Method decoder;
  if (!readMethod(m, function, 1, 2, "tokens and positions, or only tokens",
                  &decoder) ||
      !checkDecoder(m, &decoder) || !checkEnds(m, options, &decoder, ends))
    return false;
  MlirValue tokens = decoder.inputs[0];
  int64_t most = rangeOf(torch, tokens).most;
  bool hasCache = decoder.count > 1,
       hasState = mlirBlockGetNumArguments(partFirstBlock(function)) >
                  (intptr_t)decoder.count;
  if (hasCache != hasState)
    return refuse(m, function,
                  hasCache
                      ? "it takes positions, so the runner passes each token "
                        "once, but it keeps no cache; export it with a static "
                        "cache in buffers, and with strict=True"
                      : "it keeps state, but takes no positions, so the runner "
                        "would pass every token again at each step");
  if (!hasCache && most == 1)
    return refuse(m, function,
                  "it keeps no cache, so it must take all tokens so far; "
                  "export with a dynamic length");
  int64_t context = hasCache ? partCacheLength(torch, function) : most;
  if (!context && !find(m, "get_max_context_len").ptr)
    return refuse(m, function,
                  "no attention reads a cache, so the longest text is not "
                  "known; give --constant-method=get_max_context_len=N");
  most = context && (most == 1 || most > context) ? context : most;
  return fit(m, &decoder, options) &&
         addConstant(m, "get_max_seq_len",
                     partFormat(&torch->arena, "%" PRId64, most)) &&
         addConstant(m, "get_max_context_len",
                     partFormat(&torch->arena, "%" PRId64, context)) &&
         addConstant(m, "enable_dynamic_shape",
                     partIsDynamic(torch, tokens) ? "true" : "false") &&
         addConstant(m, "use_kv_cache", hasCache ? "true" : "false");
}

static bool fitSpeech(Model *m, const PartOptions *options, PartText *ends) {
  PartTorch *torch = &m->torch;
  Method encoder, decoder;
  m->runner = "speech";
  if (!readMethod(m, find(m, "encoder"), 1, 1, "only the features", &encoder) ||
      !readMethod(m, find(m, "text_decoder"), 3, 3,
                  "a token, the encoder's result and a position", &decoder) ||
      !checkDecoder(m, &decoder) || !checkEnds(m, options, &decoder, ends))
    return false;
  MlirValue encoded = decoder.inputs[1];
  const PartType *given = partTypeOf(torch, encoder.result),
                 *taken = partTypeOf(torch, encoded);
  if (given->dtype != taken->dtype ||
      !partAdmitsShape(taken, given->rank, given->sizes))
    return refuse(m, decoder.function,
                  "its second input is %s, and the runner passes the encoder's "
                  "result, %s",
                  describe(m, encoded), describe(m, encoder.result));
  if (!fit(m, &decoder, options))
    return false;
  if (partTypeOf(torch, encoded)->dtype != given->dtype)
    partWidenBrainFloats(torch, encoder.function);
  partComputeOnce(torch, decoder.function, encoded, decoder.inputs[2]);
  return true;
}

static bool fitModel(Model *m, const PartOptions *options) {
  MlirLocation location = mlirOperationGetLocation(m->module);
  const char *cache = partOptionText(options, "cache");
  if (cache && strcmp(cache, "f16") != 0)
    return partError(location, "cache must be f16, and not '%s'",
                     partPrintable(&m->torch.arena, partRef(cache), false));
  if (partGetAttribute(m->module, PART_ATTR_PARTITIONS).ptr)
    return partError(location,
                     "--language-model must come before the partition passes");
  PART_FOR_OPS (op, partFirstBlock(m->module))
    if (partIsPublicFunction(op))
      partStringMapAt(&m->torch.arena, &m->methods, partSymbolName(op))
          ->pointer = op.ptr;
  MlirOperation forward = find(m, find(m, "forward").ptr ? "forward" : "main");
  PartText ends = {.arena = &m->torch.arena};
  bool fits = false;
  if (find(m, "encoder").ptr && find(m, "text_decoder").ptr)
    fits = fitSpeech(m, options, &ends);
  else if (forward.ptr)
    fits = fitText(m, options, forward, &ends);
  else if (find(m, "decode").ptr)
    return refuse(
        m, find(m, "decode"),
        "it shares no memory between methods, so the cache of 'prefill' would "
        "be lost; export one forward with a dynamic length");
  else
    return partError(location, "--language-model needs a method named forward, "
                               "or two named encoder and text_decoder");
  return fits && addConstant(m, "get_eos_ids", partTextRef(&ends).data);
}

static bool run(MlirOperation module, const PartOptions *options) {
  Model m = {partTorchCreate(module), module, .runner = "text"};
  bool succeeded = fitModel(&m, options);
  partTorchDestroy(&m.torch);
  return succeeded;
}

const PartPassSpec partLanguageModelPass = {
    "language-model", "Fit a decoder to ExecuTorch's runner of text or speech",
    (const PartOptionSpec[]){
        {"eos-ids", PartOptionList, "id,...",
         "The tokens that end a text (default: the tokenizer's)"},
        {"cache", PartOptionText, "f16",
         "Keep the keys and values of attention in f16"},
        {0}},
    .run = run};
