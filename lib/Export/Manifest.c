#include "Export/Manifest.h"

#include "Attributes/Border.h"
#include "Attributes/Compiled.h"
#include "Torch/Dialect/Location.h"
#include "Torch/Semantics/Quantization.h"
#include "Torch/Semantics/Quantized.h"

#include <yajl/yajl_gen.h>

enum { FormatVersion = 1 };

typedef struct Manifest {
  PartTorch torch;
  yajl_gen json;
  PartPointerMap calls; // of each module, the first call of each name
} Manifest;

// What is known of an input or an output.
typedef struct Port {
  MlirValue value;         // in the caller, as PyTorch's type if it has one
  MlirOperation quantizer; // a q that gives it or a dq that reads it, or null
  MlirValue argument;      // of the model, which it is read from or written to
  intptr_t output;         // of the model, or -1
  MlirOperation method;    // that has this output
} Port;

static void text(Manifest *m, MlirStringRef value) {
  // JSON is UTF-8, and names may be anything.
  const char *valid = partPrintable(&m->torch.arena, value, true);
  yajl_gen_string(m->json, (const unsigned char *)valid, strlen(valid));
}

static void key(Manifest *m, const char *name) { text(m, partRef(name)); }

static void textMember(Manifest *m, const char *name, MlirStringRef value) {
  key(m, name);
  if (value.data)
    text(m, value);
  else
    yajl_gen_null(m->json);
}

static void integerOrNull(Manifest *m, int64_t value) {
  if (value >= 0)
    yajl_gen_integer(m->json, value);
  else
    yajl_gen_null(m->json);
}

// Tracing

static PartStringMap *callsIn(Manifest *m, MlirOperation module) {
  PartMapValue *known =
      partPointerMapAt(&m->torch.arena, &m->calls, module.ptr);
  if (known->pointer)
    return known->pointer;
  PartStringMap *calls = known->pointer =
      PART_NEW(&m->torch.arena, PartStringMap, 1);
  PART_FOR_NESTED_OPS (op, module)
    if (partOpIs(op, "func.call") &&
        !partStringMapGet(calls, partCalleeName(op)).pointer)
      partStringMapAt(&m->torch.arena, calls, partCalleeName(op))->pointer =
          op.ptr;
  return calls;
}

// Null unless `function` is a partition that is called.
static MlirOperation callOf(Manifest *m, MlirOperation function) {
  if (!partOpIs(function, "func.func") || !partIsPartition(function))
    return (MlirOperation){0};
  PartStringMap *calls = callsIn(m, mlirOperationGetParentOperation(function));
  return (MlirOperation){
      partStringMapGet(calls, partSymbolName(function)).pointer};
}

static bool isCast(Manifest *m, MlirOperation op) {
  return op.ptr &&
         (partOpInfo(&m->torch, op)->role == PartRoleConversion ||
          partOpIs(op, "tensor.cast") || partOpIs(op, "torch.copy.to_vtensor"));
}

// Partitions nest far less deep than this, unless they call each other.
enum { MostHops = 64 };

// Back through casts, partitions around it, and one q.
static void traceInput(Manifest *m, MlirValue value, Port *port) {
  for (int hops = 0; hops < MostHops; ++hops) {
    MlirOperation op = partDefiningOp(value);
    MlirOperation owner = mlirBlockGetParentOperation(partDefiningBlock(value));
    if (!port->quantizer.ptr)
      port->value = value;
    if (!port->quantizer.ptr && partIsQuantize(&m->torch, op))
      port->quantizer = op;
    else if (op.ptr && !isCast(m, op))
      return;
    if (op.ptr) {
      value = partOperand(op, 0);
    } else if (callOf(m, owner).ptr) {
      value =
          partOperand(callOf(m, owner), mlirBlockArgumentGetArgNumber(value));
    } else {
      port->argument = partIsPublicFunction(owner) ? value : port->argument;
      return;
    }
  }
}

// Forward likewise, through one dq.
// NOLINTNEXTLINE(misc-no-recursion): at most `hops` deep.
static void traceOutput(Manifest *m, MlirValue value, Port *port, bool isFloat,
                        int hops) {
  PART_FOR_USES (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use),
                  owner = mlirOperationGetParentOperation(user);
    intptr_t position = mlirOpOperandGetOperandNumber(use);
    if (!hops)
      return;
    if (isCast(m, user)) {
      port->value = isFloat ? port->value : partResult(user, 0);
      traceOutput(m, partResult(user, 0), port, isFloat, hops - 1);
    } else if (!isFloat && !position && partIsDequantize(&m->torch, user)) {
      port->quantizer = user;
      traceOutput(m, partResult(user, 0), port, true, hops - 1);
    } else if (partOpIs(user, "torch.overwrite.tensor.contents")) {
      port->argument = partOperand(user, 1);
    } else if (partOpIs(user, "func.return") && callOf(m, owner).ptr) {
      traceOutput(m, partResult(callOf(m, owner), position), port, isFloat,
                  hops - 1);
    } else if (partOpIs(user, "func.return") && partIsPublicFunction(owner) &&
               (port->output < 0 || position < port->output)) {
      port->output = position;
      port->method = owner;
    }
  }
}

// Writing

