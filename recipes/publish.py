"""Augment a labelled CSV file and publish it, with a test split that has no copies and a card.

hf auth login
python recipes/publish.py me/reviews-augmented
"""

import argparse
from pathlib import Path

from datasets import Dataset

from hf_augment import EDA, augment, push_to_hub, train_test_split


def main() -> None:
    parser = argparse.ArgumentParser(description="Augment a CSV file and publish it on the Hub.")
    parser.add_argument("repo_id", help="such as me/reviews-augmented")
    parser.add_argument("--csv", default=Path(__file__).with_name("reviews.csv"), help="with text and label")
    parser.add_argument("--public", action="store_true", help="if the repository is new, let anyone see it")
    arguments = parser.parse_args()

    reviews = Dataset.from_csv(str(arguments.csv), keep_default_na=False).class_encode_column("label")
    # Split first: `augment` then adds rows to the training split alone.
    bigger = augment(train_test_split(reviews, test_size=0.25), EDA(seed=1), n=4)
    commit = push_to_hub(bigger, arguments.repo_id, private=not arguments.public)
    print(commit.repo_url)


if __name__ == "__main__":
    main()
