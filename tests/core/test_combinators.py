from collections import Counter

import pytest
from datasets import Dataset

from hf_augment import EDA, BackTranslation, Compose, Lambda, OneOf, augment, edits
from tests.catalogue import reword
from tests.samples import REVIEWS, SENTENCE, outputs


def mark(suffix, **settings):
    return Lambda(lambda text: text + suffix, **settings)


def test_compose_keeps_its_order_and_nests():
    assert Compose([mark("a"), Compose([mark("b"), OneOf([mark("c")])]), mark("d", p=0)])(
        ["", None, "x"]
    ) == ["", None, "xabc"]


def test_one_of_draws_by_weight():
    counts = Counter(outputs(OneOf([mark("a"), mark("b"), mark("c")], weights=[3, 0, 1]), "x", 800))
    assert 550 < counts["xa"] < 650 and counts["xc"] == 800 - counts["xa"]


def test_each_child_has_its_own_stream():
    counts = Counter(outputs(Compose([mark("a", p=0.5), mark("b", p=0.5)], p=0.5), "x", 1600))
    assert all(150 < counts[text] < 250 for text in ("xa", "xb", "xab"))
    assert Compose([EDA(seed=1)])(REVIEWS) != Compose([EDA()])(REVIEWS) != Compose([EDA()], seed=1)(REVIEWS)


def test_aug_method_names_what_was_applied():
    augmenter = OneOf(
        [edits.WordDeletion(), Compose([BackTranslation("de", translator=reword), edits.RandomSwap()])]
    )
    grown = augment(Dataset.from_dict({"text": REVIEWS}), augmenter, n=3)
    assert set(grown["aug_method"]) == {None, "WordDeletion", "BackTranslation+RandomSwap"}


def test_settings_reach_children_that_did_not_set_them():
    child = EDA(1, protect=["shop"])
    nested = Compose([OneOf([child])], protect=["coffee"], language="de", protect_defaults=False)
    inner = nested.children[0].children[0]
    assert (inner.operations, inner.protect, inner.protect_defaults) == (
        ("swap", "delete"),
        ("coffee", "shop"),
        False,
    )
    assert all("shop" in text and "coffee" in text for text in outputs(nested, SENTENCE))
    assert child.language == "en"
    assert Compose([EDA(protect_defaults=True)], protect_defaults=False).children[0].protect_defaults


def test_what_one_child_says_of_the_data_holds_for_all():
    composed = Compose([EDA(column="body", language="de"), edits.WordDeletion()])
    assert composed.children[1].language == composed.language == "de"
    assert composed({"title": "Ein Titel", "body": "Das ist ein Satz"})["title"] == "Ein Titel"
    with pytest.raises(ValueError, match="must agree on column="):
        Compose([EDA(column="body")], column="title")


def test_fitting_reaches_unfitted_children_only_and_spares_the_users_objects():
    fitted, unfitted = edits.TfidfInsertion().fit(["alpha beta"]), edits.TfidfInsertion()
    composed = Compose([fitted, OneOf([unfitted])])
    with pytest.raises(ValueError, match="call fit"):
        composed("word")
    composed = composed.fit(["gamma delta"]).with_settings(seed=2)
    assert [composed.children[0].vocabulary_, composed.children[1].children[0].vocabulary_] == [
        ["alpha", "beta"],
        ["delta", "gamma"],
    ]
    assert len(composed("word").split()) == 3 and not unfitted.is_ready
    assert composed.fit(["epsilon zeta"]).with_settings(seed=3).children[0].vocabulary_ == ["epsilon", "zeta"]


def test_lambda_gets_a_generator_that_is_seeded_for_the_row():
    augmenter = Lambda(lambda text, rng: f"{text} {rng.random()}", with_rng=True)
    assert augmenter(["a", "b"]) == [augmenter("a"), augmenter("b")]
    assert len(set(outputs(augmenter, "a", 20))) == 20


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Compose([]), "list of augmenters"),
        (lambda: Compose(EDA()), "list of augmenters"),
        (lambda: Compose([str.upper]), "Lambda wraps a function"),
        (lambda: OneOf([EDA()], weights=[1, 2]), "weights="),
        (lambda: OneOf([EDA(), EDA()], weights=[0, 0]), "weights="),
        (lambda: OneOf([EDA(), EDA()], weights=[2, -1]), "weights="),
        (lambda: Lambda("upper"), "takes a function"),
    ],
)
def test_bad_combinations_fail_at_construction(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()


def test_a_stream_outlasts_with_settings_a_combinator_and_saving(tmp_path):
    assert EDA().at(epoch=3, copy=2).with_settings(alpha=0.2)(REVIEWS) == EDA(0.2).at(epoch=3, copy=2)(
        REVIEWS
    )
    trees = [Compose([OneOf([EDA().at(epoch=epoch, copy=copy)])]) for epoch in (0, 1) for copy in (0, 1)]
    assert len({tuple(tree(REVIEWS)) for tree in trees}) == 4
    trees[-1].save_pretrained(tmp_path)
    assert Compose.from_pretrained(tmp_path)(REVIEWS) == trees[-1](REVIEWS)


@pytest.mark.parametrize("part", [EDA(), edits.TfidfInsertion()], ids=lambda part: part.name)
def test_a_part_that_moves_to_another_epoch_later_does_so_in_every_copy_of_its_tree(part, tmp_path):
    tree = Compose([part]).fit(REVIEWS)
    before = tree(REVIEWS)
    part.set_epoch(3)
    tree.save_pretrained(tmp_path)
    assert (
        before != tree(REVIEWS) == tree.with_settings()(REVIEWS) == Compose.from_pretrained(tmp_path)(REVIEWS)
    )
