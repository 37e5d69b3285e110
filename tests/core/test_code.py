"""A fingerprint sees an edit anywhere in the user's module."""

import types

import pytest

from hf_augment.core.code import code_digests

MEMBERS = {
    "class constant": "SUFFIX = 'old'",
    "static method": "@staticmethod\n    def suffix(): return 'old'",
    "class method": "@classmethod\n    def suffix(cls): return 'old'",
    "property": "@property\n    def suffix(self): return 'old'",
    "cached property": "@functools.cached_property\n    def suffix(self): return 'old'",
}
MODULES = {name: f"class Mine(Augmenter):\n    {member}" for name, member in MEMBERS.items()} | {
    "table": "slang = {'a': 'old'}\ndef Mine(text): return slang[text]",
    "listed helper": "def helper(): return 'old'\nSTEPS = [helper]\ndef Mine(text): return STEPS[0]()",
}


def loaded(source):
    module = types.ModuleType("mine")
    exec(f"import functools\nfrom hf_augment import Augmenter\n{source}", vars(module))
    return module.Mine


@pytest.mark.parametrize("source", MODULES.values(), ids=MODULES)
def test_an_edit_changes_the_digests(source):
    old, again, new = (
        code_digests([loaded(each)]) for each in (source, source, source.replace("old", "new"))
    )
    assert old == again != new


def test_a_private_memo_does_not():
    function = loaded("_memo = {}\ndef Mine(text): return _memo.setdefault(text, text)")
    before = code_digests([function])
    function("Some text.")
    assert code_digests([function]) == before


def test_nor_does_a_class_attribute_that_is_loaded_late():
    cls = loaded("class Mine:\n    _pattern = None")
    before = code_digests([cls])
    cls._pattern = "found"
    assert code_digests([cls]) == before


@pytest.mark.parametrize("table", ["Dotted(a='old')", "dict.fromkeys(range(2000), 'a') | {7: 'old'}"])
def test_unusual_tables_are_seen(table):
    source = (
        f"class Dotted(dict): __getattr__ = dict.__getitem__\nwords = {table}\ndef Mine(text): return words"
    )
    assert code_digests([loaded(source)]) != code_digests([loaded(source.replace("old", "new"))])
