# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""What --language-model gives the runners, and each model that it refuses."""

import re
from pathlib import Path

from decoder_text import Decoder, identity
from part import opt

FIT, XNNPACK = "--language-model", "--xnnpack-partition"


def constants(f, *flags):
    methods = re.findall(r"func @(\w+)\(\) (.*?)return", opt(*flags, text=str(f)), re.S)
    return {name: re.findall(r"constant\.\w+ (\w+)", body) for name, body in methods}


def size(f, *flags):
    opt(*flags, "-o", "model.pte", text=str(f))
    return Path("model.pte").stat().st_size


plain = Decoder().build()
assert constants(plain, FIT + "=eos-ids=2,47") == {
    "get_max_seq_len": ["8"],
    "get_max_context_len": ["64"],
    "enable_dynamic_shape": ["true"],
    "use_kv_cache": ["true"],
    "get_eos_ids": ["2", "47"],
}
found = constants(
    Decoder(count=1).build(), FIT, "--constant-method=get_max_context_len=9"
)
assert found["enable_dynamic_shape"] == ["false"] and "get_eos_ids" not in found
assert (found["get_max_seq_len"], found["get_max_context_len"]) == (["64"], ["9"])
assert "return %" in (fitted := opt(FIT, text=str(plain)))
assert re.search(r"return \S+ : !torch.vtensor<\[1,1,48\],f32>", fitted)

# A cache of 256 KiB takes no room, and a table of 4 bits half a byte for each.
long = Decoder(length=4096).build()
assert size(long, XNNPACK) - size(long, FIT, XNNPACK) > 200_000
text = opt(FIT, XNNPACK + "=quantize=int4", "--lower-to-kernels", text=str(plain))
assert "tensor<48x16xui8>" in text and "tensor<48x1xbf16>" in text

assert "!torch.tensor<[1,2,64,8],f16>" in opt(FIT + "=cache=f16", text=str(plain))
text = opt(FIT, text=str(Decoder(dtype="bf16").build()))
assert "!torch.tensor<[1,2,64,8],f32>" in text and "tensor<48x32xbf16>" in text

speech = str(Decoder("text_decoder", 1).build(heard="1x5x32xf32"))
encoder = identity("encoder", "1x5x32xf32")
text = opt(FIT, text=encoder + speech)
assert 'part.buffer = "encoded_0"' in text and "get_max_seq_len" not in text
assert "torch.aten.linear" in text.split("} else {")[1].split("If.yield")[0]
size(encoder + speech, FIT, XNNPACK)


def stateless(count):
    f = Decoder(count=count)
    x = f.argument(f"1x{count}xsi64")
    f.results.append(
        f.do("aten.embedding", "1xnx32xF", f.table(48), x, -1, False, False)
    )
    return f


assert constants(stateless("?"), FIT)["use_kv_cache"] == ["false"]
twice, uncached = Decoder().build(), stateless("?")
twice.results *= 2
uncached.argument("?xsi64")
unread = Decoder().build(attend=lambda f, q, *_: q)
untimed = Decoder(count=1).build()
untimed.arguments.pop()
untimed.lines.insert(
    0,
    "%in1 = torch.vtensor.literal(dense<0> : tensor<1xsi64>) : !torch.vtensor<[1],si64>",
)


def unscored(f, q, k, v, mask):
    """Also weighs the values by a softmax of what is no product."""
    x = f.do("aten.softmax.int", "1x2x8x64xF", f.weight("1x2x8x64xf32"), -1, None)
    f.do("aten.matmul", "1x2x8x8xF", x, v)
    return f.attend(q, k, v, mask)


negated = Decoder().build(
    attend=lambda f, q, k, v, m: f.attend(q, f.do("aten.neg", k.spec, k), v, m)
)
written = (
    str(plain)
    .replace('part.buffer = "k", ', "")
    .replace("{part.initial", "{other.initial")
)
fixed = str(plain).replace(") {\n", ") attributes {part.fixed_inputs = [[1]]} {\n", 1)

for why, model, *flags in [
    ("one float tensor", twice),
    ("it takes 3 inputs", identity("main", *["1xf32"] * 3)),
    ("input 2 is written to", written),
    ("export fixed an input", fixed),
    ("tokens as int64 [1, n]", identity("main", "1x?xf32")),
    ("tokens as int64 [1, n]", identity("main", "2x1xsi64", "1xf32")),
    ("positions as int64 [n]", identity("main", "1x1xsi64", "1x1xf32")),
    ("reads logits as", str(stateless("?")).replace("1,?,32]", "1,?,32,1]")),
    ("no upper bound", str(plain).replace("max_val = 8", f"max_val = {2**63 - 1}")),
    ("no fewer than 4 tokens", Decoder(count=4).build()),
    ("no fewer than 3 tokens", str(plain).replace("min_val = 0", "min_val = 3")),
    ("but it keeps no cache", uncached),
    ("takes no positions", untimed),
    ("must take all tokens", stateless(1)),
    ("get_max_context_len=N", unread),
    (
        "shares no memory",
        str(Decoder("prefill").build()) + str(Decoder("decode").build()),
    ),
    ("needs a method named forward", Decoder("step").build()),
    ("passes the encoder's result", identity("encoder", "1x6x32xf32") + speech),
    ("a token, the encoder's", encoder + str(Decoder("text_decoder").build())),
    ("which are 0 to 47", plain, FIT + "=eos-ids=48"),
    ("'</s>' is not", plain, FIT + "=eos-ids=</s>"),
    (
        "get_eos_ids already",
        plain,
        FIT + "=eos-ids=2",
        "--constant-method=get_eos_ids=2",
    ),
    ("cache must be f16", plain, FIT + "=cache=int8"),
    ("finds no attention", stateless("?"), FIT + "=cache=f16"),
    ("buffers that a call writes once", negated, FIT + "=cache=f16"),
    ("cannot find the keys", Decoder().build(attend=unscored), FIT + "=cache=f16"),
    ("must come before", plain, XNNPACK, FIT),
]:
    done = opt(*flags or [FIT], text=str(model), check=False)
    assert done.returncode == 1 and why in done.stderr, (why, done.stderr[:500])
