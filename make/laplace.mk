# The tests and the benchmarks of the Laplace approximations.

BENCH_PARTS += bench-laplace

.PHONY: bench-laplace

$(BUILD)/test/laplace.log: all

bench-laplace: all $(BUILD)/python/bench/ready ## laplace_marginal beside CmdStan; with RSCRIPT=PATH, marginalize beside glmmTMB
	@$(BENCH_PYTHON) benchmarks/laplace.py --rscript "$(RSCRIPT)" $(PEERS)
