import logging

import peft
import pytest

from hf_augment import EDA, AugmentCallback, BackTranslation
from hf_augment.models.cache import clear_cache
from hf_augment.workflows.callback import serving
from tests.callback.harness import (
    MARK,
    SENTENCE,
    TEXTS,
    Marking,
    Run,
    assert_fresh_halves,
    bert,
    byte_tokenizer,
    eda,
    raw,
    same_weights,
    tokenised,
    whole_and_resumed,
)


def marking_run(callback=None, **options):
    train = tokenised()
    return Run(train, AugmentCallback(Marking(), dataset=train, **(callback or {})), **options)


def order(run):
    return [[row["labels"] for row in epoch] for epoch in run.epochs]


@pytest.mark.parametrize("source", [raw, tokenised])
def test_each_epoch_rewrites_a_fresh_half_of_the_originals_once(source):
    assert_fresh_halves(Run(tokenised(), AugmentCallback(Marking(), dataset=source())).train())


def test_default_eda_gives_every_row_a_new_text_on_each_epoch():
    tokenizer = byte_tokenizer()
    train = raw().map(lambda rows: tokenizer(rows["text"]), batched=True)
    run = Run(train, AugmentCallback(EDA(), dataset=train, share=1), tokenizer=tokenizer).train()
    assert len(run.changed(0)) == len(run.changed(1)) == len(TEXTS)
    assert run.texts(0) != run.texts(1)


def test_equal_rows_are_chosen_and_rewritten_apart_and_evaluation_is_untouched():
    texts = [SENTENCE] * 16
    train = tokenised(texts)
    run = Run(train, AugmentCallback(eda(), dataset=train), evaluate=train).train()
    first, second = run.changed(0, texts), run.changed(1, texts)
    assert len(first) == len(second) == 8
    assert first != second
    assert len(set(first.values())) > 4
    assert [[row["input_ids"] for row in rows] for rows in run.evaluations] == [train[:]["input_ids"]] * 2
    assert run.trainer.train_dataset[:] == tokenised(texts)[:]


@pytest.mark.parametrize("persistent", [False, True])
def test_workers_give_what_no_workers_give(persistent):
    train = tokenised([SENTENCE] * 16)
    alone = Run(train, AugmentCallback(eda(), dataset=train)).train()
    options = {"dataloader_num_workers": 2, "dataloader_persistent_workers": persistent}
    helped = Run(train, AugmentCallback(eda(), dataset=train), **options).train()
    assert helped.texts(0) != helped.texts(1)
    assert helped.epochs == alone.epochs


@pytest.mark.parametrize("strategy", ["random", "group_by_length", "sequential", "batch_rebalance"])
def test_the_sampler_keeps_its_order(strategy):
    # Length grouping shares its random numbers with dropout, which draws more for longer rows.
    run = marking_run(model=bert(dropout=0), train_sampling_strategy=strategy).train()
    assert_fresh_halves(run)
    plain = Run(tokenised(), None, bert(dropout=0), train_sampling_strategy=strategy).train()
    assert order(run) == order(plain)


def test_lora_model():
    model = peft.get_peft_model(bert(), peft.LoraConfig(task_type="SEQ_CLS", r=2))
    assert_fresh_halves(marking_run(model=model).train())


def test_added_later_and_trained_twice():
    train = tokenised()
    run = Run(train, None)
    run.trainer.add_callback(AugmentCallback(Marking(), dataset=train))
    run.train().train()
    assert_fresh_halves(run)
    assert [run.marked(2), run.marked(3)] == [run.marked(0), run.marked(1)]


def test_max_steps_and_accumulation_span_epochs():
    run = marking_run(max_steps=5, gradient_accumulation_steps=2).train()
    assert_fresh_halves(run)
    assert [len(epoch) for epoch in run.epochs] == [24, 24, 16]
    assert run.marked(2)


@pytest.mark.parametrize(("step", "accumulation"), [(4, 1), (3, 1), (3, 2)])
def test_resuming_gives_identical_weights(tmp_path, step, accumulation):
    whole, resumed = whole_and_resumed(tmp_path / "eda", step, eda, gradient_accumulation_steps=accumulation)
    assert len(resumed.epochs) == 2
    assert resumed.epochs[0] == whole.epochs[1][-len(resumed.epochs[0]) :]
    assert resumed.epochs[1] == whole.epochs[2]
    assert same_weights(whole, resumed)


