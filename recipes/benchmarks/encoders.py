"""Time `AttentionEDA` against a plain forward pass, and `ContextualWords` against nlpaug.

    python recipes/benchmarks/encoders.py --data FOLDER --peer-python PYTHON

FOLDER holds sst2/test.jsonl and imdb/test.jsonl, each with a "text" field. PYTHON belongs to an environment
with nlpaug, torch and transformers==4.46.3, since nlpaug does not run on transformers 5.

All sides use the same float32 weights on all cores, after a warm-up, and no cache has seen a timed row.
The plain pass only scores, and reads no more than 512 tokens of a text. nlpaug keeps its default batch size
and its cap of 10 words a text. It rounds a share up and counts punctuation and word pieces, so in the rows
marked "words" its share is lowered until it masks no more words than we change.
It is called on the list of texts, as `datasets` cannot be installed beside so old a transformers.
"""

import argparse
import difflib
import json
import math
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from typing import Any

import torch
import transformers

K, PLAIN_BATCH, PEER_CAP = 3, 32, 10
# Sized so that the whole run takes about four minutes on two cores.
ATTENTION_ROWS = {"sst2": 512, "imdb": 32}
# By the texts, the share of words (0.1 is our default, and 0.3 nlpaug's), and what both sides have equal.
MASKED_ROWS = {
    ("sst2", 0.1, "setting"): 96,
    ("sst2", 0.1, "words"): 256,
    ("sst2", 0.3, "words"): 64,
    ("imdb", 0.1, "setting"): 4,
}
WARM_UP = ["The kettle is warm now.", "So is this small room."]


class PlainAttention:
    """The attention that each token receives."""

    def __init__(self, name: str) -> None:
        self.model = transformers.AutoModel.from_pretrained(name, attn_implementation="eager").float()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def __call__(self, rows: Any) -> dict[str, Any]:
        found: dict[str, Any] = {"scores": [], "offsets": []}
        for at in range(0, len(rows["text"]), PLAIN_BATCH):
            inputs = self.tokenizer(
                rows["text"][at : at + PLAIN_BATCH],
                padding=True,
                truncation=True,
                max_length=512,
                return_offsets_mapping=True,
                return_special_tokens_mask=True,
                return_tensors="pt",
            )
            found["offsets"] += inputs.pop("offset_mapping").tolist()
            is_text = 1.0 - inputs.pop("special_tokens_mask")[:, None]
            with torch.inference_mode():
                layers = self.model(**inputs, output_attentions=True).attentions
                found["scores"] += (is_text @ sum(layer.mean(1) for layer in layers))[:, 0].tolist()
        return found


def timed_map(function: Any, texts: list[str]) -> tuple[float, Any]:
    import datasets

    datasets.disable_progress_bars()
    rows = datasets.Dataset.from_dict({"text": texts})
    start = time.perf_counter()
    # Left to `map`, hashing the peer's weights would count against the peer.
    mapped = rows.map(function, batched=True, new_fingerprint="timed")
    return len(texts) / (time.perf_counter() - start), mapped


def same_words(ours: Any, plain: Any) -> float:
    """The share of the plain pass's best editable words that are among ours too."""
    from hf_augment.methods.attention_eda import best
    from hf_augment.text.texts import Texts

    shared = total = 0
    for row in plain:
        texts = Texts.of([row["text"]])
        words = ours.protection.words(texts)
        starts, ends = (texts.character_positions(words.rows, at) for at in (words.starts, words.ends))
        scores = sum(
            score * ((starts < end) & (ends > start))
            for (start, end), score in zip(row["offsets"], row["scores"], strict=True)
        )
        theirs = best(words, words.editable(), scores, K)
        shared += (theirs & best(words, words.editable(), ours.word_scores(texts), K)).sum()
        total += theirs.sum()
    return shared / total


