# RUN: %python %s
"""Complex tensors become real ones. The peers' suite checks the numbers."""

import re

from graph_builder import Graph
from part import opt, report

XNNPACK = "--xnnpack-partition"


def spectrum(g, length, rows=2):
    bins = "?" if length == "?" else length // 2 + 1
    x, out = (
        g.input(f"{rows}x{length}xf32"),
        f"!torch.vtensor<[{rows},{bins}],complex<f32>>",
    )
    return g.op(
        "fft", "aten.fft_rfft", x, None, -1, None, out=out
    ), f"{rows}x{bins}xf32"


def magnitude(length):
    g = Graph()
    z, out = spectrum(g, length)
    return g.text(g.op(None, "aten.abs", z, out=out))


# One product for each part. A long transform has two stages, and the second is complex.
for length, tables in (512, ["257x512"] * 2), (2048, ["32x32"] * 2 + ["33x64"] * 2):
    assert not report(XNNPACK, text=magnitude(length))["host"]
    for flag in XNNPACK, "--lower-to-kernels":
        text = opt(flag, text=magnitude(length))
        found = re.findall(r"literal\(.*tensor<(\d+x\d+)xf32>", text)
        assert (
            "complex" not in text and sorted(set(found) - {"64x32"}) == tables[::2]
        ), found

# A large prime becomes a convolution, and a dynamic length a call of the kernel.
assert not report(XNNPACK, text=magnitude(4099))["host"]
assert "aten::_fft_r2c.out" in opt("--lower-to-kernels", text=magnitude("?"))
assert "fft_rfft" in opt("--lower-to-kernels", text=magnitude(1_000_003))
skips = f"{XNNPACK}=op-types-to-skip=aten.fft_rfft.default"
assert "fft_rfft" in opt(skips, text=magnitude(8))

# The host gives a complex result by a view of its parts, if the sizes are static.
g = Graph()
opt("--export-program=file=/dev/null", "-o=/dev/null", text=g.text(spectrum(g, 8)[0]))
g = Graph()
text = g.text(spectrum(g, 8, "?")[0])
assert "view_as_complex" in opt("--lower-to-kernels", text=text)
assert "fft_rfft" in opt(XNNPACK, text=text)

# A rule for reals must not drop the imaginary part.
g = Graph()
z = spectrum(g, 8)[0]
distances = g.op(None, "aten.pairwise_distance", z, z, 2.0, 1e-6, False, out="2xf32")
assert "pairwise_distance" in opt("--lower-to-kernels", text=g.text(distances))

g = Graph()
table, rows, starts = g.input("9x4xf32"), g.input("6xsi64"), g.input("2xsi64")
types = ["2x4xf32", "6xsi64", "2xsi64", "2xsi64"]
options = False, 1, False, None, False, -1
means = g.op(None, "aten._embedding_bag", table, rows, starts, *options, out=types)[0]
assert "embedding_bag" not in opt("--lower-to-kernels", text=g.text(means))
