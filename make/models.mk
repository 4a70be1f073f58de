# What `stanfuse build --cpp` needs beside the library and its headers: the compiler's command line.

KIT := $(BUILD)/lib/stanfuse
MODEL_OPT ?= -O2
MODEL_COMPILE = $(CXX) $(LANGUAGE) $(MODEL_OPT) $(SANITIZE) -w -pipe
MODEL_LINK = $(LDFLAGS) -Wl,--gc-sections -Wl,--as-needed $(if $(SANITIZE),,-s) $(DEPENDENCY_LIBS)
# Only the ABI is exported, so that libraries in one process share nothing. None is ever unloaded, since threads that it
# started may still run its code.
SHARED_MODEL := -shared -Wl,-u,bs_model_construct,-u,bs_version_R -Wl,-z,nodelete

KIT_TEXTS := $(addprefix $(KIT)/,compile-words header-words link-words shared-words exports.map)

# What a user's header may include of Stan's.
STAN_HEADERS := $(patsubst %,$(KIT)/include/cpp/stan/%.hpp,math math/prim math/prim/meta math/rev math/rev/core \
  model/model_header)

all: $(KIT_TEXTS) $(STAN_HEADERS)

$(STAN_HEADERS):
	@mkdir -p $(@D)
	@echo '#include "stan_math_like/user_header.hpp"' >$@

# Each is rewritten only when its words change, since the models' cache goes by the files' times.
$(KIT)/compile-words: WORDS = $(MODEL_COMPILE)
$(KIT)/header-words: WORDS = $(DEPENDENCY_FLAGS)
$(KIT)/link-words: WORDS = $(MODEL_LINK)
$(KIT)/shared-words: WORDS = $(SHARED_MODEL)
$(KIT)/exports.map: WORDS = { global: bs_*; local: *; };
$(KIT_TEXTS): FORCE
	@mkdir -p $(@D)
	@echo '$(WORDS)' | cmp -s - $@ || echo '$(WORDS)' >$@

# The library holds the `main` of built models, and the linker takes the first one that it is offered.
$(BUILD)/test/%.run: private LINK += -lgtest_main
