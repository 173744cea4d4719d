# Every target sets up what it needs in .venv; the machine supplies Python 3.11+, git and make.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
# Ape finds vyper on PATH. Recipes still name $(BIN): older makes search the PATH they started with.
export PATH := $(BIN):$(PATH)

INSTALL := -m pip install --quiet --disable-pip-version-check --no-deps
PYTEST := $(BIN)/pytest -p no:ape_test
SIDE_BY_SIDE := $(MAKE) --no-print-directory --jobs --keep-going
BENCHMARKS := effects commands history scans verify release solver cascade artifacts
LOCK := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

.PHONY: rehearse serve test test-python test-fast lint lint-ci mutate-evidence benchmarks help install dev lock

rehearse: install ## Run the whole job on an ephemeral chain; ARGS="--puzzle FILE" passes flags
	@$(BIN)/shiftora rehearse $(ARGS)

serve: install ## Serve the page, with a local chain behind it
	@$(BIN)/shiftora serve --local-chain $(ARGS)

# Tests start Python hundreds of times, so let it cache bytecode even where an image forbids that.
test test-contracts test-python test-fast: export PYTHONDONTWRITEBYTECODE :=

test: dev ## Run the tests, but for those of test-peers
	@$(SIDE_BY_SIDE) test-contracts test-python

test-python: dev ## Run all but the Ape suite; ARGS="-k history" passes flags to pytest
	$(PYTEST) -q -n auto --maxprocesses 4 --dist loadgroup --ignore tests/contracts -m "not peers" tests $(ARGS)

test-fast: dev ## Run the quick tests that need no other program
	$(PYTEST) -q -n auto --maxprocesses 4 --fast -m "not slow and not peers" \
		--ignore tests/contracts --ignore tests/web/page tests $(ARGS)

lint: dev lint-contracts lint-web ## Check the format, types and imports of every language
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-ci: .tools/actionlint ## Check the CI script and the GitHub workflow (needs micromamba)
	.tools/actionlint/bin/shellcheck .ci/run docs/example-release/run.sh
	.tools/actionlint/bin/actionlint -shellcheck .tools/actionlint/bin/shellcheck

.tools/actionlint:
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --channel conda-forge actionlint shellcheck

mutate-evidence: dev ## Run the tests on every mutant of the checks in evidence/ and workflows/check/
	$(BIN)/python -m tests.checks.mutate_evidence $(ARGS)

benchmarks: dev ## Measure every speed budget against its peer
	@$(BIN)/python $(INSTALL) --upgrade --target .tools/peer lib-sudoku==2.2.0
	@missed=; for name in $(BENCHMARKS); do \
		PYTHONPATH=.tools/peer $(BIN)/python -m tests.benchmarks.$$name || missed="$$missed $$name"; \
	done; test -z "$$missed" || { echo "Missed a budget:$$missed"; exit 1; }

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed 's/:.*## /|/' | awk -F'|' '{printf "%-18s%s\n", $$1, $$2}'

install: .venv/.runtime ## Install the shiftora command into .venv
dev: .venv/.dev ## Also install Ape, the compiler and the test tools

.venv/.runtime: requirements/runtime.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Shiftora needs Python 3.11 or later; name one with PYTHON=...")'
	@echo "Installing into .venv (first run only)"
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@$(BIN)/python $(INSTALL) --require-hashes -r requirements/runtime.txt
	@$(BIN)/python $(INSTALL) --editable .
	@touch $@

.venv/.dev: requirements/dev.txt .venv/.runtime
	@echo "Installing Ape and the test tools into .venv (first run only)"
	@$(BIN)/python $(INSTALL) --require-hashes -r requirements/dev.txt
	@touch $@

lock: ## Pin the dependencies of pyproject.toml again (needs uv)
	$(LOCK) pyproject.toml --all-extras --group dev -o requirements/dev.txt
	$(LOCK) pyproject.toml --constraint requirements/dev.txt -o requirements/runtime.txt
	$(LOCK) --group vyper-lint -o requirements/vyper-lint.txt

# The contracts.
VYPER_LINT := $(CURDIR)/.tools/vyper-lint
PROVER := $(CURDIR)/.tools/prove

