"""The augmenter under test, and the rows that it is tested on."""

from __future__ import annotations

import os
import pickle
import random
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

import dill
import numpy as np
from datasets import ClassLabel, Dataset
from datasets.fingerprint import Hasher

from hf_augment.core.augmenter import Augmenter

PLACES = ("Lisbon", "Norway", "Vienna")
TEXTS = (
    "The small bakery in Lisbon sells wonderful bread every morning.",
    "Jennifer did not enjoy the film, and it's far too long. She left early!",
    "Where can I order 250 crêpes for the café? We are in Norway 📎",
    "Great kettle,  quick delivery.\r\nWould buy again 👍🏽",
    "The journey to Vienna was terrible and the driver seemed tired",
    "I do not think that the price of $1,299.50 is fair for an old sofa.",
)
_IN_A_NEW_PROCESS = """
import pickle, sys
from datasets.fingerprint import Hasher
sys.path[:] = pickle.load(sys.stdin.buffer)
augmenter, rows = pickle.load(sys.stdin.buffer)
print("", pickle.dumps((Hasher.hash(augmenter), augmenter(rows))).hex())
"""


class ContractError(AssertionError):
    """An augmenter broke a promise."""


def expect(holds: object, message: str) -> None:
    if not holds:
        raise ContractError(message)


class Subject:
    """Serves plain texts to any augmenter, as tagged tokens if that is what it takes."""

    def __init__(self, augmenter: Augmenter) -> None:
        self.is_tokenised = bool(augmenter.tags)
        self.column = "tokens" if self.is_tokenised else "text"
        self.augmenter = augmenter
        if augmenter.column or augmenter.output_column or augmenter.label_column or augmenter.spans:
            raise ValueError("check_augmenter brings its own rows. Leave out the settings that name columns.")
        if not augmenter.is_ready:
            self.augmenter = augmenter.with_settings().fit(self.dataset(TEXTS))

    def rows(self, texts: Sequence[str | None]) -> dict[str, list[Any]]:
        labels = [TEXTS.index(text) % 2 if text in TEXTS else 0 for text in texts]
        if not self.is_tokenised:
            return {"text": list(texts), "label": labels}
        tokens = [None if text is None else text.split(" ") for text in texts]
        tags = [row and ["B-LOC" if token in PLACES else "O" for token in row] for row in tokens]
        return {"tokens": tokens, **dict.fromkeys(self.augmenter.tags, tags), "label": labels}

    def dataset(self, texts: Sequence[str | None]) -> Dataset:
        dataset = Dataset.from_dict({**self.rows(texts), "weight": [0.1 * at for at in range(len(texts))]})
        return dataset.cast_column("label", ClassLabel(names=["bad", "good"]))

    def texts(self, values: Sequence[Any]) -> list[Any]:
        return [" ".join(value) if isinstance(value, list) else value for value in values]

    def rewrite(self, texts: Sequence[str | None], copy: int = 0, **settings: Any) -> list[Any]:
        augmenter = self.augmenter.with_settings(**settings) if settings else self.augmenter
        return self.texts(augmenter.at(copy=copy)(self.rows(texts))[self.column])


def in_a_new_process(augmenter: Augmenter, rows: Any) -> Any:
    """What the augmenter makes of the rows there, where it must have the same fingerprint."""
    other = subprocess.run(
        [sys.executable, "-c", _IN_A_NEW_PROCESS],
        input=pickle.dumps(sys.path) + dumps((augmenter, rows)),
        env={**os.environ, "PYTHONHASHSEED": "4711"},
        capture_output=True,
    )
    expect(
        other.returncode == 0, f"it failed in a new process: {other.stderr.decode(errors='replace')[-500:]}"
    )
    fingerprint, output = pickle.loads(bytes.fromhex(other.stdout.split()[-1].decode()))
    # Pickling changes how an array lies in memory, and with that its fingerprint.
    here = Hasher.hash(pickle.loads(dumps(augmenter)))
    expect(fingerprint == here, "it has another fingerprint in a new process")
    return output


def random_states() -> tuple[Any, ...]:
    torch = sys.modules.get("torch")
    return random.getstate(), pickle.dumps(np.random.get_state()), torch and torch.get_rng_state().tolist()


def dumps(value: Any) -> bytes:
    """As ``datasets`` does, since the standard pickler refuses a lambda."""
    return bytes(dill.dumps(value, recurse=True))
