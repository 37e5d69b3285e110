"""Time every augmenter and measure through every interface, beside its fastest peer or a plain baseline.

    NLTK_DATA=FOLDER python recipes/benchmarks/sweep.py --data FOLDER [--out sweep.csv] [NAME ...]

The data folder holds smsspam/, agnews/, germeval18/ and wnut17/, each with train.jsonl and test.jsonl.
requirements.txt lists the peers. It needs Linux, and uses one core.

Each side is warmed up, and then given 1, 10, 100... rows until they take 50 ms longer than one row, or 150 ms
for a method with a model. Measures start at 10. The last two sizes are the small and the large input. A peer
that stops sooner keeps its last rate. Ratios and growth go by the time for a byte, since the samples differ.
A growth above 15 is timed again: ten small inputs against one large, and the median of three such rounds.
Each name has a process of its own, whose peak memory while ours runs is set against that at its start.
"""

import argparse
import logging
import multiprocessing
import os
import re
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
sys.path.insert(0, str(Path(__file__).parents[2]))

import datasets  # noqa: E402
import huggingface_hub  # noqa: E402
import pandas as pd  # noqa: E402
import transformers  # noqa: E402
from edits import print_head, print_row  # noqa: E402
from sweeping import subjects, texts  # noqa: E402

QUICK_SECONDS, SLOW_SECONDS, MOST_ROWS, LONG_ROW = 0.05, 0.15, 100_000, 600
DOUBTFUL_GROWTH = 15


def memory(field: str) -> float:
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


class Rung(NamedTuple):
    rows: int
    seconds: float
    size: int  # in bytes

    @property
    def pace(self) -> float:
        return self.seconds / self.size


def timed(interface: Callable[..., float], side: Any, corpus: Any, rows: int) -> Rung:
    data = corpus.fresh(rows)
    return Rung(rows, interface(side, data), data.data.nbytes)


def growth(rung: Callable[[int], Rung], small: Rung, large: Rung) -> float:
    def again() -> float:
        _, seconds, size = map(sum, zip(*(rung(small.rows) for _ in range(10)), strict=True))
        return 10 * rung(large.rows).pace * size / seconds

    first = 10 * large.pace / small.pace
    return first if first <= DOUBTFUL_GROWTH else statistics.median(again() for _ in range(3))


def ladder(
    interface: Callable[..., float], side: Any, corpus: Any, least: int, most: int, enough: float
) -> list[Rung]:
    """A short time is the better of two."""

    rung = partial(timed, interface, side, corpus)
    rung(least)
    rungs, walls, is_peer = [], [], most < MOST_ROWS
    for power in range(len(str(most // least))):
        start = time.perf_counter()
        found = rung(least * 10**power)
        walls.append(time.perf_counter() - start)
        again = [rung(found.rows)] if walls[-1] < enough else []
        rungs.append(min([found, *again], key=lambda each: each.pace))
        # One long row is a batch of sentences already, and ten would take a slow peer minutes.
        is_telling = power or (is_peer and found.size > LONG_ROW and found.seconds > 3 * enough)
        if is_telling and (
            not power or rungs[-1].seconds - rungs[0].seconds > enough or walls[-1] - walls[0] > 3 * enough
        ):
            break
    return rungs


def time_subject(name: str, corpora: dict[str, Any], out: Path) -> None:
    start = memory("VmRSS")
    for kind, corpus in corpora.items():
        if not (subject := subjects.subject(name, corpus)):
            continue
        rows, enough = [], QUICK_SECONDS if getattr(subject.ours, "is_quick", False) else SLOW_SECONDS
        # A measure may learn from its rows, or tell their language, and one row is too few for that.
        least = 10 if name in subjects.MEASURES else 1
        for way, interface in subject.interfaces.items():
            Path("/proc/self/clear_refs").write_text("5")
            *_, small, large = ladder(interface, subject.ours, corpus, least, MOST_ROWS, enough)
            peak = memory("VmHWM") - start
            row = {
                "name": name,
                "texts": kind,
                "interface": way,
                "peer": subject.peer_name,
                "rows": large.rows,
            }
            theirs = (
                ladder(interface, subject.peer, corpus, least, large.rows, enough) if subject.peer else []
            )
            for size, ours in (("small", small), ("large", large)):
                reached = [rung for rung in theirs if rung.rows <= ours.rows]
                ratio = reached[-1].pace / ours.pace if reached else None
                row |= {size: ours.rows / ours.seconds, f"{size} ratio": ratio}
            found = growth(partial(timed, interface, subject.ours, corpus), small, large)
            rows.append({**row, "growth": found, "MiB": peak})
        pd.DataFrame(rows).to_csv(out, mode="a", header=not out.exists(), index=False)


def print_tables(found: pd.DataFrame) -> None:
    found = found.drop_duplicates(["name", "texts", "interface"], keep="last").fillna({"peer": ""})

    def cell(row: Any) -> str:
        if row is None:
            return ""
        rate, ratio = float(f"{row['large']:.2g}"), float(f"{row['large ratio']:.2g}")
        rate = f"{rate / 1000:g}k" if rate >= 1000 else f"{rate:g}"
        return rate if pd.isna(ratio) else f"{rate} ({ratio:g}x)"

    for ways in (list(subjects.OF_AUGMENTERS), list(subjects.OF_MEASURES)):
        main_way = "batched" if "batched" in ways else "measure"
        print_head("", "Beside", *ways, "long", "German", "Growth", "MiB")
        for name, own in found[found["interface"].isin(ways)].groupby("name", sort=False):
            cells = {(row["texts"], row["interface"]): row for _, row in own.iterrows()}
            other_way = main_way if ("short", main_way) in cells else "augment"
            places = [*(("short", way) for way in ways), ("long", other_way), ("German", other_way)]
            growth = own.groupby("interface")["growth"].median().max()
            shown = [cell(cells.get(place)) for place in places]
            print_row(f"`{name}`", own["peer"].iloc[0], *shown, f"{growth:.0f}", own["MiB"].max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, default=Path("sweep.csv"), help="every figure is added to it")
    parser.add_argument("--texts", default="short,long,German", help="which kinds, with commas between")
    parser.add_argument("names", nargs="*", default=subjects.NAMES)
    options = parser.parse_args()
    datasets.disable_progress_bars()
    transformers.logging.disable_progress_bar()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    huggingface_hub.constants.HF_ASSETS_CACHE = subjects.FOLDER.name
    corpora = {
        kind: corpus
        for kind, corpus in texts.corpora(options.data).items()
        if kind in options.texts.split(",")
    }
    # Loaded before the forks, so that each process starts with the compiled code and the imports.
    for name in ("EDA", "Uniform20", "FADA"):
        warm = subjects.subject(name, english := texts.Corpus(options.data, "smsspam"))
        for interface in warm.interfaces.values():
            interface(warm.ours, english.fresh(1000))
    failed = []
    for name in options.names:
        own = {"short": texts.Tagged(options.data)} if name == "ChangeEntity" else corpora
        process = multiprocessing.get_context("fork").Process(
            target=time_subject, args=(name, own, options.out)
        )
        process.start()
        process.join()
        failed += [name] * bool(process.exitcode)
        print(name, "failed" if process.exitcode else "done", file=sys.stderr, flush=True)
    print_tables(pd.read_csv(options.out))
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
