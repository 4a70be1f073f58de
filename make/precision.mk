# Single precision for the rows.

BENCH_PARTS += bench-precision

.PHONY: bench-precision

bench-precision: all $(FITS)/ready ## single precision beside doubles; PRECISION_FLAGS="--device opencl --draws 1000"
	@$(FITS)/bin/python benchmarks/precision.py $(PRECISION_FLAGS)
