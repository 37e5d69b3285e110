import json
import pickle
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from datasets import ClassLabel, Dataset, DatasetDict

from hf_augment import AugmentCallback, Augmenter, OneOf, PoolRetriever, augment, compare
from hf_augment.cli.main import main
from hf_augment.learners import Lesson, Task, Teacher, Tfidf
from hf_augment.text.hashing import hash_texts
from hf_augment.text.texts import Texts
from hf_augment.workflows.card import updated_card
from hf_augment.workflows.summary import summarise
from tests.callback.harness import Run, bert, byte_tokenizer
from tests.catalogue import encoder_folder
from tests.labelled import Recorder
from tests.taught.world import knowing, labelled, true_label

TRAIN = labelled(10, words=slice(2))
POOL = list(labelled(300, 1)["text"])


def retriever(pool=POOL, **settings):
    return PoolRetriever(pool, teacher=knowing, **settings)


def test_rows_get_different_pool_texts_of_their_class_marked_as_model_labelled():
    new = augment(TRAIN, retriever([*POOL, None, " ", *TRAIN["text"]]), n=8).to_list()[10:]
    assert len({row["text"] for row in new}) == len(new) == 80
    assert all(row["text"] in POOL and true_label(row["text"]) == row["label"] for row in new)
    assert {row["aug_method"] for row in new} == {"PoolRetriever (model-labelled)"}


def test_a_lopsided_pool_is_evened_out_and_repeats_are_dropped():
    pool = POOL[::2] + POOL[1:40:2] + [POOL[0].upper() + "!"] * 50
    sizes = [len(texts) for texts in retriever(pool).fit(TRAIN).bank_.texts]
    assert sizes[1] == 14 and sizes[0] <= 60
    assert (
        sum(text.lower().strip("!") == POOL[0] for text in retriever(pool, share=1).fit(TRAIN).bank_.texts[0])
        <= 1
    )


def test_a_large_pool_is_read_only_as_far_as_needed():
    encoded = []
    pool = Dataset.from_dict(
        {"review": [f"{text} {at}" for at in range(300) for text in POOL], "id": range(90_000)}
    )
    PoolRetriever(pool, teacher=lambda texts: encoded.append(len(texts)) or knowing(texts), per_class=50).fit(
        TRAIN
    )
    assert max(encoded) == 4000 and sum(encoded) < 4100


def test_it_gains_where_the_pool_has_words_that_the_rows_lack():
    data = DatasetDict(train=TRAIN, test=labelled(100, 2))
    result = compare(data, retriever(), learner=Tfidf(), n=16, seeds=2, frozen=False, store=False)
    assert {finding.method: finding.gain for finding in result.findings}["PoolRetriever"] > 15


def test_compare_keeps_held_out_texts_out_of_the_pool_and_from_the_teacher():
    Recorder.forget()
    encoded, test = [], labelled(40, 2)
    pool = [*POOL, *(text.title() for text in test["text"])]
    nested = OneOf([PoolRetriever(pool, teacher=lambda texts: encoded.extend(texts) or knowing(texts))])
    compare(
        DatasetDict(train=TRAIN, test=test), nested, learner=Recorder(), seeds=1, frozen=False, store=False
    )
    seen = {text.lower() for text in encoded} | {
        text for lesson in Recorder.lessons for (text,) in lesson.rows
    }
    assert seen & set(POOL) and not seen & set(test["text"])
    with pytest.raises(ValueError, match="held out"):
        compare(DatasetDict(train=TRAIN, test=test), retriever([*POOL, *test["text"]]).fit(TRAIN))


@pytest.mark.parametrize("wrap", [lambda inner: inner, lambda inner: OneOf([OneOf([inner])])])
def test_a_card_withholds_the_pool_and_a_saved_one_keeps_only_what_it_chose(tmp_path, wrap):
    fitted = wrap(PoolRetriever(POOL, teacher=encoder_folder(), per_class=3)).fit(TRAIN)
    recipe = augment(TRAIN, fitted).info.description
    assert (
        '"withheld": ["pool"' in recipe
        and "import PoolRetriever" in recipe
        and not any(text in recipe for text in POOL)
    )
    fitted.save_pretrained(tmp_path)
    stored = "".join(file.read_text(errors="replace") for file in tmp_path.iterdir())
    assert sum(text in stored for text in set(POOL)) == 6
    loaded = Augmenter.from_pretrained(tmp_path)
    with pytest.raises(ValueError, match=r"with_settings\(pool="):
        loaded.fit(TRAIN.map(lambda row: {"label": row["label"].upper()}))
    assert loaded(TRAIN[:]) == fitted(TRAIN[:]) and np.array_equal(loaded.rows_seen(), fitted.rows_seen())