static void writeQuantization(Manifest *m, const Port *port,
                              const PartInts *shape, intptr_t input) {
  PartQuantization quant = {0};
  bool isKnown =
      port->quantizer.ptr &&
      !partReadQuantization(&m->torch, &m->torch.arena, port->quantizer, shape,
                            (PartConstantSource){0}, &quant) &&
      !quant.channelScales;
  if (!isKnown && (input >= 0 || port->output >= 0))
    isKnown = partBorderScale(
        input < 0
            ? port->method
            : mlirBlockGetParentOperation(partDefiningBlock(port->argument)),
        partPortName(&m->torch.arena, input < 0,
                     (size_t)(input < 0 ? port->output : input)),
        &quant);
  key(m, "scale");
  if (!isKnown || yajl_gen_double(m->json, quant.scale) != yajl_gen_status_ok)
    yajl_gen_null(m->json);
  key(m, "zero_point");
  if (isKnown)
    yajl_gen_integer(m->json, quant.zeroPoint);
  else
    yajl_gen_null(m->json);
}

static void writePort(Manifest *m, const Port *port, const char *kind,
                      intptr_t index) {
  const PartType *type = partTypeOf(&m->torch, port->value);
  PartInts shape = {0};
  while (shape.count < type->rank)
    partIntsPush(&shape, type->sizes[shape.count]);
  MlirStringRef state = {0};
  intptr_t input = -1;
  if (port->argument.ptr && mlirValueIsABlockArgument(port->argument)) {
    input = mlirBlockArgumentGetArgNumber(port->argument);
    state = partStringValue(partArgumentAttribute(
        mlirBlockGetParentOperation(partDefiningBlock(port->argument)), input,
        PART_ATTR_BUFFER));
  }
  MlirStringRef name =
      partOriginAt(
          mlirValueGetLocation(input >= 0 ? port->argument : port->value))
          .node;
  yajl_gen_map_open(m->json);
  textMember(m, "name",
             name.length ? name
                         : partRef(partFormat(&m->torch.arena, "%s_%ld", kind,
                                              (long)index)));
  key(m, "shape");
  yajl_gen_array_open(m->json);
  for (int i = 0; i < shape.count; ++i)
    integerOrNull(m, shape.items[i]);
  yajl_gen_array_close(m->json);
  textMember(m, "dtype",
             partRef(type->dtype ? partDtypeInfo(type->dtype)->name
                                 : partTypeText(&m->torch.arena, type->type)));
  writeQuantization(m, port, &shape, state.data ? -1 : input);
  key(m, "model_input");
  integerOrNull(m, state.data ? -1 : input);
  key(m, "model_output");
  integerOrNull(m, port->output);
  textMember(m, "state", state);
  yajl_gen_map_close(m->json);
}

// Where the host has no q or dq, one inside the partition may tell the scale.
static void writePorts(Manifest *m, MlirOperation partition) {
  MlirBlock body = partFirstBlock(partition);
  MlirOperation call = callOf(m, partition), end = mlirBlockGetTerminator(body);
  key(m, "inputs");
  yajl_gen_array_open(m->json);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i) {
    Port port = {.output = -1};
    traceInput(m, mlirBlockGetArgument(body, i), &port);
    PART_FOR_USES (use, mlirBlockGetArgument(body, i))
      if (!port.quantizer.ptr && !mlirOpOperandGetOperandNumber(use) &&
          partIsDequantize(&m->torch, mlirOpOperandGetOwner(use)))
        port.quantizer = mlirOpOperandGetOwner(use);
    writePort(m, &port, "input", i);
  }
  yajl_gen_array_close(m->json);
  key(m, "outputs");
  yajl_gen_array_open(m->json);
  for (intptr_t i = 0; end.ptr && i < mlirOperationGetNumOperands(end); ++i) {
    MlirValue inner = partOperand(end, i);
    Port port = {inner, .output = -1};
    if (call.ptr && partResult(call, i).ptr)
      traceOutput(m, partResult(call, i), &port, false, MostHops);
    if (partIsQuantize(&m->torch, partDefiningOp(inner)))
      port.quantizer = partDefiningOp(inner);
    writePort(m, &port, "output", i);
  }
  yajl_gen_array_close(m->json);
}

static void writePartition(Manifest *m, const PartExported *exported) {
  MlirOperation partition = exported->partition;
  yajl_gen_map_open(m->json);
  textMember(m, "function", partSymbolName(partition));
  textMember(m, "file", partRef(exported->file));
  textMember(m, "backend", partBackendOf(partition));
  textMember(m, "delegate", partDelegateOf(partition));
  writePorts(m, partition);
  key(m, "estimates");
  yajl_gen_map_open(m->json);
  PartEstimate estimate;
  for (intptr_t i = 0; partEstimateAt(partition, i, &estimate); ++i) {
    text(m, estimate.name);
    yajl_gen_integer(m->json, estimate.value);
  }
  yajl_gen_map_close(m->json);
  yajl_gen_map_close(m->json);
}

static void print(void *stream, const char *piece, size_t length) {
  (void)fwrite(piece, 1, length, stream);
}

void partWriteManifest(MlirOperation module, const PartExports *exports,
                       FILE *stream) {
  Manifest m = {partTorchCreate(module), .json = yajl_gen_alloc(NULL)};
  yajl_gen_config(m.json, yajl_gen_beautify, 1);
  yajl_gen_config(m.json, yajl_gen_indent_string, "  ");
  yajl_gen_config(m.json, yajl_gen_print_callback, print, stream);
  yajl_gen_map_open(m.json);
  key(&m, "version");
  yajl_gen_integer(m.json, FormatVersion);
  key(&m, "partitions");
  yajl_gen_array_open(m.json);
  for (size_t i = 0; i < exports->count; ++i)
    writePartition(&m, &exports->items[i]);
  yajl_gen_array_close(m.json);
  yajl_gen_map_close(m.json);
  yajl_gen_free(m.json);
  partTorchDestroy(&m.torch);
}
