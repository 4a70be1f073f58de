# Chains that stay on the device.

RESIDENT_PROGRAMS = $(patsubst %,$(BUILD)/benchmarks/resident/effects_%,centred scaled bounded)

.PHONY: bench-resident

$(BUILD)/benchmarks/resident/%: benchmarks/models/%.stan all
	@mkdir -p $(@D)
	@$(COMMAND) build $< -o $@ >/dev/null

bench-resident: $(RESIDENT_PROGRAMS) $(BUILD)/python/bench/ready ## time chains that stay on the device (needs a GPU)
	@$(BENCH_PYTHON) benchmarks/resident.py $(RESIDENT_PROGRAMS) --chains 1 4 --fits auto "auto, not resident"
