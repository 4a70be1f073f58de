# ARM64 Linux from another processor: the same makefile with a cross compiler, and qemu to run what it builds.

ARM_BUILD := $(BUILD)/arm
ARM_ROOT := $(abspath $(ARM_BUILD))/root
ARM_LIBRARIES := $(ARM_ROOT)/usr/lib/aarch64-linux-gnu
ARM_TOOLS := aarch64-linux-gnu-
# The processor has no instruction past ARMv8.0.
ARM_EMULATOR := qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=$(ARM_LIBRARIES)
ARM_SETTINGS := BUILD=$(ARM_BUILD) AR=$(ARM_TOOLS)ar LD=$(ARM_TOOLS)ld FAST_LINKER= MPI_INCLUDES= \
                CXX="$(ARM_TOOLS)g++ -isystem $(ARM_ROOT)/usr/include -B$(ARM_LIBRARIES)" EMULATOR="$(ARM_EMULATOR)"

ARM_SUITES ?= host plan rev replay
# There is no OpenCL under the emulator.
DEVICE_TESTS := *OnTheDevice *InTheGpuShape *OnBothShapesOfKernel *.DeviceKeeps* *FromOneKernel *AFewKernels \
                Replay/Lanes.*/2 Replay/OnEachExecutor.*/2 ResidentChain.* *BesideAKernel *WithAWideMatrixIsExact

.PHONY: test-arm

# `build --cpp` links with mold, which a cross compiler finds only in a folder of its own.
$(ARM_BUILD)/ready: lib/arm-packages.txt lib/arm-libraries.txt | $(PACKAGES)
	@lib/install-packages lib/arm-packages.txt
	@lib/unpack-packages arm64 lib/arm-libraries.txt $(ARM_ROOT)
	@ln -sf "$$(command -v mold)" $(ARM_LIBRARIES)/ld.mold && touch $@

test-arm: all $(ARM_BUILD)/ready $(BUILD)/python/arm/ready ## build for ARM64, and test that under qemu
	@GTEST_FILTER='-$(subst $() ,:,$(strip $(DEVICE_TESTS)))' \
	  $(MAKE) --no-print-directory all test SUITES="$(ARM_SUITES)" $(ARM_SETTINGS)
	@ARM_EMULATOR="$(ARM_EMULATOR)" ARM_COMMAND=$(abspath $(ARM_BUILD))/bin/stanfuse PYTHONPATH=benchmarks \
	  $(BUILD)/python/arm/bin/python $(PYTEST) test/arm
