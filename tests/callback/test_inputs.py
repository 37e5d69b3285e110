"""The ways in which people tokenise, and keep their rows."""

import pytest
import transformers
from datasets import ClassLabel, Dataset, Features, List, Value

from hf_augment import AugmentCallback
from hf_augment.workflows.callback.encoder import Encoder
from hf_augment.workflows.callback.feed import Feed
from tests.callback.harness import (
    MARK,
    SENTENCE,
    TEXTS,
    TOKENIZER,
    Marking,
    Run,
    assert_fresh_halves,
    bert,
    byte_tokenizer,
    eda,
    raw,
    tokenised,
    tokenize,
)

MARKED = [f"{MARK} {text}" for text in TEXTS]


def inputs(run, name="input_ids"):
    """The first epoch's values in the dataset's order, less padding."""
    rows = sorted(run.epochs[0], key=lambda row: row["labels"])
    return [
        [value for value, kept in zip(row[name], row["attention_mask"], strict=True) if kept] for row in rows
    ]


def mark_all(train, collator=None, **settings):
    callback = AugmentCallback(Marking(**settings), dataset=train, share=1)
    return Run(train, callback, collator=collator, num_train_epochs=1).train()


@pytest.mark.parametrize(
    "options", [{}, {"truncation": True, "max_length": 11}, {"add_special_tokens": False}], ids=str
)
def test_new_rows_are_tokenised_as_the_old_ones_were(options):
    assert inputs(mark_all(tokenised(**options))) == TOKENIZER(MARKED, **options)["input_ids"]


@pytest.mark.parametrize("width", [11, 24])
@pytest.mark.parametrize("collator", [None, transformers.default_data_collator])
def test_padding_to_max_length(width, collator):
    run = mark_all(tokenised(padding="max_length", truncation=True, max_length=width), collator)
    assert {len(row["input_ids"]) for row in run.epochs[0]} == {width}
    assert inputs(run) == TOKENIZER(MARKED, truncation=True, max_length=width)["input_ids"]


@pytest.mark.parametrize("batch_size", [5, 1000])
def test_padding_to_the_longest_of_each_map_batch_cuts_nothing(batch_size):
    train = raw().map(lambda rows: tokenize(rows, padding=True), batched=True, batch_size=batch_size)
    assert inputs(mark_all(train)) == TOKENIZER(MARKED)["input_ids"]
    callback = AugmentCallback(Marking(), dataset=raw(), preprocess=lambda rows: tokenize(rows, padding=True))
    assert_fresh_halves(Run(train, callback).train())


def test_equal_rows_keep_their_width_for_a_collator_that_does_not_pad():
    train = tokenised([SENTENCE] * 8)
    run = Run(
        train, AugmentCallback(eda(), dataset=train), collator=transformers.default_data_collator
    ).train()
    assert len(run.changed(0, [SENTENCE] * 8)) == 4


def test_a_row_that_fills_the_model_does_not_outgrow_it():
    train = tokenised()
    width = max(map(len, train["input_ids"]))
    run = Run(train, AugmentCallback(Marking(), dataset=train, share=1), bert(positions=width)).train()
    assert inputs(run) == TOKENIZER(MARKED, truncation=True, max_length=width)["input_ids"]


def test_a_row_that_would_need_a_second_window_stays_as_it_is():
    widths = [len(ids) for ids in TOKENIZER(TEXTS)["input_ids"]]

    def windows(rows):
        return tokenize(rows, truncation=True, max_length=max(widths), return_overflowing_tokens=True)

    run = Run(tokenised(), AugmentCallback(Marking(), dataset=raw(), preprocess=windows, share=1)).train()
    assert run.marked(0) == {row for row, width in enumerate(widths) if width < max(widths)}


def test_the_collators_tokenizer_stands_in_for_the_trainers():
    train, collator = tokenised(), transformers.DataCollatorWithPadding(TOKENIZER)
    callback = AugmentCallback(Marking(), dataset=train)
    assert_fresh_halves(Run(train, callback, tokenizer=None, collator=collator).train())


@pytest.mark.parametrize("form", ["torch", "numpy"])
def test_formatted_dataset_that_hides_its_text(form):
    train = tokenised(padding="max_length", max_length=24)
    train.set_format(form, ["input_ids", "attention_mask", "label"])
    callback = AugmentCallback(Marking(), dataset=train)
    assert_fresh_halves(Run(train, callback, collator=transformers.default_data_collator).train())


