PYTHON ?= python3
EXTRAS = relations,corenlp,search,meteor,plots,faithfulness,dev
BIN = .venv/bin
PIP = $(BIN)/python -m pip install --constraint constraints.txt
# Most tests wait on one core, so each core takes its own.
PYTEST = OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4
# What pyproject.toml requires, but for fairseq, which takes minutes to compile.
ALL_BUT_FAIRSEQ = import tomllib; \
	needs = tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"]; \
	print(*(need for need in needs if "fairseq" not in need), sep="\n")

.PHONY: demo test test-slow install lint

demo: .venv/summarizes
	@$(BIN)/python examples/demo.py

test: .venv/installed
	$(PYTEST) --dist loadfile

test-slow: .venv/installed
	$(PYTEST) -m slow

install: .venv/installed

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/summarizes: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -c '$(ALL_BUT_FAIRSEQ)' > .venv/requirements.txt
	$(PIP) --requirement .venv/requirements.txt cython setuptools wheel
	$(PIP) --no-build-isolation --no-deps --editable .
	touch $@

# An isolated build of fairseq would fetch a second torch, and CUDA_HOME would turn on extensions
# that we do not use. The link is for --user-dir, which looks beside fairseq from other folders.
.venv/installed: .venv/summarizes
	env -u CUDA_HOME $(PIP) --no-build-isolation --editable '.[$(EXTRAS)]'
	ln -sfn "$(CURDIR)/guided_fairseq" "$$($(BIN)/python -c 'import site; print(*site.getsitepackages()[:1])')/guided_fairseq"
	touch $@
