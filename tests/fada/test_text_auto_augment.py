import numpy as np
import pytest

from hf_augment import EDA, TextAutoAugment, augment, edits
from hf_augment.learners import Learner
from tests.labelled import Recorder, relabelled, reviews


class LikesShortTexts(Learner):
    """The shorter its training rows, the better it predicts."""

    def fit(self, lesson):
        length = np.mean([len(text.split()) for (text,) in lesson.rows])
        return lambda rows: np.full(len(rows), length)


def test_the_search_finds_the_operation_that_helps():
    scores = relabelled(reviews(20), {"bad": 0.1, "good": 0.2})
    transforms = [edits.TfidfInsertion(), edits.WordDeletion(), edits.RandomSwap()]
    search = TextAutoAugment(
        transforms, learner=LikesShortTexts(), trials=25, sub_policies=1, steps=1, best=2
    )
    policy = search.fit(scores).policy
    assert [name for ((name, _, _),) in policy] == ["WordDeletion"] * 2
    assert all(chance > 0.5 and strength > 0.25 for ((_, chance, strength),) in policy)


def test_each_trial_trains_once_and_never_on_the_validation_rows():
    Recorder.forget()
    data = reviews(20).map(lambda row, at: {"text": f"{row['text']} item{'x' * at}"}, with_indices=True)
    TextAutoAugment(learner=Recorder(), trials=4).fit(data)
    assert len(Recorder.lessons) == 4
    for lesson, asked in Recorder.asked:
        learned = {word.lower() for (text,) in lesson.rows for word in text.split()}
        assert len(asked) == 6 and len(lesson.rows) == 14 * 4
        assert not learned & {text.split()[-1] for (text,) in asked}


def test_a_policy_has_the_papers_shape_repeats_and_augments():
    first, second = (
        TextAutoAugment(trials=4).fit(data) for data in (reviews(20), reviews(20).shuffle(seed=1))
    )
    assert first.policy == second.policy != TextAutoAugment(trials=4, seed=1).fit(reviews(20)).policy
    assert [len(chain) for chain in first.policy] == [2] * 12
    methods = {
        part for name in augment(reviews(20), first, n=2)["aug_method"] if name for part in name.split("+")
    }
    assert {name for chain in first.policy for name, _, _ in chain} >= methods != set()


@pytest.mark.parametrize(
    ("use", "complaint"),
    [
        (lambda: TextAutoAugment([EDA()]), "EDA has none"),
        (lambda: TextAutoAugment().fit(["some words", "other words"]), "with labels"),
        (lambda: TextAutoAugment().fit(reviews(2)), "too few"),
    ],
)
def test_what_cannot_work_is_refused(use, complaint):
    with pytest.raises(ValueError, match=complaint):
        use()
