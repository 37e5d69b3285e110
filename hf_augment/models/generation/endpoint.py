"""A model behind an OpenAI-compatible endpoint, through the official client."""

from __future__ import annotations

import functools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

from hf_augment.models.generation.protocol import Prompt, Sampling, write_once

_OPENAI = "https://api.openai.com/"
_REQUESTS_AT_ONCE = 8
_TIMEOUT_SECONDS = 120
# OpenAI says "stop", and some other servers name what they stopped at.
_FINISHED = frozenset({"stop", "eos", "eos_token", "stop_sequence"})
_CUT_SHORT = ("length", "content_filter")


def check_endpoint(url: Any) -> str:
    parts = urlsplit(url) if isinstance(url, str) else None
    if not (parts and parts.scheme in ("http", "https") and parts.hostname) or parts.username or parts.query:
        raise ValueError(
            "endpoint= takes an address such as 'http://localhost:8000/v1'. A key goes in api_key=."
        )
    return str(url)


class EndpointWriter:
    def __init__(self, url: str, model: str, key: str | None) -> None:
        # The client would send OpenAI's key, from the environment, to whatever host it is given.
        self._is_openai = url.startswith(_OPENAI)
        self._url, self._model, self._has_written = url, model, False
        self._key = key or (os.environ.get("OPENAI_API_KEY") if self._is_openai else None)

    def describe(self) -> dict[str, Any]:
        return {"model": self._model, "served_by": "an endpoint"}

    def count(self, text: str) -> int:
        """At least as many as most tokenizers would."""
        return len(text.encode(errors="replace")) // 2

    def write(self, prompts: Sequence[Prompt], keys: Sequence[int], sampling: Sampling) -> list[str | None]:
        write = functools.partial(self._written, sampling=sampling)
        return write_once((self._url, self._model, self._key, sampling), prompts, keys, write)

    def _written(
        self, prompts: Sequence[Prompt], keys: Sequence[int], sampling: Sampling
    ) -> list[str | None]:
        try:
            import openai
        except ModuleNotFoundError as error:
            raise ImportError(
                "endpoint= needs the OpenAI client: pip install 'hf-augment[openai]'"
            ) from error
        refusals: list[Exception] = []

        def ask(prompt: Prompt, key: int) -> Any:
            try:
                answer = client.chat.completions.create(
                    model=self._model,
                    messages=[
                        {"role": "user", "content": prompt.instruction.encode(errors="replace").decode()}
                    ],
                    temperature=sampling.temperature,
                    max_completion_tokens=sampling.max_tokens,
                    seed=key % 2**31,
                )
            except openai.BadRequestError as error:  # A content filter may refuse one row among many.
                refusals.append(error)
                return None
            if not getattr(answer, "choices", None):
                raise OSError("endpoint= does not answer as an OpenAI-compatible one does. Most end in /v1.")
            return answer.choices[0]

        account: dict[str, Any] = {} if self._is_openai else {"organization": "", "project": ""}
        client = openai.OpenAI(
            base_url=self._url, api_key=self._key or "none", timeout=_TIMEOUT_SECONDS, **account
        )
        try:
            with client, ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
                choices = list(pool.map(ask, prompts, keys))
            if len(refusals) == len(choices) and not self._has_written:
                raise refusals[0]
        except openai.OpenAIError as error:
            # A server may quote the key that it refuses.
            reason = str(error).replace(self._key, "<key>") if self._key else str(error)
            raise OSError(f"The request to endpoint= failed: {reason[:300]}") from None
        ends = [choice and choice.finish_reason for choice in choices]
        self._has_written |= not _FINISHED.isdisjoint(ends)
        if ends.count("length") >= _REQUESTS_AT_ONCE and not self._has_written:
            raise ValueError(
                f"No answer of endpoint= ended within {sampling.max_tokens} tokens. Raise max_new_tokens=."
            )
        reasons = {choice.finish_reason for choice in choices if choice}
        if reasons and reasons.isdisjoint(_CUT_SHORT) and not self._has_written:
            raise OSError(f"endpoint= does not say that any answer is whole. Its finish_reason is {reasons}.")
        return [
            choice.message.content if end in _FINISHED else None
            for choice, end in zip(choices, ends, strict=True)
        ]
