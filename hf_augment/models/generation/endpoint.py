"""A model behind an OpenAI-compatible endpoint, through the official client."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

from hf_augment.models.generation.protocol import Prompt, Sampling

_OPENAI = "https://api.openai.com/"
_REQUESTS_AT_ONCE = 8
_TIMEOUT_SECONDS = 120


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
        self._url, self._model = url, model
        self._key = key or (os.environ.get("OPENAI_API_KEY") if self._is_openai else None)

    def describe(self) -> dict[str, Any]:
        return {"model": self._model, "served_by": "an endpoint"}

    def count(self, text: str) -> int:
        """At least as many as most tokenizers would."""
        return len(text.encode(errors="replace")) // 2

    def write(self, prompts: Sequence[Prompt], keys: Sequence[int], sampling: Sampling) -> list[str | None]:
        try:
            import openai
        except ModuleNotFoundError as error:
            raise ImportError(
                "endpoint= needs the OpenAI client: pip install 'hf-augment[openai]'"
            ) from error

        def ask(prompt: Prompt, key: int) -> str | None:
            answer = client.chat.completions.create(
                model=self._model,
                messages=[{"role": "user", "content": prompt.instruction.encode(errors="replace").decode()}],
                temperature=sampling.temperature,
                max_completion_tokens=sampling.max_tokens,
                seed=key % 2**31,
            )
            if not getattr(answer, "choices", None):
                raise OSError("endpoint= does not answer as an OpenAI-compatible one does. Most end in /v1.")
            return answer.choices[0].message.content if answer.choices[0].finish_reason == "stop" else None

        account: dict[str, Any] = {} if self._is_openai else {"organization": "", "project": ""}
        client = openai.OpenAI(
            base_url=self._url, api_key=self._key or "none", timeout=_TIMEOUT_SECONDS, **account
        )
        try:
            with client, ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
                return list(pool.map(ask, prompts, keys))
        except openai.OpenAIError as error:
            # A server may quote the key that it refuses.
            reason = str(error).replace(self._key, "<key>") if self._key else str(error)
            raise OSError(f"The request to endpoint= failed: {reason[:300]}") from None
