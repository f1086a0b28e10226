#include "Pte/Write.h"

#include "Attributes/Compiled.h"
#include "Bridge/FlatBuffer.h"
#include "Bridge/Resources.h"
#include "Pte/Segments.h"
#include "Support/File.h"
#include "Torch/Semantics/Gather.h"

// The fields of ExecuTorch's program.fbs that are written, table by table.
enum {
  ProgramPlans = 1,
  ProgramInlineConstants,
  ProgramInlineBlobs,
  ProgramSegments,
  ProgramConstants,
  ProgramStates,
  ProgramNamedData
};
enum {
  PlanName,
  PlanTrees,
  PlanValues,
  PlanInputs,
  PlanOutputs,
  PlanChains,
  PlanOperators,
  PlanDelegates,
  PlanArenas
};
enum {
  TensorDtype,
  TensorSizes = 2,
  TensorDimOrder,
  TensorData = 5,
  TensorPlace,
  TensorDynamism = 8,
  TensorExtra
};
enum { PlaceArena, PlaceLow, PlaceHigh };
enum { ChainInputs, ChainOutputs, ChainInstructions };
enum { DelegateId, DelegateBlob, DelegateSpecs };
// Of every table with one or two fields, or with one union.
enum { First, Second };

enum {
  BoundedSizes = 1,
  InSegment = 1,
  HeaderBytes = 32,
  SegmentAlignment = 128
};

typedef PART_VECTOR(PartFlatRef) Refs;

typedef struct Writer {
  PartTorch *torch;
  PartArena *arena;
  PartFlat *flat;
  PART_VECTOR(PartSegment *) segments;
  PartSegment constants, states; // the first two of those
  PartPointerMap segmentsByData;
  PartStringMap blobs; // their segments, by the hash of their bytes
  PART_VECTOR(MlirNamedAttribute) namedData;
  PartPointerMap isNamed; // by key
  int64_t extraBytes;     // the most that a delegate reads past a constant
} Writer;

static PartFlatRef refs(Writer *w, const Refs *items) {
  return partFlatRefs(w->flat, items->items, items->count);
}

static PartFlatRef pair(Writer *w, PartFlatRef first, PartFlatRef second) {
  return PART_FLAT_TABLE(w->flat, PART_FLAT_REF(First, first),
                         PART_FLAT_REF(Second, second));
}

static PartFlatRef strings(Writer *w, MlirStringRef a, MlirStringRef b) {
  PartFlatRef first = partFlatString(w->flat, a);
  return pair(w, first, partFlatString(w->flat, b));
}

static PartFlatRef choice(Writer *w, unsigned kind, PartFlatRef table) {
  return PART_FLAT_TABLE(w->flat, PART_FLAT_REF(Second, table),
                         PART_FLAT_8(First, kind));
}

// Values

// A vector of the low `size` bytes of each item's place or, unless `refers`, of
// its bits.
static PartFlatRef itemVector(Writer *w, const PartPteValues *values,
                              size_t size, bool refers) {
  char *items = partArenaAlloc(w->arena, values->count, size);
  for (size_t i = 0; i < values->count; ++i) {
    const PartPteValue *value = values->items[i];
    uint64_t bits = refers ? (uint64_t)(value->number - 1) : value->bits;
    memcpy(items + (i * size), &bits, size);
  }
  return partFlatScalars(w->flat, items, values->count, size, 0);
}

static PartFlatRef places(Writer *w, const PartPteValues *values) {
  return itemVector(w, values, sizeof(int32_t), true);
}

