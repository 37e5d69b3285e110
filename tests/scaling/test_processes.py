import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import multiprocess
import pytest
import torch
import transformers

from hf_augment import BackTranslation, Compose, ContextualWords, augment
from hf_augment.models.placement import choose_dtype
from tests import tiny_models
from tests.catalogue import encoder_folder
from tests.scaling.rows import Mapped, QuickSigned, Signed, reviews, sentences


@pytest.fixture(params=["fork", "spawn"])
def start_method(request, monkeypatch):
    """With two threads, for this process and for any that does not limit its own."""
    before, threads = multiprocess.get_start_method(allow_none=True), torch.get_num_threads()
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    torch.set_num_threads(2)
    multiprocess.set_start_method(request.param, force=True)
    yield request.param
    multiprocess.set_start_method(before, force=True)
    torch.set_num_threads(threads)


def test_workers_use_models_that_the_parent_has_used_with_one_thread_each(start_method, tmp_path):
    hops = [("en", "de"), ("de", "en")]
    marians = {hop: str(tiny_models.tiny_marian(tmp_path / "-".join(hop), *hop)) for hop in hops}
    models = Compose([BackTranslation("de", translator=marians), ContextualWords(model=encoder_folder())])
    data = sentences(16)
    expected = list(augment(data, models)["text"])[16:]
    (tmp_path / "met").mkdir()
    signed = Compose([*models.children, Signed(tmp_path / "met")])
    rows = [text.split("|") for text in augment(data, signed, num_proc=2)[16:]["text"]]
    texts, processes, threads = zip(*rows, strict=True)
    assert list(texts) == expected and len(expected) == 16
    assert len(set(processes) - {str(os.getpid())}) == 2 and set(threads) == {"1"}


def test_the_caller_is_one_of_the_processes_for_quick_work(start_method, tmp_path):
    grown = augment(sentences(16), QuickSigned(tmp_path), num_proc=2)
    processes = {text.split("|")[1] for text in grown[16:]["text"]}
    assert len(grown) == 32 and len(processes) == 2 and str(os.getpid()) in processes
    assert not multiprocess.active_children()


@pytest.mark.parametrize("start_method", ["spawn"], indirect=True)
def test_spawned_workers_map_their_arrays(start_method, tmp_path):
    grown = augment(sentences(16), Mapped(tmp_path), num_proc=2)
    assert {text.split("|")[1] for text in grown[16:]["text"]} == {"True, mmap"}


def test_workers_of_map_have_one_thread_each(start_method, tmp_path):
    mapped = sentences(4).map(Signed(tmp_path), batched=True, num_proc=2)
    assert {text.split("|")[2] for text in mapped["text"]} == {"1"}


def test_the_ranks_of_accelerate_share_a_call(tmp_path):
    (tmp_path / "met").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    # Without MPI, --multi_gpu is how accelerate starts several local processes. They find no GPU here.
    launch = (
        "-m accelerate.commands.launch --multi_gpu --num_processes 2 --num_machines 1 --mixed_precision no "
        f"--dynamo_backend no --main_process_ip 127.0.0.1 --main_process_port {port} "
        "-m tests.scaling.two_ranks"
    )
    subprocess.run(
        [sys.executable, *launch.split(), tmp_path],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"GLOO_SOCKET_IFNAME": loopback, "CUDA_VISIBLE_DEVICES": ""},
        check=True,
        timeout=300,
    )
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in "01")
    originals = list(reviews(400)["text"])
    assert (first["ranks"], first["early"]) == (2, "cpu")
    assert first["shared"] == second["shared"]
    assert [text.split("|")[0] for text in first["shared"]] == originals * 2
    assert len({text.split("|")[1] for text in first["shared"][400:]}) == 2
    assert first["in turn"] == second["in turn"] == originals + [text.upper() for text in originals]


@pytest.mark.parametrize(("saved", "chosen"), [("bfloat16", torch.bfloat16), ("float32", torch.float16)])
def test_an_accelerator_keeps_the_range_that_a_model_was_trained_with(saved, chosen):
    assert choose_dtype(torch.device("cuda"), transformers.LlamaConfig(dtype=saved)) == chosen
