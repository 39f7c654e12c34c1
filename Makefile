# Every target sets up what it needs, in .venv and .tools. `make help` lists them.

PYTHON ?= python3
DATA ?= cardhall-data
ARGS ?=
# One more than the cores of a small machine, since many tests wait for real servers.
TEST_WORKERS ?= 3
MONITOR_PORT ?= 7390
NEWTONSOFT_JSON ?= /usr/lib/cli/Newtonsoft.Json-5.0/Newtonsoft.Json.dll

BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH):/usr/sbin:$(CURDIR)/.tools/usr/sbin:$(CURDIR)/.tools/usr/bin
RUNTIME := .venv/has-runtime
DEVELOPMENT := .venv/has-development
WEB := node_modules/.package-lock.json
PEERS := tools/benchmarks/peers/node_modules/.package-lock.json
PUPPETEER := tests/web/firefox/node_modules/.package-lock.json
RELEASED_API := protos/released.binpb

.PHONY: help run monitor demo bench test test-quick lint format protos dashboards web release-api pins \
	nats-server csharp test-firefox

help:
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' Makefile | awk -F'|' '{ printf "make %-13s%s\n", $$1, $$2 }'

run: $(RUNTIME) nats-server ## start the stack, with bots and the test store
	@CARDHALL_TEST_STORE=true \
		CARDHALL_PROMETHEUS_URL="$${CARDHALL_PROMETHEUS_URL-http://127.0.0.1:$(MONITOR_PORT)}" \
		exec $(BIN)/cardhall up --bots --data "$(DATA)" $(ARGS)

monitor: $(RUNTIME) ## start Prometheus against the stack of `make run`
	@tools/scripts/get-programs prometheus
	@exec $(BIN)/python tools/scripts/monitor.py --data "$(DATA)" --port $(MONITOR_PORT)

demo: $(RUNTIME) nats-server ## watch bots play, then see the payouts and the audit
	@$(BIN)/cardhall demo $(ARGS)

bench: $(RUNTIME) $(PEERS) nats-server ## measure Cardhall beside boardgame.io and Colyseus
	@$(BIN)/python tools/benchmarks/peers/compare.py $(ARGS)

csharp: $(RUNTIME) nats-server ## build the C# sample with Mono, and play a hand across a killed gateway
	@tools/scripts/get-programs mono-mcs libmono-system-net-http4.0-cil
	@test -e "$(NEWTONSOFT_JSON)" || tools/scripts/get-programs libnewtonsoft-json5.0-cil
	@mkdir -p .tools/csharp && cp "$(NEWTONSOFT_JSON)" .tools/csharp
	mcs -warnaserror -r:System.Net.Http -r:"$(NEWTONSOFT_JSON)" -out:.tools/csharp/Play.exe examples/csharp/*.cs
	@$(BIN)/python tools/scripts/run_csharp_sample.py mono .tools/csharp/Play.exe

test: $(DEVELOPMENT) $(WEB) ## run all tests
	@tools/scripts/get-programs nats-server prometheus postgresql pgbouncer chromium \
		chromium-headless-shell golang-go golang-golang-x-mod-dev fonts-lohit-deva \
		fonts-wqy-microhei seaweedfs
	@# The tests start hundreds of processes, and none should compile the source again.
	@$(BIN)/python -m compileall -q libs services/cardhall tools/cardhall
	$(BIN)/pytest --numprocesses $(TEST_WORKERS) --dist loadfile $(ARGS)

test-quick: $(DEVELOPMENT) ## run the tests that need no server or browser, in about three minutes on two cores
	$(BIN)/pytest --numprocesses auto --dist loadfile -m "not (processes or browser or slow)" $(ARGS)

test-firefox: $(DEVELOPMENT) $(PUPPETEER) ## play the page's main flow in Firefox
	@tools/scripts/get-programs firefox-esr
	$(BIN)/pytest tests/web/firefox/test_main_flow.py $(ARGS)

lint: $(DEVELOPMENT) $(WEB) ## check style, types, layers, protos and generated code
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/buf breaking --against $(RELEASED_API)
	$(BIN)/python tools/scripts/generate_api.py --check
	$(BIN)/python tools/scripts/generate_dashboards.py --check
	npm run --silent check

format: $(DEVELOPMENT) ## format the Python source
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

protos: $(DEVELOPMENT) ## generate the Python API and the API reference from protos/
	$(BIN)/python tools/scripts/generate_api.py
	$(BIN)/python tools/scripts/generate_template.py

dashboards: $(RUNTIME) ## write Grafana's dashboards from tools/scripts/generate_dashboards.py
	$(BIN)/python tools/scripts/generate_dashboards.py

web: $(WEB) ## build the browser client's bundle
	npm run --silent build

release-api: $(DEVELOPMENT) ## at a release, freeze the protos as they are
	test ! -e $(RELEASED_API) || $(BIN)/buf breaking --against $(RELEASED_API)
	$(BIN)/buf build --exclude-source-info --output $(RELEASED_API)

pins: ## pin the newest dependencies; needs uv
	uv pip compile --quiet --upgrade --no-header --no-annotate --python-version 3.11 \
		--extra dev pyproject.toml --output-file requirements/development.txt
	uv pip compile --quiet --upgrade --no-header --no-annotate --python-version 3.11 \
		--constraint requirements/development.txt pyproject.toml \
		--output-file requirements/runtime.txt

# Without it the stack runs in one process, and says so.
nats-server:
	-@tools/scripts/get-programs nats-server

$(RUNTIME): pyproject.toml requirements/runtime.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Cardhall needs Python 3.11 or later. Name one with PYTHON=.")'
	@echo "Installing Cardhall into .venv" >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check --requirement requirements/runtime.txt --editable . >&2
	@touch $@

$(DEVELOPMENT): $(RUNTIME) requirements/development.txt
	@echo "Installing the development tools into .venv" >&2
	@$(BIN)/pip install --quiet --disable-pip-version-check --requirement requirements/development.txt >&2
	@touch $@

$(WEB): package-lock.json
	npm ci --no-audit --no-fund --silent

$(PUPPETEER): tests/web/firefox/package-lock.json
	cd tests/web/firefox && npm ci --no-audit --no-fund --ignore-scripts --silent

$(PEERS): tools/benchmarks/peers/package-lock.json
	cd tools/benchmarks/peers && npm ci --no-audit --no-fund --ignore-scripts --silent
