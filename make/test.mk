# Each folder of test/ is one GoogleTest program, but for those of clients.mk. `make test SUITES=plan` runs one of them.

SUITES ?= $(filter-out arm common writer more_clients packaging wheel __pycache__, \
            $(notdir $(patsubst %/,%,$(wildcard test/*/))))
RESULTS := $(SUITES:%=$(BUILD)/test/%.log)

.PHONY: test test-full FORCE

$(BUILD)/obj/test/%.o: OPT := -O0
$(BUILD)/obj/test/%.o: CXXFLAGS += -DSTANFUSE_BUILD_DIR='"$(BUILD)"'

$(BUILD)/test/%.log: $(BUILD)/test/%.run FORCE
	@STANFUSE_CACHE_DIR=$(abspath $(BUILD))/test/cache timeout 1800 $(EMULATOR) $< --gtest_brief=1 >$@ 2>&1 || echo "exit status $$?" >>$@

$(BUILD)/test/%.run: $$(call objects_in,test/$$* test/common) $(COMPILER) $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) $^ -lgmock -lgtest -lgtest_main $(DEPENDENCY_LIBS) -o $@

# test/driver/mock_driver.cpp stands between the library and OpenCL in these calls.
MOCKED_CALLS := clEnqueueFillBuffer clEnqueueNDRangeKernel clEnqueueReadBuffer clEnqueueWriteBuffer clGetDeviceInfo \
                clGetEventInfo clGetKernelWorkGroupInfo clReleaseEvent clCreateBuffer clRetainMemObject \
                clReleaseMemObject clGetExtensionFunctionAddressForPlatform clCreateProgramWithSource
$(BUILD)/test/driver.run: LINK += $(MOCKED_CALLS:%=-Wl,--wrap=%)

# These run Stan programs in their own process.
ON_THE_RUNNER := $(patsubst %,$(BUILD)/test/%.run,batch draws driver laplace replay)
$(ON_THE_RUNNER): $(RUNNER)
$(ON_THE_RUNNER): private DEPENDENCY_LIBS := $(COMPILER) $(LIBRARY) $(DEPENDENCY_LIBS)

# These run the command, which builds models.
$(BUILD)/test/cli.log $(BUILD)/test/programs.log: all

test: $(RESULTS) ## install what is missing, build, and run the tests
	@make/count-results $(RESULTS)

test-full: ## the same, with every mix of arguments and every function on the device
	@STANFUSE_TEST_FULL=1 $(MAKE) --no-print-directory test

$(BUILD)/test/layout.log: $(BUILD)/test/tutorial
$(BUILD)/test/tutorial: examples/tutorial.cpp $(LIBRARY)
	@mkdir -p $(@D)
	@$(MAKE) --no-print-directory --silent example SRC=$< OUT=$@ OPT=-O0

.PHONY: test-sanitize test-oclgrind

# Drivers keep what they allocate, and NVIDIA's maps memory where AddressSanitizer would leave a gap. The LLVM in
# POCL replaces a thread's signal stack, which AddressSanitizer would then unmap as its own. Its records of a model's
# globals hold the path of a scratch folder, so that no two builds would be equal. Python can load a sanitized library
# only if it started with the sanitizer's runtime, which in turn needs that of C++.
test-sanitize: ## the tests under AddressSanitizer and UndefinedBehaviorSanitizer, in a build folder of their own
	@ASAN_OPTIONS=detect_leaks=0:protect_shadow_gap=0:use_sigaltstack=0 $(MAKE) --no-print-directory test \
	  BUILD=build-sanitize OPT=-O1 MODEL_OPT="-O0 --param=asan-globals=0" WARNINGS=-w \
	  SANITIZE="-fsanitize=address,undefined -fno-sanitize-recover=undefined" \
	  CLIENT_ENV="LD_PRELOAD=$$($(CXX) -print-file-name=libasan.so):$$($(CXX) -print-file-name=libstdc++.so)"

# Oclgrind reports to its log, and not through the exit status.
test-oclgrind: $(BUILD)/test/opencl.run ## kernels of both shapes under Oclgrind, with race detection (needs oclgrind)
	oclgrind --data-races --check-api --log $(BUILD)/test/oclgrind.txt $< --gtest_filter='Shapes/*' --gtest_brief=1
	@! grep . $(BUILD)/test/oclgrind.txt
