# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root
"""The page on language models works, with a smaller model, and gives PyTorch's tokens."""

import sys
from pathlib import Path

import manual
import torch
from device import Device
from executorch.extension.llm.runner import GenerationConfig, TextLLMRunner
from part import opt
from transformers import AutoTokenizer, WhisperFeatureExtractor

page = Path(sys.argv[1], "docs/language-models.md").read_text()
code = "".join(block for _, _, block in manual.BLOCK.findall(page))
for old, new in [
    ("HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"),
    ("2048", "256"),
    ("max=512", "max=16"),
]:
    assert old in code, old
    code = code.replace(old, new)
exec(code, made := {})
torch.set_grad_enabled(False)

# In floats, from a prompt that takes three calls.
opt("model.pt2", made["fit"], "--xnnpack-partition", "-o", "float.pte")
tokenizer = AutoTokenizer.from_pretrained(made["name"])
prompt = "A compiler reads a program and writes another one. " * 4 + "The first step is"
given = tokenizer(prompt, return_tensors="pt").input_ids
assert 32 < given.shape[1] < 48
model = made["model"].from_pretrained(made["name"])
wanted = model.generate(given, max_new_tokens=16, do_sample=False)[0, given.shape[1] :]
pieces = []
TextLLMRunner(
    "float.pte", made["hf_hub_download"](made["name"], "tokenizer.json")
).generate(
    prompt,
    GenerationConfig(echo=False, max_new_tokens=16, temperature=0),
    pieces.append,
)
assert "".join(pieces) == tokenizer.decode(wanted), pieces

# The speech runner's calls. The sound is a siren, which any words will do for.
times = torch.arange(48000) / 16000
sound = torch.sin(3000 * times + 400 * torch.sin(5 * times)).numpy()
features = WhisperFeatureExtractor()(sound, sampling_rate=16000, return_tensors="pt")
whisper = made["whisper"]
text = [whisper.config.decoder_start_token_id]
with Device().load("whisper.pte") as program:
    [encoded] = program.run(features.input_features, method="encoder")
    for place in torch.arange(16).split(1):
        token = torch.tensor([text[-1:]])
        [logits] = program.run(token, encoded, place, method="text_decoder")
        text.append(int(logits.argmax()))
logits = whisper(
    **features, decoder_input_ids=torch.tensor([text[:-1]]), use_cache=False
).logits
assert logits[0].argmax(1).tolist() == text[1:] and len(set(text)) > 4, text
