import logging
import random

import pytest
import torch
from datasets import ClassLabel

from hf_augment import Compose, LMGenerator, augment
from hf_augment.methods.lm_generator.prompts import cleaned, one_line
from hf_augment.models.generation import int8
from hf_augment.models.generation.local import LocalWriter
from hf_augment.models.generation.protocol import Prompt, Sampling
from hf_augment.workflows.card import updated_card
from hf_augment.workflows.summary import summarise
from tests.encoders import tiny
from tests.taught.world import endpoint, knowing, labelled, sentence, true_label

SMOL, T5 = "HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"
KEY = "sk-very-secret"
PROMPTS = [
    Prompt("Questions.\nQ: Why is it late?\nQ:", own, f"Ask a question.{own}")
    for own in ("", " Who", " In the old")
]


def remote(url, **settings):
    return LMGenerator("served", endpoint=url, teacher=knowing, **settings)


def any_class(request):
    rng = random.Random(request["seed"])
    return sentence(rng.choice(["food", "travel"]), rng)


@pytest.mark.parametrize("model", [SMOL, T5])
def test_the_shared_cache_and_a_shrinking_batch_write_what_generate_writes(model):
    writer = LocalWriter(model, None, int8=False)
    written = writer.write(PROMPTS, [1, 2, 3], Sampling(1.0, 1, 30))
    tokenizer = writer.encoder.checkpoint.tokenizer
    with writer.encoder.borrowed() as network:
        for prompt, text in zip(PROMPTS, written, strict=True):
            inputs = tokenizer(
                prompt.instruction if model == T5 else prompt.shared + prompt.own, return_tensors="pt"
            )
            ids = network.generate(**inputs, do_sample=False, max_new_tokens=30)[0]
            plain = tokenizer.decode(
                ids[0 if model == T5 else inputs.input_ids.shape[1] :], skip_special_tokens=True
            )
            assert text.strip() == plain.partition("\n")[0].strip() != ""


def test_a_rows_text_depends_on_its_key_and_not_on_its_batch():
    writer, sampling, state = LocalWriter(SMOL, None, int8=True), Sampling(1.0, 50, 25), torch.get_rng_state()
    together = writer.write(PROMPTS * 2, range(6), sampling)
    assert together == [
        writer._written([prompt], [key], sampling)[0] for key, prompt in enumerate(PROMPTS * 2)
    ]
    assert len(set(together)) > 3 and torch.equal(state, torch.get_rng_state())


def test_an_unfinished_text_is_dropped():
    assert LocalWriter(SMOL, None, int8=True).write(PROMPTS[:1], [1], Sampling(1.0, 1, 2)) == [None]


def test_an_int8_layer_is_close_to_its_original_which_stays_as_it_was():
    layer, states = torch.nn.Linear(64, 32), torch.randn(2, 20, 64)
    expected = layer(states)
    assert torch.allclose(int8.quantise(torch.nn.Sequential(layer))(states), expected, atol=0.03)
    assert torch.equal(layer(states), expected)


def test_a_tuned_model_writes_in_the_manner_of_each_class(tmp_path):
    settings = {"mode": "tuned", "epochs": 7, "check_class": False, "temperature": 0.7}
    generator = LMGenerator("distilbert/distilgpt2", **settings).fit(data := labelled(24))
    new = augment(data, generator).to_list()[24:]
    assert (
        len(new) > 18 and sum(row["text"].startswith("the ") and " was " in row["text"] for row in new) > 15
    )
    generator.save_pretrained(tmp_path)
    assert LMGenerator.from_pretrained(tmp_path).weights_.digest == generator.weights_.digest


def test_a_sequence_to_sequence_model_can_be_tuned(monkeypatch):
    monkeypatch.setattr("hf_augment.methods.lm_generator.augmenter._FEWEST_UPDATES", 1)
    generator = LMGenerator(T5, "tuned", check_class=False).fit(data := labelled(8))
    assert any(array.any() for name, array in generator.weights_.arrays.items() if "lora_B" in name)
    assert generator(data[:3])["text"] != data[:3]["text"]


def test_a_prompt_longer_than_the_models_context_still_works():
    data = labelled(6).map(lambda row: {"text": row["text"] * 50})
    assert len(LMGenerator(tiny.gpt2(), "paraphrase", check_class=False).fit(data)(data[:])["text"]) == 6


def test_the_teacher_turns_away_texts_of_another_class():
    with endpoint(any_class) as (url, _):
        checked, unchecked = (
            augment(labelled(20), remote(url, check_class=on)).to_list()[20:] for on in (True, False)
        )
    assert len(checked) == 20 and all(true_label(row["text"]) == row["label"] for row in checked)
    assert any(true_label(row["text"]) != row["label"] for row in unchecked)


@pytest.mark.parametrize(
    ("settings", "labels", "shown", "hidden"),
    [
        ({}, None, "“food”", "travel"),
        ({"descriptions": {"food": "things to eat"}}, None, "“things to eat”", "food"),
        ({}, ["LABEL_0", "LABEL_1"], "of one class", "LABEL"),
        ({"mode": "paraphrase"}, None, "in other words", "food"),
        ({"mode": "keywords"}, None, "with the words", " was "),
    ],
)
def test_what_each_mode_asks(settings, labels, shown, hidden):
    data = labelled(6)
    if labels:
        data = data.class_encode_column("label").cast_column("label", ClassLabel(names=labels))
    with endpoint(any_class) as (url, requests):
        generator = remote(url, tries=1, **settings).fit(data)
        assert not requests
        data.take(1).map(generator)
    (request,) = requests
    asked = request["messages"][0]["content"]
    assert shown in asked and hidden not in asked
    assert (data[0]["text"] in asked) == (settings.get("mode") != "keywords")
    assert (request["path"], request["model"]) == ("/v1/chat/completions", "served")


