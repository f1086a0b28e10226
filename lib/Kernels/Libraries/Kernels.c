#include "Kernels/Libraries/Kernels.h"

#include "Attributes/Attributes.h"
#include "Torch/Ops/Call.h"
#include "Torch/Ops/Indexing.h"

enum {
  Floats = PART_DTYPE(PartFloat16) | PART_DTYPE(PartBFloat16) |
           PART_DTYPE(PartFloat32) | PART_DTYPE(PartFloat64),
  Integers = PART_DTYPE(PartUInt8) | PART_DTYPE(PartInt8) |
             PART_DTYPE(PartInt16) | PART_DTYPE(PartInt32) |
             PART_DTYPE(PartInt64),
  // A long sum in 16 bits would stall.
  WideFloats = PART_DTYPE(PartFloat32) | PART_DTYPE(PartFloat64),
  Numbers = Floats | Integers,
  Reals = Numbers | PART_DTYPE(PartBool),
  Bits = Integers | PART_DTYPE(PartBool),
  Any = (1U << PartDtypeCount) - 1,
};

// Ops are named less `aten.` and `.default`. The kernel of `op.X` is
// `op.X_out`, that of a view has `_copy` after the op, and `=` gives any other
// overload.
typedef struct Row {
  PartKernel kernel;
  const char *ops;
} Row;

static const Row Portable[] = {
    {{.dtypes = Reals, .reuse = PartReuseAny},
     "acos acosh asin asinh atan atanh cos cosh erf exp expm1 log log10 log1p "
     "log2 reciprocal rsqrt sigmoid sin sinh sqrt tan tanh isinf isnan "
     "logical_not logical_and logical_or logical_xor masked_fill.Scalar "
     "fill.Scalar"},
    {{.dtypes = Reals, .reuse = PartReuseAny, .flags = PartKernelPromotes},
     "add.Tensor=out add.Scalar mul.Tensor=out mul.Scalar div.Tensor=out "
     "div.Scalar div.Tensor_mode=out_mode div.Scalar_mode maximum minimum "
     "atan2 "
     "eq.Tensor eq.Scalar ne.Tensor ne.Scalar lt.Tensor lt.Scalar le.Tensor "
     "le.Scalar gt.Tensor gt.Scalar ge.Tensor ge.Scalar where.self clamp "
     "clamp.Tensor pow.Tensor_Tensor pow.Tensor_Scalar pow.Scalar fmod.Tensor "
     "fmod.Scalar remainder.Tensor remainder.Scalar floor_divide"},
    {{.dtypes = Numbers, .reuse = PartReuseAny},
     "abs ceil floor round trunc neg sign relu hardtanh"},
    {{.dtypes = Numbers, .reuse = PartReuseAny, .flags = PartKernelPromotes},
     "sub.Tensor=out sub.Scalar rsub.Scalar"},
    {{.dtypes = Floats, .reuse = PartReuseAny}, "elu gelu leaky_relu"},
    {{.dtypes = Bits, .reuse = PartReuseAny}, "bitwise_not"},
    {{.dtypes = Bits, .reuse = PartReuseAny, .flags = PartKernelPromotes},
     "bitwise_and.Tensor bitwise_and.Scalar bitwise_or.Tensor "
     "bitwise_or.Scalar bitwise_xor.Tensor bitwise_xor.Scalar "
     "bitwise_left_shift.Tensor bitwise_left_shift.Tensor_Scalar "
     "bitwise_right_shift.Tensor bitwise_right_shift.Tensor_Scalar"},
    {{.dtypes = Reals, .flags = PartKernelReadsSizes}, "full_like"},
    {{.dtypes = Any, .reuse = PartReuseFirst, .flags = PartKernelReshapes},
     "view alias clone unsqueeze squeeze.dims"},
    {{.dtypes = Any, .flags = PartKernelReshapes},
     "expand slice.Tensor select.int repeat"},
    {{.dtypes = Reals, .flags = PartKernelReshapes}, "_to_copy"},
    {{.dtypes = Any},
     "permute as_strided diagonal embedding index_select pixel_shuffle "
     "pixel_unshuffle reflection_pad1d reflection_pad2d reflection_pad3d "
     "replication_pad1d replication_pad2d replication_pad3d view_as_real cat "
     "full scalar_tensor arange.start_step=start_out empty.memory_format=out "
     "rand randn repeat_interleave.Tensor _conj_physical"},
    {{.dtypes = Reals},
     "constant_pad_nd flip tril unfold copy index.Tensor masked_scatter "
     "masked_select "
     "nonzero amax amin any=all_out any.dim=out any.dims max=unary_out "
     "min=unary_out max.dim=dim_max min.dim=dim_min"},
    {{.dtypes = Bits | WideFloats, .flags = PartKernelAccumulates},
     "prod prod.dim_int=int_out sum.dim_IntList=IntList_out mean=dtype_out "
     "mean.dim=out cumsum"},
    {{.dtypes = Integers | WideFloats}, "convolution mm bmm addmm"},
    {{.dtypes = Reals, .flags = PartKernelInt64Index}, "gather"},
    {{.dtypes = Reals, .reuse = PartReuseFirst, .flags = PartKernelInt64Index},
     "scatter.src scatter.value scatter_add"},
    {{.dtypes = Reals, .reuse = PartReuseFirst},
     "slice_scatter select_scatter index_put"},
    {{"aten::index_put_", .dtypes = Any}, "index_copy"},
    {{.dtypes = Numbers},
     "argmax argmin topk=values max_pool2d_with_indices "
     "upsample_nearest2d.vec upsample_bilinear2d.vec"},
    {{.dtypes = Floats}, "native_dropout"},
    {{.dtypes = WideFloats},
     "grid_sampler_2d _upsample_bilinear2d_aa "
     "avg_pool2d _adaptive_avg_pool2d _log_softmax var.correction "
     "_cdist_forward "
     "_pdist_forward"},
    {{.dtypes = Floats, .reuse = PartReuseFirst, .flags = PartKernelSameFloats},
     "_softmax _native_batch_norm_legit_no_training"},
    {{0}, NULL},
};
static const Row Optimized[] = {{{.dtypes = Any}, "_fft_r2c _fft_c2r"},
                                {{0}, NULL}};