static PartFlatRef tensorTable(Writer *w, const PartPteValue *tensor) {
  PartInts dims = partDimOrder(tensor->rank, tensor->isChannelsLast);
  int32_t sizes[PartMaxRank];
  uint8_t order[PartMaxRank];
  for (int i = 0; i < tensor->rank; ++i) {
    sizes[i] = (int32_t)tensor->sizes[i];
    order[i] = (uint8_t)dims.items[i];
  }
  size_t rank = (size_t)tensor->rank, data = 0;
  PartFlatRef sizeList =
      partFlatScalars(w->flat, sizes, rank, sizeof(*sizes), 0);
  PartFlatRef orderList = partFlatScalars(w->flat, order, rank, 1, 0);
  PartFlatRef place = 0;
  if (tensor->buffer && !tensor->buffer->isCallers) {
    int64_t offset = tensor->buffer->offset + tensor->offset;
    place = PART_FLAT_TABLE(
        w->flat, PART_FLAT_32(PlaceArena, 1 + tensor->buffer->isInStateArena),
        PART_FLAT_32(PlaceLow, (uint32_t)offset),
        PART_FLAT_32(PlaceHigh, offset >> 32));
  }
  // The runtime finds a state by its name.
  PartFlatRef extra =
      tensor->text.data ? pair(w, 0, partFlatString(w->flat, tensor->text)) : 0;
  if (tensor->contents)
    data = 1 + partSegmentAdd(w->arena, place ? &w->states : &w->constants,
                              tensor->contents);
  return PART_FLAT_TABLE(
      w->flat, PART_FLAT_REF(TensorSizes, sizeList),
      PART_FLAT_REF(TensorDimOrder, orderList), PART_FLAT_32(TensorData, data),
      PART_FLAT_REF(TensorPlace, place), PART_FLAT_REF(TensorExtra, extra),
      PART_FLAT_8(TensorDtype, partDtypeInfo(tensor->dtype)->scalarType),
      PART_FLAT_8(TensorDynamism, tensor->isDynamic ? BoundedSizes : 0));
}

static PartFlatRef valueTable(Writer *w, const PartPteValue *value) {
  static const struct {
    unsigned size; // of the one scalar, or of each item
    bool isList, refers;
  } Forms[] = {
      [PartPteNone] = {.size = 1},
      [PartPteInt] = {.size = 8},
      [PartPteBool] = {.size = 1},
      [PartPteDouble] = {.size = 8},
      [PartPteIntList] = {8, true, true},
      [PartPteDoubleList] = {8, true, false},
      [PartPteBoolList] = {1, true, false},
      [PartPteTensorList] = {4, true, true},
      [PartPteOptionalTensorList] = {4, true, true},
  };
  unsigned size = Forms[value->kind].size;
  if (value->kind == PartPteTensor)
    return tensorTable(w, value);
  if (value->kind == PartPteString)
    return pair(w, partFlatString(w->flat, value->text), 0);
  if (Forms[value->kind].isList)
    return pair(
        w, itemVector(w, &value->items, size, Forms[value->kind].refers), 0);
  return PART_FLAT_TABLE(w->flat, PART_FLAT_FIELD(First, size, value->bits));
}

static void markUsed(const PartPteValues *values) {
  for (size_t i = 0; i < values->count; ++i)
    values->items[i]->number = 1;
}

// Leaves out what nothing refers to, such as a weight before its transposition.
static PartFlatRef valueVector(Writer *w, const PartMethod *method) {
  markUsed(&method->inputs);
  markUsed(&method->outputs);
  for (size_t i = 0; i < method->steps.count; ++i)
    markUsed(&method->steps.items[i]->arguments);
  for (size_t i = 0; i < method->values.count; ++i)
    if (method->values.items[i]->number)
      markUsed(&method->values.items[i]->items);
  Refs tables = {0};
  for (size_t i = 0; i < method->values.count; ++i) {
    PartPteValue *value = method->values.items[i];
    if (!value->number && !(value->buffer && value->text.data))
      continue;
    PART_PUSH(w->arena, &tables, choice(w, value->kind, valueTable(w, value)));
    value->number = (int32_t)tables.count;
  }
  return refs(w, &tables);
}

// Delegates

static size_t segmentOf(Writer *w, MlirAttribute data, int64_t extraBytes) {
  PartMapValue *known =
      partPointerMapAt(w->arena, &w->segmentsByData, data.ptr);
  if (!known->index) {
    PartSegment *segment = PART_NEW(w->arena, PartSegment, 1);
    PartConstant *bytes = PART_NEW(w->arena, PartConstant, 1);
    int64_t *count = PART_NEW(w->arena, int64_t, 1);
    *count = (int64_t)partResourceBytes(data).length;
    *bytes = partConstantOver(w->arena, PartUInt8, 1, count,
                              partResourceBytes(data).data, false);
    partSegmentAdd(w->arena, segment, bytes);
    segment->extraBytes = extraBytes;
    known->index = w->segments.count;
    PART_PUSH(w->arena, &w->segments, segment);
  }
  return known->index;
}

