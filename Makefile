PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv-peers/bin

.PHONY: demo test lint bench bench-all constraints

demo: .venv/.installed
	$(BIN)/harlab demo

test: .venv/.developing
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The benchmarks need the public data sets in HARLAB_DATA, and an idle machine: see docs/benchmarks.md.
bench: BENCHMARKS = study networks small stats
bench-all: BENCHMARKS = study networks small stats accuracy overhead reading predict phone commands
bench bench-all: .venv/.developing .venv-peers/.installed
	set -e; for name in $(BENCHMARKS); do HARLAB_PEERS=$(PEERS)/python $(BIN)/python benchmarks/$$name.py; done

# uv would pin a backports-strenum that pip refuses on Python 3.11 and later.
constraints:
	uv pip compile pyproject.toml --extra dev --universal --upgrade --python-version 3.11 --no-annotate \
		--no-header --no-emit-package backports-strenum --output-file constraints.txt

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.developing: .venv/.installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

.venv-peers/.installed: benchmarks/peers/requirements.txt constraints.txt
	$(PYTHON) -m venv .venv-peers
	$(PEERS)/pip install --quiet --constraint constraints.txt --requirement $<
	touch $@
