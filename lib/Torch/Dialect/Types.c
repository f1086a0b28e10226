// Parses each distinct type once, from its text.
#include "Torch/Dialect/Torch.h"

#include <inttypes.h>
#include <stdio.h>

static const struct {
  const char *name;
  PartTypeKind kind;
} Kinds[] = {
    {"vtensor", PartTypeTensor},  {"tensor", PartTypeMutableTensor},
    {"int", PartTypeInt},         {"float", PartTypeFloat},
    {"bool", PartTypeBool},       {"number", PartTypeNumber},
    {"none", PartTypeNone},       {"list", PartTypeContainer},
    {"tuple", PartTypeContainer}, {"dict", PartTypeContainer},
};

static void setSizes(PartArena *arena, PartType *type, int rank,
                     const int64_t *sizes) {
  int64_t *copy = PART_NEW(arena, int64_t, (size_t)rank);
  int64_t elements = 1;
  for (int i = 0; i < rank; ++i) {
    copy[i] = sizes[i] < 0 ? PartDynamic : sizes[i];
    if (sizes[i] < 0 || elements == PartDynamic)
      elements = PartDynamic;
    else if (__builtin_mul_overflow(elements, sizes[i], &elements))
      elements = INT64_MAX;
  }
  type->rank = rank;
  type->sizes = copy;
  type->elements = elements;
}

// Reads `[2,?],f32>` or `*,f32>`.
static void readTensor(PartArena *arena, MlirStringRef text, PartType *type) {
  if (partConsume(&text, "[")) {
    MlirStringRef list = partSplit(&text, ']');
    int64_t sizes[PartMaxRank];
    int rank = 0;
    for (; list.length && rank < PartMaxRank; ++rank)
      if (!partParseInt(partSplit(&list, ','), &sizes[rank]))
        sizes[rank] = PartDynamic;
    if (!list.length)
      setSizes(arena, type, rank, sizes);
  }
  partSplit(&text, ',');
  if (!text.length)
    return;
  --text.length;
  // An encoding after the dtype makes the tensor sparse, and so unusual.
  type->dtype = partDtypeFromMlirName(text);
}

MlirStringRef partStorageType(PartArena *arena, MlirType shaped) {
  const char *text = partTypeText(arena, mlirShapedTypeGetElementType(shaped));
  if (!partStartsWith(partRef(text), "!quant."))
    return partRef(text);
  text = strchr(text, '<') + 1;
  bool isUnsigned = *text == 'u';
  return partRef(partFormat(arena, "%s%.*s", isUnsigned ? "ui" : "",
                            (int)strcspn(text, "<:>") - isUnsigned,
                            text + isUnsigned));
}

static void readShaped(PartArena *arena, PartType *type) {
  MlirType shaped = type->type;
  if (mlirTypeIsATensor(shaped))
    type->kind = PartTypeTensor;
  MlirStringRef element = partStorageType(arena, shaped);
  int64_t bits = 0;
  type->dtype = partDtypeFromMlirName(element);
  if ((partConsume(&element, "i") || partConsume(&element, "ui")) &&
      partParseInt(element, &bits))
    type->width = (unsigned)(bits + 7) / 8;
  if (!mlirShapedTypeHasRank(shaped) ||
      mlirShapedTypeGetRank(shaped) > PartMaxRank)
    return;
  int rank = (int)mlirShapedTypeGetRank(shaped);
  int64_t sizes[PartMaxRank];
  for (int i = 0; i < rank; ++i)
    sizes[i] = mlirShapedTypeGetDimSize(shaped, i);
  setSizes(arena, type, rank, sizes);
}

// Out of line, so that finding a known type stays a few instructions.
__attribute__((noinline)) static const PartType *learnType(PartTorch *torch,
                                                           MlirType mlirType) {
  PartArena *arena = &torch->arena;
  PartType *type = PART_NEW(arena, PartType, 1);
  partPointerMapAt(arena, &torch->typeInfos, mlirType.ptr)->pointer = type;
  *type = (PartType){
      .type = mlirType, .rank = PartUnknownRank, .elements = PartDynamic};
  if (mlirTypeIsAShaped(mlirType)) {
    readShaped(arena, type);
    return type;
  }
  MlirStringRef text = partRef(partTypeText(arena, mlirType));
  if (!partConsume(&text, "!torch."))
    return type;
  MlirStringRef name = partSplit(&text, '<');
  for (size_t i = 0; i < PART_COUNT(Kinds); ++i)
    if (partEquals(name, Kinds[i].name))
      type->kind = Kinds[i].kind;
  if (type->kind == PartTypeTensor || type->kind == PartTypeMutableTensor)
    readTensor(arena, text, type);
  return type;
}

const PartType *partTypeInfo(PartTorch *torch, MlirType type) {
  const PartType *known =
      partPointerMapGet(&torch->typeInfos, type.ptr).constant;
  return known ? known : learnType(torch, type);
}

const PartType *partTypeOf(PartTorch *torch, MlirValue value) {
  static const PartType Absent = {
      .kind = PartTypeNone, .rank = PartUnknownRank, .elements = PartDynamic};
  return value.ptr ? partTypeInfo(torch, mlirValueGetType(value)) : &Absent;
}

int64_t partTypeBytes(const PartType *type) {
  int64_t bytes = 0;
  if (type->elements == PartDynamic)
    return 0;
  return __builtin_mul_overflow(type->elements, partElementBytes(type), &bytes)
             ? INT64_MAX
             : bytes;
}

MlirType partTypeFromText(PartTorch *torch, const char *text) {
  PartMapValue *known =
      partStringMapAt(&torch->arena, &torch->typesByText, partRef(text));
  if (!known->constant)
    known->constant = mlirTypeParseGet(torch->context, partRef(text)).ptr;
  return (MlirType){known->constant};
}

MlirType partTensorType(PartTorch *torch, int rank, const int64_t *sizes,
                        PartDtype dtype) {
  enum { DigitsAndComma = 21, Frame = 48 };
  char text[(PartMaxRank * DigitsAndComma) + Frame];
  char *end = stpcpy(text, "!torch.vtensor<[");
  for (int i = 0; i < rank; ++i) {
    if (i)
      *end++ = ',';
    end += sizes[i] < 0 ? snprintf(end, DigitsAndComma, "?")
                        : snprintf(end, DigitsAndComma, "%" PRId64, sizes[i]);
  }
  stpcpy(stpcpy(stpcpy(end, "],"), partDtypeInfo(dtype)->mlirName), ">");
  return partTypeFromText(torch, text);
}
