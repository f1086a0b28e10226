#include "Import/Tosa.h"

#include "Import/FlatTable.h"
#include "Support/Map.h"
#include "Torch/Semantics/TosaSchema.h"

#include <inttypes.h>

// Parts of a file may be shared, so that a small one could spell a huge text.
enum { MaxNesting = 256, MostGrowth = 256, FreeText = 1 << 20 };

// A tensor or a shape. Its name in MLIR is its number.
typedef struct Value {
  size_t number;
  MlirStringRef name, data;
  const char *type, *dataType, *element;
  double count;
  PartFlatPlace producer;
  bool isDefined, isAwaited;
} Value;

typedef struct Reader {
  PartFlatFile file;
  PartText *out;
  PartArena *arena;
  PartStringMap blocks; // by the name of their region
  size_t valueCount, steps;
  const char *problem;
} Reader;

#define WRITE(...) partTextPrintf(r->out, __VA_ARGS__)
// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared.
#define FOR_ITEMS(item, table, field)                                          \
  for (PartFlatPlace item##s = partFlatChild(&r->file, table, field), item,    \
                     item##Index = 0;                                          \
       goesOn(r) && (item = partFlatItem(&r->file, item##s, item##Index));     \
       ++item##Index)
// NOLINTEND(bugprone-macro-parentheses)

static void fail(Reader *r, const char *what, MlirStringRef name) {
  if (!r->problem)
    r->problem = partFormat(r->arena, "'%.200s' %s",
                            partPrintable(r->arena, name, false), what);
}

static bool goesOn(Reader *r) {
  size_t most = FreeText + (MostGrowth * r->file.bytes.length);
  r->file.isDamaged |= r->out->length + ++r->steps > most;
  return !r->problem && !r->file.isDamaged;
}

static MlirStringRef bytesIn(Reader *r, PartFlatPlace table, unsigned field,
                             size_t size) {
  MlirStringRef bytes =
      partFlatBytes(&r->file, partFlatChild(&r->file, table, field), size);
  r->steps += bytes.length;
  return bytes;
}

static int32_t int32At(MlirStringRef bytes, size_t offset) {
  int32_t number = 0;
  memcpy(&number, bytes.data + offset, sizeof(number));
  return number;
}

static const char *wordAt(Reader *r, uint64_t number, const char *words) {
  return partCopy(r->arena, partTosaWordAt(number, words));
}

// Values

static Value *declare(Reader *r, PartStringMap *values, MlirStringRef name,
                      MlirStringRef data) {
  Value *value = PART_NEW(r->arena, Value, 1);
  *value = (Value){r->valueCount++, name, data, .count = 1};
  partStringMapAt(r->arena, values, name)->pointer = value;
  return value;
}

static void declareTensor(Reader *r, PartStringMap *values,
                          PartFlatPlace tensor) {
  Value *value = declare(r, values, bytesIn(r, tensor, TensorName, 1),
                         bytesIn(r, tensor, TensorData, 1));
  MlirStringRef shape = bytesIn(r, tensor, TensorShape, sizeof(int32_t));
  PartText type = {.arena = r->arena};
  value->element =
      wordAt(r, partFlatNumber(&r->file, tensor, TensorType, 4), partTosaTypes);
  if (partFlatNumber(&r->file, tensor, TensorVariable, 1))
    fail(r, "is a variable, which is read only from MLIR", value->name);
  if (!*value->element || partEquals(partRef(value->element), "shape"))
    fail(r, "has a type that is not known", value->name);
  partTextAppend(&type,
                 partRef(partFlatNumber(&r->file, tensor, TensorUnranked, 1)
                             ? "tensor<*x"
                             : "tensor<"));
  for (size_t at = 0; at < shape.length; at += sizeof(int32_t)) {
    value->count *= int32At(shape, at);
    partTextPrintf(&type, int32At(shape, at) < 0 ? "?x" : "%" PRId32 "x",
                   int32At(shape, at));
  }
  partTextPrintf(&type, "%s>", value->element);
  value->type = value->dataType = partTextRef(&type).data;
}

static void declareShape(Reader *r, PartStringMap *values,
                         PartFlatPlace shape) {
  Value *value = declare(r, values, bytesIn(r, shape, ShapeName, 1),
                         bytesIn(r, shape, ShapeData, 1));
  value->count = (double)partFlatNumber(&r->file, shape, ShapeRank, 4);
  value->type = partFormat(r->arena, "!tosa.shape<%.0f>", value->count);
  value->dataType = partFormat(r->arena, "tensor<%.0fxindex>", value->count);
  value->element = "i64";
}

// Gives a value that can be spelt even if the file lacks it.
static Value *valueNamed(Reader *r, const PartStringMap *values,
                         PartFlatPlace string) {
  MlirStringRef name = partFlatBytes(&r->file, string, 1);
  Value *value = partStringMapGet(values, name).pointer;
  r->steps += name.length;
  if (value)
    return value;
  fail(r, "is used, but is no tensor or shape of its block", name);
  value = PART_NEW(r->arena, Value, 1);
  value->type = value->dataType = value->element = "";
  return value;
}

static unsigned bitsOf(const char *element) {
  element += strcspn(element, "123456789");
  int64_t bits = 0;
  return partParseInt(
             mlirStringRefCreate(element, strspn(element, "0123456789")), &bits)
             ? (unsigned)bits
             : 0;
}

// The file packs two int4 in a byte, and MLIR's text packs eight bools.
static void writeData(Reader *r, const Value *value) {
  unsigned bits = bitsOf(value->element),
           stored = bits == 1 || bits == 6 ? 8 : bits;
  if (value->count < 0 ||
      value->count * stored > 8 * (double)value->data.length) {
    fail(r, "has fewer bytes than its shape needs", value->name);
    return;
  }
  size_t count = (size_t)value->count;
  size_t bytes = bits == 1 ? (count + 7) / 8 : count * ((bits + 7) / 8);
  const unsigned char *data = (const unsigned char *)value->data.data;
  WRITE("values = dense<%s", count ? "\"0x" : "");
  for (size_t i = 0; i < bytes; ++i) {
    unsigned byte = bits == 4   ? (data[i / 2] >> (i % 2 * 4)) & 15
                    : bits == 1 ? 0
                                : data[i];
    for (size_t bit = 0; bits == 1 && bit < 8 && (8 * i) + bit < count; ++bit)
      byte |= (unsigned)(data[(8 * i) + bit] != 0) << bit;
    const char digits[] = {"0123456789ABCDEF"[byte >> 4],
                           "0123456789ABCDEF"[byte & 15]};
    partTextAppend(r->out, mlirStringRefCreate(digits, sizeof(digits)));
  }
  WRITE("%s> : %s", count ? "\"" : "", value->dataType);
}

// `what` has `n` for the names of the values, and `t` for their types.
static void writeValues(Reader *r, const PartStringMap *values,
                        PartFlatPlace table, unsigned field, const char *what) {
  FOR_ITEMS(name, table, field) {
    const Value *value = valueNamed(r, values, name);
    WRITE("%s", nameIndex ? ", " : "");
    if (strchr(what, 'n'))
      WRITE("%%v%zu%s", value->number, what[1] ? ": " : "");
    if (strchr(what, 't'))
      WRITE("%s", value->type);
  }
}

// Ops

static void writeAttribute(Reader *r, PartFlatPlace table, unsigned field,
                           MlirStringRef name, const Value *result) {
  const char *words = partTosaEnumOf(name);
  if (words) { // zero leaves the default
    uint64_t number = partFlatNumber(&r->file, table, field, 4);
    WRITE("#tosa.%s<%s>", wordAt(r, 1, words),
          wordAt(r, (number ? number : 1) + 1, words));
  } else if (partEquals(name, "acc_type")) {
    WRITE("%s",
          wordAt(r, partFlatNumber(&r->file, table, field, 4), partTosaTypes));
  } else if (partEquals(name, "axis")) {
    WRITE("%" PRId32 " : i32",
          (int32_t)partFlatNumber(&r->file, table, field, 4));
  } else if (partEndsWith(name, "_val")) {
    MlirStringRef bytes = bytesIn(r, table, field, 1);
    size_t size = (bitsOf(result->element) + 7) / 8;
    uint64_t bits = 0;
    if (bytes.length < size)
      fail(r, "is clamped by a bound of too few bytes", result->name);
    else
      memcpy(&bits, bytes.data, size);
    WRITE("0x%" PRIX64 " : %s", bits, result->element);
  } else if (partIsOneOf(name, "kernel stride pad out_pad dilation perms")) {
    MlirStringRef items = bytesIn(r, table, field, sizeof(int32_t));
    WRITE("array<%s", partEquals(name, "perms") ? "i32" : "i64");
    for (size_t at = 0; at < items.length; at += sizeof(int32_t))
      WRITE("%s %" PRId32, at ? "," : ":", int32At(items, at));
    WRITE(">");
  } else {
    WRITE("%s", partFlatNumber(&r->file, table, field, 1) ? "true" : "false");
  }
}

static void writeBlock(Reader *r, PartFlatPlace block, int depth);

// NOLINTBEGIN(misc-no-recursion): bounded by MaxNesting.
static void writeRegions(Reader *r, PartFlatPlace attributes, int depth) {
  for (unsigned field = 0; field < 2; ++field) {
    MlirStringRef name = bytesIn(r, attributes, field, 1);
    PartFlatPlace block = partStringMapGet(&r->blocks, name).index;
    WRITE("%s", field ? ", " : " (");
    if (block && depth < MaxNesting)
      writeBlock(r, block, depth + 1);
    else
      fail(r, block ? "is nested too deep" : "is no region of the file", name);
  }
  WRITE(")");
}

// An op is named after its first result.
static void writeOp(Reader *r, const PartStringMap *values, PartFlatPlace op,
                    int depth) {
  MlirStringRef name =
      partTosaWordAt(partFlatNumber(&r->file, op, OperatorOp, 4), partTosaOps);
  PartFlatPlace attributes = partFlatChild(&r->file, op, OperatorAttribute);
  const Value *result = valueNamed(
      r, values,
      partFlatItem(&r->file, partFlatChild(&r->file, op, OperatorOutputs), 0));
  if (name.length < 2)
    fail(r, "comes from a custom op, a variable or an op after TOSA 1.0",
         result->name);
  writeValues(r, values, op, OperatorOutputs, "n");
  WRITE(" = \"tosa.%.*s\"(", PART_SLICE(name));
  writeValues(r, values, op, OperatorInputs, "n");
  WRITE(")");
  if (partIsOneOf(name, "cond_if while_loop"))
    writeRegions(r, attributes, depth);
  WRITE(" {");
  if (partStartsWith(name, "const"))
    writeData(r, result);
  MlirStringRef fields = partRef(partTosaFieldsOf(name));
  for (unsigned field = 0; fields.length; ++field) {
    MlirStringRef key = partSplit(&fields, ' ');
    WRITE("%s%.*s = ", field ? ", " : "", PART_SLICE(key));
    writeAttribute(r, attributes, field, key, result);
  }
  WRITE("} : (");
  writeValues(r, values, op, OperatorInputs, "t");
  WRITE(") -> (");
  writeValues(r, values, op, OperatorOutputs, "t");
  WRITE(") loc(\"");
  for (size_t i = 0; i < result->name.length; ++i)
    WRITE("\\%02X", (unsigned char)result->name.data[i]);
  WRITE("\")\n");
}

// The file may list its ops in any order, so each waits for its operands.
static void writeOpAfterOperands(Reader *r, const PartStringMap *values,
                                 PartFlatPlace first, int depth) {
  PART_VECTOR(PartFlatPlace) pending = {0};
  PART_PUSH(r->arena, &pending, first);
  while (pending.count && goesOn(r)) {
    PartFlatPlace op = PART_LAST(&pending);
    size_t waiting = pending.count;
    Value *result = valueNamed(
        r, values,
        partFlatItem(&r->file, partFlatChild(&r->file, op, OperatorOutputs),
                     0));
    bool isLastChance = result->isAwaited;
    result->isAwaited = true;
    FOR_ITEMS(name, op, OperatorInputs) {
      Value *input = valueNamed(r, values, name);
      if (input->isDefined)
        continue;
      if (!input->producer || isLastChance)
        fail(r, "comes from no op, or from itself", input->name);
      PART_PUSH(r->arena, &pending, input->producer);
    }
    if (pending.count != waiting)
      continue;
    --pending.count;
    if (!result->isDefined)
      writeOp(r, values, op, depth);
    FOR_ITEMS(name, op, OperatorOutputs)
    valueNamed(r, values, name)->isDefined = true;
  }
}

static void writeBlock(Reader *r, PartFlatPlace block, int depth) {
  PartStringMap values = {0};
  FOR_ITEMS(tensor, block, BlockTensors)
  declareTensor(r, &values, tensor);
  FOR_ITEMS(shape, block, BlockShapes)
  declareShape(r, &values, shape);
  FOR_ITEMS(name, block, BlockInputs)
  valueNamed(r, &values, name)->isDefined = true;
  FOR_ITEMS(op, block, BlockOperators)
  FOR_ITEMS(name, op, OperatorOutputs) {
    Value *value = valueNamed(r, &values, name);
    if (value->producer || value->isDefined)
      fail(r, "is defined twice", value->name);
    value->producer = op;
  }
  WRITE("%s(", depth ? "{\n^entry" : "func.func @main");
  writeValues(r, &values, block, BlockInputs, "nt");
  WRITE("%s", depth ? "):\n" : ") -> (");
  if (!depth) {
    writeValues(r, &values, block, BlockOutputs, "t");
    WRITE(") {\n");
  }
  FOR_ITEMS(op, block, BlockOperators)
  writeOpAfterOperands(r, &values, op, depth);
  WRITE("\"%s\"(", depth ? "tosa.yield" : "func.return");
  writeValues(r, &values, block, BlockOutputs, "n");
  WRITE(") : (");
  writeValues(r, &values, block, BlockOutputs, "t");
  WRITE(") -> ()\n}");
}
// NOLINTEND(misc-no-recursion)

bool partIsTosaFile(MlirStringRef bytes) {
  // Text has no control character where the root's offset ends.
  return bytes.length >= 8 && (unsigned char)bytes.data[3] < '\t' &&
         !memcmp(bytes.data + 4, "TOSA", 4);
}

const char *partSpellTosaFile(MlirStringRef bytes, PartText *out) {
  Reader *r = &(Reader){{bytes, false}, out, .arena = out->arena};
  PartFlatPlace graph = partFlatRoot(&r->file), first = 0;
  PartFlatPlace version = partFlatChild(&r->file, graph, GraphVersion);
  if (partFlatNumber(&r->file, version, VersionMajor, 4) != 1 &&
      !r->file.isDamaged)
    return "this TOSA flatbuffer is not of version 1; convert the model again "
           "with a release for TOSA 1.0";
  FOR_ITEMS(region, graph, GraphRegions) {
    PartFlatPlace block = partFlatItem(
        &r->file, partFlatChild(&r->file, region, RegionBlocks), 0);
    partStringMapAt(r->arena, &r->blocks, bytesIn(r, region, RegionName, 1))
        ->index = block;
    first = first ? first : block;
  }
  PartFlatPlace named = partStringMapGet(&r->blocks, partRef("main")).index;
  writeBlock(r, named ? named : first, 0);
  return r->file.isDamaged || !first
             ? "the TOSA flatbuffer is truncated or damaged"
             : r->problem;
}
