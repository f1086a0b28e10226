// Holds what the options of a partition pass ask of the quantizer.
#ifndef PART_QUANTIZE_MODEL_REQUEST_H
#define PART_QUANTIZE_MODEL_REQUEST_H

#include "Partition/Job.h"

// A layer's precision is one of these too. The last two need no samples.
typedef enum PartScheme {
  PartSchemeAuto,
  PartSchemeFloat = PartSchemeAuto,
  PartSchemeInt8,
  PartSchemeInt16,
  PartSchemeDynamic,
  PartSchemeInt4,
} PartScheme;
#define PART_SCHEMES "auto int8 int16 dynamic int4"

enum { PartDefaultSqnr = 20 };

typedef struct PartQuantizeRequest {
  PartScheme scheme;
  const char *calibration; // a path, or null
  double minSqnr;
  bool isSqnrGiven;
  bool mayUseGptq, mustUseGptq;
  int64_t groupSize;
  PartStrings modulesToKeep;
} PartQuantizeRequest;

#endif
