// This edits the text of gpu_shape.cpp, and leaves alone whatever it does not find in the expected form. The arithmetic
// stays as it is.
#include "stan_math_like/opencl/passed_values.hpp"

#include <cstdio>
#include <optional>
#include <string_view>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// NVIDIA's kernels take 4 KB of parameters, and up to 123 of those are pointers.
constexpr std::size_t most_values_passed = 384;

/// Parameters are quick only where all work-items read the same one.
bool reads_packed_arrays_by_row(const plan& whole, const stage& sweep, const kernel_text& text) {
  return std::ranges::any_of(sweep.nodes, [&](int node) {
    const instruction& what = whole.code[node];
    if (what.code < op::load || what.code == op::scatter || is_reduction(what.code)) return false;
    const int array = what.operands[what.code == op::dot_transposed ? 1 : 0];
    return std::ranges::count(text.arrays, array, &kernel_text::packed::node) > 0;
  });
}

/// Makes the first parameter a structure, and what points into it private.
bool declare_structure(kernel_text& text) {
  constexpr std::string_view global = "__global ", opening = "void sweep(__global const ", name = "* restrict packed";
  std::string source = text.source;
  const std::size_t start = source.find(opening);
  const std::size_t end = source.find(name, start);
  if (end == std::string::npos) return false;
  const std::string type = source.substr(start + opening.size(), end - start - opening.size());
  source.replace(start, end + name.size() - start, "void sweep(const packed_values given");
  for (std::size_t at = start; (at = source.find("*)(packed + ", at)) != std::string::npos; ++at) {
    for (int place = 0; place < 2; ++place) source.erase(source.rfind(global, at), global.size());
  }
  if (source.find(concat(global, "const ", type, "* const "), start) != std::string::npos) return false;
  source.insert(source.rfind("__kernel", start), concat("typedef struct { ", type, " at[", text.arguments.size(),
                                                        "]; } packed_values;\n#define packed given.at\n"));
  text.source = std::move(source);
  return true;
}

std::optional<std::size_t> number_after(const std::string& source, const std::string& opening) {
  const std::size_t at = source.find(opening);
  return at == std::string::npos ? std::nullopt : std::optional(std::stoul(source.substr(at + opening.size(), 20)));
}

/// The value of the kernel's variable `v<name>`, if it is a size that is the same in every run.
std::optional<std::size_t> fixed_size(const kernel_text& text, std::optional<std::size_t> name) {
  const auto place = name ? number_after(text.source, concat("const int v", *name, " = (int)packed[")) : std::nullopt;
  if (!place || std::ranges::count(text.scalars, *place, &kernel_text::packed::place) > 0) return std::nullopt;
  return static_cast<std::size_t>(text.arguments[*place]);
}

/// A parameter at a known place is an operand of the multiplication itself, so a copy in local memory only costs loads.
void read_coefficients_in_place(kernel_text& text) {
  std::string& source = text.source;
  for (std::size_t at = 0; (at = source.find("volatile __local double by", at)) != std::string::npos; ++at) {
    std::size_t name = 0, array = 0, offset = 0;
    int length = 0;
    const int found = std::sscanf(
        &source[at],
        "volatile __local double by%zu[%*u]; for (int k = item; k < %*u; k += %*u) by%*u[k] = (v%zu + v%zu)[k];%n",
        &name, &array, &offset, &length);
    if (found != 3 || length == 0) continue;
    const auto first = fixed_size(text, number_after(source, concat(" v", array, " = (const double*)(packed + v")));
    const auto skipped = fixed_size(text, offset);
    if (first && skipped)
      source.replace(at, length, concat("const double* const by", name, " = packed + ", *first + *skipped, ';'));
  }
}

}  // namespace

bool pass_by_value(const plan& whole, const stage& sweep, kernel_text& text) {
  if (text.arguments.size() > most_values_passed || reads_packed_arrays_by_row(whole, sweep, text) ||
      !declare_structure(text))
    return false;
  read_coefficients_in_place(text);
  return true;
}

}  // namespace stan_math_like::detail
