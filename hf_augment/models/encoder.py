"""Runs a transformer on windows of tokens, and leaves a model that the user loaded as it is."""

from __future__ import annotations

import copy
import functools
import math
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, groupby
from typing import Any, NamedTuple

from hf_augment.models.batching import run_in_batches
from hf_augment.models.cache import per_process
from hf_augment.models.identity import ModelSource, is_loaded, is_named
from hf_augment.models.loading import Checkpoint, ModelUnavailableError, quiet_transformers
from hf_augment.models.pieces import Splitter
from hf_augment.models.placement import choose_device, cpu_threads
from hf_augment.models.progress import progress
from hf_augment.models.training import Schedule, seeded, train
from hf_augment.models.weights import Weights

DEFAULT_ENCODER = "google-bert/bert-base-uncased"


# A CPU gains nothing from larger batches, and small ones need the least padding.
_BATCH_TOKENS_ON_CPU = 768
_BATCH_TOKENS_ON_ACCELERATOR = 16_384
# A batch's longest window is at most this many times its shortest, which bounds the padding.
_SPREAD, _SPREAD_IF_CHEAP = 1.25, 3
# An attention map grows with the square of this.
_LONGEST_WINDOW = 512
_SIGNATURE = 256
# Whatever the mask says, padding reaches their tokens, through a convolution, a pooling or a hash.
_READ_PADDING = {"canine", "convbert", "fnet", "funnel", "mobilebert", "nystromformer", "reformer", "yoso"}


class Head(NamedTuple):
    """What a model must have on top of its encoder."""

    auto_class: str
    description: str
    class_endings: tuple[str, ...]


NO_HEAD = Head("AutoModel", "an encoder", ("",))
CLASSIFIER = Head("AutoModelForSequenceClassification", "a classifier", ("ForSequenceClassification",))
MASKED_LM = Head("AutoModelForMaskedLM", "a masked language model", ("ForMaskedLM", "BertForPreTraining"))
CAUSAL_LM = Head("AutoModelForCausalLM", "a causal language model", ("ForCausalLM", "LMHeadModel"))
SEQ2SEQ = Head(
    "AutoModelForSeq2SeqLM", "a sequence-to-sequence model", ("ForConditionalGeneration", "MTModel")
)


class Inputs(NamedTuple):
    """A batch of windows, padded on the right, and the number of each among all the windows."""

    numbers: list[int]
    ids: Any
    attention_mask: Any


def check_model(model: ModelSource, head: Head) -> ModelSource:
    """A ``model=`` setting, checked as far as can be done with no download."""
    if is_loaded(model):
        network = model[0] if isinstance(model, tuple) else model
        _check_kind(
            type(network).__name__, network.config, [type(part).__name__ for part in network.modules()], head
        )
    elif not (is_named(model) and str(model).strip()):
        raise ValueError(
            "model= takes a Hub name, a local folder, a loaded model or a (model, tokenizer) pair, "
            f"not {model!r:.80}."
        )
    return model


def classifies_padded(model: Any, tokenizer: Any) -> bool:
    """A decoder's head finds a text's end by its own padding token, and padding on the left moves a text."""
    padding = tokenizer.pad_token_id
    finds_end = padding == _own_padding(model) or _is_like_bert(model.config)
    return _may_pad(model) and padding is not None and finds_end and tokenizer.padding_side == "right"


def classifies_batches(model: Any) -> bool:
    """A decoder's head with no padding token refuses several texts, even of one length."""
    return _own_padding(model) is not None or _is_like_bert(model.config)