static size_t segmentOfBlob(Writer *w, MlirOperation partition) {
  PartHash hash = {0};
  partHashAdd(partBlobOf(partition), &hash);
  PartMapValue *known = partStringMapAt(w->arena, &w->blobs, PART_KEY(hash));
  if (!known->index)
    known->index = segmentOf(w, partGetAttribute(partition, PART_ATTR_BLOB), 0);
  return known->index;
}

static PartFlatRef delegateTable(Writer *w, MlirOperation partition) {
  MlirAttribute given = partGetAttribute(partition, PART_ATTR_COMPILE_SPECS);
  MlirAttribute named = partGetAttribute(partition, PART_ATTR_NAMED_DATA);
  for (intptr_t i = 0; named.ptr && i < mlirDictionaryAttrGetNumElements(named);
       ++i) {
    MlirNamedAttribute entry = mlirDictionaryAttrGetElement(named, i);
    if (!partPointerMapAt(w->arena, &w->isNamed, entry.name.ptr)->index++)
      PART_PUSH(w->arena, &w->namedData, entry);
  }
  Refs specs = {0};
  PartCompileSpec spec;
  for (intptr_t i = 0; partCompileSpec(given, i, &spec); ++i)
    PART_PUSH(w->arena, &specs, strings(w, spec.key, spec.value));
  PartFlatRef specList = refs(w, &specs);
  PartFlatRef id = partFlatString(w->flat, partDelegateOf(partition));
  size_t segment = segmentOfBlob(w, partition);
  PartFlatRef blob = PART_FLAT_TABLE(w->flat, PART_FLAT_32(Second, segment),
                                     PART_FLAT_8(First, InSegment));
  return PART_FLAT_TABLE(w->flat, PART_FLAT_REF(DelegateId, id),
                         PART_FLAT_REF(DelegateBlob, blob),
                         PART_FLAT_REF(DelegateSpecs, specList));
}

// Methods

typedef struct Callees {
  Refs operators, delegates;
  PartStringMap operatorNumbers;
  PartPointerMap delegateNumbers;
} Callees;

static size_t calleeOf(Writer *w, Callees *callees, const PartPteStep *step) {
  bool isKernel = step->kind == PartStepKernel;
  Refs *tables = isKernel ? &callees->operators : &callees->delegates;
  PartMapValue *known =
      isKernel ? partStringMapAt(w->arena, &callees->operatorNumbers,
                                 partRef(step->kernel))
               : partPointerMapAt(w->arena, &callees->delegateNumbers,
                                  step->delegate.ptr);
  if (!known->index) {
    MlirStringRef overload = partRef(isKernel ? step->kernel : "");
    MlirStringRef name = partSplit(&overload, '.');
    PART_PUSH(w->arena, tables,
              isKernel ? strings(w, name, overload)
                       : delegateTable(w, step->delegate));
    known->index = tables->count;
  }
  return known->index - 1;
}

static PartFlatRef instructionVector(Writer *w, const PartMethod *method,
                                     Callees *callees) {
  size_t *placeAt = PART_NEW(w->arena, size_t, method->steps.count + 2);
  for (size_t i = 0; i < method->steps.count; ++i)
    placeAt[i + 2] = placeAt[i + 1] + partStepRuns(method->steps.items[i]);
  Refs tables = {0};
  for (size_t i = 0; i < method->steps.count; ++i) {
    const PartPteStep *step = method->steps.items[i];
    if (!partStepRuns(step))
      continue;
    PartPteValue **arguments = step->arguments.items;
    PartFlatField fields[] = {PART_FLAT_32(First, 0), PART_FLAT_32(Second, 0)};
    if (step->kind == PartStepKernel || step->kind == PartStepDelegate) {
      fields[First].bits = calleeOf(w, callees, step);
      fields[Second] =
          (PartFlatField)PART_FLAT_REF(Second, places(w, &step->arguments));
    } else {
      fields[First].bits = (uint64_t)arguments[0]->number - 1;
      fields[Second].bits = step->target ? placeAt[step->target->time]
                                         : (uint64_t)arguments[1]->number - 1;
    }
    PART_PUSH(w->arena, &tables,
              choice(w, step->kind, partFlatTable(w->flat, 2, fields)));
  }
  return refs(w, &tables);
}

