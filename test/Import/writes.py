# RUN: %python %s
"""Writes become values, and every alias sees them."""

import unittest

from archives import FLOAT16, ImportTest, Program, floats, meta

CURE = "run_decompositions()"


class Writes(ImportTest):
    def setUp(self):
        self.program = Program()
        self.op = self.program.op
        self.x = self.program.input("x", [2, 3])
        self.y = self.op("y", "neg.default", [2, 3], self=self.x)

    def returns(self, *values):
        return self.dataflow(self.program.returns(*values)).replace("neg(arg0)", "y")

    def relu_(self, value, type_):
        return self.op("relu_", "relu_.default", type_, self=value)

    def transposed(self):
        return self.op("t", "t.default", meta([3, 2], strides=[1, 3]), self=self.y)

    def test_old_name_sees_the_write(self):
        before = self.op("before", "abs.default", [2, 3], self=self.y)
        self.relu_(self.y, [2, 3])
        self.assertEqual(self.returns(before, self.y), "abs(y), relu(y)")

    def test_view_sees_a_write_to_its_base(self):
        view = self.transposed()
        self.relu_(self.y, [2, 3])
        self.assertEqual(self.returns(view), "t(relu(y))")

    def test_write_through_overlapping_strides(self):
        type_ = meta([2, 3], strides=[1, 1])
        view = self.op(
            "v", "as_strided.default", type_, self=self.y, size=[2, 3], stride=[1, 1]
        )
        self.op("neg_", "neg_.default", type_, self=view)
        self.refused(self.program.returns(self.y), "elements share memory")

    def test_write_through_a_chain_of_views(self):
        type_ = meta([2], strides=[3], offset=1)
        row = self.op(
            "row", "select.int", type_, self=self.transposed(), dim=0, index=1
        )
        self.relu_(row, type_)
        self.assertEqual(
            self.returns(self.y),
            "t(select_scatter(t(y), relu(select.int(t(y), 0, 1)), 0, 1))",
        )

    def test_reshape_is_a_view_if_the_strides_allow(self):
        self.relu_(self.op("r", "reshape.default", [6], self=self.y, shape=[6]), [6])
        self.assertEqual(self.returns(self.y), "view(relu(reshape(y, [6])), [2, 3])")

    def test_reshape_is_otherwise_a_copy(self):
        flat = self.op("r", "reshape.default", [6], self=self.transposed(), shape=[6])
        self.relu_(flat, [6])
        self.assertEqual(self.returns(self.y), "y")

    def test_result_is_cast_to_the_dtype_of_its_target(self):
        half = self.op("h", "neg.default", meta([2, 3], FLOAT16), self=self.x)
        self.op("add_", "add_.Tensor", meta([2, 3], FLOAT16), self=half, other=self.x)
        self.assertRegex(self.returns(half), r"^_to_copy\(add.Tensor\(y, arg0, 1\), 5,")

    def test_written_input_is_mutable(self):
        self.relu_(self.x, [2, 3])
        self.assertEqual(
            self.returns(self.y),
            "overwrite.tensor.contents(relu(copy.to_vtensor(arg0)), arg0); "
            "neg(copy.to_vtensor(arg0))",
        )

    def test_buffer_that_is_written_indirectly_is_not_a_constant(self):
        state = self.program.weight("state", [3], floats([1, 2, 3]), "buffer")
        total = self.op("add", "add.Tensor", [3], self=state, other=1)
        self.program.mutates("state", self.op("r", "relu.default", [3], self=total))
        text = self.text(self.program)
        self.assertNotIn("literal", text)
        self.assertIn(
            '!torch.tensor<[3],f32> {part.buffer = "state", part.initial = '
            "dense<[1.000000e+00, 2.000000e+00, 3.000000e+00]>",
            text,
        )

    def test_mutation_among_the_results_keeps_its_role(self):
        state = self.program.weight("state", [2, 3], bytes(24), "buffer")
        new = self.op("new", "mul.Tensor", [2, 3], self=state, other=self.x)
        self.program.returns(self.y).mutates("state", new)
        self.assertEqual(
            self.returns(self.x),
            "overwrite.tensor.contents(mul.Tensor(copy.to_vtensor(arg1), arg0), arg1); "
            "y, arg0",
        )

    def test_wrapper_shares_its_tensors_with_the_caller(self):
        inner = Program()
        inner.op("relu_", "relu_.default", [2, 3], self=inner.input("a", [2, 3]))
        inputs = [("", False), ("", inner.as_graph()), ("", self.y)]
        self.program.node("w", "higher_order.wrap_with_set_grad_enabled", inputs, [])
        self.assertEqual(self.returns(self.y), "relu(y)")

    def test_autocast_gets_its_casts(self):
        inner = Program()
        a = inner.input("a", [2, 3])
        inner.returns(
            inner.op("l", "linear.default", meta([2, 2], 13), input=a, weight=a)
        )
        settings = ["cpu", {"as_scalar_type": 13}, True, False]
        inputs = [("", x) for x in [*settings, inner.as_graph(), self.y]]
        result = self.program.tensor("z", meta([2, 2], 13))
        self.program.node("w", "higher_order.wrap_with_autocast", inputs, [result])
        cast = "_to_copy(y, 15, None, None, None, false, None)"
        self.assertEqual(self.returns(result), f"linear({cast}, {cast}, None)")

    def test_auto_functionalized_is_the_op_that_it_wraps(self):
        inputs = {
            "": {"as_operator": "torch.ops.mine.bump.default"},
            "step": 2,
            "_out_base_index": 0,
            "_all_bases": [self.y],
        }
        outputs = [{"as_none": True}, self.program.tensor("z", [2, 3])]
        self.program.node("a", "higher_order.auto_functionalized_v2", inputs, outputs)
        self.assertEqual(self.returns(outputs[1], self.y), "mine.bump(2, y), y")

    def test_write_through_windows_goes_to_their_positions(self):
        inputs = {"self": self.y, "dimension": 1, "size": 2, "step": 1}
        windows = self.op("windows", "unfold.default", [2, 2, 2], **inputs)
        self.relu_(windows, [2, 2, 2])
        self.assertRegex(
            self.returns(self.y),
            r"^view\(index_put\(reshape\(y.*unfold\(view\(arange\(6",
        )

    def test_write_that_meets_an_element_twice(self):
        inputs = {"self": self.y, "size": [2, 2, 3]}
        twice = meta([2, 2, 3], strides=[0, 3, 1])
        view = self.op("twice", "expand.default", twice, **inputs)
        self.op("neg_", "neg_.default", twice, self=view)
        self.refused(self.program, "'neg_'", "elements share memory")

    def test_op_with_no_functional_form(self):
        self.op("fill", "fill_diagonal_.default", [2, 3], self=self.y, fill_value=1)
        self.refused(self.program, "node 'fill'", CURE)

    def test_out_tensor_of_another_dtype(self):
        half = self.op("h", "neg.default", meta([2, 3], FLOAT16), self=self.x)
        self.op("abs", "abs.out", meta([2, 3], FLOAT16), self=self.x, out=half)
        self.refused(self.program, "node 'abs'", "another dtype", CURE)

    def test_op_that_changes_a_tensors_memory(self):
        self.op("resize", "resize_.default", [8], self=self.y, size=[8])
        self.refused(self.program, "node 'resize'", "which memory", CURE)

    def test_op_that_writes_to_a_list(self):
        self.program.node("all", "aten._foreach_neg_.default", {"self": [self.y]}, [])
        self.refused(self.program, "node 'all'", "other than one tensor", CURE)

    def test_custom_op_that_gives_nothing(self):
        self.program.node("bump", "mine.bump.default", {"x": self.y}, [])
        self.refused(self.program, "node 'bump'", CURE)
        self.program.json["verifiers"] = ["ATEN"]
        self.assertEqual(self.returns(self.y), "mine.bump(y); y")

    def test_branch_that_writes_to_its_operand(self):
        inner = Program()
        inner.op("relu_", "relu_.default", [2, 3], self=inner.input("a", [2, 3]))
        inputs = [("", x) for x in [True, inner.as_graph(), inner.as_graph(), [self.y]]]
        self.program.node("cond", "higher_order.cond", inputs, [])
        self.refused(self.program, "node 'cond'", "writes to its input")

    def test_buffers_that_share_memory(self):
        first = self.program.weight("a", [3], bytes(12), "buffer")
        second = self.program.weight("b", [2], "a", "buffer")
        self.relu_(first, [3])
        self.refused(self.program.returns(second), "'a' and 'b' share memory")


unittest.main()
