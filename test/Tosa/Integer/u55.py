# RUN: %python %s > %t.mlir
# RUN: part-opt %t.mlir --arm-partition=tosa-spec=TOSA-1.0+INT+int16+u55 \
# RUN:   --lower-to-tosa | FileCheck %s --implicit-check-not="= tosa.gather"
"""The U55 has no gather."""

from brackets_text import Function, Grid

A, WIDE = Grid(0.5, -3), Grid(2**-12, 0, "si16")
f = Function()

# CHECK: aten.embedding{{.*}}hardware-limit: it needs tosa.gather, which the U55 lacks
indices = f.argument([3], "si32")
f.q(f.op("aten.embedding", [3, 2], f.dq([4, 2], A), indices, -1, False, False), A)

# CHECK: aten.pow{{.*}}hardware-limit: a table of two tensors needs tosa.gather
f.q(f.op("aten.pow.Tensor_Tensor", [2], f.dq([2], A), f.dq([2], A)), A)

# CHECK: aten.floor{{.*}}hardware-limit: the U55 interpolates int16 functions, and 24
# CHECK-SAME: tables do not bring this one within a step; quantize its input to int8
STAIRS = Grid(2**-6, 0, "si16")
f.q(f.op("aten.floor", [4], f.dq([4], STAIRS)), STAIRS)

# CHECK: tosa.table {{.*}}tensor<513xi16>
f.q(f.op("aten.exp", [4], f.dq([4], A)), WIDE)
print(f.text())
