import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from hf_augment import EDA, Lambda, augment, edits
from tests.scaling.rows import Fatal, reviews

# Read on import. Ray then keeps to loopback, and does not look for its outward address.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
ray = pytest.importorskip("ray")
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")


@pytest.fixture(scope="module", autouse=True)
def cluster(tmp_path_factory):
    """Its GPU is only a number in Ray's books."""
    with pytest.MonkeyPatch.context() as patch:
        # Without this file, Ray asks the clouds' metadata services where it is, even with statistics off.
        (home := tmp_path_factory.mktemp("home")).joinpath("ray_bootstrap_config.yaml").write_text("{}")
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_worker_niceness", "0")  # On a busy machine they would starve.
        patch.delenv("CUDA_VISIBLE_DEVICES")  # Ray would count the devices in it.
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
        ray.init(
            "local",
            num_cpus=2,
            num_gpus=1,
            object_store_memory=2**28,
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
        )
        yield
        ray.shutdown()


def on_ray(dataset):
    table = dataset.with_format("arrow")[:]
    return ray.data.from_arrow([table[:70], table[70:70], table[70:]])


def columns(data):
    return pa.concat_tables(ray.get(data.to_arrow_refs())).to_pydict()


def test_augment_gives_the_rows_that_a_dataset_gets():
    methods, asked = [EDA(), edits.TfidfInsertion()], {"n": 1.5, "original_share": 0.6}
    grown = augment(on_ray(reviews(600)), methods, num_proc=2, **asked)
    expected = augment(reviews(600), methods, **asked)
    assert columns(grown) == expected.to_dict()
    again = augment(grown, EDA(), balance=True, num_proc=1)
    assert columns(again) == augment(expected, EDA(), balance=True).to_dict()


def test_a_killed_actor_is_replaced(tmp_path):
    grown = columns(augment(on_ray(reviews(480)), Fatal(tmp_path / "died")))
    assert (tmp_path / "died").exists()
    assert grown["text"][480:] == [text.upper() for text in reviews(480)["text"]]


def test_a_slow_method_gets_one_actor_for_each_gpu_and_tensors_come_along():
    def sign(text):
        return f"{os.getpid()} {ray.get_gpu_ids()}"

    data = on_ray(reviews(300)).map_batches(
        lambda rows: {**rows, "image": np.ones((len(rows["text"]), 2, 3))}
    )
    grown = augment(data, Lambda(sign)).take_all()
    (signature,) = {row["text"] for row in grown[300:]}
    assert len(grown) == 600 and all(row["image"].shape == (2, 3) for row in grown)
    assert signature.endswith("[0]")


@pytest.mark.parametrize("form", ["numpy", "pandas", "pyarrow"])
def test_map_batches_keeps_the_other_columns(form):
    data = reviews(100).add_column("score", [0.1] * 100)
    rows = on_ray(data).map_batches(EDA(), batch_format=form, batch_size=30).take_all()
    assert sorted(rows, key=str) == sorted(data.map(EDA()), key=str)
