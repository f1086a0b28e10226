// Nonlinear ops, as tables of what PyTorch gives for each integer.
#include "Tosa/Integer/Rows.h"

#include "Tosa/Ops/Formula.h"

#include <stdlib.h>

// tosa.table on int16 interpolates between entries 128 apart, and gives 128
// times the result.
enum {
  Bytes = 1 << 8,
  Words = 1 << 16,
  Stride = 128,
  Knots = Words / Stride + 1
};

typedef struct Table {
  PartRealFunction function;
  const PartQuantization *input, *output;
} Table;

static int64_t entryAt(const Table *table, int64_t input) {
  return partQuantizeNumber(
      table->output,
      table->function.apply(partDequantizeNumber(table->input, input),
                            table->function.arguments));
}

static PartTensor *lookUp(PartTensor *x, PartTensor *entries, PartDtype dtype) {
  PartTosaOp op = {"tosa.table", .operands = {partTosaValue(entries)}};
  return partTosaElementwise(&op, dtype, 1, &x);
}

// Fills `count` entries from `first` on, for the inputs from the lowest on.
static void fill(const Table *table, PartTensor *entries, int64_t first,
                 int64_t count) {
  // No verdict depends on the entries.
  for (int64_t i = 0; i < count && !entries->lowering->isTrial; ++i)
    partTosaSetInteger(entries, first + i, entryAt(table, i - count / 2));
}

static PartTensor *tabulate(PartLowering *l, const Table *table,
                            int64_t count) {
  PartTensor *entries =
      partTosaNewConstant(l, table->output->dtype, PART_INTS(count));
  fill(table, entries, 0, count);
  return entries;
}

// `x`, counted from the lowest integer of its dtype.
static PartTensor *positionOf(PartTensor *x) {
  return plus(partTosaCast(x, PartInt32), -partLowest(x->dtype));
}

// Gives the knots, and whether they are within a step of each of `entries`.
static PartTensor *chooseKnots(const Table *table, const PartTensor *entries,
                               bool *outIsClose) {
  PartTensor *knots =
      partTosaNewConstant(entries->lowering, PartInt16, PART_INTS(Knots));
  *outIsClose = true;
  int64_t previous = 0;
  for (int64_t i = 0; i < Knots; ++i) {
    int64_t knot = entryAt(table, i * Stride + INT16_MIN);
    // TOSA leaves a rise beyond int16 undefined.
    if (i && llabs(knot - previous) > INT16_MAX)
      knot = previous + (knot < previous ? -INT16_MAX : INT16_MAX);
    for (int64_t j = 0; i && j < Stride && !entries->lowering->isTrial; ++j) {
      int64_t input = (i - 1) * Stride + j;
      double value = floor((double)previous +
                           (double)((knot - previous) * j) / Stride + 0.5);
      if (input + INT16_MIN >= table->input->low &&
          input + INT16_MIN <= table->input->high &&
          fabs(value - partTosaNumberAt(entries, input)) > 1)
        *outIsClose = false;
    }
    partTosaSetInteger(knots, i, previous = knot);
  }
  return knots;
}

// How far the inputs can be spread out, if those that then saturate all give
// what the ends do.
static int64_t chooseZoom(const PartTensor *entries) {
  int64_t first = 0, last = Words - 1, zoom = 1;
  while (first < last &&
         partTosaIntegerAt(entries, first + 1) == partTosaIntegerAt(entries, 0))
    ++first;
  while (first < last && partTosaIntegerAt(entries, last - 1) ==
                             partTosaIntegerAt(entries, Words - 1))
    --last;
  while (zoom < Stride && 2 * zoom * (first + INT16_MIN) >= INT16_MIN &&
         2 * zoom * (last + INT16_MIN) <= INT16_MAX - Stride)
    zoom *= 2;
  return zoom;
}

static bool hasGather(const PartLowering *l) {
  return !partTosaHas(l->spec, PartTosaU55);
}

