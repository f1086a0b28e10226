#include "Partition/Work.h"

#include "Torch/Ops/Call.h"

#include <ctype.h>

typedef enum Shape {
  // Each element of the result, or of the first operand, meets the dimensions
  // of `operand` from `first` up to `end`.
  PerResult,
  PerInput,
  Convolution,   // the one or the other, as it is transposed
  SummedBatches, // each element of `operand` meets a row of the result
  DotGeneral,    // StableHLO's, whose attributes name the dimensions
  AnyLayout,     // and its convolution
  AlongDims,     // each element of the result sums over what `operand` names
  Attention,
  // Each row of the input meets the matrices among the operands from `first` up
  // to `end`.
  Matrices,
  AttentionLayer, // that, and attention
  Chain,
  Power,
  Einsum,
} Shape;

enum { End = PartMaxRank };

// The first row that matches counts.
static const struct Product {
  const char *patterns;
  Shape shape;
  int operand, first, end;
} Products[] = {
    {"mm.* bmm.* mv.* dot.* vdot.* inner.* matmul.* linalg_matmul.* linear.* "
     "mkldnn_linear.* _int_mm.* _scaled_mm* _*grouped_mm* _weight_int*_mm* "
     "_dyn_quant_matmul_4bit.* _mixed_dtypes_linear.* "
     "fbgemm_linear_*t*_weight* quantized_decomposed.mixed_* tosa.matmul* "
     "linalg.matmul linalg.batch_matmul linalg.quantized_*matmul "
     "linalg.*matvec linalg.*vecmat linalg.dot",
     PerResult, 0, -1, End},
    {"addmm.* _addmm_activation.* addmv.* baddbmm.*", PerResult, 1, -1, End},
    {"addbmm.*", SummedBatches, .operand = 1},
    {"stablehlo.dot onnx.MatMul*", PerResult, 0, -1, End},
    {"stablehlo.dot_general", DotGeneral, .operand = 0},
    {"stablehlo.convolution", AnyLayout, .operand = 1},
    {"onnx.ConvTranspose*", PerInput, 1, 1, End},
    {"onnx.Conv onnx.Conv.default onnx.ConvInteger*", PerResult, 1, 1, End},
    {"linalg.batch_reduce_matmul onnx.Gemm*", SummedBatches, .operand = 0},
    {"tensordot.* linalg_vecdot.*", AlongDims, .operand = 2},
    {"bilinear.*", PerResult, 2, 1, End},
    {"chain_matmul.* linalg_multi_dot.*", .shape = Chain},
    {"matrix_power.* linalg_matrix_power.*", .shape = Power},
    {"einsum", .shape = Einsum},

    {"convolution.* _convolution.* convolution_overrideable.*", Convolution, 1,
     1, End},
    {"aten.*conv*_transpose*", PerInput, 1, 1, End},
    {"tosa.transpose_conv2d", PerInput, 1, 0, -1},
    {"linalg.conv_*_fg* linalg.conv_*_gf*", PerResult, 1, 2, End},
    {"conv1d.* conv2d.* conv3d.* _convolution_mode.* aten.*conv_depthwise* "
     "aten.*slow_conv* thnn_conv2d.* aten.*_convolution.* "
     "aten.*_convolution_*relu.* _trilinear.* tosa.conv*d linalg.conv_*_f* "
     "linalg.depthwise_conv_*_c*",
     PerResult, 1, 1, End},
    {"tosa.depthwise_conv2d linalg.depthwise_conv_*m "
     "linalg.depthwise_conv_*m_q",
     PerResult, 1, 0, -2},
    {"conv_tbc.* linalg.conv_*_* linalg.depthwise_conv_*", PerResult, 1, 0, -1},
    {"linalg.conv_*d", PerResult, 1, 0, End},

    {"aten.*scaled_dot_*attention*", Attention, .operand = 1},
    {"_native_multi_head_attention.*", AttentionLayer, 1, 5, 9},
    {"_transformer_encoder_layer_fwd.*", AttentionLayer, 0, 3, 18},
    {"lstm.input gru.input rnn_*.input", Matrices, 0, 2, 3},
    {"lstm.data gru.data rnn_*.data", Matrices, 0, 3, 4},
    {"lstm_cell.* gru_cell.* rnn_*_cell.* quantized_*_cell.*", Matrices, 0, 2,
     4},
    {"mkldnn_rnn_layer.*", Matrices, 0, 1, 3},
    {0},
};

static double sizeOf(const PartType *type, int64_t dim) {
  dim += dim < 0 ? type->rank : 0;
  return dim >= 0 && dim < type->rank && type->sizes[dim] != PartDynamic
             ? (double)type->sizes[dim]
             : 1;
}

