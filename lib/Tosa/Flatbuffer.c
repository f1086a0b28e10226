#include "Tosa/Flatbuffer.h"

#include "Bridge/Bridge.h"
#include "Bridge/FlatBuffer.h"
#include "Bridge/Resources.h"
#include "Torch/Semantics/Gather.h"
#include "Torch/Semantics/TosaSchema.h"
#include "Tosa/Partitions.h"

enum { DataAlignment = 8, MostFields = 5 };

typedef PART_VECTOR(PartFlatRef) Refs;
typedef struct Region {
  PartFlatRef name;
  MlirBlock block;
} Region;

// A weight goes from where it lies to the file, not through the buffer.
typedef struct Hole {
  PartFlatRef vector;
  PartConstant weight;
} Hole;

typedef struct Writer {
  PartTorch torch;
  PartFlat *flat;
  PartPointerMap names; // of values
  PART_VECTOR(Region) regions;
  Refs tensors, shapes; // of the block at hand
  PART_VECTOR(Hole) holes;
  bool hasFailed;
} Writer;

static void fail(Writer *w, MlirLocation location, const char *what) {
  if (!w->hasFailed)
    partError(location, "a .tosa file cannot hold %s", what);
  w->hasFailed = true;
}

static unsigned typeNumber(Writer *w, MlirType type) {
  return partTosaNumberOf(partRef(partTypeText(&w->torch.arena, type)),
                          partTosaTypes);
}

static PartFlatRef refs(Writer *w, const Refs *items) {
  return partFlatRefs(w->flat, items->items, items->count);
}

static PartFlatRef int32s(Writer *w, const int64_t *items, int count) {
  int32_t narrow[PartMaxRank];
  for (int i = 0; i < count; ++i)
    narrow[i] = (int32_t)items[i];
  return partFlatScalars(w->flat, narrow, (size_t)count, sizeof(*narrow), 0);
}

// Values

// As TOSA's own serializer pads.
static size_t padded(size_t bytes) {
  return (bytes + DataAlignment - 1) / DataAlignment * DataAlignment;
}

// For the types that no tensor of PyTorch's has: sizes, int48 and int4.
static PartFlatRef packedData(Writer *w, MlirAttribute values, size_t count) {
  MlirType element = mlirShapedTypeGetElementType(mlirAttributeGetType(values));
  size_t bits =
      mlirTypeIsAIndex(element) ? 64 : mlirIntegerTypeGetWidth(element);
  size_t width = (bits + 7) / 8, bytes = padded(((count * bits) + 7) / 8);
  char *data = PART_NEW(&w->torch.arena, char, bytes);
  const char *items = mlirDenseElementsAttrGetRawData(values);
  size_t stride = mlirDenseElementsAttrIsSplat(values) ? 0 : width;
  for (size_t i = 0; i < count; ++i)
    if (bits == 4)
      data[i / 2] =
          (char)(data[i / 2] | ((items[i * stride] & 15) << (i % 2 * 4)));
    else
      memcpy(data + (i * width), items + (i * stride), width);
  return partFlatScalars(w->flat, data, bytes, 1, DataAlignment);
}

static PartFlatRef dataOf(Writer *w, MlirOperation op) {
  PartArena *arena = &w->torch.arena;
  MlirAttribute values = partGetAttribute(op, "values");
  const PartType *type = partTypeInfo(&w->torch, mlirAttributeGetType(values));
  bool isPacked = partIsOneOf(
      partRef(partTypeText(arena, mlirShapedTypeGetElementType(type->type))),
      "index i48 i4");
  if (type->elements > INT32_MAX ||
      (isPacked ? !mlirAttributeIsADenseElements(values)
                : type->dtype >= PartDtypeOther ||
                      !partIsReadable(&w->torch, values))) {
    fail(w, mlirOperationGetLocation(op),
         "a weight that has no values, or is of this type or size");
    return 0;
  }
  if (isPacked)
    return packedData(w, values, (size_t)type->elements);
  Hole hole = {partFlatScalars(w->flat, NULL,
                               padded((size_t)partTypeBytes(type)), 1,
                               DataAlignment),
               partReadLiteral(&w->torch, arena, values)};
  PART_PUSH(arena, &w->holes, hole);
  return hole.vector;
}

