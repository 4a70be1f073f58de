# Single precision for the rows.

BENCH_PARTS += bench-precision

.PHONY: bench-precision

bench-precision: all $(BUILD)/python/bench/ready ## single precision beside doubles; PRECISION_FLAGS="--device opencl"
	@$(BENCH_PYTHON) benchmarks/precision.py $(PRECISION_FLAGS)