def attention_table(model: str, jobs: dict[str, list[str]]) -> None:
    from hf_augment.methods.attention_eda import AttentionEDA

    ours, peer = AttentionEDA(model, k=K), PlainAttention(model)
    for function in (ours, peer):
        timed_map(function, [f"{text} {number}" for number in range(16) for text in WARM_UP])
    print("| Texts | Rows | Plain pass, rows/s | AttentionEDA, rows/s | Ratio | Same words |")
    print("| --- | --- | --- | --- | --- | --- |")
    for data, texts in jobs.items():
        our_rate, _ = timed_map(ours, texts)
        peer_rate, plain = timed_map(peer, texts)
        print(
            f"| {data} | {len(texts)} | {peer_rate:.3g} | {our_rate:.3g} | {our_rate / peer_rate:.1f}x "
            f"| {same_words(ours, plain):.1%} |",
            flush=True,
        )


def masked_table(model: str, jobs: dict[tuple[str, float, str], list[str]], peer_python: str) -> None:
    from hf_augment.methods.contextual_words import ContextualWords
    from hf_augment.models.loading import Checkpoint

    print(
        "| Texts | Share | Equal | Rows | nlpaug, words a row | Ours, words a row | nlpaug, rows/s "
        "| ContextualWords, rows/s | Ratio |\n| --- | --- | --- | --- | --- | --- | --- | --- | --- |"
    )
    for (data, share, equal), texts in jobs.items():
        ours = ContextualWords(model, share)
        timed_map(ours, WARM_UP)
        our_rate, mapped = timed_map(ours, texts)
        changed = sum(map(changed_words, texts, mapped["text"]))
        job = {"folder": str(Checkpoint(model).folder), "texts": texts, "share": share}
        job |= {"words": changed if equal == "words" else math.inf, "threads": torch.get_num_threads()}
        command = [peer_python, __file__, "--as-peer"]
        answer = subprocess.run(command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True)
        peer_rate, masked = json.loads(answer.stdout.splitlines()[-1])
        print(
            f"| {data} | {share} | {equal} | {len(texts)} | {masked / len(texts):.1f} "
            f"| {changed / len(texts):.1f} | {peer_rate:.3g} | {our_rate:.3g} "
            f"| {our_rate / peer_rate:.1f}x |",
            flush=True,
        )


def changed_words(old: str, new: str) -> int:
    matcher = difflib.SequenceMatcher(None, old.split(), new.split(), autojunk=False)
    return len(old.split()) - sum(block.size for block in matcher.get_matching_blocks())


def run_nlpaug(folder: str, texts: list[str], share: float, words: float, threads: int) -> tuple[float, int]:
    """Its rows a second, and the number of words that it masked."""
    from nlpaug.augmenter.word import ContextualWordEmbsAug

    torch.set_num_threads(threads)
    kind = "roberta" if "roberta" in transformers.AutoConfig.from_pretrained(folder).model_type else "bert"
    peer = ContextualWordEmbsAug(folder, model_type=kind, aug_p=share, aug_max=PEER_CAP)
    sizes = [len(peer.model.tokenizer.tokenize(text)) for text in texts]
    while sum(min(PEER_CAP, math.ceil(peer.aug_p * size)) for size in sizes) > max(words, len(texts)):
        peer.aug_p *= 0.99
    peer.augment(WARM_UP)
    masked: list[int] = []
    peer.model.model.register_forward_hook(lambda _, __, output: masked.append(len(output[0])))
    start = time.perf_counter()
    peer.augment(texts)
    return len(texts) / (time.perf_counter() - start), sum(masked)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--peer-python", help="without it, ContextualWords is left out")
    parser.add_argument("--model", default="google-bert/bert-base-uncased")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the numbers of rows")
    options = parser.parse_args()

    def first_rows(data: str, count: int) -> list[str]:
        with (options.data / data / "test.jsonl").open(encoding="utf-8") as lines:
            return [json.loads(line)["text"] for line in islice(lines, math.ceil(count * options.scale))]

    transformers.logging.disable_progress_bar()
    print(f"{options.model}, {torch.get_num_threads()} threads.\n")
    attention_table(options.model, {data: first_rows(data, count) for data, count in ATTENTION_ROWS.items()})
    if options.peer_python:
        print()
        jobs = {job: first_rows(job[0], count) for job, count in MASKED_ROWS.items()}
        masked_table(options.model, jobs, options.peer_python)


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    if sys.argv[1:] == ["--as-peer"]:
        print(json.dumps(run_nlpaug(**json.load(sys.stdin))))
    else:
        main()
