// A former path, which programs may still include.
#pragma once

#include "stan_math_like/fun/matrix_functions.hpp"