static const Row Quantized[] = {
    {{.dtypes = Any},
     "quantized_decomposed.quantize_per_tensor "
     "quantized_decomposed.quantize_per_tensor.tensor=Tensor_out "
     "quantized_decomposed.quantize_per_channel "
     "quantized_decomposed.quantize_per_token "
     "quantized_decomposed.dequantize_per_tensor "
     "quantized_decomposed.dequantize_per_tensor.tensor=Tensor_out "
     "quantized_decomposed.dequantize_per_channel "
     "quantized_decomposed.dequantize_per_token "
     "quantized_decomposed.choose_qparams.tensor=Tensor_out "
     "quantized_decomposed.choose_qparams_per_token_asymmetric"},
    {{0}, NULL},
};

// A kernel belongs to the first library with a pattern that fits its name. The
// one with no name is the runtime itself.
static const struct {
  const char *name, *patterns;
  const Row *rows;
} Libraries[] = {
    {NULL, "executorch_prim::* aten::sym_* aten::_local_scalar_dense", NULL},
    {"optimized", "aten::_fft_*", Optimized},
    {"portable", "aten::* dim_order_ops::*", Portable},
    {"quantized", "quantized_decomposed::*", Quantized},
};

// Ops that give a number, by their names less any overload.
static const struct {
  const char *ops, *kernel;
} NumberRows[] =
    {
        {"sym_size size", "aten::sym_size.int"},
        {"sym_numel numel", "aten::sym_numel"},
        {"item _local_scalar_dense Bool Int Float IntImplicit FloatImplicit",
         "aten::_local_scalar_dense"},
},
  ArithmeticRows[] = {
      {"add", "add"},
      {"sub", "sub"},
      {"mul", "mul"},
      {"div", "truediv"},
      {"floordiv", "floordiv"},
      {"neg", "neg"},
      {"eq", "eq"},
      {"lt", "lt"},
      {"le", "le"},
      {"gt", "gt"},
      {"ge", "ge"},
      {"max", "sym_max"},
      {"min", "sym_min"},
      {"ceil", "ceil"},
      {"round", "round"},
      {"__not__", "sym_not"},
      {"Float", "sym_float"},
      {"Int", "trunc"},
};

static PartKernel findNumberKernel(PartTorch *torch, MlirOperation op) {
  MlirStringRef name = partSchemaBaseName(partOpInfo(torch, op)->key);
  bool takesTensor = partIsTensor(partTypeOf(torch, partOperand(op, 0)));
  PartKernel kernel = {.dtypes = Any, .flags = PartKernelGivesNumber};
  for (size_t i = 0; takesTensor && i < PART_COUNT(NumberRows); ++i)
    if (partIsOneOf(name, NumberRows[i].ops))
      kernel.name = NumberRows[i].kernel;
  for (size_t i = 0; !takesTensor && i < PART_COUNT(ArithmeticRows); ++i)
    if (partEquals(name, ArithmeticRows[i].ops))
      kernel.name = partFormat(&torch->arena, "executorch_prim::%s.Scalar",
                               ArithmeticRows[i].kernel);
  if (kernel.name && partStartsWith(partRef(kernel.name), "aten::sym_"))
    kernel.flags |= PartKernelReadsSizes;
  else if (takesTensor) // it reads no 16-bit float
    kernel.dtypes = Bits | WideFloats;
  return kernel;
}

