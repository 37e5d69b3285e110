"""``hf-augment fit``."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hf_augment.cli.options import Job, WithMethodSettings, method_option
from hf_augment.cli.tables.inputs import INPUT, reading_options
from hf_augment.cli.tables.places import Folder
from hf_augment.workflows.inert import printable

if TYPE_CHECKING:
    from hf_augment.core.augmenter import Augmenter
    from hf_augment.core.configuration.parts import Part

_REPOSITORY = re.compile(r"hf://(?!datasets/|spaces/)(\w[\w.-]*/\w[\w.-]*)", re.ASCII)


@click.command(cls=WithMethodSettings)
@click.argument("source", metavar="INPUT", type=INPUT)
@click.option(
    "-o", "--output", required=True, metavar="FOLDER", help="A folder, or hf://me/name for the Hub."
)
@method_option("Several need --combine.")
@click.option("--public", is_flag=True, help="Let the Hub repository be public.")
@click.option("--force", is_flag=True, help="Replace an augmenter that is saved there.")
@reading_options
def fit(source: Any, output: str, methods: Sequence[Part], public: bool, force: bool, **options: Any) -> None:
    """Fit a method on INPUT's rows, and save it for --method to use.

    Give it training rows only. What it learns can give them away, so guard it as you guard them.
    """
    repository = _repository(output, public)
    if len(methods) > 1:
        raise click.UsageError(
            "A folder holds one augmenter. Give one --method, or join them with --combine."
        )
    job = Job(methods, options)
    [augmenter] = job.augmenters
    if not augmenter.needs_fit:
        raise click.UsageError(
            f"{augmenter.name} learns nothing from data, so there is nothing to fit. Give --method one that "
            "does, such as cbert or fada, or use this one in `hf-augment run`, where --save-config keeps it."
        )
    folders = [each.path.resolve() for each in (source, *job.other_inputs) if isinstance(each, Folder)]
    if not repository and any(map(Path(output).expanduser().resolve().is_relative_to, folders)):
        raise ValueError(f"{output} is the input or lies in it; give -o another name.")
    _check_output(output, repository, public, force)
    _check_saveable(augmenter, repository)
    [table] = job.read(source)

    from hf_augment.cli.typed_view import typed_rows
    from hf_augment.workflows.prepare import prepared

    with job.working([]):
        rows = typed_rows(table, [augmenter])
        fitted = prepared(augmenter, rows)
        if augmenter.is_ready:  # It was saved before, and `prepared` leaves such a one as it is.
            fitted.fit(rows)
        _check_output(output, repository, public, force)  # A fit is long enough for one to appear.
        if repository:
            fitted.push_to_hub(repository, private=not public)
        else:
            fitted.save_pretrained(output)
    if decision := fitted.provenance().get("decision"):
        click.echo("\n- ".join(decision))
    click.echo(f"Fitted {fitted.name} on {len(rows):,} rows, and saved it to {printable(output)}.")


def _repository(output: str, public: bool) -> str | None:
    if match := _REPOSITORY.fullmatch(output):
        return match[1]
    if "://" in output or output.startswith("hf:") or output in ("", "-"):
        raise click.UsageError(f"-o takes a folder, or a model repository as hf://me/name, not {output!r}.")
    if public:
        raise click.UsageError("--public is for the Hub. Leave it out, or give -o hf://me/name.")
    return None


def _check_output(output: str, repository: str | None, public: bool, force: bool) -> None:
    from hf_augment.core.saving import hub
    from hf_augment.core.saving.folder import MANIFEST

    if repository:
        is_taken = hub.check_push(repository, not public)
    else:
        folder = Path(output).expanduser().resolve()
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        if not nearest.is_dir():
            raise ValueError(
                f"{nearest} is a file, and an augmenter is saved as a folder; give -o another name."
            )
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise ValueError(f"The folder {nearest} is read-only; give -o another path.")
        is_taken = (folder / MANIFEST).exists()
    if is_taken and not force:
        raise ValueError(f"{output} holds an augmenter; pass --force to replace it, or give -o another name.")


def _check_saveable(augmenter: Augmenter, repository: str | None) -> None:
    """Settings that cannot be saved or shared should not wait for the end of the fit."""
    from hf_augment.core.saving.writing import write

    with tempfile.TemporaryDirectory() as folder:
        write(augmenter, folder, for_others=bool(repository))
