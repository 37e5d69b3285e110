"""One GRU VAE (Bowman et al., 2016), with a decoder for each group of classes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from hf_augment.models.cpu_linear import ROWS_ROUNDED, linear
from hf_augment.text.kernel import Ints, kernel

# It begins a decoder's input and ends its output. Only an input is ever unknown.
EDGE, UNKNOWN = 0, 1


class Shape(NamedTuple):
    embedding_size: int
    hidden_size: int
    latent_size: int
    conditions: int  # the classes that the decoder is told of, or 0


class Network(nn.Module):
    """``outputs`` holds the sorted tokens that each decoder can write, beginning with ``EDGE``."""

    def __init__(self, shape: Shape, vocabulary_size: int, outputs: Sequence[Any]) -> None:
        super().__init__()
        self.conditions = shape.conditions
        self.embedding = nn.Embedding(vocabulary_size, shape.embedding_size)
        self.class_embedding = nn.Embedding(shape.conditions, shape.embedding_size)
        self.encoder = nn.GRU(shape.embedding_size, shape.hidden_size, batch_first=True)
        self.posterior = nn.Linear(shape.hidden_size + shape.conditions, 2 * shape.latent_size)
        self.decoders = nn.ModuleList(_Decoder(shape, tokens) for tokens in outputs)

    @classmethod
    def restored(cls, shape: Shape, tensors: dict[str, Any]) -> Network:
        count = sum(name.endswith(".tokens") for name in tensors)
        outputs = [tensors[f"decoders.{at}.tokens"] for at in range(count)]
        with torch.device("meta"):
            network = cls(shape, len(tensors["embedding.weight"]), outputs)
        network.load_state_dict(tensors, assign=True)
        network.eval()
        return network

    def encode(self, rows: Sequence[list[int]], classes: Any) -> tuple[Any, Any]:
        """The mean and the log variance of each row's latent vector."""
        ids, lengths = self._padded(rows)
        states = self.encoder(self.embedding(ids))[0]
        last = states[torch.arange(len(rows)), lengths]
        mean, log_variance = self.posterior(self._conditioned(last, classes)).chunk(2, 1)
        return mean, log_variance

    def losses(
        self, rows: Sequence[list[int]], classes: Any, decoder: int, dropout: float, word_dropout: float
    ) -> tuple[Any, Any]:
        """The tokens' loss and the KL divergence, each summed over a row and averaged over the rows."""
        mean, log_variance = self.encode(rows, classes)
        latent = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        ids, lengths = self._padded(rows)
        given = ids[:, :-1].masked_fill(
            torch.rand(ids[:, :-1].shape, device=ids.device) < word_dropout, UNKNOWN
        )
        given = nn.functional.pad(given, (1, 0), value=EDGE)
        inputs = nn.functional.dropout(self._input(given, classes[:, None]), dropout, self.training)
        own = self.decoders[decoder]
        states = own.gru(inputs, own.start(self._conditioned(latent, classes))[None])[0]
        is_scored = torch.arange(ids.shape[1], device=ids.device) <= lengths[:, None]
        targets = torch.searchsorted(own.tokens, ids[is_scored])
        token_loss = nn.functional.cross_entropy(own.logits(states[is_scored]), targets, reduction="sum")
        return token_loss / len(rows), divergences(mean, log_variance).sum() / len(rows)

    def write(
        self, latent: Any, classes: Any, decoder: int, steps: int, chances: Any, temperature: float
    ) -> Ints:
        """A row of tokens for each latent vector, padded with ``EDGE``; empty if it stutters or never ends.

        All are of one class. It is greedy at ``temperature`` 0, and else draws by ``chances[row, step]``.
        """
        own = self.decoders[decoder]
        state, tokens = own.start(self._conditioned(latent, classes)), own.tokens.cpu().numpy()
        written = np.zeros((len(latent), steps), np.int64)
        waiting, last = np.arange(len(latent)), written[:, 0].copy()
        for step in range(steps):
            state = own.step(self._input(torch.from_numpy(last).to(state.device), classes[:1]), state)
            logits = own.logits(state)
            if temperature:
                totals = (logits / temperature).softmax(1).cumsum(1)
                drawn = torch.searchsorted(totals, chances[waiting, step, None] * totals[:, -1:])[:, 0].cpu()
            else:  # NumPy's argmax is several times as fast as torch's.
                drawn = logits.numpy().argmax(1) if logits.is_cpu else logits.argmax(1).cpu()
            last = tokens[np.asarray(drawn)]
            if len(going_on := _append(waiting, last, written, step)) < len(waiting):
                waiting, last = waiting[going_on], last[going_on]
                state = state.index_select(0, torch.from_numpy(going_on).to(state.device))
            if not len(waiting):
                break
        written[waiting] = EDGE
        return written[:, : step + 1]

    def _input(self, ids: Any, classes: Any) -> Any:
        # A class that only the first state is told of is soon forgotten.
        return self.embedding(ids) + self.class_embedding(classes) if self.conditions else self.embedding(ids)

    def _conditioned(self, vectors: Any, classes: Any) -> Any:
        if not self.conditions:
            return vectors
        return torch.cat([vectors, nn.functional.one_hot(classes, self.conditions).to(vectors)], 1)

    def _padded(self, rows: Sequence[list[int]]) -> tuple[Any, Any]:
        """Each row is followed by at least one ``EDGE``."""
        width, device = max(map(len, rows)) + 1, self.embedding.weight.device
        ids = torch.tensor([row + [EDGE] * (width - len(row)) for row in rows], device=device)
        return ids, torch.tensor([len(row) for row in rows], device=device)


class _Decoder(nn.Module):
    def __init__(self, shape: Shape, tokens: Any) -> None:
        super().__init__()
        self.register_buffer("tokens", tokens)
        self.start = nn.Linear(shape.latent_size + shape.conditions, shape.hidden_size)
        self.gru = nn.GRU(shape.embedding_size, shape.hidden_size, batch_first=True)
        self.output = nn.Linear(shape.hidden_size, len(tokens))

    def step(self, inputs: Any, state: Any) -> Any:
        """What ``gru`` does for one token, without the cost of a sequence."""
        return torch.gru_cell(inputs, state, *self.gru.all_weights[0])

    def logits(self, states: Any) -> Any:
        if len(states) < ROWS_ROUNDED:
            return self.output(states)
        padded = nn.functional.pad(states, (0, 0, 0, -len(states) % ROWS_ROUNDED))
        return linear(padded, self.output.weight, self.output.bias)[: len(states)]


@kernel
def _append(rows: Ints, tokens: Ints, written: Ints, step: int) -> Ints:
    """Writes a token in each row, and gives the places of those that go on."""
    going_on, count = np.empty(len(rows), np.int64), 0
    for at in range(len(rows)):
        own, is_lost = written[rows[at]], False
        own[step] = tokens[at]
        # A decoder that has lost its way says the same three tokens again.
        for end in range(2, step):
            if own[end] == own[step] and own[end - 1] == own[step - 1] and own[end - 2] == own[step - 2]:
                is_lost = True
        if is_lost:
            own[:] = EDGE
        elif tokens[at] != EDGE:
            going_on[count], count = at, count + 1
    return going_on[:count]


def divergences(mean: Any, log_variance: Any) -> Any:
    """From the standard normal, for each row and dimension, in nats."""
    return (mean**2 + log_variance.exp() - 1 - log_variance) / 2
