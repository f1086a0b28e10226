"""Calls that PyTorch's op samples lack: synonyms, rare overloads, hard cases."""

import itertools

import torch
from op_cases import make_case
from torch.nn.attention import SDPBackend, sdpa_kernel

aten, prims = torch.ops.aten, torch.ops.prims
rand = torch.randn


def integers(*shape, high=5):
    return torch.randint(high, shape)


def each(names, *args, **kwargs):
    for name in names.split():
        packet, _, overload = name.partition(".")
        op = getattr(getattr(aten, packet), overload or "default")
        yield make_case(op, *args, **kwargs)


def elementwise():
    x, y, n = rand(2, 3), rand(3), integers(2, 3)
    yield from each(
        "absolute arccos arccosh arcsin arcsinh arctan arctanh fix negative conj data "
        "lift lift_fresh_copy zero rand_like adjoint special_erf special_erfc "
        "special_exp2 special_expit special_expm1 special_log1p special_logit "
        "special_sinc alias_copy detach_copy t_copy",
        x,
    )
    yield from each("remainder.Scalar_Tensor", 2, y)
    yield from each("copysign.Scalar", x, -0.0)
    comparisons = "greater greater_equal less less_equal not_equal"
    for name in f"{comparisons} multiply divide true_divide subtract".split():
        for first in (x, n, x.half()):
            yield from each(f"{name}.Tensor", first, y)
            yield from each(f"{name}.Tensor", first, torch.tensor(2.0).double())
            yield from each(f"{name}.Scalar", first, 2)
            yield from each(f"{name}.Scalar", first, 0.5)
    for name in ("__and__", "__or__", "__xor__"):
        yield from each(f"{name}.Tensor", n, x > 0)
        yield from each(f"{name}.Scalar", n, 6)
        yield from each(f"{name}.Scalar", x > 0, True)
    yield from each("arctan2 clip.Tensor", x, y)
    yield from each(
        "clamp_max floor_divide.Scalar float_power.Tensor_Scalar xlogy.Scalar_Other "
        "isin.Tensor_Scalar",
        n,
        2,
    )
    yield from each("float_power.Scalar xlogy.Scalar_Self", 2, x)
    yield from each("divide.Scalar_mode", x, 0.3, rounding_mode="trunc")
    yield from each("divide.Tensor_mode", x, y, rounding_mode="floor")
    yield from each("where.Scalar", x > 0, 1, 0.5)
    yield from each("where.ScalarOther", x > 0, n, 0.5)
    yield from each("fill.Tensor", x, torch.tensor(3))
    yield from each("to.other", x, n)
    yield from each("to.prim_dtype", x, 3)
    yield from each("to.prim_Device", x, torch.device("cpu"), 7)
    yield from each("contiguous", rand(2, 3, 4, 5), memory_format=torch.channels_last)
    yield from each("special_softmax special_log_softmax", x, 0)
    yield from each("_safe_softmax", x.masked_fill(n[:, :1] < 9, -torch.inf), 1)
    scales, zeros = torch.tensor([0.1, 0.02]), torch.tensor([1, -3], dtype=torch.int32)
    fake = "fake_quantize_per_tensor_affine"
    yield from each(fake, x, 0.1, 3, -8, 7)
    yield from each(f"{fake}.tensor_qparams", x, scales[:1], zeros[:1], -8, 7)
    yield from each("fake_quantize_per_channel_affine", x, scales, zeros, 0, -8, 7)


