"""Random PyTorch expressions, as text. Many do not run, and are drawn again."""

import torch

FLOATS = ["float32"] * 4 + ["float16"]
DTYPES = FLOATS * 2 + ["int32", "bool"] * 2 + ["int64", "int8", "uint8", "int16"]
FUNCTIONS = (
    "abs neg relu sigmoid tanh exp floor ceil round trunc sign square sin cos erf "
    "logical_not bitwise_not isnan isinf isfinite frac reciprocal sqrt rsqrt log "
    "log1p expm1 atan asinh sinh exp2 signbit nan_to_num zeros_like ones_like"
)
ACTIVATIONS = (
    "gelu silu hardswish hardsigmoid relu6 elu leaky_relu softplus mish logsigmoid "
    "hardshrink softshrink softsign selu"
)
PAIR_FUNCTIONS = (
    "maximum minimum logical_and logical_or logical_xor fmod atan2 copysign pow fmax "
    "logaddexp xlogy isclose hypot"
)
IN_PLACE = (
    "relu_() neg_() zero_() abs_() clamp_(-1,1) sigmoid_() tril_() cumsum_(0) "
    "cumsum_(-1) logical_not_() transpose_(0,-1) unsqueeze_(0)"
)
# Each is a method of Statement. One that repeats is drawn more often.
FAMILIES = (
    "view view write write unary binary binary reduce move indexing pool pool pool "
    "conv conv norm product"
)


