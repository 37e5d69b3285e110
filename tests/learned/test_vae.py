import functools
import logging
import random

import numpy as np
import pytest
import torch
from datasets import ClassLabel, Dataset
from hypothesis import given
from hypothesis import strategies as st

from hf_augment import CVAE, EDA, VAELinked, VAEPar, VAESep, augment
from hf_augment.cli.main import main
from hf_augment.methods.vae import tokens
from hf_augment.methods.vae.network import Network, Shape
from hf_augment.models.cpu_linear import linear
from hf_augment.text.plain import wording_hashes
from tests.catalogue import SMALL_VAE

ALL = [VAESep, VAELinked, VAEPar, CVAE]
WORDS = {
    "essen": ["Brot", "Käse", "Suppe", "Kuchen", "Müsli", "Obst"],
    "reise": ["Zug", "Koffer", "Fähre", "Straße", "Hotel", "Flug"],
    "wetter": ["Regen", "Schnee", "Nebel", "Wind", "Hagel", "Frost"],
}
QUICK = {**SMALL_VAE, "min_updates": 150, "language": "de"}


def topics(per_class=20):
    rng, rows = random.Random(0), {}
    for label, words in WORDS.items():
        for _ in range(per_class):
            rows["Heute: {}, {} (und {})!".format(*rng.sample(words, 3))] = label
    return Dataset.from_dict({"text": list(rows), "label": list(rows.values())})


@functools.cache
def fitted(cls):
    return cls(**QUICK).fit(topics())


@pytest.mark.parametrize("cls", ALL)
def test_samples_are_new_well_spaced_and_of_their_class(cls):
    data = topics()
    new = augment(data, fitted(cls), n=2).to_list()[len(data) :]
    assert len(new) > 1.5 * len(data)
    texts = [row["text"] for row in new]
    assert not set(wording_hashes(texts)) & set(wording_hashes(data["text"]))
    assert not [text for text in texts if any(mark in text for mark in (" ,", "( ", " )", "  ", "unk"))]
    strays = [
        row
        for row in new
        for label in WORDS.keys() - {row["label"]}
        if any(w in row["text"] for w in WORDS[label])
    ]
    assert len(strays) <= {CVAE: 0.2, VAEPar: 0.5}.get(cls, 0) * len(new)


def test_the_four_are_arranged_as_in_the_paper():
    def count(cls, ending):
        return sum(name.endswith(ending) for name in fitted(cls).weights_.arrays)

    assert [count(cls, ".embedding.weight") for cls in ALL] == [3, 1, 1, 1]
    assert [count(cls, "output.weight") for cls in ALL] == [3, 3, 1, 1]
    widths = [fitted(cls).weights_.arrays["0.decoders.0.start.weight"].shape[1] for cls in ALL]
    assert widths == [16, 16, 16, 16 + 3]


def test_the_label_alone_steers_a_cvae():
    unchecked = fitted(CVAE).with_settings(clearest=1)
    for label, words in WORDS.items():
        texts = unchecked({"text": [f"row {n}" for n in range(30)], "label": [label] * 30})["text"]
        assert np.mean([any(word in text for word in words) for text in texts]) > 0.8


def test_a_fit_depends_on_the_seed_and_not_on_the_order_of_the_rows():
    state = torch.get_rng_state()
    with torch.no_grad():
        again = VAESep(**SMALL_VAE).fit(topics().shuffle(seed=1))
    assert again.weights_.digest == VAESep(**SMALL_VAE).fit(topics()).weights_.digest
    assert torch.equal(state, torch.get_rng_state())
    assert VAESep(**SMALL_VAE, seed=1).fit(topics()).weights_.digest != again.weights_.digest


def test_classes_are_matched_by_name_between_class_labels():
    row = Dataset.from_dict({"text": ["etwas"], "label": [0]})
    text = row.cast_column("label", ClassLabel(names=["wetter", "essen"])).map(fitted(VAESep))[0]["text"]
    assert any(word in text for word in WORDS["wetter"])


def test_balance_tops_up_a_small_class():
    data = topics().select([*range(5), *range(20, 36)])
    labels = augment(data, VAESep(**QUICK), balance=True)["label"]
    assert list(labels).count("essen") == list(labels).count("reise") == 16


def test_an_unlabelled_row_stays():
    assert fitted(VAESep)({"text": "Heute: nichts", "label": None})["text"] == "Heute: nichts"


@pytest.mark.parametrize(
    ("labels", "complaint"),
    [
        ([0.5] * 4, "0.5 is a score"),
        ([[0, 1]] * 4, "not a single class"),
        ([None] * 4, "no row has a label"),
        (["a", "a", "a", "rare"], r"at least 3 different texts.*'rare'"),
    ],
)
def test_labels_that_cannot_be_learned_are_refused(labels, complaint):
    with pytest.raises(ValueError, match=complaint):
        VAESep().fit({"text": ["one", "two", "three", "four"], "label": labels})


def test_an_unseen_label_and_an_unfitted_map_are_refused():
    with pytest.raises(ValueError, match="not fitted on the label 'sport'"):
        fitted(VAESep)({"text": "Tor", "label": "sport"})
    with pytest.raises(ValueError, match=r"call fit\(dataset\)"):
        topics().map(VAESep())


