# Threads and MPI: where Open MPI's header is, the benchmark, and the tests under ThreadSanitizer.

# Only the header is needed, since the library is opened at run time. `make MPI_INCLUDES=` builds without MPI.
MPI_INCLUDES ?= $(shell mpicc --showme:incdirs 2>/dev/null)
MPI_FLAGS = $(if $(wildcard $(MPI_INCLUDES:%=%/mpi.h)),-DSTANFUSE_HAS_MPI $(MPI_INCLUDES:%=-isystem %))
MPI_LINK := $(BUILD)/obj/stan_math_like/mpi/mpi_link.o

$(MPI_LINK) $(BUILD)/lint/stan_math_like/mpi.tidy: DEPENDENCY_FLAGS += $(MPI_FLAGS)
$(MPI_LINK): $(BUILD)/mpi-flags
$(BUILD)/mpi-flags: FORCE | $(PACKAGES)
	@echo '$(MPI_FLAGS)' | cmp -s - $@ || echo '$(MPI_FLAGS)' >$@

BENCH_PARTS += bench-parallel

.PHONY: bench-parallel test-threads

$(BUILD)/test/ranks.log: all

bench-parallel: all $(BUILD)/python/bench/ready
	@$(BENCH_PYTHON) benchmarks/parallel.py

# The tests that start mpirun are left out, since Open MPI is not built with the sanitizer. So are those of batches that
# use POCL, that would take minutes, or whose endless recursion overflows the sanitizer's own stack.
test-threads: export GTEST_FILTER := -Steps.*:Models.*:*OnEachSide*:HostBatch.*:ChainCrew.*Draws*:*BothWays*:Fiber.Stops*
test-threads: ## the threaded tests under ThreadSanitizer, in a build folder of their own; then 100 times on TBB
	@TSAN_OPTIONS=halt_on_error=1 $(MAKE) --no-print-directory test SUITES="threads ranks batch" BUILD=build-threads OPT=-O0 \
	  MODEL_OPT=-O0 SANITIZE=-fsanitize=thread WARNINGS=-w
	@GTEST_REPEAT=100 $(MAKE) --no-print-directory test SUITES="threads ranks"
