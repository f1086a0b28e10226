"""Random functions, and a symbolic reader that says what a module computes.

Every op is in generic form with an `id`, so that no real semantics are needed:
a value is the hash of the op that made it and of all that the op read.
"""

import re
from dataclasses import dataclass, field

TENSOR = "!torch.vtensor<[4,4,4],f32>"
QUANTIZED = "!torch.vtensor<[4,4,4],si8>"
LIST = "!torch.list<vtensor>"


@dataclass
class Node:
    name: str
    op: str
    needs: set  # the nodes of its block that must run first
    has_effects: bool = False
    unit: str = ""
    is_metal: bool = False
    body: list = field(default_factory=list)

    def walk(self):
        yield self
        for node in self.body:
            yield from node.walk()


@dataclass(frozen=True)
class Value:
    name: str
    type: str = TENSOR
    makers: frozenset = frozenset()


class Function:
    """`ops` maps the name of an op to (inputs, results, has_effects)."""

    def __init__(self, name, rng, ops, size, regions=False, units=False):
        self.name, self.rng, self.ops = name, rng, ops
        self.regions, self.units = regions, units
        self.lines, self.count = [], 0
        pool = [Value("%x"), Value("%y")]
        pool += [self.weight() for _ in range(rng.randint(0, 2))]
        self.nodes = self.block(pool, size, depth=0)
        outputs = [self.pick(pool) for _ in range(rng.randint(1, 3))]
        types = ", ".join(value.type for value in outputs)
        self.emit("func.return", outputs, [])
        self.text = (
            f"func.func @{name}(%x: {TENSOR}, %y: {TENSOR}) -> ({types}) {{\n"
            + "\n".join(self.lines)
            + "\n}\n"
        )

    def fresh(self):
        self.count += 1
        return f"{self.name}_{self.count}"

    def pick(self, pool):
        return self.rng.choice(pool[-5:] if self.rng.random() < 0.7 else pool)

    def emit(self, op, inputs, types, name=None, extra="", regions=""):
        makers = {name} if name else {m for value in inputs for m in value.makers}
        results = [Value(f"%{self.fresh()}", t, frozenset(makers)) for t in types]
        self.lines.append(
            (", ".join(value.name for value in results) + " = " if results else "")
            + f'"{op}"({", ".join(value.name for value in inputs)}) {extra}{regions}'
            + (f' {{id = "{name}"}}' if name else "")
            + f" : ({', '.join(value.type for value in inputs)}) -> ({', '.join(types)})"
            + (f' loc("{name}")' if name else "")
        )
        return results

    def weight(self):
        value = f"dense<{self.rng.randint(0, 99)}.0> : tensor<4x4x4xf32>"
        extra = f"<{{value = {value}}}>"
        return self.emit("torch.vtensor.literal", [], [TENSOR], extra=extra)[0]

    def node(self, op, inputs, types, **traits):
        node = Node(self.fresh(), op, {m for v in inputs for m in v.makers}, **traits)
        if op.startswith("torch.quantized"):
            extra = f'<{{name = "{op}"}}>'
            return node, self.emit("torch.operator", inputs, types, node.name, extra)
        return node, self.emit(op, inputs, types, node.name)

    def plain(self, pool):
        op = self.rng.choice(sorted(self.ops))
        count, results, has_effects = self.ops[op]
        inputs = [self.pick(pool) for _ in range(abs(count))]
        if op == "torch.aten.index.Tensor":
            indices = [self.pick(pool) for _ in range(self.rng.randint(1, 3))]
            inputs += self.emit("torch.prim.ListConstruct", indices, [LIST])
        elif count < 0:
            inputs = self.emit("torch.prim.ListConstruct", inputs, [LIST])
        types = [LIST] if results < 0 else [TENSOR] * results
        node, made = self.node(op, inputs, types, has_effects=has_effects)
        node.is_metal = op == "torch.aten.index.Tensor" and len(indices) == 2
        if results < 0:
            made = self.emit("torch.prim.ListUnpack", made, [TENSOR] * -results)
        pool += made
        return [node]

    def unit(self, pool, quantized):
        """dq, op, q on values that the host, or other units, quantized."""
        q, dq = (
            f"torch.quantized_decomposed.{kind}_per_tensor"
            for kind in ("quantize", "dequantize")
        )
        nodes = []
        if not quantized or self.rng.random() < 0.3:
            node, made = self.node(q, [self.pick(pool)], [QUANTIZED])
            nodes, quantized[:] = [node], quantized + made
        unit, inputs = self.fresh(), []
        for _ in range(2):
            node, made = self.node(dq, [self.pick(quantized)], [TENSOR], unit=unit)
            nodes, inputs = [*nodes, node], inputs + made
        op = self.rng.choice(["torch.aten.mul.Tensor", "torch.aten.atan2"])
        node, result = self.node(op, inputs, [TENSOR], unit=unit)
        nodes.append(node)
        for _ in range(self.rng.randint(1, 2)):
            node, made = self.node(q, result, [QUANTIZED], unit=unit)
            nodes, quantized[:] = [*nodes, node], quantized + made
        node, made = self.node(dq, [quantized[-1]], [TENSOR])
        pool += made
        return [*nodes, node]

    def region(self, pool, depth):
        outer, self.lines = self.lines, []
        inner = list(pool)
        body = self.block(inner, self.rng.randint(1, 4), depth + 1)
        result = self.pick(inner)
        self.emit("scf.yield", [result], [])
        regions, self.lines = "({\n" + "\n".join(self.lines) + "\n})", outer
        held = [node for top in body for node in top.walk()]
        needs = set(result.makers).union(*(node.needs for node in held))
        node = Node(self.fresh(), "scf.execute_region", needs, body=body)
        node.has_effects = any(inside.has_effects for inside in held)
        pool += self.emit(node.op, [], [TENSOR], node.name, regions=regions)
        return [node]

    def block(self, pool, size, depth):
        nodes, quantized = [], []
        for _ in range(size):
            draw = self.rng.random()
            if self.regions and depth < 2 and draw < 0.12:
                nodes += self.region(pool, depth)
            elif self.units and draw > 0.8:
                nodes += self.unit(pool, quantized)
            else:
                nodes += self.plain(pool)
        own, last_effect = {node.name for node in nodes}, set()
        for node in nodes:
            node.local_needs = node.needs & own
            if node.has_effects:
                node.local_needs |= last_effect
                last_effect = {node.name}
        return nodes


