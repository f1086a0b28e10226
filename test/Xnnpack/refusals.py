# RUN: env PYTHONPATH=%S/../Inputs:%S/../Transforms/Inputs %python %s
"""Each refusal of XNNPACK's rows. A case is written as for the decompositions.

A dtype in capitals is a weight's. After the arrow come the code and some words.
"""

import re

from op_tables import full_name, schemas
from part import opt
from rule_cases import Case, Function, Tensor, evaluate

CASES = """
atan(f32[4]) -> f32[4] => unsupported-op: XNNPACK has no aten.atan.default
abs(si32[4]) -> si32[4] => dtype: it gives int32
mul.Tensor(f32[4], si32[4]) -> f32[4] => dtype: a tensor is int32
abs(f32[1,1,1,1,1,1,2]) -> f32[1,1,1,1,1,1,2] => rank: allows at most 6
abs(f32[0]) -> f32[0] => hardware-limit: is empty
abs(f32[4]) -> f32[5] => argument: is not the one that its operands give
mul.Scalar(f32[4], size) -> f32[4] => argument: is not a constant
add.Tensor(f32[4], f32[4], size) -> f32[4] => argument: `alpha` is not a constant
mul.Tensor(f32[4], f32[3]) -> f32[4] => argument: do not broadcast
clamp(f32[4], 2, 1) -> f32[4] => argument: the lower one first
leaky_relu(f32[4], inf) -> f32[4] => argument: slope is not finite
elu(f32[4], 1, 1, 2) -> f32[4] => argument: an `input_scale` of 1
pow.Tensor_Scalar(f32[4], 5) -> f32[4] => argument: the exponent is 5
batch_norm(f32[2,3], None, None, F32[3], F32[3], True, 0.1, 0.1, False) -> f32[2,3]
  => argument: it is training
batch_norm(f32[2,3], None, None, f32[3], F32[3], False, 0.1, 0.1, False) -> f32[2,3]
  => argument: `running_mean` is not a constant
batch_norm(f32[2,3], None, None, F32[2], F32[3], False, 0.1, 0.1, False) -> f32[2,3]
  => argument: one element for each channel
batch_norm(f32[2,?], None, None, F32[3], F32[3], False, 0.1, 0.1, False) -> f32[2,?]
  => dynamic-shape: the number of channels
matmul(f32[3], f32[3]) -> f32[] => rank: multiplies only matrices
mm(f32[2,?], F32[3,4]) -> f32[2,4] => dynamic-shape: not known to fit
conv2d(f32[1,2,4,4], f32[3,2,1,1]) -> f32[1,3,4,4] => argument: `weight` is not a const
conv2d(f32[2,4,4], F32[3,2,1,1]) -> f32[3,4,4] => rank: has no batch
conv2d(f32[1,5,4,4], F32[3,2,1,1]) -> f32[1,3,4,4] => argument: its channels are not
conv2d(f32[1,2,4,4], F32[3,2,1,1], None, [0]) -> f32[1,3,4,4] => argument: must be at least 1
conv2d(f32[1,2,4,4], F32[3,2,1,1], None, [size]) -> f32[1,3,4,4]
  => argument: `stride` is not a constant
convolution(f32[1,2,4], F32[2,2,2], None, [1], [0], [2], True, [1], 1) -> f32[1,2,7]
  => argument: is not below the stride
max_pool2d(f32[2,4,4], [2]) -> f32[2,2,2] => rank: a batch of images
max_pool2d(f32[1,2,?,8], [2], [2], [1], [1], True) -> f32[1,2,?,5]
  => dynamic-shape: `ceil_mode` needs
max_pool2d_with_indices(f32[1,2,4,4], [2]) -> f32[1,2,2,2], si64[1,2,2,2]
  => argument: its result 1 is used
avg_pool2d(f32[1,2,4,4], [2], [2], [0], False, True, 3) -> f32[1,2,2,2]
  => argument: no `divisor_override`
upsample_nearest2d.vec(f32[1,2,4,4], [6,6], None) -> f32[1,2,6,6]
  => argument: a whole number of times
upsample_nearest2d.vec(f32[1,2,?,4], None, [2.0,2.0]) -> f32[1,2,?,8]
  => dynamic-shape: a static height and width
upsample_bilinear2d.vec(f32[1,2,4,4], None, False, [1.6,1.6]) -> f32[1,2,6,6]
  => argument: does not give a whole size
upsample_bilinear2d.vec(f32[1,2,4,4], [1,2], True, None) -> f32[1,2,1,2]
  => argument: aligns no corners
view(f32[?,?,4], [size,4]) -> f32[?,4] => dynamic-shape: its sizes are not constants
flatten.using_ints(f32[?,?,2,4], 2) -> f32[?,?,8] => dynamic-shape: to 2 dynamic sizes
amax(f32[?,?,3], [2]) -> f32[?,?] => dynamic-shape: it has 2 dynamic sizes
softplus(f32[4], 1, 5) -> f32[4] => argument: a `threshold` of at least 15
softplus(f32[4], -1) -> f32[4] => argument: a positive `beta`
_log_softmax(f32[], 0, False) -> f32[] => rank: has rank 0
instance_norm(f32[2,3,4], None, None, F32[3], F32[3], False, 0.1, 0.1, False) -> f32[2,3,4]
  => argument: it has running statistics
where.self(i1[4], f32[4], f32[4]) -> f32[4] => argument: `condition` is not a constant
where.self(I1[4], f32[2,4], f32[4]) -> f32[2,4] => argument: cannot broadcast so
masked_fill.Scalar(f32[4], I1[4], 2) -> f32[4] => argument: it chooses only numbers
permute(f32[2,3], [0,0]) -> f32[2,2] => argument: not an order of 2 dims
transpose.int(f32[2,3], size, 1) -> f32[?,?] => argument: `dim0` is not a constant
expand(f32[1,3], [size,3]) -> f32[?,3] => dynamic-shape: expands to a dynamic size
slice.Tensor(f32[?,3], 0, 1, 2) -> f32[?,3] => dynamic-shape: along a dynamic size
slice.Tensor(f32[4], 0, size, None) -> f32[?] => dynamic-shape: `start` is not a constant
slice.Tensor(f32[5], 0, 0, 5, 2) -> f32[3] => argument: no whole number of its steps
select.int(f32[4,2], 0, size) -> f32[2] => dynamic-shape: `index` is not a constant
select.int(f32[4,2], 0, 4) -> f32[2] => argument: `index` is 4, and the size is 4
constant_pad_nd(f32[4], [size,1]) -> f32[?] => dynamic-shape: padding is not constant
constant_pad_nd(f32[4], [1,1,1,1]) -> f32[6] => argument: `pad` has 4 items, for rank 1
constant_pad_nd(f32[4], [1,-4294967296]) -> f32[1] => argument: does not fit int32
cat([f32[4], f32[1,4]]) -> f32[8] => rank: differ in rank
cat([f32[4], f32[0]]) -> f32[4] => boundary: an empty tensor
amax(f32[?,3], [0]) -> f32[3] => dynamic-shape: reduces a dynamic size
sum.dim_IntList(f32[?,3], [0]) -> f32[3] => dynamic-shape: sums a dynamic size
mean.dim(f32[], [0]) -> f32[] => rank: a tensor of rank 0
mean.dim(f32[4], [size]) -> f32[] => argument: `dim` is not a constant
mean.dim(f32[4], [2]) -> f32[] => argument: dim 2 is out of range for rank 1
_softmax(f32[], 0, False) -> f32[] => rank: has rank 0
layer_norm(f32[2,?], [size]) -> f32[2,?] => dynamic-shape: `normalized_shape`
group_norm(f32[2,3,4], 2) -> f32[2,3,4] => argument: fit its groups
quantized_decomposed.dequantize_per_tensor(si32[4], 0.5, 0, -9, 9, 3) -> f32[4]
  => dtype: activations are int8
torchao.dequantize_affine(si32[4], [4], f32[1], None, 3) -> f32[4]
  => argument: neither a weight's
torchao.dequantize_affine(SI32[2,4], [2,4], F32[1], None, 3) -> f32[2,4]
  => argument: not an int8 matrix
view(f32[4], [2,2]) -> f32[2,2] => no-compute:
"""


