import pytest
import torch

from hf_augment import AugmentCallback
from hf_augment.workflows.callback import feed, planning, serving
from tests.callback.harness import TEXTS, Marking, Run, eda, raw, tokenised, tokenize


def shuffled():
    return raw().to_iterable_dataset(num_shards=4).shuffle(seed=0, buffer_size=8)


def assert_fresh_rows(run):
    first, second = run.marked(0), run.marked(1)
    assert first != second
    assert all(6 <= len(rows) <= 18 for rows in (first, second))
    assert sorted(run.texts(0)) == sorted(run.texts(1)) == list(range(len(TEXTS)))
    assert run.shares()[:2] == [len(first) / len(TEXTS), len(second) / len(TEXTS)]


@pytest.mark.parametrize("form", [None, "torch"])
def test_a_stream_with_its_text_needs_no_dataset_and_keeps_its_shuffle(form):
    def stream():
        return shuffled().map(tokenize, batched=True).with_format(form)

    run, plain = Run(stream(), AugmentCallback(Marking()), max_steps=7), Run(stream(), None, max_steps=7)
    assert_fresh_rows(run.train())
    plain.train()
    assert list(run.texts(0)) == list(plain.texts(0)) != list(plain.texts(1)) == list(run.texts(1))


def test_the_epoch_reaches_persistent_workers():
    stream = raw().to_iterable_dataset(num_shards=2).map(tokenize, batched=True)
    options = {"dataloader_num_workers": 2, "dataloader_persistent_workers": True}
    assert_fresh_rows(Run(stream, AugmentCallback(Marking(), dataset=stream), max_steps=9, **options).train())


@pytest.mark.parametrize("workers", [0, 2])
def test_a_raw_stream_is_read_beside_one_that_lost_its_text(workers):
    source = shuffled()
    stream = source.map(tokenize, batched=True, remove_columns="text")
    callback = AugmentCallback(Marking(), dataset=source)
    assert_fresh_rows(Run(stream, callback, max_steps=9, dataloader_num_workers=workers).train())


def test_streams_that_drift_apart_are_refused():
    stream = raw().to_iterable_dataset(num_shards=2).map(tokenize, batched=True, remove_columns="text")
    run = Run(stream, AugmentCallback(Marking(), dataset=raw()), max_steps=4, dataloader_num_workers=2)
    with pytest.raises(ValueError, match="drifted apart"):
        run.train()


def test_a_stream_with_a_length_has_clean_epochs():
    class Sized(torch.utils.data.IterableDataset):
        def __len__(self):
            return len(TEXTS)

        def __iter__(self):
            return iter(tokenised())

    run = Run(Sized(), AugmentCallback(Marking(), clean_epochs=1), num_train_epochs=3).train()
    assert_fresh_rows(run)
    assert not run.marked(2)


def test_truncation_that_the_head_of_a_stream_does_not_show(monkeypatch):
    for module in (feed, planning):
        monkeypatch.setattr(module, "SAMPLE_ROWS", 4)
    monkeypatch.setattr(serving, "BLOCK_ROWS", 4)
    texts = [*TEXTS[:1] * 4, *[" ".join(TEXTS[:6])] * 4]
    stream = tokenised(texts, truncation=True, max_length=16).to_iterable_dataset()
    run = Run(stream, AugmentCallback(Marking(), share=1), max_steps=1).train()
    assert len(run.changed(0, texts)) == 8
    assert [sum(row["attention_mask"]) for row in run.epochs[0]] == [11] * 4 + [16] * 4


def test_resuming_within_the_first_pass_gives_identical_weights(tmp_path):
    def start():
        saving = {"output_dir": tmp_path, "save_strategy": "steps", "save_steps": 2}
        return Run(shuffled().map(tokenize, batched=True), AugmentCallback(eda()), max_steps=6, **saving)

    whole = start().train()
    resumed = start().train(resume_from_checkpoint=str(tmp_path / "checkpoint-2"))
    assert resumed.epochs == [whole.epochs[0][16:], whole.epochs[1]]
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)
