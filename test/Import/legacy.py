# RUN: %python %s
"""Archives of PyTorch 2.5 to 2.8, whose pickles are read but never run."""

import json
import struct
import unittest

from archives import ImportTest, Program, floats, zipped


def string(text):
    return b"X" + struct.pack("<I", len(text)) + text.encode()


def integers(*values):
    return b"".join(b"J" + struct.pack("<i", value) for value in values)


def state_dict(offset=1, sizes=(2, 2), strides=(1, 2), rebuild="_rebuild_tensor_v2"):
    """The pickle of {"w": tensor}, in the opcodes of protocol 2."""
    storage = b"(%bctorch\nFloatStorage\n%b%bK\5tQ" % tuple(
        map(string, ["storage", "0", "cpu"])
    )
    empty = b"ccollections\nOrderedDict\nq\0)R"
    layout = b"%b(%bt(%bt" % (integers(offset), integers(*sizes), integers(*strides))
    tensor = b"ctorch._utils\n%b\n(%b%b\x89h\0)RtR" % (
        rebuild.encode(),
        storage,
        layout,
    )
    return b"\x80\2" + empty + string("w") + tensor + b"s."


def subclass(pickle):
    """The same tensor as the attribute `qdata` of a subclass, as torchao saves it."""
    start = pickle.index(b"ctorch._utils")
    settings = string("settings") + b"cany.module\nSettings\n)\x81}b"
    attributes = b"}(%b%b%bu" % (settings, string("qdata"), pickle[start:-2])
    wrapper = b"ctorch._tensor\n_rebuild_from_type_v2\n(cany\nf\ncany\nClass\n)%btR"
    return pickle[:start] + wrapper % attributes + b"s."


def flat(pickle, attribute=None):
    program = Program()
    weight = program.weight("w", [2, 2], b"")
    if attribute:
        weight = program.op("part", "relu.default", [2, 2], self=weight)
        node = program.graph["nodes"][0]
        node["target"] = "torch.ops.export.access_subclass_inner_tensor.default"
        node["inputs"].append({"name": "name", "arg": {"as_string": attribute}})
    program.returns(program.op("y", "relu.default", [2, 2], self=weight))
    del program.graph["nodes"][0]["name"]
    program.json["schema_version"] = {"major": 7, "minor": 3}
    saved = {"archive/data.pkl": pickle, "archive/data/0": floats(range(5))}
    return {
        "version": "7.3",
        "serialized_exported_program.json": json.dumps(program.json),
        "serialized_state_dict.pt": zipped(saved),
        "serialized_constants.pt": b"",
    }


class Legacy(ImportTest):
    VALUES = "[[1.000000e+00, 3.000000e+00], [2.000000e+00, 4.000000e+00]]"

    def test_flat_layout(self):
        self.assertEqual(
            self.dataflow(flat(state_dict())), f"relu(dense<{self.VALUES}>)"
        )
        self.assertEqual(self.errors, "")

    def test_node_takes_the_name_of_its_result(self):
        self.assertIn('loc("y")', self.run_tool(flat(state_dict()))[1])

    def test_folder_layout_with_pickles(self):
        old = flat(state_dict())
        entries = {
            "m/archive_format": "pt2",
            "m/models/model.json": old["serialized_exported_program.json"],
            "m/data/weights/model.pt": old["serialized_state_dict.pt"],
        }
        self.assertIn(self.VALUES, self.text(entries))

    def test_other_code_leaves_the_weights_absent(self):
        text = self.text(flat(state_dict(rebuild="_rebuild_wrapper_subclass")))
        self.assertIn("dense_resource<w>", text)
        self.assertRegex(
            self.errors,
            "warning: .*Python code of torch._utils._rebuild_wrapper_subclass.*"
            "torch.export.save again",
        )

    def test_subclass_is_read_as_the_tensors_in_it(self):
        pickle = subclass(state_dict())
        self.assertEqual(
            self.dataflow(flat(pickle, "qdata")), f"relu(dense<{self.VALUES}>)"
        )
        self.assertEqual(self.errors, "")
        self.refused(flat(pickle, "scale"), "'w.scale' is not in the archive")

    def test_truncated_pickle_leaves_the_weights_absent(self):
        whole = state_dict()
        for length in range(0, len(whole), 23):
            self.assertIn("dense_resource<w>", self.text(flat(whole[:length])))
            self.assertIn("warning", self.errors)

    def test_layout_is_checked_against_the_storage(self):
        self.refused(flat(state_dict(offset=2)), "the 20 bytes")
        self.refused(flat(state_dict(strides=(-1, 2))), "malformed sizes or strides")


unittest.main()
