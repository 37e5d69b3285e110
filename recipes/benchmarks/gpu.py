"""Run the methods that have a model on a GPU: their speed, and how far they agree with the CPU.

    python recipes/benchmarks/gpu.py --data FOLDER [--random] [NAME ...]

FOLDER holds sst2/train.jsonl. A method is fitted once, on the GPU, and then applied through a batched `map`
on each device. The CPU gets the first of the GPU's rows, so the two also form different batches. The peer is
a transformers loop on the GPU, in float16. Each side is warmed up on other rows, and no cache has seen a
timed one. Texts agree if they are equal, and numbers are given by their largest gap.

With --random, the models' folders need only a configuration and a tokenizer. Their weights are random, but
the language model is trained here for a few seconds, so that it ends its lines. Random weights have many
near ties, so check agreement with trained ones.
"""

import argparse
import logging
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import datasets
import model_peers
import numpy as np
import torch
import transformers
import translation
from transformers import AutoModel, AutoModelForCausalLM, AutoModelForMaskedLM

import hf_augment
from hf_augment import quality
from hf_augment.models.cache import clear_cache
from hf_augment.models.causal_lm import DEFAULT_LM
from hf_augment.models.embedder import ENGLISH_EMBEDDER
from hf_augment.models.encoder import DEFAULT_ENCODER

FIT_ROWS, WARM_UP_ROWS, ROWS, FEW_ROWS = 400, 1000, 4000, 128
# A loop that writes gets fewer rows. Its rate does not depend on how many batches follow.
WRITERS = ("BackTranslation", "LMGenerator")
LM_STEPS = 150


def subjects(options: argparse.Namespace, marian: list[Path], pool: list[str]) -> dict[str, Any]:
    """By name, a method's settings and what builds its peer."""
    encoder, embedder, lm, device = options.encoder, options.embedder, options.lm, options.device

    def one_pass(name: str, head: Any) -> Callable[[], Any]:
        return lambda: model_peers.one_pass(name, head, device)

    def generate() -> model_peers.Peer:
        loop = translation.GenerateLoop(marian, ["", ""], 4, device)
        return lambda texts: loop({"text": texts})

    translator = dict(zip(translation.HOPS, marian, strict=True))
    return {
        "AttentionEDA": ({"model": encoder}, one_pass(encoder, AutoModel)),
        "ContextualWords": ({"model": encoder}, one_pass(encoder, AutoModelForMaskedLM)),
        "CBERT": ({"model": encoder}, one_pass(encoder, AutoModelForMaskedLM)),
        "BackTranslation": ({"pivot": "de", "translator": translator, "backend": "transformers"}, generate),
        "LMGenerator": (
            {"model": lm, "check_class": False, "tries": 1, "int8": False},
            lambda: model_peers.writer(lm, device),
        ),
        "PoolRetriever": ({"pool": pool, "teacher": embedder}, None),
        "VAESep": ({}, None),
        "NES": ({"model": embedder}, one_pass(embedder, AutoModel)),
        "Fluency": ({"model": lm}, one_pass(lm, AutoModelForCausalLM)),
        "Similarity": ({"model": embedder}, one_pass(embedder, AutoModel)),
    }


def applied(method: Any, rows: datasets.Dataset) -> list[Any]:
    texts = list(rows["text"])
    if isinstance(method, quality.Measure):
        scores = method.compute(predictions=texts, references=[rows[0]["text"]] * len(texts))
        return scores[f"{method.key}_scores"]
    if isinstance(method, hf_augment.NES):
        return list(method.vary(method.encode(texts), np.arange(len(texts)), np.arange(len(texts))))
    return list(rows.map(method, batched=True)["text"])


