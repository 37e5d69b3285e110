"""``hf-augment preview``."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from hf_augment.cli.options import Job, WithMethodSettings, method_option
from hf_augment.cli.tables.inputs import INPUT, is_typed, reading_options

if TYPE_CHECKING:
    from hf_augment.core.configuration.parts import Part
    from hf_augment.workflows import diffs

_STYLES: dict[str, Any] = {
    "removed": {"fg": "red", "strikethrough": True},
    "added": {"fg": "green", "underline": True},
}
_MARKS = {"removed": "[-{}-]", "added": "{{+{}+}}", "same": "{}"}


@click.command(cls=WithMethodSettings)
@click.argument("source", metavar="[INPUT]", required=False, type=INPUT)
@click.option("--text", "texts", multiple=True, help="A text to try, in place of a file.")
@method_option("Each is shown by itself.")
@click.option("-n", type=click.IntRange(1, 100), default=3, show_default=True, help="Copies of each row.")
@click.option(
    "--rows", type=click.IntRange(min=1), default=5, show_default=True, help="Rows of INPUT to show."
)
@click.option("--color/--no-color", default=None, help="By default, on a terminal unless NO_COLOR is set.")
@click.option("--force", is_flag=True, help="Replace the file of --save-config.")
@reading_options
def preview(
    source: Any,
    texts: tuple[str, ...],
    methods: Sequence[Part],
    n: int,
    rows: int,
    color: bool | None,
    force: bool,
    **options: Any,
) -> None:
    """Show what the methods do to INPUT's first rows, as word diffs.

    No rows are written. Without colour, changes read [-removed-]{+added+}.
    """
    if (source is None) == (not texts):
        raise click.UsageError("Give a file, or a text with --text, and not both.")
    if texts and is_typed("rows"):
        raise click.UsageError("--rows is for a file, so it does nothing for --text. Leave it out.")
    job = Job(methods, options)
    for augmenter in job.augmenters:
        augmenter.require_texts("preview")
    color = sys.stdout.isatty() and not os.environ.get("NO_COLOR") if color is None else color

    from hf_augment.cli.tables.table import Table
    from hf_augment.cli.typed_view import seen_names, typed_view
    from hf_augment.workflows.diffs import word_diff

    sources = [source] if source else []
    [table] = job.read(*sources) or [Table({"text": list(texts)})]
    with job.working(["n"]):
        view = typed_view(table, seen_names(table, job.augmenters), job.augmenters)
        shown = _copies(view, job, len(texts) or rows, n)
    width = max(len(method) for _, copies in shown for method, _ in copies)
    for number, (text, copies) in enumerate(shown, 1):
        click.echo(click.style(f"{number}. {_line(word_diff(text, text), False)}", bold=True), color=color)
        for method, copy in copies:
            line = "(nothing to edit)" if copy is None else _line(word_diff(text, copy), color)
            click.echo(f"   {click.style(method.ljust(width), dim=True)}  {line}", color=color)
        click.echo()


def _copies(view: Any, job: Job, rows: int, n: int) -> list[tuple[str, list[tuple[str, str | None]]]]:
    """Each of the first originals, with each method's copies of it, or None if the method made none."""
    from hf_augment.core.columns import METHOD, SOURCE
    from hf_augment.workflows import provenance
    from hf_augment.workflows.augment import augment
    from hf_augment.workflows.prepare import prepared, shared_layout
    from hf_augment.workflows.reading import rows_of

    originals = provenance.without_copies(view)
    if not len(originals):
        raise ValueError("Every row is a copy already. Preview the original rows.")
    originals = originals.select_columns([name for name in view.column_names if name not in (SOURCE, METHOD)])
    head = originals.select(range(min(rows, len(originals))))
    layout = shared_layout(head, job.augmenters)
    shown: list[Any] = [(" | ".join(row), []) for row in rows_of(head, layout.texts)]
    for augmenter in job.augmenters:
        # A method that learns does so from the whole file, as in `run`.
        grown = augment(head, prepared(augmenter, originals), n=n).select_columns(
            [SOURCE, METHOD, *layout.outputs]
        )
        made = list(zip(grown[SOURCE], grown[METHOD], rows_of(grown, layout.outputs), strict=True))[
            len(head) :
        ]
        for source, method, row in made:
            shown[source][1].append((method, " | ".join(row)))
        for source in set(range(len(head))) - {source for source, _, _ in made}:
            shown[source][1].append((augmenter.name, None))
    return shown


def _line(parts: Sequence[diffs.Part], color: bool) -> str:
    if color:
        return "".join(
            click.style(text, **_STYLES[kind]) if kind in _STYLES else text for kind, text in parts
        )
    return "".join(_MARKS[kind].format(text) for kind, text in parts)
