import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from itertools import islice

import numpy as np
import pytest
import torch

from pointdata import Compose, build_dataloader, build_dataset, collate
from pointdata.errors import ConfigError, DataError, PipelineError
from pointdata.loader import EpochSampler
from tests.loader.helpers import Jiggle, digests, loader_config, sample_digests
from tests.trees import REPOSITORY, kitti, paste_step, run_python

KINDS = [dict(num_workers=2, worker_type=kind) for kind in ("thread", "process")]
WORKERS = [
    *KINDS,
    dict(num_workers=5, worker_type="thread"),
    dict(num_workers=3, worker_type="process", persistent_workers=True, prefetch_factor=1),
]


def workers_alive():
    threads = [thread for thread in threading.enumerate() if thread.name.startswith("pointdata")]
    return threads + multiprocessing.active_children()


def two_epochs(config, **settings):
    loader = build_dataloader(config, **settings)
    batches = [*loader, *loader]  # all kept, so that a buffer used again would show
    loader.close()
    return digests(batches)


@pytest.mark.parametrize("steps", [[], [Jiggle()]], ids=["ours", "users"])
@pytest.mark.parametrize("workers", WORKERS, ids=str)
def test_batches_are_the_same_for_any_workers(scene, workers, steps):
    config = loader_config(scene, *steps, batch_size=1)
    expected = two_epochs(config, num_workers=0, persistent_workers=True)
    assert len(set(expected)) == 32
    assert two_epochs(config, **workers) == expected


def test_spawned_workers_give_the_same_batches(scene):
    config = loader_config(scene, Jiggle())
    spawned = dict(num_workers=1, multiprocessing_context="spawn", persistent_workers=True)
    assert two_epochs(config, **spawned) == two_epochs(config, num_workers=0)


def test_seed_and_epoch_decide(scene):
    config = loader_config(scene)
    loader = build_dataloader(config, seed=1)
    first, second = digests(loader), digests(loader)
    loader.set_epoch(1)
    assert digests(loader) == second
    loader.set_epoch(0)
    assert digests(loader) == first
    assert not {*first, *second} & set(digests(build_dataloader(config, seed=2)))


def test_our_sampler_gives_the_same_in_torchs_loader(scene):
    config = loader_config(scene)
    dataset = build_dataset(config["dataset"])
    plain = torch.utils.data.DataLoader(
        dataset, 3, sampler=EpochSampler(dataset), num_workers=2, collate_fn=collate
    )
    assert digests(plain) + digests(plain) == two_epochs(config)


def test_a_users_code_runs_in_processes_and_leaves_the_generators_alone(scene):
    assert build_dataloader(loader_config(scene)).worker_type == "thread"
    config = loader_config(scene, Jiggle())
    assert build_dataloader(config).worker_type == "process"
    torch_state, numpy_state = torch.get_rng_state(), np.random.get_state()[1]
    for count in (0, 1):
        list(build_dataloader(config, num_workers=count))
    assert torch.equal(torch.get_rng_state(), torch_state)
    np.testing.assert_array_equal(np.random.get_state()[1], numpy_state)


def test_a_users_dataset_is_seeded_for_each_sample():
    class Noise:
        def __len__(self):
            return 8

        def __getitem__(self, index):
            return np.random.rand()

    runs = [torch.cat(list(build_dataloader(Noise(), num_workers=n))).tolist() for n in (0, 2)]
    assert runs[0] == runs[1]
    assert len(set(runs[0])) == 8


@pytest.mark.parametrize("taken", [0, 2, 6])
@pytest.mark.parametrize("names_epoch", [False, True])
def test_resuming_continues_at_the_next_batch(scene, taken, names_epoch):
    config = loader_config(scene, seed=7)
    expected = two_epochs(config)
    loader = build_dataloader(config)
    seen = digests(islice(loader, taken))
    resumed = build_dataloader(config, num_workers=0, batch_size=2, seed=0)
    resumed.load_state_dict(json.loads(json.dumps(loader.state_dict())))
    for epoch in (0, 1):
        if names_epoch:
            resumed.set_epoch(epoch)
        if len(seen) < 32:
            seen += digests(resumed)
    assert seen == expected


def test_resuming_makes_no_earlier_sample(scene):
    made = []
    loader = build_dataloader(loader_config(scene, lambda s: made.append(1) or s), num_workers=0)
    list(islice(loader, 5))
    loader.load_state_dict(loader.state_dict())
    made.clear()
    assert len(digests(loader)) == len(made) == 1
    with pytest.raises(ConfigError, match="length=16"):
        build_dataloader(kitti(scene)).load_state_dict(loader.state_dict())


def test_old_names_and_lengths(scene):
    dataset = build_dataset(loader_config(scene)["dataset"])
    loader = build_dataloader(dataset, samples_per_gpu=5, workers_per_gpu=1, drop_last=True)
    assert (len(loader), len(digests(loader)), loader.num_workers) == (3, 15, 1)
    with pytest.raises(ConfigError, match="no batch of 99"):
        build_dataloader(dataset, batch_size=99, drop_last=True)


