"""Time EDA on very many rows, on several processes and on Ray, and watch its private memory.

    python recipes/benchmarks/scaling.py --data FOLDER [sizes] [copies] [processes] [long] [ranks] [ray]

FOLDER holds banking77/train.jsonl. A row is one of its texts with two random words after it, 75 bytes in all.
It needs Linux, and 6 GB of disk for 10 million rows. `long` is `processes` on 20 million.

Each figure of `sizes` comes from a new process. Its memory is the highest RssAnon, read every 20 ms, and its
time is that of the `augment` call or of the whole command.
"""

import argparse
import json
import logging
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import multiprocess
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from hf_augment import EDA, augment

WORKERS_ROWS = 4_000_000
TIMED_CALL = """
import sys, time, datasets, hf_augment
data, augmenter, augment = datasets.Dataset.from_file(sys.argv[1]), hf_augment.EDA(), hf_augment.augment
augmenter(data[:1000])
start = time.perf_counter()
augment(data, augmenter)
print(time.perf_counter() - start)
"""


class Rows:
    def __init__(self, data: Path, folder: Path) -> None:
        with (data / "banking77" / "train.jsonl").open(encoding="utf-8") as lines:
            self._texts = [json.loads(line)["text"] for line in lines]
        self._words = sorted({word for text in self._texts for word in text.split() if word.isalpha()})
        self.folder = folder

    def file(self, count: int, ending: str = "arrow") -> Path:
        if not (path := self.folder / f"{count}.{ending}").exists():
            draw, schema = random.Random(0).choices, pa.schema({"text": pa.string(), "label": pa.int64()})
            writers = {
                "arrow": pa.ipc.new_stream,
                "csv": pa.csv.CSVWriter,
                "parquet": pa.parquet.ParquetWriter,
            }
            with writers[ending](str(path), schema) as writer:
                for start in range(0, count, 10_000):
                    size = min(10_000, count - start)
                    parts = zip(
                        *(draw(each, k=size) for each in (self._texts, *[self._words] * 2)), strict=True
                    )
                    writer.write_table(
                        pa.table([list(map(" ".join, parts)), draw(range(7), k=size)], schema=schema)
                    )
        return path

    def dataset(self, count: int) -> datasets.Dataset:
        return datasets.Dataset.from_file(str(self.file(count)))

    def forget(self) -> None:
        """No run may find another's work."""
        shutil.rmtree(self.folder / "cache", ignore_errors=True)
        for file in [*self.folder.glob("cache-*"), *self.folder.glob("out.*")]:
            file.unlink()

    def seconds(self, action: Callable[[], Any], rounds: int = 1) -> float:
        times = []
        for _ in range(rounds):
            start = time.perf_counter()
            action()
            times.append(time.perf_counter() - start)
            self.forget()
        return min(times)


def watched(*arguments: Any) -> tuple[float, float, str]:
    """A process's seconds, its most private memory in MiB, and what it printed."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        while process.poll() is None:
            found = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = max(peak, int(found[1]) if found else 0)
            time.sleep(0.02)
        if process.returncode:
            raise RuntimeError(f"{command} failed.")
        return time.perf_counter() - start, peak / 1024, process.stdout.read()


def sizes(rows: Rows) -> None:
    for count in (100_000, 1_000_000, 10_000_000):
        _, peak, printed = watched("-c", TIMED_CALL, rows.file(count))
        cells = [f"{float(printed):.1f} s, {peak:.0f} MiB"]
        for ending in ("parquet", "csv"):
            rows.forget()
            output = rows.folder / f"out.{ending}"
            seconds, peak, _ = watched("-m", "hf_augment.cli", "run", rows.file(count, ending), "-o", output)
            cells.append(f"{seconds:.1f} s, {peak:.0f} MiB")
        rows.forget()
        print(f"| {count:,} | {' | '.join(cells)} |", flush=True)


def copies(rows: Rows) -> None:
    for count in (1000, 10_000, 100_000):
        data = datasets.Dataset.from_dict(rows.dataset(count)[:])
        one, eight = (
            (len(augment(data, EDA(), n=n)) - count) / rows.seconds(partial(augment, data, EDA(), n=n), 5)
            for n in (1, 8)
        )
        print(f"| {count:,} | {one:,.0f} | {eight:,.0f} | {eight / one:.1f}x |", flush=True)


def on_two(method: str, call: Callable[..., Any], data: datasets.Dataset) -> None:
    multiprocess.set_start_method(method, force=True)
    call(data, num_proc=2)


def in_halves(call: Callable[..., Any], data: datasets.Dataset) -> None:
    """Two processes that share nothing, which shows what the machine's second core is worth."""
    fork = multiprocess.get_context("fork")
    running = [fork.Process(target=call, args=(data.shard(2, half, contiguous=True),)) for half in (0, 1)]
    for process in running:
        process.start()
    for process in running:
        process.join()
        if process.exitcode:
            raise RuntimeError("A half failed.")


def processes(rows: Rows, count: int, rounds: int) -> None:
    data = rows.dataset(count)
    calls = {
        "augment": partial(augment, augmenters=EDA()),
        "map": partial(datasets.Dataset.map, function=EDA(), batched=True),
    }
    for name, call in calls.items():
        ways = [
            partial(call, data),
            partial(in_halves, call, data),
            *(partial(on_two, method, call, data) for method in ("fork", "spawn")),
        ]
        # The ways take turns, since the machine's speed drifts.
        alone, *others = np.median([list(map(rows.seconds, ways)) for _ in range(rounds)], axis=0)
        cells = [f"{alone:.1f} s", *(f"{both:.1f} s, {alone / both:.2f}x" for both in others)]
        print(f"| `{name}` | {count:,} | {' | '.join(cells)} |", flush=True)


def ranks(rows: Rows) -> None:
    (script := rows.folder / "timed.py").write_text(TIMED_CALL)
    launch = "-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_ip 127.0.0.1"
    printed = watched(*launch.split(), script, rows.file(WORKERS_ROWS))[2]
    rows.forget()
    print(f"Two ranks, {WORKERS_ROWS:,} rows: {max(map(float, printed.split())):.1f} s", flush=True)


def on_ray(rows: Rows) -> None:
    # These keep a local Ray on loopback: without the file it asks the clouds' metadata services where it is.
    (rows.folder / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.update(
        HOME=str(rows.folder), RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0"
    )
    import ray

    ray.init("local", num_cpus=2, include_dashboard=False, log_to_driver=False)
    data = ray.data.read_parquet(str(rows.file(WORKERS_ROWS, "parquet"))).materialize()
    seconds = rows.seconds(partial(augment, data, EDA(), num_proc=2))
    ray.shutdown()
    print(f"Two Ray actors, {WORKERS_ROWS:,} rows: {seconds:.1f} s", flush=True)


def main() -> None:
    parts = {
        "sizes": sizes,
        "copies": copies,
        "processes": partial(processes, count=WORKERS_ROWS, rounds=3),
        "long": partial(processes, count=5 * WORKERS_ROWS, rounds=1),
        "ranks": ranks,
        "ray": on_ray,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    options = parser.parse_args()
    os.environ["HF_DATASETS_DISABLE_PROGRESS_BARS"] = "1"
    datasets.disable_progress_bars()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HF_DATASETS_CACHE"] = datasets.config.HF_DATASETS_CACHE = str(Path(folder, "cache"))
        rows = Rows(options.data, Path(folder))
        augment(rows.dataset(10_000), EDA(), n=2)
        for part in options.parts:
            parts[part](rows)


if __name__ == "__main__":
    main()