static PartFlatRef declare(Writer *w, MlirValue value) {
  PartArena *arena = &w->torch.arena;
  MlirOperation op = partDefiningOp(value);
  PartFlatRef name = partFlatString(
      w->flat, partRef(partFormat(arena, "t%zu", w->names.count)));
  partPointerMapAt(arena, &w->names, value.ptr)->index = name;
  if (partOpIs(op, "tosa.const_shape")) {
    PartFlatRef data = dataOf(w, op);
    int64_t rank =
        mlirElementsAttrGetNumElements(partGetAttribute(op, "values"));
    PART_PUSH(arena, &w->shapes,
              PART_FLAT_TABLE(w->flat, PART_FLAT_REF(ShapeName, name),
                              PART_FLAT_32(ShapeRank, rank),
                              PART_FLAT_REF(ShapeData, data)));
    return name;
  }
  const PartType *type = partTypeOf(&w->torch, value);
  unsigned element =
      partIsTensor(type)
          ? typeNumber(w, mlirShapedTypeGetElementType(type->type))
          : 0;
  if (!element || type->rank < 0) {
    fail(w, mlirValueGetLocation(value), partTypeText(arena, type->type));
    return name;
  }
  PartFlatRef data = partOpIs(op, "tosa.const") ? dataOf(w, op) : 0;
  PartFlatRef shape = int32s(w, type->sizes, type->rank);
  PART_PUSH(arena, &w->tensors,
            PART_FLAT_TABLE(w->flat, PART_FLAT_REF(TensorName, name),
                            PART_FLAT_REF(TensorShape, shape),
                            PART_FLAT_32(TensorType, element),
                            PART_FLAT_REF(TensorData, data)));
  return name;
}

static PartFlatRef operandNames(Writer *w, MlirOperation op) {
  Refs names = {0};
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    MlirValue operand = partOperand(op, i);
    if (!mlirBlockEqual(partDefiningBlock(operand), mlirOperationGetBlock(op)))
      fail(w, mlirOperationGetLocation(op),
           "a region that uses a value from outside");
    PART_PUSH(&w->torch.arena, &names,
              (PartFlatRef)partPointerMapGet(&w->names, operand.ptr).index);
  }
  return refs(w, &names);
}

// Attributes

// A bound of a clamp is stored as an element of its tensor.
static PartFlatRef boundOf(Writer *w, MlirOperation op, MlirAttribute bound) {
  PartDtype dtype = partTypeOf(&w->torch, partResult(op, 0))->dtype;
  char bytes[DataAlignment] = {0};
  if (!partHasArithmetic(dtype))
    fail(w, mlirOperationGetLocation(op), "a clamp of this type");
  else if (mlirAttributeIsAFloat(bound))
    partStoreNumber(dtype, bytes, mlirFloatAttrGetValueDouble(bound));
  else
    partStoreInteger(dtype, bytes, mlirIntegerAttrGetValueInt(bound));
  return partFlatScalars(w->flat, bytes, sizeof(bytes), 1, DataAlignment);
}

static PartFlatField field(Writer *w, MlirOperation op, unsigned id,
                           MlirStringRef name) {
  MlirAttribute value = mlirOperationGetAttributeByName(op, name);
  if (!value.ptr) // the default is false, or to propagate NaN
    return (PartFlatField)PART_FLAT_32(id, partEquals(name, "nan_mode"));
  if (partEndsWith(name, "_val"))
    return (PartFlatField)PART_FLAT_REF(id, boundOf(w, op, value));
  if (mlirAttributeIsABool(value))
    return (PartFlatField)PART_FLAT_8(id, mlirBoolAttrGetValue(value));
  if (mlirAttributeIsAInteger(value))
    return (PartFlatField)PART_FLAT_32(id, mlirIntegerAttrGetValueInt(value));
  if (mlirAttributeIsAType(value))
    return (PartFlatField)PART_FLAT_32(
        id, typeNumber(w, mlirTypeAttrGetValue(value)));
  if (partTosaEnumOf(name))
    return (PartFlatField)PART_FLAT_32(id, partTosaMode(op, name));
  PartInts items = partArrayItems(value);
  return (PartFlatField)PART_FLAT_REF(id, int32s(w, items.items, items.count));
}

static PartFlatRef attributeTable(Writer *w, MlirOperation op,
                                  MlirStringRef name) {
  PartFlatField fields[MostFields];
  unsigned count = 0;
  for (MlirStringRef rest = partRef(partTosaFieldsOf(name)); rest.length;
       ++count)
    fields[count] = field(w, op, count, partSplit(&rest, ' '));
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); ++i, ++count) {
    const char *text =
        partFormat(&w->torch.arena, "region%zu", w->regions.count);
    Region region = {partFlatString(w->flat, partRef(text)),
                     mlirRegionGetFirstBlock(mlirOperationGetRegion(op, i))};
    if (!region.block.ptr) {
      fail(w, mlirOperationGetLocation(op), "an empty region");
      break;
    }
    PART_PUSH(&w->torch.arena, &w->regions, region);
    fields[count] = (PartFlatField)PART_FLAT_REF(count, region.name);
  }
  return partFlatTable(w->flat, count, fields);
}

// The graph

static PartFlatRef operatorTable(Writer *w, MlirOperation op) {
  MlirStringRef name = partOpName(op);
  unsigned number =
      partConsume(&name, "tosa.") ? partTosaNumberOf(name, partTosaOps) : 0;
  if (!number) {
    fail(w, mlirOperationGetLocation(op), partOpName(op).data);
    return 0;
  }
  Refs results = {0};
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    PART_PUSH(&w->torch.arena, &results, declare(w, partResult(op, i)));
  PartFlatRef attribute = attributeTable(w, op, name);
  PartFlatRef inputs = operandNames(w, op), outputs = refs(w, &results);
  // The union of attributes is in the order of the ops.
  return PART_FLAT_TABLE(w->flat, PART_FLAT_32(OperatorOp, number),
                         PART_FLAT_REF(OperatorAttribute, attribute),
                         PART_FLAT_REF(OperatorInputs, inputs),
                         PART_FLAT_REF(OperatorOutputs, outputs),
                         PART_FLAT_8(OperatorAttributeType, number));
}

