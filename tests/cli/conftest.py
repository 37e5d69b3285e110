from typing import NamedTuple

import pytest

from hf_augment.cli.main import main


class Outcome(NamedTuple):
    code: int
    printed: str
    error: str


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs `hf-augment` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        code = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture
def succeeds(command):
    def run(*arguments):
        outcome = command("run", *arguments)
        assert outcome.code == 0, outcome.error
        return outcome.printed

    return run


@pytest.fixture
def refusal(command, tmp_path):
    """The one line with which a run is refused, having changed no file."""

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def run(*arguments):
        before = contents()
        outcome = command("run", *arguments)
        assert outcome.code in (1, 2)
        assert contents() == before
        [line] = outcome.error.splitlines()
        assert line.startswith("hf-augment: ")
        return line

    return run
