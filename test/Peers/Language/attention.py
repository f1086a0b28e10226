# RUN: rm -rf %t && %python %s %t
"""Attention over a cache, in the ways that people write it, against PyTorch."""

import copy
import json
import re
import subprocess

import numpy as np
import torch
from device import HOST
from device_checks import (
    ALL_CPUS,
    FOLDER,
    XNNPACK,
    compare,
    device_of,
    error,
    run_checks,
    write,
)
from part import opt, report
from torch import nn
from torch.export import Dim, export
from torch.nn.functional import scaled_dot_product_attention as sdpa

LENGTH, WIDTH, MOST = 80, 8, 6
KEYS = torch.arange(LENGTH)
INF, LOWEST = float("inf"), torch.finfo(torch.float32).min
# A prompt, steps, a jump to the end of the cache, and a start anew.
CALLS = [range(5), [5], [6], range(7, 13), range(77, 80), range(2), [2]]


def causal(self, places):
    return torch.arange(LENGTH) <= places[:, None]


def window(self, places):
    distance = places[:, None] - torch.arange(LENGTH)
    return (distance >= 0) & (distance < 4)


def copied(cache, places, x):
    return cache.index_copy_(2, places, x)


def assigned(cache, places, x):
    cache[:, :, places] = x
    return cache


def whole(q, k, v, mask):
    return sdpa(q, k, v, mask, enable_gqa=True)


