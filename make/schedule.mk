# The scheduler's tests make the driver fail, and pass one of POCL's devices off as a GPU, by wrapping these calls.
WRAPPED_CALLS := clBuildProgram clCreateBuffer clEnqueueNDRangeKernel clGetDeviceInfo
$(BUILD)/test/schedule.run: LINK += $(WRAPPED_CALLS:%=-Wl,--wrap=%)
