# Every target sets up what it needs in .venv. The Python of .python-version must be on the PATH.
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
DATA := "$(WAKELINE_REFERENCE_DATA)"/data
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint benchmarks model

demo: $(VENV)/plain
	$(BIN)/wakeline demo

test: $(VENV)/dev
	$(BIN)/pytest

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# These two read the folder named by WAKELINE_REFERENCE_DATA; see docs/benchmarks.md.
benchmarks: $(VENV)/dev
	$(BIN)/python -m benchmarks

model: $(VENV)/dev
	$(BIN)/wakeline train $(DATA)/us-2020-01-01.parquet $(DATA)/us-hull-sizes.parquet \
		--other-sea $(DATA)/kitimat-2018-summer.parquet \
		--other-sea $(DATA)/denmark-fishing.parquet \
		--other-sea $(DATA)/north-sea-2022-hour.parquet \
		-o src/wakeline/data/vessel-types.model
	$(BIN)/python -m benchmarks.fishing_labels src/wakeline/data/fishing.model

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/plain: pyproject.toml | $(BIN)/python
	$(INSTALL) -e .
	touch $@

$(VENV)/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -c constraints.txt -e ".[train,cluster,gis,dev]"
	touch $@
