# RUN: %python %s | part-opt --arm-partition | FileCheck %s
"""A trial follows the casts before an operand, but only so far."""

from brackets_text import Function

# CHECK-LABEL: @casts_32(
# CHECK: call @tosa_0
# CHECK-LABEL: @casts_33(
# CHECK: aten.relu{{.*}}argument: an operand passes through more than 32 casts
for count in (32, 33):
    f = Function()
    x = f.argument([2], "f32")
    for _ in range(count):
        cast = f"torch.tensor_static_info_cast {x.name} : {x.kind} to {x.kind}"
        x = f.emit(cast, x.kind)
    f.results.append(f.op("aten.relu", [2], x))
    print(f.text(f"casts_{count}"))