def test_a_list_of_rows():
    assert_fresh_halves(Run(tokenised().to_list(), AugmentCallback(Marking())).train())
    train = tokenised().remove_columns("text").to_list()
    assert_fresh_halves(Run(train, AugmentCallback(Marking(), dataset=raw().to_list())).train())


@pytest.mark.parametrize("remove_unused_columns", [False, True])
def test_a_transform_that_tokenises_sees_the_new_text(remove_unused_columns):
    train = raw().with_transform(lambda rows: {**tokenize(rows), "label": rows["label"]})
    callback = AugmentCallback(Marking(), dataset=train if remove_unused_columns else None)
    assert_fresh_halves(Run(train, callback, remove_unused_columns=remove_unused_columns).train())


def test_a_collator_that_tokenises_sees_the_new_text():
    def collate(rows):
        return TOKENIZER.pad([{**tokenize(row), "labels": row["label"]} for row in rows], return_tensors="pt")

    run = Run(
        raw(), AugmentCallback(Marking()), tokenizer=None, collator=collate, remove_unused_columns=False
    )
    assert_fresh_halves(run.train())


def test_a_tokenizer_that_decodes_exactly_needs_no_dataset():
    tokenizer = byte_tokenizer()
    train = raw().map(lambda rows: tokenizer(rows["text"], padding="max_length", max_length=90), batched=True)
    assert_fresh_halves(Run(train, AugmentCallback(Marking()), tokenizer=tokenizer).train())


def test_a_text_that_is_not_its_rows_is_left_alone_though_no_check_saw_it(monkeypatch):
    monkeypatch.setattr(Feed, "sample", lambda feed: list(range(22)))
    callback = AugmentCallback(Marking(), dataset=raw([*TEXTS[:22], TEXTS[23], TEXTS[22]]), share=1)
    assert Run(tokenised(), callback).train().marked(0) == set(range(22))


def test_a_row_that_was_cut_inside_a_character_is_not_decoded():
    tokenizer, texts = byte_tokenizer(), [*TEXTS[:7], "The ferry東"]
    train = raw(texts).map(lambda rows: tokenizer(rows["text"], truncation=True, max_length=12), batched=True)
    run = Run(train, AugmentCallback(Marking(), share=1), tokenizer=tokenizer).train()
    expected = tokenizer([*MARKED[:7], texts[7]], truncation=True, max_length=12)["input_ids"]
    assert inputs(run) == expected


@pytest.mark.parametrize("column", [["text", "other"], ["other", "text"], "other"])
@pytest.mark.parametrize("options", [{}, {"truncation": "only_second", "max_length": 21}], ids=str)
def test_pairs(column, options):
    others = TEXTS[::-1]
    train = raw().add_column("other", others)
    train = train.map(lambda rows: TOKENIZER(rows["text"], rows["other"], **options), batched=True)
    run = mark_all(train, column=column)
    first = TOKENIZER(MARKED, others, **options)
    second = TOKENIZER(TEXTS, MARKED[::-1], **options)
    got = list(zip(inputs(run), inputs(run, "token_type_ids"), strict=True))
    sides = [
        [(side["input_ids"][row], side["token_type_ids"][row]) for side in (first, second)].index(pair)
        for row, pair in enumerate(got)
    ]
    assert set(sides) == ({1} if column == "other" else {0, 1})


def test_output_column():
    assert inputs(mark_all(tokenised(), output_column="new")) == TOKENIZER(MARKED)["input_ids"]
    callback = AugmentCallback(
        Marking(output_column="new"), dataset=raw(), preprocess=lambda rows: TOKENIZER(rows["new"])
    )
    assert_fresh_halves(Run(tokenised(), callback).train())


def test_rows_with_no_text_pass():
    texts = [None, "", " ", *TEXTS[3:]]
    train = raw(texts).map(lambda row: TOKENIZER(row["text"] or ""))
    assert inputs(mark_all(train)) == TOKENIZER(["", "", " ", *MARKED[3:]])["input_ids"]


def test_a_length_column_is_counted_again():
    lengths = []

    def collate(rows):
        lengths.extend((row["length"], len(row["input_ids"])) for row in rows)
        kept = [{"input_ids": row["input_ids"], "labels": row["label"]} for row in rows]
        return TOKENIZER.pad(kept, return_tensors="pt")

    train = tokenised(return_length=True)
    run = Run(train, AugmentCallback(Marking()), collator=collate, remove_unused_columns=False).train()
    assert_fresh_halves(run)
    assert all(said == true for said, true in lengths[-len(TEXTS) :])


