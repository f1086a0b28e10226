# RUN: %python %s
"""Weights arrive in row-major order, once each, and within their payloads."""

import re
import struct
import unittest

from archives import BOOL, INT64, ImportTest, Program, floats, meta


def returning(type_, payload):
    program = Program()
    return program.returns(program.weight("w", type_, payload))


class Weights(ImportTest):
    def elements(self, type_, count):
        """The values of a weight whose payload counts up from zero."""
        text = self.text(returning(type_, floats(range(count))))
        if blob := re.search(r'w: "0x04000000(\w+)"', text):
            return [x for (x,) in struct.iter_unpack("<f", bytes.fromhex(blob[1]))]
        inline = re.search(r"dense<(.*?)>", text)[1]
        return [float(x) for x in re.findall(r"[\d.e+]+", inline)]

    def test_channels_last(self):
        self.assertEqual(
            self.elements(meta([1, 3, 2, 2], strides=[12, 1, 6, 3]), 12),
            [0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11],
        )

    def test_both_spellings_of_one_channel_agree(self):
        for strides in [35, 35, 5, 1], [35, 1, 5, 1]:
            type_ = meta([1, 1, 7, 5], strides=strides)
            self.assertEqual(self.elements(type_, 35), list(range(35)))

    def test_transposed_stepped_offset_and_expanded(self):
        for strides, offset in ([1, 4], 0), ([10, 2], 3), ([0, 1], 2), ([5, 1], 7):
            expected = [
                offset + row * strides[0] + column * strides[1]
                for row in range(4)
                for column in range(5)
            ]
            type_ = meta([4, 5], strides=strides, offset=offset)
            self.assertEqual(self.elements(type_, max(expected) + 1), expected)

    def test_tied_weights_are_written_once(self):
        program = Program()
        first = program.weight("a", [20], floats(range(20)))
        text = self.text(program.returns(first, program.weight("b", [20], "a")))
        self.assertEqual(text.count("dense_resource<a>"), 2)
        self.assertEqual(text.count('"0x'), 1)

    def test_dtypes(self):
        for dtype, payload, expected in [
            (INT64, struct.pack("<2q", 2**53 + 1, -1), "[9007199254740993, -1]> : tensor<2xsi64>"),
            (BOOL, b"\0\1", "[false, true]> : tensor<2xi1>"),
            (1, b"\xff\1", "[255, 1]> : tensor<2xui8>"),
            (2, b"\xff\1", "[-1, 1]> : tensor<2xsi8>"),
            (13, b"\x80\x3f\0\xc0", "[1.000000e+00, -2.000000e+00]> : tensor<2xbf16>"),
            (10, floats([1, 2, 1, 2]), "(1.000000e+00,2.000000e+00)> : tensor<2xcomplex<f32>>"),
        ]:  # fmt: skip
            self.assertIn(expected, self.text(returning(meta([2], dtype), payload)))

    def test_empty_tensor(self):
        self.assertIn("dense<> : tensor<0x3xf32>", self.text(returning([0, 3], b"")))
        self.assertEqual(self.errors, "")

    def test_fake_tensor_is_absent_and_not_zero(self):
        text = self.text(returning([2, 2], b""))
        self.assertIn("dense_resource<w> : tensor<2x2xf32>", text)
        self.assertNotIn("0x", text)
        self.assertRegex(self.errors, "warning: 1 of the weights.*'w'.*meta device")

    def test_unused_weight_is_not_read(self):
        program = Program()
        program.weight("w", [1000], b"short")
        self.assertNotIn("literal", self.text(program.returns()))

    def test_reaching_past_the_payload(self):
        for type_ in [
            meta([5]),
            meta([4], offset=1),
            meta([2], strides=[4]),
            meta([4], INT64),
            meta([3], strides=[2**62]),
            meta([1], offset=2**63 - 1),
            meta([2**19, 2**19]),
        ]:
            self.refused(returning(type_, bytes(16)), "the weight 'w'", "the 16 bytes")

    def test_impossible_layouts(self):
        for type_, words in [
            (meta([-1]), "negative"),
            (meta([2], strides=[-1]), "negative"),
            (meta([2], offset=-1), "negative"),
            (meta([2**64]), "64-bit"),
            (meta([2], strides=[]), "one stride for each size"),
            (meta([1] * 65), "rank over 64"),
            (meta([2], 99), "dtype"),
            (meta([2]) | {"layout": 1}, "sparse"),
            (meta([2**40, 2**40], strides=[0, 0]), "too many elements"),
            (meta([2**38], strides=[0]), "may expand to"),
        ]:
            self.refused(returning(type_, bytes(16)), words)

    def test_config_and_graph_disagree(self):
        program = returning([4], bytes(16))
        program.config["w"]["tensor_meta"] = meta([2, 2])
        self.refused(
            program, "is a tensor<2x2xf32>, but the graph takes a tensor<4xf32>"
        )

    def test_missing(self):
        program = returning([4], bytes(16))
        program.payloads.clear()
        self.refused(program, "no entry 'data/weights/weight_0'")
        program.config.clear()
        self.refused(program, "the weight 'w' is not in the archive")


unittest.main()
