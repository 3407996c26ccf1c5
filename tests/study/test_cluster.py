import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

import harlab
from harlab.watcher import Watcher

TABLES = """
    [evaluation]
    repeats = 4
    [models.slow]
    estimator = "own:Slow"
    max_features = 2
    [models.mlp]
    epochs = 60
"""
DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:

        def start(*arguments):
            slowly = os.environ | {"FIT_SECONDS": "0.3"}
            process = subprocess.Popen(
                [*DASK, *arguments, *LOOPBACK], cwd=folder, env=slowly, stderr=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        file = folder / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", file)
        for _ in range(600):
            if file.exists() and file.read_text().endswith("}"):
                break
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        yield address, [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]


def test_a_cluster_that_shares_no_disk_and_loses_a_worker_scores_as_this_machine_does(
    study, cluster, tmp_path
):
    (address, workers), path, done = cluster, study(TABLES), []
    harlab.run(path, tmp_path / "local")

    def begin(*_):
        shutil.rmtree(tmp_path / "data")
        (tmp_path / "own.py").unlink()

    def advance(share):
        done.append(share)
        if sum(done) >= 10:
            workers[0].kill()

    harlab.run(path, tmp_path / "remote", scheduler=address, watcher=Watcher(begin=begin, advance=advance))
    assert workers[0].poll() is not None
    assert (tmp_path / "remote/scores.csv").read_bytes() == (tmp_path / "local/scores.csv").read_bytes()


def test_a_local_run_opens_no_port_and_loads_no_dask(study, tmp_path):
    code = """if True:
        import sys
        sys.addaudithook(lambda event, _: event in ("socket.bind", "socket.connect") and print(event))
        import harlab
        harlab.run(*sys.argv[1:])
        print("distributed" in sys.modules)
    """
    arguments = [study("[models.mlp]\nepochs = 60"), tmp_path / "out"]
    assert subprocess.check_output([sys.executable, "-c", code, *arguments], text=True).split() == ["False"]