static PartFlatRef planTable(Writer *w, const PartMethod *method) {
  PartFlatRef values = valueVector(w, method);
  Callees callees = {0};
  PartFlatRef instructions = instructionVector(w, method, &callees);
  PartFlatRef inputs = places(w, &method->inputs);
  PartFlatRef outputs = places(w, &method->outputs);
  PartFlatRef chain =
      PART_FLAT_TABLE(w->flat, PART_FLAT_REF(ChainInputs, inputs),
                      PART_FLAT_REF(ChainOutputs, outputs),
                      PART_FLAT_REF(ChainInstructions, instructions));
  PartFlatRef chains = partFlatRefs(w->flat, &chain, 1);
  PartFlatRef operators = refs(w, &callees.operators);
  PartFlatRef delegates = refs(w, &callees.delegates);
  // Arenas count from one.
  PartFlatRef arenas = partFlatScalars(
      w->flat, (int64_t[]){0, method->arenaBytes, method->stateArenaBytes},
      method->stateArenaBytes ? 3 : 2, sizeof(int64_t), 0);
  PartFlatRef trees = strings(w, method->inputTree, method->outputTree);
  PartFlatRef name = partFlatString(w->flat, method->name);
  return PART_FLAT_TABLE(
      w->flat, PART_FLAT_REF(PlanName, name), PART_FLAT_REF(PlanTrees, trees),
      PART_FLAT_REF(PlanValues, values), PART_FLAT_REF(PlanInputs, inputs),
      PART_FLAT_REF(PlanOutputs, outputs), PART_FLAT_REF(PlanChains, chains),
      PART_FLAT_REF(PlanOperators, operators),
      PART_FLAT_REF(PlanDelegates, delegates),
      PART_FLAT_REF(PlanArenas, arenas));
}

// The file

// Pieces count from one.
static PartFlatRef offsetTable(Writer *w, size_t index) {
  const PartSegment *segment = w->segments.items[index];
  int64_t *offsets = PART_NEW(w->arena, int64_t, segment->offsets.count + 1);
  for (size_t i = 0; i < segment->offsets.count; ++i)
    offsets[i + 1] = segment->offsets.items[i];
  PartFlatRef list = partFlatScalars(
      w->flat, offsets, segment->offsets.count + 1, sizeof(*offsets), 0);
  return PART_FLAT_TABLE(w->flat, PART_FLAT_32(First, index),
                         PART_FLAT_REF(Second, list));
}

static PartFlatRef extentTable(Writer *w, int64_t offset, int64_t bytes) {
  return PART_FLAT_TABLE(w->flat, PART_FLAT_64(First, offset),
                         PART_FLAT_64(Second, bytes));
}

// Where the host's constants have these very bytes, as with a tied embedding,
// a segment that lies within theirs is added to `inner`.
static PartFlatRef namedDataVector(Writer *w, Refs *inner) {
  PartPointerMap pieces = {0};
  const PartConstant **constants = w->constants.pieces.items.items;
  for (size_t i = 0; i < w->constants.offsets.count; ++i)
    if (partIsRowMajor(constants[i]))
      partPointerMapAt(w->arena, &pieces, constants[i]->bytes)->index = i + 1;
  size_t count = w->namedData.count,
         *pieceOf = PART_NEW(w->arena, size_t, count);
  for (size_t i = 0; i < count; ++i) {
    MlirStringRef bytes = partResourceBytes(w->namedData.items[i].attribute);
    size_t piece = partPointerMapGet(&pieces, bytes.data).index;
    if (piece &&
        partConstantBytes(constants[piece - 1]) == (int64_t)bytes.length)
      pieceOf[i] = piece;
    else
      segmentOf(w, w->namedData.items[i].attribute, w->extraBytes);
  }
  Refs entries = {0};
  for (size_t i = 0; i < count; ++i) {
    const MlirNamedAttribute *entry = &w->namedData.items[i];
    size_t segment = pieceOf[i] ? w->segments.count + inner->count
                                : segmentOf(w, entry->attribute, w->extraBytes);
    if (pieceOf[i])
      PART_PUSH(
          w->arena, inner,
          extentTable(w, w->constants.offsets.items[pieceOf[i] - 1],
                      (int64_t)partResourceBytes(entry->attribute).length +
                          w->extraBytes));
    PartFlatRef key = partFlatString(w->flat, mlirIdentifierStr(entry->name));
    PART_PUSH(w->arena, &entries,
              PART_FLAT_TABLE(w->flat, PART_FLAT_REF(First, key),
                              PART_FLAT_32(Second, segment)));
  }
  return refs(w, &entries);
}

