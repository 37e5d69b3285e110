"""Fine-tune a classifier while EDA rewrites a fresh half of the training rows on each epoch.

    python recipes/train_with_callback.py recipes/reviews.csv

The file is CSV, JSON Lines or Parquet, with the columns "text" and "label". The model is downloaded by name.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from datasets import ClassLabel, load_dataset
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
    set_seed,
)

from hf_augment import EDA, AugmentCallback, train_test_split

LOADERS = {".csv": "csv", ".json": "json", ".jsonl": "json", ".parquet": "parquet"}


def accuracy(predictions: Any) -> dict[str, float]:
    return {"accuracy": float((predictions.predictions.argmax(-1) == predictions.label_ids).mean())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="google/bert_uncased_L-2_H-128_A-2")
    parser.add_argument("--epochs", type=int, default=3)
    options = parser.parse_args()
    if options.file.suffix not in LOADERS:
        parser.error(f"the file's name must end in one of {', '.join(LOADERS)}")

    data = load_dataset(LOADERS[options.file.suffix], data_files=str(options.file), split="train")
    if not isinstance(data.features["label"], ClassLabel):
        data = data.class_encode_column("label")
    splits = train_test_split(data)

    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForSequenceClassification.from_pretrained(
        options.model, num_labels=data.features["label"].num_classes
    )

    def tokenize(rows: dict[str, list[Any]]) -> Any:
        return tokenizer(rows["text"], truncation=True, max_length=128)

    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder,
            num_train_epochs=options.epochs,
            per_device_train_batch_size=32,
            learning_rate=3e-4,
            eval_strategy="epoch",
            save_strategy="no",
        )
        train = splits["train"].map(tokenize, batched=True)
        Trainer(
            model,
            arguments,
            train_dataset=train,
            eval_dataset=splits["test"].map(tokenize, batched=True),
            processing_class=tokenizer,
            compute_metrics=accuracy,
            callbacks=[AugmentCallback(EDA(), dataset=train)],
        ).train()


if __name__ == "__main__":
    main()
