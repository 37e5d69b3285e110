"""For one kind of edit: the two truncated SVDs, and the network from the first space to the second."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from hf_augment.methods.nes.explorer import explore
from hf_augment.models.embedder import Vectors
from hf_augment.models.placement import choose_device
from hf_augment.models.training import shuffled_batches, train
from hf_augment.text.kernel import Ints

if TYPE_CHECKING:
    from hf_augment.methods.nes.augmenter import NES

_BATCH_SIZE = 64
_CHECKS = 10
# Every fifth source is held out, to tell when the network begins to learn its pairs by heart.
_HELD_OUT_EVERY = 5


def basis_of(vectors: Vectors, width: int) -> Vectors:
    """A truncated SVD's components, one a row. There are no more than the vectors' rank."""
    values, axes = np.linalg.eigh(vectors.T.astype(np.float64) @ vectors)
    count = min(width, max(1, int((values > 1e-10 * values[-1]).sum())))
    return np.ascontiguousarray(axes[:, ::-1][:, :count].T, np.float32)


class Predictor:
    """``source_basis`` is the paper's gamma, ``basis`` its delta, and the layers its tau.

    With ``keeps_source`` the network gives the change from the source, whose part outside the SVD stays.
    """

    def __init__(self, arrays: Mapping[str, Vectors], source_basis: Vectors, keeps_source: bool) -> None:
        self._source_basis, self._keeps_source = source_basis, keeps_source
        self._basis, self._spread = arrays["basis"], arrays["spread"]
        count = sum(name.startswith("weight.") for name in arrays)
        self._layers = [(arrays[f"weight.{at}"], arrays[f"bias.{at}"]) for at in range(count)]

    def predict(self, sources: Vectors) -> Vectors:
        """The expected embedding after an edit."""
        return self._restored(self._reduced(sources), sources)

    def vary(self, sources: Vectors, rows: Ints, keys: Ints, noise: float, share: float) -> Vectors:
        """A vector for each key, around the prediction for ``sources[rows]``."""
        distinct, places = np.unique(rows, return_inverse=True)
        points = self._reduced(sources[distinct])[places]
        # Uniform noise on that share of the dimensions then has `noise` times the real edits' spread.
        reach = self._spread * np.float32(noise * (3 / share) ** 0.5)
        return self._restored(explore(points, keys, reach, share), sources[rows])

    def _reduced(self, sources: Vectors) -> Vectors:
        states = sources @ self._source_basis.T
        for at, (weight, bias) in enumerate(self._layers):
            states = (np.maximum(states, 0) if at else states) @ weight.T + bias
        return states

    def _restored(self, points: Vectors, sources: Vectors) -> Vectors:
        vectors: Vectors = points @ self._basis
        if self._keeps_source:
            vectors += sources
        return vectors


def fit_predictor(
    nes: NES, source_basis: Vectors, old: Vectors, new: Vectors, bar: Any
) -> dict[str, Vectors]:
    """A ``Predictor``'s arrays, from embeddings before and after an edit. Call it under ``seeded``."""
    wanted = new - old if nes.keep_source else new
    basis = basis_of(wanted, nes.width)
    inputs, targets = old @ source_basis.T, wanted @ basis.T
    is_held_out = np.unique(old, axis=0, return_inverse=True)[1].ravel() % _HELD_OUT_EVERY == 1
    arrays = {"basis": basis, "spread": np.zeros(len(basis), np.float32)}
    for at, (weight, bias) in enumerate(_layers(nes, inputs, targets, is_held_out, bar)):
        arrays |= {f"weight.{at}": weight, f"bias.{at}": bias}
    errors = (new - Predictor(arrays, source_basis, nes.keep_source).predict(old)) @ basis.T
    return {**arrays, "spread": np.sqrt((errors**2).mean(0))}


def _layers(nes: NES, inputs: Vectors, targets: Vectors, is_held_out: Any, bar: Any) -> list[list[Vectors]]:
    """The weights and biases at the check with the least error on the held-out pairs."""
    import torch

    device = choose_device(nes.device)
    # The network sees values near 1, and its first and last layers then take in the scales.
    in_scale, out_scale = (float(np.sqrt((values**2).mean())) or 1.0 for values in (inputs, targets))
    given, wanted = (torch.from_numpy(each).to(device) for each in (inputs / in_scale, targets / out_scale))
    sizes = [inputs.shape[1], *nes.hidden_sizes, targets.shape[1]]
    layers = [torch.nn.Linear(*pair) for pair in pairwise(sizes)]
    hidden = [
        part for layer in layers[:-1] for part in (layer, torch.nn.ReLU(), torch.nn.Dropout(nes.dropout))
    ]
    network = torch.nn.Sequential(*hidden, layers[-1]).to(device)
    learned = np.flatnonzero(~is_held_out)
    checked = np.flatnonzero(is_held_out) if is_held_out.any() else learned
    # It begins as the mean of the targets.
    layers[-1].weight.data.zero_()
    layers[-1].bias.data.copy_(wanted[learned].mean(0))
    batches, every = shuffled_batches([0] * len(learned), _BATCH_SIZE), max(1, nes.steps // _CHECKS)
    best: list[Any] = [np.inf, None]

    def error(rows: Ints) -> Any:
        return torch.nn.functional.mse_loss(network(given[rows]), wanted[rows])

    @torch.no_grad()
    def keep_if_best() -> None:
        network.eval()
        if (found := error(checked).item()) < best[0]:
            best[:] = found, [[each.cpu().numpy().copy() for each in layer.parameters()] for layer in layers]
        network.train()

    def loss_at(step: int) -> Any:
        if step % every == 0:
            keep_if_best()
        return error(learned[next(batches)])

    train(network, loss_at, steps=nes.steps, learning_rate=nes.learning_rate, bar=bar)
    keep_if_best()
    found: list[list[Vectors]] = best[1]
    found[0][0] /= in_scale
    found[-1] = [each * out_scale for each in found[-1]]
    return found
