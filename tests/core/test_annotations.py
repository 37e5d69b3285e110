import pytest
from datasets import ClassLabel, Dataset, Features, List, Value
from hypothesis import given
from hypothesis import strategies as st

from hf_augment import EDA, Augmenter, BackTranslation, Compose, Lambda, OneOf, Uniform20, augment, edits
from tests import samples
from tests.catalogue import reword, small_edits
from tests.samples import outputs

ROW = {
    "tokens": ["A", "small", "barge", "reached", "Cape", "Verdigris", "with", "Ana", "late"],
    "ner_tags": ["O", "O", "O", "O", "B-LOC", "I-LOC", "O", "B-PER", "O"],
}
NAMES = ["B-LOC", "B-PER", "I-LOC", "O"]
FITTED = [cls(0.5).fit(samples.REVIEWS) for cls in small_edits()]
EVERYTHING = Compose([EDA(0.3), OneOf(FITTED), Uniform20(), OneOf([Compose(FITTED[::3]), EDA()], p=0.5)])


def entities(tokens, tags):
    """Read by the lenient rule, so that two entities which ran together count as one."""
    assert len(tokens) == len(tags)
    found = []
    for at, (token, tag) in enumerate(zip(tokens, tags, strict=True)):
        if tag.startswith("I-") and at and tags[at - 1][2:] == tag[2:]:
            found[-1].append((token, tag))
        elif tag != "O":
            found.append([(token, tag)])
    return found


tagged_rows = st.lists(
    st.tuples(samples.tokens, st.sampled_from(["O", "O", "O", "O", "B-X", "I-X", "B-Y", "I-Y"])), max_size=20
).map(lambda pairs: {"tokens": [token for token, _ in pairs], "ner_tags": [tag for _, tag in pairs]})


@pytest.mark.parametrize("augmenter", [EDA(0.5), EVERYTHING, *FITTED], ids=lambda augmenter: augmenter.name)
def test_entities_and_spans_survive(augmenter):
    for_tags, for_spans = augmenter.with_settings(tags="ner_tags"), augmenter.with_settings(spans="spans")

    @given(tagged_rows, samples.texts, st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12)), max_size=3))
    def check(row, text, places):
        assert entities(*for_tags(row).values()) == entities(*row.values())
        spans = [[start := int(at * len(text)), min(start + size, len(text))] for at, size in places]
        new = for_spans({"text": text, "spans": spans, "id": 0})
        assert [new["text"][start:end] for start, end in new["spans"]] == [
            text[start:end] for start, end in spans
        ]

    check()


def test_tokens_outside_entities_do_change():
    results = outputs(EDA(tags="ner_tags"), ROW)
    assert ROW not in results and {len(row["tokens"]) for row in results} == {8, 9, 10}


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("form", [None, "arrow", "numpy"])
def test_class_label_tags_whose_outside_is_not_0(form, batched):
    features = Features(tokens=List(Value("string")), ner_tags=List(ClassLabel(names=NAMES)))
    dataset = Dataset.from_list(
        [{**ROW, "ner_tags": [NAMES.index(tag) for tag in ROW["ner_tags"]]}], features
    )
    for copy in range(6):
        # The NumPy format passes bare integers.
        augmenter = EDA(0.5, column="tokens", tags={"ner_tags": NAMES} if form == "numpy" else "ner_tags").at(
            copy=copy
        )
        mapped = dataset.with_format(form).map(augmenter, batched=batched).with_format(None)
        assert mapped.features == features
        assert {**mapped[0], "ner_tags": [NAMES[tag] for tag in mapped[0]["ner_tags"]]} == EDA(
            0.5, tags="ner_tags"
        ).at(copy=copy)(ROW)


def test_unnamed_integer_tags_take_0_for_outside_unless_that_is_evidently_wrong():
    row = {**ROW, "ner_tags": [0, 0, 0, 0, 1, 2, 0, 3, 0]}
    for new in outputs(EDA(1, tags="ner_tags"), row, 50):
        assert [pair for pair in zip(*new.values(), strict=True) if pair[1]] == [
            ("Cape", 1),
            ("Verdigris", 2),
            ("Ana", 3),
        ]
        assert new["ner_tags"][new["tokens"].index("Ana") - 1] == 0
    with pytest.raises(ValueError, match="Give their names"):
        EDA(tags="ner_tags")({"tokens": ["word"] * 15, "ner_tags": [8] * 15})


