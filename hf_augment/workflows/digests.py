"""Names for stored work, which change with whatever the work depends on."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import xxhash
from datasets.fingerprint import Hasher

from hf_augment.core.arrow_columns import rows_within
from hf_augment.version import __version__

logger = logging.getLogger(__name__)

_BYTES_AT_ONCE = 1 << 24


def digest(*facts: Any) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps([__version__, *facts]).encode())


def fingerprint(part: Any) -> str | None:
    """Of an augmenter or a learner: its settings, code, fitted state and the revisions of its models."""
    revisions = list(_revisions(part.provenance()))
    try:
        return digest(str(Hasher.hash(part)), revisions)
    except Exception as error:  # Each library refuses in its own way.
        logger.warning("%s cannot be pickled (%s), so its work will not be found again.", part.name, error)
        return None


def unique_name() -> str:
    return os.urandom(16).hex()


def table_digest(table: pa.Table) -> str:
    """Of the values themselves, so that it holds however the rows were loaded."""
    hashed = xxhash.xxh3_128(table.schema.serialize())
    for batch in table.to_batches(rows_within(table, _BYTES_AT_ONCE)):
        hashed.update(batch.serialize())
    return hashed.hexdigest()


def _revisions(facts: Any) -> Iterator[Any]:
    """The Hub models' revisions, wherever they are in a ``provenance()``."""
    if isinstance(facts, dict):
        yield facts.get("revision")
    for fact in facts.values() if isinstance(facts, dict) else facts if isinstance(facts, list) else ():
        yield from filter(None, _revisions(fact))
