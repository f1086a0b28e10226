// Turns a module into the planned methods of an ExecuTorch program.
#ifndef PART_PTE_PTE_H
#define PART_PTE_PTE_H

#include "Kernels/Substitutes.h"
#include "Pte/Emit/Emitter.h"
#include "Pte/Write.h"

typedef struct PartPte {
  PartTorch torch;
  MlirOperation copy;   // of the module, which is left as it is
  PartStringMap copies; // of its functions, by name
  PartPteSource source;
} PartPte;

// Readies `functions`, which are in `module`, to become methods. Call
// partNeedTorchDialect first. The caller closes `pte`, which must not move.
void partPteOpen(PartPte *pte, MlirOperation module, const PartOps *functions);
void partPteClose(PartPte *pte);

// Returns `forward` for a partition, and for `main` unless that name is taken.
// Any other function keeps its own name.
MlirStringRef partPteMethodName(const PartPte *pte, MlirOperation function);

// Plans one program's methods for some of the readied functions, whose callees
// must be compiled by now. On failure it returns none, and `source.failure`
// says why. Only one program of `pte` may have states.
PartMethods partPtePlan(PartPte *pte, const PartOps *functions);

// Passes to `write` the program whose methods are `functions`, which must have
// been readied. On failure it emits an error and writes nothing.
PART_MUST_USE bool partPteWrite(PartPte *pte, const PartOps *functions,
                                MlirStringCallback write, void *userData);

#endif
