// Describes the kernels of ExecuTorch's libraries.
#ifndef PART_KERNELS_LIBRARIES_KERNELS_H
#define PART_KERNELS_LIBRARIES_KERNELS_H

#include "Torch/Ops/Table.h"

// This says which operand a kernel may overwrite with its first result.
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

// Returns the kernel for this kind of op, or null. A custom op is taken to have
// one, NAMESPACE::NAME.out, that its user links.
const PartKernel *partKernelOf(PartTorch *torch, MlirOperation op);

// Returns why `op` cannot be a call of its kernel as it stands, or null.
const char *partKernelProblem(PartTorch *torch, MlirOperation op);

// Returns which of ExecuTorch's libraries has the kernel of this name:
// "portable", "optimized", "quantized", or "custom" for one that its user
// links. Returns null for one that is part of the runtime itself.
const char *partKernelLibrary(const char *name);

// Returns whether one of a tensor's static sizes is zero.
bool partIsAlwaysEmpty(const PartType *type);

// Returns whether `rows` are whole slices of `state` along `dim`, one for each
// item of `index`, which ExecuTorch can copy in place.
bool partWritesRowsOfState(PartTorch *torch, MlirValue state, int dim,
                           MlirValue index, MlirValue rows);

// Returns whether there is a kernel that casts from and to `dtype`.
bool partKernelCasts(PartDtype dtype);

// Gives `visit` each row's list of the ops that give a tensor.
void partListKernels(void (*visit)(const char *ops));

#endif
