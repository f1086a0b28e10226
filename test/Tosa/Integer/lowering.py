# RUN: %python %s > %t.mlir
# RUN: part-opt %t.mlir --arm-partition=tosa-spec=TOSA-1.0+INT+int16 --lower-to-tosa \
# RUN:   | FileCheck %s
"""The TOSA that each kind of bracket becomes. Case N is partition N."""

from brackets_text import Function, Grid

A, B, C = Grid(0.5, -3), Grid(0.25, 7), Grid(0.125, -128)
WIDE = Grid(2**-12, 0, "si16")


def case(build):
    function = Function()
    build(function)
    print(function.text(build.__name__))


# The factors 0.5 * [1/4, 3/16] / 0.25 are [2^30 / 2^31, 3 * 2^29 / 2^32], the
# biases [1, -3] are [8, -32] steps, and the bounds 0 and 6 are steps 7 and 31.
# CHECK-LABEL: func.func private @tosa_0(
# CHECK:     dense<[8, -32]> : tensor<2xi32>
# CHECK:     tosa.conv2d {{.*}} -> tensor<1x2x2x2xi32>
# CHECK:     dense<[1073741824, 1610612736]> : tensor<2xi32>
# CHECK:     dense<[31, 32]> : tensor<2xi8>
# CHECK:     tosa.rescale {{.*}}per_channel = true
# CHECK-NEXT: tosa.clamp {{.*}}max_val = 31 : i8, min_val = 7 : i8
@case
def convolution(f):
    weight = f.dq_channels(f.literal([2, 1, 1, 1], "si8", [5, 6]), [1 / 4, 3 / 16])
    rest = (f.literal([2], "f32", [1, -3]), [1, 1], [0, 0], [1, 1], 1)
    y = f.op("aten.conv2d", [1, 2, 2, 2], f.dq([1, 1, 2, 2], A), weight, *rest)
    f.q(f.op("aten.hardtanh", y.shape, y, 0, 6), B)


# A relu whose zero is the lowest integer needs no clamp.
# CHECK-LABEL: func.func private @tosa_1(
# CHECK-NOT: tosa.matmul
# CHECK:     tosa.conv2d
# CHECK-NOT: tosa.clamp
# CHECK:     return {{.*}} : tensor<2x3x1xi8>
@case
def decomposed_linear(f):
    x = f.op("aten.view", [6, 2], f.dq([2, 3, 2], A), [6, 2])
    weight = f.op(
        "aten.permute", [2, 1], f.dq(f.literal([1, 2], "si8", [1, 2]), B), [1, 0]
    )
    y = f.op("aten.addmm", [6, 1], f.literal([1], "f32", [1]), x, weight, 1, 1)
    f.q(f.op("aten.relu", [2, 3, 1], f.op("aten.view", [2, 3, 1], y, [2, 3, 1])), C)


# CHECK-LABEL: func.func private @tosa_2(
# CHECK: tosa.conv2d {{.*}}acc_type = i48
# CHECK: tosa.rescale {{.*}}scale32 = false{{.*}} -> tensor<1x3x1x1xi16>
@case
def wide_linear(f):
    weight = f.dq(f.literal([1, 2], "si8", [1, 2]), B)
    f.q(f.op("aten.linear", [3, 1], f.dq([3, 2], WIDE), weight, None), WIDE)


# CHECK-LABEL: func.func private @tosa_3(
# CHECK-COUNT-2: tosa.rescale {{.*}} -> tensor<4xi32>
# CHECK: tosa.add
# CHECK: tosa.rescale {{.*}} -> tensor<4xi8>
@case
def add(f):
    f.q(f.op("aten.add.Tensor", [4], f.dq([4], A), f.dq([4], B), 1), C)


# CHECK-LABEL: func.func private @tosa_4(
# CHECK-NEXT: tosa.const{{.*}} tensor<256xi8>
# CHECK-NEXT: tosa.table
# CHECK-NEXT: return
@case
def table(f):
    f.q(f.op("aten.sigmoid", [4], f.dq([4], A)), C)


# Interpolation is close enough for a sigmoid, but not for steps.
# CHECK-LABEL: func.func private @tosa_5(
# CHECK: tosa.table {{.*}}tensor<513xi16>
# CHECK: tosa.gather {{.*}}tensor<1x65536x1xi16>
@case
def wide_tables(f):
    x = f.dq([4], WIDE)
    f.q(f.op("aten.sigmoid", [4], x), WIDE)
    f.q(f.op("aten.floor", [4], x), WIDE)


# Only the input on another grid is rescaled.
# CHECK-LABEL: func.func private @tosa_6(
# CHECK-SAME: %[[A:arg0]]: {{.*}}, %[[B:arg1]]:
# CHECK-NOT: tosa.rescale
# CHECK:     %[[SCALED:[0-9]+]] = tosa.rescale %[[B]]
# CHECK-NEXT: tosa.concat %[[A]], %[[SCALED]]
# CHECK-NEXT: return
@case
def cat(f):
    f.q(f.op("aten.cat", [8], [f.dq([4], A), f.dq([4], B)], 0), A)


# CHECK-LABEL: func.func private @tosa_7(
# CHECK-NEXT: tosa.transpose
# CHECK-NEXT: return
@case
def movement_on_one_grid(f):
    f.q(f.op("aten.permute", [3, 2], f.dq([2, 3], A), [1, 0]), A)


# A product past 32 bits is undefined, so the sum is bounded first.
# CHECK-LABEL: func.func private @tosa_8(
# CHECK: tosa.matmul
# CHECK: tosa.maximum
# CHECK: tosa.minimum
# CHECK: tosa.rescale
@case
def saturation(f):
    f.q(f.op("aten.mm", [2, 2], f.dq([2, 9], A), f.dq([9, 2], B)), Grid(1e-9))
