# The scheduler's tests make the driver fail, and pass one of POCL's devices off as a GPU, by wrapping these calls.
WRAPPED_CALLS := clBuildProgram clCreateBuffer clEnqueueNDRangeKernel clGetDeviceInfo
$(BUILD)/test/schedule.run: LINK += $(WRAPPED_CALLS:%=-Wl,--wrap=%)

BENCH_PARTS += bench-schedule
SCHEDULE_MODELS ?= logistic hier_negbin emax irt_2pl mixture survival softmax
SCHEDULE_PROGRAMS = $(SCHEDULE_MODELS:%=$(BUILD)/benchmarks/schedule/%)

.PHONY: bench-schedule schedule-programs

$(BUILD)/benchmarks/schedule/%.cpp: benchmarks/models/%.stan $(COMMAND)
	@mkdir -p $(@D)
	@$(COMMAND) explain $< --emit cpp >$@

$(BUILD)/benchmarks/schedule/%: $(BUILD)/benchmarks/schedule/%.cpp $(BUILD)/obj/benchmarks/schedule/settings.o $(LIBRARY)
	@$(MODEL_COMPILE) $(FAST_LINKER) -I. $^ $(MODEL_LINK) -o $@

schedule-programs: $(SCHEDULE_PROGRAMS)

bench-schedule: $(SCHEDULE_PROGRAMS) $(BUILD)/python/bench/ready ## time auto beside host and opencl, and the profiler's cost
	@$(BENCH_PYTHON) benchmarks/schedule.py $(SCHEDULE_PROGRAMS)