def test_a_datasets_own_unlabelled_rows_can_be_the_pool():
    data = Dataset.from_dict(
        {"text": [*TRAIN["text"], *POOL], "label": [*TRAIN["label"], *[None] * len(POOL)]}
    )
    new = augment(data, retriever(), n=4).to_list()[len(data) :]
    assert len(new) == 40 and all(true_label(row["text"]) == row["label"] for row in new)


def test_a_pool_that_lacks_a_class_still_serves_the_others_and_one_class_is_refused(caplog):
    assert [len(own) > 50 for own in retriever(POOL[::2]).fit(TRAIN).bank_.texts] == [True, False]
    assert "no text for the classes ['travel']" in caplog.text
    with pytest.raises(ValueError, match="two classes or more"):
        retriever().fit(TRAIN.select(range(0, 10, 2)))


@pytest.mark.parametrize(
    "pool", ["texts.txt", [1, 2], {"text": ["a"]}, Dataset.from_dict({"a": ["x"], "b": ["y"]})]
)
def test_what_is_no_pool_is_refused(pool):
    with pytest.raises((TypeError, ValueError), match="pool="):
        PoolRetriever(pool)


@pytest.mark.parametrize(
    ("name", "header", "line"),
    [("pool.csv", "id;Text\n", "7;{}\n"), ("pool.csv", "id,review\n", "7,{}\n"), ("pool.txt", "", "{}\r\n")],
)
def test_the_command_line_reads_the_pool_from_a_file(tmp_path, name, header, line):
    TRAIN.to_json(tmp_path / "in.jsonl")
    (tmp_path / name).write_bytes((header + "".join(map(line.format, POOL))).encode("utf-8-sig"))
    files = [str(tmp_path / "in.jsonl"), "-o", str(tmp_path / "out.jsonl"), "--pool", str(tmp_path / name)]
    main(["run", *files, "--method", "pool-retriever", "--teacher", str(encoder_folder())])
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert Counter(row["text"] in POOL for row in rows[10:]) == {True: 10}


@pytest.mark.parametrize("names", [["food", "travel"], ["travel", "food"], [0, 1]])
def test_the_teacher_is_right_whether_the_names_help_mislead_or_say_nothing(names):
    data, test = labelled(40), labelled(50, 3)
    task, labels = Task.of(names), [names[label == "travel"] for label in data["label"]]
    predict = Teacher(knowing).taught(Lesson([(text,) for text in data["text"]], task.targets(labels), task))
    predicted = np.array(task.classes)[predict([(text,) for text in test["text"]]).argmax(1)]
    assert list(predicted) == [names[label == "travel"] for label in test["label"]]


def test_augment_keeps_a_dataset_dicts_test_texts_out_of_the_pool():
    test = Dataset.from_dict(
        {"text": [text.upper() for text in POOL[:150]], "label": [TRAIN[0]["label"]] * 150}
    )
    new = augment(DatasetDict(train=TRAIN, test=test), retriever(), n=4)["train"]["text"][10:]
    assert len(new) == 40 and set(new) <= set(POOL[150:])


@pytest.mark.parametrize("spelled", [str, lambda text: f"{text.upper()} !"], ids=["alike", "otherwise"])
def test_a_pool_that_came_fitted_on_test_texts_is_refused(spelled):
    test = Dataset.from_dict({"text": list(map(spelled, POOL[:150])), "label": [TRAIN[0]["label"]] * 150})
    data = DatasetDict(train=TRAIN, test=test)
    with pytest.raises(ValueError, match="held out for scoring"):
        compare(data, retriever().fit(TRAIN), learner=Tfidf(), store=False)
    with pytest.raises(ValueError, match="fitted on held-out texts"):
        augment(data, retriever().fit(TRAIN))
    for table in (test, test[:], test.to_pandas(), data):
        with pytest.raises(TypeError, match="exclude= takes texts"):
            retriever().fit(TRAIN, exclude=table)
    assert set(augment(data, retriever().fit(TRAIN, exclude=test["text"]))["train"]["text"][10:]) <= set(
        POOL[150:]
    )


@pytest.mark.parametrize(
    ("names", "keys"),
    [
        (["1", "2"], [0, 1]),
        (["1", "2"], [1, 2]),
        (["1", "2"], ["1", "2"]),
        (["1", "2"], ["0", "1"]),
        (["-1", "0"], [0, 1]),
        (["1", "0"], ["1", "0"]),
        (["1", "0"], [0, 1]),
        (["a", "b"], [0, "b"]),
    ],
)
def test_descriptions_reach_their_classes_whose_names_are_digits(names, keys):
    data = TRAIN.class_encode_column("label").cast_column("label", ClassLabel(names=names))
    fitted = retriever(descriptions=dict(zip(keys, ["first", "second"], strict=True))).fit(data)
    assert fitted.topics_ == ["first", "second"]


