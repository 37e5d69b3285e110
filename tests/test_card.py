import json
import re

import pytest
from datasets import Dataset, concatenate_datasets
from markdown_it import MarkdownIt

from hf_augment import FADA, Augmenter, augment
from hf_augment.edits import TfidfInsertion
from hf_augment.workflows.card import updated_card
from hf_augment.workflows.summary import summarise
from tests.samples import REVIEWS


class Exclaim(Augmenter):
    def rewrite(self, batch):
        return [f"{text} {int(key) % 10**6}!" for text, key in zip(batch.texts, batch.keys, strict=True)]

    def provenance(self):
        return {"model": "someone/exclaimer", "revision": "0a1b2c3"}


def grown(texts=tuple(f"Kettle {letter} works." for letter in "abcdefgh"), **settings):
    return augment(Dataset.from_dict({"text": list(texts)}), Exclaim(**settings), n=2)


def card_of(dataset, card="", split="train", config_name="default", is_whole_config=False, examples=3):
    summaries = {split: summarise(dataset, examples)}
    return updated_card(
        card, summaries, repo_id="me/kettles", config_name=config_name, is_whole_config=is_whole_config
    )


def pairs(card):
    return re.findall(r"^before: (.*)\nafter:  (.*)$", card, re.MULTILINE)


def test_it_gives_the_method_settings_seed_and_model_revision():
    card = card_of(grown(seed=5, language="en"))
    assert json.loads(re.search("```json(.*?)```", card, re.DOTALL)[1]) == {
        "method": "Exclaim",
        "seed": 5,
        "settings": {"seed": 5, "language": "en"},
        "model": "someone/exclaimer",
        "revision": "0a1b2c3",
    }
    assert "data = augment(data, Exclaim(seed=5, language='en'), n=2)" in card
    assert "removed or added" not in card


def test_counts_and_pairs_are_those_of_the_rows_that_are_left():
    def is_kept(row):
        return "Kettle a" not in row["text"] and row["text"] != "Kettle b works."

    card = card_of(grown().shuffle(seed=1).filter(is_kept).with_format("numpy"), examples=20)
    assert "| Originals | 6 |\n| Made by `Exclaim` | 14 |\n| Total | 20 |" in card
    assert "16 new rows were made, and 14 are here" in card
    assert sorted(before for before, _ in pairs(card)) == [f"Kettle {letter} works." for letter in "cdefgh"]
    assert all(after.startswith(before) for before, after in pairs(card))


def test_datasets_augmented_apart_are_not_paired_across():
    joined = concatenate_datasets([grown(["A lamp.", "A desk.", "A rug."]), grown(["A cup.", "A pot."])])
    assert [before for before, _ in pairs(card_of(joined))] == ["A rug."]


@pytest.mark.parametrize("examples", [0, 1, 3])
def test_the_number_of_pairs_is_the_users_choice(examples):
    assert len(pairs(card_of(grown(), examples=examples))) == examples


def test_a_long_text_is_shown_where_it_changed():
    [(before, after)] = pairs(card_of(grown(["word " * 5000 + "end."])))
    assert len(before) < 250
    assert before.endswith("end.")
    assert after.endswith("!")


def test_with_an_output_column_the_pairs_show_it():
    shown = pairs(card_of(grown(output_column="louder")))
    assert len(shown) == 3
    assert all(after.startswith(before) and after.endswith("!") for before, after in shown)


def test_settings_that_hold_data_are_not_published():
    card = card_of(grown(protect=["Project Heron", "Mrs Abara"]))
    assert "Heron" not in card
    assert '"protect": "<2 entries>"' in card
    assert "Exclaim(protect=...)" in card


MARKUP = (
    "a | `b` <script>c</script> ![d](https://example.com/d.png) \x1b[2J \u202e\n```\n# Heading\n"
    "<!-- hf_augment end default/train -->\n{{ 7 * 7 }}"
)


def test_users_text_stays_text():
    named = Dataset.from_dict({MARKUP: [MARKUP]})
    dataset = augment(named, Exclaim(column=MARKUP), n=1)
    dataset = dataset.map(lambda row: {"aug_method": row["aug_method"] and MARKUP})
    card = card_of(dataset, config_name=MARKUP)
    page = MarkdownIt("commonmark").enable("table").render(card)
    tags = set(re.findall(r"<(\w+)", page))
    assert tags == {"h2", "h3", "p", "pre", "code", "table", "thead", "tbody", "tr", "th", "td"}
    assert page.count("<td") == 6
    assert len(pairs(card)) == 1
    assert not re.search("[\x1b\u202e]", card)
    assert card_of(dataset, card, config_name=MARKUP) == card


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_section_is_replaced_in_place(line_end):
    card = (card_of(grown(seed=1), "Above.") + "Below.\n").replace("\n", line_end)
    again = card_of(grown(seed=2), card)
    assert again.startswith(f"Above.{line_end}")
    assert again.endswith(f"-->\nBelow.{line_end}")
    assert re.findall(r"Exclaim\(seed=(\d)", again) == ["2"]


def test_text_after_a_section_that_lost_its_end_is_kept():
    card = "<!-- hf_augment begin default/train -->\nMy own words.\n"
    assert card_of(grown(), card_of(grown(), card)).startswith(card)


def test_pushing_a_whole_configuration_drops_the_sections_of_its_old_splits():
    card = card_of(grown(), card_of(grown(), split="old"), split="old", config_name="default2")
    card = card_of(grown(), card, is_whole_config=True)
    assert re.findall(r"begin (\S+)", card) == ["default2/old", "default/train"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda data: data.remove_columns(["aug_method", "aug_source"]), "cannot be told from originals"),
        (lambda data: data.remove_columns("aug_source"), "data = ...  # the original rows"),
        (lambda data: data.filter(lambda row: row["aug_method"]), "data = ...  # the original rows"),
        (lambda data: data.rename_column("text", "review"), "| Total | 24 |"),
        (lambda data: Dataset.from_dict(data[:]), "no record of the settings"),
    ],
)
def test_what_is_no_longer_known_is_not_made_up(change, expected):
    card = card_of(change(grown()))
    assert expected in card
    assert not pairs(card)


def test_its_code_says_when_a_fit_is_not_made_again():
    data = Dataset.from_dict({"text": REVIEWS})
    assert "came fitted" in card_of(augment(data, TfidfInsertion().fit(REVIEWS[:4])))
    assert "came fitted" not in card_of(augment(data, TfidfInsertion()))


def test_its_code_says_that_a_shipped_policy_came_fitted():
    assert "came fitted" in card_of(
        augment(Dataset.from_dict({"text": REVIEWS}), FADA.from_pretrained("topic"))
    )


def test_its_code_does_not_take_joined_rows_for_the_originals():
    card = card_of(concatenate_datasets([grown(), grown(["A pan works."])]))
    assert "data = ...  # the original rows" in card and "Other rows were joined" in card
    assert "Other rows were joined" not in card_of(augment(grown(), Exclaim(seed=1)))
