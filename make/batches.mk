# Several points in one sweep, and the chains that take turns on a thread.

# Boost.Context's three routines go into the library, so that a model links against nothing more.
$(LIBRARY): $(BUILD)/obj/fcontext.o

$(BUILD)/obj/fcontext.o: | $(PACKAGES)
	@mkdir -p $(@D)
	@$(LD) -r -u make_fcontext -u jump_fcontext -u ontop_fcontext $$($(CXX) -print-file-name=libboost_context.a) -o $@

BENCH_PARTS += bench-chains

.PHONY: bench-chains bench-numpyro

bench-chains: all $(BUILD)/python/bench/ready ## each chain's gradient among many, in batches and apart
	@$(BENCH_PYTHON) benchmarks/chains.py

bench-numpyro: all $(BUILD)/python/bench/ready ## whole fits with many chains beside NumPyro (needs a GPU)
	@$(BENCH_PYTHON) benchmarks/versus_numpyro.py
