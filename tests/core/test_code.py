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
