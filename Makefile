# Every target sets up what it needs. PYTHON must be 3.11 to 3.13.
PYTHON ?= python3
# bpy has wheels only for the Pythons that Blender ships: 3.11 and 3.13.
BLENDER_PYTHON ?= $(shell $(PYTHON) tools/find_blender_python.py)
PLATFORM ?=
PYTHON_VERSION ?= 3.11
# A command that gives the command after it an NVIDIA card. Empty uses this machine's own.
CARD ?=

BIN := .venv/bin
ENV := .venv/.installed
BLENDER_ENV := .venv-blender/.installed
WINE := build/wine/.installed
DEMO := out/demo

.PHONY: demo test test-slow test-core test-cuda test-blender test-windows lint ruff mypy boundaries extension extensions gpu-kit bench bench-designs bench-gallery bench-commissions bench-workshop bench-shots bench-live bench-animation bench-materials bench-ensemble lock llvm clean

demo: llvm
	rm -rf $(DEMO)
	$(BIN)/reslrb design examples/pictures/camera.png --quality draft --out $(DEMO)

test: llvm $(BLENDER_ENV)
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow"

test-slow: llvm $(BLENDER_ENV)
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m slow

test-core: llvm
	$(BIN)/pytest tests/core

test-cuda: llvm
	RESLRB_TEST_CARD="$(CARD)" $(BIN)/pytest tests/cuda -rP $(if $(KINDS),-k "$(KINDS)")

test-blender: $(ENV)
	sh tools/install_blender_app.sh
	$(BIN)/pytest tests/window

test-windows: llvm $(WINE)
	$(BIN)/pytest tests/wine -rP

lint: ruff mypy boundaries

ruff: $(ENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

mypy: $(ENV)
	$(BIN)/python tools/check_types.py

boundaries: $(ENV)
	$(BIN)/python tools/check_boundaries.py

extension: $(ENV)
	$(BIN)/python tools/build_extension.py --python $(PYTHON_VERSION) $(if $(PLATFORM),--platform $(PLATFORM))

extensions: $(ENV) $(BLENDER_ENV)
	$(BIN)/python tools/build_extension.py --all --out dist/extensions

gpu-kit: $(ENV)
	$(BIN)/python tools/build_gpu_kit.py --python $(PYTHON_VERSION)

bench: llvm $(BLENDER_ENV)
	$(BIN)/python -m benchmarks

bench-designs: llvm
	$(BIN)/python -m benchmarks.designs $(CASES)

bench-gallery: llvm
	$(BIN)/python -m benchmarks.gallery $(ROWS)

bench-commissions: llvm $(BLENDER_ENV)
	$(BIN)/python -m benchmarks.commissions $(ROWS)

bench-workshop: llvm
	$(BIN)/python -m benchmarks.workshop $(ROWS)

bench-shots: llvm $(BLENDER_ENV)
	$(BIN)/python -m benchmarks.shots $(PART)

bench-live: llvm $(BLENDER_ENV)
	$(BIN)/python -m benchmarks.live $(UPDATES)

bench-animation: llvm $(BLENDER_ENV)
	$(BIN)/python -m benchmarks.animation $(PART)

bench-materials: llvm $(BLENDER_ENV)
	$(BIN)/python -m benchmarks.learnt $(PART)

bench-ensemble: llvm
	$(BIN)/python -m benchmarks.ensemble $(PART)

llvm: $(ENV)
	@$(BIN)/python tools/install_llvm.py

COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate
lock: $(ENV)
	$(BIN)/pip install --quiet uv
	$(COMPILE) pyproject.toml --group dev -o requirements/dev.lock
	$(COMPILE) --group blender -o requirements/blender.lock

clean:
	rm -rf .venv .venv-blender build dist $(DEMO)

$(ENV): requirements/dev.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --require-hashes -r requirements/dev.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

# Apart from .venv, and without Mitsuba, so that the tests use the wheels in the zip.
$(BLENDER_ENV): requirements/blender.lock tools/install_bpy.sh
	sh tools/install_bpy.sh "$(BLENDER_PYTHON)"

$(WINE): $(wildcard requirements/*.lock tools/wine/*.*) | $(ENV)
	sh tools/wine/setup.sh
