// What ATen's elementwise ops give for one element.
#ifndef PART_TRANSFORMS_OPTIMIZE_POINTWISE_H
#define PART_TRANSFORMS_OPTIMIZE_POINTWISE_H

#include "Support/Text.h"

// Holds every int64 and every double.
typedef long double PartNumber;

typedef struct PartPointwise {
  const char *names; // with neither namespace nor overload
  PartNumber (*unary)(PartNumber x);
  PartNumber (*binary)(PartNumber a, PartNumber b);
} PartPointwise;

// Null if there is none. `floor_divide` and `trunc_divide` are `div`'s modes.
const PartPointwise *partFindPointwise(MlirStringRef name);

#endif
