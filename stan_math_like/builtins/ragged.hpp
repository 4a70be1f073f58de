// Arrays whose entries differ in size, as those of `{v, v[1:2]}` do.
//
// Such a tensor has its true length, zero for every other size, and elements all the same: a table of the entries'
// sizes, then the entries. Only the functions here can read one, and each also takes a regular array.
#pragma once

#include <string>

#include "stan_math_like/values/indexing.hpp"

namespace stan_math_like::detail {
struct primitive;
}

namespace stan_math_like::detail::lang::ragged {

inline bool is_ragged(const tensor& x) { return x.type().rank > 1 && x.dim(1) == 0 && x.length() != 0; }

[[noreturn]] void refuse(const tensor& x);

/// `x`, for code that needs entries of one size. Throws std::invalid_argument if they differ.
inline const tensor& regular(const tensor& x) {
  if (is_ragged(x)) [[unlikely]] {
    refuse(x);
  }
  return x;
}

tensor array_of(std::span<const arg> items);
inline tensor array_of(std::initializer_list<arg> items) { return ragged::array_of(std::span(items)); }
tensor slice(const tensor& x, const char* name, subscripts indices);

real at(const tensor& x, const char* name, std::same_as<int> auto... indices) {
  return is_ragged(x) ? ragged::slice(x, name, {indices...})[0] : lang::at(x, name, indices...);
}

tensor map_row(const primitive& row, std::initializer_list<arg> operands);
std::string text(const tensor& x);

// As in CmdStan, these two measure the first entry and take the others to be like it.
tensor dims(const tensor& x);
int num_elements(const tensor& x);

tensor head(const tensor& x, int n);
tensor tail(const tensor& x, int n);
tensor segment(const tensor& x, int first, int n);
tensor reverse(const tensor& x);
tensor append_array(const tensor& a, const tensor& b);
tensor rep_array(const tensor& x, int n);
tensor rep_array(const tensor& x, int n1, int n2);
tensor rep_array(const tensor& x, int n1, int n2, int n3);
tensor to_array_1d(const tensor& x);

}  // namespace stan_math_like::detail::lang::ragged
