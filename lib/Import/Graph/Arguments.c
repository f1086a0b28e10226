#include "Import/Graph/Arguments.h"

#include "Import/Alias/Alias.h"
#include "Import/Graph/Node.h"

#include <inttypes.h>

// The archive numbers these in its own way; operands hold c10's numbers.
static int64_t fromArchiveCode(MlirStringRef kind, int64_t code) {
  static const int Layouts[] = {-1, 1, 2, 4, 5, 6, 3, 0};
  static const int MemoryFormats[] = {-1, 0, 2, 3, 1};
  if (partEquals(kind, "as_layout"))
    return (uint64_t)code < PART_COUNT(Layouts) ? Layouts[code] : -1;
  if (partEquals(kind, "as_memory_format"))
    return (uint64_t)code < PART_COUNT(MemoryFormats) ? MemoryFormats[code]
                                                      : -1;
  return partDtypeInfo(partDtypeFromArchiveCode(code))->scalarType;
}

static MlirValue buildDevice(PartBuilder *builder, const PartJson *device) {
  MlirStringRef name = partJsonText(partJsonGet(device, "type"));
  int64_t index = 0;
  if (!name.length)
    return (MlirValue){0};
  if (partJsonInteger(partJsonGet(device, "index"), &index))
    name = partRef(partFormat(&builder->torch->arena, "%.*s:%" PRId64,
                              PART_SLICE(name), index));
  return partBuildDevice(builder, name);
}

// The dialect has no constant for one.
static MlirValue buildComplex(PartBuilder *builder, const PartJson *number) {
  double real = 0, imaginary = 0;
  if (!partJsonReal(partJsonGet(number, "real"), &real) ||
      !partJsonReal(partJsonGet(number, "imag"), &imaginary))
    return (MlirValue){0};
  MlirValue first = partBuildFloat(builder, real);
  return PART_BUILD(builder, "aten.Complex.float_float",
                    partTypeFromText(builder->torch, "!torch.number"), first,
                    partBuildFloat(builder, imaginary));
}

// Null if `choice` is not a constant that makes sense.
static MlirValue buildConstant(PartBuilder *builder, const PartJson *choice,
                               bool wantsFloat) {
  if (partStartsWith(partJsonKey(choice), "as_sym_"))
    choice = partJsonChoice(choice);
  MlirStringRef kind = partJsonKey(choice);
  int64_t integer = 0;
  double real = 0;
  bool isInteger = partJsonInteger(choice, &integer);
  if (partEquals(kind, "as_int") && isInteger && !wantsFloat)
    return partBuildInt(builder, integer);
  if (partEquals(kind, "as_none"))
    return partBuildNone(builder);
  if ((partEquals(kind, "as_float") ||
       (partEquals(kind, "as_int") && isInteger) ||
       partIsHugeInteger(choice)) &&
      partJsonReal(choice, &real))
    return partBuildFloat(builder, real);
  // To Python, a bool is an int.
  if (partIsOneOf(kind, "as_bool as_int") && partJsonIs(choice, PartJsonBool))
    return partBuildBool(builder, partJsonIsTrue(choice));
  if (partIsOneOf(kind, "as_string as_operator") &&
      partJsonIs(choice, PartJsonString))
    return partBuildString(builder, partJsonText(choice));
  if (partIsOneOf(kind, "as_scalar_type as_layout as_memory_format") &&
      isInteger && fromArchiveCode(kind, integer) >= 0)
    return partBuildInt(builder, fromArchiveCode(kind, integer));
  if (partEquals(kind, "as_device"))
    return buildDevice(builder, choice);
  return partEquals(kind, "as_complex") ? buildComplex(builder, choice)
                                        : (MlirValue){0};
}

static MlirValue importItem(PartScope *scope, const PartJson *choice,
                            bool wantsFloat) {
  if (partReferenceName(choice).length)
    return partSlotRead(scope, partScopeFind(scope, choice));
  MlirValue value = buildConstant(scope->builder, choice, wantsFloat);
  if (!value.ptr)
    partImportFail(scope->importer,
                   "an argument of the kind '%.*s' is malformed, or is not one "
                   "that this release reads",
                   PART_SLICE(partJsonKey(choice)));
  return value;
}

