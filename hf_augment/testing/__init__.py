"""Tests that an augmenter keeps the contract."""

from hf_augment.testing.contract import check_augmenter

__all__ = ["check_augmenter"]