class Statement:
    """Expressions of the tensor named `x`. Further tensors come from `draw`."""

    def __init__(self, draw, x):
        self.draw, self.x, self.r = draw, x, draw.r
        self.pick, self.new, self.other = draw.pick, draw.new, draw.other
        self.t = draw.values[x]
        self.s, self.n = list(self.t.shape), self.t.dim()
        self.dtype = str(self.t.dtype).removeprefix("torch.")
        self.d = self.dim()
        self.size = self.s[self.d] if self.n else 1
        chosen = self.r.sample(range(self.n), self.r.randint(min(self.n, 1), self.n))
        self.dims = [a - self.pick(0, self.n) for a in chosen]
        self.flag = self.pick(True, False)

    def word(self, words):
        return self.r.choice(words.split())

    def dim(self, extra=0):
        return self.r.randrange(-max(self.n + extra, 1), max(self.n + extra, 1))

    def ints(self, count, low, high):
        return [self.r.randint(low, high) for _ in range(count)]

    def scalar(self):
        return self.pick(0, 1, 2, 3, -1, -2, 7, 0.5, -1.5, 2.0, 0.25, True, 100, 300)

    def operand(self):
        return self.other(self.s) if self.r.random() < 0.6 else self.scalar()

    def index(self, shape, low=0):
        return self.new(shape, self.pick("int64", "int64", "int32"), low, self.size)

    def subscript(self):
        r, p = self.r, self.pick

        def one(size):
            last = max(size - 1, 0)
            part = f"{r.randint(-size - 1, last)}::{p(1, 1, 2, 3)}"
            if self.draw.allows_empty:
                bounds = [p("", "", r.randint(-8, 8)) for _ in range(2)]
                part = f"{bounds[0]}:{bounds[1]}:{p('', '', 2, 3)}"
            return p(":", ":", part, str(r.randint(-size, last)), "None, :")

        k = r.randint(1, max(self.n, 1))
        items = p([*map(one, self.s[:k])], ["...", *map(one, self.s[-k:])])
        return ", ".join(items) if self.n else "..."

    def reshaped(self):
        sizes, left = [], self.t.numel()
        for _ in range(self.r.randint(0, 4)):
            sizes.append(self.r.choice([k for k in range(1, 9) if left % k == 0]))
            left //= sizes[-1]
        sizes.insert(self.r.randint(0, len(sizes)), self.pick(left, -1))
        return sizes

    def view(self):
        r, p, d, n, size = self.r, self.pick, self.d, self.n, self.size
        grown = p([], [2]) + [p(3, -1) if m == 1 else -1 for m in self.s]
        split = self.word("split chunk tensor_split")
        return self.x + p(
            f"[{self.subscript()}]",
            f"[{self.subscript()}]",
            f".transpose({d}, {self.dim()})",
            f".permute({r.sample(range(n), n)})",
            f".{p('view', 'reshape')}({self.reshaped()})",
            f".unsqueeze({self.dim(1)})",
            f".squeeze({p('', d, self.dims)})",
            f".flatten({d}, {self.dim()})",
            f".diagonal({r.randint(-2, 2)}, {d}, {self.dim()})",
            f".movedim({d}, {self.dim()})",
            f".{split}({r.randint(1, 4)}, {d})[{p(0, -1, 1)}]",
            f".unbind({d})[{p(0, -1)}]",
            f".narrow({d}, {r.randint(-size, size)}, {r.randint(1, 3)})",
            f".expand({grown})",
            f".unfold({d}, {r.randint(1, 3)}, {r.randint(1, 3)})",
            "."
            + self.word(f"contiguous() detach() mT clone() to({self.t.dtype}) ravel()"),
        )

    def write(self):
        p, target = self.pick, self.pick(self.x, self.view(), self.view())
        shape = list(eval(target, {"torch": torch}, self.draw.values).shape)
        value = self.other(shape, p(self.dtype, self.dtype, None), True)
        return f"{target}." + p(
            f"{self.word('add_ sub_ mul_')}({p(value, self.scalar())})",
            f"copy_({value})",
            f"fill_({self.scalar()})",
            self.word(IN_PLACE),
            f"masked_fill_({self.other(shape, 'bool', True)}, {self.scalar()})",
            f"{self.word('lt_ eq_ ge_ div_ pow_ remainder_')}({p(2, 3)})",
        )

    def unary(self):
        p, x = self.pick, self.x
        return p(
            f"torch.{self.word(FUNCTIONS)}({x})",
            f"F.{self.word(ACTIVATIONS)}({x})",
            f"{x}.to(torch.{p(*DTYPES)})",
            f"{x}.clamp({p(None, -1, 0.5, 2)}, {p(None, 1, 2.5, 300)})",
            f"{x} ** {p(0, 1, 2, 3, -1, 0.5, 2.0, -2)}",
            f"{self.scalar()} {self.word('- / * ** % //')} {x}",
            f"torch.full_like({x}, {self.scalar()})",
        )

    def binary(self):
        p, x, y, word = self.pick, self.x, self.operand(), self.word
        a, b, mask = self.other(self.s), self.other(self.s), self.other(self.s, "bool")
        return p(
            f"{x} {word('+ - * + - * / // % < <= == != > >= & | ^')} {y}",
            f"{x} {word('+ - * / // % < == >=')} {y}",
            f"{x} {p('<<', '>>')} {self.r.randint(0, 9)}",
            f"torch.{word(PAIR_FUNCTIONS)}({x}, {a})",
            f"torch.{word('add sub rsub')}({x}, {y}, alpha={p(2, -1, 0.5)})",
            f"torch.div({x}, {y}, rounding_mode={word('floor trunc')!r})",
            f"torch.where({mask}, {p(x, x, self.scalar())}, {y})",
            f"{x}.masked_fill({mask}, {p(self.scalar(), '-math.inf')})",
            f"torch.{word('clamp addcmul lerp')}({x}, {a}, {b})",
        )

    def reduce(self):
        p, x, d, dims, word = self.pick, self.x, self.d, self.dims, self.word
        keep, order = f"keepdim={self.flag}", word("0 1 2 3 math.inf -math.inf")
        return p(
            f"{x}.{word('sum mean amax amin any all logsumexp nansum')}({dims}, {keep})",
            f"{x}.{word('sum mean max min any all prod argmax argmin count_nonzero')}()",
            f"{x}.{word('argmax argmin prod any')}({d}, {keep})",
            f"{x}.sum({dims}, dtype=torch.{p(*DTYPES)})",
            f"{x}.{word('max min')}({d}, {keep})[{p(0, 1)}]",
            f"{x}.{word('cumsum cumprod softmax log_softmax')}({d})",
            f"{x}.{word('var std')}({dims}, correction={p(0, 1, 2)}, {keep})",
            f"torch.linalg.vector_norm({x}, {order}, {dims}, {keep})",
            f"{x}.sort(dim={d}, descending={self.flag}, stable=True)[{p(0, 1)}]",
            f"{x}.topk({self.r.randint(1, 3)}, {d}, {self.flag})[0]",
        )

    def move(self):
        r, p, x, d, n, ints = self.r, self.pick, self.x, self.d, self.n, self.ints

        def part():
            shape = list(self.s)
            shape[d] = r.randint(1 - self.draw.allows_empty, 3)
            return self.new(shape, p(self.dtype, self.dtype, p(*DTYPES)))

        mode = self.word("reflect replicate circular")
        return p(
            lambda: f"torch.cat([{x}, {part()}, {p(x, part())}], {d})",
            lambda: f"torch.stack([{x}, {x}], {self.dim(1)})",
            lambda: f"{x}.flip({self.dims})",
            lambda: f"{x}.roll({ints(len(self.dims), -8, 8)}, {self.dims})",
            lambda: f"{x}.roll({r.randint(-9, 9)})",
            lambda: f"{x}.{p('repeat', 'tile')}({ints(n + p(0, 1), 1, 2)})",
            lambda: f"{x}.repeat_interleave(2, {p(d, None)})",
            lambda: f"{x}.{p('tril', 'triu')}({r.randint(-3, 3)})",
            lambda: f"F.pixel_{p('', 'un')}shuffle({x}, 2)",
            lambda: (
                f"F.pad({x}, {ints(2 * r.randint(1, n), -2, 3)}, value={self.scalar()})"
            ),
            lambda: f"F.pad({x}, {ints(2 * (n - p(1, 2)), -1, 3)}, {mode!r})",
            lambda: f"{x}.diff(dim={d})",
        )()

    def indexing(self):
        r, p, x, d, s, size = self.r, self.pick, self.x, self.d, self.s, self.size
        index, shape, number = self.index, self.draw.shape, self.scalar()
        order, lead = r.sample(range(size), r.randint(1, size)), d % self.n
        how = f"{self.word('sum amax amin mean prod')!r}, include_self={self.flag}"

        def item(m):
            return p(":", "0", self.new(p([2], [3, 1], [1]), "int64", -m, m))

        def assign(where):
            return f"{x}.__setitem__({where}, {number}) or {x}"

        return p(
            lambda: f"{x}.index_select({d}, {index(shape(p(0, 1, 1)))})",
            lambda: f"{x}.gather({d}, {index([r.randint(1, m) for m in s])})",
            lambda: f"{x}[{':, ' * lead}{index(shape(p(1, 2)), -size)}]",
            lambda: f"{x}[{', '.join(map(item, s))}]",
            lambda: f"{x}.scatter_add({d}, {index(s)}, {x})",
            lambda: f"{x}.scatter({d}, {index(s)}, {number})",
            lambda: f"{x}.scatter_reduce({d}, {index(s)}, {x}, {how})",
            lambda: f"{x}.index_add({d}, {index([size])}, {x}, alpha={p(1, 2)})",
            lambda: f"{x}.index_fill({d}, torch.tensor({order}), {number})",
            lambda: assign(f"({'slice(None), ' * lead}{order},)"),
            lambda: assign(self.new(s[: r.randint(1, self.n)], "bool")),
            lambda: f"F.embedding({self.new(shape(2), 'int32', 0, s[0])}, {x})",
        )()

    def pool(self):
        p, x, ints, k = self.pick, self.x, self.ints, self.n - self.pick(2, 2, 1)
        stride = p(ints(k, 1, 3), ints(k, 1, 4), None)
        window = f"{x}, {ints(k, 1, 4)}, {stride}, {ints(k, 0, p(0, 1, 2))}"
        linear = ["", "linear", "bilinear", "trilinear"][k]
        mode = p("nearest", "nearest-exact", linear, "bicubic", "area")
        to = p(f"size={ints(k, 1, 9)}", f"scale_factor={p(2, 0.5, 1.5, 3, 1.3, 0.7)}")
        aligns = p(None, None, True)
        return "F." + p(
            f"max_pool{k}d({window}, {ints(k, 1, p(1, 2))}, ceil_mode={self.flag})",
            f"avg_pool{k}d({window}, {self.flag}, {p(True, False)}{p('', '', ', 3')})",
            f"avg_pool{k}d({window}, True, {p(True, False)})",
            f"adaptive_{p('avg', 'max')}_pool{k}d({x}, {ints(k, 1, 5)})",
            f"interpolate({x}, {to}, mode={mode!r}, align_corners={aligns})",
        )

    def conv(self):
        p, ints, k = self.pick, self.ints, self.n - self.pick(2, 2, 2, 1)
        c = self.s[self.n - k - 1]
        groups = self.r.choice([g for g in range(1, c + 1) if c % g == 0])
        m, kernel = self.r.randint(1, 3), ints(k, 1, 3)
        bias = p(None, self.new([m * groups], self.dtype))
        if self.r.random() < 0.4:
            weight = self.new([c, m, *kernel], self.dtype)
            return (
                f"F.conv_transpose{k}d({self.x}, {weight}, {bias}, {ints(k, 1, 3)}, "
                f"{ints(k, 0, 2)}, {ints(k, 0, 1)}, {groups}, {ints(k, 1, p(1, 2))})"
            )
        weight = self.new([m * groups, c // groups, *kernel], self.dtype)
        return (
            f"F.conv{k}d({self.x}, {weight}, {bias}, {ints(k, 1, p(1, 3))}, "
            f"{p(ints(k, 0, 3), ints(k, 0, 1), 'same')!r}, {ints(k, 1, 2)}, {groups})"
        )

    def norm(self):
        p, x, dtype, new = self.pick, self.x, self.dtype, self.new
        tail, c = self.s[-self.r.randint(1, self.n) :], self.s[1:2]

        def w(shape):
            return p(None, new(shape, dtype))

        return "F." + p(
            f"layer_norm({x}, {tail}, {w(tail)}, {w(tail)}, 0.1)",
            f"rms_norm({x}, {tail}, {w(tail)}, 0.1)",
            f"group_norm({x}, {p(1, 2, *c)}, {w(c)}, {w(c)}, 0.1)",
            f"instance_norm({x}, eps=0.1)",
            f"batch_norm({x}, {new(c, dtype)}, {new(c, dtype, 1)}, {w(c)}, {w(c)})",
            f"normalize({x}, {p(1, 2)}, {self.d})",
            f"prelu({x}, {new(p([1], c), dtype)})",
            f"glu({x}, {self.d})",
        )

    def product(self):
        p, x, s, m = self.pick, self.x, self.s, self.r.randint(1, 4)

        def new(*shape):
            return self.new(shape, self.dtype)

        def attention(width, scale):
            masks = [self.other([*s[:-1], m], k, True) for k in ("bool", self.dtype)]
            return (
                f"F.scaled_dot_product_attention({x}, {new(*s[:-2], m, s[-1])}, "
                f"{new(*s[:-2], m, width)}, {p(None, 'is_causal=True', *masks)}, {scale=})"
            )

        batch = [p(a, 1) for a in s[:-2]]
        formula = self.word(
            "...i,...i->... ...ij,...kj->...ki i...,j...->ij ...i,...j->...ij"
        )
        factors = f"beta={p(0, 1, 2)}, alpha={p(1, -2)}"
        term = self.other([s[0], m], self.dtype, True)
        return p(
            lambda: f"{x} @ {new(*p([s[-1]], [s[-1], m], [*batch, s[-1], m]))}",
            lambda: f"F.linear({x}, {new(m, s[-1])}, {p(None, new(m))})",
            lambda: f"torch.addmm({term}, {x}, {new(s[1], m)}, {factors})",
            lambda: f"torch.einsum('{formula}', {x}, {x})",
            lambda: attention(3, p(None, 0.3)),
            lambda: attention(s[-1], None),
        )()
