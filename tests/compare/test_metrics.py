import numpy as np
import pytest
from sklearn.metrics import f1_score

from hf_augment.workflows.compare.metrics import _macro_f1


@pytest.mark.parametrize("rows", [1, 3, 40])
@pytest.mark.parametrize(("classes", "columns"), [(6, ()), (2, (1,)), (2, (2,)), (2, (5,))])
def test_macro_f1_is_scikit_learns(rows, classes, columns):
    for seed in range(8):
        references, predictions = np.random.default_rng(seed).integers(classes, size=(2, rows, *columns))
        expected = f1_score(references, predictions, average="macro", zero_division=np.nan)
        assert _macro_f1(references, predictions) == pytest.approx(np.nan_to_num(expected))


def test_macro_f1_of_no_labels_is_zero():
    assert _macro_f1(np.zeros((3, 2), int), np.zeros((3, 2), int)) == 0
