# Several points in one sweep, and the chains that take turns on a thread.

# The same flags as the tile loops, whose bits these must give.
PRODUCTS := $(BUILD)/obj/stan_math_like/host/products_
$(PRODUCTS)%.o: LANGUAGE += -ffp-contract=fast -fno-trapping-math -Wno-psabi
ifeq ($(PROCESSOR),x86_64)
$(PRODUCTS)avx2.o: LANGUAGE += -mavx2 -mfma
$(PRODUCTS)avx512.o: LANGUAGE += -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma -mprefer-vector-width=512
endif
$(addprefix $(BUILD)/obj/stan_math_like/,replay/batch_replay.o runtime/batch_plan.o): \
  LANGUAGE += -fvect-cost-model=dynamic -fno-trapping-math

# Boost.Context's three routines go into the library, so that a model links against nothing more.
$(LIBRARY): $(BUILD)/obj/fcontext.o

$(BUILD)/obj/fcontext.o: | $(PACKAGES)
	@mkdir -p $(@D)
	@$(LD) -r -u make_fcontext -u jump_fcontext -u ontop_fcontext $$($(CXX) -print-file-name=libboost_context.a) -o $@

$(BUILD)/test/batch.run: $(RUNNER)
$(BUILD)/test/batch.run: private DEPENDENCY_LIBS := $(COMPILER) $(LIBRARY) $(DEPENDENCY_LIBS)

BENCH_PARTS += bench-chains

.PHONY: bench-chains bench-numpyro

bench-chains: all $(BUILD)/python/bench/ready ## each chain's gradient among many, in batches and apart
	@$(BENCH_PYTHON) benchmarks/chains.py

bench-numpyro: all $(BUILD)/python/bench/ready ## whole fits with many chains beside NumPyro (needs a GPU)
	@$(BENCH_PYTHON) benchmarks/versus_numpyro.py
