"""The ``Trainer`` callback."""

from __future__ import annotations

import logging
import math
import sys
import traceback
from collections.abc import Mapping
from typing import Any

import torch
from accelerate.utils import gather_object
from datasets import Dataset
from transformers import Trainer, TrainerCallback

from hf_augment.core import settings as check
from hf_augment.core.augmenter import Augmenter
from hf_augment.workflows.callback.encoder import Preprocess
from hf_augment.workflows.callback.feed import Feed
from hf_augment.workflows.callback.planning import Planner
from hf_augment.workflows.callback.serving import MixedRows, RewritingSampler, RewritingStream, Schedule
from hf_augment.workflows.prepare import checked

logger = logging.getLogger(__name__)

LOG_KEY = "augmented_share"


class AugmentCallback(TrainerCallback):
    """Rewrites a fresh share of a ``Trainer``'s training rows on each epoch, always from the originals.

    Evaluation data is untouched. A set-up that would train on stale labels, or on no augmented rows, is
    refused before the first step. The share of rows that changed is logged as ``augmented_share``.

    Args:
        augmenter: One that learns and is not fitted is fitted on a copy.
        dataset: The trainer's training rows, in the same order, with their text: raw or tokenised. It can be
            left out where the trainer's loader still has the text, or the tokenizer decodes exactly.
        preprocess: The batched function that made the trainer's rows from the raw ones. By default it is
            the trainer's tokenizer, with the truncation and padding that give those rows.
        share: The share of the rows to rewrite on each epoch.
        clean_epochs: So many epochs at the end train on the originals alone.

    >>> from datasets import Dataset
    >>> from hf_augment import EDA
    >>> train = Dataset.from_dict({"text": ["The kettle boils water quickly."], "label": [1]})
    >>> callbacks = [AugmentCallback(EDA(), dataset=train, clean_epochs=1)]  # for Trainer(callbacks=...)
    """

    def __init__(
        self,
        augmenter: Augmenter,
        *,
        dataset: Any = None,
        preprocess: Preprocess | None = None,
        share: float = 0.5,
        clean_epochs: int = 0,
    ) -> None:
        self.augmenter = checked(augmenter)
        augmenter.require_texts("AugmentCallback")
        is_rows = hasattr(dataset, "__getitem__") or isinstance(dataset, torch.utils.data.IterableDataset)
        if dataset is not None and (
            not is_rows or isinstance(dataset, Mapping | str) or hasattr(dataset, "iloc")
        ):
            raise TypeError(
                f"dataset= takes the training split, such as data['train'], not {type(dataset).__name__}. "
                "Dataset.from_dict and Dataset.from_pandas make one."
            )
        if preprocess is not None and (not callable(preprocess) or hasattr(preprocess, "model_max_length")):
            raise TypeError(
                "preprocess= takes the function that you gave to map, such as "
                f"lambda rows: tokenizer(rows['text']), not {type(preprocess).__name__}."
            )
        self.dataset = dataset
        self.preprocess = preprocess
        self.share = check.fraction("share", share)
        self.clean_epochs = check.whole("clean_epochs", clean_epochs)
        self._feed: Feed | None = None

    def on_train_begin(
        self, args: Any, state: Any, control: Any, *, train_dataloader: Any, **objects: Any
    ) -> None:
        self._release()
        feed = Feed(train_dataloader, self.dataset)
        if isinstance(feed.dataset, MixedRows | RewritingStream):
            raise ValueError("A trainer takes one AugmentCallback. Remove the other.")
        first_clean_epoch = self._first_clean_epoch(state.num_train_epochs)
        trainer = _calling_trainer()
        planner = Planner(
            self.augmenter,
            self.preprocess,
            feed,
            feed.tokenizer(objects["processing_class"]),
            getattr(objects["model"], "config", None),
            args.length_column_name,
            _evaluation_sets(trainer),
            trainer and trainer.train_dataset,
        )
        # The checks run the collator, which may mask tokens at random.
        with torch.random.fork_rng(devices=[]):
            originals, rewriter = planner.plan(self.dataset)
        self._schedule = Schedule(
            self.share, first_clean_epoch, self.augmenter.seed, feed.original.num_workers
        )
        if feed.is_stream:
            feed.replace(RewritingStream(feed.dataset, originals, rewriter, self._schedule))
        else:
            sampler = RewritingSampler(
                feed.original.batch_sampler,
                feed.dataset,
                originals,
                rewriter,
                self._schedule,
                epochs=state.num_train_epochs,
                is_only_rank=args.world_size == 1,
            )
            feed.replace(MixedRows(feed.dataset, feed.transform), sampler)
        self._feed = feed
        self._next_epoch = _first_epoch(args, state, train_dataloader)
        self._served = self._changed = 0

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **objects: Any) -> None:
        if self._feed is None:
            raise RuntimeError("AugmentCallback was added after training began. Add it before train().")
        self._schedule.begin(self._next_epoch)
        self._next_epoch += 1

    def on_step_begin(self, args: Any, state: Any, control: Any, **objects: Any) -> None:
        # Replacing the loader is not a documented feature. The first rank may be the only one that reads.
        if state.is_world_process_zero and not (self._feed and self._schedule.tally()[0]):
            raise RuntimeError(
                "The trainer is not reading from the loader that it showed to AugmentCallback, so it would "
                "train on the original rows alone. Use augment(dataset, augmenter) instead."
            )

    def on_epoch_end(self, args: Any, state: Any, control: Any, **objects: Any) -> None:
        served, changed = map(sum, zip(*gather_object([self._schedule.tally()]), strict=True))
        self._served, self._changed = self._served + served, self._changed + changed
        if not served:
            return
        state.log_history.append({LOG_KEY: changed / served, "epoch": state.epoch, "step": state.global_step})
        if state.is_world_process_zero:
            logger.log(
                logging.WARNING if self._schedule.share and not changed else logging.INFO,
                "Epoch %d: %s changed %d of %d training rows (%.0f%%).",
                self._schedule.epoch + 1,
                self.augmenter.name,
                changed,
                served,
                100 * changed / served,
            )

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, Any], **objects: Any) -> None:
        if "train_loss" in logs and self._feed and self._served:
            logs[LOG_KEY] = self._changed / self._served

    def on_train_end(self, args: Any, state: Any, control: Any, **objects: Any) -> None:
        self._release()

    def _release(self) -> None:
        if self._feed:
            self._feed.restore()
        self._feed = None

    def _first_clean_epoch(self, epochs: int) -> int:
        if self.clean_epochs and epochs == sys.maxsize:
            raise ValueError(
                "clean_epochs= needs the number of epochs, which a stream does not tell. Leave it out, and "
                "train the last steps without the callback."
            )
        if self.clean_epochs and self.clean_epochs >= epochs:
            raise ValueError(
                f"clean_epochs={self.clean_epochs} leaves none of the {epochs} epochs to augment. Lower it."
            )
        return epochs - self.clean_epochs if self.clean_epochs else sys.maxsize


def _calling_trainer() -> Trainer | None:
    """A trainer does not show a callback its datasets."""
    callers = (frame.f_locals.get("self") for frame, _ in traceback.walk_stack(sys._getframe()))
    return next((caller for caller in callers if isinstance(caller, Trainer)), None)


def _evaluation_sets(trainer: Trainer | None) -> list[Dataset]:
    sets = trainer and trainer.eval_dataset
    listed = sets.values() if isinstance(sets, dict) else [sets]
    return [each for each in listed if isinstance(each, Dataset)]


def _first_epoch(args: Any, state: Any, loader: Any) -> int:
    """As Trainer counts it on resuming. ``state.epoch`` does not count the passes over a stream."""
    if state.num_train_epochs == sys.maxsize:
        return 0
    return int(state.global_step // max(math.ceil(len(loader) / args.gradient_accumulation_steps), 1))
