PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
DEMO := --db build/demo.duckdb

.PHONY: setup demo test lint format freeze constraints

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[dev]"
	touch $@

demo: setup
	mkdir -p build && rm -f build/demo.duckdb build/demo.duckdb.wal
	$(BIN)/corefeed ingest jobs/sample/articles.jsonl --workers 2 $(DEMO)
	$(BIN)/corefeed recluster $(DEMO)
	$(BIN)/corefeed stories --all $(DEMO)
	$(BIN)/corefeed events --all $(DEMO)
	@echo "These articles are fiction. Next, try: $(BIN)/corefeed show EVENT $(DEMO)"

# A file's tests stay together and in order, since some share a service. Torch's threads would fight over the cores.
# The tests start many processes, and under PYTHONDONTWRITEBYTECODE each would compile the source again.
test: setup
	$(BIN)/python -m compileall -q indexer jobs storage
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: setup
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# `make soak-kills` runs tests/soak/kills.py, and so on. ARGS are passed along.
soak-%: setup
	$(BIN)/python -m tests.soak.$* $(ARGS)

# Keeps an index of the present format for the tests of later releases. Run it once, when a release has a new format.
freeze: setup
	$(BIN)/python -m tests.storage.released.write

# Pins what is installed now. The local label of a torch build is dropped, so that the pin fits every build.
constraints:
	$(BIN)/python -m pip freeze --exclude-editable --exclude uv --exclude py-spy \
		| grep -v -e _core_web_ -e _core_news_ -e " @ " | sed 's/+.*//' > constraints.txt
