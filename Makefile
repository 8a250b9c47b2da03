PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo test lint types kafka bench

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
	$(BIN)/pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache

types: $(VENV)/.dev
	$(BIN)/mypy -p sensestream
	$(BIN)/mypy deploy/kubernetes/workers/follow_store.py

kafka: install
	$(BIN)/python -m tests.services.kafka

# DIR holds a store and its model; TEXT is a JSON Lines file of articles that it has not seen.
# DATA, which may be left out, has the corpus, the gold sets and JoSimText's files.
bench: $(VENV)/.dev
	@test -n "$(DIR)" -a -n "$(TEXT)" || { echo "Usage: make bench DIR=FOLDER TEXT=FILE [DATA=FOLDER]" >&2; exit 2; }
	$(BIN)/python -m benchmarks.speed $(DIR) $(TEXT)
	$(BIN)/python -m benchmarks.encoding $(TEXT)
	$(BIN)/python -m benchmarks.web $(DIR) $(TEXT)
	$(BIN)/python -m benchmarks.usage $(DIR)
	$(BIN)/python -m benchmarks.kafka_latency $(DIR) $(TEXT)
ifdef DATA
	$(BIN)/python -m benchmarks.thesaurus $(DATA)/josimtext
	$(BIN)/python -m benchmarks.ego $(DATA)/josimtext
	$(BIN)/python -m benchmarks.teach $(DATA) $(DIR) --parts speed
	$(BIN)/python -m benchmarks.growth $(DATA)/corpus/part-*
endif
	$(BIN)/python -m benchmarks.kafka_throughput $(TEXT) \
		$(if $(DATA),$(filter-out %/$(notdir $(TEXT)),$(wildcard $(DATA)/corpus/part-*)))
