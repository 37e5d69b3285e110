"""Rows and augmenters that the tests share with the processes that they start."""

import os
import signal
import time
from pathlib import Path

import multiprocess
import numpy as np
from datasets import Dataset

from hf_augment import Augmenter, BackTranslation
from tests.samples import REVIEWS


def reviews(count):
    return Dataset.from_dict(
        {
            "text": [f"{REVIEWS[at % 8]} Order {at % 500}." for at in range(count)],
            "label": [int(at % 5 == 0) for at in range(count)],
        }
    )


def sentences(count):
    return Dataset.from_dict({"text": [f"The small shop sells bread for {at}." for at in range(count)]})


def translate(texts, source, target):
    """Notes each text in the file LOG, and kills its process at the text KILL_AT."""
    if any(os.environ.get("KILL_AT") == text for text in texts):
        os.kill(os.getpid(), signal.SIGKILL)
    if target == "en":
        return [text.replace("small", "little") for text in texts]
    with open(os.environ["LOG"], "a") as log:
        log.write("".join(f"{os.getpid()} {text}\n" for text in texts))
    return texts


def back_translation(**settings):
    return BackTranslation("de", translator=translate, **settings)


def meet(folder, count):
    """Waits until that many processes have come, so that none does all the work before the others start."""
    Path(folder, str(os.getpid())).touch()
    deadline = time.monotonic() + 120
    while len(os.listdir(folder)) < count:
        assert time.monotonic() < deadline, "Nobody came."
        time.sleep(0.05)


class Signed(Augmenter):
    """Adds the process's number and its threads to each text."""

    def __init__(self, folder, processes=2, **common):
        super().__init__(**common)
        self.folder, self.processes = str(folder), processes

    def rewrite(self, batch):
        from hf_augment.models.placement import cpu_threads

        meet(self.folder, self.processes)
        return [f"{text}|{os.getpid()}|{cpu_threads()}" for text in batch.texts]


class QuickSigned(Signed):
    is_quick = True


class Fatal(Augmenter):
    """Kills the first process that meets the text "Order 300." and works in any other."""

    def __init__(self, mark, **common):
        super().__init__(**common)
        self.mark = str(mark)

    def rewrite(self, batch):
        if any("Order 300." in text for text in batch.texts) and not os.path.exists(self.mark):
            Path(self.mark).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return [text.upper() for text in batch.texts]


class QuickFatal(Fatal):
    """The main process shares in quick work, so it waits for its worker to die."""

    is_quick = True

    def rewrite(self, batch):
        if multiprocess.parent_process():
            Path(self.mark).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        for worker in multiprocess.active_children():
            worker.join(120)
        return [text.upper() for text in batch.texts]


class Mapped(Signed):
    """Says whether its array is whole, and what holds its memory."""

    def __init__(self, folder, **common):
        super().__init__(folder, **common)
        self.numbers = np.arange(1_000_000)

    def rewrite(self, batch):
        meet(self.folder, self.processes)
        self.numbers[0] = 0  # It may be written to.
        is_whole = self.numbers.sum() == 499_999_500_000
        holder = self.numbers
        while (inner := getattr(holder, "base", None)) is not None:
            holder = inner
        return [f"{text}|{is_whole}, {type(holder).__name__}" for text in batch.texts]
