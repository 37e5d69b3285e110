"""Whether augmenting helps, against a control that trains for just as long."""

from hf_augment.workflows.compare.result import Comparison, Finding
from hf_augment.workflows.compare.study import compare

__all__ = ["Comparison", "Finding", "compare"]
