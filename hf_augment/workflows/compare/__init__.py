"""Whether augmenting helps, against a control that trains for just as long."""

from hf_augment.workflows.compare.arguments import compare
from hf_augment.workflows.compare.result import Comparison, Finding

__all__ = ["Comparison", "Finding", "compare"]
