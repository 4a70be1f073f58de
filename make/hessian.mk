# The benchmarks of second derivatives, and of the metric that is made from them.

BENCH_PARTS += bench-hessian

.PHONY: bench-hessian bench-sparse-metric

$(BUILD)/benchmarks/hessian/cost: $(BUILD)/obj/benchmarks/hessian/cost.o $(RUNNER) $(COMPILER) $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) $^ $(DEPENDENCY_LIBS) -o $@

bench-hessian: $(BUILD)/benchmarks/hessian/cost $(BUILD)/python/bench/ready ## Hessian-vector products and Hessians
	@$(BENCH_PYTHON) benchmarks/hessian.py $(MODELS)

bench-sparse-metric: all $(BUILD)/python/bench/ready ## whole chains of models with many effects; MODELS="DIR ..." picks others
	@$(BENCH_PYTHON) benchmarks/sparse_metric.py $(MODELS)
