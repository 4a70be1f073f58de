# Speed is measured here, never in a test. doc/performance.md has the method and the figures.

BENCH_PYTHON := $(BUILD)/python/bench/bin/python
# Without PEERS="--peer DIR ...", conda-forge's CmdStan is installed here, which takes micromamba.
PEER_FOLDER ?= $(BUILD)/peers
PEERS ?= $$(benchmarks/peers.sh $(PEER_FOLDER))

BENCH_PARTS += bench-gradients bench-loops bench-fusion bench-sampler bench-library

.PHONY: bench bench-gradients bench-loops bench-fusion bench-sampler bench-library bench-release bench-jax

# One part at a time, so that none disturbs another's timings.
bench: ## every benchmark that needs only CmdStan; BENCH_PARTS=bench-fusion picks some
	@status=0; for part in $(BENCH_PARTS); do $(MAKE) --no-print-directory $$part || status=1; done; exit $$status

$(BUILD)/benchmarks/fusion $(BUILD)/benchmarks/sampler/cost: $(BUILD)/benchmarks/%: $(BUILD)/obj/benchmarks/%.o $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) $^ $(DEPENDENCY_LIBS) -o $@

bench-gradients: all $(BUILD)/python/bench/ready ## time gradients beside CmdStan; MODELS="emax gp" picks some
	@$(BENCH_PYTHON) benchmarks/versus_cmdstan.py $(MODELS) $(PEERS)

bench-loops: all $(BUILD)/python/bench/ready ## the same for recurrences, ragged groups and ODEs, on one thread
	@$(BENCH_PYTHON) benchmarks/loops.py $(MODELS) $(PEERS)

bench-fusion: $(BUILD)/benchmarks/fusion
	@$<

bench-sampler: $(BUILD)/benchmarks/sampler/cost ## all that a fit costs besides its gradients
	@$<

$(BUILD)/benchmarks/library/cost: $(BUILD)/obj/benchmarks/library/cost.o $(RUNNER) $(COMPILER) $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) $^ $(DEPENDENCY_LIBS) -o $@

bench-library: all $(BUILD)/benchmarks/library/cost $(BUILD)/python/bench/ready ## a BridgeStan library beside an executable
	@$(BENCH_PYTHON) benchmarks/library.py

bench-release: all $(BUILD)/python/bench/ready ## RELEASE=path/to/stanfuse: the large workloads beside another build
	$(if $(RELEASE),,$(error usage: make bench-release RELEASE=path/to/stanfuse))
	@$(BENCH_PYTHON) benchmarks/versus_release.py --release "$(RELEASE)" $(MODELS)

bench-jax: all $(BUILD)/python/bench/ready ## time gradients beside JAX
	@$(BENCH_PYTHON) benchmarks/versus_jax.py $(MODELS)
	$(if $(MODELS),,@$(BENCH_PYTHON) benchmarks/loops_versus_jax.py --subjects 2000 --device auto)
