"""The CNN of Ferreira (2021), as a custom learner for `compare`."""

import functools
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from hf_augment.learners import Learner, Lesson, Predictor
from hf_augment.models.embedder import ENGLISH_EMBEDDER, Embedder
from hf_augment.models.identity import files_identity
from hf_augment.text import flags
from hf_augment.text.language import load_language

FILTERS = 64
STOP_WORDS = {word for word, kind in load_language("en").words.items() if kind == flags.STOP}


class CNN(Learner):
    """Two convolutions over frozen word vectors, max pooling, a dense layer and tanh; MSE and Adam.

    Args:
        vectors: A GloVe text file, or a sentence encoder, which is given each word by itself.
    """

    batch_size = 32

    def __init__(
        self,
        vectors: str = ENGLISH_EMBEDDER,
        *,
        width: int = 2,
        units: int = 100,
        dropout: float = 0.1,
        steps: int | None = None,
    ) -> None:
        self.vectors, self.width, self.units, self.dropout, self.steps = vectors, width, units, dropout, steps

    def fit(self, lesson: Lesson) -> Predictor:
        table, ids = self._encoded(lesson.rows)
        network = Network(table.shape[1], self.width, self.units, self.dropout)
        optimiser = torch.optim.Adam(network.parameters(), fused=True)
        targets = torch.tensor(lesson.targets, dtype=torch.float32)
        epochs = -(-lesson.steps * self.batch_size // len(ids))
        order = torch.cat([torch.randperm(len(ids)) for _ in range(epochs)])
        for batch in order.split(self.batch_size)[: lesson.steps]:
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(network(table, ids[batch]), targets[batch]).backward()
            optimiser.step()
        network.eval()

        @torch.no_grad()
        def predict(rows: Sequence[tuple[str, ...]]) -> np.ndarray:
            return network(*self._encoded(rows)).numpy()

        return predict

    def external_state(self) -> object:
        return files_identity(self.vectors)

    def _encoded(self, rows: Sequence[tuple[str, ...]]) -> tuple[torch.Tensor, torch.Tensor]:
        """A table of word vectors whose first row is padding, and each row's words as places in it."""
        texts = [
            [word for word in re.findall(r"[\w%]+", text.lower()) if word not in STOP_WORDS]
            for (text,) in rows
        ]
        places = {word: at for at, word in enumerate(sorted({"company"}.union(*texts)), 1)}
        table = torch.tensor(word_vectors(self.vectors)(list(places)), dtype=torch.float32)
        ids = [torch.tensor([places[word] for word in words or ["company"]]) for words in texts]
        return torch.nn.functional.pad(table, (0, 0, 1, 0)), torch.nn.utils.rnn.pad_sequence(
            ids, batch_first=True
        )


class Network(torch.nn.Module):
    def __init__(self, inputs: int, width: int, units: int, dropout: float) -> None:
        super().__init__()
        self.convolutions = torch.nn.ModuleList(
            torch.nn.Conv1d(size, FILTERS, width) for size in (inputs, FILTERS)
        )
        self.head = torch.nn.Sequential(
            torch.nn.Dropout(dropout),
            torch.nn.Linear(FILTERS, units),
            torch.nn.ReLU(),
            torch.nn.Dropout(dropout),
            torch.nn.Linear(units, 1),
            torch.nn.Tanh(),
        )

    def forward(self, table: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
        ids = ids[:, ids.any(0)]
        states, is_word = table[ids].transpose(1, 2), (ids > 0)[:, None]
        for convolution in self.convolutions:
            # Masked, so that a row's answer does not depend on the length of its neighbours.
            states = (
                convolution(torch.nn.functional.pad(states, (0, convolution.kernel_size[0] - 1))).relu()
                * is_word
            )
        return self.head(states.amax(2))


@functools.cache
def word_vectors(source: str) -> Callable[[list[str]], np.ndarray]:
    if not Path(source).is_file():
        embedder = Embedder(source)
        # GloVe's vectors are about this long.
        return lambda words: 6 * embedder.embed(words)
    with open(source, encoding="utf-8") as lines:
        known = {
            word: np.array(values, np.float32)
            for word, *values in (line.rstrip().split(" ") for line in lines)
        }
    unknown = np.zeros_like(next(iter(known.values())))
    return lambda words: np.array([known.get(word, unknown) for word in words])
