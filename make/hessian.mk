# The benchmarks of second derivatives.

BENCH_PARTS += bench-hessian

.PHONY: bench-hessian

$(BUILD)/benchmarks/hessian/cost: $(BUILD)/obj/benchmarks/hessian/cost.o $(RUNNER) $(COMPILER) $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) $^ $(DEPENDENCY_LIBS) -o $@

bench-hessian: $(BUILD)/benchmarks/hessian/cost $(BUILD)/python/bench/ready ## Hessian-vector products and Hessians
	@$(BENCH_PYTHON) benchmarks/hessian.py $(MODELS)
