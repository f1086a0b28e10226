// Every kind of convolution is `convolution` on a batch.
#include "Rewrite/Rules/Rules.h"

// A list of one item stands for that item on every axis.
static MlirValue perAxis(PartRewrite *r, const char *name, int count) {
  MlirOperation list = partListOp(partGiven(&r->call, name));
  if (!list.ptr || mlirOperationGetNumOperands(list) == count)
    return partGiven(&r->call, name);
  PartInts values = partGivenIntsFor(&r->call, name, count, 0, 0);
  return partAtenInts(r, &values);
}

static MlirValue convolve(PartRewrite *r, MlirValue input, MlirValue padding) {
  MlirValue weight = partGiven(&r->call, "weight");
  int spatial = partAtenRank(r, weight) - 2;
  if (!partRewriteNeeds(r, spatial > 0))
    return (MlirValue){0};
  bool isTransposed = r->detail, isBatched = r->result->rank == spatial + 2;
  MlirValue extra = isTransposed
                        ? perAxis(r, "output_padding", spatial)
                        : partAtenInts(r, &(PartInts){.count = spatial});
  // Only the type of the result is taken from these sizes.
  PartExtents shape = partExtentsOf(r, partResult(r->op, 0));
  if (!isBatched) {
    input = partAtenUnsqueeze(r, input, 0);
    partExtentsInsert(r, &shape, 0, partKnown(1));
  }
  MlirValue value = PART_ATEN(
      r, "aten.convolution.default",
      partExtentsType(r, &shape, r->result->dtype), input, weight,
      partGiven(&r->call, "bias"), perAxis(r, "stride", spatial), padding,
      perAxis(r, "dilation", spatial), partAtenBool(r, isTransposed), extra,
      partGiven(&r->call, "groups"));
  return partAtenSqueeze(r, value, isBatched ? 0 : partDimBit(0));
}

static int spatialRank(PartRewrite *r) {
  int rank = partAtenRank(r, partGiven(&r->call, "weight")) - 2;
  return partRewriteNeeds(r, rank >= 1 && rank <= 3) ? rank : 1;
}

static MlirValue convolution(PartRewrite *r) {
  return convolve(r, r->self, perAxis(r, "padding", spatialRank(r)));
}

// "same" pads one more at the end where the total is odd.
static MlirValue convolutionWithMode(PartRewrite *r) {
  MlirStringRef mode = partConstantString(partGiven(&r->call, "padding"));
  PartInts padding = {.count = spatialRank(r)};
  PartInts dilation =
      partGivenIntsFor(&r->call, "dilation", padding.count, 1, 1);
  PartExtents odd = {0};
  partRewriteNeeds(r, partIsOneOf(mode, "same valid"));
  for (int i = padding.count - 1; i >= 0 && partEquals(mode, "same"); --i) {
    int64_t kernel = partExtentKnown(
        r, partExtentAt(r, partGiven(&r->call, "weight"), i + 2));
    int64_t total = dilation.items[i] * (kernel - 1);
    padding.items[i] = total / 2;
    partExtentsAppend(r, &odd, partKnown(0));
    partExtentsAppend(r, &odd, partKnown(total % 2));
  }
  return convolve(r, partAtenPad(r, r->self, &odd, (MlirValue){0}),
                  partAtenInts(r, &padding));
}

const PartRule partConvolutionRules[] = {
    {"conv1d conv2d conv3d", convolution, NULL},
    {"conv1d.padding conv2d.padding conv3d.padding _convolution_mode",
     convolutionWithMode, NULL},
    {"conv_transpose1d conv_transpose2d.input conv_transpose3d.input",
     convolution, "transposed"},
    {"_convolution _convolution.deprecated", partRuleOverload,
     "aten.convolution.default"},
    {0},
};
