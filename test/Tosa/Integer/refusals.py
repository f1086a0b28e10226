# RUN: %python %s > %t.mlir
# RUN: part-opt %t.mlir --arm-partition="tosa-spec=TOSA-1.0+INT+int16 decompose=none" \
# RUN:   | FileCheck %s
# RUN: part-opt %t.mlir --arm-partition="tosa-spec=TOSA-1.0+INT+FP+int16" --lower-to-tosa \
# RUN:   | FileCheck %s --check-prefix=MIXED
"""Brackets with no integer lowering: refused under INT, and floats under INT+FP."""

from brackets_text import Function, Grid, tensor

A, WIDE = Grid(0.5, -3), Grid(2**-12, 0, "si16")
LIST = "!torch.list<vtensor>"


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


# CHECK-LABEL: @infinite_factor(
# CHECK: aten.add{{.*}}argument: a factor is not finite
@case
def infinite_factor(f):
    f.q(f.op("aten.add.Tensor", [2], f.dq([2], A), f.dq([2], A), 1e300), A)


# CHECK-LABEL: @computed_slope(
# CHECK: aten.leaky_relu{{.*}}argument: argument 1 is not a constant
@case
def computed_slope(f):
    f.q(f.op("aten.leaky_relu", [2], f.dq([2], A), f.parameter("!torch.float")), A)


# CHECK-LABEL: @computed_bound(
# CHECK: aten.hardtanh{{.*}}argument: a bound of aten.hardtanh.default is not a constant number
@case
def computed_bound(f):
    f.q(f.op("aten.hardtanh", [2], f.dq([2], A), 0.0, float("nan")), A)


# CHECK-LABEL: @too_many_scales(
# CHECK: aten.linear{{.*}}argument: the scale of a q or dq has 3 elements, and needs 2
@case
def too_many_scales(f):
    linear(f, f.dq_channels(steps(f), [1, 2, 3]))


# CHECK-LABEL: @boolean_steps(
# CHECK: aten.relu{{.*}}dtype: a quantized tensor is bool, and must be uint8, int8, int16 or int32
@case
def boolean_steps(f):
    f.q(f.op("aten.relu", [2], f.dq(f.argument([2], "i1"), A)), A)


# CHECK-LABEL: @no_integer_row(
# CHECK: aten.isinf{{.*}}unsupported-op: aten.isinf.default has no integer lowering
@case
def no_integer_row(f):
    f.results.append(f.op("aten.isinf", [2], f.dq([2], A), dtype="i1"))


# CHECK-LABEL: @many_wide_groups(
# CHECK: aten.conv2d{{.*}}hardware-limit: it has 4097 groups, and at most 4096 are lowered
@case
def many_wide_groups(f):
    groups = 4097
    x = f.dq([1, 2 * groups, 1, 1], WIDE)
    weight = f.dq(
        f.literal([groups, 2, 1, 1], "si8", [1] * 2 * groups), A._replace(zero=0)
    )
    y = f.op("aten.conv2d", [1, groups, 1, 1], x, weight, None, [1], [0], [1], groups)
    f.q(y, WIDE)


# CHECK-LABEL: @many_windows(
# CHECK: aten.avg_pool2d{{.*}}hardware-limit: it has 65537 windows in a line, and at most 65536
@case
def many_windows(f):
    shape = [1, 1, 1, 65537]
    window = ([1, 3], [1, 1], [0, 1], False, False, 3)
    f.q(f.op("aten.avg_pool2d", shape, f.dq(shape, A), *window), A)


# CHECK-LABEL: @empty_result(
# CHECK: aten.slice{{.*}}argument: a tensor has size 0, and TOSA's least size is 1
@case
def empty_result(f):
    f.q(f.op("aten.slice.Tensor", [0], f.dq([2], A), 0, 1, 1, 1), A)


# CHECK-LABEL: @repeated_dimension(
# CHECK: aten.permute{{.*}}argument: {{.*}} is not an order of {{.*}} dims
@case
def repeated_dimension(f):
    f.q(f.op("aten.permute", [2, 2], f.dq([2, 2], A), [0, 0]), A)


# CHECK-LABEL: @index_out_of_range(
# CHECK: aten.select{{.*}}argument: `index` is 2, and the size is 2
@case
def index_out_of_range(f):
    f.q(f.op("aten.select.int", [2], f.dq([2, 2], A), 0, 2), A)


# CHECK-LABEL: @view_across_scales(
# CHECK: aten.linear{{.*}}argument: a view splits or joins the dimension that has the scales
@case
def view_across_scales(f):
    weight = f.dq_channels(f.literal([4], "si8", [1, 2, 3, 4]), [1, 2, 3, 4])
    linear(f, f.op("aten.view", [2, 2], weight, [2, 2]))


# CHECK-LABEL: @random_dropout(
# CHECK: aten.dropout{{.*}}argument: it changes values, and not only their type
@case
def random_dropout(f):
    f.q(f.op("aten.dropout", [2], f.dq([2], A), 0.5, True), A)


