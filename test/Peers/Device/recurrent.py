# RUN: rm -rf %t && %python %s %t
"""Recurrent layers as loops, whose steps XNNPACK runs."""

import torch
from delegated import dynamic, same
from device_checks import run_checks
from torch import nn, randn
from torch.export import _patches

# What the host does for a loop.
HOST_OPS = "while_loop select select_scatter sub full zeros size sym_size"


# PyTorch keeps the first way that it has traced a layer, so this check is first.
def check_dynamic_lengths():
    layers = [
        nn.LSTM(3, 5, 2, bidirectional=True),
        nn.GRU(3, 4, bidirectional=True),
    ]
    options = {"calls": [(randn(2, 2, 3),), (randn(40, 2, 3),)], **dynamic(0)}
    with (
        _patches.register_lstm_while_loop_decomposition(),
        _patches.register_gru_while_loop_decomposition(),
    ):
        same(layers, randn(7, 2, 3), host=HOST_OPS, **options)
        same(layers, randn(7, 2, 3), flags=(), **options)
        program = same(layers[1:], randn(7, 2, 3), host=HOST_OPS, **options)
    # Each direction copies its stack and state once, and its state in each round.
    assert str(program["methods"][0]["steps"]).count("clone") == 2 * 3, program


def check_static_lengths():
    layers = [
        nn.LSTM(3, 6, 2, batch_first=True, bidirectional=True, proj_size=4),
        nn.GRU(3, 4, bias=False, batch_first=True),
        nn.RNN(3, 4, nonlinearity="relu", batch_first=True, bidirectional=True),
    ]
    x, calls = randn(2, 20, 3), [(randn(5, 20, 3),)]
    for options in {}, {"calls": calls, **dynamic(0)}:
        program = same(layers, x, host=HOST_OPS, **options)
        assert "aten::index_put_" in program["kernels"]


def check_stacks_that_are_read_in_the_loop():
    """Only a stack that nothing else reads may be written in place."""

    def form(x):
        def body(i, rows, total):
            row = i.item()
            torch._check(row >= 0)
            torch._check(row < 4)
            changed = rows.select_scatter(total, 0, row)
            return i + 1, changed, total + rows.sum(0) * changed.sum(0)

        first = torch.tensor(0), x, x[0].clone()
        return torch.while_loop(lambda i, *_: i < 4, body, first)[1:]

    same([form], randn(4, 3) / 4, flags=())


run_checks(globals())
