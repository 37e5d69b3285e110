"""``hf-augment run``."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

import click

from hf_augment.cli.options import Job, WithMethodSettings, method_option
from hf_augment.cli.tables.inputs import INPUT, reading_options
from hf_augment.cli.tables.places import FORMATS, Hub, Pipe, Place, PlaceType
from hf_augment.workflows.inert import printable

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from hf_augment.cli.growing import Growth
    from hf_augment.cli.tables.outputs import Output
    from hf_augment.core.configuration.parts import Part


@click.command(cls=WithMethodSettings)
@click.argument("source", metavar="INPUT", type=INPUT)
@click.option(
    "-o",
    "--output",
    required=True,
    type=PlaceType(is_input=False),
    help="A file, a folder/, hf://datasets/OWNER/NAME, or - for standard output.",
)
@method_option("Several take turns.")
@click.option("-n", type=float, default=1, show_default=True, help="New rows for each row; 0.5 works too.")
@click.option("--balance", is_flag=True, help="Bring every class up to -n times the size of the largest.")
@click.option("--original-share", type=float, help="Repeat the originals until they are this share of rows.")
@click.option("--num-proc", type=click.IntRange(min=1), help="The number of processes.")
@click.option("--force", is_flag=True, help="Replace the output if it exists.")
@click.option(
    "--output-format",
    type=click.Choice(FORMATS, case_sensitive=False),
    metavar="FORMAT",
    help="As --input-format.  [default: by the ending; for -, the input's]",
)
@click.option("--output-subset", help="The configuration to push to.  [default: default]")
@click.option("--public", is_flag=True, help="Let the Hub repository be public.")
@reading_options
def run(source: Place, output: Place, methods: Sequence[Part], force: bool, **options: Any) -> None:
    """Write INPUT's rows, then new rows made from them.

    INPUT is a file (CSV, TSV, JSON, JSON Lines, Parquet, xlsx or text), a saved dataset's folder,
    hf://datasets/OWNER/NAME, or - for standard input. If a run is stopped, the same command goes on from
    the last finished piece.

    A method's settings are options too, such as --column review or --alpha 0.2:
    `hf-augment run --method eda --help` lists them.
    """
    request = {name: options.pop(name) for name in ("n", "balance", "original_share", "num_proc")}
    writing = [options.pop(name) for name in ("output_format", "output_subset", "public")]
    job = Job(methods, options)

    from hf_augment.cli.tables.outputs import Output
    from hf_augment.cli.tables.safety import check_output

    target = Output.of(output, *writing)
    if not isinstance(output, Hub):  # Its split may come from the input.
        check_output(target.place, [source, *job.other_inputs], force)
    [table] = job.read(source)
    target, sources = target.following(table), [table.origin or source, *job.other_inputs]

    from hf_augment.cli.growing import Growth
    from hf_augment.workflows.pieces import kept_until_done

    with kept_until_done():
        # Standard output may be for the rows alone.
        with job.working(list(request)), redirect_stdout(sys.stderr):
            if isinstance(output, Hub):
                check_output(target.place, sources, force, public=target.public)
            growth = Growth(table, job.augmenters)
            copies = 0 if request["balance"] else request["n"]
            target.check_holds(growth.table, len(table) * (1 + copies))
            growth.run(**request)
        # A run can be long enough for such a file to appear.
        check_output(target.place, sources, force, public=target.public)
        chunks = growth.chunks(for_spreadsheet=target.format in ("csv", "tsv"))
        target.write(growth.table, chunks, growth.summary.rows)
    click.echo("\n".join(_report(growth, target)), err=isinstance(output, Pipe))


def _report(growth: Growth, target: Output) -> Iterator[str]:
    for pair in growth.summary.pairs:
        yield from (*pair.lines(), "")
    for used in growth.summary.recipes[-1]["augmenters"]:
        if decision := used["provenance"].get("decision"):
            yield "\n- ".join(decision)
    if growth.formulas:
        yield f"Left out {growth.formulas:,} new rows that a spreadsheet would run as formulas."
    others = [name for name in growth.table.columns if name not in growth.table.texts]
    if target.format == "txt" and others:
        yield printable(f"A text file holds the texts alone, so {others} were left out.")
    read, rows = len(growth.table), growth.summary.rows - growth.formulas
    yield f"Wrote {rows:,} rows to {printable(str(target.place))}: {read:,} read, {rows - read:,} added."
