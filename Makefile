PYTHON ?= python3
BIN := .venv/bin
DEMO := out/demo

.PHONY: setup demo test lint images
setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@

demo: setup
	@$(BIN)/fewtag run --task examples/demo/task.yaml --input examples/demo/documents --output $(DEMO)
	@echo
	@$(BIN)/fewtag query $(DEMO) "SELECT type, text, n_mentions, mean_score FROM mentions \
	  QUALIFY row_number() OVER (PARTITION BY type ORDER BY n_mentions * mean_score DESC) <= 3 \
	  ORDER BY type, n_mentions DESC"
	@echo
	@echo "Parquet: $(DEMO)/entities/*.parquet"
	@printf "Report:  "; $(BIN)/fewtag report $(DEMO) --output $(DEMO)/report.html

test: setup
	$(BIN)/python -m pytest -q

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# make images IMAGES=REGION-docker.pkg.dev/PROJECT/REPOSITORY
images:
	@test -n "$(IMAGES)" || { echo "Set IMAGES to the repository to push to."; exit 2; }
	for target in worker-cpu worker-cuda launcher; do \
	  docker build --platform linux/amd64 --target $$target --tag $(IMAGES)/$$target . && \
	  docker push $(IMAGES)/$$target || exit 1; \
	done
