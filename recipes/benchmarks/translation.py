"""Time back-translation through `Dataset.map` against a plain transformers `generate` loop.

    python recipes/benchmarks/translation.py --data FOLDER

FOLDER holds sst2/test.jsonl and imdb/test.jsonl, each with a "text" field.

Both sides translate English to German and back with the same weights, beam width, length limit and sentences,
on all cores, after a warm-up. No row is timed twice, so no cache has seen it. The Marian model has the size
of opus-mt-en-de and random weights, with one layer wired to copy its input. That forces the output's length;
it also makes Marian's chrF a check of the plumbing only, and no measure of what int8 costs.

To save time the loop gets only the first of our rows; its rate does not depend on how many batches follow.
Ours rises with the number of rows, up to `map`'s 1,000 at a time, as more sentences share a length.
"""

import argparse
import json
import logging
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import datasets
import huggingface_hub
import model_peers
import torch
import transformers
from nltk.translate.chrf_score import corpus_chrf

from hf_augment.methods.translation import BackTranslation
from hf_augment.methods.translation.memo import translate_once
from hf_augment.methods.translation.route import resolve
from hf_augment.models.cache import clear_cache
from hf_augment.models.translation.protocol import Decoding
from hf_augment.text.sentences import sentence_spans

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests import tiny_models

T5, MARIAN = "flan-t5-base", "marian"
HOPS = [("en", "de"), ("de", "en")]
T5_PROMPTS = ["translate English to German: ", "translate German to English: "]
MARIAN_VOCABULARY = 58_101
PEER_BATCH = 32
# The loop needs minutes for one of the longer reviews.
MAX_CHARACTERS = 700
# Our rows and the loop's for (model, texts, way), sized for about ten minutes in all on two cores.
ROWS = {
    (T5, "sst2", "batched"): (256, 32),
    (T5, "imdb", "batched"): (16, 2),
    (T5, "sst2", "unbatched, shuffled"): (128, 6),
    (T5, "imdb", "unbatched, shuffled"): (16, 1),
    (MARIAN, "sst2", "batched"): (320, 32),
    (MARIAN, "imdb", "batched"): (32, 4),
    (MARIAN, "sst2", "unbatched, shuffled"): (320, 12),
    (MARIAN, "imdb", "unbatched, shuffled"): (32, 2),
    (MARIAN, "sst2", "unbatched stream"): (12, 12),
    (MARIAN, "imdb", "unbatched stream"): (2, 2),
}


class GenerateLoop:
    """The peer. It too splits texts into sentences, since these models drop the rest of a longer input."""

    def __init__(self, sources: list[Any], prompts: list[str], num_beams: int, device: str = "cpu") -> None:
        head = transformers.AutoModelForSeq2SeqLM
        models = {source: model_peers.loaded(head, source, device) for source in set(sources)}
        self.hops = [(models[one], transformers.AutoTokenizer.from_pretrained(one)) for one in sources]
        self.prompts, self.num_beams = prompts, num_beams

    def __call__(self, rows: Any) -> dict[str, Any]:
        def translate(texts: list[str], model: Any, tokenizer: Any, prompt: str) -> Iterator[str]:
            for at in range(0, len(texts), PEER_BATCH):
                batch = texts[at : at + PEER_BATCH]
                inputs = tokenizer([prompt + text for text in batch], padding=True, return_tensors="pt")
                limit = 2 * max(map(len, tokenizer(batch, add_special_tokens=False).input_ids)) + 12
                with torch.inference_mode():
                    ids = model.generate(
                        **inputs.to(model.device),
                        num_beams=self.num_beams,
                        early_stopping=self.num_beams > 1,
                        max_new_tokens=min(limit, 511),
                    )
                yield from tokenizer.batch_decode(ids, skip_special_tokens=True)

        def round_trip(texts: list[str]) -> list[str]:
            for hop, prompt in zip(self.hops, self.prompts, strict=True):
                texts = list(translate(texts, *hop, prompt))
            return texts

        if isinstance(rows["text"], str):
            return {"text": by_sentence([rows["text"]], round_trip)[0]}
        return {"text": by_sentence(rows["text"], round_trip)}


def by_sentence(texts: list[str], translate: Callable[[list[str]], list[str]]) -> list[str]:
    lines = [text.replace("<br />", "\n") for text in texts]
    rows = [[text[start:end] for start, end in sentence_spans(text, max_length=400)] for text in lines]
    translated = iter(translate([sentence for row in rows for sentence in row]))
    return [" ".join(islice(translated, len(row))) for row in rows]


