"""Small labelled datasets, and learners and encoders that are quick and easy to see through."""

import random
import zlib
from typing import ClassVar

import numpy as np
from datasets import Dataset

from hf_augment.learners import Learner

CUES = {"bad": ["awful", "bad"], "good": ["lovely", "great"]}
_NOUNS = [
    "bakery",
    "shop",
    "station",
    "office",
    "film",
    "story",
    "train",
    "kettle",
    "table",
    "window",
    "garden",
]


def reviews(count=80, seed=0):
    """Distinct texts, each with one word that tells its label."""
    rng, rows = random.Random(seed), {}
    while len(rows) < count:
        label = list(CUES)[len(rows) % 2]
        first, second, third = rng.sample(_NOUNS, 3)
        rows[f"the {first} near the {second} is a {rng.choice(CUES[label])} {third}"] = label
    return Dataset.from_dict({"text": list(rows), "label": list(rows.values())})


def relabelled(data, labels):
    return data.remove_columns("label").add_column("label", [labels[label] for label in data["label"]])


def bag_of_words(texts):
    vectors = np.zeros((len(texts), 512))
    for row, text in enumerate(texts):
        for word in text.lower().split():
            vectors[row, zlib.crc32(word.encode()) % 512] += 1
    return vectors


class Recorder(Learner):
    """Keeps each lesson. It knows its training rows by heart after ``needs`` steps, and guesses the rest."""

    batch_size = 8
    lessons: ClassVar[list] = []
    asked: ClassVar[list] = []

    def __init__(self, needs=1, steps=None):
        self.needs, self.steps = needs, steps

    def fit(self, lesson):
        Recorder.lessons.append(lesson)
        known = dict(zip(lesson.rows, lesson.targets, strict=True)) if lesson.steps >= self.needs else {}

        def predict(rows):
            Recorder.asked.append((lesson, rows))
            return [known.get(row, lesson.targets.mean(0)) for row in rows]

        return predict

    @classmethod
    def forget(cls):
        cls.lessons.clear()
        cls.asked.clear()
