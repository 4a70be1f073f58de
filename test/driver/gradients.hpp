// What the tests of divided sweeps and of mailboxes share.
#pragma once

#include <functional>
#include <thread>

#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/fun/matrix_functions.hpp"
#include "test/common/gradient.hpp"
#include "test/driver/mock_driver.hpp"

namespace stan_math_like::test {

/// Its stages and its counts are its own.
inline void on_a_new_thread(const std::function<void()>& body) { std::thread(body).join(); }

}  // namespace stan_math_like::test