def best_round_trips(texts: list[str], translator: Any, num_beams: int) -> list[str]:
    """Our back end's first hypotheses, before guards and draws: like for like with the peer's."""

    def round_trip(sentences: list[str]) -> list[str]:
        for hop in resolve(["en", "de", "en"], translator, Decoding(num_beams)).translators:
            found = translate_once(hop, sentences)
            sentences = [next(iter(found[sentence]), "") for sentence in sentences]
        return sentences

    return by_sentence(texts, round_trip)


def build_marian(folder: Path, texts: list[str]) -> list[Path]:
    pieces = tiny_models.train_pieces(texts, 16_000, max_sentence_length=20_000)
    folders = [folder / f"{source}-{target}" for source, target in HOPS]
    for seed, place in enumerate(folders):
        tiny_models.marian_tokenizer(place, pieces, size=MARIAN_VOCABULARY)
        model = tiny_models.copying_marian(MARIAN_VOCABULARY, tiny_models.FULL_SIZE, {}, seed=seed)
        model.save_pretrained(place)
    return folders


def timed_map(function: Any, texts: list[str], way: str) -> tuple[float, list[str]]:
    rows = datasets.Dataset.from_dict({"text": texts})
    if "shuffled" in way:
        rows = datasets.Dataset.from_dict({"text": texts[::-1]}).select(range(len(texts))[::-1])
    start = time.perf_counter()
    if "stream" in way:
        mapped = {"text": [row["text"] for row in rows.to_iterable_dataset().map(function)]}
    else:  # Left to `map`, hashing the peer's weights would count against the peer.
        mapped = rows.map(function, batched=way == "batched", new_fingerprint="timed")
    return sum(map(len, texts)) / (time.perf_counter() - start), list(mapped["text"])


def chrf(references: list[str], texts: list[str]) -> float:
    return 100 * corpus_chrf(references, texts, beta=2.0)


def measure(name: str, texts: dict[str, list[str]], folder: Path, options: argparse.Namespace) -> None:
    sources: list[Any] = ["google/flan-t5-base"] * 2
    if name == MARIAN:
        sources = build_marian(folder, [text for several in texts.values() for text in several])
    translator = dict(zip(HOPS, sources, strict=True))
    ours = BackTranslation("de", translator=translator, num_beams=options.num_beams)
    peer = GenerateLoop(sources, T5_PROMPTS if name == T5 else ["", ""], options.num_beams)
    for function in (ours, peer):
        timed_map(function, ["It is warm.", "So is this."], "batched")
        timed_map(function, ["Now it is ready."], "unbatched")
    unseen = {
        data: (text for text in several if len(text) <= MAX_CHARACTERS) for data, several in texts.items()
    }
    for (model, data, way), counts in ROWS.items():
        if model != name:
            continue
        our_count, peer_count = (max(1, round(count * options.scale)) for count in counts)
        rows = list(islice(unseen[data], our_count))
        our_rate, our_texts = timed_map(ours, rows, way)
        peer_rate, peer_texts = timed_map(peer, rows[:peer_count], way)
        best = best_round_trips(rows[:peer_count], translator, options.num_beams)
        print(
            f"| {name} | {data} | {way} | {len(peer_texts)}, {len(rows)} "
            f"| {peer_rate:.0f} | {our_rate:.0f} | {our_rate / peer_rate:.1f}x "
            f"| {chrf(peer_texts, best):.0f} | {chrf(peer_texts, our_texts[:peer_count]):.0f} |",
            flush=True,
        )
    clear_cache()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--models", nargs="+", choices=[T5, MARIAN], default=[T5, MARIAN])
    parser.add_argument("--num-beams", type=int, default=Decoding.num_beams)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the numbers of rows")
    options = parser.parse_args()
    texts = {}
    for data in ("sst2", "imdb"):
        with (options.data / data / "test.jsonl").open(encoding="utf-8") as lines:
            texts[data] = [json.loads(line)["text"] for line in lines]
    datasets.disable_progress_bars()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("hf_augment").setLevel(logging.ERROR)
    print(f"Beam width {options.num_beams}, {torch.get_num_threads()} threads.")
    print("Rates are in characters a second, and chrF is against the loop's output.\n")
    print("| Model | Texts | map | Rows (loop, ours) | Loop | Ours | Ratio | chrF, best | chrF, output |")
    print("| --- | --- | --- | --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        # The conversions of throw-away models do not belong in the user's cache.
        huggingface_hub.constants.HF_ASSETS_CACHE = folder
        for name in options.models:
            measure(name, texts, Path(folder), options)


if __name__ == "__main__":
    main()
