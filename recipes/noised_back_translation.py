"""Noised back-translation (Edunov et al., 2018) and tagged back-translation (Caswell et al., 2019).

    python recipes/noised_back_translation.py recipes/reviews.csv [--translator google/flan-t5-base]

Both tell a model which rows are synthetic: one by noise, the other by a tag. The file has a "text" column.
"""

import argparse

from datasets import load_dataset

from hf_augment import BackTranslation, Compose, Lambda, augment
from hf_augment.edits import RandomSwap, WordDeletion


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("csv")
    parser.add_argument("--translator", help="MarianMT by default")
    options = parser.parse_args()

    plain = BackTranslation("de", translator=options.translator)
    noised = Compose([plain, WordDeletion(0.1), RandomSwap(0.1)])
    tagged = Compose([plain, Lambda(lambda text: f"<BT> {text}")])

    data = load_dataset("csv", data_files=options.csv, split="train")
    for row in augment(data, [noised, tagged], n=2).sort("aug_source"):
        print(f"{row['aug_method'] or 'original':40} {row['text']}")


if __name__ == "__main__":
    main()
