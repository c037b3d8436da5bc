PYTHON ?= python3
GRADER := .venv/bin/grader

.PHONY: grade watch submit venv

grade: venv
	@$(GRADER) grade $(A) $(if $(Q),-q $(Q))

watch: venv
	@$(GRADER) grade $(A) $(if $(Q),-q $(Q)) --watch

submit: venv
	@$(GRADER) submit $(A)

venv: .venv/ready

.venv/ready: requirements.txt .harness/pyproject.toml
	@echo "Setting up .venv. This takes a minute or two, and happens again only when the libraries change."
	@$(PYTHON) -m venv .venv
	@.venv/bin/python -m pip install -q -r requirements.txt
	@touch $@
