VERSION := $(strip $(shell cat .python-version))
PYTHON ?= python$(VERSION)
BIN := .venv/bin
VENV := .venv/python-$(VERSION)
INSTALL := $(BIN)/python -m pip install --quiet --editable
EVERY_EXTRA := assets,cluster,demo,dev,matlab,ros,train,transformers,video,view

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

# A .venv of this version is kept, with whatever else is installed in it. Any other is remade.
is_right = $(1) -V 2>/dev/null | grep -q '^Python $(VERSION)\.'
$(VENV):
	@$(call is_right,$(BIN)/python) || $(call is_right,$(PYTHON)) || { \
	  echo "Python $(VERSION) is needed: get it with 'uv python install $(VERSION)' or from python.org, or give its path with make PYTHON=..." >&2; \
	  exit 1; }
	$(call is_right,$(BIN)/python) || $(PYTHON) -m venv --clear .venv
	touch $@

.venv/demo-installed: pyproject.toml $(VENV)
	$(INSTALL) ".[demo]"
	$(BIN)/python -m compileall -q src
	touch $@

.venv/all-installed: pyproject.toml $(VENV)
	$(INSTALL) ".[$(EVERY_EXTRA)]"
	$(BIN)/python -m compileall -q src
	touch $@
