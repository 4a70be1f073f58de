# Formatting and static checks. `make lint FOLDERS=tools/cli` checks one folder.
#
# clang-tidy spends most of its time in third-party headers, so it reads each folder as one translation unit. Names
# in the anonymous namespaces of one folder must therefore differ.

CODE := $(shell find stan_math_like tools clients make test benchmarks examples -name '*.[ch]pp' 2>/dev/null)
FOLDERS ?= $(sort $(patsubst %/,%,$(dir $(filter %.cpp,$(CODE)))))

LINT_TOOLS := $(BUILD)/python/lint

.PHONY: lint format lint-format lint-python

lint: lint-format lint-python $(FOLDERS:%=$(BUILD)/lint/%.tidy) ## clang-format and clang-tidy; ruff and mypy

lint-python: $(LINT_TOOLS)/ready
	@$(LINT_TOOLS)/bin/ruff format --quiet --check && $(LINT_TOOLS)/bin/ruff check --quiet && $(LINT_TOOLS)/bin/mypy

lint-format: | $(LINT_TOOLS)/ready
	@clang-format --dry-run --Werror $(CODE)

format: ## rewrite the code in the project's format
	@clang-format -i $(CODE)

$(BUILD)/lint/%.tidy: FORCE | $(LINT_TOOLS)/ready
	@mkdir -p $(@D)
	@printf '#include "%s"\n' $(sort $(wildcard $*/*.cpp)) >$@.cpp
	@echo "clang-tidy $*"
	@clang-tidy --quiet --config-file=.clang-tidy $@.cpp -- -std=c++20 -I. $(DEPENDENCY_FLAGS) \
	  -DSTANFUSE_BUILD_DIR='"$(BUILD)"' >$@ 2>&1 || { cat $@; exit 1; }
