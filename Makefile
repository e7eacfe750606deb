PYTHON ?= python3
BIN := .venv/bin
PACKAGES := protocol blackboard agents orgmanager deploy

.PHONY: demo test lint types installed compiled

demo: .venv/.run compiled
	$(BIN)/lteam run steam-condenser

test: .venv/.dev compiled
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy needs the checkout to be called `lteam`, so it sees it through a link.
types: .venv/.dev
	mkdir -p .venv/typed && ln -sfn "$(CURDIR)" .venv/typed/lteam
	cd .venv/typed && ../bin/mypy --config-file lteam/pyproject.toml $(PACKAGES:%=-p lteam.%)

# The main job, from a wheel that is built from a git URL and installed outside the checkout.
# It has the lowest version of each dependency, since the tests have the newest.
installed:
	away=$$(mktemp -d) && trap 'rm -rf "$$away"' EXIT && cd "$$away" && $(PYTHON) -m venv env \
	&& sed -n '/^dependencies/,/^]/s/.*"\(.*\)>=\(.*\)".*/\1==\2/p' "$(CURDIR)/pyproject.toml" >lowest \
	&& env/bin/pip wheel --quiet --no-deps "git+file://$(CURDIR)" \
	&& env/bin/pip install --quiet --requirement lowest lteam-*.whl \
	&& env/bin/lteam run steam-condenser \
	&& env/bin/lteam run starter --random 2 --out designs.xlsx \
	&& env/bin/lteam run starter --problems designs.xlsx --listen 'tcp://127.0.0.1:*'

# As pip does for a wheel. Where Python may not write bytecode, each start would compile it all.
compiled: | $(BIN)/python
	$(BIN)/python -m compileall -q $(PACKAGES)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/.run
