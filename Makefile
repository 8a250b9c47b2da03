PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TYPED := build/typed

.PHONY: install demo test lint types kafka

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable '.[dev,bench]'
	touch $@

demo: install
	$(BIN)/sensestream demo

test: $(VENV)/.dev
	$(BIN)/pytest

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow the package-dir mapping, so it reads a copy laid out as installed.
types: $(VENV)/.dev
	mkdir -p $(TYPED) && tree=$$(mktemp -d $(TYPED)/XXXXXX) && trap 'rm -rf $$tree' EXIT && \
	cp -pR sensestream $$tree && cp -pR core workers $$tree/sensestream && \
	(cd $$tree && $(abspath $(BIN))/mypy --config-file $(CURDIR)/pyproject.toml \
		--cache-dir $(CURDIR)/.mypy_cache -p sensestream)

kafka: install
	$(BIN)/python -m tests.services.kafka
