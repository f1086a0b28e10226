# RUN: rm -rf %t && mkdir %t && %python %s %t
"""Where a last bit, a limit or a rare argument decides the result.

Each case is compared with PyTorch on the host, decomposed, and lowered to TOSA.
"""

import sys
import unittest
import warnings
from pathlib import Path

from random_programs import Source
from source_check import Refused, Wrong, check

FOLDER = Path(sys.argv.pop(1))
TARGETS = [
    "--cse",
    "--decompose-aten",
    "--arm-partition",
    "--arm-partition=optimize=false",
]
# The two dims of `one` hold a 1.0, so that a constant times it is not folded.
INPUTS = {
    "one": ([1, 1], "float32", 0, 4, 5),
    "n": ([400], "int32", 1, 1, 400),
    "x": ([4, 6], "float32", 2),
    "b": ([8], "bool", 3),
    "e": ([2, 0, 3], "float32"),
}
LINES = [
    "f = n.float()",
    "s = one * torch.tensor([0, -0.0, 1, -1, 4, -2, 0.5, math.inf, -math.inf, math.nan])",
    "line = one * torch.arange(9.0)",
]
EXACT = {
    "quotients": [
        "(f / f).int()",
        "(f * 41 / 41).floor()",
        "(f * 49 / 49).view(20, 20).t() - 1 < f.view(20, 20).t() - 1",
        "(f * 41 / 41).long()",
        "(f * 47 / 47).sort()[0].trunc()",
        "(f[:, None] * one).expand(400, 41).mean(1) == f",
    ],
    "ranges": [
        f"(one * torch.linspace({given})).long()"
        for given in ("0, 15, 16", "-40, 59, 100", "0, 9.7, 14, dtype=torch.int64")
    ],
    "roots": [
        "(f * f).sqrt().floor()",
        "((f * f) ** 0.5).ceil()",
        "torch.stack([3 * f, 4 * f]).norm(dim=0).int()",
        "torch.hypot(3 * f, 4 * f) == 5 * f",
    ],
    "remainders": [
        "x * 1e9 % 7",
        "torch.fmod(x * 1e30, 0.3)",
        "2 % (x + 0.125)",
        "torch.fmod(x * 1e18, (x + 0.125) * 1e-18) * 1e18",
    ],
    "nearest": [
        f"F.interpolate(line.view(1, 1, 9{', 1' * len(rest)}).repeat(1, 1, 1, *{rest}), "
        f"scale_factor=({factor},{' 1.0,' * len(rest)}), mode={mode!r})"
        for rest in ([], [2], [110], [111], [119], [120], [2, 2])
        for factor in (1.1, 2.1)
        for mode in ("nearest", "nearest-exact")
    ],
    "ends_and_truths": [
        "torch.lerp(one * 1e8, one, 1.0)",
        "torch.lerp(one * 1e8, one, one)",
        "torch.isclose(n * 0 + 2**24, n * 0 + 2**24 + 1, 0, 0)",
        "torch.add(b, b, alpha=-1)",
        "n.to(torch.uint8).clamp_min(-1)",
        "x * 10**19",
        "f.to(torch.int8)",
        "s[:, -1].to(torch.uint8)",
    ],
    "signs_and_numbers": [
        "s[:, :-1].signbit()",
        "torch.copysign(s.t(), s[:, :-1])",
        "torch.fmax(s.t(), s)",
        "torch.fmin(s.t(), s)",
        "2 ** (n % 40)",
        "(n % 7 - 3) ** (n % 11 - 3)",
    ],
    "writes": [
        "(lambda y: y.__setitem__((0, 1), 5) or y)((x[:1] * 2).expand(2, 6))",
        "(lambda y: y.__setitem__((0, 1), 5) or y)((x[0] * 2).unfold(0, 2, 1))",
        "(lambda y: (y.unfold(0, 2, 1).fill_(3), y)[1])(x * 2)",
        "(lambda y: (y.unfold(1, 3, 1).masked_fill_(b[:3], 9), y)[1])(x * 2)",
        "(x[:1] * 2).expand(4, 6).index_fill_(1, n[:1].long() % 6, 9)",
        "(lambda y: y.__setitem__([1], 5) or y)((x[0] * 2).unfold(0, 2, 1))",
        "(lambda y: (y.diagonal(1).fill_(0), y)[1])(x * 2)",
    ],
    "empty": [
        "e.unbind(0)[1]",
        "e.split(2, 2)[1]",
        "e.tensor_split(2, 1)[1]",
        "e.mean(1)",
        "e.prod(1)",
        "e.mT @ e",
        "F.pad(e, [0, 0, 1, 1], value=2)",
    ],
    "integer_convolutions": [
        "F.conv2d(n.long().view(1, 4, 10, 10), n[:36].long().view(2, 2, 3, 3) << 40, "
        "n[:2].long(), 2, 1, 2, 2)",
        "F.conv_transpose1d(n.long().view(4, 100), n[:24].long().view(4, 2, 3), "
        "None, 3, 1, 2, 2)",
    ],
}
# Each is scaled so that its elements have about one size.
CLOSE = {
    "powers": [
        "s**-1.5",
        "s**1.5",
        "torch.pow(s.t(), s)",
        "2**s",
        "s.exp2()",
        "torch.linalg.vector_norm(s.t(), 3, 1)",
    ],
    "extremes": [
        "torch.erfc(line) * (line * line).exp()",
        "torch.hypot(x * 1e30, x.flip(0) * 1e30)",
        "torch.hypot(x * 1e-30, x.flip(0) * 1e-30) * 1e30",
        "torch.hypot(s.t(), s)",
        "x * 1e-40 / 1e-40",
    ],
}


def save(name, expressions, **options):
    names = [f"v{i}" for i in range(len(expressions))]
    lines = LINES + [f"{v} = {x}" for v, x in zip(names, expressions, strict=True)]
    return Source(INPUTS, {}, lines, names, **options).save(FOLDER / name)


class Corners(unittest.TestCase):
    def test_values(self):
        for cases, share in (EXACT, 0), (CLOSE, 1e-5):
            for name, expressions in cases.items():
                model = save(name, expressions)
                for target in TARGETS:
                    with self.subTest(name, target=target):
                        try:
                            check(model, target, share)
                        except (Refused, Wrong) as error:
                            self.fail(error)

    def test_effect_tokens_are_neither_inputs_nor_outputs(self):
        for is_core in False, True:
            prints = ["torch.ops.aten._print('hello') or x + 1"]
            check(save("prints", prints, is_core=is_core), "--cse")

    def test_output_that_is_written_to_an_input(self):
        check(save("written", ["x.copy_(one)"], is_core=True), "--cse")

    def test_integer_that_would_wrap_around(self):
        with self.assertRaisesRegex(Refused, "does not fit int64"):
            check(save("huge", ["n.long() * 10**19"]), "--cse")


warnings.simplefilter("ignore")
unittest.main()
