"""What each small edit does."""

import re

import pytest
import regex

from hf_augment import CheckList, Uniform20, edits
from hf_augment.text.gazetteer import Gazetteer
from tests.catalogue import small_edits
from tests.samples import REVIEWS, SENTENCE, outputs

BUSY = "Jennifer bought 250 movies in Portugal 📎. It's definitely a good dog, and I do not mind the sofa!"


def results(augmenter, text):
    return set(outputs(augmenter, text))


@pytest.mark.parametrize("cls", small_edits(), ids=lambda cls: cls.__name__)
def test_every_edit_changes_a_text_that_suits_it_unless_its_strength_is_0(cls):
    assert sum(output != BUSY for output in outputs(cls().fit(REVIEWS), BUSY, 40)) >= 34
    assert cls(strength=0).fit(REVIEWS)(BUSY) == BUSY
    with pytest.raises(ValueError, match="strength="):
        cls(strength=2)


def test_the_two_policies_hold_the_papers_transforms():
    assert len({type(child) for child in Uniform20().children}) == 20
    assert [child.name for child in CheckList().children] == [
        "ChangeNumber",
        "ChangeLocation",
        "ChangeName",
        "ExpandContractions",
        "ContractContractions",
    ]
    with pytest.raises(ValueError, match="know English only"):
        Uniform20(language="de")


@pytest.mark.parametrize(
    ("augmenter", "text", "expected"),
    [
        (edits.RandomCharDel(), "Wég!", {"ég!", "Wg!", "Wé!"}),
        (edits.RandomCharSwap(), "abb-cd", {"bab-cd", "abb-dc"}),
        (edits.RandomCharSubst(alphabet="abc"), "Ab", {"Bb", "Cb", "Aa", "Ac"}),
        (edits.RandomCharInsert(alphabet="ab"), "ab", {"abb", "aba"}),
        (edits.RandomSwapQwerty(), "ßS", {f"ß{key}" for key in "WEADZX"}),
        (edits.RandomSwapQwerty(layout="qwertz"), "yß", {f"{key}ß" for key in "asx"}),
        (edits.RandomSwapQwerty(layout="jcuken"), "йё", {"цё", "фё"}),
        (edits.OCRSlip(), "Om", {"0m", "Qm", "Orn", "Onn"}),
        (edits.SplitWords(), "small", {"sm all", "sma ll"}),
        (edits.MergeWords(), "a b c, d\ne", {"ab c, d\ne", "a bc, d\ne"}),
        (edits.ChangeCase(), "straße", {"Straße"}),
        (edits.ChangeCase(), "iPod", {"ipod", "IPOD", "Ipod"}),
        (edits.RandomSwap(), "a b c, d", {"b a c, d", "a c b, d"}),
        (edits.RandomSwap(adjacent=False), "a b, c", {"b a, c", "c b, a", "a c, b"}),
        (edits.InsertPunctuationMarks(), "ab cd.", {f"ab {mark} cd." for mark in ".,!?;:"}),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_exactly_these_outputs(augmenter, text, expected):
    assert results(augmenter, text) == expected


def test_random_letters_keep_to_the_words_script():
    for cls in (edits.RandomCharSubst, edits.RandomCharInsert):
        assert all(
            regex.fullmatch(r"\p{Cyrillic}+ \p{Latin}+", text) for text in outputs(cls(1), "привет hello")
        )


@pytest.mark.parametrize("settings", [{"layout": "abc-board"}, {"layout": ["1 2"]}, {"layout": 3}])
def test_a_bad_keyboard_is_refused(settings):
    with pytest.raises(ValueError, match="layout="):
        edits.RandomSwapQwerty(**settings)


def test_homoglyphs_change_about_a_quarter_of_the_letters_and_keep_case():
    output = edits.HomoglyphSwap()(SENTENCE)
    pairs = [(old, new) for old, new in zip(SENTENCE, output, strict=True) if old != new]
    assert len(pairs) == len(SENTENCE.split())
    assert all(old.isupper() == new.isupper() and not new.isascii() for old, new in pairs)


def test_aeda_inserts_from_one_mark_up_to_its_share():
    counts = {len(text.split()) - 11 for text in outputs(edits.InsertPunctuationMarks(), SENTENCE)}
    assert counts == {1, 2, 3}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("good 📎 day", "good day"),
        ("📎 good day 📎📎 📎\n", "good day\n"),
        ("good📎 day 📎.", "good day."),
        ("no📎t", "no t"),
        ("good 😍 😡", "good 😍 😡"),
        ("📎", "📎"),
    ],
)
def test_removing_neutral_emoji(text, expected):
    assert edits.RemoveNeutralEmoji()(text) == expected