static const char *kernelName(PartArena *arena, const char *key,
                              MlirStringRef overload) {
  const PartSchema *schema = partSchemaFind(partRef(key));
  bool isView = schema && (schema->flags & PartSchemaAliases);
  MlirStringRef rest = partRef(key), space = partSplit(&rest, '.');
  MlirStringRef name = partSplit(&rest, '.');
  if (!overload.length)
    overload = partRef(partEquals(rest, "default")
                           ? "out"
                           : partFormat(arena, "%.*s_out", PART_SLICE(rest)));
  return partFormat(arena, "%.*s::%.*s%s.%.*s", PART_SLICE(space),
                    PART_SLICE(name), isView ? "_copy" : "",
                    PART_SLICE(overload));
}

void partListKernels(void (*visit)(const char *ops)) {
  for (size_t i = 0; i < PART_COUNT(Libraries); ++i)
    for (const Row *row = Libraries[i].rows; row && row->ops; ++row)
      visit(row->ops);
}

const char *partKernelLibrary(const char *name) {
  for (size_t i = 0; i < PART_COUNT(Libraries); ++i)
    for (MlirStringRef rest = partRef(Libraries[i].patterns); rest.length;)
      if (partMatchesWildcard(partRef(name), partSplit(&rest, ' ')))
        return Libraries[i].name;
  return "custom";
}

bool partKernelCasts(PartDtype dtype) { return Reals & PART_DTYPE(dtype); }

static PartKernel findKernel(PartTorch *torch, MlirOperation op) {
  const PartOpInfo *info = partOpInfo(torch, op);
  MlirStringRef name = partShortName(info->key), space = partRef(info->key);
  PartTypeKind kind = partTypeOf(torch, partResult(op, 0))->kind;
  if (!info->isTorch)
    return (PartKernel){0};
  space = partSplit(&space, '.');
  if (!partIsOneOf(space, "aten prim prims higher_order") &&
      (!info->schema || partEquals(space, "llama")) &&
      !partMatchesWildcard(name, partRef("torchao.*_affine*")))
    return (PartKernel){kernelName(&torch->arena, info->key, partRef("")),
                        .dtypes = Any};
  if (kind >= PartTypeInt && kind <= PartTypeNumber)
    return findNumberKernel(torch, op);
  for (size_t i = 0; i < PART_COUNT(Libraries); ++i)
    for (const Row *row = Libraries[i].rows; row && row->ops; ++row)
      for (MlirStringRef rest = partRef(row->ops); rest.length;) {
        MlirStringRef overload = partSplit(&rest, ' ');
        if (partSame(partSplit(&overload, '='), name)) {
          PartKernel kernel = row->kernel;
          if (!kernel.name)
            kernel.name = kernelName(&torch->arena, info->key, overload);
          return kernel;
        }
      }
  return (PartKernel){0};
}

const PartKernel *partKernelOf(PartTorch *torch, MlirOperation op) {
  PartMapValue known = {*partKindMemo(torch, Libraries, partOpInfo(torch, op))};
  if (!known.pointer) {
    known.pointer = PART_NEW(&torch->arena, PartKernel, 1);
    *(PartKernel *)known.pointer = findKernel(torch, op);
    *partKindMemo(torch, Libraries, partOpInfo(torch, op)) = known.index;
  }
  const PartKernel *kernel = known.pointer;
  return kernel->name ? kernel : NULL;
}

// Forms that a kernel does not take

bool partIsAlwaysEmpty(const PartType *type) {
  for (int i = 0; partIsTensor(type) && i < type->rank; ++i)
    if (!type->sizes[i])
      return true;
  return false;
}

bool partWritesRowsOfState(PartTorch *torch, MlirValue state, int dim,
                           MlirValue index, MlirValue rows) {
  const PartType *whole = partTypeOf(torch, state),
                 *places = partTypeOf(torch, index),
                 *given = partTypeOf(torch, rows);
  if (!partIsState(torch, state) || dim >= whole->rank || places->rank != 1 ||
      (places->dtype != PartInt64 && places->dtype != PartInt32))
    return false;
  PartInts wanted = partShapeOf(whole), shape = partShapeOf(given);
  wanted.items[dim] = places->sizes[0];
  return given->dtype == whole->dtype && partSameShape(&shape, &wanted);
}