// The archive's tag follows the values, so the schema knows better.
static const char *itemTypeOf(const PartJson *choice, MlirStringRef type) {
  static const struct {
    const char *schemaTypes, *tags, *item;
  } Items[] = {
      {"int[] int[]?", "as_ints as_sym_ints", "int"},
      {"Tensor[] Tensor[]?", "as_tensors", "vtensor"},
      {"Tensor?[]", "as_optional_tensors", "optional<vtensor>"},
      {"float[] float[]?", "as_floats as_sym_floats", "float"},
      {"bool[] bool[]?", "as_bools as_sym_bools", "bool"},
      {"str[] str[]?", "as_strings", "str"},
  };
  for (size_t i = 0; i < PART_COUNT(Items); ++i)
    if (partIsOneOf(type, Items[i].schemaTypes))
      return Items[i].item;
  for (size_t i = 0; i < PART_COUNT(Items); ++i)
    if (partIsOneOf(partJsonKey(choice), Items[i].tags))
      return Items[i].item;
  return NULL;
}

// A list of lists, which only custom ops take.
static MlirValue importRows(PartScope *scope, const PartJson *rows) {
  PartArena *arena = scope->importer->arena;
  const char *tag = "as_tensor", *item = "vtensor";
  if (!partJsonKeyIs(rows, "as_nested_tensors")) {
    tag = partJsonKeyIs(rows, "as_int_lists") ? "as_int" : "as_float";
    item = tag + strlen("as_");
  }
  PartValues lists = {0};
  PART_FOR_JSON(row, rows) {
    PartValues values = {0};
    PART_FOR_JSON(cell, row) {
      PartJson single = *cell;
      single.key = tag;
      single.keyLength = (uint32_t)strlen(tag);
      PART_PUSH(arena, &values, importItem(scope, &single, false));
      if (!PART_LAST(&values).ptr)
        return (MlirValue){0};
    }
    PART_PUSH(arena, &lists,
              partBuildList(scope->builder, item, values.count, values.items));
  }
  return partBuildList(scope->builder, partFormat(arena, "list<%s>", item),
                       lists.count, lists.items);
}

MlirValue partImportArgument(PartScope *scope, const PartJson *argument,
                             MlirStringRef type) {
  const PartJson *choice = partJsonChoice(argument);
  bool wantsFloat = partStartsWith(type, "float");
  if (partJsonKeyIs(choice, "as_tensor") || partJsonKeyIs(choice, "as_none"))
    return importItem(scope, choice, false);
  if (partJsonKeyIs(choice, "as_optional_tensor"))
    return importItem(scope, partJsonChoice(choice), false);
  if (!partJsonIs(choice, PartJsonArray) && !partContains(type, partRef("[")))
    return importItem(scope, choice, wantsFloat);
  if (partIsOneOf(partJsonKey(choice),
                  "as_int_lists as_float_lists as_nested_tensors"))
    return importRows(scope, choice);
  const char *itemType = itemTypeOf(choice, type);
  if (!itemType)
    return importItem(scope, choice, wantsFloat);
  PartReferences items = {0};
  if (!partFlattenArgument(scope->importer, argument, &items))
    return (MlirValue){0};
  MlirValue *values = PART_NEW(scope->importer->arena, MlirValue, items.count);
  for (size_t i = 0; i < items.count; ++i) {
    values[i] = importItem(scope, items.items[i], wantsFloat);
    if (!values[i].ptr)
      return values[i];
  }
  return partBuildList(scope->builder, itemType, items.count, values);
}

bool partScopeSlots(PartScope *scope, const PartJson *argument,
                    PartSlots *out) {
  PartArena *arena = scope->importer->arena;
  PartReferences items = {0};
  if (!partFlattenArgument(scope->importer, argument, &items))
    return false;
  for (size_t i = 0; i < items.count; ++i) {
    PartSlot *slot = NULL;
    if (partReferenceName(items.items[i]).length) {
      slot = partScopeFind(scope, items.items[i]);
    } else {
      MlirValue value = importItem(scope, items.items[i], false);
      if (!value.ptr)
        return false;
      slot = PART_NEW(arena, PartSlot, 1);
      *slot = (PartSlot){.value = value, .type = mlirValueGetType(value)};
    }
    if (!slot)
      return false;
    PART_PUSH(arena, out, slot);
  }
  return true;
}
