// The grammar of torch's types. They stay opaque, so two are equal only if
// their text is, and each must be reduced to one spelling as it is read.
#include "Torch/Dialect/Dialect.h"

#include "Torch/Dialect/Torch.h"

#include <ctype.h>

enum { MaxTypeNesting = 64 };

typedef struct Speller {
  MlirStringRef rest;
  MlirStringCallback write;
  void *userData;
} Speller;

static void emit(Speller *speller, const char *text) {
  speller->write(partRef(text), speller->userData);
}

static bool skip(Speller *speller, const char *token) {
  speller->rest = partTrim(speller->rest);
  return partConsume(&speller->rest, token);
}

static bool copy(Speller *speller, const char *token) {
  bool found = skip(speller, token);
  if (found)
    emit(speller, token);
  return found;
}

static MlirStringRef copyWord(Speller *speller) {
  MlirStringRef word = speller->rest = partTrim(speller->rest);
  word.length = 0;
  while (word.length < speller->rest.length &&
         (isalnum((unsigned char)word.data[word.length]) ||
          word.data[word.length] == '.' || word.data[word.length] == '_'))
    ++word.length;
  speller->rest.data += word.length;
  speller->rest.length -= word.length;
  speller->write(word, speller->userData);
  return word;
}

// Copies everything up to the last `>`, which closes the outermost type.
static void copyRemainder(Speller *speller) {
  MlirStringRef inside = partTrim(speller->rest);
  inside.length -= partEndsWith(inside, ">");
  speller->write(partTrim(inside), speller->userData);
  speller->rest = partRef(partEndsWith(speller->rest, ">") ? ">" : "");
}

static const char *spellSizes(Speller *speller) {
  if (copy(speller, "*"))
    return NULL;
  if (!copy(speller, "["))
    return "expected sizes such as [2,?], or * for an unknown rank";
  if (copy(speller, "]"))
    return NULL;
  do {
    int64_t size = 0;
    if (!copy(speller, "?") && !partParseInt(copyWord(speller), &size))
      return "a size must be ? or a number that is not negative";
  } while (copy(speller, ","));
  return copy(speller, "]") ? NULL : "expected ] after the sizes";
}

static bool isElementType(MlirStringRef word) {
  MlirStringRef width = word;
  int64_t bits = 0;
  if (partConsume(&width, "si") || partConsume(&width, "ui") ||
      partConsume(&width, "i"))
    return partParseInt(width, &bits);
  return partDtypeFromMlirName(word) != PartDtypeOther ||
         partIsOneOf(word, "f4E2M1FN f8E4M3 f8E4M3B11FNUZ");
}

static const char *spellDtype(Speller *speller) {
  static const char *const Unknown =
      "expected a dtype such as f32, si64, i1 or unk";
  if (copy(speller, "!torch."))
    return partIsOneOf(copyWord(speller), "qint8 quint8 qint16 qint32 str")
               ? NULL
               : Unknown;
  MlirStringRef word = copyWord(speller);
  if (!partEquals(word, "complex"))
    return isElementType(word) ? NULL : Unknown;
  bool isValid = copy(speller, "<") && isElementType(copyWord(speller)) &&
                 copy(speller, ">");
  return isValid ? NULL : Unknown;
}

static const char *spellTensor(Speller *speller) {
  const char *problem = spellSizes(speller);
  if (problem)
    return problem;
  problem = copy(speller, ",") ? spellDtype(speller)
                               : "expected a dtype after the sizes";
  if (problem || !copy(speller, ","))
    return problem;
  if (!copy(speller, "#sparse_tensor."))
    return "expected a sparse encoding after the dtype";
  copyRemainder(speller);
  return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MaxTypeNesting.
static const char *spellType(Speller *speller, int depth) {
  if (depth > MaxTypeNesting)
    return "types are nested more than 64 deep";
  skip(speller, "!torch.");
  MlirStringRef name = copyWord(speller);
  const char *problem = NULL;
  if (partEquals(name, "vtensor") || partEquals(name, "tensor")) {
    // Nothing is known of such a tensor, and torch-mlir prints it bare.
    if (skip(speller, "<*,unk>") || !copy(speller, "<"))
      return NULL;
    problem = spellTensor(speller);
  } else if (partIsOneOf(name, "list optional tuple union dict")) {
    if (!copy(speller, "<"))
      return "expected < and the contained types";
    if (copy(speller, ">"))
      return NULL;
    while (!(problem = spellType(speller, depth + 1)) && copy(speller, ","))
      emit(speller, " ");
  } else if (partEquals(name, "nn.Module") && copy(speller, "<")) {
    copyRemainder(speller);
  } else {
    return partIsOneOf(name,
                       "int float bool none str number any Device "
                       "Generator LinearParams qint8 quint8 qint16 qint32")
               ? NULL
               : "the torch dialect has no type of this name";
  }
  return problem || copy(speller, ">") ? problem : "expected >";
}

const char *partSpellTorchType(MlirStringRef text, MlirStringCallback write,
                               void *userData) {
  Speller speller = {text, write, userData};
  const char *problem = spellType(&speller, 0);
  return problem || !partTrim(speller.rest).length
             ? problem
             : "unexpected text after the type";
}

MlirType partOtherTensorKind(MlirType type) {
  PartArena arena = {0};
  MlirStringRef text = partRef(partTypeText(&arena, type));
  const char *kind = NULL;
  if (partConsume(&text, "!torch.vtensor"))
    kind = "tensor";
  else if (partConsume(&text, "!torch.tensor"))
    kind = "vtensor";
  MlirType other = {0};
  if (kind)
    other = mlirTypeParseGet(
        mlirTypeGetContext(type),
        partRef(partFormat(&arena, "!torch.%s%s", kind, text.data)));
  partArenaRelease(&arena);
  return other;
}
