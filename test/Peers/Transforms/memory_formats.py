# RUN: %python %s %t
"""With PyTorch's real strides, each convolution reads channels-last data."""

import sys

import interpret
import torch
import zoo

PERMUTE, MERGE = "--permute-memory-formats", "--merge-memory-formats"
CHAINS = PERMUTE + "=ops=aten.conv2d.default,aten.batch_norm.default,aten.relu.default"


class Strided(interpret.Module):
    """Lets copies, and the ops between them, choose their results' strides."""

    def run_op(self, op, operands, values):
        if op.name == "torch.aten.conv2d":
            assert operands[0].is_contiguous(memory_format=torch.channels_last)
        if op.name.startswith("torch.aten."):
            return interpret.call_aten(op.name, operands)
        return super().run_op(op, operands, values)


def count_copies(module):
    return sum(op.name == "torch.aten._to_copy" for op in module.ops())


for name in ("densenet", "googlenet", "resnet_blur"):
    model, answers = zoo.export(name, sys.argv[1])
    counts = []
    for flags in ([PERMUTE], [PERMUTE, MERGE], [CHAINS], [CHAINS, MERGE]):
        module = Strided(interpret.generic_text(model, *flags))
        interpret.check(module, answers)
        counts.append(count_copies(module))
    assert counts[0] >= counts[1] > 0 and counts[2] > 2 * counts[3], counts
