// Builds other forms of ops, which a backend may take where it refuses the op
// itself. The functions are the callbacks of a PartRewriter.
#ifndef PART_TRANSFORMS_OPTIMIZE_EQUIVALENTS_H
#define PART_TRANSFORMS_OPTIMIZE_EQUIVALENTS_H

#include "Rewrite/Rules/Rules.h"

// These rebuild attention's softmax without the boolean ops around it.
bool partIsGuardedSoftmax(PartTorch *torch, MlirOperation op);
PART_MUST_USE bool partBuildPlainSoftmax(PartTorch *torch, MlirOperation op,
                                         PartOps *created,
                                         PartValues *replacements);

// These handle any op in the table of equivalents, which has up to three forms.
bool partHasEquivalent(PartTorch *torch, MlirOperation op);
PART_MUST_USE bool partBuildFirstEquivalent(PartTorch *torch, MlirOperation op,
                                            PartOps *created,
                                            PartValues *replacements);
PART_MUST_USE bool partBuildSecondEquivalent(PartTorch *torch, MlirOperation op,
                                             PartOps *created,
                                             PartValues *replacements);
PART_MUST_USE bool partBuildThirdEquivalent(PartTorch *torch, MlirOperation op,
                                            PartOps *created,
                                            PartValues *replacements);

// These write a convolution or a pool of volumes as those of images.
bool partIsOnVolumes(PartTorch *torch, MlirOperation op);
PART_MUST_USE bool partBuildOnImages(PartTorch *torch, MlirOperation op,
                                     PartOps *created,
                                     PartValues *replacements);

// A rule for `index.Tensor` by constants.
MlirValue partIndexAsSlices(PartRewrite *r);
// A rule that gives convolutions a small kernel or, with a `detail`, a stride
// of one. One of lines becomes one of images.
MlirValue partConvolutionInPieces(PartRewrite *r);
// A rule for convolutions of images whose filter is no constant.
MlirValue partConvolutionAsProducts(PartRewrite *r);
// A rule that gives the maximum of maxima over small windows, with a stride of
// one.
MlirValue partMaxPoolInPieces(PartRewrite *r);

#endif
