# RUN: %python %s
"""Each node becomes one op, with every argument of its schema."""

import unittest

from archives import BOOL, INT64, ImportTest, Program, meta

SYMBOL = "Symbol('s1', positive=True, integer=True)"


def single(target, result=(4,), given=(4,), **inputs):
    program = Program()
    x = program.input("x", given)
    return program.returns(program.op("y", target, result, self=x, **inputs))


class Nodes(ImportTest):
    def test_defaults_and_order(self):
        self.assertEqual(self.dataflow(single("gelu.default")), 'gelu(arg0, "none")')
        program = single("slice.Tensor", step=2, dim=0)
        self.assertEqual(self.dataflow(program), "slice.Tensor(arg0, 0, None, None, 2)")

    def test_numbers(self):
        for value, expected in [
            (2**63 - 1, "9223372036854775807"),
            (-0.0, "-0.000000e+00"),
            ({"as_float": "-Infinity"}, "0xFFF0000000000000"),
            ({"as_float": "NaN"}, "0x7FF8000000000000"),
            (float("inf"), "0x7FF0000000000000"),  # bare, as PyTorch 2.5 writes it
            (True, "1"),
        ]:
            program = single("mul.Tensor", other=value)
            self.assertEqual(self.dataflow(program), f"mul.Scalar(arg0, {expected})")

    def test_number_for_a_tensor(self):
        self.assertEqual(
            self.dataflow(single("maximum.default", other=2)),
            "maximum(arg0, prim.NumToTensor.Scalar(2))",
        )

    def test_bool_that_decides_the_dtype_stays_a_bool(self):
        flags = meta([4], BOOL)
        text = self.text(single("mul.Tensor", flags, flags, other=True))
        self.assertIn('torch.operator "torch.aten.mul.Scalar"(%arg0, %true)', text)

    def test_enums_take_the_numbers_of_c10(self):
        program = single(
            "_to_copy.default",
            dtype={"as_scalar_type": 13},
            layout={"as_layout": 7},
            device={"as_device": {"type": "cuda", "index": 1}},
            memory_format={"as_memory_format": 4},
        )
        self.assertEqual(
            self.dataflow(program), '_to_copy(arg0, 15, 0, "cuda:1", None, false, 1)'
        )

    def test_several_results_need_no_getitem(self):
        program = Program()
        x = program.input("x", [4])
        outputs = [program.tensor("a", [2]), program.tensor("b", meta([2], INT64))]
        program.node("topk", "aten.topk.default", {"self": x, "k": 2}, outputs)
        topk = "topk(arg0, 2, -1, true, true)"
        self.assertEqual(
            self.dataflow(program.returns(*reversed(outputs))), f"{topk}#1, {topk}#0"
        )

    def test_custom_op(self):
        program = Program()
        inputs = {"x": program.input("x", [4]), "sizes": [1, 2], "mode": "fast"}
        y = program.node("y", "mine.op.default", inputs, [program.tensor("y", [4])])
        self.assertEqual(
            self.dataflow(program.returns(y)), 'mine.op(arg0, [1, 2], "fast")'
        )
        program.graph["nodes"][0]["inputs"][2]["kind"] = 2
        self.assertIn('part.operand_names = ["x", "sizes", "mode"]', self.text(program))

    def test_metadata_assertion_is_dropped_only_if_it_holds(self):
        for dtype, stays in (7, False), (5, True):
            program = Program()
            inputs = {"a": program.input("x", [4]), "dtype": {"as_scalar_type": dtype}}
            program.node("check", "aten._assert_tensor_metadata.default", inputs, [])
            self.assertEqual("assert" in self.text(program), stays)

    def test_arithmetic_on_sizes(self):
        program = Program()
        x = program.input("x", [SYMBOL])

        def scalar(name, target, kind, **inputs):
            return program.node(name, target, inputs, [{kind: {"as_name": name}}])

        n = scalar("n", "aten.sym_size.int", "as_sym_int", self=x, dim=0)
        program.returns(
            scalar("a", "_operator.floordiv", "as_sym_int", a=n, b=2),
            scalar("b", "_operator.mul", "as_sym_float", a=n, b=0.5),
            scalar("c", "torch.sym_max", "as_sym_int", a=n, b=3),
        )
        self.assertEqual(
            self.dataflow(program).replace("size.int(arg0, 0)", "n").split("; ")[-1],
            "floordiv.int(n, 2), mul.int_float(n, 5.000000e-01), prim.max.int(n, 3)",
        )

    def test_derived_dimensions(self):
        for derived in f"Add(Mul(Integer(2), {SYMBOL}), Integer(-1))", "2*s1 - 1":
            program = Program()
            program.input("x", [SYMBOL, 3, derived])
            program.json["range_constraints"] = {"s1": {"min_val": 2, "max_val": None}}
            text = self.text(program)
            self.assertIn("{min_val = 2, max_val = 9223372036854775807}", text)
            self.assertIn("affine_map<()[s0] -> (s0, 3, s0 * 2 - 1)>", text)

    def test_location_is_the_innermost_line_outside_pytorch(self):
        program = single("relu.default")
        program.graph["nodes"][0]["metadata"] = {
            "stack_trace": '  File "/a/main.py", line 3, in f\n    g()\n'
            '  File "/a/net.py", line 12, in g\n    h()\n'
            '  File "/lib/torch/nn/modules/activation.py", line 99, in h\n    i()\n',
            "nn_module_stack": "L,,a.Net;L_b,body.1,torch.nn.modules.activation.ReLU",
        }
        text = self.text(program, "--mlir-print-local-scope")
        self.assertNotIn("loc(", text)
        _, text = self.run_tool(program, "--mlir-print-local-scope")
        self.assertIn('loc("y"("body.1"("/a/net.py":12:0)))', text)

    def test_a_module_name_may_hold_commas_and_semicolons(self):
        for key, path in [
            ("L__self__scale(1,2)", "scale(1,2)"),
            ("L__self__a;b,c.0@1", "a;b,c.0"),
            ("L__self__a,a", "a,a"),
            ("L__self___x_y", "x,y"),
        ]:
            program = single("relu.default")
            stack = f"L__self__,,a.Net;{key},{path},a.Layer"
            program.graph["nodes"][0]["metadata"] = {"nn_module_stack": stack}
            _, text = self.run_tool(program, "--mlir-print-local-scope")
            self.assertIn(f'loc("y"("{path}"))', text)

    def test_several_programs_are_several_functions(self):
        entries = single("relu.default").entries()
        entries["m/models/decode.json"] = entries["m/models/model.json"]
        self.assertRegex(self.text(entries), r"(?s)func @model\(.*func @decode\(")

    def test_malformed_nodes(self):
        self.refused(single("mul.Tensor"), "node 'y'", "needs the argument 'other'")
        self.refused(single("relu.default", fast=True), "has no argument 'fast'")
        self.refused(single("topk.default", k=1), "has 2 results, but the node has 1")
        self.refused(single("mul.Tensor", other={"as_new": 1}), "'as_new'")
        self.refused(single("mul.Tensor", other={"as_int": 0.5}), "'as_int'")
        later = {"as_tensor": {"name": "y"}}
        self.refused(single("mul.Tensor", other=later), "used before it is defined")
        program = single("relu.default")
        del program.graph["tensor_values"]["y"]
        self.refused(program, "the tensor 'y' has no type")
        program.signature["input_specs"].clear()
        self.refused(program, "the signature does not match")


unittest.main()