@pytest.mark.parametrize("workers", KINDS, ids=str)
def test_errors_and_break_leave_no_worker(scene, scene_copy, workers):
    def fussy(sample):
        assert sample["frame_id"] != "000005"
        return sample

    with pytest.raises(PipelineError, match="fussy on frame 000005"):
        list(build_dataloader(loader_config(scene, fussy), **workers))
    assert not workers_alive()
    (scene_copy / "training/velodyne_reduced/000003.bin").write_bytes(b"cut")
    with pytest.raises(DataError, match=r"LoadPoints on frame 000003: .*000003\.bin"):
        list(build_dataloader(loader_config(scene_copy), **workers))
    loader = build_dataloader(loader_config(scene), persistent_workers=True, **workers)
    for _ in loader:
        assert workers_alive()
        break
    assert not workers_alive()


def test_a_killed_worker_is_an_error(scene):
    def dies(sample):
        os._exit(3)

    with pytest.raises(RuntimeError, match="exited unexpectedly"):
        list(build_dataloader(loader_config(scene, dies), num_workers=1))


@pytest.mark.parametrize("kind", ["thread", "process"])
@pytest.mark.parametrize("ending", ["exit", "interrupt"])
def test_the_process_ends_with_all_its_workers(scene, kind, ending):
    code = f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
from pointdata import build_dataloader
from tests.loader.helpers import loader_config
loader = build_dataloader(loader_config({str(scene)!r}), num_workers=2, worker_type={kind!r})
kept = iter(loader)
print(len(next(kept)), flush=True)
while {ending == "interrupt"}:
    list(loader)
"""
    options = dict(cwd=REPOSITORY, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code], **options) as child:
        assert child.stdout.readline()
        if ending == "interrupt":
            child.send_signal(signal.SIGINT)
        child.communicate(timeout=60)  # the pipes close only when no worker holds them
    assert (child.returncode == 0) == (ending == "exit")


def test_pasting_stops_at_its_epoch(scene):
    step = {**paste_step(scene, Car=15), "stop_epoch": 2}
    dataset = kitti(scene, [dict(type="LoadPoints"), step])
    loader = build_dataloader(dataset, batch_size=8, num_workers=1, collate_fn=list)
    pasted = [any(sample["pasted_count"] for b in loader for sample in b) for _ in range(4)]
    assert pasted == [True, True, False, False]
    with pytest.raises(ConfigError, match="which epoch"):
        dataset[0]


@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_under_torchrun(scene, tmp_path, ranks):
    launch = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    launch += [f"--nproc-per-node={ranks}", "-m", "tests.loader.rank", scene, tmp_path / "seen"]
    run_python(*launch, cwd=REPOSITORY, env={**os.environ, "GLOO_SOCKET_IFNAME": "lo"})
    parts = [json.loads((tmp_path / f"seen{rank}").read_text()) for rank in range(ranks)]
    alone = digests(build_dataloader(loader_config(scene)))[: 16 - 16 % ranks]
    assert [part["train"] for part in parts] == [alone[rank::ranks] for rank in range(ranks)]
    assert len({part["batches"] for part in parts}) == 1
    assert sorted(frame for part in parts for frame in part["val"]) == [8, 9, 10]


def test_a_users_collate_and_compose_are_seeded(scene):
    class Sometimes(Compose):
        def __call__(self, sample):
            return super().__call__(sample) if np.random.rand() < 0.5 else sample

    def collate_with_noise(samples):
        return sample_digests(collate(samples)), np.random.rand()

    config = loader_config(
        scene, Sometimes([dict(type="PointShuffle")]), collate_fn=collate_with_noise
    )
    runs = [list(build_dataloader(config, **kind)) for kind in (dict(num_workers=0), *KINDS)]
    assert runs[0] == runs[1] == runs[2]


def test_a_subset_of_a_validation_set_loses_no_frame(scene):
    subset = torch.utils.data.Subset(kitti(scene, test_mode=True), range(5))
    parts = [
        build_dataloader(subset, collate_fn=list, rank=rank, world_size=3) for rank in range(3)
    ]
    assert sorted(batch[0]["sample_idx"] for part in parts for batch in part) == [0, 1, 2, 3, 4]
    with pytest.raises(ConfigError, match="drop_last"):
        build_dataloader(subset, drop_last=True)


def test_a_pass_that_is_cut_off_says_so(scene):
    loader = build_dataloader(loader_config(scene))
    first = iter(loader)
    next(first)
    next(iter(loader))
    with pytest.raises(PipelineError, match="cut off"):
        next(first)


def test_persistent_workers_outlive_an_exact_count_of_batches(scene):
    loader = build_dataloader(loader_config(scene), persistent_workers=True, **KINDS[1])
    pids = [{w.pid for w in workers_alive()} for _ in range(2) if list(islice(loader, len(loader)))]
    loader.close()
    assert pids[0] == pids[1] != set()
    assert not workers_alive()
