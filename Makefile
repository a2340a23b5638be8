PYTHON ?= python3
EXTRAS = ocr,relations,corenlp,search,meteor,plots,faithfulness,dev
BIN = .venv/bin
PIP = $(BIN)/python -m pip install --constraint constraints.txt
# Most tests wait on one core, so each core takes its own.
PYTEST = OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4

.PHONY: demo test test-slow install lint

demo: .venv/summarizes
	@$(BIN)/python examples/demo.py $(if $(ARTICLE),"$(ARTICLE)")

test: .venv/installed
	$(PYTEST) --dist loadfile

test-slow: .venv/installed
	$(PYTEST) --dist loadgroup -m slow

install: .venv/installed

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/summarizes: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) setuptools wheel
	$(PIP) --no-build-isolation --editable .
	touch $@

# fairseq's build imports both.
.venv/torch: .venv/summarizes
	$(PIP) cython torch
	touch $@

.venv/extras: .venv/torch
	$(PIP) --no-build-isolation --editable ".[$(EXTRAS)]"
	touch $@

# An isolated build would fetch a second torch, and CUDA_HOME would turn on extensions that we do
# not use. Those that we use set -O3 themselves, so -O0 only hurries the others.
.venv/compiled: .venv/torch
	env -u CUDA_HOME CFLAGS=-O0 CXXFLAGS=-O0 $(BIN)/python -m pip wheel --constraint constraints.txt \
		--no-build-isolation --no-deps --wheel-dir .venv/wheels fairseq-fixed
	touch $@

# The link is for --user-dir, which looks beside fairseq from other folders.
.venv/installed: .venv/torch
	$(MAKE) --jobs 2 .venv/compiled .venv/extras
	$(PIP) --no-build-isolation --find-links .venv/wheels --editable ".[train]"
	ln -sfn "$(CURDIR)/guided_fairseq" "$$($(BIN)/python -c 'import site; print(*site.getsitepackages()[:1])')/guided_fairseq"
	touch $@