@pytest.mark.parametrize(
    "answer",
    [
        ("the soup was", "length"),
        "Sure! Here is one: the soup",
        "Here's another one: the soup",
        "Okay, here it is: the soup",
        labelled(6)[2]["text"].upper(),
        "",
        None,
        "Here is a new text of the class “food”",
        "I'm sorry, but I can't help with that request.",
    ],
)
def test_cut_off_texts_echoes_and_training_rows_are_not_kept(answer):
    with endpoint(lambda request: answer) as (url, requests):
        assert remote(url, check_class=False).fit(labelled(6))(row := labelled(6)[0]) == row
    assert len(requests) == 3


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        ("3. Oktober was good", "3. Oktober was fine", "3. Oktober was fine"),
        ("Soup was good", "1. Soup was fine", "Soup was fine"),
        ("Soup was good", "<think>\nA synonym.\n</think>\n\nSoup was fine", "Soup was fine"),
        ("Soup was good", ("Soup was fine", "eos"), "Soup was fine"),
        ("I must laugh", "I can't help laughing", "I can't help laughing"),
    ],
)
def test_a_paraphrase_loses_only_what_the_model_put_around_it(text, answer, expected):
    with endpoint(lambda request: answer) as (url, _):
        generator = remote(url, mode="paraphrase", check_class=False).fit(labelled(6))
        assert generator({"text": text, "label": "food"})["text"] == expected


def test_an_endpoint_that_never_says_an_answer_is_whole_is_named():
    with endpoint(lambda request: ("Soup", None)) as (url, _), pytest.raises(OSError, match="finish_reason"):
        augment(labelled(6), remote(url))


def test_a_long_row_is_paraphrased_to_its_end():
    text = "The soup was cold.  " * 30 + "\nThe bread was cold."
    with endpoint(
        lambda request: request["messages"][0]["content"].split("\n")[0].replace("cold", "cool")
    ) as (url, _):
        generator = remote(url, mode="paraphrase").fit(labelled(6))
        assert generator({"text": text, "label": "food"})["text"] == text.replace("cold", "cool")


def test_an_endpoint_is_asked_nothing_twice_and_may_refuse_a_row_but_not_cut_off_all():
    with endpoint(lambda request: any_class(request) if request["seed"] % 3 else 400) as (url, requests):
        assert len(augment(labelled(12), remote(url), n=2, balance=True)) == 24
    assert len({request["seed"] for request in requests}) == len(requests)
    with (
        endpoint(lambda request: ("the", "length")) as (url, _),
        pytest.raises(ValueError, match="max_new_tokens="),
    ):
        augment(labelled(12), remote(url))


def test_the_key_reaches_the_endpoint_and_nothing_else(tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    with endpoint(any_class) as (url, requests):
        generator = LMGenerator("served", "paraphrase", check_class=False, endpoint=url, api_key=KEY)
        grown = augment(labelled(4), Compose([generator]))
        generator.fit(labelled(4)).save_pretrained(tmp_path)
        with pytest.raises(ValueError, match="endpoint= of LMGenerator is never saved"):
            LMGenerator.from_pretrained(tmp_path)
        LMGenerator.from_pretrained(tmp_path, endpoint=url, api_key=KEY)(labelled(4)[0])
    assert all(f"Bearer {KEY}" in request["headers"] for request in requests)
    card = updated_card(
        "", {"train": summarise(grown, 3)}, repo_id="a/b", config_name="default", is_whole_config=True
    )
    public = (
        grown.info.description
        + card
        + "".join(file.read_text(errors="replace") for file in tmp_path.iterdir())
    )
    assert KEY not in public + caplog.text + repr(generator) and url not in public


def test_the_environments_openai_key_goes_to_no_other_host_and_a_refusal_quotes_no_key(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "from-the-environment")
    with endpoint(lambda request: 401) as (url, requests):
        for key in (None, KEY):
            with pytest.raises(OSError, match="401") as refusal:
                remote(url, api_key=key).fit(labelled(4))(labelled(4)[0])
    assert KEY not in str(refusal.value) and "from-the-environment" not in str(requests)


def test_prompts_that_quote_training_rows_are_not_saved(tmp_path):
    with pytest.raises(ValueError, match="quote its training rows"):
        LMGenerator(tiny.gpt2(), check_class=False).fit(labelled(4)).save_pretrained(tmp_path)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"endpoint": "localhost:8000"}, "takes an address"),
        ({"endpoint": "http://me:key@127.0.0.1/v1", "model": "m"}, "A key goes in api_key="),
        ({"endpoint": "http://127.0.0.1/v1"}, "model's name there"),
        ({"api_key": KEY}, "none is named"),
        ({"descriptions": ["food"]}, "maps labels"),
    ],
)
def test_bad_settings_are_refused(settings, complaint):
    with pytest.raises(ValueError, match=complaint):
        LMGenerator(**settings)


def test_a_long_example_is_cut_at_a_sentence_and_real_texts_are_not_taken_for_echoes():
    assert one_line("It was fine.\nReally " + "very " * 200) == "It was fine."
    assert cleaned('"Dull", he said, "and long"') == '"Dull", he said, "and long"'
    assert cleaned("Here is a film to love.") == "Here is a film to love."
