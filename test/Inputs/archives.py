"""Writes .pt2 archives without PyTorch, and runs part-opt on them."""

import io
import json
import math
import os
import re
import struct
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

MODELS = Path(__file__).parent / "models"
INT64, FLOAT16, FLOAT32, BOOL = 5, 6, 7, 12


def size(value):
    if isinstance(value, int):
        return {"as_int": value}
    return {"as_expr": {"expr_str": value, "hint": None}}


def meta(sizes, dtype=FLOAT32, strides=None, offset=0):
    known = [x if isinstance(x, int) else 2 for x in sizes]
    if strides is None:
        strides = [math.prod(known[i + 1 :]) for i in range(len(sizes))]
    return {
        "dtype": dtype,
        "sizes": [size(x) for x in sizes],
        "strides": [size(x) for x in strides],
        "storage_offset": size(offset),
        "layout": 7,
    }


def floats(values):
    values = list(values)
    return struct.pack(f"<{len(values)}f", *values)


def argument(value):
    if isinstance(value, dict):
        return value
    if value is None:
        return {"as_none": True}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return {"as_tensors": [item["as_tensor"] for item in value]}
    if isinstance(value, list):
        return {"as_ints": value}
    kinds = {bool: "as_bool", int: "as_int", float: "as_float", str: "as_string"}
    return {kinds[type(value)]: value}


def zipped(entries, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, contents in entries.items():
            archive.writestr(name, contents)
    return buffer.getvalue()


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


class Program:
    """A graph and its weights. Values are the archive's own `as_tensor` unions."""

    def __init__(self):
        self.graph = {"inputs": [], "outputs": [], "nodes": [], "tensor_values": {}}
        self.signature = {"input_specs": [], "output_specs": []}
        self.config, self.payloads = {}, {}
        self.json = {
            "graph_module": {"graph": self.graph, "signature": self.signature},
            "schema_version": {"major": 8, "minor": 20},
            "range_constraints": {},
            "verifiers": ["TRAINING"],
        }

    def tensor(self, name, type_):
        is_meta = isinstance(type_, dict)
        self.graph["tensor_values"][name] = type_ if is_meta else meta(type_)
        return {"as_tensor": {"name": name}}

    def input(self, name, type_):
        value = self.tensor(name, type_)
        self.graph["inputs"].append(value)
        self.signature["input_specs"].append({"user_input": {"arg": value}})
        return value

    def weight(self, name, type_, payload, kind="parameter"):
        """`payload` is bytes, or the name of the weight whose bytes it shares."""
        value = self.tensor("p_" + name, type_)
        self.graph["inputs"].append(value)
        spec = {"arg": value["as_tensor"], f"{kind}_name": name}
        self.signature["input_specs"].append({kind: spec})
        if isinstance(payload, str):
            path = self.config[payload]["path_name"]
        else:
            path = f"weight_{len(self.payloads)}"
            self.payloads[path] = payload
        stored = dict(self.graph["tensor_values"]["p_" + name])
        self.config[name] = {"path_name": path, "tensor_meta": stored}
        return value

    def node(self, name, target, inputs, outputs, **metadata):
        if not target.startswith(("_operator.", "torch.")):
            target = "torch.ops." + target
        pairs = inputs.items() if isinstance(inputs, dict) else inputs
        given = [{"name": key, "arg": argument(value)} for key, value in pairs]
        node = {"name": name, "target": target, "inputs": given, "outputs": outputs}
        self.graph["nodes"].append(node | {"metadata": metadata})
        return outputs[0] if outputs else None

    def op(self, name, target, type_, /, **inputs):
        """An ATen op with one result, which has the name of the node."""
        return self.node(name, "aten." + target, inputs, [self.tensor(name, type_)])

    def returns(self, *values):
        for value in map(argument, values):
            self.graph["outputs"].append(value)
            self.signature["output_specs"].append({"user_output": {"arg": value}})
        return self

    def mutates(self, buffer, value):
        self.graph["outputs"].append(value)
        spec = {"arg": value["as_tensor"], "buffer_name": buffer}
        self.signature["output_specs"].append({"buffer_mutation": spec})
        return self

    def as_graph(self):
        return {"as_graph": {"name": "graph", "graph": self.graph}}

    def entries(self):
        config = json.dumps({"config": self.config})
        return {
            "m/archive_format": "pt2",
            "m/archive_version": "0",
            "m/byteorder": "little",
            "m/models/model.json": json.dumps(self.json),
            "m/data/weights/model_weights_config.json": config,
        } | {f"m/data/weights/{path}": data for path, data in self.payloads.items()}


def as_bytes(given):
    if isinstance(given, Program):
        given = given.entries()
    if isinstance(given, dict):
        return zipped(given)
    return given.encode() if isinstance(given, str) else given


def peak_megabytes(*command):
    """The exit status of a command, its errors, and the most memory that it held."""
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(command, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        return child.returncode, errors.read().decode(), usage.ru_maxrss / 1024


class ImportTest(unittest.TestCase):
    """An input is a Program, a zip's entries, bytes or text."""

    def run_tool(self, given, *flags):
        done = subprocess.run(
            ["part-opt", *flags], input=as_bytes(given), capture_output=True
        )
        self.errors = done.stderr.decode(errors="replace")
        return done.returncode, done.stdout.decode()

    def text(self, given, *flags):
        status, text = self.run_tool(given, "--mlir-print-debuginfo=false", *flags)
        self.assertEqual(status, 0, self.errors)
        return text

    def refused(self, given, *phrases):
        status, text = self.run_tool(given)
        self.assertEqual((status, text), (1, ""), self.errors)
        self.assertRegex(self.errors, r"\A<stdin>(:\d+:\d+)?: error: [^\n]*\n\Z")
        for phrase in phrases:
            self.assertIn(phrase, self.errors)

    def dataflow(self, given):
        """What @main returns and stores, as nested calls with constants inlined."""
        generic = self.text(given, "--mlir-print-op-generic")
        first = re.search(r"\^bb0\((.*)\):", generic)
        names = re.findall(r"%arg\d+", first[1] if first else "")
        values = {name: f"arg{i}" for i, name in enumerate(names)}
        effects = []
        pattern = r'^    (?:(%\w+)(?::(\d+))? = )?"([\w.]+)"\(([^)]*)\)(.*)'
        for result, count, op, operands, rest in re.findall(pattern, generic, re.M):
            items = ", ".join(values[x] for x in operands.split(", ") if x)
            if op == "torch.operator":
                op = re.search('name = "([^"]*)"', rest)[1]
            term = f"{op.removeprefix('torch.').removeprefix('aten.')}({items})"
            if op.startswith(("torch.constant.", "torch.vtensor.literal")):
                value = re.search(r"value = (.*?)( : \S*)?}>", rest)
                term = value[1] if value else "None"
            elif op == "torch.prim.ListConstruct":
                term = f"[{items}]"
            elif op == "func.return":
                return "; ".join([*effects, items])
            elif not result:
                effects.append(term)
            values[result] = term
            values |= {f"{result}#{i}": f"{term}#{i}" for i in range(int(count or 0))}
        self.fail(generic)
