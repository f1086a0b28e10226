// The rows of each family of ops. Each array ends with a row of zeros.
#ifndef PART_TOSA_OPS_FAMILIES_H
#define PART_TOSA_OPS_FAMILIES_H

#include "Tosa/Lowering.h"

extern const PartTosaRow partActivationRows[], partArithmeticRows[],
    partComparisonRows[], partControlFlowRows[], partConvolutionRows[],
    partCreationRows[], partIndexingRows[], partMatMulRows[], partSlicingRows[],
    partNormalizationRows[], partPoolingRows[], partReductionRows[],
    partResizeRows[], partTranscendentalRows[], partViewRows[];

#endif