static PartFlatRef regionTable(Writer *w, Region region) {
  Refs arguments = {0}, tables = {0};
  w->tensors.count = w->shapes.count = 0;
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(region.block); ++i)
    PART_PUSH(&w->torch.arena, &arguments,
              declare(w, mlirBlockGetArgument(region.block, i)));
  PART_FOR_OPS (op, region.block)
    if (mlirOperationGetNextInBlock(op).ptr && !w->hasFailed)
      PART_PUSH(&w->torch.arena, &tables, operatorTable(w, op));
  if (w->hasFailed)
    return 0;
  PartFlatRef outputs = operandNames(w, mlirBlockGetTerminator(region.block));
  PartFlatRef inputs = refs(w, &arguments), operators = refs(w, &tables);
  PartFlatRef tensors = refs(w, &w->tensors), shapes = refs(w, &w->shapes);
  PartFlatRef block = PART_FLAT_TABLE(
      w->flat, PART_FLAT_REF(BlockName, region.name),
      PART_FLAT_REF(BlockOperators, operators),
      PART_FLAT_REF(BlockTensors, tensors), PART_FLAT_REF(BlockInputs, inputs),
      PART_FLAT_REF(BlockOutputs, outputs), PART_FLAT_REF(BlockShapes, shapes));
  PartFlatRef blocks = partFlatRefs(w->flat, &block, 1);
  return PART_FLAT_TABLE(w->flat, PART_FLAT_REF(RegionName, region.name),
                         PART_FLAT_REF(RegionBlocks, blocks));
}

// What is lowered for 0.80 is TOSA 1.0 too. The version of the software is left
// out, as Arm's model converter refuses any but an old one.
static PartFlatRef graphTable(Writer *w, const Refs *regions,
                              const PartTosaSpec *spec) {
  unsigned minor = spec->major ? spec->minor : 0;
  PartFlatRef version = PART_FLAT_TABLE(
      w->flat, {VersionMajor, 4, 1, true}, {VersionMinor, 4, minor, true},
      {VersionPatch, 4, 0, true}, {VersionDraft, 1, minor > 0, true});
  return PART_FLAT_TABLE(w->flat, PART_FLAT_REF(GraphVersion, version),
                         PART_FLAT_REF(GraphRegions, refs(w, regions)));
}

static size_t roomFor(MlirOperation function) {
  enum { BytesPerOp = 1024, WidestElement = 8 };
  size_t bytes = BytesPerOp;
  PART_FOR_NESTED_OPS (op, function) {
    MlirAttribute values = partGetAttribute(op, "values");
    bytes += BytesPerOp;
    if (values.ptr && mlirAttributeIsADenseResourceElements(values))
      bytes += partResourceBytes(values).length;
    else if (values.ptr && mlirAttributeIsAElements(values))
      bytes += (size_t)mlirElementsAttrGetNumElements(values) * WidestElement;
  }
  return bytes;
}

static void writeWithWeights(Writer *w, MlirStringRef bytes,
                             MlirStringCallback write, void *userData) {
  static const char Zeros[DataAlignment];
  size_t done = 0;
  while (w->holes.count) {
    Hole hole = PART_POP(&w->holes);
    size_t start = bytes.length - hole.vector + sizeof(uint32_t),
           length = (size_t)partConstantBytes(&hole.weight);
    write(mlirStringRefCreate(bytes.data + done, start - done), userData);
    partStreamElements(&hole.weight, write, userData);
    write(mlirStringRefCreate(Zeros, padded(length) - length), userData);
    done = start + padded(length);
  }
  write(mlirStringRefCreate(bytes.data + done, bytes.length - done), userData);
}

bool partWriteTosa(MlirOperation function, MlirStringCallback write,
                   void *userData) {
  Writer w = {partTorchCreate(function),
              .flat = partFlatCreate(roomFor(function))};
  PartTosaSpec spec;
  Refs regions = {0};
  w.hasFailed = !partTosaSpecOf(&w.torch.arena, function, &spec);
  PART_PUSH(&w.torch.arena, &w.regions,
            (Region){partFlatString(w.flat, partRef("main")),
                     partFirstBlock(function)});
  for (size_t i = 0; i < w.regions.count && !w.hasFailed; ++i)
    PART_PUSH(&w.torch.arena, &regions, regionTable(&w, w.regions.items[i]));
  MlirStringRef bytes = {0};
  if (!w.hasFailed)
    bytes = partFlatFinish(w.flat, graphTable(&w, &regions, &spec), "TOSA");
  if (bytes.data)
    writeWithWeights(&w, bytes, write, userData);
  else
    fail(&w, mlirOperationGetLocation(function), "more than 2 GiB");
  partFlatDestroy(w.flat);
  partTorchDestroy(&w.torch);
  return bytes.data;
}