def test_a_copy_with_another_shape_is_not_fitted():
    assert fitted(VAESep).with_settings(seed=3, clearest=0.5, temperature=0.3).is_ready
    assert not fitted(VAESep).with_settings(hidden_size=8).is_ready


def test_collapse_is_reported_where_it_happens(caplog):
    with caplog.at_level(logging.WARNING):
        collapsed = CVAE(**QUICK, kl_weight=100, free_nats=0).fit(topics())
    assert all(found["collapsed"] for found in collapsed.diagnostics.values())
    assert "collapsed" in caplog.text
    assert not any(found["collapsed"] for found in fitted(VAESep).diagnostics.values())


def test_the_preset_yields_to_what_is_given():
    paper = VAESep(preset="paper", epochs=2)
    assert (paper.hidden_size, paper.word_dropout, paper.temperature, paper.epochs) == (2048, 0.6, 0, 2)


def test_fit_shows_progress(capsys):
    import datasets

    datasets.enable_progress_bars()
    VAEPar(**SMALL_VAE).fit(topics(5))
    assert "Fitting VAEPar" in capsys.readouterr().err


@given(st.text(st.sampled_from("ab é9'.,(\"-@ 好書ก\n👍🏽ि") | st.characters()))
def test_tokens_join_into_the_text_that_they_came_from(text):
    assert "".join(tokens.join(tokens.split(text)).split()) == "".join(text.split())


@pytest.mark.parametrize(
    "text",
    [
        'He said: "don\'t (ever) pay $3.50" - ok?',
        "我喜欢 iPhone，不贵。",
        "हिन्दी भाषा है।",
        "do n't , it 's 👍🏽",
    ],
)
def test_spacing_survives(text):
    assert tokens.join(tokens.split(text)) == text


def test_an_emoji_and_a_price_are_one_token_each():
    assert tokens.split("❤️ 👨‍👩‍👧 £5") == [" ❤️ ", " 👨‍👩‍👧 ", " £5 "]


def test_data_in_any_language_is_taken_with_no_setting():
    sentences = [
        f"Die Katze schläft heute wieder mit {n} Freunden auf dem warmen Sofa" for n in WORDS["essen"]
    ]
    others = [
        f"Wir fahren morgen nicht mit, weil uns {n} seit Wochen viel zu teuer ist" for n in WORDS["reise"]
    ]
    data = Dataset.from_dict({"text": (sentences + others) * 3, "label": ["a"] * 36})
    with pytest.raises(ValueError, match="language='de'"):
        augment(data, EDA())
    assert len(augment(data, VAESep(**SMALL_VAE))) > 36


def test_a_long_row_is_learned_up_to_the_end_of_a_sentence():
    assert tokens.join(tokens.of_row("One two three. Four five six seven.", False, 7)) == "One two three."


def test_one_step_is_what_the_gru_does():
    decoder = Network(Shape(4, 6, 2, 0), 5, [torch.arange(5)]).decoders[0]
    inputs, state = torch.randn(3, 4), torch.randn(3, 6)
    assert torch.allclose(
        decoder.step(inputs, state), decoder.gru(inputs[:, None], state[None])[1][0], atol=1e-6
    )


@pytest.mark.parametrize("trained", [3, 1], ids=["all", "frozen weights"])
def test_the_fast_product_has_the_gradients_of_the_plain_one(trained, monkeypatch):
    monkeypatch.setattr("hf_augment.models.cpu_linear._LEAST_WORK_TO_TRAIN", 0)
    tensors = [
        torch.randn(shape, requires_grad=at < trained) for at, shape in enumerate([(2, 5, 7), (3, 7), (3,)])
    ]
    fast, plain = (
        torch.autograd.grad(product(*tensors).pow(2).sum(), tensors[:trained])
        for product in (linear, torch.nn.functional.linear)
    )
    assert all(torch.allclose(*pair, atol=1e-3) for pair in zip(fast, plain, strict=True))


@pytest.mark.parametrize("cls", ALL)
def test_the_command_line_fits_it_on_a_file(cls, tmp_path):
    topics(5).to_csv(tmp_path / "in.csv")
    settings = [f"--{name}={value}" for name, value in QUICK.items() if name != "min_updates"]
    files = [str(tmp_path / "in.csv"), "-o", str(tmp_path / "out.csv"), "--min-updates=30"]
    main(["run", *files, "--method", cls.__name__, *settings])
    assert f",{cls.__name__}" in (tmp_path / "out.csv").read_text(encoding="utf-8")


def test_sampling_halves_its_batch_when_memory_runs_out(monkeypatch):
    rows, write = topics()[:], Network.write
    expected = fitted(VAESep)(rows)["text"]

    def small(network, latent, *others):
        if len(latent) > 40:
            raise RuntimeError("CUDA error: out of memory")
        return write(network, latent, *others)

    monkeypatch.setattr(Network, "write", small)
    assert fitted(VAESep)(rows)["text"] == expected