class Encoder:
    """A model and its tokenizer. It holds nothing that a fork can break. ``tuning`` is from ``fine_tune``."""

    def __init__(
        self,
        model: ModelSource,
        device: str | None,
        head: Head,
        *,
        eager: bool = False,
        tuning: Weights | None = None,
        int8: bool = False,
    ) -> None:
        self._source, self._device, self._head, self._eager = model, device, head, eager
        self._tuning, self._int8 = tuning, int8

    @property
    def checkpoint(self) -> Checkpoint:
        # A folder's files may have changed since the last call.
        return Checkpoint(self._source) if is_named(self._source) else self._given

    @property
    def splitter(self) -> Splitter:
        checkpoint = self.checkpoint
        return per_process(("splitter", checkpoint.identity), lambda: Splitter(checkpoint.tokenizer))

    @property
    def window(self) -> int:
        """The most tokens that the model is given in a row."""
        positions = getattr(self.checkpoint.config, "max_position_embeddings", _LONGEST_WINDOW)
        # RoBERTa keeps two positions for padding, and not every tokenizer states a limit.
        spare = 0 if self.splitter.limit <= positions else 2
        return int(min(positions - spare, self.splitter.limit, _LONGEST_WINDOW))

    def state(self) -> Hashable:
        """Changes when the weights do, as a loaded model's do while it trains."""
        import torch

        checkpoint = self.checkpoint
        variant = self._tuning and self._tuning.digest, self._int8
        if checkpoint.given_model is None:
            return checkpoint.identity, self._device, variant
        sums = tuple(
            weight.detach().sum(dtype=torch.float32).item() for weight in checkpoint.given_model.parameters()
        )
        return checkpoint.identity, hash(sums), variant

    def describe(self) -> dict[str, Any]:
        return {"model": self.checkpoint.label, "revision": self.checkpoint.revision}

    def run[Result](
        self, read: Callable[[Any, Inputs], Sequence[Result]], windows: Sequence[list[int]]
    ) -> list[Result]:
        """What ``read(model, inputs)`` gives for each window. It may hook the model until it returns."""
        import torch

        from hf_augment.models.cpu_layers import can_skip_padding, padding_skipped

        if not windows:
            return []
        padding = self.splitter.padding
        with torch.inference_mode(False), torch.no_grad():
            model, lock = self._model()
            device = model.device

            def read_batch(batch: list[_Window]) -> Sequence[Result]:
                inputs = _padded(batch, padding, device)._replace(numbers=[window.number for window in batch])
                with lock, padding_skipped(model, inputs.attention_mask):
                    return read(model, inputs)

            tokens = _BATCH_TOKENS_ON_CPU if device.type == "cpu" else _BATCH_TOKENS_ON_ACCELERATOR
            may_pad = _may_pad(model)
            if self._head == CLASSIFIER:
                may_pad = classifies_padded(model, self.checkpoint.tokenizer)
                tokens = tokens if classifies_batches(model) else 1
            numbered = sorted((_Window(ids, number) for number, ids in enumerate(windows)), key=len)
            results: dict[int, Result] = {}
            # On an accelerator, another batch costs more than padding does.
            spread = _SPREAD_IF_CHEAP if can_skip_padding(model) or device.type != "cpu" else _SPREAD
            for _, group in groupby(numbered, lambda window: int(math.log(len(window), spread))):
                alike = list(group)
                answers = run_in_batches(read_batch, alike, max(1, tokens // len(alike[-1])), may_pad=may_pad)
                results.update(zip((window.number for window in alike), answers, strict=True))
        return [results[number] for number in range(len(windows))]

    def run_grouped[Result](
        self, read: Callable[[Any, Inputs], Sequence[Result]], windows: Sequence[Sequence[list[int]]]
    ) -> list[list[Result]]:
        """``run`` for texts that each have any number of windows."""
        results = iter(self.run(read, [window for several in windows for window in several]))
        return [[next(results) for _ in several] for several in windows]

    def signature(self) -> Any:
        """Some pretrained weights, by which what was tuned on them can tell that they are the same."""
        matrices = [each for each in self.pretrained(self.checkpoint).parameters() if each.ndim == 2]
        return matrices[len(matrices) // 2].detach().flatten()[:_SIGNATURE].float().cpu().numpy().copy()

    def inputs(self, windows: Sequence[list[int]], device: Any) -> Inputs:
        return _padded(windows, self.splitter.padding, device)

    def fine_tune(self, loss_of: Callable[[Any], Any], schedule: Schedule, description: str) -> Weights:
        """``loss_of(model)`` gives the next batch's loss. The pretrained weights stay as they are."""
        from hf_augment.models.adapters import learned, trainable

        checkpoint = self.checkpoint
        with seeded(schedule.seed), quiet_transformers(), progress(schedule.steps, description) as bar:
            model = trainable(self.pretrained(checkpoint), schedule.rank)
            train(
                model,
                lambda _: loss_of(model),
                steps=schedule.steps,
                learning_rate=schedule.learning_rate,
                bar=bar,
            )
        return learned(model, checkpoint.label if checkpoint.revision else None)

    @contextmanager
    def borrowed(self) -> Iterator[Any]:
        """The model, for a caller that forms its own batches."""
        model, lock = self._model()
        with lock:
            yield model

    @functools.cached_property
    def _given(self) -> Checkpoint:
        cpu_threads()
        return Checkpoint(self._source)

    def _model(self) -> tuple[Any, threading.Lock]:
        from hf_augment.models.adapters import tuned

        checkpoint, tuning = self.checkpoint, self._tuning
        device = (
            checkpoint.given_model.device
            if checkpoint.given_model is not None
            else choose_device(self._device)
        )
        key = ("encoder", checkpoint.identity, self._head, self._eager, self._int8, str(device))
        if tuning:
            cpu_threads()
            return tuning.built(
                key, lambda: (self._twin(tuned(self.pretrained(checkpoint), tuning)), threading.Lock())
            )
        if checkpoint.given_model is not None:
            return self._twin(self.pretrained(checkpoint)), threading.Lock()
        return per_process(key, lambda: (self._twin(self.pretrained(checkpoint)), threading.Lock()))

    def pretrained(self, checkpoint: Checkpoint) -> Any:
        if checkpoint.given_model is not None:
            cpu_threads()
            return checkpoint.given_model
        classes, device = checkpoint.config.architectures, choose_device(self._device)
        _check_kind(checkpoint.label, checkpoint.config, classes, self._head)
        # The body under the checkpoint's own head is shared with whoever needs that head.
        for head in (MASKED_LM, CLASSIFIER) if self._head == NO_HEAD else ():
            if any(name.endswith(head.class_endings) for name in classes or ()):
                # Some sentence encoders name a head that their files lack.
                with suppress(ModelUnavailableError):
                    return checkpoint.model(head.auto_class, device).base_model
        return checkpoint.model(self._head.auto_class, device)

    def _twin(self, model: Any) -> Any:
        """The same weights in modules of our own, whose mode, hooks and attention we are free to set."""
        from hf_augment.models.cpu_layers import use_fast_layers
        from hf_augment.models.generation.int8 import has_int8, quantise

        shared = {id(tensor): tensor for tensor in chain(model.parameters(), model.buffers())}
        twin = copy.deepcopy(model, shared).eval()
        if self._eager:
            twin.set_attn_implementation("eager")
        if self._int8 and has_int8(twin.device):
            quantise(twin)
        use_fast_layers(twin)
        return twin


class _Window(list[int]):
    def __init__(self, ids: list[int], number: int) -> None:
        super().__init__(ids)
        self.number = number


def _padded(windows: Sequence[list[int]], padding: int, device: Any) -> Inputs:
    import torch

    width = max(map(len, windows))
    ids = torch.tensor([[*window, *[padding] * (width - len(window))] for window in windows])
    mask = torch.arange(width) < torch.tensor([len(window) for window in windows])[:, None]
    return Inputs(list(range(len(windows))), ids.to(device), mask.long().to(device))


def _check_kind(label: str, config: Any, classes: Sequence[str] | None, head: Head) -> None:
    if config.is_encoder_decoder and head != SEQ2SEQ:
        raise ValueError(f"{label} has a decoder. Give an encoder such as BERT or RoBERTa as model=.")
    if classes and not any(name.endswith(head.class_endings) for name in classes):
        raise ValueError(f"model= must be {head.description} here, and {label} is not.")
    if head == CAUSAL_LM and getattr(config, "is_decoder", None) is False and _is_like_bert(config):
        raise ValueError(f"{label} has is_decoder=False, so it sees the tokens that it should predict.")


def _may_pad(model: Any) -> bool:
    return model.config.model_type not in _READ_PADDING


def _own_padding(model: Any) -> int | None:
    return getattr(model.config.get_text_config(), "pad_token_id", None)


def _is_like_bert(config: Any) -> bool:
    from transformers import MODEL_FOR_MASKED_LM_MAPPING

    return type(config) in MODEL_FOR_MASKED_LM_MAPPING
