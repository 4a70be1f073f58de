# Complex numbers, and the comparison of the whole language with stanc's.

BENCH_PARTS += bench-fourier

.PHONY: bench-fourier stanc-suite

bench-fourier: all $(BUILD)/python/bench/ready ## time a Gaussian process by fft2 beside CmdStan
	@$(BENCH_PYTHON) benchmarks/fourier.py $(PEERS)

stanc-suite: all ## SUITE=DIR STANC=FILE: the programs in DIR and the signatures that stanc accepts and we refuse
	$(if $(and $(SUITE),$(STANC)),,$(error usage: make stanc-suite SUITE=stanc3/test/integration/good STANC=bin/stanc))
	@python3 benchmarks/stanc_suite.py "$(SUITE)" "$(STANC)"