@dataclass
class Op:
    results: list
    name: str
    operands: list
    text: str
    body: list


def parse(text):
    """The functions of a module in generic form, as name -> (arguments, ops)."""
    stack, functions, arguments = [[]], {}, []
    for line in map(str.strip, text.splitlines()):
        if line.startswith("^"):
            arguments = re.findall(r"(%\w+):", line)
        elif line.startswith("})"):
            stack.pop()
            stack[-1][-1].text += line
            if stack[-1][-1].name == "func.func":
                function = stack[-1][-1]
                name = re.search(r'sym_name = "(\w+)"', function.text)[1]
                functions[name], arguments = (arguments, function.body), []
        elif found := re.match(r'(?:(.*?) = )?"([\w.]+)"\((.*?)\)', line):
            results = []
            for name, count in re.findall(r"(%[\w-]+)(?::(\d+))?", found[1] or ""):
                results += (
                    [f"{name}#{i}" for i in range(int(count))] if count else [name]
                )
            operands = re.findall(r"%[\w#-]+", found[3])
            stack[-1].append(Op(results, found[2], operands, line, []))
            if line.endswith("({"):
                stack.append(stack[-1][-1].body)
    return functions


def evaluate(functions, ops, values, trace):
    """Returns what the block yields. Appends (id, hash) for each op that ran."""
    for op in ops:
        inputs = tuple(values[name] for name in op.operands)
        if op.name in ("func.return", "scf.yield"):
            return inputs
        if op.name == "func.call":
            arguments, body = functions[re.search(r"callee = @(\w+)", op.text)[1]]
            bound = dict(zip(arguments, inputs, strict=True))
            results = evaluate(functions, body, bound, trace)
        else:
            inputs += evaluate(functions, op.body, values, trace) if op.body else ()
            identity = re.search(r'\bid = "(\w+)"', op.text)
            content = identity or re.search(r"dense<(.*?)>", op.text)
            digest = hash((op.name, content and content[1], inputs))
            results = [hash((digest, i)) for i in range(len(op.results))]
            # A shared dq, and a weight's q, may be copied for each of their users.
            if identity and 'name = "torch.quantized' not in op.text:
                trace.append((identity[1], digest))
        values.update(zip(op.results, results, strict=True))
    raise AssertionError("a block has no terminator")


def behaviour(functions, function):
    """The function's results, the ops that it runs, and its effects in order."""
    arguments, body = functions[function.name]
    trace = []
    bound = {name: index for index, name in enumerate(arguments)}
    results = evaluate(functions, body, bound, trace)
    effects = {
        node.name
        for top in function.nodes
        for node in top.walk()
        if node.has_effects and not node.body
    }
    return results, sorted(trace), [name for name, _ in trace if name in effects]


def fewest_partitions(nodes, accepts):
    """Runs all that the host can, then all that the backend can, and so on.

    Running an op early never hinders another, so no schedule has fewer turns.
    """

    def is_taken(node):
        return all(accepts(inner) for inner in node.walk())

    count = sum(fewest_partitions(n.body, accepts) for n in nodes if not is_taken(n))
    done, on_backend = set(), False
    while len(done) < len(nodes):
        before = len(done)
        for node in nodes:
            if is_taken(node) == on_backend and node.local_needs <= done:
                done.add(node.name)
        count += on_backend and len(done) > before
        on_backend = not on_backend
    return count
