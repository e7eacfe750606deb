PYTHON ?= python3
BIN := .venv/bin
PACKAGES := protocol blackboard agents orgmanager deploy

.PHONY: demo test lint types

demo: .venv/.run
	$(BIN)/lteam run steam-condenser

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy needs the checkout to be called `lteam`, so it sees it through a link.
types: .venv/.dev
	mkdir -p .venv/typed && ln -sfn "$(CURDIR)" .venv/typed/lteam
	cd .venv/typed && ../bin/mypy --config-file lteam/pyproject.toml $(PACKAGES:%=-p lteam.%)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/.run
