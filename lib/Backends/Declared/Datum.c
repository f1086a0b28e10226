#include "Backends/Declared/Datum.h"

#include "Attributes/Attributes.h"
#include "Torch/Ops/Windows.h"
#include "Torch/Semantics/Quantized.h"

// How far a dq or a q is looked for, and how deep lists nest.
enum { Reach = 12, DeepestList = 2 };

PartDtype partDtypeNamed(PartArena *arena, MlirStringRef name) {
  static const char *const Prefixes[][2] = {
      {"float", "f"}, {"fp", "f"}, {"bfloat", "bf"}};
  partConsume(&name, "torch.");
  for (PartDtype dtype = PartBool; dtype < PartDtypeOther; ++dtype)
    if (partEquals(name, partDtypeInfo(dtype)->name))
      return dtype;
  for (size_t i = 0; i < PART_COUNT(Prefixes); ++i)
    if (partConsume(&name, Prefixes[i][0]))
      name = partRef(
          partFormat(arena, "%s%.*s", Prefixes[i][1], PART_SLICE(name)));
  PartDtype dtype = partDtypeFromMlirName(name);
  return dtype ? dtype : PartDtypeOther;
}

// Neighbours

MlirOperation partDequantizeBefore(PartTorch *torch, MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  for (int i = 0; i < Reach && partIsShapeOnly(torch, op); ++i)
    op = partDefiningOp(partOperand(op, 0));
  return partIsDequantize(torch, op) ? op : (MlirOperation){0};
}

// An unused op may be one whose pieces are on trial.
static bool isRead(PartTorch *torch, MlirOperation user) {
  return partResult(user, 0).ptr
             ? !partIsUnused(user)
             : partOpInfo(torch, user)->role != PartRoleFollowsProducer;
}

MlirOperation partSoleReader(PartTorch *torch, MlirOperation op) {
  MlirOperation reader = {0};
  for (intptr_t i = 0; partResult(op, i).ptr; ++i)
    PART_FOR_USES (use, partResult(op, i)) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (!isRead(torch, user))
        continue;
      if (reader.ptr && reader.ptr != user.ptr)
        return (MlirOperation){0};
      reader = user;
    }
  return reader;
}

// In a bracket every way on from a float leads to a q.
static MlirOperation quantizeAfter(PartTorch *torch, MlirValue value) {
  for (int i = 0; i < Reach && value.ptr; ++i) {
    MlirValue next = {0};
    PART_FOR_USES (use, value) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (partIsQuantize(torch, user))
        return user;
      next = !next.ptr && isRead(torch, user) ? partResult(user, 0) : next;
    }
    value = next;
  }
  return (MlirOperation){0};
}

PartDtype partSeenDtype(const PartSubject *subject, MlirValue tensor) {
  PartTorch *torch = subject->torch;
  if (subject->isInBracket && partIsFloatTensor(torch, tensor)) {
    MlirOperation dq = partDequantizeBefore(torch, tensor), q = {0};
    if (!dq.ptr && !partIsWeight(torch, tensor))
      q = quantizeAfter(torch, tensor);
    if (dq.ptr || q.ptr)
      tensor = dq.ptr ? partOperand(dq, 0) : partResult(q, 0);
  }
  return partTypeOf(torch, tensor)->dtype;
}

// Values and attributes

static PartDatum listOf(const PartSubject *subject, size_t count,
                        PartDatum **items) {
  *items = PART_NEW(subject->arena, PartDatum, count + 1);
  return (PartDatum){PartDatumList, .items = *items, .count = count};
}

static PartDatum dtypeDatum(PartDtype dtype) {
  if (dtype == PartDtypeUnknown || dtype >= PartDtypeOther)
    return (PartDatum){0};
  return (PartDatum){PartDatumText, .text = partRef(partDtypeInfo(dtype)->name),
                     dtype, true};
}

// Other attributes go by their printed form: a list of numbers, such as
// `array<i64: 1, 1>` or `dense<2>`, a type, or the case of an enum.
static PartDatum readPrinted(const PartSubject *subject, MlirStringRef text) {
  if (partContains(text, partRef("<"))) {
    bool isArray = partEquals(partSplit(&text, '<'), "array");
    text = partSplit(&text, '>');
    if (isArray)
      partSplit(&text, ':');
  }
  text = partTrim(text);
  if (partEndsWith(text, "]") && partConsume(&text, "["))
    --text.length;
  PART_VECTOR(PartDatum) items = {0};
  double number = 0;
  for (MlirStringRef rest = text; rest.length;) {
    if (!partParseDouble(partTrim(partSplit(&rest, ',')), &number)) {
      PartDatum dtype = dtypeDatum(partDtypeFromMlirName(text));
      return dtype.kind ? dtype : (PartDatum){PartDatumText, .text = text};
    }
    PART_PUSH(subject->arena, &items, partNumberDatum(number));
  }
  return (PartDatum){PartDatumList, .items = items.items, .count = items.count};
}