// The product of the sizes from `first` up to `end`. Both may count from the
// back.
static double elementsIn(const PartType *type, int first, int end) {
  double elements = 1;
  end += end < 0 ? type->rank : 0;
  for (int dim = first + (first < 0 ? type->rank : 0);
       dim < end && dim < type->rank; ++dim)
    elements *= dim < 0 ? 1 : sizeOf(type, dim);
  return elements;
}

static double elementsOf(const PartType *type) {
  return elementsIn(type, 0, End);
}

static const PartType *itemType(PartTorch *torch, MlirOperation list,
                                intptr_t index) {
  return partTypeOf(torch,
                    list.ptr ? partOperand(list, index) : (MlirValue){0});
}

static double matrixElements(PartTorch *torch, MlirOperation op,
                             const struct Product *row) {
  double elements = 0;
  for (int i = row->first; i < row->end; ++i) {
    MlirOperation list = partListOp(partOperand(op, i));
    for (intptr_t j = 0; j < (list.ptr ? mlirOperationGetNumOperands(list) : 1);
         ++j) {
      const PartType *type =
          list.ptr ? itemType(torch, list, j) : itemType(torch, op, i);
      elements += type->rank == 2 ? elementsOf(type) : 0;
    }
  }
  return elements;
}

// Zero for an outer product, which sums nothing.
static double summedSize(const PartType *input, MlirValue given) {
  PartInts dims = {.count = 1};
  if (!partConstantInt(given, &dims.items[0]) &&
      !partConstantInts(given, &dims))
    return 0;
  double size = dims.count > 0;
  for (int i = 0; i < dims.count; ++i)
    size *= sizeOf(input, dims.items[i]);
  return size;
}

static double chainWork(PartTorch *torch, MlirOperation list) {
  double elements = 0;
  for (intptr_t i = 1; list.ptr && partOperand(list, i).ptr; ++i)
    elements += elementsOf(itemType(torch, list, i));
  return elementsIn(itemType(torch, list, 0), 0, -1) * elements;
}

// By repeated squaring.
static double productsInPower(MlirValue exponent) {
  int64_t power = 0;
  partConstantInt(exponent, &power);
  uint64_t bits = power < 0 ? -(uint64_t)power : (uint64_t)power;
  return bits ? 62 - __builtin_clzll(bits) + __builtin_popcountll(bits) : 0;
}

// An einsum's labels are its letters, and the places from the back of what an
// ellipsis hides. Each maps to a size, or to zero if a term lacks it.
typedef struct Term {
  double sizes['z' + 1];
} Term;

static Term readTerm(MlirStringRef text, const PartType *type) {
  Term term = {0};
  int hidden = type->rank, dim = 0;
  for (size_t i = 0; i < text.length; ++i)
    hidden -= isalpha((unsigned char)text.data[i]) != 0;
  for (size_t i = 0; i < text.length; ++i) {
    unsigned char label = text.data[i];
    if (label <= 'z' && isalpha(label))
      term.sizes[label] = sizeOf(type, dim++);
    while (label == '.' && hidden > 0)
      term.sizes[--hidden] = sizeOf(type, dim++);
  }
  return term;
}

// From left to right. A pair that shares no summed label is only multiplied.
static double einsumWork(PartTorch *torch, MlirOperation op,
                         const PartType *result) {
  MlirStringRef output = partConstantString(partOperand(op, 0));
  MlirStringRef inputs = partSplit(&output, '-'), rest = inputs;
  MlirOperation list = partListOp(partOperand(op, 1));
  Term done = {0}, kept = readTerm(output, result);
  int usesLeft[PART_COUNT(done.sizes)] = {0};
  for (intptr_t i = 0; rest.length; ++i) {
    Term term = readTerm(partSplit(&rest, ','), itemType(torch, list, i));
    for (size_t label = 0; label < PART_COUNT(usesLeft); ++label)
      usesLeft[label] += term.sizes[label] > 0;
  }
  // With no arrow, the result has what is hidden or named once.
  for (size_t label = 0; label < PART_COUNT(usesLeft); ++label)
    usesLeft[label] += output.length ? kept.sizes[label] > 0
                                     : label < 'A' || usesLeft[label] == 1;
  double work = 0;
  for (intptr_t i = 0; inputs.length; ++i) {
    Term term = readTerm(partSplit(&inputs, ','), itemType(torch, list, i));
    double products = 1;
    bool sums = false;
    for (size_t label = 0; label < PART_COUNT(usesLeft); ++label) {
      double a = done.sizes[label], b = term.sizes[label], size = a > b ? a : b;
      usesLeft[label] -= b > 0;
      bool isSummed = !usesLeft[label] && a > 0 && a == b;
      products *= size > 0 && (usesLeft[label] || isSummed) ? size : 1;
      done.sizes[label] = usesLeft[label] ? size : 0;
      sums = sums || isSummed;
    }
    work += sums ? products : 0;
  }
  return work;
}

