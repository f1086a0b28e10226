# RUN: rm -rf %t && %python %s %t
"""A program takes the calls that its export does, and sees what custom ops write."""

import copy
import sys
import warnings
from pathlib import Path

import runtime
import torch
from eager import Model, save
from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401
from part import opt
from torch.export import Dim

FOLDER, llama = Path(sys.argv[1]), torch.ops.llama
ones, tensor = torch.ones, torch.tensor
warnings.simplefilter("ignore")


def check(model, *calls, fails=(), sizes=None, xnnpack=True, **options):
    """The first of `calls` is the example. They run in turn, and keep their state."""
    model = model if isinstance(model, Model) else Model(model)
    source = save(
        model, calls[0], FOLDER / "m.pt2", dynamic_shapes=sizes and (sizes,), **options
    )
    for flags in [[], ["--xnnpack-partition"]][: 1 + xnnpack]:
        opt(source, *flags, "-o", FOLDER / "m.pte")
        method, twin = runtime.load_method(FOLDER / "m.pte"), copy.deepcopy(model)
        for call in calls:
            torch.testing.assert_close(runtime.execute(method, call)[-1], twin(*call))
        for call in fails:
            try:
                runtime.execute(runtime.load_method(FOLDER / "m.pte"), call)
            except RuntimeError:
                continue
            raise AssertionError(f"{[x.shape for x in call]} gives a result")


def upto(most, least=None):
    return {0: Dim.DYNAMIC(min=least, max=most)}


# Ranges, equal and derived sizes, and static sizes beside a dynamic one.
n = Dim("n", min=5, max=16)
check(
    lambda x: x * 2,
    (ones(6, 2),),
    (ones(16, 2),),
    sizes=({0: n},),
    fails=[(ones(4, 2),), (ones(17, 1),), (ones(6, 3),)],
)
check(
    torch.add,
    (ones(4, 3), ones(4, 3)),
    (ones(1, 3), ones(1, 3)),
    sizes=(upto(8), upto(8)),
    fails=[(ones(1, 3), ones(4, 3))],
)
check(
    lambda a, b: a.sum() + b.sum(),
    (ones(6), ones(13)),
    (ones(5), ones(11)),
    sizes=({0: n}, {0: 2 * n + 1}),
    fails=[(ones(6), ones(12)), (ones(6), ones(15))],
)
# A guard, which no range can hold.
check(
    lambda x: x * 2 if x.shape[0] % 3 == 0 else x,
    (ones(6),),
    (ones(9),),
    sizes=(upto(16),),
    fails=[(ones(7),)],
)


def asserts(x):
    torch._assert_async((x >= 0).all())
    torch._assert_async(x[0])
    return x + 1


check(asserts, (ones(2),), fails=[(-ones(2),), (torch.zeros(2),)])


def span(first, last):
    i, j = first.item(), last.item()
    for number in i, j:
        torch._check(number >= 0)
        torch._check(number <= 16)
    torch._check(i <= j)
    return torch.arange(j - i)


check(
    span,
    *[(tensor(i), tensor(j)) for i, j in ((4, 9), (0, 16), (3, 3))],
    fails=[(tensor(-1), tensor(3)), (tensor(14), tensor(17))],
)
for period in 100, 256, 4096:
    check(
        lambda x, p=period: torch.cat([x, x.new_zeros(p - x.shape[0] % p)]),
        *[(ones(n),) for n in (period + 7, period, 2 * period - 1, 9000)],
        sizes=(upto(9000, 50),),
    )


def joins(x):
    rows = x[x[:, 0] > 0]
    return torch.cat([rows, rows * 2], 1)


check(joins, (ones(5, 3),), (-ones(5, 3),))
check(lambda x: (y := joins(x)).T @ y, (ones(5, 3),), (-ones(5, 3),), xnnpack=False)


def narrows(self, value, position):
    at = position.item()
    torch._check(at >= 0)
    torch._check(at <= 6)
    self.cache.narrow(1, at, 2).copy_(value)
    return self.cache.flatten() * 2


def updates(self, value, position):
    old = self.cache + 1
    llama.update_cache(value, self.cache, position.item())
    llama.update_cache(value * 3, old, 1)
    return self.cache * old


def attends(self, value, _):
    first = llama.sdpa_with_kv_cache(
        value, value, value * 2, self.cache, self.other, 1, 2
    )
    return llama.custom_sdpa(first, self.cache, self.other, 1, is_causal=True)


steps = [(torch.randn(1, 2, 2, 8), tensor(at)) for at in (1, 6, 0)]
for function in narrows, updates, attends:
    model = Model(
        function, cache=torch.zeros(1, 8, 2, 8), other=torch.zeros(1, 8, 2, 8)
    )
    for core in False, True:
        check(model, *steps, core=core)


def overlaps(x):
    y = x * 2
    windows = y.as_strided((3, 3), (1, 1))
    windows[0].fill_(7)
    return windows + y[2:5]


check(overlaps, (torch.randn(6),))


def from_end(x, other):
    y = x * 2
    y.narrow(0, -other.shape[0], 2).fill_(7)
    return y + 1


check(from_end, *[(ones(9), ones(n)) for n in (4, 2, 9)], sizes=(None, upto(9)))

torch.set_default_dtype(torch.float64)
check(lambda t: t > 1700000000.5, (tensor([1700000000, 1700000001]),))
