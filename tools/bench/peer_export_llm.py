"""ExecuTorch's best file for a Llama: peer_export_llm.py MODEL OUT.pte CONTEXT CHUNK

It runs `export_llm` with 8-bit activations, 4-bit weights in groups of 32, a 4-bit
embedding, its own kernels for attention, and all that XNNPACK takes.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM

# Hugging Face's names of weights, and those that export_llm reads.
NAMES = {
    "model.": "",
    "embed_tokens": "tok_embeddings",
    "lm_head": "output",
    **{f"self_attn.{x}_proj": f"attention.w{x}" for x in "qkvo"},
    "mlp.gate_proj": "feed_forward.w1",
    "mlp.down_proj": "feed_forward.w2",
    "mlp.up_proj": "feed_forward.w3",
    "input_layernorm": "attention_norm",
    "post_attention_layernorm": "ffn_norm",
}


def convert(name: str, folder: Path) -> int:
    """Writes the weights and the sizes, and returns the token that ends a text."""
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    config, weights = model.config, {}
    for key, value in model.state_dict().items():
        for old, new in NAMES.items():
            key = key.replace(old, new)
        if ".wq." in key or ".wk." in key:  # its RoPE turns neighbours, not halves
            halves = value.unflatten(0, (-1, 2, config.head_dim // 2))
            value = halves.transpose(1, 2).reshape(value.shape)
        weights[key] = value.clone()
    torch.save(weights, folder / "weights.pth")
    sizes = {
        "dim": config.hidden_size,
        "hidden_dim": config.intermediate_size,
        "head_dim": config.head_dim,
        "n_heads": config.num_attention_heads,
        "n_kv_heads": config.num_key_value_heads,
        "n_layers": config.num_hidden_layers,
        "norm_eps": config.rms_norm_eps,
        "rope_theta": config.rope_parameters["rope_theta"],
        "vocab_size": config.vocab_size,
    }
    (folder / "sizes.json").write_text(json.dumps(sizes))
    return int(config.eos_token_id)


def main(name: str, output: str, context: str, chunk: str) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        recipe = {
            "base": {
                "model_class": "llama3_2",
                "checkpoint": str(folder / "weights.pth"),
                "params": str(folder / "sizes.json"),
                "metadata": json.dumps({"get_eos_ids": [convert(name, folder)]}),
            },
            "model": {"use_kv_cache": True, "use_sdpa_with_kv_cache": True},
            "quantization": {
                "qmode": "8da4w",
                "group_size": 32,
                "embedding_quantize": "4,32",
            },
            "backend": {"xnnpack": {"enabled": True, "extended_ops": True}},
            "export": {
                "max_seq_length": int(chunk) + 1,  # the longest input is one less
                "max_context_length": int(context),
                "output_name": str(Path(output).resolve()),
            },
        }
        (folder / "recipe.yaml").write_text(json.dumps(recipe))
        command = [sys.executable, "-m", "executorch.extension.llm.export.export_llm"]
        subprocess.run([*command, "--config", "recipe.yaml"], cwd=folder, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
