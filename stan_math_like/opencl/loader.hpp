// The OpenCL functions that we call are stubs, which open the system's loader at run time. So a program starts on a
// machine with no OpenCL, and pays for the drivers only if it uses them.
#pragma once

namespace stan_math_like::detail {

/// Throws `device_error` if there is no loader. Call it before any OpenCL function.
void open_loader();

}  // namespace stan_math_like::detail
