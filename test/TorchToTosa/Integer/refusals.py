# RUN: %python %s > %t.mlir
# RUN: part-opt %t.mlir --arm-partition="tosa-spec=TOSA-1.0+INT+int16 decompose=none" \
# RUN:   | FileCheck %s
# RUN: part-opt %t.mlir --arm-partition="tosa-spec=TOSA-1.0+INT+FP+int16" --lower-to-tosa \
# RUN:   | FileCheck %s --check-prefix=MIXED
"""Brackets with no integer lowering: refused under INT, and floats under INT+FP."""

from brackets_text import Function, Grid

A, WIDE = Grid(0.5, -3), Grid(2**-12, 0, "si16")


def case(build):
    function = Function()
    build(function)
    print(function.text(build.__name__))


def linear(f, weight, bias=None, x=A, y=A):
    f.q(f.op("aten.linear", [1, 2], f.dq([1, 2], x), weight, bias), y)


def steps(f, dtype="si8"):
    return f.literal([2, 2], dtype, [1, 2, 3, 4])


# CHECK-LABEL: @zero_points_by_channel(
# CHECK: aten.linear{{.*}}argument: the zero point differs between channels
# MIXED-LABEL: func.func private @tosa_0(
# MIXED-SAME:  tensor<1x2xi8>) -> tensor<1x2xi8>
# MIXED:       tosa.matmul {{.*}}xf32>
# MIXED:       tosa.table
@case
def zero_points_by_channel(f):
    linear(f, f.dq_channels(steps(f), [1, 2], [0, 1]))
    f.q(f.op("aten.tanh", [1, 2], f.dq(f.results.pop(), A)), A)


# CHECK-LABEL: @scales_by_input(
# CHECK: aten.linear{{.*}}argument: the weight's scales are not those of the output channels
@case
def scales_by_input(f):
    linear(f, f.dq_channels(steps(f), [1, 2], axis=1))


# CHECK-LABEL: @wide_weight(
# CHECK: aten.linear{{.*}}dtype: the weight is int16, and must have 8 bits
@case
def wide_weight(f):
    linear(f, f.dq(steps(f, "si16"), WIDE))


# CHECK-LABEL: @computed_bias(
# CHECK: aten.linear{{.*}}argument: the bias is not a constant vector
@case
def computed_bias(f):
    linear(f, f.dq(steps(f), A), f.dq([2], A))


# CHECK-LABEL: @huge_bias(
# CHECK: aten.linear{{.*}}hardware-limit: a bias does not fit the accumulator
@case
def huge_bias(f):
    linear(f, f.dq(steps(f), A), f.literal([2], "f32", [1e20, 0]))


# CHECK-LABEL: @infinite_bias(
# CHECK: aten.linear{{.*}}argument: a constant is inf, which no integer stands for
@case
def infinite_bias(f):
    linear(f, f.dq(steps(f), A), f.literal([2], "f32", [float("inf"), 0]))


# CHECK-LABEL: @wide_saturation(
# CHECK: aten.linear{{.*}}hardware-limit: a 48-bit sum could scale to
@case
def wide_saturation(f):
    linear(f, f.dq(steps(f), A), x=WIDE, y=WIDE._replace(scale=1e-9))


# CHECK-LABEL: @zero_scale(
# CHECK: aten.relu{{.*}}argument: a scale is 0, and must be a positive, normal f32
@case
def zero_scale(f):
    f.q(f.op("aten.relu", [2], f.dq([2], Grid(0.0))), A)


# CHECK-LABEL: @wide_zero_point(
# CHECK: aten.relu{{.*}}argument: the zero point of int16 is 5, and TOSA allows only 0
@case
def wide_zero_point(f):
    f.q(f.op("aten.relu", [2], f.dq([2], WIDE._replace(zero=5))), A)


# CHECK-LABEL: @zero_point_out_of_range(
# CHECK: aten.relu{{.*}}argument: the range -128 to 127 with zero point 200 does not fit int8
@case
def zero_point_out_of_range(f):
    f.q(f.op("aten.relu", [2], f.dq([2], Grid(1.0, 200))), A)


# CHECK-LABEL: @int32_activation(
# CHECK: aten.relu{{.*}}dtype: a quantized tensor is int32, and must have 8 or 16 bits
@case
def int32_activation(f):
    f.q(f.op("aten.relu", [2], f.dq([2], Grid(1.0, 0, "si32"))), A)


# CHECK-LABEL: @activation_by_channel(
# CHECK: aten.tanh{{.*}}argument: a tensor has a scale for each channel
@case
def activation_by_channel(f):
    f.q(f.op("aten.tanh", [2], f.dq_channels(f.argument([2], "si8"), [1, 2])), A)


# CHECK-LABEL: @long_sum(
# CHECK: aten.sum{{.*}}hardware-limit: an integer could reach 3.28e+09
@case
def long_sum(f):
    f.q(f.op("aten.sum.dim_IntList", [], f.dq([100000], WIDE), [0], False, None), A)


# CHECK-LABEL: @wide_pair(
# CHECK: aten.pow{{.*}}dtype: an input has 16 bits, and a table of two tensors takes 8
@case
def wide_pair(f):
    f.q(f.op("aten.pow.Tensor_Tensor", [2], f.dq([2], WIDE), f.dq([2], A)), A)
