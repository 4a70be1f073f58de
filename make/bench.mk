# Speed is measured here, never in a test. doc/performance.md has the method and the figures.

BENCH_PYTHON := $(BUILD)/python/bench/bin/python
# Without PEERS="--peer DIR ...", conda-forge's CmdStan is installed here, which takes micromamba.
PEER_FOLDER ?= $(BUILD)/peers
PEERS ?= $$(benchmarks/peers.sh $(PEER_FOLDER))

.PHONY: bench bench-jax

$(BUILD)/benchmarks/fusion: $(BUILD)/obj/benchmarks/fusion.o $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) $^ $(DEPENDENCY_LIBS) -o $@

bench: all $(BUILD)/benchmarks/fusion $(BUILD)/python/bench/ready ## time gradients beside CmdStan; MODELS="emax gp" picks some
	@status=0; $(BENCH_PYTHON) benchmarks/versus_cmdstan.py $(MODELS) $(PEERS) || status=1; \
	  $(BUILD)/benchmarks/fusion && exit $$status

bench-jax: all $(BUILD)/python/bench/ready ## the same beside JAX
	@$(BENCH_PYTHON) benchmarks/versus_jax.py $(MODELS)
