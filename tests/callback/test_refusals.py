"""What cannot work fails before the model has had a batch, and says what to write."""

import pytest
import torch
import transformers
from datasets import Dataset, DatasetDict

from hf_augment import EDA, AugmentCallback
from tests.callback.harness import (
    SENTENCE,
    TEXTS,
    TOKENIZER,
    Marking,
    Run,
    bert,
    byte_tokenizer,
    eda,
    raw,
    tokenised,
    tokenize,
)
from tests.samples import GERMAN


def assert_refused(run, message, error=ValueError):
    with pytest.raises(error, match=message):
        run.train()
    assert not any(run.epochs)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"augmenter": EDA}, TypeError, r"EDA\(\)"),
        ({"share": 1.5}, ValueError, "share="),
        ({"clean_epochs": -1}, ValueError, "clean_epochs="),
        ({"dataset": DatasetDict(train=raw())}, TypeError, r"data\['train'\]"),
        ({"dataset": "reviews.csv"}, TypeError, "training split"),
        ({"dataset": raw().to_pandas()}, TypeError, "from_pandas"),
        ({"preprocess": TOKENIZER}, TypeError, "function that you gave to map"),
    ],
)
def test_bad_settings(settings, error, message):
    with pytest.raises(error, match=message):
        AugmentCallback(**{"augmenter": eda(), **settings})


def test_text_that_is_gone_and_cannot_be_decoded():
    call = r"AugmentCallback\(Marking\(seed=3\), dataset=train_dataset\)"
    assert_refused(Run(tokenised(), AugmentCallback(Marking(seed=3))), call)
    tokenizer = byte_tokenizer()
    pairs = raw().map(lambda rows: tokenizer(rows["text"], rows["text"]), batched=True)
    assert_refused(Run(pairs, AugmentCallback(Marking(seed=3)), tokenizer=tokenizer), call)


@pytest.mark.parametrize(
    "template", ["Review: {}", "{0} Sentiment: {0}", "[INST] {}", "Rate this review. {}", "{} All in all"]
)
def test_a_template_is_not_decoded_as_text(template):
    tokenizer = byte_tokenizer()
    train = raw().map(lambda row: tokenizer(template.format(row["text"])))
    assert_refused(Run(train, AugmentCallback(Marking()), tokenizer=tokenizer), "template.*preprocess=")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dataset": raw().shuffle(seed=0)}, "same order"),
        ({"dataset": raw().shuffle(seed=0), "preprocess": tokenize}, "same order"),
        ({"dataset": raw(TEXTS[:5])}, "5 rows for the trainer's 24"),
        ({"dataset": raw().to_iterable_dataset()}, "a stream of rows"),
        ({"dataset": TEXTS}, "dict of columns"),
        ({"dataset": tokenised().remove_columns("text")}, "No column holds text"),
        ({"preprocess": lambda rows: tokenize(rows, truncation=True, max_length=12)}, "function that made"),
        ({"preprocess": lambda row: TOKENIZER(row["text"].lower())}, "batched=True"),
        ({"preprocess": lambda rows: TOKENIZER(rows["text"] * 2)}, "one row for each"),
        ({"preprocess": lambda rows: {"ids": tokenize(rows)["input_ids"]}}, "'input_ids'.* would go stale"),
        ({"clean_epochs": 2}, "none of the 2 epochs"),
        ({"augmenter": Marking(p=0)}, "changed nothing"),
        ({"augmenter": Marking(output_column="new"), "preprocess": tokenize}, r"not made from \['new'\]"),
    ],
)
def test_settings_that_do_not_fit_the_trainer(settings, message):
    callback = AugmentCallback(**{"augmenter": Marking(), "dataset": raw(), **settings})
    assert_refused(Run(tokenised(), callback), message)


def test_rows_that_were_made_in_another_way():
    train = raw().map(lambda row: TOKENIZER(f"{SENTENCE} {row['text']}"))
    assert_refused(Run(train, AugmentCallback(Marking(), dataset=train)), "preprocess=tokenize")


def test_no_tokenizer():
    train = tokenised(padding=True)
    assert_refused(Run(train, AugmentCallback(Marking(), dataset=train), tokenizer=None), "processing_class=")


