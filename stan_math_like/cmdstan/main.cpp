// The `main` of a built model. It has an object of its own in the library, so a program with another `main` leaves
// it out.
#include "stan_math_like/cmdstan/model_main.hpp"

int main(int count, char** words) {
  return stan_math_like::model_main(count, words, stan_math_like::detail::make_model);
}
