"""A transformers model that writes, in this process."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from hf_augment.models.batching import run_in_batches
from hf_augment.models.cache import per_process
from hf_augment.models.encoder import CAUSAL_LM, SEQ2SEQ, Encoder
from hf_augment.models.generation.protocol import Prompt, Sampling, write_once
from hf_augment.models.generation.steps import Ids, Steps, continuing
from hf_augment.models.identity import ModelSource
from hf_augment.models.loading import Checkpoint, quiet_transformers
from hf_augment.models.training import Schedule, shuffled_batches
from hf_augment.models.weights import Weights

_ROWS_ON_CPU, _ROWS_ON_ACCELERATOR = 48, 256
_WIDTH_STEP = 64
_NOT_SCORED = -100


class LocalWriter:
    def __init__(
        self, model: ModelSource, device: str | None, int8: bool, tuning: Weights | None = None
    ) -> None:
        checkpoint = Checkpoint(model)
        self._is_seq2seq = bool(checkpoint.config.is_encoder_decoder)
        head = SEQ2SEQ if self._is_seq2seq else CAUSAL_LM
        # An encoder's inputs are padded, and int8 would turn the rounding of that into other tokens.
        self.encoder = Encoder(model, device, head, tuning=tuning, int8=int8 and not self._is_seq2seq)

    def describe(self) -> dict[str, Any]:
        return self.encoder.describe()

    def count(self, text: str) -> int:
        return len(self.encoder.splitter.split(text).ids)

    def write(self, prompts: Sequence[Prompt], keys: Sequence[int], sampling: Sampling) -> list[str | None]:
        write = functools.partial(self._written, sampling=sampling)
        return write_once(("written", self.encoder.state(), sampling), prompts, keys, write)

    def _written(
        self, prompts: Sequence[Prompt], keys: Sequence[int], sampling: Sampling
    ) -> list[str | None]:
        import torch

        from hf_augment.models.generation.sampling import sample

        ids = list(map(self._ids, prompts))
        # A prompt's padding goes by its own length, so a row's text owes nothing to the rest of its batch.
        groups: dict[int, list[int]] = {}
        for row in sorted(range(len(ids)), key=lambda row: ids[row][0]):
            width = min(self._room, (len(ids[row][0]) // _WIDTH_STEP + 1) * _WIDTH_STEP)
            groups.setdefault(width, []).append(row)
        texts: list[str | None] = [None] * len(prompts)
        sampling = sampling._replace(max_tokens=min(sampling.max_tokens, self._room))
        with torch.no_grad(), quiet_transformers(), self.encoder.borrowed() as model:
            size = _ROWS_ON_CPU if model.device.type == "cpu" else _ROWS_ON_ACCELERATOR
            for width, rows in groups.items():
                stepper = self._answering(model) if self._is_seq2seq else continuing(model, width)

                def run(batch: list[list[int]], stepper: Any = stepper) -> list[list[int] | None]:
                    step, given = stepper([ids[row] for row, *_ in batch])
                    return sample(step, given, [keys[row] for row, *_ in batch], self._ends, sampling)

                written = run_in_batches(run, [[row, *ids[row][1]] for row in rows], size)
                for row, tokens in zip(rows, written, strict=True):
                    texts[row] = self._decoded(tokens) if tokens else None
        return texts

    def tune(self, prompts: Sequence[Prompt], texts: Sequence[str], schedule: Schedule, name: str) -> Weights:
        """Learns to write each text after its prompt."""
        splitter = self.encoder.splitter
        given = [[token for part in self._ids(prompt) for token in part] for prompt in prompts]
        wanted = [
            [*splitter.split(text).ids, *splitter.after]
            if self._is_seq2seq
            else splitter.split(f" {text}\n").ids
            for text in texts
        ]
        wanted = [ids[: self._room] for ids in wanted]
        batches = shuffled_batches(list(map(len, wanted)), schedule.batch_size)

        def loss_of(model: Any) -> Any:
            rows = next(batches)
            read = [given[row] + wanted[row] * (not self._is_seq2seq) for row in rows]
            scored = [[_NOT_SCORED] * len(given[row]) * (not self._is_seq2seq) + wanted[row] for row in rows]
            inputs, labels = (self.encoder.inputs(each, model.device) for each in (read, scored))
            targets = labels.ids.masked_fill(labels.attention_mask == 0, _NOT_SCORED)
            return model(input_ids=inputs.ids, attention_mask=inputs.attention_mask, labels=targets).loss

        return self.encoder.fine_tune(loss_of, schedule, f"Fitting {name}")

    @property
    def _room(self) -> int:
        """The tokens that each of a prompt's two parts, and the new text, may take."""
        return int(min(getattr(self.encoder.checkpoint.config, "max_position_embeddings", 1536), 1536) // 3)

    def _ids(self, prompt: Prompt) -> Ids:
        """The shared tokens and the row's own, which are never none. A long part loses its beginning."""
        splitter, room = self.encoder.splitter, self._room
        if self._is_seq2seq:
            return [], [*splitter.before, *splitter.split(prompt.instruction).ids[-room:], *splitter.after]
        *shared, last = [
            *splitter.before,
            *splitter.split(prompt.shared).ids[1 + len(splitter.before) - room :],
        ]
        return shared, [last, *splitter.split(prompt.own).ids[-room:]]

    def _answering(self, model: Any) -> Any:
        def stepper(rows: list[Ids]) -> Any:
            inputs = self.encoder.inputs([own for _, own in rows], model.device)
            states = model.get_encoder()(input_ids=inputs.ids, attention_mask=inputs.attention_mask)[0]
            context = {"encoder_outputs": states, "attention_mask": inputs.attention_mask}
            start = model.generation_config.decoder_start_token_id
            return Steps(model, None, "decoder_input_ids", context), [[start]] * len(rows)

        return stepper

    @functools.cached_property
    def _ends(self) -> frozenset[int]:
        """The tokens that end a text, or a line."""
        checkpoint = self.encoder.checkpoint

        def find() -> frozenset[int]:
            tokenizer = checkpoint.tokenizer
            spellings = map(tokenizer.backend_tokenizer.decode, ([token] for token in range(len(tokenizer))))
            line_ends = (token for token, spelling in enumerate(spellings) if "\n" in spelling)
            return frozenset([*line_ends, *{tokenizer.eos_token_id} - {None}])

        return per_process(("ends", checkpoint.identity), find)

    def _decoded(self, tokens: list[int]) -> str | None:
        """None if it holds a token that is no text, such as the unknown one."""
        tokenizer = self.encoder.checkpoint.tokenizer
        forced = getattr(self.encoder.checkpoint.config, "bos_token_id", None) if self._is_seq2seq else None
        if set(tokens[:-1]) & set(tokenizer.all_special_ids) - {forced}:
            return None
        return str(tokenizer.backend_tokenizer.decode(tokens, skip_special_tokens=True)).partition("\n")[0]