def test_an_added_emoji_goes_before_the_final_white_space_and_can_be_removed_again():
    for output in outputs(edits.AddNeutralEmoji(), "Good day. \r\n"):
        assert regex.fullmatch(r"Good day\. \X \r\n", output)
        assert edits.RemoveNeutralEmoji()(output) == "Good day. \r\n"


def test_numbers_change_by_at_most_a_fifth_in_the_same_format():
    assert results(edits.ChangeNumber(), "10 or 10") == {f"{n} or {n}" for n in (8, 9, 11, 12)}
    for output in outputs(edits.ChangeNumber(), "é $1,299.50, 40%"):
        price, share = re.fullmatch(r"é \$(\d,\d{3}\.\d\d), (\d\d)%", output).groups()
        assert 0 < abs(float(price.replace(",", "")) / 1299.5 - 1) <= 0.2 and 32 <= int(share) <= 48


@pytest.mark.parametrize(
    "text",
    [
        "3 cats",
        "007",
        "v1.20",
        "3.12.4",
        "10:30",
        "1/20",
        "08001234567",
        "#100",
        "x.org/100",
        "not 100",
        "<a b=100>",
        "send it to 87121",
        "my PIN is 4821",
        "use version 3.12",
        "meet at 5.30",
        "in the year 1492",
    ],
)
def test_what_is_not_a_free_amount_stays(text):
    assert results(edits.ChangeNumber(), text) == {text}


@pytest.mark.parametrize(
    ("contracted", "expanded"),
    [
        ("I don't know, and she won't say.", "I do not know, and she will not say."),
        ("WE CAN'T GO", "WE CANNOT GO"),
        ("It's been fine and it's warm.", "It has been fine and it is warm."),
        ("I'm sure they'd like it, we've seen it.", "I am sure they would like it, we have seen it."),
    ],
)
def test_contractions_both_ways(contracted, expanded):
    assert edits.ExpandContractions()(contracted) == expanded
    assert edits.ContractContractions()(expanded) == contracted


def test_tokenised_and_curly_contractions_expand():
    assert (
        edits.ExpandContractions()("It 's fine , I ca n't say , don’t ask")
        == "It is fine , I cannot say , do not ask"
    )


def test_a_contraction_in_doubt_stays():
    doubtful = "John's dog? Isn't it? It's finished. See x.org/don't"
    assert edits.ExpandContractions()(doubtful) == doubtful
    doubtful = "I have a dog. I know where it is. They do not only sing."
    assert edits.ContractContractions()(doubtful) == doubtful


def test_a_rare_participle_leaves_a_contraction_in_doubt():
    assert edits.ExpandContractions()("He'd forsaken us.") == "He'd forsaken us."


def test_an_acronym_is_no_pronoun_and_a_noun_no_participle():
    text = "The WHO is meeting. Our IT is slow. I had chicken."
    assert edits.ContractContractions()(text) == text
    assert (
        edits.ExpandContractions()("She'd slept well. He's stood there.")
        == "She'd slept well. He's stood there."
    )


