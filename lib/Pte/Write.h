#ifndef PART_PTE_WRITE_H
#define PART_PTE_WRITE_H

#include "Pte/Model/Method.h"

// Gives `write` the program, in pieces. The methods must be planned, and their
// partitions compiled. Returns false, with nothing written, if the tables pass
// the format's 2 GiB.
PART_MUST_USE bool partWritePte(PartTorch *torch, const PartMethods *methods,
                                MlirStringCallback write, void *userData);

#endif
