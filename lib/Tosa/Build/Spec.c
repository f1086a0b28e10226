#include "Tosa/Build/Spec.h"

enum { V080 = 1, V10 = 2, V11 = 4, V1 = V10 | V11 };

static const struct {
  unsigned major, minor, bit;
} Versions[] = {{0, 80, V080}, {1, 0, V10}, {1, 1, V11}};

// In the order in which a spec is printed.
static const struct {
  const char *name;
  unsigned versions, features;
  unsigned needs;        // one of these profiles
  const char *extension; // MLIR's name for it, if it has one
} Tokens[] = {
    {"BI", V080, PartTosaInt, 0, NULL},
    {"MI", V080, PartTosaInt | PartTosaFloat, 0, NULL},
    {"INT", V1, PartTosaInt, 0, NULL},
    {"FP", V1, PartTosaFloat, 0, NULL},
    {"int16", V1, PartTosaInt16, PartTosaInt, "int16"},
    {"int4", V1, PartTosaInt4, PartTosaInt, "int4"},
    {"bf16", V1, PartTosaBFloat16, PartTosaFloat, "bf16"},
    {"fp8e4m3", V1, PartTosaFloat8E4M3, PartTosaFloat, "fp8e4m3"},
    {"fp8e5m2", V1, PartTosaFloat8E5M2, PartTosaFloat, "fp8e5m2"},
    {"fft", V1, PartTosaFft, PartTosaFloat, "fft"},
    {"var", V1, PartTosaVariable, 0, "variable"},
    {"cf", V1, PartTosaControlFlow, 0, "controlflow"},
    {"doubleround", V1, PartTosaDoubleRound, PartTosaInt, "doubleround"},
    {"inexactround", V1, PartTosaInexactRound, PartTosaInt, "inexactround"},
    {"dynamic", V1, PartTosaDynamic, 0, "dynamic"},
    {"shape", V11, PartTosaShape, 0, "shape"},
    {"int64", V11, PartTosaInt64, 0, "int64"},
    {"random", V11, PartTosaRandom, PartTosaFloat, NULL},
    {"mxfp", V11, PartTosaMxfp, PartTosaFloat, "mxfp"},
    {"blockscale_ue5m3", V11, PartTosaBlockScale, PartTosaFloat, NULL},
    {"8k", V080 | V1, PartTosaLevel8k, 0, NULL},
    {"u55", V080 | V1, PartTosaU55, 0, NULL},
};

// Returns the version's bit, or zero. A patch number is read and dropped.
static unsigned parseVersion(MlirStringRef text, PartTosaSpec *out) {
  int64_t major = 0, minor = 0, patch = 0;
  if (partEndsWith(text, ".") || !partParseInt(partSplit(&text, '.'), &major) ||
      !partParseInt(partSplit(&text, '.'), &minor) ||
      (text.length && !partParseInt(text, &patch)))
    return 0;
  for (size_t i = 0; i < PART_COUNT(Versions); ++i)
    if (Versions[i].major == major && Versions[i].minor == minor) {
      *out = (PartTosaSpec){.major = (unsigned)major, .minor = (unsigned)minor};
      return Versions[i].bit;
    }
  return 0;
}

static const char *unknownToken(PartArena *arena, MlirStringRef token,
                                unsigned version) {
  PartText text = {.arena = arena};
  partTextPrintf(&text, "this version has no '%.*s', only", PART_SLICE(token));
  for (size_t i = 0; i < PART_COUNT(Tokens); ++i)
    if (Tokens[i].versions & version)
      partTextPrintf(&text, " +%s", Tokens[i].name);
  return partTextRef(&text).data;
}

// `given` has a bit for each row of Tokens.
static const char *combineTokens(PartArena *arena, unsigned given,
                                 PartTosaSpec *out) {
  PartText text = {.arena = arena};
  partTextPrintf(&text, "TOSA-%u.%u", out->major, out->minor);
  for (size_t i = 0; i < PART_COUNT(Tokens); ++i) {
    if (!(given & (1U << i)))
      continue;
    if (out->features & Tokens[i].features)
      return "it needs exactly one of +BI and +MI";
    if (Tokens[i].needs && !(out->features & Tokens[i].needs))
      return partFormat(arena, "+%s needs %s", Tokens[i].name,
                        Tokens[i].needs == PartTosaInt ? "+INT" : "+FP");
    out->features |= Tokens[i].features;
    partTextPrintf(&text, "+%s", Tokens[i].name);
  }
  if (!(out->features & (PartTosaInt | PartTosaFloat)))
    return out->major ? "it needs +INT, +FP or both" : "it needs +BI or +MI";
  out->text = partTextRef(&text).data;
  return NULL;
}

