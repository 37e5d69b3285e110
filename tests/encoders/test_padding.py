import pytest
import torch
import transformers

from hf_augment.models import cpu_layers
from hf_augment.models.encoder import NO_HEAD, Encoder
from tests.encoders import tiny

WINDOWS = [list(range(5, 5 + length)) for length in (9, 23, 12, 26, 10)]


def encoder_of(model_type):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    config = transformers.AutoConfig.for_model(model_type, vocab_size=64, initializer_range=0.2, **sizes)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = transformers.AutoModel.from_config(config).eval()
    return model, Encoder((model, tiny.bert()[1]), None, NO_HEAD)


def states_and_gradients(model, ids, mask):
    with torch.enable_grad():
        embedded = model.get_input_embeddings()(ids).detach().requires_grad_()
        with model.get_input_embeddings().register_forward_hook(lambda *_: embedded):
            states = model(input_ids=ids, attention_mask=mask)[0]
        (gradient,) = torch.autograd.grad((states[..., 0] * mask).sum(), embedded)
    return torch.cat([states, gradient], -1)


@pytest.mark.parametrize("model_type", sorted(cpu_layers._IGNORE_PADDING))
def test_skipped_padding_changes_no_state_and_no_gradient(model_type, monkeypatch):
    model, encoder = encoder_of(model_type)
    shapes, linear = set(), cpu_layers.linear
    monkeypatch.setattr(
        cpu_layers, "linear", lambda *given: shapes.add(given[0].shape[:-1]) or linear(*given)
    )
    found = encoder.run(lambda twin, inputs: list(states_and_gradients(twin, *inputs[1:])), WINDOWS)
    # The 80 tokens were multiplied together, and the 130 places never. A pooler reads one token of each row.
    assert shapes - {(len(WINDOWS),)} == {(80,)}
    for window, padded in zip(WINDOWS, found, strict=True):
        ids = torch.tensor([window])
        alone = states_and_gradients(model, ids, torch.ones_like(ids))[0]
        torch.testing.assert_close(padded[: len(window)], alone, atol=1e-4, rtol=1e-3)


def test_other_architectures_share_a_batch_only_with_windows_of_like_length():
    widths = encoder_of("albert")[1].run(lambda _, inputs: [len(row) for row in inputs.ids], WINDOWS)
    assert all(width <= 1.25 * len(window) for window, width in zip(WINDOWS, widths, strict=True))
