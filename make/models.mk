# What the command needs in order to build a model, beside the library: the compiler's command line, and the header of
# generated code, precompiled with the same flags.

KIT := $(BUILD)/lib/stanfuse
MODEL_OPT ?= -O2
MODEL_COMPILE = $(CXX) $(LANGUAGE) $(MODEL_OPT) $(SANITIZE) -w -pipe
MODEL_LINK = $(LDFLAGS) -Wl,--gc-sections -Wl,--as-needed $(if $(SANITIZE),,-s) $(DEPENDENCY_LIBS)
GENERATED_HEADER := stan_math_like/generated.hpp

KIT_TEXTS := $(addprefix $(KIT)/,compile-words link-words exports.map prelude.hpp)

all: $(KIT_TEXTS) $(KIT)/prelude.hpp.gch

# Each is rewritten only when its words change, since the models' cache goes by the files' times.
$(KIT)/compile-words: WORDS = $(MODEL_COMPILE)
$(KIT)/link-words: WORDS = $(MODEL_LINK)
$(KIT)/prelude.hpp: WORDS = \#include "$(GENERATED_HEADER)"
$(KIT)/exports.map: WORDS = { global: bs_*; local: *; };
$(KIT_TEXTS): FORCE
	@mkdir -p $(@D)
	@echo '$(WORDS)' | cmp -s - $@ || echo '$(WORDS)' >$@

$(KIT)/prelude.hpp.gch: $(KIT)/prelude.hpp $(KIT)/compile-words | $(PACKAGES)
	@echo "precompile $(GENERATED_HEADER)"
	@mkdir -p $(BUILD)/obj
	@$(MODEL_COMPILE) -I. -x c++-header -MMD -MP -MT $@ -MF $(BUILD)/obj/prelude.d $< -o $@.part
	@mv $@.part $@

# The library holds the `main` of built models, and the linker takes the first one that it is offered.
$(BUILD)/test/%.run: LINK += -lgtest_main
