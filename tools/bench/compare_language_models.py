"""Prints what part-opt makes of SmolLM2's plain export, beside export_llm's file.

The folder keeps the export and the peer's file from one run to the next. Files run
in turns in ExecuTorch's Python binding, which has the kernels that the peer's needs.
part-opt must be on PATH.
"""

import argparse
import json
import math
import multiprocessing
import pydoc_data.topics
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from compare_quantizers import Row, run

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT, CHUNK, STEPS, NEW_TOKENS = 2048, 512, 8, 64
LICENCES = Path("/usr/share/common-licenses")
# The options of --language-model, and of --xnnpack-partition.
FILES = {
    "int4": ("", "quantize=int4"),
    "int4, cache=f16": ("cache=f16", "quantize=int4"),
    "int4, GPTQ": ("", "quantize=int4 calibration={samples}"),
    "float": ("", ""),
}
# The first position and the number of tokens of each call.
JOBS = {
    "prefill_128": [(0, 128)],
    "prefill_512": [(0, 512)],
    "decode_at_32": [(32 + i, 1) for i in range(STEPS)],
    "decode_at_1000": [(1000 + i, 1) for i in range(STEPS)],
}


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls it in a new process, as a child's peak memory starts at its parent's."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def float_model() -> Any:
    import torch
    from transformers import AutoModelForCausalLM

    torch.set_grad_enabled(False)
    return AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).eval()


def texts(licence: str, topic: str, count: int) -> Any:
    """Gives `count` calls' worth of tokens from each, in turns."""
    from transformers import AutoTokenizer

    both = (LICENCES / licence).read_text(), pydoc_data.topics.topics[topic]
    tokens = AutoTokenizer.from_pretrained(MODEL)(list(both))["input_ids"]
    calls = [np.reshape(x[: count * CHUNK], (count, CHUNK)) for x in tokens]
    return np.stack(calls, 1).reshape(-1, CHUNK)


def export(folder: Path) -> None:
    import torch
    from transformers.integrations import executorch

    model = float_model()
    model.generation_config.update(use_cache=True, cache_implementation="static")
    step = executorch.TorchExportableModuleWithStaticCache(model, 1, CONTEXT)
    n, places = torch.export.Dim("n", max=CHUNK), torch.arange(3)
    inputs = {"input_ids": places[None].clone(), "cache_position": places}
    shapes = {"input_ids": {1: n}, "cache_position": {0: n}}
    program = torch.export.export(step, (), inputs, dynamic_shapes=shapes, strict=True)
    tokens = texts("GPL-3", "specialnames", 6)
    positions = np.tile(np.arange(CHUNK), (len(tokens), 1))
    np.savez(folder / "samples.npz", input_0=tokens[:, None], input_1=positions)
    torch.export.save(program, folder / "model.pt2")


def start_runtime(threads: int) -> Any:
    from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401
    from executorch.extension.pybindings import portable_lib
    from executorch.kernels import quantized  # noqa: F401

    portable_lib._unsafe_reset_threadpool(threads)
    return portable_lib


def load(runtime: Any, path: Path) -> Callable[[Any, int], Any]:
    """The function takes tokens and their first position, and gives the last logits."""
    import torch

    module = runtime._load_for_executorch(str(path))
    takes_all = module.method_meta("forward").input_tensor_meta(1).sizes()[0] > 1

    def call(tokens: Any, start: int) -> Any:
        places = torch.arange(start, start + (len(tokens) if takes_all else 1))
        return module.forward((tokens[None], places), clone_outputs=False)[0]

    return call


def rates(paths: list[Path], threads: int, rounds: int) -> list[Row]:
    """Tokens a second, the median of the rounds. One thread is timed by its CPU."""
    import torch

    runtime = start_runtime(threads)
    clock = time.process_time if threads == 1 else time.perf_counter
    tokens = torch.randint(1000, (CHUNK,))
    files = [load(runtime, path) for path in paths]
    for call in files:
        call(tokens, 0)
        call(tokens, CHUNK)
    rows: list[Row] = [{} for _ in files]
    for job, calls in JOBS.items():
        seconds: list[list[float]] = [[] for _ in files]
        for _ in range(rounds * (5 if len(calls) > 1 else 1)):
            for call, own in zip(files, seconds, strict=True):
                before = clock()
                for start, count in calls:
                    call(tokens[:count], start)
                own.append(clock() - before)
        for row, own in zip(rows, seconds, strict=True):
            row[job] = round(sum(n for _, n in calls) / statistics.median(own), 1)
    return rows


def resident_mib(path: Path) -> Row:
    """What the process has grown by, after a first token and after a full cache."""
    import torch

    def now() -> int:
        return int(Path("/proc/self/statm").read_text().split()[1]) // 256

    runtime, tokens = start_runtime(1), torch.zeros(CHUNK, dtype=torch.long)
    before, call = now(), load(runtime, path)
    call(tokens[:1], 0)
    loaded = now() - before
    for start in range(0, CONTEXT, CHUNK):
        call(tokens, start)
    return {"loaded_mib": loaded, "with_full_cache_mib": now() - before}


