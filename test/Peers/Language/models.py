# RUN: rm -rf %t && %python %s %t
"""Narrowed models from Hugging Face, with --language-model, against PyTorch."""

import copy
import json

import torch
import transformers as hf
from device import HOST, Settings
from device_checks import FOLDER, XNNPACK, device_of, error, run_checks
from part import opt
from torch.export import Dim, export
from torchao import quantization as ao
from transformers.integrations import executorch as wrappers

CONTEXT, CHUNK, VOCABULARY = 96, 8, 128
TOKENS = {
    "vocab_size": VOCABULARY,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
SIZES = TOKENS | {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.15,
}
LAYERS = ["sliding_attention", "full_attention"]
CONFIGS = {
    "llama": hf.LlamaConfig(**SIZES),
    "qwen3": hf.Qwen3Config(**SIZES, head_dim=32),
    "gemma3": hf.Gemma3TextConfig(
        **SIZES, head_dim=32, sliding_window=12, layer_types=LAYERS
    ),
    "gemma2": hf.Gemma2Config(
        **SIZES, head_dim=32, sliding_window=12, attn_logit_softcapping=0.5
    ),
    "phi3": hf.Phi3Config(**SIZES),
    "mistral": hf.MistralConfig(**SIZES, sliding_window=12),
    "gpt2": hf.GPT2Config(
        **TOKENS, n_embd=64, n_layer=2, n_head=4, n_positions=CONTEXT
    ),
}
SOURCE, PATH = FOLDER / "model.pt2", FOLDER / "model.pte"
LENGTHS = [CHUNK, CHUNK, 5, 1, 1, 1, 3, 1]


def made(name, **settings):
    return hf.AutoModelForCausalLM.from_config(CONFIGS[name], **settings).eval()


def save(model, chunk=CHUNK, is_core=False):
    model.generation_config.cache_implementation = "static"
    step = wrappers.TorchExportableModuleWithStaticCache(model, 1, CONTEXT)
    places, n = torch.arange(min(3, chunk)), Dim("n", max=CHUNK)
    inputs = {"input_ids": places[None].clone(), "cache_position": places}
    shapes = {"input_ids": {1: n}, "cache_position": {0: n}} if chunk > 1 else None
    with torch.no_grad():
        program = export(step, (), inputs, dynamic_shapes=shapes, strict=True)
    torch.export.save(program.run_decompositions() if is_core else program, SOURCE)


def compiled(*flags, source=(SOURCE,)):
    flag = "--partition-report=format=json file=-"
    return json.loads(opt(*source, *flags, flag, "-o", PATH))


def noted(report, change):
    return [x for x in report["optimize"]["rewrites"] if x["change"] == change]


def worst_error(model, lengths=LENGTHS):
    """The reference keeps no cache: it sees the whole text at once."""
    text = torch.randint(VOCABULARY, (1, sum(lengths)))
    with torch.no_grad():
        wanted = model(text, use_cache=False).logits.float()
    errors = []
    with device_of(HOST).load(PATH) as program:
        for places in torch.arange(sum(lengths)).split(lengths):
            [got] = program.run(text[:, places], places)
            errors.append(error(got.float(), wanted[:, places[-1:]]))
    return max(errors)


def check_architectures():
    for name in CONFIGS:
        save(model := made(name))
        report = compiled("--language-model=eos-ids=2,7", XNNPACK)
        assert worst_error(model) < 2e-5, name
        [row] = noted(report, "shortened")
        assert row["count"] == 2 and "reason" not in row, (name, row)
        # One for each layer, one before them, and one for the last token.
        assert len(report["partitions"]) == 4 and noted(report, "trimmed"), name
        compiled("--language-model=cache=f16", XNNPACK)
        assert 1e-6 < worst_error(model) < 5e-3, name
        compiled("--language-model", f"{XNNPACK}=quantize=dynamic")
        assert 1e-4 < worst_error(model) < 0.15, name


def check_other_exports():
    model = made("llama", attn_implementation="eager")
    for other, how, lengths in [
        (model, {}, LENGTHS),
        (made("mistral"), {"is_core": True}, LENGTHS),
        (made("llama"), {"chunk": 1}, [1] * 9),
    ]:
        save(other, **how)
        [row] = noted(compiled("--language-model", XNNPACK), "shortened")
        assert "reason" not in row and worst_error(other, lengths) < 2e-5, how
    compiled("--language-model")
    assert worst_error(other, lengths) < 2e-5


def check_long_rows_in_norms():
    config = hf.LlamaConfig(**SIZES | {"hidden_size": 320, "rms_norm_eps": 0.01})
    save(model := hf.AutoModelForCausalLM.from_config(config).eval())
    compiled("--language-model", XNNPACK)
    assert worst_error(model) < 1e-4


def check_bf16():
    save(model := made("llama", dtype=torch.bfloat16))
    exact = copy.deepcopy(model).float()
    assert len(compiled("--language-model", XNNPACK)["partitions"]) == 4
    assert worst_error(exact) < 2e-5
    report = compiled("--language-model=cache=f16", f"{XNNPACK}=quantize=int4")
    assert len(report["partitions"]) == 4 and 1e-3 < worst_error(exact) < 0.8


def check_torchao():
    for dtype, share in (torch.float32, 0.1), (torch.bfloat16, 0.2):
        model, how = made("llama", dtype=dtype), (torch.int4, ao.PerGroup(32))
        ao.quantize_(model, ao.Int8DynamicActivationIntxWeightConfig(*how))
        ao.quantize_(
            model,
            ao.IntxWeightOnlyConfig(*how),
            lambda module, _: isinstance(module, torch.nn.Embedding),
        )
        save(model)
        report = compiled("--language-model", XNNPACK)
        assert len(report["partitions"]) == 4, (dtype, report["host"])
        assert noted(report, "trimmed") and worst_error(model) < share


def check_whisper():
    config = hf.WhisperConfig(
        **TOKENS,
        d_model=32,
        encoder_layers=1,
        decoder_layers=2,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        encoder_ffn_dim=64,
        decoder_ffn_dim=64,
        num_mel_bins=8,
        max_source_positions=70,
        max_target_positions=CONTEXT,
        decoder_start_token_id=1,
        init_std=0.2,
    )
    model = hf.WhisperForConditionalGeneration(config).eval()
    model.lm_head = model.proj_out
    decoder = wrappers.Seq2SeqLMDecoderExportableModuleWithStaticCache(
        model, CONTEXT, 1
    )
    features, text = torch.randn(2, 1, 8, 140), torch.randint(VOCABULARY, (1, 5))
    with torch.no_grad():
        encoder = export(model.get_encoder(), (features[0],))
        inputs = text[:, :1].clone(), torch.randn(1, 70, 32), torch.arange(1)
        methods = {
            "encoder": encoder,
            "text_decoder": export(decoder, inputs, strict=True),
        }
    for name, program in methods.items():
        torch.export.save(program, FOLDER / f"{name}.pt2")
    source = [f"--method={name}={FOLDER / name}.pt2" for name in methods]
    compiled("--language-model=eos-ids=2", XNNPACK, source=source)
    # As the speech runner does, with no arena shared, for one recording after another.
    with torch.no_grad(), device_of(HOST).load(PATH, Settings()) as program:
        assert program.run(method="get_eos_ids") == [2]
        for audio in features:
            wanted = model(audio, decoder_input_ids=text, use_cache=False).logits
            [encoded] = program.run(audio, method="encoder")
            for place in torch.arange(5).split(1):
                [got] = program.run(
                    text[:, place], encoded, place, method="text_decoder"
                )
                assert error(got, wanted[:, place]) < 2e-5, place
                encoded = encoded * torch.nan  # only the first step reads it


run_checks(globals())
