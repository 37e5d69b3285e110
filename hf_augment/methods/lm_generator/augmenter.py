"""`LMGenerator`: its settings, each row's prompt, and drawing again until a text is fit to keep."""

from __future__ import annotations

import functools
import random
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from hf_augment.core import settings as check
from hf_augment.core.batch import Batch
from hf_augment.core.classes import UNLABELLED
from hf_augment.core.configurable import Secret
from hf_augment.core.keys import derive, item_keys
from hf_augment.learners.judge import Judge, best_blend
from hf_augment.methods.lm_generator import prompts
from hf_augment.methods.taught import Taught
from hf_augment.methods.wrapping import unwrapped
from hf_augment.models.generation.endpoint import EndpointWriter, check_endpoint
from hf_augment.models.generation.local import LocalWriter
from hf_augment.models.generation.protocol import Prompt, Sampling
from hf_augment.models.identity import ModelSource, files_identity, is_loaded, is_named, require_same_model
from hf_augment.models.training import Schedule, updates_for
from hf_augment.text import flags
from hf_augment.text.kernel import Ints
from hf_augment.text.plain import wording_hashes
from hf_augment.text.sentences import sentence_spans

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
MODES = ("examples", "tuned", "paraphrase", "keywords")

# A class has up to this many sets of examples. More would vary the texts more, and share less of the work.
_PROMPTS_FOR_A_CLASS = 4
_KEY_WORDS = 4
_RANK, _BATCH_SIZE, _LEARNING_RATE, _FEWEST_UPDATES = 8, 8, 1e-3, 20