def shapes():
    x, index = rand(2, 6, 4), integers(3, high=2)
    yield from each("swapaxes swapdims moveaxis.int transpose_copy.int", x, 0, -1)
    yield from each("moveaxis.intlist", x, [0, 1], [-1, 0])
    yield from each("_reshape_alias", x, [12, 4], [4, 1])
    yield from each("view_copy", x, [-1, 4])
    yield from each("slice_copy.Tensor", x, 1, 1, 5, 2)
    yield from each("split_copy.Tensor", x, 4, 1)
    yield from each("native_channel_shuffle", x, 3)
    yield from each("split split.sizes unsafe_split_with_sizes", x, [1, 5], 1)
    yield from each("concat concatenate row_stack", [x, x[:1]])
    yield from each("meshgrid", [rand(2), rand(3)])
    yield from each("arange.start", 2, 7)
    yield from each("one_hot", integers(2, 3), 6)
    for name in "hann", "hamming", "blackman", "bartlett", "kaiser":
        yield from each(f"{name}_window", 8)
        yield from each(f"{name}_window", 1)
        yield from each(f"{name}_window.periodic", 8, False)
    yield from each("hamming_window.periodic_alpha", 7, True, 0.6)
    yield from each("hamming_window.periodic_alpha_beta", 7, False, 0.6, 0.3)
    yield from each("kaiser_window.beta", 9, False, 30.0)
    yield from each("i0 special_i0", torch.linspace(-80, 80, 9))
    yield from each("i0", torch.linspace(-700, 700, 9).double())
    for length in 1, 6, 7:
        yield from each("fft_fftfreq fft_rfftfreq", length, 0.25)
    yield from each("linspace.Tensor_Tensor", rand(1)[0], torch.tensor(3), 5)
    yield from each("linspace.Tensor_Scalar", rand(1)[0], 3, 1)
    yield from each("linspace.Scalar_Tensor", -1.5, rand(1)[0], 4)
    yield from each("pad", rand(1, 2, 9, 8), [6, 1, 0, 7], "reflect")
    yield from each("where nonzero_numpy", x > 0)
    yield from each("col2im", rand(2, 12, 12), [4, 5], [2, 2], [1, 1], [0, 0], [1, 1])
    yield from each("col2im", rand(12, 6), [5, 6], [3, 2], [1, 2], [1, 0], [2, 3])
    yield from each(
        "_unsafe_index.Tensor _unsafe_index.Tensor_hacked_twin "
        "index.Tensor_hacked_twin",
        x,
        [index],
    )
    yield from each(
        "_index_put_impl _unsafe_index_put _unsafe_index_put.hacked_twin "
        "index_put.hacked_twin",
        x,
        [index],
        rand(4),
        True,
    )
    yield from each("embedding_bag", rand(5, 3), integers(6), torch.tensor([0, 2]))


def primitives():
    yield make_case(prims.copy_strided.default, rand(2, 3), [1, 2])
    x = rand(2, 1, 6)
    yield make_case(prims.collapse.default, x, 0, 1)
    yield make_case(prims.split_dim.default, x, 2, 3)
    yield make_case(prims.squeeze.default, x, [1])
    yield make_case(prims.convert_element_type.default, x, torch.float16)
    yield make_case(prims.sqrt.default, x)
    yield make_case(prims.view_of.default, x)
    yield make_case(prims.sum.default, x, [0, 2])
    yield make_case(prims.var.default, x, [2], 0.0)
    options = {"dtype": torch.int64, "device": torch.device("cpu")}
    yield make_case(
        prims.iota.default, 4, start=3, step=-2, requires_grad=False, **options
    )


def layers():
    x, v = rand(2, 3, 6, 4), rand(3)
    yield from each("ger", v, rand(2))
    yield from each("linalg_matmul", x, rand(4, 2))
    yield from each("special_logsumexp frobenius_norm.dim", x, [1, 2])
    yield from each("norm.Scalar", x, 3)
    yield from each("norm.ScalarOpt_dtype", x, 1, dtype=torch.float64)
    yield from each("norm.ScalarOpt_dim_dtype", x, 2, [1], True, dtype=torch.float64)
    for dim, shape in [(0, (2, 1, 1, 1)), (3, (1, 1, 1, 4))]:
        yield from each("_weight_norm _weight_norm_interface", x, rand(shape), dim)
        yield from each("norm_except_dim", x, 2, dim)
    yield from each("_weight_norm", x, rand(()), -1)
    statistics = v, rand(3), rand(3), v.abs()
    yield from each("_batch_norm_no_update", x, *statistics, 0.1, 1e-3)
    yield from each(
        "_native_batch_norm_legit_functional", x, *statistics, False, 0.1, 1e-3
    )
    convolution = x, rand(2, 3, 2, 2), None, [1, 2], [1, 0], [1, 1], False, [0, 0], 1
    yield from each("_convolution", *convolution, False, False, True, True)
    yield from each("_convolution.deprecated", *convolution, False, False, True)
    for equation, *operands in [
        ("bhqd,bhkd->bhqk", x, rand(2, 3, 5, 4)),
        ("...ij, ...jk", x, rand(1, 4, 2)),
        ("iij,Bj,k->kB", rand(3, 3, 2), rand(4, 2), v),
        ("ab,ab->a", rand(2, 1), rand(2, 3)),
    ]:
        yield from each("einsum", equation, operands)
    key, mask = rand(2, 1, 5, 4), rand(6, 5) > 0
    mask[2] = False
    attention = "scaled_dot_product_attention"
    yield from each(attention, x, key, key, mask, enable_gqa=True)
    # PyTorch's fused kernel gives NaN for this one, and its reference does not.
    with sdpa_kernel(SDPBackend.MATH):
        negative = list(each(attention, x, key, key, is_causal=True, scale=-0.3))
    yield from negative
    query, key = rand(1, 6, 3, 4), rand(1, 2, 5, 4)
    yield from each(attention, query, key, key, enable_gqa=True)