def test_labels_that_copy_the_input_are_made_again():
    def preprocess(rows):
        rows.update(tokenize(rows, padding="max_length", max_length=24))
        return {**rows, "labels": rows["input_ids"]}

    train = raw().remove_columns("label").map(preprocess, batched=True)
    callback = AugmentCallback(Marking(), dataset=train, preprocess=preprocess)
    run = Run(train, callback, bert(transformers.BertLMHeadModel)).train()
    assert all(row["labels"] == row["input_ids"] for row in run.epochs[0])
    assert sum(TOKENIZER.vocab[MARK] in row["labels"] for row in run.epochs[0]) == 12


def test_seq2seq_targets_are_kept():
    def preprocess(rows):
        targets = [SENTENCE] * len(rows["text"])
        return tokenize(rows, text_target=targets, padding="max_length", max_length=24)

    train = raw().remove_columns("label").map(preprocess, batched=True).remove_columns("token_type_ids")
    sizes = {"d_model": 8, "d_ff": 8, "d_kv": 8, "num_layers": 1, "num_heads": 1}
    config = transformers.T5Config(**sizes, vocab_size=100, decoder_start_token_id=0)
    callback = AugmentCallback(Marking(), dataset=train)
    run = Run(train, callback, transformers.T5ForConditionalGeneration(config)).train()
    assert [row["labels"] for row in run.epochs[0]] == train[:]["labels"]
    assert sum(TOKENIZER.vocab[MARK] in row["input_ids"] for row in run.epochs[0]) == 12


def test_token_tags_follow_their_words():
    things = {"boat", "fence", "chairs"}
    tokens = [text.rstrip(".").split() for text in TEXTS]
    features = Features(tokens=List(Value("string")), ner_tags=List(ClassLabel(names=["B-THING", "O"])))
    tags = [[int(word not in things) for word in words] for words in tokens]

    def align(rows):
        encoded = TOKENIZER(rows["tokens"], is_split_into_words=True)
        encoded["labels"] = [
            [-100 if word is None else own[word] for word in encoded.word_ids(row)]
            for row, own in enumerate(rows["ner_tags"])
        ]
        return encoded

    train = Dataset.from_dict({"tokens": tokens, "ner_tags": tags}, features).map(align, batched=True)
    callback = AugmentCallback(eda(tags="ner_tags", alpha=0.3), dataset=train, preprocess=align, share=1)
    collator = transformers.DataCollatorForTokenClassification(TOKENIZER)
    run = Run(train, callback, bert(transformers.BertForTokenClassification, 2), collator=collator).train()
    assert min(run.shares()) > 0.9
    for row in run.epochs[0]:
        words = TOKENIZER.convert_ids_to_tokens(row["input_ids"])
        (tagged,) = [word for word, label in zip(words, row["labels"], strict=True) if label == 0]
        assert tagged in things


def test_answer_positions_follow_their_answer():
    contexts = [text for text in TEXTS if "boat" in text]
    answers = [{"text": ["boat"], "answer_start": [text.index("boat")]} for text in contexts]

    def locate(rows):
        encoded = TOKENIZER(rows["question"], rows["context"])
        starts = [
            encoded.char_to_token(row, answer["answer_start"][0], 1)
            for row, answer in enumerate(rows["answers"])
        ]
        return {**encoded, "start_positions": starts, "end_positions": starts}

    questions = Dataset.from_dict({"question": [SENTENCE] * 8, "context": contexts, "answers": answers})
    train = questions.map(locate, batched=True)

    def start(**settings):
        callback = AugmentCallback(Marking(**settings), dataset=train, preprocess=locate, share=1)
        return Run(train, callback, bert(transformers.BertForQuestionAnswering, 2))

    for settings in ({"column": "context", "spans": "answers"}, {"column": "question"}):
        for row in start(**settings).train().epochs[0]:
            assert TOKENIZER.vocab[MARK] in row["input_ids"]
            assert row["input_ids"][row["start_positions"]] == TOKENIZER.vocab["boat"]
    with pytest.raises(ValueError, match=r"reads \['answers'\], which would go stale.*spans="):
        start(column="context").train()


def test_targets_that_are_padded_to_their_longest_do_not_stop_a_rewrite():
    def padded(rows):
        return {**tokenize(rows), "labels": tokenize(rows, padding=True)["input_ids"]}

    rows = raw().remove_columns("label").map(padded, batched=True).to_list()[:1]
    columns = {"text": TEXTS[:1]}
    encoder = Encoder(padded, ["text"], ["input_ids", "labels"])
    assert encoder.mismatch(columns, rows) == (0, "labels")
    assert encoder.has_text_of(rows[0], encoder(columns)[0])
