import pytest

from hf_augment import compare
from hf_augment.learners import Tfidf
from tests.labelled import Recorder


@pytest.fixture
def study():
    """``compare`` with no download and nothing stored."""
    Recorder.forget()
    return lambda *arguments, **options: compare(
        *arguments, **{"learner": Tfidf(), "frozen": False, "store": False, "seeds": 2, **options}
    )
