from collections import Counter

import numpy as np
import pytest

from hf_augment.workflows import census


@pytest.mark.parametrize(("size", "kinds"), [(1, 1), (50, 1), (200, 30), (200, 400), (200, 2**62)])
def test_each_source_counts_the_earlier_ones_with_its_text(size, kinds, monkeypatch):
    monkeypatch.setattr(census, "ROWS_IN_MEMORY", 7)
    rng = np.random.default_rng(size)
    hashes, is_original = rng.integers(kinds, size=size), (np.arange(size) == 0) | (rng.random(size) < 0.8)
    counted = census.Census(size, [hashes], (np.arange(size), is_original))
    twins, seen = np.concatenate(list(counted.twins_before())), Counter()
    for hashed, found in zip(hashes[is_original], twins[is_original], strict=True):
        assert found == seen[hashed]
        seen[hashed] += 1