def numbered(rows, names):
    features = Features(tokens=List(Value("string")), ner_tags=List(ClassLabel(names=names)))
    return Dataset.from_list(
        [{**row, "ner_tags": list(map(names.index, row["ner_tags"]))} for row in rows], features
    )


def test_a_stream_whose_outside_is_not_0_loses_no_entity():
    stream = numbered([ROW] * 6, NAMES).to_iterable_dataset()
    with pytest.raises(ValueError, match="3 looks more like 'O'"):
        list(stream.map(EDA(tags="ner_tags"), batched=True))
    assert list(stream.map(EDA(1, tags="ner_tags"))) == list(stream)


def test_rows_that_are_tried_again_are_not_taken_for_a_sample_of_the_tags():
    names = [{"tokens": ["Cape", "Old", "Verdigris", str(at)], "ner_tags": [1, 2, 2, 2]} for at in range(10)]
    rows = Dataset.from_list([*names, *[{**ROW, "ner_tags": [0, 0, 0, 0, 1, 2, 0, 3, 0]}] * 3])
    assert set(augment(rows, EDA(tags="ner_tags"), n=2)["aug_source"][13:]) == {10, 11, 12}


def test_string_tags_with_no_outside_are_refused():
    with pytest.raises(ValueError, match="it has no 'O'"):
        edits.AddNeutralEmoji(tags="pos")(
            {"tokens": ["The", "old", "dog", "runs"], "pos": ["DET", "ADJ", "NOUN", "VERB"]}
        )


@pytest.mark.parametrize("tags", [["B-PER", "B-LOC", "I-LOC"], ["PER", "ORG", "LOC"], [0, 1] + [2] * 16])
def test_a_row_that_is_all_but_wholly_entities_is_no_fault(tags):
    row = {"tokens": ["Verdigris"] * len(tags), "ner_tags": tags}
    assert EDA(tags="ner_tags")(row) == row


def test_change_entity_matches_tags_by_name(tmp_path):
    other = {"tokens": ["Bo", "saw", "Rome"], "ner_tags": ["B-PER", "O", "B-LOC"]}
    edits.ChangeEntity(1, tags="ner_tags").fit(numbered([ROW, other], NAMES)).save_pretrained(tmp_path)
    fitted = Augmenter.from_pretrained(tmp_path)
    expected = {"tokens": ["Ana", "saw", "Cape", "Verdigris"], "ner_tags": ["B-PER", "O", "B-LOC", "I-LOC"]}
    assert fitted(other) == expected
    assert numbered([other], NAMES[::-1]).map(fitted)[0] == numbered([expected], NAMES[::-1])[0]
    with pytest.raises(ValueError, match="'I-LOC' is not among those of 'ner_tags'"):
        numbered([other], ["O", "B-PER", "B-LOC"]).map(fitted)
    with pytest.raises(ValueError, match="as in a stream"):
        list(numbered([other], NAMES[::-1]).to_iterable_dataset().map(fitted))


def test_two_layers_of_tags():
    row = {**ROW, "chunks": ["B-NP", "I-NP", "I-NP", "O", "O", "B-NP", "O", "O", "O"]}
    for new in outputs(EDA(1, tags=["ner_tags", "chunks"]), row, 50):
        for name in ("ner_tags", "chunks"):
            assert entities(new["tokens"], new[name]) == entities(row["tokens"], row[name])


