# Each target sets up what it needs in .venv. Only Python 3.11 or later and make are required.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --disable-pip-version-check --quiet
WORKERS ?= -n 2 --dist loadfile --no-loadscope-reorder
# The tests start hundreds of commands, each of which would compile the code again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint tools

demo: .venv/.installed
	@$(BIN)/blindpanel demo $(if $(PORT),--port $(PORT))

# Everything on SQLite, by two workers with servers of their own. Meanwhile a third runs the database tests on
# PostgreSQL, in the time that the others spend waiting.
test: tools
	$(BIN)/pytest -p no:cacheprovider --postgres tests/database >.venv/postgres.log 2>&1 & postgres=$$!; \
	trap 'kill -TERM $$postgres' INT TERM; \
	$(BIN)/pytest $(WORKERS); failed=$$?; \
	wait $$postgres || failed=1; \
	echo "On PostgreSQL:"; cat .venv/postgres.log; exit $$failed

lint: tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	BLINDPANEL_HOME=.venv/home $(BIN)/mypy
	$(BIN)/lint-imports

tools: .venv/.installed-dev

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Blindpanel needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	@echo "Installing Blindpanel into .venv. This takes a minute or two, once."
	@$(PIP) --editable .
	@touch $@

# uv is minutes quicker than pip, but does not read pip's settings. So pip fetches torch, as they may name a smaller
# build of it, and does the rest too if uv cannot.
.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	@echo "Installing Blindpanel and its test tools into .venv. This takes a minute or two, once."
	@$(PIP) --no-compile --no-deps $$(grep -Eo '"(torch==|uv>=)[^"]+' pyproject.toml | tr -d '"')
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[dev]' || $(PIP) --editable '.[dev]'
	@touch .venv/.installed $@
