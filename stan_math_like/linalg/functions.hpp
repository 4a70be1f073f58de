// A former path of this header.
#pragma once

#include "stan_math_like/fun/matrix_functions.hpp"
