#include "stan_math_like/values/messages.hpp"

#include <array>
#include <atomic>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <stdexcept>

#include "stan_math_like/record/cannot_record.hpp"
#include "stan_math_like/rev/slices.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like::detail::lang {
namespace {

std::atomic<void (*)(const char*, std::size_t)> print_sink{nullptr};

/// Reals have six significant digits, as in Stan.
void write_number(std::string& text, double x, bool integer) {
  std::array<char, 32> digits;
  const double shown = std::isnan(x) ? std::fabs(x) : x;
  const auto end = std::to_chars(digits.begin(), digits.end(), shown, std::chars_format::general, integer ? 17 : 6);
  text.append(digits.begin(), end.ptr);
}

void write_entries(std::string& text, const tensor& x, int d, std::size_t start) {
  const shape& type = x.type();
  if (d == type.rank) return write_number(text, x.values()[start], type.kind == base::integer);
  text += '[';
  for (int i = 0; i < type.dims[d]; ++i) {
    if (i > 0) text += ',';
    write_entries(text, x, d + 1, start + i * type.stride(d));
  }
  text += ']';
}

}  // namespace

void write(std::string& text, arg part) { write_within(text, part, {}); }

void write_within(std::string& text, arg value, outer_indices outer) {
  if (value.is_scalar()) return write_number(text, value.scalar().val(), value.is_integer());
  const shape& type = value.container().type();
  std::size_t start = 0;
  for (int d = outer.fixed; d-- > 0; outer.position /= type.dims[d])
    start += outer.position % type.dims[d] * type.stride(d);
  write_entries(text, value.container(), outer.fixed, start);
}

void write_array(std::string& text, arg sizes, outer_indices outer, int rank, function_ref<void(outer_indices)> entry) {
  if (rank == 0) return entry(outer);
  const int size = sizes.container().dim(outer.fixed);
  text += '[';
  for (int i = 0; i < size; ++i) {
    if (i > 0) text += ',';
    write_array(text, sizes, {outer.fixed + 1, outer.position * size + i}, rank - 1, entry);
  }
  text += ']';
}

void print_line(std::string line) {
  if (this_thread.recorder != nullptr) throw cannot_record{"it prints"};
  settle_checks();
  if (hold_print(line) || this_thread.runs_unseen || this_thread.lines_printed++ < this_thread.lines_shown) return;
  line += '\n';
  if (const auto sink = print_sink.load()) return sink(line.c_str(), line.size());
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fflush(stdout);
}

void reject_with(const std::string& reason) {
  settle_checks();
  throw std::domain_error(reason);
}

void fail_with(const std::string& reason) {
  settle_checks();
  throw std::runtime_error(reason);
}

void redirect_prints(void (*sink)(const char*, std::size_t)) { print_sink = sink; }

}  // namespace stan_math_like::detail::lang
