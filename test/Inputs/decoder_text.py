"""Writes a decoder of one layer, with two heads of keys for four of queries."""

from graph_builder import Graph, Value, tensor

WIDTH, VOCABULARY = 32, 48


class Decoder(Graph):
    def __init__(self, name="main", count="?", length=64, dtype="f32"):
        super().__init__(name)
        self.n, self.length, self.dtype = count, length, dtype
        self.arguments, self.buffers, self.results = [], [], []
        self.lines.append(
            '%s = torch.symbolic_int "s" {min_val = 0, max_val = 8} : !torch.int'
        )

    def argument(self, spec):
        x = self.input(spec)
        self.arguments.append(f"{x.name}: {tensor(spec)}")
        if "?" in spec:
            sizes = ", ".join(spec.replace("?", "s0").split("x")[:-1])
            shape = f"affine_map<()[s0] -> ({sizes})> : {tensor(spec)}"
            self.lines.append(f"torch.bind_symbolic_shape {x.name}, [%s], {shape}")
        return x

    def do(self, op, out, *arguments):
        """`out` may have n for the number of tokens, and F for the floats."""
        out = out.replace("n", str(self.n)) if "!" not in out else out
        operands = [self.operand(x) for x in arguments]
        return self.generic(op, operands, [out.replace("F", self.dtype)])[0]

    def table(self, rows):
        spec = f"{rows}x{WIDTH}x{self.dtype}"
        items = [
            [(i * 7 + j * j + rows) % 15 / 16 - 0.5 for j in range(WIDTH)]
            for i in range(rows)
        ]
        literal = f"torch.vtensor.literal(dense<{items}> : tensor<{spec}>)"
        return self.emit(f"{literal} : {tensor(spec)}", spec)

    def heads(self, x, count, n="n"):
        y = self.do(
            "aten.linear", f"1x{n}x{8 * count}xF", x, self.table(8 * count), None
        )
        y = self.do("aten.view", f"1x{n}x{count}x8xF", y, [1, -1, count, 8])
        return self.do("aten.transpose.int", f"1x{count}x{n}x8xF", y, 1, 2)

    def store(self, name, places, rows):
        spec = f"1x2x{self.length}x8x{self.dtype}"
        kind = tensor(spec).replace("vtensor", "tensor")
        first = f"part.initial = dense<0.0> : tensor<{spec}>"
        self.buffers.append(f'%{name}: {kind} {{part.buffer = "{name}", {first}}}')
        old = self.emit(f"torch.copy.to_vtensor %{name} : {tensor(spec)}", spec)
        new = self.do("aten.index_put", spec, old, [None, None, places], rows, False)
        self.lines.append(
            f"torch.overwrite.tensor.contents {new.name} overwrites %{name} "
            f": {tensor(spec)}, {kind}"
        )
        return new

    def causal(self, places, window=None):
        spec = f"{self.length}xsi64"
        keys = self.do("aten.arange", spec, self.length, None, None, None, None)
        rows = self.do("aten.unsqueeze", "nx1xsi64", places, 1)
        mask = self.do("aten.le.Tensor", f"nx{self.length}xi1", keys, rows)
        if not window:
            return mask
        rows = self.do("aten.sub.Scalar", "nx1xsi64", rows, window, 1)
        near = self.do("aten.gt.Tensor", mask.spec, keys, rows)
        return self.do("aten.logical_and", mask.spec, mask, near)

    def attend(self, q, k, v, mask, is_causal=False):
        op = "aten.scaled_dot_product_attention"
        return self.do(op, "1x4xnx8xF", q, k, v, mask, 0.0, is_causal, None, True)

    def build(self, mask=causal, attend=attend, heard=None):
        """`heard` is the type of a speech decoder's second input."""
        tokens = self.argument(f"1x{self.n}xsi64")
        audio = heard and self.argument(heard)
        places, words = self.argument(f"{self.n}xsi64"), self.table(VOCABULARY)
        x = self.do("aten.embedding", "1xnx32xF", words, tokens, -1, False, False)
        k, v = (self.store(name, places, self.heads(x, 2)) for name in "kv")
        y = attend(self, self.heads(x, 4), k, v, mask(self, places))
        if audio:
            k = self.heads(audio, 2, heard.split("x")[1])
            y = self.attend(y, k, k, None)
        y = self.do("aten.transpose.int", "1xnx4x8xF", y, 1, 2)
        y = self.do("aten.reshape", "1xnx32xF", y, [1, -1, WIDTH])
        y = self.do("aten.add.Tensor", "1xnx32xF", x, y, 1)
        self.results.append(self.do("aten.linear", "1xnx48xF", y, words, None))
        return self

    def __str__(self):
        names = ", ".join(x.name for x in self.results)
        types = ", ".join(tensor(x.spec) for x in self.results)
        arguments = ", ".join(self.arguments + self.buffers)
        body = "\n".join([*self.lines, f"return {names} : {types}"])
        return f"func.func @{self.name}({arguments}) -> ({types}) {{\n{body}\n}}\n"


def identity(name, *specs, result=-1):
    """A method that returns one of its inputs."""
    f = Decoder(name)
    inputs = [f.argument(spec) for spec in specs]
    f.results.append(Value(inputs[result].name, specs[result]))
    return str(f)
