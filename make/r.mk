# The headers against which CmdStanR compiles its model methods and exposed functions.

R_FOLDER := $(BUILD)/lib/stanfuse/include/r
R_HEADERS := $(R_FOLDER)/stanfuse_r.hpp
# What CmdStanR's own C++ includes. Where it needs more than the first of ours, the program's file has included that.
STAN_HEADERS_FOR_R := boost/random/additive_combine stan/version stan/services/util/create_rng stan/io/empty_var_context \
  stan/io/json/json_data stan/math/prim/fun/to_array_1d stan/math/prim/functor/apply stan/model/model_base \
  stan/model/log_prob_grad stan/model/log_prob_propto

all: $(R_HEADERS)

$(R_HEADERS): $(wildcard clients/r/*.hpp) tools/embedded/embedded.hpp make/r.mk
	@rm -rf $(@D) && mkdir -p $(addprefix $(@D)/,$(dir $(STAN_HEADERS_FOR_R)))
	@for name in $(STAN_HEADERS_FOR_R); do echo '#include <stanfuse_r.hpp>' >$(@D)/$$name.hpp; done
	@cp $(filter %.hpp,$^) $(@D)
