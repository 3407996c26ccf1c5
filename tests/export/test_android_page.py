"""The Java class that the Android page gives to app developers."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

MAIN = """
class Main {
    public static void main(String[] arguments) {
        var windower = new Windower(2, 100, 50, 25, w -> System.out.println(java.util.Arrays.toString(w)));
        java.util.Scanner in = new java.util.Scanner(System.in).useLocale(java.util.Locale.ROOT);
        while (in.hasNext()) windower.add(
            in.nextInt(), in.nextLong(), new float[] {in.nextFloat(), in.nextFloat(), in.nextFloat()});
    }
}
"""


def signal(sensor, time):
    """Its first axis is the time, so that a window shows where it was sampled."""
    return np.array([time, np.sin(30 * time + sensor), np.cos(9 * time) + sensor])


@pytest.mark.skipif(not shutil.which("javac"), reason="no Java compiler is installed")
def test_uneven_sensors_become_even_windows_that_cross_no_gap(tmp_path):
    page = (Path(__file__).parents[2] / "docs/android.md").read_text(encoding="utf-8")
    (tmp_path / "Main.java").write_text(re.search(r"```java\n(.*?)```", page, re.DOTALL)[1] + MAIN)
    subprocess.run(["javac", "Main.java"], cwd=tmp_path, check=True)
    ticks = [
        (t, s) for s, rate in enumerate((104, 97)) for t in np.arange(s / 300, 5, 1 / rate) if not 2 < t < 3
    ]
    ticks.sort(key=lambda tick: (tick[0] // 0.1, tick[1]))  # in bursts
    events = "\n".join(
        f"{s} {round(t * 1e9) + 10**15} " + " ".join(f"{v:.7f}" for v in signal(s, t)) for t, s in ticks
    )
    output = subprocess.check_output(["java", "-cp", ".", "Main"], cwd=tmp_path, input=events, text=True)
    windows = np.array([json.loads(line) for line in output.splitlines()]).reshape(-1, 6, 50)
    starts = windows[:, 0, 0]
    np.testing.assert_allclose(starts, [first + n / 4 for first in (0, 3) for n in range(6)], atol=0.03)
    for start, window in zip(starts, windows, strict=True):
        time = start + np.arange(50) / 100
        np.testing.assert_allclose(window, np.vstack([signal(0, time), signal(1, time)]), atol=1e-3)