def spelt(masking):
    def attend(q, k, v, mask):
        k, v = (x.repeat_interleave(q.shape[1] // x.shape[1], 1) for x in (k, v))
        return masking(q @ k.transpose(2, 3) / 3, mask).softmax(-1) @ v

    return attend


class Layer(nn.Module):
    def __init__(self, mask=causal, store=copied, attend=whole, **sizes):
        super().__init__()
        self.mask, self.store, self.attend = mask, store, attend
        self.batch, self.heads, self.group, self.by_time = (
            {"batch": 1, "heads": 2, "group": 3, "by_time": False} | sizes
        ).values()
        self.project = nn.Linear(WIDTH, self.heads * (self.group + 2) * WIDTH)
        middle = (LENGTH, self.heads) if self.by_time else (self.heads, LENGTH)
        for name in "keys", "values":
            self.register_buffer(name, torch.randn(self.batch, *middle, WIDTH))
        self.register_buffer("table", torch.ones(LENGTH, LENGTH).tril().bool())
        self.register_buffer("known", torch.rand(self.batch, 1, 1, LENGTH) > 0.3)

    def forward(self, x, places):
        x = self.project(x).unflatten(2, (-1, WIDTH)).transpose(1, 2)
        q, k, v = x.split([self.heads * self.group, self.heads, self.heads], 1)
        if self.by_time:
            k, v = (
                cache.index_copy_(1, places, new.transpose(1, 2)).transpose(1, 2)
                for cache, new in [(self.keys, k), (self.values, v)]
            )
        else:
            k, v = self.store(self.keys, places, k), self.store(self.values, places, v)
        return self.attend(q, k, v, self.mask(self, places)) + 1


def compiled(model, flags, is_core=False, count=None):
    """Gives the program, and what was noted of its attention."""
    dtype = model.keys.dtype
    example = torch.randn(model.batch, count or 3, WIDTH).to(dtype), KEYS[: count or 3]
    n = Dim("n", max=MOST)
    shapes = None if count else ({1: n}, {0: n})
    with torch.no_grad():
        program = export(copy.deepcopy(model), example, dynamic_shapes=shapes)
    source, path = FOLDER / "layer.pt2", FOLDER / "layer.pte"
    torch.export.save(program.run_decompositions() if is_core else program, source)
    flag = "--partition-report=format=json file=-"
    rows = json.loads(opt(source, *flags, flag, "-o", path))["optimize"]["rewrites"]
    return path, [
        f"{x['change']} {x.get('reason') or ''}".strip()
        for x in rows
        if x["change"] in ("shortened", "kept", "regrouped")
    ]


def check(model, noted="shortened", calls=CALLS, share=1e-5, cpus=(HOST,), **how):
    path, notes = compiled(model, [XNNPACK], **how)
    words = noted.split()
    assert notes == [noted] or (
        len(words) > 1 and notes[0].startswith(words[0]) and words[1] in notes[0]
    ), notes
    for cpu in cpus:
        eager = copy.deepcopy(model)
        with torch.no_grad(), device_of(cpu).load(path) as program:
            for places in map(torch.tensor, map(list, calls)):
                x = torch.randn(model.batch, len(places), WIDTH).to(model.keys.dtype)
                [got], wanted = program.run(x, places), eager(x, places)
                assert torch.equal(got.isnan(), wanted.isnan()), (cpu, places)
                gap = error(got.nan_to_num(1), wanted.nan_to_num(1))
                assert gap <= share, (cpu, places, gap)
            assert error(program.state("keys"), eager.keys) <= share


def check_on_each_cpu():
    check(Layer(), cpus=ALL_CPUS)
    check(Layer(window).half(), share=2e-3, cpus=ALL_CPUS)


def check_sizes():
    check(Layer(heads=1))
    check(Layer(group=1, batch=2))
    check(Layer(by_time=True))
    check(Layer(window, by_time=True, batch=2))
    check(Layer(), calls=[[0], [1], [79], [40]], count=1)
    check(Layer(window), calls=[range(4), range(30, 34)], count=4)
    check(Layer().bfloat16(), share=2e-2)


def check_positions_in_any_order():
    calls = [[9, 2, 30], [4], [79, 0]]
    check(Layer(window), calls=calls)
    # These write at the end of the cache, and see no key.
    check(Layer(store=assigned), calls=[*calls, [-1], [-3, 5]])
    check(Layer(window, assigned), calls=[*calls, [-1], [-3, 5]])


def check_a_cache_that_is_written_as_a_slice():
    def store(cache, places, x):
        start = places[0].item()
        torch._check(start >= 0)
        torch._check(start + x.shape[2] <= LENGTH)
        cache.narrow(2, start, x.shape[2]).copy_(x)
        return cache

    check(Layer(store=store))


def check_each_way_of_storing_is_in_place():
    def scattered(cache, places, x):
        return cache.scatter_(2, places[:, None].expand_as(x), x)

    for store in copied, assigned, scattered:
        for sizes in {}, {"heads": 1}, {"batch": 2}:
            for count in None, 1:
                calls = [[7], [79]] if count else CALLS
                check(Layer(store=store, **sizes), calls=calls, count=count)
                found = report(FOLDER / "layer.pt2", XNNPACK, "--compile-partitions")
                kernels = [
                    x
                    for x in found["program"]["kernels"]
                    if re.search("put|scatter", x)
                ]
                assert kernels == ["aten::index_put_"], (store, sizes, count, kernels)


def check_blocks_of_a_state_are_written_in_place():
    class Rows(nn.Module):
        def __init__(self):
            super().__init__()
            for name in "abcd":
                self.register_buffer(name, torch.randn(2, 6, 3))

        def forward(self, x):
            n = x.shape[1]
            self.a[:, -2], self.b[:, 1 : n + 1] = x[:, 0], x
            self.c[:, -9:2], self.d[:, -n:] = x[:, :2], x
            return torch.stack([self.a, self.b, self.c, self.d])

    model, x = Rows(), torch.randn(2, 3, 3)
    for flags in [], [XNNPACK]:
        path = write(
            copy.deepcopy(model),
            (x,),
            *flags,
            dynamic_shapes=[{1: Dim("n", min=3, max=4)}],
        )
        for count in 3, 4:
            compare(model, path, (torch.randn(2, count, 3),), 0)
        assert b"_scatter" not in path.read_bytes(), flags


def check_spellings():
    calls = [*CALLS, [-2, 1]]
    for masking in [
        lambda x, mask: x.masked_fill(~mask, -INF),
        lambda x, mask: x + torch.where(mask, 0.0, LOWEST),
        lambda x, mask: torch.where(mask, x, LOWEST),
        lambda x, mask: ((x / 0.4).tanh() * 0.4).masked_fill(~mask, -INF),
    ]:
        check(Layer(store=assigned, attend=spelt(masking)), calls=calls)
    check(Layer(lambda _, p: ~(KEYS[None] > p[:, None])))
    check(Layer(lambda _, p: p[:, None] + 1 > torch.arange(LENGTH)))
    check(Layer(lambda _, p: torch.arange(2, LENGTH + 2) < p[:, None]))
    check(Layer(), is_core=True)
    check(Layer(window, group=1), is_core=True)


def check_einsums():
    def grouped(q, k, v, mask):
        x = torch.einsum("bgrqd,bgkd->bgrqk", q.unflatten(1, (2, -1)), k) / 3
        x = x.masked_fill(~mask, -INF).softmax(-1)
        return torch.einsum("bgrqk,bgkd->bgrqd", x, v).flatten(1, 2)

    def plain(q, k, v, mask):
        x = torch.einsum("... i d, ... j d -> ... i j", q, k).masked_fill(~mask, -INF)
        return torch.einsum("b h i j, b h j d -> b h i d", x.softmax(-1), v)

    def crossed(q, k, v, mask):
        x = torch.einsum("bhqd,hbkd->bhqk", q, k).masked_fill(~mask, -INF)
        return x.softmax(-1) @ v

    check(Layer(attend=grouped))
    check(Layer(window, attend=grouped, batch=2))
    check(Layer(attend=plain, group=1))
    check(Layer(attend=crossed, group=1, batch=2), "kept scaled")


def check_other_masks():
    slopes = torch.linspace(-1, 0, LENGTH)
    for mask, batch in [
        (lambda s, p: s.table[None, None, p], 1),
        (lambda s, p: causal(s, p) & s.known, 2),
        (lambda s, p: torch.where(s.table[p], slopes, -INF), 1),
    ]:
        check(Layer(mask, batch=batch), "shortened searches")


def check_obstacles():
    clipped = spelt(lambda x, mask: x.relu().masked_fill(~mask, -INF))
    leaky = spelt(lambda x, mask: x.masked_fill(~mask, -3.0))
    by_head = torch.randn(1, 6, 1, LENGTH)
    check(Layer(attend=clipped), "kept scaled")
    check(Layer(attend=leaky), "kept hidden")
    check(Layer(lambda s, p: by_head.where(causal(s, p), -INF)), "kept differs")
    by_head = by_head[:, :2]
    check(
        Layer(lambda s, p: by_head.where(causal(s, p), -INF), group=1),
        "shortened searches",
    )


def check_a_place_out_of_range_fails():
    path, _ = compiled(Layer(), [XNNPACK])
    for place in -1, LENGTH:
        try:
            device_of(HOST).load(path).run(torch.randn(1, 1, WIDTH), KEYS[:1] + place)
        except AssertionError as failure:
            assert "running failed" in str(failure), failure
        else:
            raise AssertionError(place)


def check_the_interpreter_agrees():
    compiled(Layer(window), [XNNPACK])
    module, arrays = FOLDER / "layer.mlirbc", FOLDER / "inputs.npz"
    opt(FOLDER / "layer.pt2", XNNPACK, "--emit-bytecode", "-o", module)
    x = torch.randn(1, 3, WIDTH)
    np.savez(arrays, input_0=x, input_1=KEYS[20:23])
    against = f"--against={FOLDER / 'layer.pt2'}"
    subprocess.run(["part-run", module, f"--input={arrays}", against], check=True)


def check_grouped_heads_with_no_cache():
    class Plain(nn.Module):
        def forward(self, q, k, v, mask):
            k, v = (
                x[:, :, None].expand(-1, -1, 3, -1, -1).flatten(1, 2) for x in (k, v)
            )
            return sdpa(q, k, v, mask), sdpa(q, k, v, is_causal=True)

    inputs = *(torch.randn(2, h, 5, 4) for h in (6, 2, 2)), torch.rand(2, 1, 5, 5) > 0.6
    path = write(Plain(), inputs, XNNPACK)
    assert "torch.aten.expand" not in opt(path.with_suffix(".pt2"), XNNPACK)
    for cpu in ALL_CPUS:
        with device_of(cpu).load(path) as program:
            for pair in zip(program.run(*inputs), Plain()(*inputs), strict=True):
                assert error(*pair) <= 1e-5, cpu


def check_many_scores():
    class Plain(nn.Module):
        def forward(self, q, k, v, *masks):
            results = [sdpa(q, k, v, mask, enable_gqa=True) for mask in masks]
            return *results, sdpa(q, k, v, is_causal=True, enable_gqa=True)

    inputs = [torch.randn(2, h, 420, 4) for h in (6, 2, 2)]
    inputs += torch.rand(2, 1, 1, 420) > 0.5, torch.randn(6, 420, 420)
    # Here a head is split too.
    longer = [torch.randn(1, h, 1501, 4) for h in (2, 1, 1)]
    longer += torch.rand(1, 1501) > 0.5, torch.randn(1501, 1501)
    for given in longer, inputs:
        compare(Plain(), path := write(Plain(), tuple(given), XNNPACK), given)
    flag = "--partition-report=format=json file=-"
    rows = json.loads(opt(path.with_suffix(".pt2"), XNNPACK, flag, "-o", path))
    assert "split" in [x["change"] for x in rows["optimize"]["rewrites"]]


run_checks(globals())
