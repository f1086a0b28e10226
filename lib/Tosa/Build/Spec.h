// Reads TOSA specification strings, such as TOSA-1.0+INT+int16+u55.
#ifndef PART_TOSA_BUILD_SPEC_H
#define PART_TOSA_BUILD_SPEC_H

#include "Support/IR.h"

typedef enum PartTosaFeature {
  PartTosaInt = 1 << 0,
  PartTosaFloat = 1 << 1,
  PartTosaLevel8k = 1 << 2,
  PartTosaU55 = 1 << 3,
  PartTosaInt16 = 1 << 4,
  PartTosaInt4 = 1 << 5,
  PartTosaVariable = 1 << 6,
  PartTosaControlFlow = 1 << 7,
  PartTosaBFloat16 = 1 << 8,
  PartTosaFloat8E4M3 = 1 << 9,
  PartTosaFloat8E5M2 = 1 << 10,
  PartTosaFft = 1 << 11,
  PartTosaShape = 1 << 12,
  PartTosaInt64 = 1 << 13,
  PartTosaRandom = 1 << 14,
  PartTosaMxfp = 1 << 15,
  PartTosaBlockScale = 1 << 16,
  PartTosaDoubleRound = 1 << 18,
  PartTosaInexactRound = 1 << 19,
  PartTosaDynamic = 1 << 20,
  // No spec's text names this. It marks an Ethos-U, so ops are shaped for Vela.
  PartTosaEthos = 1 << 17,
} PartTosaFeature;

typedef struct PartTosaSpec {
  unsigned major, minor;
  unsigned features; // 0.80's BI is Int, and its MI is Int and Float
  const char *text;  // the one spelling that all equal specs share
} PartTosaSpec;

// Returns null, or what is wrong with `text`. Strings live in `arena`.
const char *partTosaSpecParse(PartArena *arena, MlirStringRef text,
                              PartTosaSpec *out);

// Adds what `target=` says beyond the spec. `target` may be empty.
static inline void partTosaSpecAim(PartTosaSpec *spec, MlirStringRef target) {
  spec->features |= partStartsWith(target, "ethos-") ? PartTosaEthos : 0;
  if (spec->features & (PartTosaEthos | PartTosaU55))
    spec->features |= PartTosaDoubleRound;
}

// Returns whether the spec has all of `features`.
static inline bool partTosaHas(const PartTosaSpec *spec, unsigned features) {
  return (spec->features & features) == features;
}

// Returns the spec that the `tosa.target_env` around `op` says, or null.
const char *partTosaSpecAround(PartArena *arena, MlirOperation op);

// Returns the text of the #tosa.target_env attribute for `spec`.
const char *partTosaTargetEnv(PartArena *arena, const PartTosaSpec *spec);

#endif
