#include "stan_math_like/opencl/loader.hpp"

#include <CL/cl.h>

#include <boost/callable_traits/args.hpp>
#include <boost/callable_traits/return_type.hpp>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>

#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/platform/shared_library.hpp"

namespace stan_math_like::detail {
namespace {

/// All that we call is in OpenCL 1.2.
void* loader_entry(const char* name) {
  // Oclgrind preloads a library with the same functions, which must then serve in place of the loader.
  static const shared_library loader = shared_library::preloaded().find("clGetPlatformIDs") != nullptr
                                           ? shared_library::preloaded()
                                           : shared_library("libOpenCL.so.1");
  return loader.find(name);
}

}  // namespace

void open_loader() {
  if (loader_entry("clRetainDevice") == nullptr) {
    throw device_error("no OpenCL platform was found (the loader, libOpenCL.so.1, is missing or older than 1.2)");
  }
}

}  // namespace stan_math_like::detail

#define STANFUSE_PARAMETER(z, i, name) std::tuple_element_t<i, boost::callable_traits::args_t<decltype(name)>> a##i
#define STANFUSE_FORWARD(name, arity)                                                                           \
  boost::callable_traits::return_type_t<decltype(name)> name(BOOST_PP_ENUM(arity, STANFUSE_PARAMETER, name)) {  \
    static const auto entry = reinterpret_cast<decltype(&(name))>(stan_math_like::detail::loader_entry(#name)); \
    return entry(BOOST_PP_ENUM_PARAMS(arity, a));                                                               \
  }

STANFUSE_FORWARD(clBuildProgram, 6)
STANFUSE_FORWARD(clCreateBuffer, 5)
STANFUSE_FORWARD(clCreateCommandQueue, 4)
STANFUSE_FORWARD(clCreateContext, 6)
STANFUSE_FORWARD(clCreateKernel, 3)
STANFUSE_FORWARD(clCreateProgramWithBinary, 7)
STANFUSE_FORWARD(clCreateProgramWithSource, 5)
STANFUSE_FORWARD(clEnqueueFillBuffer, 9)
STANFUSE_FORWARD(clEnqueueMapBuffer, 10)
STANFUSE_FORWARD(clEnqueueNDRangeKernel, 9)
STANFUSE_FORWARD(clEnqueueReadBuffer, 9)
STANFUSE_FORWARD(clEnqueueUnmapMemObject, 6)
STANFUSE_FORWARD(clEnqueueWriteBuffer, 9)
STANFUSE_FORWARD(clFinish, 1)
STANFUSE_FORWARD(clFlush, 1)
STANFUSE_FORWARD(clGetContextInfo, 5)
STANFUSE_FORWARD(clGetDeviceIDs, 5)
STANFUSE_FORWARD(clGetDeviceInfo, 5)
STANFUSE_FORWARD(clGetEventInfo, 5)
STANFUSE_FORWARD(clGetExtensionFunctionAddressForPlatform, 2)
STANFUSE_FORWARD(clGetKernelInfo, 5)
STANFUSE_FORWARD(clGetKernelWorkGroupInfo, 6)
STANFUSE_FORWARD(clGetPlatformIDs, 3)
STANFUSE_FORWARD(clGetPlatformInfo, 5)
STANFUSE_FORWARD(clGetProgramBuildInfo, 6)
STANFUSE_FORWARD(clGetProgramInfo, 5)
STANFUSE_FORWARD(clReleaseCommandQueue, 1)
STANFUSE_FORWARD(clReleaseContext, 1)
STANFUSE_FORWARD(clReleaseDevice, 1)
STANFUSE_FORWARD(clReleaseEvent, 1)
STANFUSE_FORWARD(clReleaseKernel, 1)
STANFUSE_FORWARD(clReleaseMemObject, 1)
STANFUSE_FORWARD(clReleaseProgram, 1)
STANFUSE_FORWARD(clRetainCommandQueue, 1)
STANFUSE_FORWARD(clRetainContext, 1)
STANFUSE_FORWARD(clRetainDevice, 1)
STANFUSE_FORWARD(clRetainKernel, 1)
STANFUSE_FORWARD(clRetainMemObject, 1)
STANFUSE_FORWARD(clRetainProgram, 1)
STANFUSE_FORWARD(clSetKernelArg, 4)
