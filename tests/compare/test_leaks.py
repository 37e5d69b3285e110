from typing import ClassVar

import pytest
from datasets import DatasetDict, concatenate_datasets

from hf_augment import EDA, Augmenter, Compose, Lambda, augment, edits, train_test_split
from hf_augment.learners import FineTuned, fine_tuned
from tests.labelled import Recorder, reviews
from tests.learners.test_learners import small_bert

DATA = reviews(60)
MARKED = Lambda(lambda text, rng: f"{text} {rng.randrange(10**6)}", with_rng=True)


class Spy(Augmenter):
    needs_fit = True
    fitted_on: ClassVar[list] = []

    def learn(self, batch):
        Spy.fitted_on.append(list(batch.texts))

    def rewrite(self, batch):
        return [text + " 1" for text in batch.texts]


def origin(text):
    return " ".join(text.lower().rstrip(" 0123456789").split())


def careless_split():
    return augment(DATA, MARKED, n=3).train_test_split(0.3, seed=0)


def shouted(data):
    return data.map(lambda row: {"text": row["text"].upper() + "  "})


INPUTS = {
    "plain": lambda: DATA,
    "with repeats": lambda: concatenate_datasets([DATA, shouted(DATA)]),
    "augmented": lambda: augment(DATA, MARKED, n=3, original_share=0.5).shuffle(seed=0),
    "augmented with a fitted method": lambda: augment(DATA, Spy()),
    "split after augmenting": careless_split,
    "overlapping splits": lambda: DatasetDict(train=DATA, test=shouted(DATA.select(range(20)))),
}


@pytest.mark.parametrize("name", INPUTS)
def test_no_held_out_row_or_copy_of_one_reaches_fitting_or_training(study, name):
    data, spy = INPUTS[name](), Compose([Spy()])
    Spy.fitted_on.clear()
    study(data, spy, learner=Recorder(steps=50), per_class=[5, 100])
    held_out = [text for (text,) in Recorder.asked[0][1]]
    assert len(held_out) >= 10 and not any(text[-1].isdigit() for text in held_out)
    samples = [[text for (text,) in lesson.rows] for lesson in Recorder.lessons if lesson.steps < 50]
    assert sorted(Spy.fitted_on) == sorted(samples) and not spy.is_ready
    trained = {origin(text) for lesson in Recorder.lessons for (text,) in lesson.rows}
    assert len(trained) >= 30 and not trained & set(map(origin, held_out))
    assert not any(text[-1].isdigit() for sample in samples for text in sample)


def test_a_split_that_is_not_scored_on_is_held_out_too(study):
    data = DatasetDict(
        train=DATA, validation=reviews(12, 8), test=DATA.select(range(20)).remove_columns("label")
    )
    assert "repeat a held-out text: 2" in str(study(data, EDA(), learner=Recorder()))
    assert not {text for lesson in Recorder.lessons for (text,) in lesson.rows} & set(data["test"]["text"])


def test_a_copy_that_happens_to_be_a_held_out_text_is_not_trained_on(study, monkeypatch):
    data = train_test_split(DATA)
    secret = data["test"][0]["text"].upper()
    lucky = Lambda(lambda text: secret if "shop" in text else text + " too")
    study(data, lucky, learner=Recorder())
    trained = {text for lesson in Recorder.lessons for (text,) in lesson.rows}

    tokenised, read = fine_tuned.tokenised, set()
    monkeypatch.setattr(
        fine_tuned,
        "tokenised",
        lambda tokenizer, rows, **options: (
            read.update(text for (text,) in rows) or tokenised(tokenizer, rows, **options)
        ),
    )
    study(data, lucky, learner=FineTuned(small_bert(), callback_share=1.0, steps=3), seeds=1)
    for texts in (trained, read):
        assert secret not in texts and any(text.endswith(" too") for text in texts)


@pytest.mark.parametrize("wrap", [lambda fitted: fitted, lambda fitted: Compose([EDA(), fitted])])
def test_an_augmenter_that_has_seen_held_out_rows_is_refused(study, wrap):
    careless = careless_split()
    for data, seen in [(DATA, DATA), (careless, careless["train"])]:
        with pytest.raises(ValueError, match="Pass it unfitted"):
            study(data, wrap(edits.TfidfInsertion().fit(seen)))
    clean = augment(train_test_split(DATA), MARKED)
    result = study(clean, wrap(edits.TfidfInsertion().fit(clean["train"])), per_class=5)
    assert "came fitted" in str(result)


def test_copies_that_can_no_longer_be_told_from_originals_are_refused(study):
    stripped = augment(DATA, MARKED).remove_columns(["aug_source", "aug_method"])
    for call in (lambda: study(stripped, EDA()), lambda: train_test_split(stripped)):
        with pytest.raises(ValueError, match="has lost 'aug_source'"):
            call()