// What follows `key` in the text of an attribute that no dialect here knows.
static MlirStringRef textAfter(PartTorch *torch, MlirOperation op,
                               const char *attribute, const char *key) {
  PartText text = {.arena = &torch->arena};
  if (partGetAttribute(op, attribute).ptr)
    mlirAttributePrint(partGetAttribute(op, attribute), partTextCallback,
                       &text);
  const char *at = strstr(partTextRef(&text).data, key);
  return partRef(at ? at + strlen(key) : "");
}

static double contractedSize(PartTorch *torch, MlirOperation op,
                             const PartType *left) {
  MlirStringRef rest = textAfter(torch, op, "dot_dimension_numbers",
                                 "lhs_contracting_dimensions = [");
  double size = 1;
  int64_t dim = 0;
  for (rest = partSplit(&rest, ']');
       partParseInt(partTrim(partSplit(&rest, ',')), &dim);)
    size *= sizeOf(left, dim);
  return size;
}

// The kernel's layout reads like `x[0, 1, i, o]`.
static double sizePerOutput(PartTorch *torch, MlirOperation op,
                            const PartType *kernel) {
  MlirStringRef rest = textAfter(torch, op, "dimension_numbers", "]x[");
  double size = 1;
  rest = partSplit(&rest, ']');
  for (int dim = 0; rest.length; ++dim)
    size *= partEquals(partTrim(partSplit(&rest, ',')), "o")
                ? 1
                : sizeOf(kernel, dim);
  return size;
}

static double count(PartTorch *torch, MlirOperation op,
                    const struct Product *row) {
  const PartType *operand = itemType(torch, op, row->operand);
  const PartType *input = itemType(torch, op, 0);
  const PartType *result = partTypeOf(torch, partResult(op, 0));
  if (!mlirOperationGetNumResults(op) &&
      mlirOperationGetNumOperands(op)) // on buffers
    result = itemType(torch, op, mlirOperationGetNumOperands(op) - 1);
  switch (row->shape) {
  case Convolution:
  case PerInput:
    if (row->shape == PerInput ||
        partArgumentFlag(torch, op, "transposed", false))
      return elementsOf(input) * elementsIn(operand, row->first, row->end);
    __attribute__((fallthrough));
  case PerResult:
    return elementsOf(result) * elementsIn(operand, row->first, row->end);
  case SummedBatches:
    return elementsOf(operand) * sizeOf(result, -1);
  case DotGeneral:
    return elementsOf(result) * contractedSize(torch, op, operand);
  case AnyLayout:
    return elementsOf(result) * sizePerOutput(torch, op, operand);
  case AlongDims:
    return elementsOf(result) *
           summedSize(input, partOperand(op, row->operand));
  case Attention:
    return (elementsOf(input) + elementsOf(result)) * sizeOf(operand, -2);
  case Matrices:
    return elementsIn(input, 0, -1) * matrixElements(torch, op, row);
  case AttentionLayer:
    return (elementsIn(input, 0, -1) * matrixElements(torch, op, row)) +
           (2 * elementsOf(input) * sizeOf(operand, -2));
  case Chain:
    return chainWork(torch, partListOp(partOperand(op, 0)));
  case Power:
    return elementsOf(input) * sizeOf(input, -1) *
           productsInPower(partOperand(op, 1));
  case Einsum:
    return einsumWork(torch, op, result);
  }
  return 0;
}

double partMultiplyAccumulates(PartTorch *torch, MlirOperation op) {
  static const void *const Tables[] = {Products, NULL};
  const struct Product *row = partFindRow(torch, op, Tables, sizeof *row);
  return row && !strstr(partOpInfo(torch, op)->key, "backward")
             ? count(torch, op, row)
             : 0;
}

double partWork(PartTorch *torch, MlirOperation op) {
  double products = partMultiplyAccumulates(torch, op);
  if (products > 0 || partOnlyMovesData(torch, op))
    return products;
  double input = elementsOf(itemType(torch, op, 0));
  double result = elementsOf(partTypeOf(torch, partResult(op, 0)));
  // A Fourier transform becomes products, of about this depth.
  static const char *const Transforms[] = {"fft_*fft* _fft_* stft.* istft",
                                           NULL};
  static const void *const Tables[] = {(const void *)Transforms, NULL};
  double depth = partFindRow(torch, op, Tables, sizeof *Transforms) ? 256 : 1;
  return depth * (input > result ? input : result);
}

double partLikelyWork(PartTorch *torch, MlirOperation op, bool countsMoves) {
  enum { LikelySize = 32 };
  const PartType *result = partTypeOf(torch, partResult(op, 0));
  double work = partWork(torch, op);
  if (countsMoves && work == 0)
    work = elementsOf(result);
  for (int dim = 0; dim < result->rank; ++dim)
    work *= result->sizes[dim] == PartDynamic ? LikelySize : 1;
  return work;
}
