"""A transformers model as a translator."""

import warnings
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

from hf_augment.models.batching import run_in_batches
from hf_augment.models.cache import forget, per_process
from hf_augment.models.loading import Checkpoint
from hf_augment.models.placement import choose_device, cpu_threads
from hf_augment.models.translation.conversion import ConversionError, converted_folder
from hf_augment.models.translation.engines import AUTO_CLASS, CTranslate2Engine, TransformersEngine
from hf_augment.models.translation.families import Ids, control_ids, encode, prompt_for
from hf_augment.models.translation.protocol import BATCH_ON_ACCELERATOR, USUAL_BATCH, Decoding

# T5 has relative positions and states no limit; it was trained on this many.
_DEFAULT_POSITIONS = 512
# One sentence is bound by memory bandwidth, to which further threads add little.
_MAX_THREADS_ON_A_SENTENCE = 4
_FEW_SENTENCES, _ODD_SMALL_JOBS = 3, 3


class Seq2SeqTranslator:
    """One direction of a Marian, T5, M2M100 or NLLB model. Weights load at the first translation."""

    def __init__(
        self, checkpoint: Checkpoint, source: str, target: str, decoding: Decoding, token: str | None = None
    ) -> None:
        self.checkpoint, self.source, self.target, self.decoding = checkpoint, source, target, decoding
        self.prompt = prompt_for(checkpoint, source, target, token)
        self._positions = getattr(checkpoint.config, "max_position_embeddings", _DEFAULT_POSITIONS)
        self._control_ids = control_ids(checkpoint.tokenizer)
        direction = (tuple(self.prompt.before), tuple(self.prompt.forced))
        search = (decoding.num_beams, decoding.backend, str(decoding.device))
        self.key: Hashable = (checkpoint.identity, direction, search)

    def translate(self, texts: Sequence[str]) -> list[list[str]]:
        tokenizer = self.checkpoint.tokenizer
        sentences = {row: ids for row, ids in enumerate(encode(tokenizer, texts)) if self._can_read(ids)}
        found = dict(zip(sentences, self._search(list(sentences.values())), strict=True))
        return [
            [tokenizer.decode(ids, clean_up_tokenization_spaces=False).strip() for ids in found.get(row, [])]
            for row in range(len(texts))
        ]

    def describe(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "target": self.target,
            "model": self.checkpoint.label,
            "revision": self.checkpoint.revision,
            "backend": "ctranslate2 int8" if self._converted_folder() else "transformers",
        }

    def _can_read(self, ids: Ids) -> bool:
        return 0 < len(ids) < self._positions - len(self.prompt.before) and self._control_ids.isdisjoint(ids)

    def _length_limit(self, ids: Ids) -> int:
        return min(2 * len(ids) + 12, self._positions - len(self.prompt.forced) - 1)

    def _search(self, sentences: list[Ids]) -> list[list[Ids]]:
        if not sentences:
            return []
        engine, end = self._engine(len(sentences)), self.checkpoint.tokenizer.eos_token_id

        def search(batch: list[Ids]) -> list[list[Ids]]:
            limits = [self._length_limit(ids) for ids in batch]
            sources = [[*self.prompt.before, *ids, end] for ids in batch]
            found = engine.search(sources, self.prompt.forced, self.decoding.num_beams, max(limits))
            # Each sentence is held to its own limit, so that its neighbours do not matter.
            return [
                [ids for ids in hypotheses if len(ids) < limit and self._control_ids.isdisjoint(ids)]
                for hypotheses, limit in zip(found, limits, strict=True)
            ]

        is_on_cpu = isinstance(engine, CTranslate2Engine) or engine.model.device.type == "cpu"
        size = self.decoding.batch_size or (USUAL_BATCH if is_on_cpu else BATCH_ON_ACCELERATOR)
        return run_in_batches(search, sentences, size, engine.workers, engine.may_pad)

    def _engine(self, sentences: int) -> CTranslate2Engine | TransformersEngine:
        if not (folder := self._converted_folder()):
            return TransformersEngine(self.checkpoint.model(AUTO_CLASS, self._device()))
        # Threads do most on batches of their own, but a few sentences are done sooner if they share each.
        # Each way needs its own copy of the weights, so one replaces the other, but not for an odd small job.
        cores, tokenizer = cpu_threads(), self.checkpoint.tokenizer
        to_wait: Counter[Path] = per_process("small jobs to wait", Counter)
        to_wait[folder] = to_wait[folder] - 1 if sentences <= _FEW_SENTENCES else _ODD_SMALL_JOBS
        layouts = [(1, min(cores, _MAX_THREADS_ON_A_SENTENCE)), (cores, 1)]
        layout, other = layouts if to_wait[folder] < 0 else layouts[::-1]
        if other != layout:
            forget((folder, other))
        return per_process((folder, layout), lambda: CTranslate2Engine(folder, tokenizer, *layout))

    def _device(self) -> Any:
        given = self.checkpoint.given_model
        return choose_device(self.decoding.device if given is None else given.device)

    def _converted_folder(self) -> Path | None:
        backend = self.decoding.backend
        key = ("converted", self.checkpoint.identity, backend, str(self.decoding.device))
        return None if backend == "transformers" else per_process(key, self._convert)

    def _convert(self) -> Path | None:
        automatic = self.decoding.backend == "auto"
        if automatic and self._device().type != "cpu":
            return None
        try:
            return converted_folder(self.checkpoint, self.prompt)
        except ConversionError as error:
            if not automatic:
                raise ConversionError(f'{error} Pass backend="transformers".') from error
            warnings.warn(f"{error} Using transformers, which is slower.", stacklevel=2)
            return None
