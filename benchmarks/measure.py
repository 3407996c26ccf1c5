"""Wall time and peak memory of whole processes."""

import json
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HARLAB = str(Path(sys.executable).with_name("harlab"))
PEERS = Path(__file__).parent / "peers"
# A child's peak memory starts at its parent's, so a small process launches each command.
LAUNCHER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - began, usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Timing:
    seconds: tuple[float, ...]
    peak_mb: float
    stdout: str

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def reported(self):
        """What the process printed last, as JSON."""
        return json.loads(self.stdout.splitlines()[-1])

    def __str__(self) -> str:
        spread = f" ({min(self.seconds):.3g} to {max(self.seconds):.3g})" if len(self.seconds) > 1 else ""
        return f"{self.median:.3g} s{spread}, {self.peak_mb:.0f} MB"


def measure(*command, repeats=3, env=None, before=lambda: None) -> Timing:
    """Run a command `repeats` times, calling `before` ahead of each run. Needs Linux or macOS."""
    seconds, peak = [], 0.0
    for _ in range(repeats):
        before()
        launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
        done = subprocess.run(launch, capture_output=True, text=True, env=os.environ | (env or {}))
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stderr}")
        wall, memory = map(float, done.stderr.split()[-2:])
        seconds.append(wall)
        peak = max(peak, memory / (2**20 if sys.platform == "darwin" else 2**10))
    return Timing(tuple(seconds), peak, done.stdout)


def real_data() -> Path:
    if "HARLAB_DATA" not in os.environ:
        raise SystemExit("Set HARLAB_DATA to the folder of public data sets (see docs/benchmarks.md).")
    return Path(os.environ["HARLAB_DATA"]).resolve()


def peers_python() -> str:
    return os.environ.get("HARLAB_PEERS", sys.executable)


def print_table(title, header, rows) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print(
        f"\n### {title}\n",
        *("| " + " | ".join(map(str, line)) + " |" for line in lines),
        sep="\n",
        flush=True,
    )


def cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def on_each_core(*command, env=None) -> list[Timing]:
    """The same command once on each core, all at the same time. Needs Linux."""
    with ThreadPoolExecutor(len(cores())) as pool:
        return list(
            pool.map(lambda core: measure("taskset", "-c", core, *command, repeats=1, env=env), cores())
        )