def test_a_collator_that_reads_another_column():
    def collate(rows):
        return TOKENIZER([row["title"] for row in rows], padding=True, return_tensors="pt")

    train = raw().add_column("title", TEXTS)
    run = Run(train, AugmentCallback(Marking()), collator=collate, remove_unused_columns=False)
    assert_refused(run, "changed nothing")


def test_rows_of_new_lengths_for_a_collator_that_does_not_pad():
    callback = AugmentCallback(Marking(), dataset=raw(), preprocess=lambda rows: tokenize(rows, padding=True))
    run = Run(tokenised(padding=True), callback, collator=transformers.default_data_collator)
    assert_refused(run, "does not pad")


@pytest.mark.parametrize("preprocess", [None, tokenize, lambda rows: {**rows, **tokenize(rows)}])
@pytest.mark.parametrize(
    ("name", "derive", "kind"),
    [
        ("labels", lambda ids: ids, transformers.BertLMHeadModel),
        ("labels", lambda ids: ids[:5] + ids[-1:], transformers.BertLMHeadModel),
        ("labels", lambda ids: [token % 2 for token in ids], transformers.BertForTokenClassification),
        ("start_positions", lambda ids: len(ids) - 2, transformers.BertForQuestionAnswering),
    ],
)
def test_stale_labels(name, derive, kind, preprocess):
    train = tokenised().remove_columns("label").map(lambda row: {name: derive(row["input_ids"])})
    callback = AugmentCallback(Marking(), dataset=train, preprocess=preprocess)
    assert_refused(Run(train, callback, bert(kind)), rf"\['{name}'\] would go stale.*preprocess=")


def test_a_length_that_cannot_be_counted_again():
    train = tokenised().map(lambda row: {"length": len(row["text"])})
    run = Run(train, AugmentCallback(Marking()), remove_unused_columns=False, collator=lambda rows: {})
    assert_refused(run, r"\['length'\] would go stale")


def test_tags_need_preprocess():
    train = Dataset.from_dict(
        {"tokens": [["old", "boat"]], "tags": [["O", "O"]], "input_ids": [[2, 9, 8, 3]]}
    )
    assert_refused(Run(train, AugmentCallback(eda(tags="tags"), dataset=train)), "aligned again.*preprocess=")


def test_a_transform_whose_column_was_removed():
    assert_refused(Run(raw().with_transform(tokenize), AugmentCallback(Marking())), "reads the column 'text'")


def test_text_in_another_language():
    train = tokenised([f"{text} {n}" for n in range(7) for text in GERMAN])
    assert_refused(Run(train, AugmentCallback(Marking(), dataset=train)), "language='de'")


def test_what_a_stream_cannot_do():
    class Learning(Marking):
        needs_fit = True

    stream = tokenised().to_iterable_dataset()
    assert_refused(Run(stream, AugmentCallback(Marking(), clean_epochs=1), max_steps=9), "number of epochs")
    assert_refused(Run(stream, AugmentCallback(Learning()), max_steps=9), "fit first")


def test_two_callbacks():
    run = Run(tokenised(), AugmentCallback(Marking(), dataset=raw()))
    run.trainer.add_callback(AugmentCallback(Marking(), dataset=raw()))
    assert_refused(run, "one AugmentCallback")


def test_a_loader_that_accelerate_has_not_prepared():
    run = Run(tokenised(), AugmentCallback(Marking(), dataset=raw()))
    run.trainer.get_train_dataloader = lambda: torch.utils.data.DataLoader(tokenised())
    assert_refused(run, "accelerator.prepare")


def test_a_trainer_that_reads_from_another_loader():
    run = Run(tokenised(), AugmentCallback(Marking(), dataset=raw()))

    class Decoy(transformers.TrainerCallback):
        def on_train_begin(self, *_, **__):
            run.trainer.callback_handler.train_dataloader = run.trainer.get_train_dataloader()

    run.trainer.callback_handler.callbacks.insert(0, Decoy())
    assert_refused(run, "original rows alone", RuntimeError)
