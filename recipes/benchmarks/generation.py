"""LMGenerator's tokens a second against a batched `generate` loop, on the same prompts.

    python recipes/benchmarks/generation.py --data FOLDER [--model NAME]

FOLDER holds NAME/train.jsonl. Only finished texts count. The loop too stops a row at its line's end.
"""

import argparse
import time
from pathlib import Path

import datasets
import transformers

from hf_augment import LMGenerator
from hf_augment.methods.auto.augmenter import SMALL_WRITER
from hf_augment.methods.lm_generator.prompts import from_examples

BATCH = 32

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default=SMALL_WRITER)
    parser.add_argument("--set", default="smsspam")
    options = parser.parse_args()
    datasets.disable_progress_bars()
    frame = datasets.Dataset.from_json(str(options.data / options.set / "train.jsonl")).to_pandas()
    generator = LMGenerator(options.model, check_class=False, tries=1)
    generator.fit(datasets.Dataset.from_pandas(frame.groupby("label").head(10), preserve_index=False))
    tokenizer = transformers.AutoTokenizer.from_pretrained(options.model, padding_side="left")
    tokenizer.pad_token = tokenizer.eos_token
    model = transformers.AutoModelForCausalLM.from_pretrained(options.model, dtype="float32")
    ends = [token for token in range(len(tokenizer)) if "\n" in tokenizer.decode([token])] + [
        tokenizer.eos_token_id
    ]

    sets = [
        from_examples(topic, own).shared
        for topic, several in zip(generator.topics_, generator.examples_, strict=True)
        for own in several
    ]
    inputs = tokenizer([sets[at % len(sets)] for at in range(BATCH)], return_tensors="pt", padding=True)
    sampling = {"do_sample": True, "temperature": generator.temperature, "top_k": generator.top_k}
    started = time.perf_counter()
    written = model.generate(**inputs, **sampling, max_new_tokens=generator.length_, eos_token_id=ends)
    seconds = time.perf_counter() - started
    rows = written[:, inputs.input_ids.shape[1] :].tolist()
    plain = sum(next((at for at, token in enumerate(row) if token in ends), 0) for row in rows) / seconds
    print(f"generate, batches of {BATCH}: {plain:.0f} tokens/s")

    for int8, count in [(True, BATCH), (True, 8 * BATCH), (False, 4 * BATCH)]:
        ours = generator.with_settings(int8=int8, seed=count)
        data = datasets.Dataset.from_pandas(
            frame.groupby("label").tail(count // len(generator.classes_)), preserve_index=False
        )
        ours.at(copy=1)(data[0])
        started = time.perf_counter()
        new = set(data.map(ours, batched=True)["text"]) - set(data["text"])
        rate = sum(map(len, tokenizer(list(new)).input_ids)) / (time.perf_counter() - started)
        print(f"LMGenerator, {len(data)} rows, int8={int8}: {rate:.0f} tokens/s, {rate / plain:.1f}x")