def test_change_entity_draws_from_its_type_and_is_consistent():
    training = Dataset.from_list(
        [ROW, {"tokens": ["Oslo", "Jo", "van", "Dyk"], "ner_tags": ["B-LOC", "B-PER", "I-PER", "I-PER"]}]
    )
    augmenter = edits.ChangeEntity(1.0, tags="ner_tags").fit(training)
    row = {
        "tokens": ["Ana", "Oslo", "é", "Ana", "not", "Rome"],
        "ner_tags": ["B-PER", "B-LOC", "O", "B-PER", "O", "B-LOC"],
    }
    assert augmenter(row) == {
        "tokens": ["Jo", "van", "Dyk", "Cape", "Verdigris", "é", "Jo", "van", "Dyk", "not", "Rome"],
        "ner_tags": [
            "B-PER",
            "I-PER",
            "I-PER",
            "B-LOC",
            "I-LOC",
            "O",
            "B-PER",
            "I-PER",
            "I-PER",
            "O",
            "B-LOC",
        ],
    }
    grown = augment(training, Compose([edits.ChangeEntity(), EDA()], tags="ner_tags"), n=3)
    assert len(grown) > 4 and all(len(entities(new["tokens"], new["ner_tags"])) == 2 for new in grown)
    with pytest.raises(ValueError, match="tags="):
        edits.ChangeEntity().fit(samples.REVIEWS)


CONTEXT = "Él sent 👍🏽 the heavy barrel to Cape Verdigris before the long winter."
START, END = CONTEXT.index("Cape"), CONTEXT.index(" before")


@pytest.mark.parametrize(
    ("spans", "read"),
    [
        (
            {"text": ["Cape Verdigris"], "answer_start": [START]},
            lambda spans: (spans["answer_start"][0], spans["answer_start"][0] + 14),
        ),
        (
            [{"text": "Cape Verdigris", "answer_start": START}],
            lambda spans: (spans[0]["answer_start"], spans[0]["answer_start"] + 14),
        ),
        (
            {"start": [START], "end": [END], "label": ["LOC"]},
            lambda spans: (spans["start"][0], spans["end"][0]),
        ),
        ([{"start": START, "end": END, "label": "LOC"}], lambda spans: (spans[0]["start"], spans[0]["end"])),
        ([[START, END]], lambda spans: spans[0]),
        ([START, END], lambda spans: spans),
    ],
)
def test_span_layouts_through_map_and_augment(spans, read):
    dataset = Dataset.from_dict({"context": [CONTEXT], "question": ["Where?"], "answers": [spans]})
    augmenter = EDA(0.3, column="context", spans="answers")
    grown = augment(dataset, augmenter, n=8)
    rows = [
        *grown,
        *dataset.map(augmenter),
        *dataset.map(augmenter, batched=True),
        *dataset.with_format("numpy").map(augmenter).to_list(),
    ]
    assert {row["context"][slice(*read(row["answers"]))] for row in rows} == {"Cape Verdigris"}
    assert len({tuple(read(row["answers"])) for row in rows}) > 2
    assert (
        grown.features["answers"] == dataset.map(augmenter).features["answers"] == dataset.features["answers"]
    )


def test_a_span_keeps_its_label_and_a_question_with_no_answer_is_fine():
    new = EDA(0.5, spans="spans")({"text": CONTEXT, "spans": [[START, END, "LOC"]]})
    assert new["spans"] == [[new["text"].index("Cape"), new["text"].index("Cape") + 14, "LOC"]]
    empty = {"text": [], "answer_start": []}
    assert EDA(spans="answers")({"text": CONTEXT, "answers": empty}) == {
        "text": EDA()(CONTEXT),
        "answers": empty,
    }


@pytest.mark.parametrize(
    ("settings", "row", "message"),
    [
        ({"spans": "spans"}, {"text": "short", "spans": [[2, 9]]}, "does not fit its text"),
        (
            {"spans": "spans"},
            {"text": "short", "spans": {"text": ["or"], "answer_start": [1]}},
            "reads 'ho' there, not 'or'",
        ),
        ({"spans": "spans"}, {"text": "short", "spans": ["LOC"]}, "cannot read"),
        ({"tags": "ner_tags"}, {"tokens": ["a", "b"], "ner_tags": ["O"]}, "1 tags for the 2 tokens"),
        ({"tags": "ner_tags", "column": "text"}, {"text": "a", "ner_tags": ["O"]}, "not a list of tokens"),
        ({"column": "tokens"}, ROW, "tags="),
        ({}, ROW, "tags="),
        ({}, {"text": "a", "spans": [[0, 1]]}, r"\['spans'\] would go stale"),
        ({}, {"text": "a", "notes": [{"start": 0, "end": 1}]}, r"\['notes'\] would go stale"),
        ({}, {"text": "a", "ner_tags": ["O"]}, r"\['ner_tags'\] would go stale"),
        (
            {"column": "context"},
            {"context": "a", "answers": {"text": ["a"], "answer_start": [0]}},
            "passthrough=",
        ),
        ({"tags": "ner_tags"}, {**ROW, "pos": ["DET"] * 9}, r"\['pos'\] would go stale"),
    ],
)
def test_a_broken_or_undeclared_annotation_is_an_error(settings, row, message):
    for run in (lambda augmenter: augmenter(row), Dataset.from_list([row]).map):
        with pytest.raises(ValueError, match=message):
            run(EDA(**settings))


