// From a module to the planned methods of an ExecuTorch program.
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

// Readies `functions`, which are in `module`, to become methods. The caller
// closes `pte`, which must not move.
void partPteOpen(PartPte *pte, MlirOperation module, const PartOps *functions);
void partPteClose(PartPte *pte);

// The function's own name, except that `main` is named `forward`.
MlirStringRef partPteMethodName(const PartPte *pte, MlirOperation function);

// The methods of one program, for some of those functions, whose callees must
// be compiled by now. On failure there are none, and
// `source.failure` says why. Only one program of `pte` may have states.
PartMethods partPtePlan(PartPte *pte, const PartOps *functions);

// Gives `write` the program whose methods are `functions`, some of those that
// were readied. On failure emits an error, and has written nothing.
PART_MUST_USE bool partPteWrite(PartPte *pte, const PartOps *functions,
                                MlirStringCallback write, void *userData);

#endif
