"""``hf-augment compare``."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hf_augment.cli.methods import Setting
from hf_augment.cli.options import Job, WithMethodSettings, method_option
from hf_augment.cli.tables.inputs import INPUT, reading_options
from hf_augment.workflows.inert import printable

if TYPE_CHECKING:
    from hf_augment.core.configuration.parts import Part

_NUMBERS = Setting({"list", "float"})
_STUDY = ("n", "per_class", "train_size", "seeds", "metric", "task")


@click.command(cls=WithMethodSettings)
@click.argument("source", metavar="INPUT", type=INPUT)
@click.option("--test", type=INPUT, help="Labelled rows to score on.  [default: a fifth of INPUT]")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default="comparison.html",
    show_default=True,
    help="The page to write.",
)
@method_option("Each is set against the control.")
@click.option(
    "--learner",
    help="An encoder, 'embeddings' or 'tfidf'.  [default: BERT-tiny for English, else tfidf]",
)
@click.option("--lora", is_flag=True, help="Fine-tune with LoRA.")
@click.option(
    "--callback-share", type=float, help="Rewrite this share of rows on each epoch, in place of fixed copies."
)
@click.option("--steps", type=int, help="Optimiser steps.  [default: until the control converges]")
@click.option("-n", type=_NUMBERS, help="Copies of each row; 1,4,8 sweeps.  [default: 4]")
@click.option("--per-class", type=_NUMBERS, help="Training rows of each class; 10,50 sweeps.  [default: all]")
@click.option("--train-size", type=_NUMBERS, help="The same, as a share or a number of all rows.")
@click.option("--seeds", type=int, help="Runs of each method.  [default: 5]")
@click.option("--metric", help="macro_f1, accuracy, mse, cosine, or an evaluate metric's name.")
@click.option(
    "--task",
    type=click.Choice(["classification", "multi-label", "regression"]),
    help="[default: told from the labels]",
)
@click.option("--frozen/--no-frozen", default=True, help="Also show a frozen sentence encoder.")
@click.option(
    "--measures",
    type=Setting({"list"}),
    help="The page's measures, such as similarity,dist2.  [default: all]",
)
@click.option("--force", is_flag=True, help="Replace the page, or the file of --save-config.")
@reading_options
def compare(
    source: Any,
    test: Any,
    output: Path,
    methods: Sequence[Part],
    learner: str | None,
    frozen: bool,
    measures: Any,
    force: bool,
    **options: Any,
) -> None:
    """Find out whether the methods help a model on INPUT's labelled rows.

    It prints a table of verdicts, and writes a page with pictures and examples. If it is interrupted, the
    same command goes on from the last finished run.
    """
    study = {name: value for name in _STUDY if (value := options.pop(name)) is not None}
    tuning = {
        name: value
        for name in ("lora", "callback_share", "steps")
        if (value := options.pop(name)) is not None and value is not False
    }
    if tuning and learner in ("embeddings", "tfidf"):
        raise click.UsageError(
            f"--lora, --callback-share and --steps are for fine-tuning, not for {learner}."
        )
    if output.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError(f"The report is a web page, so -o must end in .html, and {output} does not.")
    job = Job(methods, options)

    from hf_augment.cli.tables.safety import check_output

    files = {"train": source, "test": test} if test else {"train": source}
    check_output(output, [*files.values(), *job.other_inputs], force)
    tables = dict(zip(files, job.read(*files.values()), strict=True))

    from datasets import DatasetDict

    from hf_augment.quality.defaults import by_key
    from hf_augment.workflows.compare import compare as run_study
    from hf_augment.workflows.prepare import shared_layout

    language = job.augmenters[0].language
    with job.working([*_STUDY, *tuning, "measures"]):
        by_key(measures or [], language)  # A mistyped name should not wait for the study's end.
        splits = _splits(tables, job, labels_as_text=False)
        labels = [
            split.features.get(shared_layout(split, job.augmenters, refuse_stale=False).label)
            for split in splits.values()
        ]
        kinds = [getattr(label, "dtype", None) for label in labels]
        # "0" must be one class in both files, and codes such as 1.1 and 1.10 are two.
        if len({kind == "string" for kind in kinds}) > 1 or (
            study.get("task") == "classification" and "float64" in kinds
        ):
            splits = _splits(tables, job, labels_as_text=True)
        data = DatasetDict(splits) if test else splits["train"]
        result = run_study(
            data, job.augmenters, learner=_learner(learner, tuning, language), frozen=frozen, **study
        )
    click.echo(result)
    check_output(output, [*files.values(), *job.other_inputs], force)
    result.to_html(output, measures)
    click.echo(f"\nWrote {printable(str(output))}.")


def _splits(tables: dict[str, Any], job: Job, *, labels_as_text: bool) -> dict[str, Any]:
    from hf_augment.cli.typed_view import typed_rows

    return {
        name: typed_rows(table, job.augmenters, labels_as_text=labels_as_text)
        for name, table in tables.items()
    }


def _learner(name: str | None, tuning: dict[str, Any], language: str) -> Any:
    from hf_augment import learners
    from hf_augment.models.embedder import default_embedder

    if name == "tfidf":
        return learners.Tfidf()
    if name == "embeddings":
        return learners.Embeddings(default_embedder(language))
    return learners.FineTuned(*[name] if name else [], **tuning) if name or tuning else None