static const char *formProblem(PartTorch *torch, MlirOperation op,
                               const PartKernel *kernel) {
  int rank = partTypeOf(torch, partOperand(op, 0))->rank;
  const PartType *result = partTypeOf(torch, partResult(op, 0));
  if (partIsAlwaysEmpty(result) && result->elements == PartDynamic &&
      kernel->reuse != PartReuseAny && !(kernel->flags & PartKernelReshapes) &&
      !partOpIsOneOf(torch, op,
                     "aten.empty.memory_format aten.full.default "
                     "aten.full_like.default aten.permute.default "
                     "aten.nonzero.default"))
    return "its kernel may fail on an empty tensor of dynamic sizes";
  int dim = 0;
  if (strcmp(kernel->name, "aten::index_put_") == 0 &&
      !(partArgumentDim(torch, op, "dim", rank, &dim) &&
        partWritesRowsOfState(torch, partOperand(op, 0), dim,
                              partOperand(op, 2), partOperand(op, 3))))
    return "its kernel serves only for whole rows of a state";
  if (rank > 4 && strcmp(kernel->name, "aten::convolution.out") == 0)
    return "a convolution of volumes needs a static window";
  if (result->elements == PartDynamic &&
      strcmp(kernel->name, "aten::_upsample_bilinear2d_aa.out") == 0)
    return "its kernel cannot give a result of dynamic sizes";
  if (strcmp(kernel->name, "aten::_fft_r2c.out") == 0 &&
      !partArgumentFlag(torch, op, "onesided", true))
    return "its kernel gives only half a spectrum";
  if (!rank && strcmp(kernel->name, "aten::unfold_copy.out") == 0)
    return "its kernel takes no tensor of rank zero";
  return NULL;
}

static const char *dtypeProblem(PartTorch *torch, MlirOperation op,
                                const PartKernel *kernel) {
  const PartType *self = partTypeOf(torch, partOperand(op, 0));
  if (partIsTensor(self) && !(kernel->dtypes & PART_DTYPE(self->dtype)))
    return partFormat(&torch->arena, "its kernel does not take %s",
                      partDtypeInfo(self->dtype)->name);
  PartDtype gives = partTypeOf(torch, partResult(op, 0))->dtype;
  if (((kernel->flags & PartKernelAccumulates) &&
       !(kernel->dtypes & PART_DTYPE(gives))) ||
      (!partKernelCasts(gives) &&
       partOpIsOneOf(torch, op,
                     "aten._to_copy.default aten.full.default "
                     "aten.full_like.default aten.scalar_tensor.default "
                     "aten.arange.start_step")))
    return partFormat(&torch->arena, "its kernel does not give %s",
                      partDtypeInfo(gives)->name);
  if ((kernel->flags & PartKernelAccumulates) && partIsFloat(self->dtype) &&
      gives == PartUInt8)
    return "its kernel does not cast floats to uint8 as PyTorch does";
  for (intptr_t i = 1;
       (kernel->flags & PartKernelSameFloats) && partOperand(op, i).ptr; ++i) {
    const PartType *other = partTypeOf(torch, partOperand(op, i));
    if (partIsTensor(other) && other->dtype != self->dtype)
      return "its kernel needs operands of one dtype";
  }
  if ((kernel->flags & PartKernelInt64Index) &&
      partTypeOf(torch, partArgument(torch, op, "index"))->dtype != PartInt64)
    return "its kernel needs an int64 index";
  return NULL;
}

// An op that writes gives what it wrote after its own results.
static const char *writeProblem(PartTorch *torch, MlirOperation op) {
  const PartSchema *schema = partOpInfo(torch, op)->schema;
  intptr_t count = mlirOperationGetNumResults(op);
  if (!schema && partGetAttribute(op, PART_ATTR_FUNCTIONALIZED).ptr)
    return "it writes to an argument, and the archive does not give the order "
           "of its arguments";
  if (!schema && count && partIsUnused(op))
    return "nothing reads its result, so it seems to write to an argument, and "
           "the archive does not say which";
  if (!schema || !(schema->flags & PartSchemaMutates))
    return NULL;
  for (const char *at = schema->arguments; *at; ++at)
    count -= *at == '!';
  return count == schema->results ? NULL
                                  : "it was imported as if it wrote nothing";
}

const char *partKernelProblem(PartTorch *torch, MlirOperation op) {
  const PartKernel *kernel = partKernelOf(torch, op);
  const PartSchema *schema = partOpInfo(torch, op)->schema;
  if (!kernel)
    return "ExecuTorch has no kernel for it";
  const char *ofWrites = writeProblem(torch, op);
  if (ofWrites)
    return ofWrites;
  if (schema && (intptr_t)partSchemaArgumentCount(schema) !=
                    mlirOperationGetNumOperands(op))
    return "its operands do not match its schema";
  const char *problem = dtypeProblem(torch, op, kernel);
  return problem ? problem : formProblem(torch, op, kernel);
}
