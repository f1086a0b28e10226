# RUN: rm -rf %t && mkdir %t && cp -r %root/tools/executorch-adapter %t/source
# RUN: %python -m pip install -q --no-deps --no-build-isolation --no-index --target %t/site %t/source
# RUN: env PYTHONPATH=%t/site %python %s %models
"""ExecuTorch compiles the partitions that part-opt chooses, and they run right."""

import sys
import unittest
from pathlib import Path

import numpy as np
import torch
from executorch.backends.xnnpack import XnnpackBackend
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge, to_edge_transform_and_lower
from executorch.exir.backend.utils import get_delegates
from executorch.runtime import Runtime
from part_executorch import PartOptError, PartOptPartitioner
from torch import nn

MODELS = Path(sys.argv.pop())
LINEAR = torch.ops.aten.linear.default
XNNPACK_OPS = (
    "aten.convolution,aten._native_batch_norm_legit_no_training,aten.hardtanh,"
    "aten.add.Tensor,aten.linear,aten.gelu"
)
torch.manual_seed(0)
torch.set_grad_enabled(False)


def xnnpack(ops=XNNPACK_OPS, more="", **options):
    flag = f"--custom-partition=backend=xnnpack ops={ops} {more}"
    return PartOptPartitioner(
        XnnpackBackend.__name__, [], flag, keep=[LINEAR], **options
    )


def lower(program, *partitioners):
    return to_edge_transform_and_lower(program, partitioner=list(partitioners))


def delegates(edge):
    return len(get_delegates(edge.exported_program().graph))


def bundled(name):
    arrays = np.load(MODELS / f"{name}.npz")
    inputs = [
        torch.from_numpy(arrays[x]) for x in sorted(arrays) if x.startswith("input")
    ]
    program = torch.export.load(MODELS / f"{name}.pt2")
    return program, inputs, torch.from_numpy(arrays["output_0"])


class Adapter(unittest.TestCase):
    def assert_runs(self, edge, inputs, expected):
        program = Runtime.get().load_program(edge.to_executorch().buffer)
        [actual] = program.load_method("forward").execute(inputs)
        limit = 1e-3 * expected.abs().max().item()
        self.assertGreater(limit, 1e-5)
        torch.testing.assert_close(actual, expected, rtol=0, atol=limit)

    def test_mobilenet_v2(self):
        import torchvision  # which the older ExecuTorch's environment lacks

        model = torchvision.models.mobilenet_v2(width_mult=0.5, num_classes=10)
        # An untrained model needs real statistics to give more than zeros.
        for module in model.modules():
            module.momentum = 1.0
        model(torch.randn(16, 3, 64, 64))
        inputs = (torch.randn(1, 3, 64, 64),)
        edge = lower(torch.export.export(model.eval(), inputs), xnnpack())
        self.assertEqual(delegates(edge), 2)  # the mean lies between
        self.assert_runs(edge, inputs, model(*inputs))

    def test_transformer(self):
        program, inputs, expected = bundled("transformer")
        edge = lower(program, ours := xnnpack())
        self.assertGreater(delegates(edge), 1)
        self.assertEqual(delegates(edge), len(ours.report["partitions"]))
        self.assert_runs(edge, inputs, expected)

    def test_kept_op_that_is_refused_is_decomposed(self):
        program, inputs, expected = bundled("classifier")
        edge = lower(program, ours := xnnpack("aten.linear", "modules-to-skip=head"))
        self.assertEqual(delegates(edge), 1)
        self.assertIn("aten.addmm.default", [op["op"] for op in ours.report["host"]])
        self.assert_runs(edge, inputs, expected)

    def test_after_another_partitioner(self):
        program, inputs, expected = bundled("classifier")
        edge = lower(program, xnnpack("aten.convolution"), xnnpack("aten.relu"))
        self.assertEqual(delegates(edge), 2 + 3)
        self.assert_runs(edge, inputs, expected)

    def test_earlier_delegate_is_never_taken(self):
        edge = lower(bundled("classifier")[0], XnnpackPartitioner())
        program = edge.exported_program()
        self.assertTrue(xnnpack("*").partition(program).partition_tags)
        for node in program.graph.nodes:
            if node.name.startswith("executorch_call_delegate"):
                self.assertNotIn("delegation_tag", node.meta)

    def test_branches(self):
        program, inputs, expected = bundled("cond")
        edge = lower(program, ours := xnnpack("aten.relu,aten.sigmoid,aten.linear"))
        self.assertEqual(len(ours.report["partitions"]), 2)
        self.assert_runs(edge, inputs, expected)

    def test_dynamic_shapes(self):
        program, _, _ = bundled("dynamic")
        x = torch.randn(7, 8)
        expected = program.module()(x)
        edge = lower(program, xnnpack("aten.linear,aten.relu"))
        self.assertEqual(delegates(edge), 2)
        self.assert_runs(edge, [x], expected)

    def test_written_buffer_is_not_a_constant(self):
        class Accumulator(nn.Module):
            def __init__(self):
                super().__init__()
                self.state = nn.Buffer(torch.zeros(3))

            def forward(self, x):
                self.state.copy_((self.state + x).relu())
                return self.state * 2

        edge = to_edge(torch.export.export(Accumulator(), (torch.ones(3),)))
        program = edge.exported_program()
        self.assertTrue(xnnpack().partition(program).partition_tags)
        for node in program.graph.find_nodes(op="placeholder"):
            self.assertNotIn("delegation_tag", node.meta)

    def test_shared_dq_that_parts_ways_stays_on_the_host(self):
        ops = torch.ops.quantized_decomposed
        steps = 0.1, 0, -128, 127, torch.int8

        def bracket(op, x):
            return ops.quantize_per_tensor(op(x), *steps)

        class Shared(nn.Module):
            def forward(self, q):
                first = bracket(torch.tanh, ops.dequantize_per_tensor(q, *steps))
                x = ops.dequantize_per_tensor(first, *steps)
                return bracket(torch.sigmoid, x), x.sort().values

        edge = to_edge(torch.export.export(Shared(), (torch.ones(3).char(),)))
        program = edge.exported_program()
        flag = "--arm-partition=tosa-spec=TOSA-1.0+INT"
        PartOptPartitioner("TOSABackend", [], flag).partition(program)
        nodes = program.graph.nodes
        tanh, sigmoid = (
            next(x for x in nodes if y in x.name) for y in ("tanh", "sigmoid")
        )
        self.assertNotIn("delegation_tag", sigmoid.args[0].meta)
        # Without its dq, the sigmoid is a float op.
        self.assertNotIn("delegation_tag", sigmoid.meta)
        self.assertIn("delegation_tag", tanh.meta)

    def test_replaced_partitioner_bounds_the_op_list(self):
        program, inputs, expected = bundled("classifier")
        edge = lower(program, ours := xnnpack("*", replaces=XnnpackPartitioner()))
        self.assertIn("aten.topk.default", [op["op"] for op in ours.report["host"]])
        self.assertLessEqual(
            delegates(edge), delegates(lower(program, XnnpackPartitioner()))
        )
        self.assert_runs(edge, inputs, expected)

    def test_errors(self):
        program = to_edge(bundled("classifier")[0]).exported_program()
        for partitioner, words in [
            (xnnpack(tool="no-such-tool"), "cannot run no-such-tool"),
            (PartOptPartitioner("B", [], "--cse"), "not a partition pass"),
            (PartOptPartitioner("B", [], "--arm-partition=tosa-spec=X"), "'X'"),
        ]:
            with self.assertRaisesRegex(PartOptError, words):
                partitioner.partition(program)


unittest.main()
