# RUN: env PYTHONPATH=%root/tools/executorch-adapter:$PYTHONPATH %python %s %models
"""ExecuTorch's Arm backend compiles part-opt's partitions to TOSA that runs right,
and the adapter does no worse than the partitioner that it replaces."""

import math
import sys
import unittest
import warnings
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
import tosa_reference_model
from eager import Model
from executorch.backends.arm.ethosu import EthosUCompileSpec, EthosUPartitioner
from executorch.backends.arm.quantizer import (
    TOSAQuantizer,
    get_symmetric_quantization_config,
)
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.exir import EdgeCompileConfig, to_edge, to_edge_transform_and_lower
from executorch.exir.delegate import executorch_call_delegate
from part_executorch import PartOptPartitioner
from torch.fx.passes.operator_support import create_op_support
from torch.overrides import TorchFunctionMode
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

MODELS = Path(sys.argv.pop())
FP, U55 = "TOSA-1.0+FP", "TOSA-1.0+INT+int16+int4+u55"
EVERY_OP = "--custom-partition=ops=*"
LINEAR = torch.ops.aten.linear.default
torch.manual_seed(0)
torch.set_grad_enabled(False)


class ReferenceModel(TorchFunctionMode):
    """Runs each delegate's TOSA on Arm's reference model."""

    calls = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is not executorch_call_delegate:
            return function(*args, **kwargs or {})
        self.calls += 1
        lowered, *inputs = args
        arrays = [x.contiguous().numpy() for x in inputs]
        outputs, status = tosa_reference_model.run(lowered.processed_bytes, arrays)
        assert status == tosa_reference_model.GraphStatus.TOSA_VALID
        return [torch.from_numpy(x) for x in outputs]


def quantized(program, spec, inputs):
    quantizer = TOSAQuantizer(TosaCompileSpec(spec))
    quantizer.set_global(get_symmetric_quantization_config())
    prepared = prepare_pt2e(program.module(check_guards=False), quantizer)
    prepared(*inputs)
    return torch.export.export(convert_pt2e(prepared), inputs)


def exported(function, *inputs, spec=FP, **options):
    program = torch.export.export(Model(function), inputs, **options)
    return program if spec == FP else quantized(program, spec, inputs)


def tosa(spec=FP, **options):
    return TOSAPartitioner(TosaCompileSpec(spec), **options)


def adapter(theirs, flag=None, **options):
    flag = flag or f"--arm-partition=tosa-spec={theirs.tosa_spec}"
    return PartOptPartitioner(*theirs.delegation_spec, flag, **options)


def lower(program, partitioner):
    config = EdgeCompileConfig(_check_ir_validity=False)
    edge = to_edge_transform_and_lower(
        program, partitioner=[partitioner], compile_config=config
    )
    return edge.exported_program()


def outline(program):
    """How many delegates there are, and the ops on the host."""
    ops = [x.target.__name__ for x in program.graph.nodes if x.op == "call_function"]
    call = executorch_call_delegate.__name__
    return ops.count(call), sorted(x for x in ops if x not in (call, "getitem"))


