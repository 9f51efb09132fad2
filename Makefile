PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# The tests start many interpreters, and each would compile Numba's or PyTorch's source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench

demo: $(VENV)/.core
	$(BIN)/tm2rnn check sample:bb5 --max-steps 50000000

test: $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	@status=0; for each in $(filter-out %/common.py,$(wildcard benchmarks/*.py)); do $(BIN)/python $$each || status=1; echo; done; exit $$status

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[dev]'
	touch $@ $(VENV)/.core
