// What Vela, Arm's compiler for Ethos-U, stops on. `vela
// --supported-ops-report` lists more limits, which Vela 5.1 or the builder
// meets by splitting the op.
#include "Tosa/Build/Constants.h"

#include <inttypes.h>

enum {
  MostChannels = 1 << 16,
  MostClasses = 127,
  PaddedPool = 8,
  MostUpscale = 8
};

static const char U55Lacks[] =
    "tosa.bitwise_and tosa.bitwise_or tosa.bitwise_xor tosa.bitwise_not "
    "tosa.intdiv tosa.logical_and "
    "tosa.logical_or tosa.logical_xor tosa.logical_not "
    "tosa.logical_right_shift tosa.select tosa.equal tosa.greater "
    "tosa.greater_equal tosa.reduce_all tosa.reduce_any tosa.reduce_product "
    "tosa.gather tosa.scatter tosa.cond_if tosa.while_loop";

typedef struct Check {
  PartLowering *lowering;
  MlirOperation op;
  const PartType *input;
  const char *device;
} Check;

static void atMost(const Check *c, const char *what, int64_t actual,
                   int64_t limit) {
  if (actual > limit)
    partTosaRefuse(c->lowering, PartReasonHardwareLimit,
                   "%s is %" PRId64 ", and %s allows %" PRId64, what, actual,
                   c->device, limit);
}

static void lacks(const Check *c) {
  partTosaRefuse(c->lowering, PartReasonHardwareLimit,
                 "it needs %.*s, which %s lacks", PART_SLICE(partOpName(c->op)),
                 c->device);
}

static void lacksDtype(const Check *c) {
  partTosaRefuse(c->lowering, PartReasonHardwareLimit,
                 "it needs %.*s of %s, which %s lacks",
                 PART_SLICE(partOpName(c->op)),
                 partDtypeInfo(c->input->dtype)->name, c->device);
}

static int64_t sizeOnAxis(const Check *c) {
  return c->input
      ->sizes[mlirIntegerAttrGetValueInt(partGetAttribute(c->op, "axis"))];
}

static void checkChannels(const Check *c) {
  atMost(c, "the number of input channels", c->input->sizes[c->input->rank - 1],
         MostChannels);
}

static void checkVolume(const Check *c) {
  atMost(c, "the kernel's depth",
         partTypeOf(c->lowering->torch, partOperand(c->op, 1))->sizes[1], 1);
  if (c->input->dtype != PartInt8)
    lacksDtype(c);
}

static void checkAveragePool(const Check *c) {
  if (!partTosaLargest(c->op, "pad"))
    return;
  atMost(c, "with padding, a side of the kernel",
         partTosaLargest(c->op, "kernel"), PaddedPool);
  atMost(c, "with padding, the stride", partTosaLargest(c->op, "stride"),
         PartU55Stride);
}

static void checkResize(const Check *c) {
  PartInts scale = partTosaReadShape(partOperand(c->op, 1));
  if (partTypeOf(c->lowering->torch, partResult(c->op, 0))->dtype !=
      c->input->dtype)
    partTosaRefuse(c->lowering, PartReasonHardwareLimit,
                   "Vela compiles none of PyTorch's bilinear resizes for %s",
                   c->device);
  for (int i = 0; i + 1 < scale.count; i += 2) {
    int64_t n = scale.items[i], d = scale.items[i + 1], factor = n / d;
    if (n % d || factor > MostUpscale || (factor & (factor - 1)))
      partTosaRefuse(c->lowering, PartReasonHardwareLimit,
                     "the scale is %g, and %s allows 1, 2, 4 or 8",
                     (double)n / (double)d, c->device);
  }
}

static void checkArgmax(const Check *c) {
  atMost(c, "the number of elements compared", sizeOnAxis(c), MostClasses);
}

static void checkReverse(const Check *c) {
  atMost(c, "a reversed size", sizeOnAxis(c), PartU55Reversed);
}

static void checkSum(const Check *c) {
  atMost(c, "a summed size", sizeOnAxis(c), MostChannels);
}

static const struct {
  const char *ops;
  void (*check)(const Check *c);
  unsigned dtypes; // that it applies to; zero for all
  bool isForU85Too;
} Rules[] = {
    {U55Lacks, lacks, 0, false},
    {"tosa.depthwise_conv2d tosa.conv2d tosa.conv3d tosa.transpose_conv2d "
     "tosa.avg_pool2d",
     checkChannels, 0, true},
    {"tosa.matmul", checkChannels, 0, false},
    {"tosa.conv3d", checkVolume, 0, false},
    {"tosa.avg_pool2d", checkAveragePool, 0, false},
    {"tosa.resize", checkResize, 0, false},
    {"tosa.reverse", checkReverse, 0, false},
    {"tosa.argmax", checkArgmax, 0, false},
    {"tosa.reduce_sum", checkSum, 0, false},
    {"tosa.matmul tosa.argmax", lacksDtype, PART_DTYPE(PartInt16), false},
    {"tosa.reduce_max tosa.reduce_min", lacksDtype, PART_DTYPE(PartInt32),
     false},
    {"tosa.arithmetic_right_shift tosa.logical_left_shift", lacksDtype,
     PART_DTYPE(PartInt8) | PART_DTYPE(PartInt16), false},
};

void partTosaCheckForVela(PartLowering *l, MlirOperation op) {
  bool isU55 = partTosaAims(l, PartTosaU55);
  Check c = {l, op, partTypeOf(l->torch, partOperand(op, 0)),
             isU55 ? "Ethos-U55" : "Ethos-U85"};
  for (size_t i = 0; i < PART_COUNT(Rules) && mlirOperationGetNumOperands(op);
       ++i)
    if ((isU55 || Rules[i].isForU85Too) &&
        (!Rules[i].dtypes || (Rules[i].dtypes & PART_DTYPE(c.input->dtype))) &&
        partIsOneOf(partOpName(op), Rules[i].ops))
      Rules[i].check(&c);
}