class Arm(unittest.TestCase):
    def assert_runs(self, lowered, program, inputs, tolerance):
        expected = program.module()(*inputs)
        with ReferenceModel() as mode:
            actual = lowered.module(check_guards=False)(*inputs)
        self.assertEqual(mode.calls, outline(lowered)[0])
        limit = expected.abs().max().item() * tolerance
        torch.testing.assert_close(actual, expected, rtol=0, atol=limit)

    def assert_no_worse(self, program, theirs, ours=None):
        their_delegates, their_host = outline(lower(program, theirs))
        lowered = lower(program, ours or adapter(theirs, keep=[LINEAR]))
        delegates, host = outline(lowered)
        self.assertEqual(host, their_host)
        self.assertLessEqual(delegates, their_delegates)
        return lowered

    def test_models(self):
        for name, spec, partitions in [
            ("cnn", FP, 1),
            ("classifier", FP, 3),
            ("transformer", FP, 1),
            ("cnn", U55, 1),
        ]:
            with self.subTest(name, spec=spec):
                program = torch.export.load(MODELS / f"{name}.pt2")
                x = (torch.from_numpy(np.load(MODELS / f"{name}.npz")["input_0"]),)
                program = program if spec == FP else quantized(program, spec, x)
                lowered = lower(program, adapter(tosa(spec), keep=[LINEAR]))
                self.assertEqual(outline(lowered)[0], partitions)
                self.assert_runs(lowered, program, x, 1e-4 if spec == FP else 0.03)

    def test_forms_that_the_backend_cannot_compile(self):
        x, rows, weight = (
            torch.randn(4, 6),
            torch.randint(4, (2, 6)),
            torch.randn(2, 3, 3),
        )
        for name, function, *inputs in [
            ("gather", lambda x: x.gather(0, rows) + 1, x),
            ("index", lambda x, i: x[:, i] + 1, x, torch.tensor([3, 1]).int()),
            ("embedding", lambda x: F.embedding(rows, x) + 1, x),
            (
                "deconvolution",
                lambda x: F.conv_transpose1d(x, weight, stride=2),
                torch.randn(1, 2, 5),
            ),
        ]:
            with self.subTest(name):
                program = exported(function, *inputs)
                self.assert_runs(
                    self.assert_no_worse(program, tosa()), program, inputs, 1e-4
                )

    def test_ops_that_the_backend_wants_whole(self):
        x, weight = torch.randn(1, 4, 8, 8), torch.randn(4, 4, 1, 1)
        for spec, function in [
            (U55, F.silu),
            (U55, F.hardswish),
            (U55, F.hardsigmoid),
            (U55, lambda x: F.pad(x, (1, 2))),
            (FP, lambda x: F.selu(x) + F.celu(x) + x.sigmoid().logit(0.1)),
            ("TOSA-1.0+INT", lambda x: F.interpolate(x, scale_factor=2.0)),
        ]:
            with self.subTest(function, spec=spec):
                program = exported(
                    lambda x, f=function: f(F.conv2d(x, weight)), x, spec=spec
                )
                lowered = self.assert_no_worse(program, tosa(spec))
                self.assert_runs(lowered, program, (x,), 1e-4 if spec == FP else 0.03)

    def test_vela_compiles_what_is_taken(self):
        x, weight = torch.randn(1, 3, 16, 16), torch.randn(5, 3, 3, 3)
        program = exported(lambda x: F.conv2d(x, weight).argmax(1).int(), x, spec=U55)
        self.assert_no_worse(
            program, EthosUPartitioner(EthosUCompileSpec("ethos-u55-128"))
        )

    def test_arithmetic_on_sizes(self):
        def function(x, y):
            third = x.shape[0] / 3
            return x * (math.ceil(third) + math.floor(third) + round(third)), y.exp()

        shapes = (({0: torch.export.Dim("batch", max=16)}, None),)
        program = exported(
            function, torch.randn(4, 6), torch.randn(3), dynamic_shapes=shapes
        )
        self.assertEqual(outline(lower(program, adapter(tosa())))[0], 1)
        # ExecuTorch also takes the dynamic product, which --arm-partition refuses.
        self.assert_no_worse(program, tosa(), adapter(tosa(), EVERY_OP))

    def test_every_op_of_a_quantized_model(self):
        x = (torch.randn(4, 6),)
        program = exported(lambda x: F.silu(x + x).sort().values.tanh(), *x, spec=U55)
        lowered = self.assert_no_worse(program, tosa(U55), adapter(tosa(U55), EVERY_OP))
        self.assert_runs(lowered, program, x, 0.03)

    def test_checks_of_the_replaced_partitioner_hold(self):
        no_sine = create_op_support(lambda _, node: "sin" not in node.name)
        theirs = tosa(additional_checks=[no_sine])
        program = exported(lambda x: x.exp().sin(), torch.randn(4))
        lowered = lower(program, ours := adapter(theirs, replaces=theirs))
        self.assertEqual(outline(lowered), (1, ["aten.sin.default"]))
        self.assertEqual([op["op"] for op in ours.report["host"]], ["aten.sin.default"])

    def test_delegating_less_is_not_silent(self):
        edge = to_edge(exported(lambda x: x.exp().sin(), torch.randn(4)))
        narrow = "--custom-partition=ops=aten.exp"
        with self.assertWarnsRegex(UserWarning, "TOSAPartitioner delegates.*aten_sin"):
            adapter(tosa(), narrow).partition(edge.exported_program())
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "part-opt leaves")
            skipping = "--arm-partition=op-types-to-skip=aten.sin.default"
            adapter(tosa(), skipping).partition(edge.exported_program())

    def test_failure_of_the_replaced_partitioner(self):
        theirs = tosa(additional_checks=[create_op_support(lambda *_: 1 / 0)])
        program = exported(torch.exp, torch.randn(4))
        with self.assertWarnsRegex(UserWarning, "TOSAPartitioner fails"):
            lowered = lower(program, adapter(theirs, replaces=theirs))
        self.assertEqual(outline(lowered), (1, []))


unittest.main()
