"""The part of a dataset card that says how a split was augmented.

Each split of each configuration has a section between two comments. The rest of a card is its owner's.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from hf_augment.core.columns import METHOD, SOURCE
from hf_augment.workflows.inert import printable
from hf_augment.workflows.summary import Summary

# A section that has lost its last line is left alone, since nothing says where its owner's text resumes.
_SECTION = re.compile(
    r"^<!-- hf_augment begin (?P<key>\S+) -->\r?\n"
    r"(?:(?!<!-- hf_augment begin ).*\n)*?"
    r"<!-- hf_augment end (?P=key) -->(?:\r?\n|\Z)",
    re.MULTILINE,
)


def updated_card(
    card: str, summaries: Mapping[str, Summary], *, repo_id: str, config_name: str, is_whole_config: bool
) -> str:
    """The card with a new section for each split. A whole configuration has no other splits any more."""
    prefix = quote(config_name, safe="") + "/"
    unplaced = {
        prefix + quote(split, safe=""): "\n\n".join(_paragraphs(summaries, repo_id, config_name, split))
        for split in summaries
    }

    def section(key: str) -> str:
        return f"<!-- hf_augment begin {key} -->\n\n{unplaced.pop(key)}\n\n<!-- hf_augment end {key} -->\n"

    def replaced(match: re.Match[str]) -> str:
        if match["key"] in unplaced:
            return section(match["key"])
        return "" if is_whole_config and match["key"].startswith(prefix) else match[0]

    card = _SECTION.sub(replaced, card)
    for key in list(unplaced):
        card += ("" if card.endswith("\n\n") else "\n" if card.endswith("\n") else "\n\n") + section(key)
    return card


def _paragraphs(
    summaries: Mapping[str, Summary], repo_id: str, config_name: str, split: str
) -> Iterator[str]:
    summary = summaries[split]
    configuration = "" if config_name == "default" else f" of {_inline(config_name)}"
    yield f"## Augmentation of the {_inline(split)} split{configuration}"
    new_rows = sum((summary.new_rows or {}).values())
    if summary.new_rows is None:
        yield f"{summary.rows:,} rows. With no `{METHOD}` column, new rows cannot be told from originals."
    elif not new_rows:
        yield f"All {summary.rows:,} rows are originals."
        return
    else:
        yield (
            f"`{METHOD}` names the method that made a row, and is null for an original. "
            f"A new row has the same `{SOURCE}` as the original that it was made from."
        )
        counts = {"Originals": summary.rows - new_rows}
        counts |= {f"Made by {_inline(method)}": count for method, count in summary.new_rows.items()}
        counts["Total"] = summary.rows
        yield "\n".join(
            ["| Rows | Count |", "| --- | ---: |", *(f"| {a} | {b:,} |" for a, b in counts.items())]
        )
    if summary.pairs:
        yield "### Before and after"
        yield _block("text", "\n\n".join("\n".join(pair.lines()) for pair in summary.pairs))
    if not summary.recipes:
        yield "The data carries no record of the settings that made it."
        return
    yield "### How it was made"
    for recipe in summary.recipes:
        yield from _recipe_paragraphs(recipe)
    made = sum(augmenter["rows"] for recipe in summary.recipes for augmenter in recipe["augmenters"])
    if summary.new_rows is not None and made != new_rows:
        yield f"Rows were removed or added later: {made:,} new rows were made, and {new_rows:,} are here."
    yield "### To make it again"
    yield _block("python", "\n".join(_code(summaries, repo_id, config_name, split)))


def _recipe_paragraphs(recipe: Mapping[str, Any]) -> Iterator[str]:
    yield (
        f"hf_augment {_inline(recipe['version'])} rewrote {', '.join(map(_inline, recipe['columns']))} with "
        f"{_inline(_keywords(recipe))}. Copies dropped because they were not new: {recipe['dropped']:,}."
    )
    for augmenter in recipe["augmenters"]:
        facts = {"method": augmenter["name"], "seed": augmenter["seed"], "settings": augmenter["settings"]}
        if augmenter["fitted_on_these_rows"]:
            facts["fitted_on_these_rows"] = True
        yield _block("json", json.dumps(facts | augmenter["provenance"], indent=2, ensure_ascii=False))


def _keywords(recipe: Mapping[str, Any]) -> str:
    given = ["n", *(name for name in ("balance", "original_share") if recipe[name])]
    return ", ".join(f"{name}={recipe[name]!r}" for name in given)


def _code(summaries: Mapping[str, Summary], repo_id: str, config_name: str, split: str) -> Iterator[str]:
    summary = summaries[split]
    held_out = sorted({name for recipe in summary.recipes for name in recipe.get("held_out", ())})
    published = [name for name in held_out if name in summaries]
    augmenters = [augmenter for recipe in summary.recipes for augmenter in recipe["augmenters"]]
    # Datasets that were joined number their originals apart.
    is_joined = summary.rows > summary.recipes[-1].get("rows", summary.rows)
    has_originals = (
        summary.is_traceable and sum((summary.new_rows or {}).values()) < summary.rows and not is_joined
    )
    if has_originals:
        yield "import numpy as np"
    if has_originals or published:
        yield f"from datasets import {'DatasetDict, ' * bool(published)}load_dataset"
    yield from sorted(
        {"from hf_augment import augment", *(line for a in augmenters for line in a["imports"])}
    )
    yield ""
    if has_originals:
        yield f"data = load_dataset({repo_id!r}, {config_name!r}, split={split!r})"
        yield f"data = data.filter(lambda row: row[{METHOD!r}] is None)"
        yield f"data = data.select(np.unique(data[{SOURCE!r}], return_index=True)[1])  # each once, in order"
        yield f"data = data.remove_columns({[SOURCE, METHOD]!r})"
    else:
        yield "data = ...  # the original rows"
    if is_joined:
        yield "# Other rows were joined to these later. Each call below made only its own part."
    if withheld := sorted({name for augmenter in augmenters for name in augmenter["withheld"]}):
        yield f"# Not published, so give your own in place of `...`: {', '.join(withheld)}"
    if any(augmenter.get("came_fitted") for augmenter in augmenters):
        yield "# A method came fitted, as by from_pretrained. Pass that fit: a new one may give other rows."
    if absent := [name for name in held_out if name not in published]:
        yield f"# These splits were kept out of the new rows. Pass yours in a DatasetDict: {absent}"
    for recipe in summary.recipes:
        codes = [augmenter["code"] for augmenter in recipe["augmenters"]]
        listed = codes[0] if len(codes) == 1 else f"[{', '.join(codes)}]"
        if names := [name for name in recipe.get("held_out", ()) if name in published]:
            loaded = f"load_dataset({repo_id!r}, {config_name!r}, split=name)"
            yield f"splits = DatasetDict({{name: {loaded} for name in {names}}}, train=data)"
            yield f"data = augment(splits, {listed}, {_keywords(recipe)})['train']"
        else:
            yield f"data = augment(data, {listed}, {_keywords(recipe)})"


def _block(language: str, text: str) -> str:
    return "\n".join([f"```{language}", *map(printable, text.split("\n")), "```"])


def _inline(text: str) -> str:
    """A code span that nothing in the text can end, even inside a table."""
    return "`" + printable(text).replace("`", r"\x60").replace("|", r"\x7c") + "`"