static PartDatum readAttribute(const PartSubject *subject,
                               MlirAttribute attribute) {
  if (!attribute.ptr)
    return (PartDatum){.kind = PartDatumNone};
  if (mlirAttributeIsAUnit(attribute) || mlirAttributeIsABool(attribute))
    return partNumberDatum(mlirAttributeIsAUnit(attribute) ||
                           mlirBoolAttrGetValue(attribute));
  if (mlirAttributeIsAFloat(attribute))
    return partNumberDatum(mlirFloatAttrGetValueDouble(attribute));
  if (partStringValue(attribute).data)
    return (PartDatum){PartDatumText, .text = partStringValue(attribute)};
  PartText text = {.arena = subject->arena};
  if (!mlirAttributeIsAElements(attribute) ||
      mlirElementsAttrGetNumElements(attribute) <= PartMaxRank)
    mlirAttributePrint(attribute, partTextCallback, &text);
  MlirStringRef printed = partTextRef(&text);
  double number = 0;
  if (mlirAttributeIsAInteger(attribute) &&
      partParseDouble(partTrim(partSplit(&printed, ':')), &number))
    return partNumberDatum(number);
  PartDatum datum =
      text.length ? readPrinted(subject, partTextRef(&text)) : (PartDatum){0};
  if (datum.count != 1 || !mlirAttributeIsAElements(attribute))
    return datum;
  PartDatum splat = datum.items[0], *items = NULL;
  datum = listOf(subject, (size_t)mlirElementsAttrGetNumElements(attribute),
                 &items);
  for (size_t i = 0; i < datum.count; ++i)
    items[i] = splat;
  return datum;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by DeepestList.
static PartDatum readValue(const PartSubject *subject, MlirValue value,
                           int depth) {
  const PartType *type = partTypeOf(subject->torch, value);
  MlirOperation list = partListOp(value), source = partDefiningOp(value);
  PartDatum datum = {0}, *items = NULL;
  if (partIsNone(value))
    return (PartDatum){.kind = PartDatumNone};
  if (partIsTensor(type) || mlirTypeIsAShaped(type->type))
    return (PartDatum){PartDatumTensor, .tensor = value};
  if (partConstantNumber(value, &datum.number))
    return partNumberDatum(datum.number);
  if (partConstantString(value).data)
    return (PartDatum){PartDatumText, .text = partConstantString(value)};
  if (partOpIs(source, "arith.constant"))
    return readAttribute(subject, partGetAttribute(source, "value"));
  if (partOpIs(source, "tosa.const_shape"))
    return readAttribute(subject, partGetAttribute(source, "values"));
  if (!list.ptr || depth == DeepestList)
    return (PartDatum){.kind = type->kind == PartTypeInt ? PartDatumDynamic
                                                         : PartDatumUnknown};
  datum = listOf(subject, (size_t)mlirOperationGetNumOperands(list), &items);
  for (size_t i = 0; i < datum.count; ++i)
    items[i] = readValue(subject, partOperand(list, (intptr_t)i), depth + 1);
  return datum;
}

static PartDatum readAll(const PartSubject *subject, MlirOperation op,
                         bool areResults) {
  PartDatum *items = NULL;
  PartDatum all = listOf(subject,
                         (size_t)(areResults ? mlirOperationGetNumResults(op)
                                             : mlirOperationGetNumOperands(op)),
                         &items);
  for (size_t i = 0; i < all.count; ++i)
    items[i] = readValue(
        subject, (areResults ? partResult : partOperand)(op, (intptr_t)i), 0);
  return all;
}

// The results of a split are what its list is unpacked to.
static PartDatum readResults(const PartSubject *subject) {
  MlirOperation reader = partSoleReader(subject->torch, subject->op);
  bool isUnpacked = partOpIs(reader, "torch.prim.ListUnpack");
  return readAll(subject, isUnpacked ? reader : subject->op, true);
}

// PyTorch's shorthands

// Spells out the shorthands of a window, such as one number for all axes.
static PartDatum spellOutWindow(const PartSubject *subject, MlirStringRef name,
                                PartDatum list) {
  PartCall call = partCallOf(subject->torch, subject->op);
  PartInts weight =
      partShapeOf(partTypeOf(call.torch, partGiven(&call, "weight")));
  PartWindow w = weight.count ? partReadConv(&call, &weight).window
                              : partReadPool(&call).window;
  PartInts given = partGivenIntsFor(&call, partCopy(subject->arena, name),
                                    w.kernel.count, 0, 0);
  if (partEquals(name, "stride"))
    given = w.stride;
  if (list.kind != PartDatumList || PART_FAILED(&call))
    return list;
  PartDatum *items = NULL, all = listOf(subject, (size_t)given.count, &items);
  for (int i = 0; i < given.count; ++i)
    items[i] = partNumberDatum((double)given.items[i]);
  return all;
}

static PartDatum markDims(const PartSubject *subject, PartDatum dims) {
  MlirOperation op = subject->op, list = partListOp(partOperand(op, 0));
  MlirValue tensor = partOperand(list.ptr ? list : op, 0);
  if (partOpIsOneOf(subject->torch, op,
                    "aten.unsqueeze.default aten.stack.default"))
    tensor = partResult(op, 0);
  int rank = partTypeOf(subject->torch, tensor)->rank;
  dims.dimOfRank = rank > 0 ? rank : 0;
  PartDatum *items = (PartDatum *)dims.items;
  for (size_t i = 0; i < dims.count; ++i)
    items[i].dimOfRank = dims.dimOfRank;
  return dims;
}

static MlirValue operandNamed(const PartSubject *subject, const char *name) {
  MlirAttribute names = partGetAttribute(subject->op, PART_ATTR_OPERAND_NAMES);
  for (intptr_t i = 0; names.ptr && mlirAttributeIsAArray(names) &&
                       i < mlirArrayAttrGetNumElements(names);
       ++i)
    if (partEquals(partStringValue(mlirArrayAttrGetElement(names, i)), name))
      return partOperand(subject->op, i);
  return partArgument(subject->torch, subject->op, name);
}

PartDatum partDatumNamed(const PartSubject *subject, MlirStringRef name) {
  const char *key = partCopy(subject->arena, name);
  MlirValue operand = operandNamed(subject, key);
  PartDatum datum = {0};
  if (operand.ptr)
    datum = readValue(subject, operand, 0);
  else if (partEquals(name, "operands"))
    return readAll(subject, subject->op, false);
  else if (partEquals(name, "results"))
    return readResults(subject);
  else if (partEquals(name, "result"))
    return readResults(subject).items[0];
  else if (!partOpInfo(subject->torch, subject->op)->isTorch)
    datum = readAttribute(subject, partGetAttribute(subject->op, key));
  if (partIsOneOf(name, "dim dims dim0 dim1 dim2 start_dim end_dim axis"))
    return markDims(subject, datum);
  if (partIsOneOf(name, "kernel_size stride padding dilation output_padding"))
    return spellOutWindow(subject, name, datum);
  int64_t code = 0;
  return partEndsWith(name, "dtype") && partConstantInt(operand, &code)
             ? dtypeDatum(partDtypeFromScalarType(code))
             : datum;
}

// Properties

static PartDatum sizeDatum(int64_t size, unsigned factor) {
  return size < 0 ? (PartDatum){.kind = PartDatumDynamic}
                  : partNumberDatum((double)size * factor);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by DeepestList.
PartDatum partPropertyOf(const PartSubject *subject, const PartDatum *datum,
                         PartProperty property) {
  static const PartType Scalar = {.elements = 1};
  PartDatum *items = NULL, list;
  if (datum->kind == PartDatumList) {
    list = listOf(subject, datum->count, &items);
    list.isPerTensor = true;
    for (size_t i = 0; i < datum->count; ++i)
      items[i] = partPropertyOf(subject, &datum->items[i], property);
    return list;
  }
  // A number in the place of a tensor is a constant of rank zero.
  bool isTensor = datum->kind == PartDatumTensor;
  if (property == PartPropertyConstant)
    return partNumberDatum(isTensor
                               ? partIsWeight(subject->torch, datum->tensor)
                               : datum->kind > PartDatumDynamic);
  if (!isTensor && datum->kind != PartDatumNumber)
    return (PartDatum){0};
  const PartType *type =
      isTensor ? partTypeOf(subject->torch, datum->tensor) : &Scalar;
  PartDtype dtype = partSeenDtype(subject, datum->tensor);
  if (property == PartPropertyDtype)
    return dtypeDatum(dtype);
  if (property == PartPropertyRank || type->rank < 0)
    return sizeDatum(type->rank, 1);
  if (property != PartPropertyShape)
    return sizeDatum(type->elements, property == PartPropertyBytes
                                         ? partDtypeInfo(dtype)->bytes
                                         : 1);
  list = listOf(subject, (size_t)type->rank, &items);
  for (int i = 0; i < type->rank; ++i)
    items[i] = sizeDatum(type->sizes[i], 1);
  return list;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by the length of a condition.
void partDescribeDatum(const PartSubject *subject, const PartDatum *datum,
                       PartText *out) {
  static const char *const Words[] = {"not known", "dynamic", "None"};
  enum { MostShown = 8 };
  if (datum->kind < PartDatumNumber)
    partTextAppend(out, partRef(Words[datum->kind]));
  else if (datum->kind == PartDatumText)
    partTextAppend(out, datum->text);
  else if (datum->kind == PartDatumTensor)
    mlirTypePrint(mlirValueGetType(datum->tensor), partTextCallback, out);
  else if (datum->kind == PartDatumNumber && datum->number > -1e15 &&
           datum->number < 1e15 &&
           datum->number == (double)(int64_t)datum->number)
    partTextPrintf(out, "%.0f", datum->number);
  else if (datum->kind == PartDatumNumber)
    partTextPrintf(out, "%s", partDoubleText(subject->arena, datum->number));
  if (datum->kind != PartDatumList)
    return;
  partTextPrintf(out, "[");
  for (size_t i = 0; i < datum->count && i < MostShown; ++i) {
    partTextPrintf(out, "%s", i ? ", " : "");
    partDescribeDatum(subject, &datum->items[i], out);
  }
  partTextPrintf(out, "%s]", datum->count > MostShown ? ", ..." : "");
}
