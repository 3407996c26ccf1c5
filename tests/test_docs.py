"""Every page's examples, run in order in a folder of their own.

`sh` and `python` blocks run, and `toml` blocks must be valid. A block that opens with a comment naming a file
is saved under that name instead. `bash` and `text` blocks need a network, a cluster or a phone.
"""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import harlab

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return harlab.demo(tmp_path_factory.mktemp("demo"))


def test_every_family_of_the_demo_is_far_above_chance(demo):
    assert len(demo.ranking) == 4
    assert demo.ranking["mean"].min() > 0.8
    assert sum(stream.samples for stream in demo.manifest.audit.streams) == 244_102


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, demo, tmp_path, monkeypatch):
    shutil.copytree(demo.folder, tmp_path / "demo")  # so that `harlab demo --out demo` finds its fits done
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {}
    for language, code in re.findall(
        r"^```(\w+)\n(.*?)^```$", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    ):
        if saved := re.match(r"# (\S+\.(?:py|toml))\n", code):
            Path(saved[1]).write_text(code, "utf-8")
        elif language == "sh":
            subprocess.run(["bash", "-e", "-c", code], check=True)
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "toml":
            tables = tomllib.loads(code)
            harlab.Study.from_tables(tables | {"data": {"files": "*"} | tables.get("data", {})})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.toml")), ids=lambda path: path.name)
def test_example_studies_are_valid(path):
    assert harlab.Study.read(path).models
