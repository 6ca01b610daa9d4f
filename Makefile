PYTHON ?= python3
BIN := .venv/bin
TENSORFLOW := .venv-tensorflow
PARALLEL ?= --numprocesses auto --maxprocesses 4 --dist loadfile

# After `make tensorflow`, the tests that compare with TensorFlow run too.
ifneq ($(wildcard $(TENSORFLOW)/installed),)
export DATAPIPE_TENSORFLOW_PYTHON ?= $(CURDIR)/$(TENSORFLOW)/bin/python
endif

.PHONY: lab test test-fast test-routes lint notebooks book extras tensorflow bench

# Open the course. Options for JupyterLab go in ARGS: make lab ARGS=--no-browser
lab: .venv/course-installed
	$(BIN)/datapipe lab notebooks $(ARGS)

# Unit tests, doctests, browser tests and the notebooks, whose outputs must be the stored ones.
test: .venv/dev-installed
	$(BIN)/python -m pytest $(PARALLEL) $(ARGS)
	$(BIN)/python -m pytest $(PARALLEL) --nbval notebooks

# The unit tests alone. conftest.py says which tests are slow.
test-fast: .venv/dev-installed
	$(BIN)/python -m pytest $(PARALLEL) -m "not slow" $(ARGS)

# Each way to install that the README offers, from the last commit. It needs conda or micromamba.
test-routes: .venv/dev-installed
	$(BIN)/python -m pytest tests/routes/test_routes.py $(ARGS)

lint: .venv/dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Run the notebooks again and store their outputs: all of them, or those in ARGS.
notebooks: .venv/course-installed
	$(BIN)/python scripts/run_notebooks.py $(ARGS)

# The course and the manual as a static site. To read it: python -m http.server -d build/book
book: .venv/book-installed
	rm -rf build/book
	$(BIN)/python book/build.py

# What notebooks/extras and the book need. The lessons' stored outputs come from the pinned versions.
extras: .venv/dev-installed
	$(BIN)/python -m pip install --quiet torch==2.13.0 datasets==5.2.0 tokenizers==1.0.1 \
		--editable ".[book,dask,hub,huggingface,keras,matlab,torch]"

# TensorFlow is only ever something to compare with, so it has an environment of its own.
tensorflow: $(TENSORFLOW)/installed

bench: .venv/course-installed tensorflow
	$(BIN)/python -m compileall -q datapipe_lib # as an installed package is, for the start-up time
	$(BIN)/python benchmarks/run.py --tensorflow "$(CURDIR)/$(TENSORFLOW)/bin/python" $(ARGS)

$(BIN)/python $(TENSORFLOW)/bin/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed. Name one: make lab PYTHON=python3.13")'
	$(PYTHON) -m venv $(@:/bin/python=)

.venv/course-installed: pyproject.toml | $(BIN)/python
	@echo "Installing into .venv. The first time, this takes a few minutes."
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/dev-installed: pyproject.toml | $(BIN)/python
	@echo "Installing into .venv, with the development tools."
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@ .venv/course-installed

.venv/book-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[book]"
	@touch $@ .venv/course-installed

$(TENSORFLOW)/installed: pyproject.toml | $(TENSORFLOW)/bin/python
	$(TENSORFLOW)/bin/python -m pip install --quiet tensorflow-cpu --editable .
	@touch $@
