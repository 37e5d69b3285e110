"""The augmenter under test, and the rows that it is tested on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from datasets import ClassLabel, Dataset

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
        labels = [len(text or "") % 2 for text in texts]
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