static PartFlatRef programTable(Writer *w, const PartMethods *methods,
                                int64_t *outSegmentBytes) {
  Refs plans = {0}, segments = {0}, inner = {0};
  for (size_t i = 0; i < methods->count; ++i) {
    PART_PUSH(w->arena, &plans, planTable(w, methods->items[i]));
    if (w->extraBytes < methods->items[i]->extraBytes)
      w->extraBytes = methods->items[i]->extraBytes;
  }
  w->constants.extraBytes = w->constants.bytes ? w->extraBytes : 0;
  PartFlatRef namedData = namedDataVector(w, &inner);
  int64_t offset = 0;
  for (size_t i = 0; i < w->segments.count; ++i) {
    const PartSegment *segment = w->segments.items[i];
    int64_t extent = segment->bytes + segment->extraBytes;
    PART_PUSH(w->arena, &segments, extentTable(w, offset, extent));
    if (*outSegmentBytes < offset + extent)
      *outSegmentBytes = offset + extent;
    offset += partAlignUp(segment->bytes, SegmentAlignment);
  }
  for (size_t i = 0; i < inner.count; ++i)
    PART_PUSH(w->arena, &segments, inner.items[i]);
  PartFlatRef planList = refs(w, &plans), segmentList = refs(w, &segments);
  PartFlatRef constants = offsetTable(w, 0), states = offsetTable(w, 1);
  states = partFlatRefs(w->flat, &states, 1);
  // ExecuTorch's Python tools want even the lists that are empty.
  PartFlatRef none = refs(w, &(Refs){0});
  return PART_FLAT_TABLE(w->flat, PART_FLAT_REF(ProgramPlans, planList),
                         PART_FLAT_REF(ProgramSegments, segmentList),
                         PART_FLAT_REF(ProgramConstants, constants),
                         PART_FLAT_REF(ProgramStates, states),
                         PART_FLAT_REF(ProgramNamedData, namedData),
                         PART_FLAT_REF(ProgramInlineConstants, none),
                         PART_FLAT_REF(ProgramInlineBlobs, none));
}

// ExecuTorch's own header goes after the flatbuffer's first eight bytes.
static void writeFile(const Writer *w, MlirStringRef tables,
                      int64_t segmentBytes, MlirStringCallback write,
                      void *userData) {
  struct {
    uint32_t root;
    char identifier[4], magic[4];
    uint32_t headerBytes;
    int64_t tableBytes, segmentStart, segmentBytes;
  } start = {.magic = {'e', 'h', '0', '0'},
             .headerBytes = HeaderBytes,
             .tableBytes = (int64_t)tables.length + HeaderBytes,
             .segmentBytes = segmentBytes};
  size_t kept = sizeof(start) - HeaderBytes;
  memcpy(&start, tables.data, kept);
  start.root += HeaderBytes;
  start.segmentStart = partAlignUp(start.tableBytes, SegmentAlignment);
  partExpectBytes((size_t)(start.segmentStart + segmentBytes), write, userData);
  write(mlirStringRefCreate((const char *)&start, sizeof(start)), userData);
  write(mlirStringRefCreate(tables.data + kept, tables.length - kept),
        userData);
  int64_t end = start.tableBytes;
  for (size_t i = 0; i < w->segments.count; ++i) {
    int64_t next = partAlignUp(end, SegmentAlignment);
    partWriteZeros(next - end, write, userData);
    partSegmentWrite(w->segments.items[i], write, userData);
    end = next + w->segments.items[i]->bytes;
  }
  partWriteZeros(start.segmentStart + segmentBytes - end, write, userData);
}

bool partWritePte(PartTorch *torch, const PartMethods *methods,
                  MlirStringCallback write, void *userData) {
  Writer w = {
      .torch = torch, .arena = &torch->arena, .flat = partFlatCreate(0)};
  PART_PUSH(w.arena, &w.segments, &w.constants);
  PART_PUSH(w.arena, &w.segments, &w.states);
  int64_t segmentBytes = 0;
  MlirStringRef tables =
      partFlatFinish(w.flat, programTable(&w, methods, &segmentBytes), "ET12");
  if (tables.data)
    writeFile(&w, tables, segmentBytes, write, userData);
  partFlatDestroy(w.flat);
  return tables.data;
}