class LMGenerator(Taught):
    """Answers a row with a new text of its class, written by a language model.

    The model knows things that your rows do not, which is where gains come from. It also drifts from the
    class, so a teacher checks each text. Nothing in the row is protected.

    Args:
        model: A causal or sequence-to-sequence model: a Hub name, a folder, or loaded. With ``endpoint``, its
            name there.
        mode: "examples" shows the model rows of the class. "tuned" trains a LoRA adapter on the rows
            (LAMBADA). "paraphrase" rewords the row, and "keywords" writes around its key words.
        examples: The rows in a prompt.
        temperature: Above 1 evens out the tokens' chances.
        top_k: Draw from this many of the likeliest tokens. An endpoint ignores it.
        max_new_tokens: By default half as many again as the longer rows have. An unfinished text is dropped.
        tries: Texts to draw for a row, at most. If none is kept, the row stays as it is.
        check_class: Keep a text only if the teacher puts it in the row's class.
        epochs: Of the tuning.
        int8: Run a causal model in int8, on a CPU that has the instructions.
        endpoint: An OpenAI-compatible address, such as http://localhost:8000/v1. Your texts are sent there.
        api_key: For that endpoint. By default none, or OPENAI_API_KEY for OpenAI's own.
    """

    fit_settings = ("model", "mode", "examples", "epochs", "check_class", "teacher", "descriptions")
    unsaved_settings = ("endpoint", "api_key")

    def __init__(
        self,
        model: ModelSource = DEFAULT_MODEL,
        mode: Literal["examples", "tuned", "paraphrase", "keywords"] = "examples",
        *,
        examples: int = 3,
        temperature: float = 0.9,
        top_k: int = 50,
        max_new_tokens: int | None = None,
        tries: int = 3,
        check_class: bool = True,
        epochs: int = 3,
        int8: bool = True,
        endpoint: str | None = None,
        api_key: str | None = None,
        **common: Any,
    ) -> None:
        super().__init__(**common)
        if not (is_loaded(model) or (is_named(model) and str(model).strip())):
            raise ValueError(f"model= takes a Hub name, a local folder or a loaded model, not {model!r:.80}.")
        self.model, self.mode = model, check.one_of("mode", mode, MODES)
        self.examples = check.whole("examples", examples, 1)
        self.temperature = check.positive("temperature", temperature)
        self.top_k = check.whole("top_k", top_k, 1)
        self.max_new_tokens = check.optional(check.whole, "max_new_tokens", max_new_tokens, 2)
        self.tries = check.whole("tries", tries, 1)
        self.check_class = check.switch("check_class", check_class)
        self.epochs = check.whole("epochs", epochs, 1)
        self.int8 = check.switch("int8", int8)
        self.endpoint = None if endpoint is None else check_endpoint(endpoint)
        self.api_key = None if api_key is None else Secret.of(api_key)
        if self.api_key:
            self._given["api_key"] = self.api_key
        if self.api_key and not endpoint:
            raise ValueError("api_key= is for an endpoint=, and none is named.")
        if endpoint and (mode == "tuned" or "model" not in self._given or not isinstance(model, str)):
            raise ValueError("endpoint= needs the model's name there as model=, and it cannot be tuned.")

    def learn(self, batch: Batch) -> None:
        texts, numbers = self.read_classes(batch)
        lines = list(map(prompts.one_line, texts))
        self.wordings_ = np.union1d(self.wordings_, wording_hashes(lines))
        vars(self).pop("_writer", None)
        vars(self).pop("weights_", None)
        self.length_ = round(1.5 * np.percentile(list(map(self._writer.count, lines)), 90)) + 8
        if self.check_class:
            examples = self.embedded(texts, numbers)
            self.judge_ = Judge.fit(examples, best_blend(examples))
        if self.mode == "examples":
            by_class = [
                [lines[at] for at in np.flatnonzero(numbers == each)] for each in range(len(self.classes_))
            ]
            self.examples_ = [self._example_sets(own) for own in by_class]
        if self.mode == "tuned" and isinstance(writer := self._writer, LocalWriter):
            steps = updates_for(len(lines), _BATCH_SIZE, self.epochs, _FEWEST_UPDATES)
            schedule = Schedule(_RANK, steps, _BATCH_SIZE, _LEARNING_RATE, self.seed)
            self.weights_ = writer.tune(
                list(map(self._class_prompt, numbers.tolist())), lines, schedule, self.name
            )
            self.model_signature_ = writer.encoder.signature()
            del self._writer

    def rewrite(self, batch: Batch) -> list[str]:
        numbers, texts = self.classes_.numbers(batch, self.name), list(batch.texts)
        waiting = np.flatnonzero(numbers != UNLABELLED)
        for attempt in range(self.tries):
            part = batch.take(waiting)
            drafts = self.drafts(part.replace(keys=derive(part.keys, attempt)), numbers[waiting])
            places, new = list(drafts), list(drafts.values())
            if self.check_class:
                is_clear = self.margins(self.judge_, new, numbers[waiting[places]]) > 0
                places = [at for at, passes in zip(places, is_clear, strict=True) if passes]
            for at in places:
                texts[waiting[at]] = drafts[at]
            if not len(waiting := np.delete(waiting, places)):
                break
        return texts

    def drafts(self, batch: Batch, numbers: Ints) -> dict[int, str]:
        """By the row's place, each finished text that repeats neither a training row nor the prompt."""
        sampling = Sampling(self.temperature, self.top_k, self.max_new_tokens or self.length_)
        if self.mode == "paraphrase":
            answers = self._paraphrases(batch, sampling)
        else:
            written = self._writer.write(
                self._prompts(batch, numbers.tolist()), batch.keys.tolist(), sampling
            )
            answers = list(map(prompts.cleaned, written))
        drafts = {at: text for at, text in enumerate(answers) if text}
        hashes, sources = wording_hashes(drafts.values()), wording_hashes(batch.texts)[list(drafts)]
        known = np.concatenate([self.wordings_, wording_hashes([*prompts.DEMONSTRATIONS, ""])])
        is_new = ~np.isin(hashes, known) & (hashes != sources)
        return {at: text for (at, text), passes in zip(drafts.items(), is_new, strict=True) if passes}

    def saved_state(self) -> dict[str, Any]:
        if hasattr(self, "examples_"):
            raise ValueError(
                f"This {self.name}'s prompts quote its training rows, which are never saved. Save it "
                "before you fit it, which takes seconds, or use another mode=."
            )
        return super().saved_state()

    def provenance(self) -> dict[str, Any]:
        return {**(super().provenance() if self.check_class else {}), **self._writer.describe()}

    def external_state(self) -> Any:
        return super().external_state(), files_identity(self.model)

    @functools.cached_property
    def _writer(self) -> LocalWriter | EndpointWriter:
        if self.endpoint:
            return EndpointWriter(self.endpoint, self.model, self.api_key.value if self.api_key else None)
        writer = LocalWriter(self.model, self.device, self.int8, vars(self).get("weights_"))
        if hasattr(self, "weights_"):
            require_same_model(writer.encoder.signature(), self.model_signature_, self.name)
        return writer

    def _example_sets(self, lines: list[str]) -> list[list[str]]:
        """They share no row where the class has enough."""
        dealt, size = random.Random(self.seed).sample(lines, len(lines)), min(self.examples, len(lines))
        count = min(_PROMPTS_FOR_A_CLASS, -(-len(lines) // size))
        sets = [[dealt[(turn * size + at) % len(dealt)] for at in range(size)] for turn in range(count)]
        return sets

    def _class_prompt(self, number: int) -> Prompt:
        return prompts.from_class(self.topics_[number] or self.classes_.shown(number))

    def _paraphrases(self, batch: Batch, sampling: Sampling) -> list[str | None]:
        """A long row goes sentence by sentence, and a sentence that fails stays as it is."""
        texts, pieces = list(batch.texts), []
        for row, text in enumerate(texts):
            is_long = len(text) > prompts.SHOWN
            spans = (
                sentence_spans(unwrapped(text), self.language, prompts.SHOWN) if is_long else [(0, len(text))]
            )
            pieces += [(row, *span) for span in spans]
        lines = [prompts.one_line(texts[row][start:end]) for row, start, end in pieces]
        asked = list(map(prompts.to_paraphrase, lines))
        keys = item_keys(np.array([row for row, _, _ in pieces], np.int64), batch.keys).tolist()
        answers = map(prompts.cleaned, self._writer.write(asked, keys, sampling), lines)
        for (row, start, end), answer in reversed(list(zip(pieces, answers, strict=True))):
            texts[row] = texts[row][:start] + (answer or texts[row][start:end]) + texts[row][end:]
        return list(texts)

    def _prompts(self, batch: Batch, numbers: list[int]) -> Sequence[Prompt]:
        if self.mode == "tuned":
            return list(map(self._class_prompt, numbers))
        if self.mode == "examples":
            sets = (
                self.examples_[number][key % len(self.examples_[number])]
                for number, key in zip(numbers, batch.keys, strict=True)
            )
            return list(map(prompts.from_examples, (self.topics_[number] for number in numbers), sets))
        words = self.protection.words(batch.texts)
        content = np.flatnonzero(~words.having(flags.STOP | flags.VERBATIM | flags.CLITIC))
        own: list[list[str]] = [[] for _ in numbers]
        for row, word in zip(words.rows[content].tolist(), words.strings(content), strict=True):
            own[row].append(word)
        return [
            prompts.around_words(self.topics_[number], _some(found, key))
            for number, found, key in zip(numbers, own, batch.keys.tolist(), strict=True)
        ]


def _some(words: list[str], key: int) -> list[str]:
    distinct = list(dict.fromkeys(words))
    return [
        distinct[at]
        for at in sorted(random.Random(key).sample(range(len(distinct)), min(_KEY_WORDS, len(distinct))))
    ]