def decode_limits() -> Row:
    """Tokens a second if one thread only read each weight, and the cache, once."""
    import torch

    torch.set_num_threads(1)
    model, block, seconds = float_model(), torch.ones(1 << 26), []
    for _ in range(15):
        before = time.process_time()
        block.sum()
        seconds.append(time.process_time() - before)
    bandwidth, config = block.nbytes / statistics.median(seconds), model.config
    layers = [x for x in model.modules() if isinstance(x, torch.nn.Linear)]
    weights = sum(x.weight.numel() for x in layers) * (1 / 2 + 2 / 32)
    row = 2 * config.num_hidden_layers * config.num_key_value_heads * config.head_dim
    return {"gb_a_second": round(bandwidth / 1e9, 1)} | {
        f"at_{place}_f{8 * width}": round(bandwidth / (weights + place * row * width))
        for place in (32, 1000)
        for width in (4, 2)
    }


def perplexity(path: Path | None) -> float:
    """On text that the samples do not hold, token by token. With no file, PyTorch's."""
    import torch

    calls = torch.tensor(texts("Apache-2.0", "compound", 3))
    if not path:
        return round(math.exp(float_model()(calls, labels=calls).loss), 2)
    call = load(start_runtime(1), path)
    losses = [
        -float(call(text[i : i + 1], i).flatten().log_softmax(0)[text[i + 1]])
        for text in calls
        for i in range(CHUNK - 1)
    ]
    return round(math.exp(statistics.mean(losses)), 2)


def greedy_text(path: Path) -> Row:
    """Whether the text runner, and a phone's settings, give PyTorch's tokens."""
    import torch
    from executorch.extension.llm.runner import GenerationConfig, TextLLMRunner
    from huggingface_hub import hf_hub_download
    from on_device import load as load_as_on_phone
    from transformers import AutoTokenizer

    model, tokenizer = float_model(), AutoTokenizer.from_pretrained(MODEL)
    prompts = [
        "Here is a long list of fruits:",
        tokenizer.decode(texts("GPL-3", "types", 2)[1::2].flatten()[:700]),
    ]
    settings = GenerationConfig(echo=False, max_new_tokens=NEW_TOKENS, temperature=0)
    row: Row = {}
    for prompt in prompts:
        given = tokenizer(prompt, return_tensors="pt").input_ids
        length = given.shape[1]
        text = model.generate(given, max_new_tokens=NEW_TOKENS, do_sample=False)
        wanted, got = text[0, length:].tolist(), []
        pieces: list[str] = []
        runner = TextLLMRunner(str(path), hf_hub_download(MODEL, "tokenizer.json"))
        runner.generate(prompt, settings, pieces.append)
        places = torch.arange(length + len(wanted) - 1)
        with load_as_on_phone([str(path)])[0] as program:
            for part in *places[:length].split(CHUNK), *places[length:].split(1):
                got.append(int(program.run(text[:, part], part)[0].argmax()))
        row[f"prompt_of_{length}"] = {
            "tokens": len(wanted),
            "runner": "".join(pieces) == tokenizer.decode(wanted),
            "phone": got[-len(wanted) :] == wanted,
        }
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=9)
    given = parser.parse_args()
    folder = given.folder
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "model.pt2").exists():
        apart(export, folder)
    paths, record = {"export_llm": folder / "peer.pte"}, folder / "peer.json"
    if not record.exists():
        peer = Path(__file__).with_name("peer_export_llm.py")
        cost = run(sys.executable, peer, MODEL, paths["export_llm"], CONTEXT, CHUNK)
        record.write_text(json.dumps(cost))
    rows = {"export_llm": json.loads(record.read_text())}
    for name, (fitting, quantizing) in FILES.items():
        paths[name] = folder / f"{len(paths)}.pte"
        options = quantizing.format(samples=f"{{{folder / 'samples.npz'}}}")
        flags = (
            f"--language-model=eos-ids=2 {fitting}",
            f"--xnnpack-partition={options}",
        )
        rows[name] = run("part-opt", folder / "model.pt2", *flags, "-o", paths[name])
    rows.pop("float")
    print("float", apart(greedy_text, paths.pop("float")), apart(perplexity, None))
    for name, path in paths.items():
        rows[name] |= apart(resident_mib, path) | {
            "file_mb": round(path.stat().st_size / 1e6, 1),
            "perplexity": apart(perplexity, path),
        }
        print(name, rows[name], flush=True)
    paths.pop("int4, GPTQ")  # it runs as the file without samples does
    for threads in 1, 2:
        found = apart(rates, list(paths.values()), threads, given.rounds)
        for name, row in zip(paths, found, strict=True):
            print(f"{name}, threads={threads}", row, flush=True)
    print("limits of one thread", apart(decode_limits))


if __name__ == "__main__":
    main()
