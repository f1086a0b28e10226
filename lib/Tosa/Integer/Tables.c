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

PartTensor *partLookUp(PartTensor *x, PartTensor *entries, PartDtype dtype) {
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

// Interpolation

// What the function gives for the inputs from `first` to `last`.
typedef struct Curve {
  int64_t first, last;
  const int32_t *results;
} Curve;

static Curve curveOf(PartArena *arena, const Table *table) {
  Curve curve = {table->input->low, table->input->high, NULL};
  int32_t *results =
      PART_NEW(arena, int32_t, (size_t)(curve.last - curve.first + 1));
  for (int64_t input = curve.first; input <= curve.last; ++input)
    results[input - curve.first] = (int32_t)entryAt(table, input);
  curve.results = results;
  return curve;
}

static int64_t resultAt(const Curve *curve, int64_t input) {
  input = input < curve->last ? input : curve->last;
  return curve->results[input > curve->first ? input - curve->first : 0];
}

// One table, whose knots are `gap` inputs apart from `start` to `end`.
typedef struct Piece {
  int64_t start, end, gap;
} Piece;

// TOSA leaves a rise beyond int16 undefined.
static bool isWithinStep(const Curve *curve, int64_t start, int64_t gap) {
  int64_t base = resultAt(curve, start),
          rise = resultAt(curve, start + gap) - base;
  for (int64_t i = 1; i < gap; ++i)
    if (llabs(base + (int64_t)floor(((double)(rise * i) / (double)gap) + 0.5) -
              resultAt(curve, start + i)) > 1)
      return false;
  return llabs(rise) <= INT16_MAX;
}

static Piece pieceFrom(const Curve *curve, int64_t start, int64_t gap,
                       int64_t mostGaps) {
  Piece piece = {start, start, gap};
  while (mostGaps-- && piece.end < curve->last &&
         isWithinStep(curve, piece.end, gap))
    piece.end += gap;
  return piece;
}

// No input reaches a table's last knot, so a piece must end before it.
static Piece longestPiece(const Curve *curve, int64_t start) {
  Piece best = {start, start, 1};
  for (int64_t gap = Stride; gap && best.end < curve->last; gap /= 2) {
    Piece piece = pieceFrom(curve, start, gap, Knots - 2);
    best = piece.end > best.end ? piece : best;
  }
  return best;
}

static PartTensor *knotsOf(PartLowering *l, const Curve *curve, Piece piece) {
  PartTensor *knots = partTosaNewConstant(l, PartInt16, PART_INTS(Knots));
  for (int64_t i = 0; i < Knots && !PART_FAILED(l); ++i) {
    int64_t input = piece.start + (i * piece.gap);
    partTosaSetInteger(knots, i,
                       resultAt(curve, input < piece.end ? input : piece.end));
  }
  return knots;
}

// Brings the piece's inputs to the table's. Those outside it go to its ends.
static PartTensor *spreadOut(PartTensor *wide, Piece piece) {
  int64_t zoom = Stride / piece.gap;
  PartQuantization centered = partPlainQuantization(PartInt32, 1),
                   spread = partPlainQuantization(PartInt16, 1 / (double)zoom);
  centered.high = 2 * (int64_t)Words;
  centered.low = -centered.high;
  spread.high = INT16_MIN + ((piece.end - piece.start) * zoom);
  int64_t middle = piece.start - (INT16_MIN / zoom);
  return partRequantize((PartQuantized){plus(wide, (double)-middle), centered},
                        &spread)
      .data;
}

// Each piece is constant outside its own inputs, so the function is their sum.
// Like a table, this gives Stride times the result.
static PartTensor *inPieces(PartTensor *x, const Curve *curve) {
  enum { MostPieces = 24 };
  PartLowering *l = x->lowering;
  PartTensor *wide = partTosaCast(x, PartInt32), *sum = NULL;
  int64_t start = curve->first, excess = -resultAt(curve, start);
  for (int count = 0; start < curve->last; ++count) {
    if (count == MostPieces)
      return partTosaRefuse(
          l, PartReasonHardwareLimit,
          "the U55 interpolates int16 functions, and %d tables do not "
          "bring this one within a step; quantize its input to int8",
          MostPieces);
    Piece piece = longestPiece(curve, start);
    PartTensor *term = NULL;
    if (piece.end > start) {
      term = partLookUp(spreadOut(wide, piece), knotsOf(l, curve, piece),
                        PartInt32);
      excess += resultAt(curve, start);
    } else { // a jump that no table may hold
      int64_t rise = resultAt(curve, ++piece.end) - resultAt(curve, start);
      term = partTosaBinary("tosa.maximum", plus(wide, (double)-start),
                            like(wide, 0));
      term = times(partTosaBinary("tosa.minimum", term, like(wide, 1)),
                   (double)(rise * Stride));
    }
    sum = sum ? add(sum, term) : term;
    start = piece.end;
  }
  return plus(sum ? sum : times(wide, 0), (double)(-excess * Stride));
}

static bool hasGather(const PartLowering *l) {
  return !partTosaHas(l->spec, PartTosaU55);
}

// Gives null if a gather must do it.
static PartTensor *interpolate(PartTensor *x, const Table *table) {
  PartLowering *l = x->lowering;
  if (hasGather(l) && (l->isTrial || x->dtype == PartInt8 ||
                       !partTosaHas(l->spec, PartTosaInt16)))
    return NULL;
  PartArena scratch = {0};
  Curve curve = curveOf(&scratch, table);
  Piece whole = pieceFrom(&curve, INT16_MIN, Stride, Knots - 1);
  PartTensor *result = NULL;
  if (x->dtype == PartInt16 && whole.end >= curve.last)
    result = partLookUp(x, knotsOf(l, &curve, whole), PartInt32);
  else if (!hasGather(l))
    result = inPieces(x, &curve);
  partArenaRelease(&scratch);
  return result;
}

static PartQuantized lowerUnary(PartQuantized x, PartRealFunction function,
                                const PartQuantization *target) {
  PartLowering *l = x.data->lowering;
  Table table = {function, &x.quant, target};
  if (x.quant.dtype == PartInt8 && target->dtype == PartInt8)
    return (PartQuantized){
        partLookUp(x.data, tabulate(l, &table, Bytes), PartInt8), *target};
  PartTensor *fine = interpolate(x.data, &table);
  if (!fine)
    return (PartQuantized){
        partTosaTake(
            tabulate(l, &table, x.quant.dtype == PartInt8 ? Bytes : Words), 0,
            positionOf(x.data)),
        *target};
  // The knots hold the target's integers, zero point and all.
  PartQuantization interpolated =
      partPlainQuantization(PartInt32, 1.0 / Stride);
  interpolated.high = Stride * Words / 2;
  interpolated.low = -interpolated.high;
  PartQuantization whole = partPlainQuantization(target->dtype, 1);
  return (PartQuantized){
      partRequantize((PartQuantized){fine, interpolated}, &whole).data,
      *target};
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
