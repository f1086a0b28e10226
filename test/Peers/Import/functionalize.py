# RUN: %python %s %t
"""In-place ops, views and wrappers of plain exports compute what eager does."""

import sys
import unittest

import torch
from eager import Model, compare, refusal, save
from torch import nn
from torch.nn import functional

FOLDER = sys.argv.pop()
torch.manual_seed(0)

# Each is the body of a function of a 4x6 float x. `y` is an intermediate.
WRITES = {
    "input": "x.mul_(2); return x + 1",
    "read_before_write": "z = x + y; x.zero_(); return z, x",
    "swap": "t = x.clone(); x.copy_(y); y.copy_(t); return y",
    "older_view": "v = y.view(6, 4).t(); y.relu_(); return v * 2",
    "siblings": "a, b = y[:3], y[1:]; a.add_(1); b.mul_(3); return a, b, y",
    "assign": "y[1:, ::2] = 5; y[0] = x[1]; y[-1, -2:] += x[0, :2]; return y",
    "mask": "y[y > 0] = 0; y.masked_fill_(x < 0, 9); return y",
    "index": "y[torch.tensor([0, 2]), 1:] += 1; return y",
    "broadcast_copy": "y[1:3].copy_(x[0].double()); return y",
    "chunks": "a, b, c = y.chunk(3, -1); b.neg_(); y[0] *= 2; return a, b, c, y",
    "unbind": "rows = y.unbind(); rows[2].exp_(); y += 1; return rows[1], y",
    "hsplit": "y.hsplit(2)[1].fill_(3); y.vsplit(2)[0].sub_(1); return y",
    "narrow": "y.narrow(1, -2, 2).abs_(); y.narrow(0, 1, 2).add_(4); return y",
    "diagonal": "y.diagonal(1).zero_(); return y",
    "reshape_is_view": "y.reshape(24).add_(1); return y",
    "reshape_is_copy": "v = y.t().reshape(24); v.add_(1); y.mul_(2); return v, y",
    "reshape_of_slice": "y[:, :4].reshape(4, 2, 2).add_(1); return y",
    "flatten_of_slice": "v = y[:, :4].flatten(); v.add_(1); return y, v",
    "ravel_of_step": "v = y[0, ::2].ravel(); v.add_(1); return y, v",
    "contiguous": "y.contiguous().add_(1); y.t().contiguous().add_(1); return y",
    "casts": "y.float().add_(1); y.double().add_(1); y.type_as(x).add_(2); return y",
    "to_copy": "v = y.to(torch.float32, copy=True); v.add_(1); return y, v",
    "dropout": "functional.dropout(y, 0.5, False).add_(1); return y",
    "detach": "y.detach().add_(1); return y",
    "expand": "v = y.expand(2, 4, 6); y.expand(1, 4, 6).add_(1); return v + 0",
    "unfold_read": "v = y.unfold(1, 3, 1); y.add_(1); return v + 0",
    "unfold_alone": "v = y.unfold(1, 2, 2); v.add_(1); return v + 0",
    "unfold": "y.unfold(1, 2, 2).add_(1); return y",
    "unfold_overlapping": "v = y.unfold(1, 2, 1); v[0, 0, 1] = 5; v[1].fill_(3); return v + 0, y",
    "expand_one_row": "v = y.expand(2, 4, 6); v[0, 1] += 5; return v + 0, y",
    "bits": "y.view(torch.int32).bitwise_and_(0x7FFFFFFF); return y",
    "complex": "torch.view_as_complex(y.view(4, 3, 2)).mul_(2); return y",
    "as_strided": "y.as_strided((2, 2), (7, 1), 3).add_(1); return y",
    "as_strided_of_view": "return y[2].as_strided((2, 2), (6, 1)) + 0",
    "as_strided_of_transposed": "return (x.t() * 2).as_strided((3, 4), (5, 1)) + 0",
    "shape_in_place": "v = y[0]; y.t_(); y.unsqueeze_(0); y[0, 1] += 1; return y, v",
    "narrowing": "h = y.half(); h += x; h *= x.sum(); return h",
    "comparison": "y.gt_(0); y.logical_xor_(x > 1); return y",
    "integers": "i = (y * 9).int(); i += x.long(); i.cumsum_(1); i //= 2; i <<= 1; i |= 1; return i",
    "number": "y -= 2; y /= 3; y **= 2; y %= 2; y.div_(2, rounding_mode='floor'); return y",
    "out": "torch.add(x, 1, out=y); torch.mm(x, x.t() @ x, out=y); return y",
    "scatter": "y.scatter_add_(1, x.argsort(1), x); y.index_fill_(0, torch.tensor([1]), 7); return y",
    "activations": "functional.silu(y, True); functional.leaky_relu(y, 0.1, True); y.clamp_(max=1); return y.tril_()",
    "literal": "t = torch.tensor([1.0, 2.0]); t += x[0, :2]; return t",
    "no_grad": "v = y[0]\nwith torch.no_grad():\n y.add_(1); w = y[1]\nw.mul_(2); return v, y",
    "autocast_off": "with torch.autocast('cpu', enabled=False):\n y.add_(1); z = x @ y.t()\nreturn z",
    "autocast": "with torch.autocast('cpu'):\n z = (x @ y.t()).relu(); z = functional.linear(z, x.t(), y[0]) + x; w = torch.prod(x @ y.t(), 1)\nreturn z, w",
    "branch": "y.add_(1); return torch.cond(x.sum() > 0, lambda t: (t * 2).relu_(), lambda t: (t + 1).t().neg_().t().clone(), (y,))",
    "item": "n = (x > 0).sum().item(); torch._check(n >= 0); y += n; return y, n, None, 3",
}

