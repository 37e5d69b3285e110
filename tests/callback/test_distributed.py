import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from hf_augment import AugmentCallback
from tests.callback.harness import TEXTS, Marking, Run, tokenised


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    shared = {
        **os.environ,
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "GLOO_SOCKET_IFNAME": next(name for _, name in socket.if_nameindex() if name.startswith("lo")),
        "WORLD_SIZE": "2",
        "LOCAL_WORLD_SIZE": "2",
        "OMP_NUM_THREADS": "1",
    }
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "tests.callback.two_ranks", folder],
            cwd=Path(__file__).parents[2],
            env={**shared, "RANK": rank, "LOCAL_RANK": rank},
        )
        for rank in "01"
    ]
    try:
        assert [process.wait(timeout=240) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in "01"]


def test_two_ranks_train_on_the_rows_of_one_and_each_rewrites_only_its_own(ranks):
    train = tokenised()
    alone = Run(train, AugmentCallback(Marking(), dataset=train)).train()
    first, second = [rank["table"] for rank in ranks]
    for epoch in (0, 1):
        assert sorted(first["rows"][epoch] + second["rows"][epoch]) == list(range(len(TEXTS)))
        assert sorted(first["marked"][epoch] + second["marked"][epoch]) == sorted(alone.marked(epoch))
    for rank in (first, second):
        assert rank["ranks"] == 2
        assert rank["rewritten"] == [len(rows) for rows in rank["marked"]]
        assert rank["shares"] == [0.5, 0.5]


@pytest.mark.parametrize("way", ["dispatched", "sharded"])
def test_a_stream_over_two_ranks(ranks, way):
    first, second = [rank[way] for rank in ranks]
    for epoch in (0, 1):
        assert sorted(first["rows"][epoch] + second["rows"][epoch]) == list(range(len(TEXTS)))
        marked = len(first["marked"][epoch] + second["marked"][epoch])
        assert first["shares"][epoch] == second["shares"][epoch] == marked / len(TEXTS)
    for rank in (first, second):
        assert all(rank["marked"])
        assert rank["marked"][0] != rank["marked"][1]
    assert bool(second["rewritten"]) == (way == "sharded")


def test_two_ranks_resume_with_identical_weights(ranks):
    assert [rank["resumes_exactly"] for rank in ranks] == [True, True]
