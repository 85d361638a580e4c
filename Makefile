PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST := $(VENV)-lowest

# uv is many times quicker, but does not read pip's settings, such as a company's mirror.
INSTALLER ?= pip
install.pip := $(BIN)/python -m pip install --quiet
install.uv := $(BIN)/uv pip install --quiet --python $(BIN)/python

# Without bytecode files, each of the many processes that tests start compiles all it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run teach notebooks test lint lowest kernels browser

run: $(VENV)/.product  ## the dashboard; make run ARGS="my.csv --port 8000"
	$(BIN)/kdash serve $(ARGS)

teach: $(VENV)/.product  ## the lessons
	$(BIN)/kdash teach $(ARGS)

notebooks: $(VENV)/.tools
	$(BIN)/jupyter lab notebooks

# The workers fill the cores, so further threads in BLAS or OpenMP would only spin.
test: $(VENV)/.tools browser kernels
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

# Otherwise both workers and their servers would compile the same kernels at once.
kernels: $(VENV)/.tools
	$(BIN)/python .ci/compile_kernels.py

# The main job, on the oldest wheels that pyproject.toml allows and without any extra.
lowest: $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		--only-binary :all: --requirements pyproject.toml
	$(BIN)/uv pip install --quiet --python $(LOWEST) . pytest pytest-timeout
	$(LOWEST)/bin/pytest -o pythonpath= --timeout=900 .ci/test_main_job.py

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The tests use a Chromium on PATH, or else Playwright's own. The headless shell is the quicker.
browser: $(VENV)/.tools
	@command -v chromium-headless-shell >/dev/null || command -v chromium >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && [ -f /etc/debian_version ] && apt-get update -qq \
			&& apt-get install -y -qq chromium-headless-shell fonts-liberation >/dev/null \
			&& command -v chromium-headless-shell >/dev/null; } \
		|| $(BIN)/playwright install chromium

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(BIN)/pip: | $(BIN)/python ;

$(BIN)/uv: | $(BIN)/python
	$(install.pip) uv

$(VENV)/.product: pyproject.toml | $(BIN)/$(INSTALLER)
	@echo "Installing kdash into $(VENV); this takes a minute or two, once."
	$(install.$(INSTALLER)) --editable .
	@touch $@

# On Python 3.11, the newest anndata would hold pandas back from the version that most users get.
$(VENV)/.tools: pyproject.toml | $(BIN)/$(INSTALLER)
	@echo "Installing kdash and its test tools into $(VENV); this takes a minute or two, once."
	$(install.$(INSTALLER)) --editable '.[test,lint]' 'pandas>=3'
	@touch $@ $(VENV)/.product