class Weight(Tensor):
    pass


class WithWeights(Function):
    def operand(self, value):
        if not isinstance(value, Weight):
            return super().operand(value)
        one = "1.0" if value.dtype == "f32" else "1"
        kind = f"tensor<{value.sizes.replace(',', 'x')}x{value.dtype}>"
        literal = f"value = dense<{one}> : {kind}"
        return self.emit("torch.vtensor.literal", [], [value], literal)[0]


def read(text):
    """A weight is read as an unused tensor, which no argument is."""
    values = evaluate(re.sub(r"\b(F32|SI32|I1)", lambda m: "_" + m[0].lower(), text))
    return [
        x if getattr(x, "is_used", True) else Weight(x.dtype, x.sizes) for x in values
    ]


texts, wanted = [], []
for i, line in enumerate(re.sub(r"\n +", " ", CASES).strip().splitlines()):
    name, given, results, code, words = re.fullmatch(
        r"(\S+?)\((.*)\) -> (.*) => ([\w-]+): ?(.*)", line
    ).groups()
    arguments = read(given)
    for formal in schemas()[full_name(name)].split(";")[len(arguments) :]:
        arguments += evaluate(formal.split(" ")[2])
    case = Case(full_name(name), arguments, evaluate(results), [])
    texts.append(WithWeights(f"f{i}", case).text)
    wanted.append((line, f'xnnpack = "{code}: [^"]*{re.escape(words)}'))

flag = "--xnnpack-partition=optimize=false decompose=none tag-only"
functions = opt(flag, text="\n".join(texts)).split("func.func")[1:]
wrong = [
    (line, re.findall(r'xnnpack = ".*?"', function))
    for (line, pattern), function in zip(wanted, functions, strict=True)
    if not re.search(pattern, function)
]
assert not wrong, "\n".join(map(str, wrong))