def resampling():
    x = rand(1, 2, 7, 9)
    for aligns in (False, True):
        yield from each("affine_grid_generator", rand(2, 2, 3), [2, 1, 3, 4], aligns)
        yield from each("affine_grid_generator", rand(2, 3, 4), [2, 1, 2, 3, 2], aligns)
        for size in ([3, 4], [12, 9]):
            yield from each("_upsample_bicubic2d_aa", x, size, aligns)
            yield from each("_upsample_bicubic2d_aa.vec", x, size, aligns, None)
        # Factors that disagree with the sizes still decide where samples lie.
        yield from each("upsample_bilinear2d", x, [10, 12], aligns, 1.5, 1.4)
        yield from each("upsample_bilinear2d", x, [10, 12], aligns, 2.0, 1.1)
    yield from each("upsample_nearest2d", x, [10, 12], 1.5, 1.4)
    yield from each("upsample_nearest2d", x, [10, 12], 2.0, 1.1)


def recurrent():
    kinds = {"lstm": 4, "gru": 3, "rnn_tanh": 1, "rnn_relu": 1}
    for kind, gates in kinds.items():
        state = [rand(2, 4), rand(2, 4)] if kind == "lstm" else rand(2, 4)
        weights = rand(4 * gates, 3), rand(4 * gates, 4)
        yield from each(f"{kind}_cell", rand(2, 3), state, *weights)
        biases = rand(4 * gates), rand(4 * gates)
        yield from each(f"{kind}_cell", rand(2, 3), state, *weights, *biases)
    for kind, depth, bias, both, batch_first in itertools.product(
        kinds, (1, 2), *[(False, True)] * 3
    ):
        projects = 2 if kind == "lstm" and depth == 2 else 0
        layer = torch.nn.RNNBase(
            kind.upper(), 3, 4, depth, bias, bidirectional=both, proj_size=projects
        )
        cells = depth * (1 + both)
        state = rand(cells, 2, projects or 4)
        state = [state, rand(cells, 2, 4)] if kind == "lstm" else state
        x = rand(2, 5, 3) if batch_first else rand(5, 2, 3)
        flags = bias, depth, 0.5, False, both, batch_first
        yield from each(f"{kind}.input", x, state, list(layer.parameters()), *flags)


def affine():
    import torchao.quantization.quant_primitives  # noqa: F401  (defines the ops)

    ops, x = torch.ops.torchao, rand(3, 4, 8)
    blocks = [1, 1, 8], [1, 1, 2], [1, 2, 4], [3, 4, 8]
    mappings = "ASYMMETRIC", "SYMMETRIC", "SYMMETRIC_NO_CLIPPING_ERR"
    for block, mapping, bounds in itertools.product(blocks, mappings, [(), (-8, 7)]):
        grid = torch.int8, *bounds
        chosen = make_case(ops.choose_qparams_affine.default, x, mapping, block, *grid)
        steps = make_case(ops.quantize_affine.default, x, block, *chosen.results, *grid)
        yield from (chosen, steps)
        for zeros in chosen.results[1], None:
            arguments = steps.results[0], block, chosen.results[0], zeros, *grid
            yield make_case(ops.dequantize_affine.default, *arguments)
    arguments = x, "ASYMMETRIC", [1, 1, 4], torch.uint8
    yield make_case(ops.choose_qparams_affine.default, *arguments, keepdim=True)


def of_torch_mlir():
    resize = getattr(aten, "__interpolate").size_list_scale_list
    yield make_case(resize, rand(1, 2, 4, 5), None, [2.0, 3.0])
    yield make_case(resize, rand(1, 2, 4), [7], None, "linear", True)
    yield make_case(resize, rand(1, 2, 4, 5), [7, 3], None, "bilinear", False)
    yield make_case(resize, rand(1, 2, 4, 5), [7, 9], None, "bicubic", True)


def extra_cases():
    with torch.no_grad():
        for family in (elementwise, shapes, primitives, layers, resampling, recurrent):
            yield from family()
        yield from affine()
        yield from of_torch_mlir()
