"""The 44 flags of an AMR graph in Penman notation."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import penman

_EDGES = (
    "accompanier age beneficiary concession condition degree destination direction domain duration example "
    "extent frequency instrument location manner medium mod name ord part path polarity poss purpose quant "
    "range scale source subevent time topic unit"
)
_EDGE_ROLES = tuple(_EDGES.split())
_ANY_TARGET_ROLES = ("consist-of", "polite")
_CONSTANTS = {"-": "negation", "imperative": "imperative", "expressive": "exclamation"}
_CONCEPTS = {
    **dict.fromkeys(["and", "or", "contrast-01", "either", "neither"], "conjunctions"),
    **dict.fromkeys(["amr-unknown", "amr-choice"], "question"),
    "truth-value": "interrogative clause",
    **dict.fromkeys(["i", "you", "he", "she", "it", "we", "they"], "coreferences"),
}
NAMES = (
    *_EDGE_ROLES,
    *_CONSTANTS.values(),
    "number",
    "mode",
    *dict.fromkeys(_CONCEPTS.values()),
    *_ANY_TARGET_ROLES,
)

# Every other role is inverted by a final "-of". In AMR, :mod and :domain are each other's inverse.
_IRREGULAR_ROLES = {
    "consist-of": "consist-of",
    "consist": "consist-of",
    "mod-of": "domain",
    "domain-of": "mod",
}
_ALIGNMENT = re.compile(r"~([a-z]\.?)?[0-9,]+$")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_END = "end-of-text"

_Node = tuple[str, list[tuple[str, Any]]]


def graph_flags(graphs: str) -> set[str]:
    """The flags that any of these graphs has. It raises ``ValueError`` if one is malformed.

    >>> sorted(graph_flags("(g / go-02 :polarity - :ARG0 (i / i))"))
    ['coreferences', 'negation']
    """
    try:
        # penman stops in silence at what cannot open a graph, so see whether it reaches a last one.
        tops = [tree.node for tree in penman.iterparse([*graphs.split("\n"), f"({_END})"])]
    except penman.DecodeError as error:
        raise ValueError(error.message) from error
    except RecursionError:
        raise ValueError("It is nested too deeply") from None
    if not tops or tops.pop()[0] != _END:
        raise ValueError("There is text outside its brackets")
    return {flag for top in tops for flag in _flags(top)}


def _flags(top: _Node) -> Iterator[str]:
    nodes = [top]
    for _, branches in nodes:
        nodes += [target for _, target in branches if isinstance(target, tuple)]
    variables = {variable for variable, _ in nodes}
    if None in variables:
        raise ValueError("It has an empty node")
    for variable, branches in nodes:
        for written, target in branches:
            if target is None:
                raise ValueError(f"Nothing follows {written!r} in the node {variable!r}")
            role = _ALIGNMENT.sub("", written).removeprefix(":").lower()
            role = _IRREGULAR_ROLES.get(role, role.removesuffix("-of"))
            value = target[0] if isinstance(target, tuple) else _ALIGNMENT.sub("", target)
            if role in _ANY_TARGET_ROLES:
                yield role
            if role == "/":
                yield from [_CONCEPTS[value]] if value in _CONCEPTS else []
            elif value not in variables:
                yield from _constant_flags(role, value)
            elif role in _EDGE_ROLES:
                yield role


def _constant_flags(role: str, constant: str) -> Iterator[str]:
    """A quoted constant keeps its quotes, so the "-" or "7" of a name is no negation or number."""
    # ":wiki -" says only that a name has no Wikipedia page.
    if constant in _CONSTANTS and role != "wiki":
        yield _CONSTANTS[constant]
    if _NUMBER.fullmatch(constant):
        yield "number"
    if role == "mode":
        yield "mode"
