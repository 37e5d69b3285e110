import pytest

from hf_augment.edits import ChangeLocation, ChangeName
from tests.encoders import tiny

NER = "dslim/bert-base-NER"


def test_a_tagger_finds_names_that_no_list_has_and_each_changes_one_way():
    text = "Zyanya Okonkwo flew to Trondheim, and Okonkwo loved Trondheim."
    assert ChangeLocation()(text) == text

    people, places = ChangeName(model=NER)(text), ChangeLocation(model=NER)(text)
    assert people.endswith(f"flew to Trondheim, and {people.split()[1]} loved Trondheim.")
    assert "Okonkwo" not in people
    place = places.removeprefix("Zyanya Okonkwo flew to ").partition(",")[0]
    assert places == text.replace("Trondheim", place) != text


def test_a_tagger_reads_to_the_end_of_a_long_text():
    text = "Nothing here. " * 200 + "She lives in Trondheim."
    changed = ChangeLocation(model=NER)(text)
    assert changed.startswith(text.removesuffix("Trondheim."))
    assert "Trondheim" not in changed


def test_a_model_with_other_tags_is_refused():
    with pytest.raises(ValueError, match=r"none of \['per', 'person'\]"):
        ChangeName(model=tiny.bert("AutoModelForTokenClassification"))("Jennifer left.")
