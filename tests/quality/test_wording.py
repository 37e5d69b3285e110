import json
import math
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import evaluate
import numpy as np
import pytest
import torch

from hf_augment import quality
from hf_augment.quality import Dist2, Fluency, Grammaticality, LanguageTool, Similarity
from tests.encoders import tiny
from tests.labelled import bag_of_words

TEXTS = [
    " the",
    "a",
    "The little shop sells wonderful bread every morning.",
    "good <s> film 🎧",
    "quiet office",
]


def own_loss(model, ids, scored):
    inputs = torch.tensor([ids])
    labels = inputs.clone()
    labels[0, :-scored] = -100
    with torch.no_grad():
        return model(inputs, labels=labels).loss.item()


def tokens_of(tokenizer, text):
    return [
        tokenizer.bos_token_id,
        *tokenizer(text, add_special_tokens=False, split_special_tokens=True).input_ids,
    ]


def test_perplexity_is_the_models_own_loss_whatever_the_padding():
    model, tokenizer = tiny.gpt2()
    texts = [*TEXTS, *(" film" * count for count in range(20, 25))]
    ids = [tokens_of(tokenizer, text) for text in texts]
    assert len(ids[0]) == 2
    found = Fluency((model, tokenizer)).compute(predictions=texts)
    losses = [own_loss(model, each, len(each) - 1) for each in ids]
    np.testing.assert_allclose(found["perplexity_scores"], np.exp(losses), rtol=1e-4)
    assert found["perplexity"] == pytest.approx(np.exp(np.mean(losses)), rel=1e-4)


def test_a_text_longer_than_the_context_has_every_token_scored_once():
    model, tokenizer = tiny.gpt2()
    text = " " + " ".join(tiny.WORDS[:40] * 2)
    ids, size = tokens_of(tokenizer, text), tiny.POSITIONS
    assert len(ids) == 81
    with torch.no_grad():

        def summed(start, end, count):
            logits = model(torch.tensor([ids[start:end]])).logits[0, -count:]
            return torch.nn.functional.cross_entropy(
                logits, torch.tensor(ids[end + 1 - count : end + 1]), reduction="sum"
            )

        total = summed(0, size, size) + summed(24, 72, 24) + summed(32, 80, 8)
    found = Fluency((model, tokenizer)).compute(predictions=[text])["perplexity"]
    assert found == pytest.approx(math.exp(total / 80), rel=1e-4)


def test_an_empty_text_has_no_perplexity_and_spoils_no_other():
    found = Fluency(tiny.gpt2()).compute(predictions=["", "a film"])
    assert math.isnan(found["perplexity_scores"][0])
    assert found["perplexity"] == pytest.approx(found["perplexity_scores"][1])


@pytest.mark.parametrize(("measure", "build"), [(Fluency, tiny.gpt2), (Similarity, tiny.bert)])
def test_distinct_texts_are_scored_once_and_together(measure, build):
    model, tokenizer = build(**{"seed": 11} if build is tiny.bert else {})
    batches = []
    model.get_input_embeddings().register_forward_hook(lambda _, __, output: batches.append(len(output)))
    texts = [f"the {word} garden" for word in ("quiet", "small", "large")] * 20
    module = measure((model, tokenizer))
    for _ in range(2):
        module.compute(predictions=texts, **{"references": texts[::-1]} if measure is Similarity else {})
    assert batches == [3]


def test_similarity_is_the_cosine_of_mean_pooled_states(tmp_path):
    model, tokenizer = tiny.bert("AutoModel")
    with torch.no_grad():
        states = [model(**tokenizer(text, return_tensors="pt"))[0][0] for text in TEXTS[2::2]]
    folder = tiny.saved((model, tokenizer), tmp_path)

    def found():
        return Similarity(folder).compute(predictions=TEXTS[2:3], references=TEXTS[4:])["similarity"]

    assert found() == pytest.approx(
        torch.cosine_similarity(states[0].mean(0), states[1].mean(0), 0).item(), abs=1e-5
    )
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')
    (folder / "modules.json").write_text("[]")
    assert found() == pytest.approx(torch.cosine_similarity(states[0][0], states[1][0], 0).item(), abs=1e-5)


def test_similarity_sees_a_change_past_the_models_length_limit():
    start = "the garden " * 60
    found = Similarity(tiny.bert()).compute(
        predictions=[start + "awful " * 9, "", "a"], references=[start, "", "a"]
    )
    assert found["similarity_scores"][0] < 0.999
    assert found["similarity_scores"][1:] == pytest.approx([1, 1])


def test_the_default_checker_counts_errors_and_not_spacing():
    texts = ["The film is good .", "She bought an bicycle and and a lamp.", "", "好书 🎧"] * 60
    texts = [f"{text} {number}" if text else text for number, text in enumerate(texts)]
    counts = Grammaticality().compute(predictions=texts)["grammar_errors_scores"]
    assert (set(counts[0::4]), set(counts[1::4]), set(counts[2::4])) == ({0}, {2}, {0})


def test_every_measure_is_an_evaluate_module_and_they_combine():
    modules = [
        Dist2(),
        quality.Unchanged(),
        quality.TrainingCopies(),
        Similarity(bag_of_words),
        Grammaticality(),
    ]
    assert all(isinstance(module, evaluate.Measurement) for module in modules)
    together = evaluate.combine(modules)
    together.add_batch(predictions=["a b c", "d e"], references=["a b c", "x y"])
    together.add_batch(predictions=["X  y", "a b"], references=["z", "q"])
    found = together.compute()
    assert (found["unchanged"], found["training_copies"], found["dist2"]) == (0.25, 0.25, 0.8)
    assert found["similarity_scores"] == pytest.approx([1, 0, 0, 0], abs=1e-6)


def test_dist2_counts_characters_where_there_are_no_spaces():
    assert Dist2().compute(predictions=["好书好书"])["dist2"] == pytest.approx(2 / 3)


@pytest.fixture
def language_tool():
    forms = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            forms.append((self.path, form))
            self.send_response(200 if self.path == "/v2/check" else 307)
            self.send_header("Location", "/v2/check")
            self.end_headers()
            self.wfile.write(json.dumps({"matches": [{}] * form["text"][0].count("teh")}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield f"http://127.0.0.1:{server.server_port}", forms
        server.shutdown()


def test_language_tool_is_asked_once_for_each_text(language_tool):
    url, forms = language_tool
    texts = ["teh café & teh tea", "fine", "fine", " "]
    found = Grammaticality(LanguageTool(url + "/v2/", "de-DE")).compute(predictions=texts)
    assert found["grammar_errors_scores"] == [2, 0, 0, 0]
    assert forms == [("/v2/check", {"text": [text], "language": ["de-DE"]}) for text in texts[:2]]


def test_language_tool_follows_no_redirect(language_tool):
    url, forms = language_tool
    with pytest.raises(ValueError, match="status 307"):
        LanguageTool(url + "/moved").count_errors(["text"])
    assert len(forms) == 1


def test_a_public_server_is_refused_before_any_connection(monkeypatch):
    monkeypatch.setattr("socket.getaddrinfo", lambda *_: [(2, 1, 6, "", ("93.184.215.14", 443))])
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("It connected."))
    with pytest.raises(ValueError, match="public address"):
        LanguageTool("https://grammar.example").count_errors(["private"])
