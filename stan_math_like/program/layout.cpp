#include "stan_math_like/program/layout.hpp"

#include <array>
#include <string_view>

#include "stan_math_like/support/complex_names.hpp"
#include "stan_math_like/support/function_ref.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// The first `count` dotted parts of a name.
std::string_view leading_parts(std::string_view name, std::size_t count) {
  std::size_t end = name.find('.');
  for (std::size_t i = 1; i < count && end != std::string_view::npos; ++i) end = name.find('.', end + 1);
  return name.substr(0, end);
}

/// Visits every element of a block in one of the orders of layout.hpp.
struct element_walk {
  std::span<const placed_variable> block;
  bool free;
  bool first_index_fastest;
  bool named;
  function_ref<void(std::size_t variable, std::size_t position, const std::string& name)> visit;
  std::array<int, shape::most_dims> indices{};

  const shape& type_of(std::size_t v) const { return free ? block[v].free_type : block[v].type; }

  /// Variables `first` up to `last` share `depth` parts of their names, and `fixed` indices.
  void parts(std::size_t first, std::size_t last, std::size_t depth, int fixed, const std::string& prefix) {
    for (std::size_t end = first; first < last; first = end) {
      const std::string_view path = leading_parts(block[first].name, depth + 1);
      while (end < last && leading_parts(block[end].name, depth + 1) == path) ++end;
      const char mark = depth > 0 && complex_part_in(path) ? '.' : ':';
      const std::string name = depth == 0 ? concat(path) : concat(prefix, mark, path.substr(path.rfind('.') + 1));
      const shape& type = type_of(first);
      if (path == block[first].name) {
        entries(type, fixed, type.rank, name, [&](const std::string& full) { visit(first, position(type), full); });
      } else {
        const std::vector<int>& ranks = block[first].tuple_ranks;
        const bool is_complex = path == without_complex_part(block[first].name);
        const int inner = is_complex ? type.rank : fixed + (depth < ranks.size() ? ranks[depth] : 0);
        entries(type, fixed, inner, name, [&](const std::string& full) { parts(first, end, depth + 1, inner, full); });
      }
    }
  }

  /// Sets the indices from `first` up to `last` to each of their values in turn.
  void entries(const shape& type, int first, int last, const std::string& prefix, const auto& next) {
    const std::size_t count = type.count(first, last);
    for (std::size_t i = 0; i < count; ++i) {
      std::string name = named ? prefix : std::string();
      for (int d = first; d < last; ++d) {
        const bool inside_leaf = last == type.rank && d >= type.array_rank();
        const std::size_t step = first_index_fastest ? type.count(first, d)
                                 : inside_leaf       ? type.stride(d)
                                                     : type.count(d + 1, last);
        indices[d] = static_cast<int>(i / step % type.dims[d]);
        if (named) name += concat('.', indices[d] + 1);
      }
      next(name);
    }
  }

  std::size_t position(const shape& type) const {
    std::size_t result = 0;
    for (int d = 0; d < type.rank; ++d) result += indices[d] * type.stride(d);
    return result;
  }
};

void find_places(std::span<placed_variable> block, bool free) {
  const auto places_of = [&](std::size_t v) -> places& { return free ? block[v].in_point : block[v].in_block; };
  std::size_t next = 0;
  const auto note = [&](std::size_t v, std::size_t position, const std::string& /*name*/) {
    places& found = places_of(v);
    if (position == 0) found.first = next;
    if (found.scattered.empty() && next != found.first + position) {
      found.scattered.resize(free ? block[v].free_type.size() : block[v].type.size());
      for (std::size_t i = 0; i < found.scattered.size(); ++i) found.scattered[i] = found.first + i;
    }
    if (!found.scattered.empty()) found.scattered[position] = next;
    ++next;
  };
  element_walk{block, free, !free, false, note}.parts(0, block.size(), 0, 0, "");
}

}  // namespace

void place(std::span<placed_variable> block) {
  if (!block.empty() && block[0].in == program_block::parameters) find_places(block, true);
  find_places(block, false);
}

void append_names(std::vector<std::string>& names, std::span<const placed_variable> block, bool free) {
  const auto note = [&](std::size_t /*v*/, std::size_t /*position*/, const std::string& name) {
    names.push_back(name);
  };
  element_walk{block, free, true, true, note}.parts(0, block.size(), 0, 0, "");
}

}  // namespace stan_math_like::detail::lang
