"""Reads the command's output with the standard library, and writes its input."""

import csv
import json
from pathlib import Path

REVIEWS = Path(__file__).parents[2] / "recipes" / "reviews.csv"
KETTLE = "The small kettle boils water quickly and looks good."
LAMP = "This ugly lamp broke soon and the seller was rude."


def csv_rows(path, **dialect):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **dialect))


def json_rows(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def saved(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def saved_json(name, rows):
    return saved(name, "".join(json.dumps(row) + "\n" for row in rows))