def test_what_does_not_depend_on_the_text_passes():
    assert EDA(passthrough="spans")({"text": CONTEXT, "spans": [[0, 1]]})["spans"] == [[0, 1]]
    assert EDA()({"text": CONTEXT, "tags": ["travel"]})["tags"] == ["travel"]
    row = {"context": "a", "question": samples.SENTENCE, "answers": {"text": ["a"], "answer_start": [0]}}
    assert EDA(column="question")(row) == {**row, "question": EDA()(samples.SENTENCE)}


@pytest.mark.parametrize("settings", [{"tags": "ner_tags"}, {"spans": "answers"}])
def test_a_method_that_cannot_keep_annotations_says_so_at_once(settings):
    with pytest.raises(ValueError, match="BackTranslation writes whole texts"):
        BackTranslation("de", translator=reword, **settings)
    with pytest.raises(ValueError, match="Lambda writes whole texts"):
        Compose([EDA(), OneOf([Lambda(str.upper)])], **settings)


PAIR = {
    "premise": "Yesterday Maria bought 12 cheap lamps in Lisbon.",
    "hypothesis": "Maria's house has 12 lamps and 40 chairs.",
    "label": 0,
}
SIDES = ["premise", "hypothesis"]


def test_one_side_of_a_pair_changes_and_what_they_share_stays():
    results = outputs(EDA(1, column=SIDES), PAIR)
    changed = [[side for side in SIDES if row[side] != PAIR[side]] for row in results]
    assert (
        70 < changed.count(["premise"]) < 130
        and changed.count(["premise"]) + changed.count(["hypothesis"]) == 200
    )
    assert all("Maria " in row["premise"] + " " or "Maria." in row["premise"] for row in results)
    assert all(row["hypothesis"].startswith("Maria's") for row in results)
    assert any("Lisbon" not in row["premise"] for row in results)


def test_shared_numbers_stay_even_for_the_edit_that_changes_numbers_and_after_a_rewording():
    results = outputs(Compose([Lambda(str.upper), edits.ChangeNumber()], column=SIDES), PAIR)
    assert all(" 12 " in row["premise"] and " 12 " in row["hypothesis"] for row in results)
    assert any(" 40 " not in row["hypothesis"] for row in results)


def test_a_pair_with_a_blank_side_edits_the_other_in_any_batch():
    rows = {
        "premise": [None, PAIR["premise"], None, PAIR["premise"]],
        "hypothesis": [PAIR["hypothesis"], "", None, PAIR["hypothesis"]],
    }
    dataset = Dataset.from_dict(rows)
    new = dataset.map(EDA(column=SIDES), batched=True).to_dict()
    assert new == dataset.map(EDA(column=SIDES)).to_dict()
    assert new["hypothesis"][0] != PAIR["hypothesis"] and new["premise"][1] != PAIR["premise"]
    assert (new["premise"][0], new["hypothesis"][1], new["premise"][2]) == (None, "", None)


def test_a_generator_refuses_pairs():
    class Generator(Augmenter):
        gives = "new text"

        def rewrite(self, batch):
            return ["fresh"] * len(batch)

    with pytest.raises(ValueError, match="break a pair's label"):
        OneOf([EDA(), Generator()], column=SIDES)


def test_ignored_tags_cast_no_doubt_on_0():
    row = {**ROW, "ner_tags": [0, 0, 0, 0, *[-100] * 5]}
    new = edits.WordDeletion(tags="ner_tags")(row)
    assert len(new["tokens"]) < 9 and new["tokens"][-5:] == ROW["tokens"][-5:]
