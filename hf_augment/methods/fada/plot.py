"""A policy as the heat map of the paper's Figure 1."""

from __future__ import annotations

from typing import Any

import pandas as pd


def heat_map(policy: pd.DataFrame, ax: Any = None) -> Any:
    if ax is None:
        from matplotlib import pyplot

        size = 3.5 + 0.25 * len(policy.columns), 2 + 0.25 * len(policy)
        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    image = ax.imshow(policy.to_numpy(), cmap="Blues", vmin=0, aspect="auto")
    # A "$" in a user's name is not mathematics.
    ax.set_xticks(range(len(policy.columns)), policy.columns, rotation=90, parse_math=False)
    ax.set_yticks(range(len(policy)), policy.index, parse_math=False)
    ax.figure.colorbar(image, ax=ax, label="Chance of the transform")
    return ax
