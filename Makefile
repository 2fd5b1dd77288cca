PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test lint setup wheel-check

demo: $(READY)
	$(BIN)/wordflip audit

test: $(READY)
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: $(READY)
	scripts/check_install.sh

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[hf,sklearn,lora,spacy,fasttext,onnx,ray,dev]"
	touch $@