@pytest.mark.parametrize(
    "choose", [lambda own: own.with_settings(column="clean"), lambda own: OneOf([own], column="clean")]
)
def test_a_column_that_is_chosen_later_holds_for_the_pool(choose):
    pool = Dataset.from_dict({"text": [f"raw {text}" for text in POOL], "clean": POOL})
    train = TRAIN.rename_column("text", "clean")
    fitted = choose(retriever(pool)).fit(train)
    assert fitted.with_settings(seed=1).is_ready
    new = augment(train, fitted)["clean"][10:]
    assert len(new) == 10 and set(new) <= set(POOL)


@pytest.mark.parametrize(
    ("text", "other"), [("sentence2", "sentence1"), ("hypothesis", "premise"), ("text_a", "text_b")]
)
def test_one_side_of_a_pair_gets_no_new_text(text, other):
    pairs = TRAIN.rename_column("text", text).add_column(other, POOL[:10])
    for use in (lambda own: own.fit(pairs), lambda own: augment(pairs, OneOf([own]))):
        with pytest.raises(ValueError, match=f"label of the pair '{text}' and '{other}'"):
            use(retriever(column=text))
    assert len(augment(pairs, retriever(column=text, passthrough=other))) == 20


def test_a_second_label_is_not_given_to_a_new_text():
    train = TRAIN.add_column("mood", [0, 0, 1, 1, 0] * 2, feature=ClassLabel(names=["calm", "cross"]))
    with pytest.raises(ValueError, match=r"\['mood'\] would go stale"):
        augment(train, retriever())
    assert len(augment(train, retriever(passthrough="mood"))) == 20


def test_an_unlabelled_row_stays_where_a_format_has_dropped_the_class_label():
    train = TRAIN.class_encode_column("label")
    rows = {"text": POOL[:2], "label": [-1, 0]}
    first, second = retriever().fit(train)(rows)["text"]
    assert first == POOL[0] and second != POOL[1]


def test_exclude_takes_a_series_with_gaps():
    fitted = retriever().fit(TRAIN, exclude=pd.Series([*POOL[:150], None], dtype="string"))
    assert set(augment(TRAIN, fitted, n=4)["text"][10:]) <= set(POOL[150:])


def test_the_callback_keeps_the_trainers_evaluation_texts_out_of_the_pool():
    def tokenised(rows):
        return rows.class_encode_column("label").map(lambda row: tokenizer(row["text"]))

    def run(augmenter):
        callback = AugmentCallback(augmenter, dataset=train, share=1)
        return Run(train, callback, bert(num_labels=2), tokenizer, evaluate={"dev": held_out}).train()

    tokenizer = byte_tokenizer()
    train, held_out = tokenised(TRAIN), tokenised(labelled(300, 1).take(200))
    rows = [row["input_ids"] for epoch in run(retriever()).epochs for row in epoch]
    assert {text.strip() for text in tokenizer.batch_decode(rows, skip_special_tokens=True)} <= set(
        POOL[200:]
    )
    with pytest.raises(ValueError, match="fitted on held-out texts"):
        run(retriever().fit(train))
    saved_earlier = retriever().fit(train)
    saved_earlier.pool_hashes_ = hash_texts(Texts.of(POOL))
    with pytest.raises(ValueError, match="fitted on held-out texts"):
        run(saved_earlier)


def test_a_pool_leaves_its_other_columns_and_its_transform_behind():
    pool = Dataset.from_dict({"body": POOL, "image": [bytes(10_000)] * 300}).with_transform(lambda rows: rows)
    assert len(pickle.dumps(retriever(pool))) < 100_000


def test_the_cards_code_keeps_the_held_out_texts_out_again(monkeypatch):
    def code(splits):
        summaries = {name: summarise(grown[name], 0) for name in splits}
        card = updated_card("", summaries, repo_id="me/it", config_name="default", is_whole_config=True)
        return re.search("```python(.*?)```", card, re.DOTALL)[1]

    grown = augment(DatasetDict(train=TRAIN, test=labelled(300, 1).take(150)), retriever(), n=4)
    monkeypatch.setattr("datasets.load_dataset", lambda *_, split: grown[split])
    names = {"POOL": POOL, "knowing": knowing}
    exec(code(grown).replace("pool=...", "pool=POOL").replace("teacher=...", "teacher=knowing"), names)
    assert names["data"][:] == grown["train"][:]
    assert "kept out of the new rows. Pass yours in a DatasetDict: ['test']" in code(["train"])
