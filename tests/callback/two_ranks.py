"""One rank of the distributed test: trains in several ways, and writes down what it saw."""

import json
import os
import sys
from pathlib import Path

import torch

from hf_augment import AugmentCallback
from tests.callback.harness import Marking, Run, eda, same_weights, tokenised, whole_and_resumed


def report(train, **options):
    augmenter = Marking()
    run = Run(train, AugmentCallback(augmenter, dataset=train), **DISTRIBUTED, **options).train()
    return {
        "ranks": run.trainer.accelerator.num_processes,
        "rows": [sorted(run.texts(epoch)) for epoch in (0, 1)],
        "marked": [sorted(run.marked(epoch)) for epoch in (0, 1)],
        "rewritten": augmenter.batch_sizes[1:],
        "shares": run.shares(),
    }


DISTRIBUTED = {
    "use_cpu": True,
    "ddp_backend": "gloo",
    "per_device_train_batch_size": 4,
    "ddp_find_unused_parameters": False,
}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    stream = tokenised(padding="max_length", max_length=24).to_iterable_dataset(num_shards=2)
    seen = {
        "table": report(tokenised()),
        "dispatched": report(stream, max_steps=7),
        "sharded": report(stream, max_steps=7, accelerator_config={"dispatch_batches": False}),
        "resumes_exactly": same_weights(*whole_and_resumed(folder, 4, eda, **DISTRIBUTED)),
    }
    (folder / f"{os.environ['RANK']}.json").write_text(json.dumps(seen))
    torch.distributed.destroy_process_group()
