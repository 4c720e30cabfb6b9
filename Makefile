# Each target does its own set-up, into .venv. TORCH=cpu takes torch's small CPU-only build.
PYTHON ?= python3
BIN := .venv/bin
UCD_BROKER ?= 127.0.0.1:9092
INSTALL := $(BIN)/uv pip install -q --compile-bytecode --python .venv -c constraints.txt $(if $(TORCH),--torch-backend $(TORCH))

.PHONY: install demo test quick lint broker starter bench-tools lock

install: .venv/installed

demo: install
	@$(BIN)/ucd demo

test: lint
	deploy/kafka/broker.sh
	$(BIN)/pytest -n 2

quick: install
	$(BIN)/pytest -n 2 -m 'not broker'

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

broker:
	@exec deploy/kafka/broker.sh $(lastword $(subst :, ,$(UCD_BROKER))) .kafka/data-$(lastword $(subst :, ,$(UCD_BROKER)))

starter: install
	$(BIN)/python -m ucd_core.starter $(CORPORA)

bench-tools: install
	$(INSTALL) --group bench

lock: $(BIN)/uv
	$(BIN)/uv pip compile -q pyproject.toml --universal --python-version 3.11 --extra starter \
		--group dev --group bench --no-annotate --no-header -o constraints.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ucd needs Python 3.11 or later: make PYTHON=python3.11")'
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install -q --disable-pip-version-check uv==0.14.0

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	@echo "Installing into .venv" >&2
	@$(INSTALL) -e '.[starter]' --group dev
	@touch $@
