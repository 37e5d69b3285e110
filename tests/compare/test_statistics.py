import numpy as np
import pytest
from scipy import stats

from hf_augment.workflows.compare.statistics import jackknife_groups, paired_gain

GROUPS = jackknife_groups([str(number) for number in range(200)])


def differences(by_row):
    """From each seed's difference on each held-out row."""
    return np.stack([by_row.mean(1), *(by_row[:, group != GROUPS].mean(1) for group in range(20))], axis=1)


def simulated(rng, gain, seed_luck, row_luck):
    luck = rng.normal(0, seed_luck, (5, 1)) + rng.normal(0, row_luck, (1, 200)) + rng.normal(0, 1, (5, 200))
    return differences(gain + luck)


def test_with_no_luck_in_the_rows_it_is_the_paired_t_interval():
    gains = np.array([1.0, 2.5, 0.5, 3.0, 2.0])
    found = paired_gain(differences(np.repeat(gains[:, None], 200, axis=1)), 1)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(gains, 0).confidence_interval())
    assert (
        found.verdict == "helps"
        and paired_gain(-differences(np.repeat(gains[:, None], 200, axis=1)), 1).verdict == "hurts"
    )


@pytest.mark.parametrize(("seed_luck", "row_luck"), [(1, 0), (0, 10), (1, 10)])
@pytest.mark.parametrize("methods", [1, 8])
def test_useless_methods_get_a_verdict_in_about_one_study_in_twenty(seed_luck, row_luck, methods):
    rng = np.random.default_rng(0)
    fooled = [
        any(
            paired_gain(simulated(rng, 0, seed_luck, row_luck), methods).verdict != "no evidence"
            for _ in range(methods)
        )
        for _ in range(300)
    ]
    assert 0.01 <= np.mean(fooled) <= 0.085


def test_a_real_gain_is_found():
    rng = np.random.default_rng(0)
    assert np.mean([paired_gain(simulated(rng, 4, 1, 10), 3).verdict == "helps" for _ in range(100)]) > 0.85


def test_equal_texts_share_a_group_and_too_few_give_no_verdict():
    groups = jackknife_groups(["a", "b", "a"])
    assert groups[0] == groups[2] != groups[1]
    assert paired_gain(np.ones((5, 4)), 1).verdict == "no evidence"
