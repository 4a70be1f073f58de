# The entry point. `make help` lists the targets.

BUILD ?= build
OPT ?= -O2
MAKEFLAGS += --no-builtin-rules
ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

include lib/dependencies.mk

WARNINGS := -Wall -Wextra -Werror
# Contraction is off so that a result does not depend on which products the compiler chose to fuse.
LANGUAGE := -std=c++20 -fPIC -fvisibility=hidden -fno-math-errno -ffp-contract=off -pthread
COMPILE = $(CCACHE) $(CXX) $(LANGUAGE) -I. $(DEPENDENCY_FLAGS) $(WARNINGS) $(OPT) $(SANITIZE) $(CXXFLAGS) \
          -ffunction-sections -fdata-sections -MMD -MP
LINK = $(CXX) $(FAST_LINKER) $(SANITIZE) $(LDFLAGS) -pthread -Wl,--gc-sections

sources_in = $(sort $(shell find $(1) -name '*.cpp' 2>/dev/null))
# Each of these folders is compiled as one unit, which takes under half the time. Inner loops stay apart, since a
# compiler inlines less in a large unit; and so does a file that has flags of its own, or whose calls a test wraps.
# `cmdstan` holds a `main`, which the linker must be able to leave out.
UNITS := test/% tools/cli/ tools/compiler/%/ $(patsubst %,stan_math_like/%/,data diagnostics folding fun lanes \
           model opencl optimizers plan prob replay runtime samplers schedule)
APART := $(patsubst %,stan_math_like/%.cpp,opencl/loader replay/batch_replay replay/replayer runtime/batch_plan \
           runtime/plan_runner runtime/plan_steps samplers/centring samplers/metric samplers/nuts samplers/sweeps)
in_units = $(foreach file,$(filter-out $(APART),$(1)),$(if $(filter $(UNITS),$(dir $(file))),$(file)))
objects_of = $(patsubst %.cpp,$(BUILD)/obj/%.o,$(filter-out $(call in_units,$(1)),$(1))) \
             $(patsubst %,$(BUILD)/obj/%unit.o,$(sort $(dir $(call in_units,$(1)))))
objects_in = $(call objects_of,$(call sources_in,$(1)))

LIBRARY := $(BUILD)/lib/libstanfuse.a
COMPILER := $(BUILD)/obj/libcompiler.a
RUNNER := $(BUILD)/obj/librunner.a
COMMAND := $(BUILD)/bin/stanfuse
# The build folder is laid out like an installation, so the command finds the headers and the library beside itself.
HEADERS := $(BUILD)/include/stan_math_like

.DEFAULT_GOAL := all
.PHONY: all help clean example
.SECONDARY:
.SECONDEXPANSION:

all: $(COMMAND) $(LIBRARY) $(HEADERS) ## the command, at build/bin/stanfuse, and the library

$(BUILD)/obj/%.o: %.cpp | $(PACKAGES)
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) -c $< -o $@

$(BUILD)/obj/%/unit.o: $(BUILD)/obj/%/unit.cpp | $(PACKAGES)
	@echo "compile $*"
	@$(COMPILE) -Wno-subobject-linkage -c $< -o $@

# It is written again only when the folder's list of files changes.
$(BUILD)/obj/%/unit.cpp: FORCE
	@mkdir -p $(@D)
	@printf '#include "%s"\n' $(call in_units,$(sort $(wildcard $*/*.cpp))) >$@.part
	@cmp -s $@.part $@ && rm $@.part || mv $@.part $@

$(LIBRARY): $(call objects_in,stan_math_like)
$(COMPILER): $(call objects_in,tools/compiler)
$(LIBRARY) $(COMPILER):
	@mkdir -p $(@D)
	@rm -f $@ && $(AR) qcs $@ $^

$(COMMAND): $(call objects_in,tools/cli) $(RUNNER) $(COMPILER) $(LIBRARY)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(LINK) $^ $(DEPENDENCY_LIBS) -o $@

$(HEADERS):
	@mkdir -p $(@D)
	@ln -sfnr stan_math_like $@

example: $(LIBRARY) ## SRC=x.cpp OUT=x: build a program of your own against the library
	$(if $(and $(SRC),$(OUT)),,$(error usage: make example SRC=program.cpp OUT=program))
	$(LINK) $(LANGUAGE) -I. $(DEPENDENCY_FLAGS) $(OPT) "$(SRC)" $(LIBRARY) $(DEPENDENCY_LIBS) -o "$(OUT)"

clean: ## remove the build folder
	rm -rf $(BUILD)

help: ## this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | sort | expand -t 12

include $(wildcard make/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
