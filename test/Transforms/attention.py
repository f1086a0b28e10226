# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""What `optimize` does with attention over a cache, and what stops it."""

import functools
import subprocess
from pathlib import Path

import arrays
from decoder_text import Decoder
from part import opt, report

XNNPACK = "--xnnpack-partition"
CHANGES = "shortened", "regrouped", "unmasked", "split", "trimmed", "kept"


def changes(f, *flags):
    rows = report(*flags or [XNNPACK], text=str(f))["optimize"]["rewrites"]
    return {x["change"]: x.get("reason", "") for x in rows if x["change"] in CHANGES}


def kernels(f):
    found = report(XNNPACK, "--compile-partitions", text=str(f))
    return " ".join(found["program"]["kernels"])


def check_numbers(f, *flags):
    Path("given.mlir").write_text(opt(*flags, text=str(f)))
    Path("changed.mlir").write_text(opt(*flags, XNNPACK, text=str(f)))
    tokens, places = (
        arrays.Array("i8", (1, 3), [5, 40, 7]),
        arrays.vector("i8", 9, 10, 12),
    )
    arrays.save("inputs.npz", {"input_0": tokens, "input_1": places})
    command = "part-run", "changed.mlir", "--against=given.mlir", "--input=inputs.npz"
    subprocess.run(command, check=True)


def spelt(fill=-1e38, change=lambda f, x: x):
    def attend(f, q, k, v, mask):
        repeat = "aten.repeat_interleave.self_int", "1x4x64x8xF"
        k, v = (f.do(*repeat, x, 2, 1, None) for x in (k, v))
        k = f.do("aten.transpose.int", "1x4x8x64xF", k, 2, 3)
        x = change(f, f.do("aten.matmul", "1x4xnx64xF", q, k))
        x = f.do("aten.where.ScalarOther", x.spec, mask, x, fill)
        x = f.do("aten.softmax.int", x.spec, x, -1, None)
        return f.do("aten.matmul", "1x4xnx8xF", x, v)

    return attend


def by_einsum(f, q, k, v, mask):
    q = f.do("aten.view", "1x2x2xnx8xF", q, [1, 2, 2, -1, 8])
    x = f.do("aten.einsum", "1x2x2xnx64xF", "bgrqd,bgkd->bgrqk", [q, k], None)
    x = f.do("aten.where.ScalarOther", x.spec, mask, x, -1e38)
    x = f.do("aten.softmax.int", x.spec, x, -1, None)
    x = f.do("aten.einsum", q.spec, "bgrqk,bgkd->bgrqd", [x, v], None)
    return f.do("aten.view", "1x4xnx8xF", x, [1, 4, -1, 8])


def other_mask(f, places):
    mask = f.causal(places)
    return f.do("aten.logical_or", mask.spec, mask, mask)


plain = Decoder().build()
windowed = Decoder().build(functools.partial(Decoder.causal, window=2))
capped = Decoder().build(attend=spelt(change=lambda f, x: f.do("aten.tanh", x.spec, x)))
spellings = [Decoder().build(attend=x) for x in (spelt(), by_einsum)]
for f in plain, windowed, capped, *spellings:
    assert changes(f) == {"shortened": ""}
    check_numbers(f)
assert "computes and searches" in changes(f := Decoder().build(other_mask))["shortened"]
check_numbers(f)

# A cache is written and read where it lies. Only a short window is copied.
assert "index_put_" in kernels(plain) and "empty.out" in kernels(plain)
assert not any(x in kernels(plain) for x in ("as_strided", "slice", "index_put.out"))


class Assigning(Decoder):
    """As `cache[:, :, places] = rows` does, it drops a batch of one."""

    def store(self, name, places, rows):
        return super().store(
            name, places, self.do("aten.select.int", "2xnx8xF", rows, 0, 0)
        )


assert "index_put.out" not in kernels(Assigning().build())
assert "On a cache or in a loop this costs little" in opt(
    XNNPACK, "--partition-report=file=-", "-o=/dev/null", text=str(plain)
)
assert "slice_copy" in kernels(windowed)
assert "slice" not in kernels(
    Decoder().build(functools.partial(Decoder.causal, window=40))
)

# A short cache is read whole, and other backends get the graph as it is.
assert changes(f := Decoder(length=16).build()) == {"regrouped": ""}
check_numbers(f)
assert not changes(plain, "--mps-partition")
assert not changes(plain, XNNPACK + "=optimize=false")
skip = "=op-types-to-skip=aten.scaled_dot_product_attention.default"
assert not changes(plain, XNNPACK + skip)

for least, wanted in (0, {"unmasked": ""}), (1, {}):
    f = Decoder(count=5)
    x = f.argument("1x4x5x8xf32")
    places = f.do("aten.arange", "5xsi64", 5, None, None, None, None)
    mask = f.do("aten.ge.Scalar", "5xi1", places, least)
    assert changes(f.text(f.attend(x, x, x, mask))) == wanted

# 4 heads have just over 2^21 scores, and then just under.
for count, wanted in (725, {"split": ""}), (724, {}):
    f = Decoder(count=count)
    x = f.argument(f"1x4x{count}x8xf32")
    assert changes(f.text(f.attend(x, x, x, None))) == wanted

assert "trimmed" in changes(plain, "--language-model", XNNPACK)
check_numbers(plain, "--language-model")


def changed_keys(f, q, k, v, mask):
    return f.attend(q, f.do("aten.neg", k.spec, k), v, mask)


def shown_weights(f, q, k, v, mask):
    result = spelt()(f, q, k, v, mask)
    name = next(x for x in f.lines if "softmax" in x).split()[0]
    f.results.append(type(result)(name, "1x4x?x64xf32"))
    return result


for why, how in {
    "more than a scaled product": {
        "attend": spelt(change=lambda f, x: f.do("aten.relu", x.spec, x))
    },
    "some weight to hidden keys": {"attend": spelt(fill=-100.0)},
    "read by other ops": {"attend": shown_weights},
    "keys are changed": {"attend": changed_keys},
    "differs between heads": {"mask": lambda f, _: f.weight("1x4x1x64xf32")},
    "same for every key": {"mask": lambda f, _: f.weight("1x1xf32")},
    "is_causal": {"attend": lambda f, q, k, v, _: f.attend(q, k, v, None, True)},
    "f64": {},
}.items():
    f = Decoder(dtype="f64" if why == "f64" else "f32").build(**how)
    assert why in changes(f)["kept"], why
assert "it computes in f64" in " ".join(
    opt(XNNPACK, "--partition-report=file=-", "-o=/dev/null", text=str(f)).split()
)
