"""Grammar checkers. None of them sends text to a public server."""

from __future__ import annotations

import http.client
import ipaddress
import json
import socket
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import urlencode, urlsplit

from hf_augment.models.cache import per_process
from hf_augment.models.placement import cpu_threads

# A linter takes as long to build as it does to check this many short texts.
_TEXTS_FOR_A_THREAD = 100
# These are matters of taste or of tokenisation, and would drown the errors that an edit makes.
_NOT_ERRORS = ("Formatting", "Readability", "Style", "Enhancement")
_TIMEOUT_SECONDS = 120


class Checker(Protocol):
    def count_errors(self, texts: list[str]) -> Sequence[int]:
        """A count for each text."""


@dataclass(frozen=True)
class Harper:
    """English grammar and spelling, checked in this process.

    >>> Harper().count_errors(["This is a fine film.", "This is an fine flim."])
    [0, 2]
    """

    def count_errors(self, texts: list[str]) -> Sequence[int]:
        import harper

        threads = max(1, min(cpu_threads(), len(texts) // _TEXTS_FOR_A_THREAD))
        counts = [0] * len(texts)

        def check(number: int) -> None:
            # A linter serves one thread at a time.
            linter, lock = per_process(("harper", number), lambda: (harper.Linter(), threading.Lock()))
            with lock:
                for at in range(number, len(texts), threads):
                    lints = linter.lint(texts[at].encode(errors="replace").decode(), language="plaintext")
                    counts[at] = sum(lint.lint_kind not in _NOT_ERRORS for lint in lints)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(check, range(threads)))
        return counts


@dataclass(frozen=True)
class LanguageTool:
    """A LanguageTool server that you run, on this machine or your private network.

    Args:
        url: A public address is refused, and neither proxies nor redirects are followed.
        language: LanguageTool's own code, such as ``de-DE``.
    """

    url: str = "http://localhost:8081"
    language: str = "en-US"

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError(f"url= takes an address such as 'http://localhost:8081', not {self.url!r}.")

    def count_errors(self, texts: list[str]) -> Sequence[int]:
        parts = urlsplit(self.url)
        kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        path = parts.path.rstrip("/").removesuffix("/check").removesuffix("/v2") + "/v2/check"
        try:
            with closing(kind(parts.hostname or "", parts.port, timeout=_TIMEOUT_SECONDS)) as connection:
                _refuse_public(
                    [found[4][0] for found in socket.getaddrinfo(connection.host, connection.port)]
                )
                return [self._count(connection, path, text) if text.strip() else 0 for text in texts]
        except (OSError, http.client.HTTPException) as error:
            raise OSError(
                f"LanguageTool at {self.url} did not answer ({error}). Is its server running?"
            ) from error

    def _count(self, connection: http.client.HTTPConnection, path: str, text: str) -> int:
        if connection.sock is None:
            connection.connect()
        # A name may have resolved otherwise this time.
        _refuse_public([connection.sock.getpeername()[0]])
        form = urlencode({"text": text, "language": self.language}, errors="replace")
        connection.request("POST", path, form, {"Content-Type": "application/x-www-form-urlencoded"})
        response = connection.getresponse()
        body = response.read().decode(errors="replace")
        if response.status != http.client.OK or '"matches"' not in body:
            raise ValueError(
                f"{self.url} gave no LanguageTool result (status {response.status}): {body:.200}"
            )
        return len(json.loads(body)["matches"])


def _refuse_public(addresses: Sequence[str | int]) -> None:
    if public := [address for address in addresses if ipaddress.ip_address(address).is_global]:
        raise ValueError(
            f"{public[0]} is a public address, and your texts are never sent to one. "
            "Run LanguageTool's server on this machine or your private network."
        )
