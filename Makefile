PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test peers lint bench figures mutants model

demo: .venv/has-core
	$(BIN)/sylk demo

test: .venv/has-test
	$(BIN)/pytest -q -n auto

peers: .venv/has-peers .peers/has-test-peers .peers/kaldi

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench .peers/has-bench-peers .peers/kaldi
	$(BIN)/python benchmarks/commands.py

figures: bench
	for name in compiler reasoning speech trees encoders suggestions; do $(BIN)/python benchmarks/$$name.py || exit; done

mutants: .venv/has-test
	$(BIN)/python benchmarks/mutants.py

model: .venv/has-core
	$(BIN)/sylk train english ../shared/data/english/train -o sylkdsl/models/english.sylkmodel --overwrite

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# `has-core` installs the package, and any other name installs that extra with it.
.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".$(filter-out [core],[$*])"
	touch $@

.peers/kaldi:
	micromamba create -y -q -p "$(CURDIR)/$@" -c conda-forge 'kaldi=*=cpu*'

.peers/python:
	micromamba create -y -q -p "$(CURDIR)/$@" -c conda-forge python=3.14 pip

.peers/has-%: pyproject.toml | .peers/python
	.peers/python/bin/python -m pip install -q --group $*
	touch $@
