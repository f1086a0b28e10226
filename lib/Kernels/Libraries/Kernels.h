// The kernels of ExecuTorch's libraries.
#ifndef PART_KERNELS_LIBRARIES_KERNELS_H
#define PART_KERNELS_LIBRARIES_KERNELS_H

#include "Torch/Ops/Table.h"

// Over which operand a kernel may write its first result.
typedef enum PartReuse {
  PartReuseNone,
  PartReuseFirst,
  PartReuseAny, // of the result's sizes
} PartReuse;

typedef enum PartKernelFlag {
  // If it gives as many elements as it takes, they are the same bytes.
  PartKernelReshapes = 1 << 0,
  PartKernelAccumulates = 1 << 1, // in the dtype of its result
  PartKernelSameFloats = 1 << 2,  // its float operands have one dtype
  PartKernelInt64Index = 1 << 3,  // `index` must be int64
  PartKernelGivesNumber = 1 << 4, // not an out variant
  PartKernelReadsSizes = 1 << 5,  // and no element
  PartKernelPromotes = 1 << 6,    // it is elementwise, with several operands
} PartKernelFlag;

typedef struct PartKernel {
  const char *name; // such as aten::add.out
  unsigned dtypes;  // that its first operand may have
  PartReuse reuse;
  unsigned flags;
} PartKernel;

// The kernel for this kind of op, or null. A custom op is taken to have one,
// NAMESPACE::NAME.out, that is linked by its user.
const PartKernel *partKernelOf(PartTorch *torch, MlirOperation op);

// Null if `op` can be a call of its kernel as it stands; otherwise why not.
const char *partKernelProblem(PartTorch *torch, MlirOperation op);

// Which of ExecuTorch's libraries has the kernel of this name: "portable",
// "optimized", "quantized", or "custom" for one that its user links. Null for
// one that is part of the runtime itself.
const char *partKernelLibrary(const char *name);

// Whether one of a tensor's static sizes is zero.
bool partIsAlwaysEmpty(const PartType *type);

// Whether there is a kernel that casts from and to `dtype`.
bool partKernelCasts(PartDtype dtype);

// Gives `visit` the short name of each op that gives a tensor and has a kernel.
void partListKernels(void (*visit)(const char *name));

#endif
