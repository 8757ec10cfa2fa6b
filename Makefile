# uv lives in a private venv, so that a fresh machine needs only Python and make.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked
PROMTOOL := $(or $(shell command -v promtool),.tools/bin/promtool)

.PHONY: demo test test-scale test-postgresql test-oldest test-firefox soak bench messages screenshots lint rules browser firefox postgresql proxies

demo: $(UV)
	$(RUN) --no-dev hookwatch demo

# Four processes suit even two cores, since the browser and fault tests spend much of their time waiting.
test: browser postgresql proxies $(PROMTOOL)
	$(RUN) pytest -n 4 --dist loadgroup -m "not scale" $(ARGS)

test-scale: browser postgresql
	$(RUN) pytest -n 3 --dist worksteal -m scale $(ARGS)

test-postgresql: postgresql $(UV)
	$(RUN) pytest -n 2 --dist worksteal --postgresql -k postgresql $(ARGS)

# With the oldest version of each dependency that pyproject.toml allows.
OLDEST := .tools/oldest
test-oldest: postgresql proxies $(PROMTOOL) $(UV)
	$(UV) venv --quiet --clear $(OLDEST)
	$(UV) pip compile --quiet --resolution lowest-direct --python $(OLDEST) pyproject.toml > $(OLDEST)/pins.txt
	$(UV) pip install --quiet --python $(OLDEST) --requirements $(OLDEST)/pins.txt --group dev --editable .
	$(OLDEST)/bin/pytest -n 4 --dist loadgroup -m "not scale" --ignore tests/browser --ignore tests/faults $(ARGS)

# The main jobs, and what browsers do differently. Playwright 1.65 needs a command that Firefox 153 lacks.
FIREFOX_TESTS := main_jobs ari rotating going_back panel times translated_scripts
test-firefox: firefox $(UV)
	$(RUN) --with playwright==1.64.1 python -m pytest --browser firefox -k "not postgresql" \
	  $(FIREFOX_TESTS:%=tests/browser/test_%.py) $(ARGS)

ROUNDS ?= 100
soak: postgresql $(UV)
	$(RUN) pytest -n 2 tests/faults/test_soak.py --soak-rounds $(ROUNDS) --soak-seed $(or $(SEED),$$(date +%s)) $(ARGS)

bench: postgresql $(UV)
	$(RUN) --with 'datasette~=0.65' --with 'flask-admin~=2.2' python -m benchmarks $(ARGS)

messages: $(UV)
	$(RUN) python -m tools.messages

screenshots: browser
	$(RUN) python -m docs.screenshots

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports
	$(RUN) djlint templates --lint
	$(RUN) check-jsonschema --builtin-schema vendor.compose-spec compose.yaml

rules: $(PROMTOOL)
	$(PROMTOOL) check rules deploy/prometheus-rules.yml
	$(PROMTOOL) test rules deploy/prometheus-rules.test.yml

.tools/bin/promtool:
	.ci/fetch-promtool $@

# Debian's headless Chromium is the lightest. Failing that, any on PATH is used, or else Playwright's own.
browser: $(UV)
	@command -v chromium-headless-shell >/dev/null \
	  || { [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release \
	       && apt-get update -qq && apt-get install -y -qq chromium-headless-shell; } \
	  || command -v chromium >/dev/null \
	  || $(RUN) playwright install --with-deps chromium

firefox:
	@command -v firefox-esr >/dev/null || command -v firefox >/dev/null \
	  || { [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release \
	       && apt-get update -qq && apt-get install -y -qq --no-install-recommends firefox-esr; } \
	  || { echo "These tests need Firefox. Install it, and put it on PATH." >&2; exit 1; }

# The tests start a server of their own, so they need only the programs.
postgresql:
	@command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 \
	  || { [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null \
	       && apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql; } \
	  || { echo "The tests need PostgreSQL. Install it, and put its initdb on PATH." >&2; exit 1; }

# The tests start their own, on loopback.
proxies:
	@PATH="$$PATH:/usr/sbin"; { command -v nginx && command -v caddy; } >/dev/null \
	  || { [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null \
	       && apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq nginx-light caddy; } \
	  || { echo "The tests need nginx and Caddy. Install them, and put them on PATH." >&2; exit 1; }

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