REFUSED = {
    "meshgrid": (
        "a, _ = torch.meshgrid(y[0], x[0], indexing='ij'); y.add_(1); return a + 0",
        "the write of node 'add_'",
    ),
    "foreach": ("torch._foreach_add_([y], 1); return y", "aten._foreach_add_"),
    "custom": ("torch.ops.tests.bump(y, 2); return y", "tests.bump.default seems"),
}


@torch.library.custom_op("tests::bump", mutates_args=["tensor"])
def bump(tensor: torch.Tensor, step: int) -> None:
    tensor.add_(step)


def model_of(body):
    scope = {"torch": torch, "functional": functional}
    exec("def f(x):\n y = x * 3\n " + body.replace("\n", "\n "), scope)
    return Model(scope["f"])


class Functionalize(unittest.TestCase):
    def check(self, name, model, inputs, *more, **options):
        with self.subTest(name):
            path = save(model, inputs, f"{FOLDER}/{name}.pt2", **options)
            compare(model, path, inputs, *more)

    def test_writes(self):
        x = torch.randn(4, 6)
        for name, body in WRITES.items():
            self.check(name, model_of(body), (x,), (-x,))

    def test_refusals_name_the_node_and_the_cure(self):
        for name, (body, words) in REFUSED.items():
            with self.subTest(name):
                path = save(model_of(body), (torch.randn(4, 6),), f"{FOLDER}/no.pt2")
                self.assertIn(words, refusal(path))
                self.assertIn("run_decompositions()", refusal(path))

    def test_buffers_carry_over_between_calls(self):
        def step(self, x):
            old = self.state * 2
            self.state[1:].add_(x[0]).relu_()
            self.count += 1
            self.last = x.sum(0)
            return old + self.state, self.count * 1

        state = {"state": torch.randn(4, 6), "count": torch.tensor(0)}
        model = Model(step, last=torch.zeros(6), **state)
        inputs = (torch.randn(4, 6),)
        self.check("buffers", model, inputs, inputs, inputs)
        self.check("buffers.core", model, inputs, inputs, inputs, core=True)

    def test_model_left_in_training_mode(self):
        model = nn.Sequential(nn.Conv2d(2, 3, 1), nn.BatchNorm2d(3), nn.ReLU(True))
        inputs = (torch.randn(4, 2, 3, 3),)
        self.check("training", model, inputs, inputs)

    def test_dynamic_shapes(self):
        body = "y.view(-1)[1:].add_(1); y.t()[2].mul_(x.shape[0]); y[: x.shape[0] // 2] = 0; return y"
        shapes = (({0: torch.export.Dim.AUTO},),)
        inputs = (torch.randn(8, 6),), (torch.randn(13, 6),)
        self.check("dynamic", model_of(body), *inputs, dynamic_shapes=shapes)

    def test_channels_last_input(self):
        model = Model(lambda x: (x.flatten(1).add_(1), x.flatten(2).mul_(2)))
        x = torch.randn(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
        self.check("channels_last", model, (x,))


unittest.main()