def test_a_name_changes_the_same_way_everywhere_and_keeps_its_gender():
    lists = Gazetteer.load().replacements
    text = "Jennifer Thompson met Robert. Later Thompson's son called JENNIFER about Robert's car."
    for output in outputs(edits.ChangeName(), text, 50):
        her, surname, him = re.match(r"(\S+) (\S+) met (\S+)\. ", output).groups()
        assert output.endswith(f"Later {surname}'s son called {her.upper()} about {him}'s car.")
        assert her in lists["female"] and him in lists["male"] and surname in lists["surname"]
        assert not {her, surname, him} & {"Jennifer", "Thompson", "Robert"}


def test_a_place_changes_the_same_way_everywhere_and_keeps_its_kind():
    lists = Gazetteer.load().replacements
    for output in outputs(edits.ChangeLocation(), "Visit Lisbon in Portugal; Lisbon beats Los Angeles.", 50):
        city, country, again, other = re.fullmatch(r"Visit (.+) in (.+); (.+) beats (.+)\.", output).groups()
        assert city == again != other and {city, other} <= set(lists["city"]) - {"Lisbon", "Los Angeles"}
        assert country in lists["country"] and country != "Portugal"


@pytest.mark.parametrize(
    "text",
    [
        "Will you pay the bill in May?",
        "We read the Los Angeles Times.",
        "Nice turkey.",
        "Not Jennifer, said Jennifer.",
        "not in Lisbon but near Lisbon",
    ],
)
def test_what_only_looks_like_a_name_or_cannot_change_everywhere_stays(text):
    assert edits.ChangeName()(text) == edits.ChangeLocation()(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            'Mr. J. Smith paid 3.50 in the U.S. today. "Was it good?"\n',
            '"Was it good?" Mr. J. Smith paid 3.50 in the U.S. today.\n',
        ),
        ("It ran long .<br /><br />We left early !", "We left early !<br /><br />It ran long ."),
        ("It ran long. We left early", "It ran long. We left early"),
        ("It ran <b>long. We left</b> early.", "It ran <b>long. We left</b> early."),
    ],
)
def test_shuffling_sentences(text, expected):
    assert results(edits.ShuffleSentences(), text) == {expected}
    single = ["One sentence.", "Écoute!"]
    assert edits.ShuffleSentences()([*single, text, *single]) == [*single, expected, *single]
    assert edits.ShuffleSentences()(single[0]) == single[0]


def test_tfidf_substitution_keeps_the_keywords_and_uses_the_training_words():
    training = ["the cat is on the mat", "the dog is in the yard", "the fox is not at 5"]
    augmenter = edits.TfidfSubstitution(1.0).fit(training)
    for output in outputs(augmenter, "is zebra in quagga"):
        first, zebra, third, quagga = output.split()
        assert (zebra, quagga) == ("zebra", "quagga") and first != "is" and third != "in"
        assert {first, third} <= set(" ".join(training).split()) - {"not", "at", "5"}


def test_tfidf_insertion_favours_common_words():
    inserted = [
        text.split()[1]
        for text in outputs(edits.TfidfInsertion().fit(["the cat", "the dog", "the fox"]), "zebra", 300)
    ]
    assert 120 < inserted.count("the") < 180 and set(inserted) == {"the", "cat", "dog", "fox"}


def test_hypernyms_and_hyponyms_go_opposite_ways():
    assert "animals" in results(edits.ChangeHypernym(), "dogs") - results(edits.ChangeHyponym(), "dogs")
    assert "puppies" in results(edits.ChangeHyponym(), "dogs") - results(edits.ChangeHypernym(), "dogs")


def test_misspellings_are_real_ones_in_the_same_case():
    assert "Recieve" in results(edits.Misspell(), "Receive")


@pytest.mark.parametrize("share", [0.4, 0.6, 0.8])
def test_neighbours_at_the_start_of_a_text_are_all_deleted(share):
    deletion = edits.WordDeletion(share)
    made = {deletion.at(copy=copy)("Red kettles boil water quickly") for copy in range(60)}
    assert {len(text.split(" ")) for text in made} == {5 - round(5 * share)}
    assert {text.split(" ")[0] for text in made} >= {"Red", "kettles", "boil"}
