// Stands in for Stan's headers when CmdStanR compiles its model methods or exposed functions. Every call goes to
// embedded.so, which runs the program from its text. make/r.mk lists the headers that lead here.
//
// R's own compiler reads this, as C++17.
#pragma once

#include <Rcpp.h>

#include <memory>
#include <string>
#include <vector>

#include "embedded.hpp"

#define STAN_MAJOR 2
#define STAN_MINOR 39

namespace boost {
using std::uint32_t;
}

namespace stan {

/// Gives the seed of each call.
class rng_t {
 public:
  explicit rng_t(std::uint32_t first) { seed(first); }
  void seed(std::uint32_t first) { next_ = std::uint64_t{first} << 32; }
  std::uint64_t operator()() { return next_++; }

 private:
  std::uint64_t next_ = 0;
};

}  // namespace stan

namespace stanfuse_r {

inline std::string taken_text(char* text) {
  const std::unique_ptr<char, void (*)(char*)> owned(text, stanfuse_free);
  return text == nullptr ? "" : text;
}

/// Shows what the program printed, and turns an error into R's.
template <typename Function, typename... Arguments>
auto checked(Function function, Arguments... arguments) {
  char* error = nullptr;
  const auto result = function(arguments..., &error);
  Rcpp::Rcout << taken_text(stanfuse_take_prints());
  if (error != nullptr) throw std::runtime_error(taken_text(error));
  return result;
}

/// Its text is what `stanfuse_program_make` takes.
using program = std::unique_ptr<stanfuse_program, void (*)(stanfuse_program*)>;

inline program program_of(const std::vector<const char*>& texts) {
  return {checked(stanfuse_program_make, texts.data(), texts.size()), stanfuse_program_free};
}

}  // namespace stanfuse_r
