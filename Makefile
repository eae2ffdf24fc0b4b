PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
EVERY_EXTRA := cluster,demo,dev,matlab,train,transformers,video,view

.PHONY: demo test lint benchmark

demo: .venv/demo-installed
	$(BIN)/playdepth demo

test: .venv/all-installed
	$(BIN)/pytest

lint: .venv/all-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/all-installed
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[demo]"
	$(BIN)/python -m compileall -q src
	touch $@

.venv/all-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$(EVERY_EXTRA)]"
	$(BIN)/python -m compileall -q src
	touch $@