def test_clean_epochs_come_last():
    run = marking_run({"clean_epochs": 2}, num_train_epochs=4).train()
    assert [len(run.marked(epoch)) for epoch in range(4)] == [12, 12, 0, 0]
    assert run.shares() == [0.5, 0.5, 0, 0]


@pytest.mark.parametrize(("share", "rows"), [(0, 0), (0.001, 1), (0.25, 6), (1, 24)])
def test_share(share, rows):
    assert len(marking_run({"share": share}, num_train_epochs=1).train().marked(0)) == rows


def test_the_log_counts_the_rows_that_changed_not_those_chosen(caplog):
    texts = [*TEXTS[:18], *["boat"] * 6]
    train = tokenised(texts)
    with caplog.at_level(logging.INFO, "hf_augment"):
        run = Run(train, AugmentCallback(eda(), dataset=train, share=1)).train()
    assert len(run.changed(1, texts)) == 18
    assert run.shares() == [0.75, 0.75]
    assert run.result.metrics["augmented_share"] == 0.75
    assert "Epoch 2: EDA changed 18 of 24 training rows (75%)." in caplog.messages


def test_an_epoch_that_changes_nothing_warns(caplog):
    train = tokenised()
    run = Run(train, AugmentCallback(Marking(p=0.01), dataset=train, share=0.01)).train()
    assert not run.marked(0)
    assert ("WARNING", "Epoch 1: Marking changed 0 of 24 training rows (0%).") in [
        (record.levelname, record.message) for record in caplog.records
    ]


def test_the_augmenter_gets_large_batches_and_only_rows_that_are_about_to_be_used():
    train, augmenter = tokenised(TEXTS * 200), Marking()
    Run(train, AugmentCallback(augmenter, dataset=train), max_steps=2).train()
    _, block = augmenter.batch_sizes
    assert 0.4 * serving.BLOCK_ROWS < block < 0.6 * serving.BLOCK_ROWS


def test_rows_do_not_depend_on_blocks_or_batches(monkeypatch):
    train = tokenised()
    whole = Run(train, AugmentCallback(eda(), dataset=train)).train()
    monkeypatch.setattr(serving, "BLOCK_ROWS", 7)
    pieces = Run(train, AugmentCallback(eda(), dataset=train), per_device_train_batch_size=5, seed=1).train()
    assert [pieces.texts(0), pieces.texts(1)] == [whole.texts(0), whole.texts(1)]
    other_seed = Run(train, AugmentCallback(eda(seed=1), dataset=train)).train()
    assert other_seed.changed(0).keys() != whole.changed(0).keys()


def test_a_copy_is_fitted_on_the_training_rows():
    learned = []

    class Learning(Marking):
        needs_fit = needs_labels = True

        def learn(self, batch):
            learned.append((list(batch.texts), batch.labels))

    train, augmenter = tokenised(), Learning()
    assert_fresh_halves(Run(train, AugmentCallback(augmenter, dataset=train)).train())
    assert learned == [(TEXTS, train[:]["label"])]
    assert not augmenter.is_ready


@pytest.mark.parametrize(("epochs", "is_ahead"), [(2, False), (3, True)])
def test_the_first_epoch_translates_every_row_if_later_ones_will_need_nearly_all(
    epochs, is_ahead, monkeypatch
):
    monkeypatch.setattr("hf_augment.workflows.callback.planning._TRIALS", (1,))
    late = []

    def translate(texts, source, target):
        late.extend(texts * (len(run.epochs) > 1))
        return [text.replace(" ", f" {MARK} ", 1) if target == "en" else text for text in texts]

    def texts_seen():
        nonlocal run
        clear_cache()
        train = tokenised()
        callback = AugmentCallback(BackTranslation("de", translator=translate), dataset=train)
        run = Run(train, callback, num_train_epochs=epochs)
        return [run.texts(epoch) for epoch in range(len(run.train().epochs))]

    run = None
    seen = texts_seen()
    assert bool(late) != is_ahead and len(run.changed(0)) == len(TEXTS) // 2
    monkeypatch.setattr(serving, "_MOST_REMEMBERED_ROWS", 0)
    assert texts_seen() == seen and late