# CHECK-LABEL: @accumulating_put(
# CHECK: aten.index_put{{.*}}argument: it does more than move quantized values
@case
def accumulating_put(f):
    rows = [f.argument([1], "si32")]
    f.q(f.op("aten.index_put", [2], f.dq([2], A), rows, f.dq([1], A), True), A)


# CHECK-LABEL: @argmax_by_channel(
# CHECK: aten.argmax{{.*}}argument: its input must have one scale, and 8 or 16 bits
@case
def argmax_by_channel(f):
    x = f.dq_channels(f.argument([2], "si8"), [1, 2])
    f.results.append(f.op("aten.argmax", [], x, 0, False, dtype="si32"))


# CHECK-LABEL: @odd_padding(
# CHECK: aten.constant_pad_nd{{.*}}argument: `pad` has 1 items, for rank 1
@case
def odd_padding(f):
    f.q(f.op("aten.constant_pad_nd", [3], f.dq([2], A), [1], 0.0), A)


# CHECK-LABEL: @uneven_factor(
# CHECK: aten.upsample_bilinear2d{{.*}}hardware-limit: no tosa.resize of integers has this scale
@case
def uneven_factor(f):
    x, factors = f.dq([1, 1, 8, 8], A), [1.2345678] * 2
    f.q(f.op("aten.upsample_bilinear2d.vec", [1, 1, 9, 9], x, None, False, factors), A)


# CHECK-LABEL: @used_indices(
# CHECK: aten.max_pool2d_with_indices{{.*}}argument: result 1 is used, and TOSA does not compute it
@case
def used_indices(f):
    x = f.dq([1, 1, 2, 2], A)
    kinds = [tensor([1, 1, 1, 1], dtype) for dtype in ("f32", "si32")]
    values, indices = f.call(
        "aten.max_pool2d_with_indices", kinds, x, [2], [2], [0], [1], False
    )
    f.q(values, A)
    f.results.append(indices)


def item_of_split(f, index):
    [pieces] = f.call("aten.split.Tensor", [LIST], f.dq([2], A), 1, 0)
    index, kind = f.operand(index), tensor([1], "f32")
    kinds = f"{LIST}, !torch.int -> {kind}"
    f.q(
        f.emit(f"torch.aten.__getitem__.t {pieces.name}, {index.name} : {kinds}", kind),
        A,
    )


# CHECK-LABEL: @item_from_the_end(
# CHECK: aten.split{{.*}}argument: a list is read from its end
@case
def item_from_the_end(f):
    item_of_split(f, -1)


# CHECK-LABEL: @item_past_the_end(
# CHECK: aten.split{{.*}}argument: it reads past the end of a list
@case
def item_past_the_end(f):
    item_of_split(f, 2)


# TOSA leaves an overflow undefined. 140,000 times 127 times 130 is past 2^31.
# CHECK-LABEL: @wide_linear(
# CHECK: aten.linear{{.*}}hardware-limit: a sum could reach 2.31e+09, and its accumulator has 32 bits
@case
def wide_linear(f):
    weight = f.dq(f.literal([1, 140000], "si8", [127, -127] * 70000), Grid(0.5))
    f.q(f.op("aten.linear", [1, 1], f.dq([1, 140000], A), weight, None), A)


# CHECK-LABEL: @wide_linear_of_small_weights(
# CHECK-NOT: part.refused
# CHECK: call @tosa
@case
def wide_linear_of_small_weights(f):
    weight = f.dq(f.literal([1, 140000], "si8", [100, -100] * 70000), Grid(0.5))
    f.q(f.op("aten.linear", [1, 1], f.dq([1, 140000], A), weight, None), A)


# CHECK-LABEL: @deep_product(
# CHECK: aten.mm{{.*}}hardware-limit: a sum could reach 2.37e+09, and its accumulator has 32 bits
@case
def deep_product(f):
    f.q(f.op("aten.mm", [1, 1], f.dq([1, 140000], A), f.dq([140000, 1], A)), A)


# CHECK-LABEL: @large_average(
# CHECK: aten.adaptive_avg_pool2d{{.*}}hardware-limit: a sum could reach 8.59e+09, and its accumulator has 32 bits
@case
def large_average(f):
    x = f.dq([1, 1, 512, 512], WIDE)
    f.q(f.op("aten.adaptive_avg_pool2d", [1, 1, 1, 1], x, [1, 1]), WIDE)


# CHECK-LABEL: @divisor_yet_to_be_quantized(
# CHECK: aten.remainder{{.*}}dtype: an input has 16 bits
@case
def divisor_yet_to_be_quantized(f):
    f.q(f.literal([2], "f32", [1.0, 2.0]), A)
    divisor = f.dq(f.results.pop(), A)
    f.q(f.op("aten.remainder.Tensor", [2], f.dq([2], WIDE), divisor), WIDE)