.PHONY: prove prove-quick artifacts gas exhaust mutate-contracts lint-contracts
.PHONY: test-contracts test-contracts-ape test-contracts-anvil

artifacts: dev ## Compile the contracts into the artifacts that the package carries
	$(BIN)/python -m tests.checks.artifacts

test-contracts: dev ## Run the Ape suite on Ape's own chain and on anvil
	@$(SIDE_BY_SIDE) test-contracts-ape test-contracts-anvil

# Each prints its report in one piece at its end, as other suites are printing too.
test-contracts-ape: NETWORK := ethereum:local:test
test-contracts-anvil: NETWORK := ethereum:local:foundry
test-contracts-ape test-contracts-anvil: dev
	@report=$$($(BIN)/ape test -q --network $(NETWORK) 2>&1); status=$$?; \
		printf '\nThe Ape suite on %s:\n%s\n' $(NETWORK) "$$report"; exit $$status

gas: dev ## Measure gas again and rewrite the snapshot
	SHIFTORA_WRITE_GAS=1 $(BIN)/ape test tests/contracts/test_gas.py -q
	@cat tests/contracts/gas.txt

exhaust: dev ## Hold the bytecode against the model on every tiles board and Sudoku corner
	$(BIN)/python -m tests.checks.exhaust $(ARGS)

mutate-contracts: dev ## Run the tests on every mutant of the contracts; ARGS="--only TEXT" on some
	$(BIN)/python -m tests.checks.mutate_contracts $(ARGS)

prove: $(PROVER)/.installed ## Prove every claim about the bytecode; ARGS="--only TEXT" some
	$(PROVER)/bin/python -m tests.proofs $(ARGS)

prove-quick: $(PROVER)/.installed ## Prove the claims that are quick enough for CI
	$(PROVER)/bin/python -m tests.proofs --quick

lint-contracts: dev $(VYPER_LINT)/.installed ## Check the contracts' format, safety and artifacts
	$(VYPER_LINT)/bin/mamushi --check --line-length 100 contracts
	$(VYPER_LINT)/bin/vyper-guard analyze contracts --ci --config contracts/.guardianrc
	$(BIN)/python -m tests.checks.artifacts --check

# Each of these has an environment of its own, because its pins conflict with Ape's.
$(CURDIR)/.tools/%/.installed: requirements/%.txt
	@$(PYTHON) -m venv $(@D)
	@$(@D)/bin/python $(INSTALL) --require-hashes -r $<
	@touch $@

# The page. The machine supplies npm.
BIOME_VERSION := 2.6.11
BIOME_HOME := $(CURDIR)/.tools/biome-$(BIOME_VERSION)
BIOME := $(BIOME_HOME)/node_modules/.bin/biome

.PHONY: lint-web format-web

lint-web: $(BIOME) ## Check the page's JavaScript and CSS
	$(BIOME) ci --error-on-warnings --colors=off

format-web: $(BIOME) ## Format them
	$(BIOME) check --write

$(BIOME):
	@npm install --silent --no-save --no-package-lock --no-audit --no-fund --ignore-scripts \
		--prefix $(BIOME_HOME) @biomejs/biome@$(BIOME_VERSION)

# The tests against geth and Kafka. The machine supplies Go, Java and Maven.
.PHONY: test-peers

# The time limit leaves room for the first test on geth to compile it. The tests often wait for
# a block or a broker, so three workers keep two cores busy.
test-peers: dev ## Run the tests that need Go or Java: geth and Kafka; ARGS passes flags to pytest
	$(PYTEST) -q -n 3 --dist loadgroup --timeout 1200 --ignore tests/contracts -m peers tests $(ARGS)

# The example release. If the machine has no anvil, this fetches the tests' one with npm.
FETCHED_ANVIL := $(BIN)/python -c 'from tests.support.programs import *; print(foundry("anvil").parent)'

.PHONY: example-release

example-release: dev ## Take docs/example-release from preview to audit, on a local anvil
	@command -v anvil >/dev/null || PATH="$$PATH:$$($(FETCHED_ANVIL))"; docs/example-release/run.sh
