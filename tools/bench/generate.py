"""Greedy text from steps of SmolLM2, on one thread: generate.py FILE.pte...

Prints JSON: for each program, how many of PyTorch's tokens it gives before the
first other one, its tokens a second, and the error of its logits on PyTorch's text.
PyTorch's model is the one in floats.
"""

import json
import sys
from typing import Any

import torch
from export_model import LANGUAGE_MODEL
from on_device import load
from transformers import AutoModelForCausalLM, AutoTokenizer

PROMPT, COUNT = "The three most useful things to know about a compiler are", 32


def follow(path: str, text: list[int], logits: torch.Tensor) -> dict[str, Any]:
    """While its choices are PyTorch's, being fed PyTorch's text is generating."""
    [program] = load([path])
    steps, seconds = [], []
    for place, token in enumerate(text[:-1]):
        [*_, step] = program.run(torch.tensor([[token]]), torch.tensor([place]))
        seconds.append(program.seconds)
        steps.append(step.flatten())
    got = torch.stack(steps[-COUNT:])
    agrees = got.argmax(1) == torch.tensor(text[-COUNT:])
    return {
        "same": int(agrees.cumprod(0).sum()),
        "rate": 1 / sorted(seconds)[len(seconds) // 2],
        "error": float((got - logits).norm() / logits.norm()),
    }


def main() -> None:
    torch.set_grad_enabled(False)
    model = AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL, dtype=torch.float32)
    prompt = AutoTokenizer.from_pretrained(LANGUAGE_MODEL)(PROMPT, return_tensors="pt")
    text = model.generate(
        **prompt, max_new_tokens=COUNT, do_sample=False, eos_token_id=None
    )
    logits = model(text[:, :-1]).logits[0, -COUNT:]
    print(json.dumps([follow(path, text[0].tolist(), logits) for path in sys.argv[1:]]))


if __name__ == "__main__":
    main()
