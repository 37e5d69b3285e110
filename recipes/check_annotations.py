"""Run every edit on real annotated data, and count the outputs whose annotations broke.

    python recipes/check_annotations.py --data FOLDER

FOLDER holds wnut17/ ("tokens", "ner_tags") and xquad_en/ ("context", "answers"), each with train.jsonl and
test.jsonl.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import datasets

from hf_augment import EDA, CheckList, Compose, Uniform20, edits


def entities(row: dict[str, Any]) -> list[tuple[str, str]]:
    return [(token, tag) for token, tag in zip(row["tokens"], row["ner_tags"], strict=True) if tag != "O"]


def has_valid_tags(row: dict[str, Any]) -> bool:
    tags = row["ner_tags"]
    follows = all(
        tag[0] != "I" or before[2:] == tag[2:] for before, tag in zip(["O", *tags], tags, strict=False)
    )
    return follows and len(tags) == len(row["tokens"])


def keeps_tags(old: dict[str, Any], new: dict[str, Any], may_change_entities: bool) -> bool:
    if not has_valid_tags(new):
        return False
    if may_change_entities:
        return [tag for tag in old["ner_tags"] if tag[0] == "B"] == [
            tag for tag in new["ner_tags"] if tag[0] == "B"
        ]
    return entities(old) == entities(new)


def keeps_answers(old: dict[str, Any], new: dict[str, Any], may_change_entities: bool) -> bool:
    answers = zip(new["answers"]["answer_start"], old["answers"]["text"], strict=True)
    return all(new["context"][start : start + len(text)] == text for start, text in answers)


SETS = {
    "wnut17": ({"column": "tokens", "tags": "ner_tags"}, keeps_tags),
    "xquad_en": ({"column": "context", "spans": "answers"}, keeps_answers),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    folder = parser.parse_args().data
    datasets.disable_progress_bars()
    for name, (settings, is_kept) in SETS.items():
        lines = (
            line
            for split in ("train", "test")
            for line in (folder / name / f"{split}.jsonl").open(encoding="utf-8")
        )
        rows = list(map(json.loads, lines))
        data = datasets.Dataset.from_list(rows)
        small = [
            getattr(edits, edit) for edit in edits.__all__ if "tags" in settings or edit != "ChangeEntity"
        ]
        augmenters = [method(**settings) for method in (*small, EDA, CheckList, Uniform20)]
        augmenters.append(Compose([EDA(), edits.RandomCharSwap(), edits.WordDeletion()], **settings))
        changed = broken = 0
        for augmenter in augmenters:
            for old, new in zip(rows, data.map(augmenter.fit(data), batched=True).to_list(), strict=True):
                changed += old != new
                broken += not is_kept(old, new, augmenter.name == "ChangeEntity")
        print(f"{name}: {len(rows) * len(augmenters):,} outputs, {changed:,} changed, {broken} broken")


if __name__ == "__main__":
    main()