def timed(run: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = run(*arguments)
    return time.perf_counter() - start, answer


def agreement(name: str, found: list[Any], expected: list[Any]) -> str:
    if isinstance(expected[0], str):
        return f"{np.mean([one == other for one, other in zip(found, expected, strict=True)]):.1%} equal"
    if name == "Fluency":
        return f"within {np.abs(np.divide(found, expected) - 1).max():.2%}"
    return f"within {np.abs(np.subtract(found, expected)).max():.1g}"


def line(name: str, settings: dict[str, Any], peer: Any, data: datasets.Dataset, device: str) -> str:
    training, warm_up = data.take(FIT_ROWS), data.select(range(FIT_ROWS, FIT_ROWS + WARM_UP_ROWS))
    rows, fit_time = data.skip(FIT_ROWS + WARM_UP_ROWS).take(ROWS).flatten_indices(), ""
    if hasattr(quality, name):
        on_gpu, on_cpu = (getattr(quality, name)(**settings, device=each) for each in (device, "cpu"))
    else:
        on_gpu = getattr(hf_augment, name)(**settings, device=device)
        if on_gpu.needs_fit:
            fit_time = f"{timed(on_gpu.fit, training)[0]:.1f} s"
        on_cpu = on_gpu.with_settings(device="cpu")
    applied(on_gpu, warm_up), applied(on_cpu, warm_up.take(8))
    gpu_time, found = timed(applied, on_gpu, rows)
    cpu_time, expected = timed(applied, on_cpu, rows.take(FEW_ROWS))
    rate, against = len(rows) / gpu_time, "| "
    if peer:
        loop, count = peer(), FEW_ROWS if name in WRITERS else ROWS
        loop(warm_up["text"][:count])
        peer_rate = count / timed(loop, rows["text"][:count])[0]
        against = f"{peer_rate:,.0f} | {rate / peer_rate:.1f}x "
    changed = isinstance(found[0], str) and np.mean(np.array(found) != np.array(rows["text"]))
    return (
        f"| `{name}` | {fit_time} | {FEW_ROWS / cpu_time:,.0f} | {rate:,.0f} | {against}"
        f"| {agreement(name, found[:FEW_ROWS], expected)} | {f'{changed:.0%}' if changed else ''} |"
    )


def randomised(name: str, head: Any, folder: Path, texts: list[str], device: str) -> str:
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = head.from_config(transformers.AutoConfig.from_pretrained(name), dtype=torch.float32)
    if head is AutoModelForCausalLM:
        ids = torch.tensor(tokenizer("\n".join(texts)).input_ids, device=device)
        optimiser = torch.optim.Adam(model.to(device).parameters(), 3e-4)
        for _ in range(LM_STEPS):
            batch = ids[torch.randint(len(ids) - 256, (16, 1)) + torch.arange(256)]
            model(batch, labels=batch).loss.backward()
            optimiser.step(), optimiser.zero_grad()
    model.save_pretrained(folder), tokenizer.save_pretrained(folder)
    return str(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="by default, every method")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--embedder", default=ENGLISH_EMBEDDER)
    parser.add_argument("--lm", default=DEFAULT_LM)
    parser.add_argument("--random", action="store_true")
    options = parser.parse_args()
    datasets.disable_progress_bars()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("hf_augment").setLevel(logging.ERROR)
    data = datasets.Dataset.from_json(str(options.data / "sst2" / "train.jsonl"), keep_in_memory=True)
    data = datasets.Dataset.from_dict(data.shuffle(seed=0)[:])
    texts = list(data["text"])
    print("| Method | Fit | CPU, rows/s | GPU, rows/s | Peer | Ratio | Against the CPU | Rows changed |")
    print("| --- " * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        heads = {"encoder": AutoModelForMaskedLM, "embedder": AutoModel, "lm": AutoModelForCausalLM}
        for role, head in heads.items() if options.random else ():
            made = randomised(getattr(options, role), head, Path(folder, role), texts, options.device)
            setattr(options, role, made)
        is_translated = "BackTranslation" in options.names or not options.names
        marian = translation.build_marian(Path(folder), texts) if is_translated else [Path(), Path()]
        known = subjects(options, marian, texts[FIT_ROWS + WARM_UP_ROWS + ROWS :])
        for name in options.names or known:
            print(line(name, *known[name], data, options.device), flush=True)
            clear_cache()


if __name__ == "__main__":
    main()