static PartQuantized lowerUnary(PartQuantized x, PartRealFunction function,
                                const PartQuantization *target) {
  PartLowering *l = x.data->lowering;
  Table table = {function, &x.quant, target};
  if (x.quant.dtype == PartInt8 && target->dtype == PartInt8)
    return (PartQuantized){lookUp(x.data, tabulate(l, &table, Bytes), PartInt8),
                           *target};
  bool isWidened = x.quant.dtype == PartInt8;
  if (isWidened) {
    // Each int8 then falls on a knot.
    PartQuantization fine =
        partPlainQuantization(PartInt16, x.quant.scale / Stride);
    fine.low = (x.quant.low - x.quant.zeroPoint) * Stride;
    fine.high = (x.quant.high - x.quant.zeroPoint) * Stride;
    if (hasGather(l))
      return (PartQuantized){
          partTosaTake(tabulate(l, &table, Bytes), 0, positionOf(x.data)),
          *target};
    x = partRequantize(x, &fine);
  }
  PartTensor *entries = tabulate(l, &table, Words);
  if (PART_FAILED(l))
    return x;
  bool isClose = false;
  PartTensor *knots = chooseKnots(&table, entries, &isClose);
  if (hasGather(l) && !(isClose && partTosaHas(l->spec, PartTosaInt16)))
    return (PartQuantized){partTosaTake(entries, 0, positionOf(x.data)),
                           *target};
  int64_t zoom = isClose || isWidened ? 1 : chooseZoom(entries);
  if (zoom > 1) {
    PartQuantization fine =
        partPlainQuantization(PartInt16, x.quant.scale / (double)zoom);
    x = partRequantize(x, &fine);
    knots = chooseKnots(&table, tabulate(l, &table, Words), &isClose);
  }
  // The knots hold the target's integers, zero point and all.
  PartQuantization interpolated =
      partPlainQuantization(PartInt32, 1.0 / Stride);
  interpolated.high = Stride * Words / 2;
  interpolated.low = -interpolated.high;
  PartQuantization whole = partPlainQuantization(target->dtype, 1);
  x = (PartQuantized){lookUp(x.data, knots, PartInt32), interpolated};
  return (PartQuantized){partRequantize(x, &whole).data, *target};
}

// One entry for each pair of int8.
static PartQuantized lowerBinary(PartQuantized a, PartQuantized b,
                                 PartRealFunction function,
                                 const PartQuantization *target) {
  PartLowering *l = a.data->lowering;
  partNeedActivation(l, &b.quant);
  if (a.quant.dtype != PartInt8 || b.quant.dtype != PartInt8)
    partTosaRefuse(l, PartReasonDtype,
                   "an input has 16 bits, and a table of two tensors takes 8");
  if (!hasGather(l))
    partTosaRefuse(
        l, PartReasonHardwareLimit,
        "a table of two tensors needs tosa.gather, which the U55 lacks");
  PartTensor *entries = partTosaNewConstant(l, target->dtype, PART_INTS(Words));
  Table table = {function, &a.quant, target};
  for (int64_t row = 0; row < Bytes; ++row) {
    table.function.arguments[0] =
        partDequantizeNumber(&b.quant, row + INT8_MIN);
    fill(&table, entries, row * Bytes, Bytes);
  }
  PartTensor *row = times(positionOf(b.data), Bytes);
  return (PartQuantized){partTosaTake(entries, 0, add(row, positionOf(a.data))),
                         *target};
}

PartQuantized partLowerByTable(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  PartRealFunction function = partReadFunction(l);
  PartQuantized x = partUnitActivation(u, 0);
  if (!partIsFloat(partTosaResultDtype(l)))
    partTosaRefuse(l, PartReasonDtype, "its result is not a float");
  PartQuantized y =
      function.operands == 2 ? partUnitValue(u, partOperand(l->op, 1)) : x;
  if (PART_FAILED(l))
    return x;
  if (function.operands == 2) {
    if (!partTosaIsSplat(y.data) || y.quant.channelScales)
      return lowerBinary(x, y, function, partUnitTarget(u));
    function.arguments[0] = (float)partRealAt(&y, 0);
    x.data = partTosaExpand(x.data, partStaticShape(l, partResult(l->op, 0)));
  }
  return lowerUnary(x, function, partUnitTarget(u));
}
