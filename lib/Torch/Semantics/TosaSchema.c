#include "Torch/Semantics/TosaSchema.h"

const char partTosaTypes[] = "i1 i4 i8 i16 i32 i48 f32 f16 bf16 shape f8E4M3FN "
                             "f8E5M2 f6E2M3FN f6E3M2FN f4E2M1FN f8E8M0FNU i64";
const char partTosaOps[] =
    "argmax avg_pool2d conv2d conv3d depthwise_conv2d fft2d matmul max_pool2d "
    "rfft2d transpose_conv2d clamp erf sigmoid tanh add arithmetic_right_shift "
    "bitwise_and bitwise_or bitwise_xor intdiv logical_and logical_left_shift "
    "logical_right_shift logical_or logical_xor maximum minimum mul pow sub "
    "table abs bitwise_not ceil clz cos exp floor log logical_not negate "
    "reciprocal rsqrt sin select equal greater greater_equal reduce_all "
    "reduce_any reduce_max reduce_min reduce_product reduce_sum concat pad "
    "reshape reverse slice tile transpose gather scatter resize cast rescale "
    "const identity - cond_if while_loop - - - const_shape";

static const struct {
  const char *ops, *fields;
} Attributes[] = {
    {"argmax reduce_max reduce_min", "axis nan_mode"},
    {"reduce_all reduce_any reduce_product reduce_sum concat reverse", "axis"},
    {"avg_pool2d", "kernel stride pad acc_type"},
    {"max_pool2d", "kernel stride pad nan_mode"},
    {"conv2d conv3d depthwise_conv2d",
     "pad stride dilation local_bound acc_type"},
    {"transpose_conv2d", "out_pad stride local_bound acc_type"},
    {"fft2d", "inverse local_bound"},
    {"rfft2d", "local_bound"},
    {"clamp", "min_val max_val nan_mode"},
    {"arithmetic_right_shift", "round"},
    {"maximum minimum", "nan_mode"},
    {"transpose", "perms"},
    {"resize", "mode"},
    {"rescale",
     "scale32 rounding_mode per_channel input_unsigned output_unsigned"},
};

const char *partTosaFieldsOf(MlirStringRef op) {
  for (size_t i = 0; i < PART_COUNT(Attributes); ++i)
    if (partIsOneOf(op, Attributes[i].ops))
      return Attributes[i].fields;
  return "";
}

const char *partTosaEnumOf(MlirStringRef field) {
  static const char *const Enums[][2] = {
      {"mode", "resize_mode NEAREST_NEIGHBOR BILINEAR"},
      {"nan_mode", "nan_mode PROPAGATE IGNORE"},
      {"rounding_mode",
       "rounding_mode SINGLE_ROUND INEXACT_ROUND DOUBLE_ROUND"}};
  for (size_t i = 0; i < PART_COUNT(Enums); ++i)
    if (partEquals(field, Enums[i][0]))
      return Enums[i][1];
  return NULL;
}

unsigned partTosaNumberOf(MlirStringRef word, const char *words) {
  MlirStringRef rest = partRef(words);
  for (unsigned number = 1; rest.length; ++number)
    if (partSame(partSplit(&rest, ' '), word))
      return number;
  return 0;
}

MlirStringRef partTosaWordAt(uint64_t number, const char *words) {
  MlirStringRef rest = partRef(words), word = partRef("");
  for (; number && rest.length; --number)
    word = partSplit(&rest, ' ');
  return number ? partRef("") : word;
}

// The C API shows TOSA's enums only as text, such as #tosa.nan_mode<IGNORE>.
unsigned partTosaMode(MlirOperation op, MlirStringRef field) {
  MlirAttribute value = mlirOperationGetAttributeByName(op, field);
  if (!value.ptr)
    return 0;
  PartArena arena = {0};
  PartText text = {.arena = &arena};
  mlirAttributePrint(value, partTextCallback, &text);
  MlirStringRef rest = partTextRef(&text);
  partSplit(&rest, '<');
  unsigned place =
      partTosaNumberOf(partSplit(&rest, '>'), partTosaEnumOf(field));
  partArenaRelease(&arena);
  return place ? place - 1 : 0;
}

bool partTosaModeIs(MlirOperation op, const char *field, const char *mode) {
  return partTosaMode(op, partRef(field)) + 1 ==
         partTosaNumberOf(partRef(mode), partTosaEnumOf(partRef(field)));
}