const char *partTosaSpecParse(PartArena *arena, MlirStringRef text,
                              PartTosaSpec *out) {
  if (!partConsume(&text, "TOSA-") || partEndsWith(text, "+"))
    return "a spec looks like TOSA-1.0+INT+FP";
  unsigned version = parseVersion(partSplit(&text, '+'), out), given = 0;
  if (!version)
    return "the versions are 0.80, 1.0 and 1.1";
  while (text.length) {
    MlirStringRef token = partSplit(&text, '+');
    size_t i = 0;
    while (i < PART_COUNT(Tokens) && !((Tokens[i].versions & version) &&
                                       partEquals(token, Tokens[i].name)))
      ++i;
    if (i == PART_COUNT(Tokens))
      return unknownToken(arena, token, version);
    if (given & (1U << i))
      return partFormat(arena, "+%s is given twice", Tokens[i].name);
    given |= 1U << i;
  }
  return combineTokens(arena, given, out);
}

static bool hasWord(const PartText *text, const char *word) {
  const char *at = strstr(text->data, word);
  while (at && !(strchr("[ \"", at[-1]) && strchr("],\"", at[strlen(word)])))
    at = strstr(at + 1, word);
  return at;
}

// The C API shows the attribute only as text.
const char *partTosaSpecAround(PartArena *arena, MlirOperation op) {
  while (op.ptr && !partGetAttribute(op, "tosa.target_env").ptr)
    op = mlirOperationGetParentOperation(op);
  if (!op.ptr)
    return NULL;
  PartText given = {.arena = arena}, text = {.arena = arena};
  partTextAppend(&given, partRef(" "));
  mlirAttributePrint(partGetAttribute(op, "tosa.target_env"), partTextCallback,
                     &given);
  bool isDraft = partContains(partTextRef(&given), partRef("1.1"));
  unsigned profiles = (hasWord(&given, "pro_int") ? PartTosaInt : 0) |
                      (hasWord(&given, "pro_fp") ? PartTosaFloat : 0);
  partTextPrintf(&text, "TOSA-1.%d%s%s%s", isDraft,
                 profiles & PartTosaInt ? "+INT" : "",
                 profiles & PartTosaFloat ? "+FP" : "",
                 hasWord(&given, "8k") ? "+8k" : "");
  for (size_t i = 0; i < PART_COUNT(Tokens); ++i)
    if (Tokens[i].extension && hasWord(&given, Tokens[i].extension) &&
        (Tokens[i].versions & (isDraft ? V11 : V10)) &&
        !(Tokens[i].needs & ~profiles))
      partTextPrintf(&text, "+%s", Tokens[i].name);
  return partTextRef(&text).data;
}

const char *partTosaTargetEnv(PartArena *arena, const PartTosaSpec *spec) {
  bool hasInt = partTosaHas(spec, PartTosaInt);
  bool hasFloat = partTosaHas(spec, PartTosaFloat);
  PartText text = {.arena = arena};
  partTextPrintf(&text,
                 "#tosa.target_env<specification_version = \"%s\", level = %s, "
                 "profiles = [%s%s%s], extensions = [",
                 spec->minor == 1 ? "1.1.draft" : "1.0",
                 partTosaHas(spec, PartTosaLevel8k) ? "\"8k\"" : "none",
                 hasInt ? "pro_int" : "", hasInt && hasFloat ? ", " : "",
                 hasFloat ? "pro_fp" : "");
  const char *separator = "";
  for (size_t i = 0; i < PART_COUNT(Tokens); ++i)
    if (Tokens[i].extension && partTosaHas(spec, Tokens[i].features)) {
      partTextPrintf(&text, "%s%s", separator, Tokens[i].extension);
      separator = ", ";
    }
  // MLIR 22 prints an empty list but cannot parse one. This extension stands in
  // for none: it only adds a rounding mode, which is checked apart.
  partTextPrintf(&text, "%s]>", *separator ? "" : "inexactround");
  return partTextRef(&text).data;
}
