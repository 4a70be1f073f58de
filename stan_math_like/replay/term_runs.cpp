#include "stan_math_like/replay/term_runs.hpp"

#include <algorithm>
#include <numeric>

namespace stan_math_like::detail {
namespace {

/// A term's rank is above those of its operands.
struct term_rank {
  bool follows = false;  // The latent inputs.
  std::uint32_t depth = 0;
  std::int32_t code = term_list::linear;

  friend auto operator<=>(const term_rank&, const term_rank&) = default;  // NOLINT(modernize-use-nullptr)
};

std::span<const term_list::edge> listed_edges(const term_list& list, std::size_t t) {
  return {list.edges.data() + list.terms[t].first_edge, list.edges.data() + list.terms[t + 1].first_edge};
}

std::span<const std::uint32_t> listed_arguments(const term_list& list, std::size_t t) {
  return {list.arguments.data() + list.terms[t].first_argument,
          list.arguments.data() + list.terms[t + 1].first_argument};
}

/// A linear term has only edges, and a comparison only arguments.
std::vector<term_rank> ranks_of_terms(const term_list& list, std::span<const std::uint32_t> latent) {
  std::vector<term_rank> ranks(list.terms.size() - 1);
  for (const std::uint32_t input : latent) ranks[input].follows = true;
  for (std::size_t t = list.inputs; t < ranks.size(); ++t) {
    const auto come_after = [&](std::uint32_t operand) {
      ranks[t] = std::max(ranks[t], {ranks[operand].follows, ranks[operand].depth + 1});
    };
    for (const auto& edge : listed_edges(list, t)) come_after(edge.from);
    std::ranges::for_each(listed_arguments(list, t), come_after);
    ranks[t].code = list.terms[t].code;
  }
  return ranks;
}

}  // namespace

term_list in_runs(const term_list& list, std::span<const std::uint32_t> latent) {
  const std::vector<term_rank> ranks = ranks_of_terms(list, latent);
  std::vector<std::uint32_t> order(ranks.size()), place_of(ranks.size());
  std::iota(order.begin(), order.end(), 0U);
  std::stable_sort(order.begin() + list.inputs, order.end(), [&](auto a, auto b) { return ranks[a] < ranks[b]; });

  term_list sorted;
  sorted.codes = list.codes;
  sorted.inputs = list.inputs;
  sorted.terms.reserve(list.terms.size());
  sorted.edges.reserve(list.edges.size());
  sorted.arguments.reserve(list.arguments.size());
  for (std::uint32_t place = 0; place < order.size(); ++place) {
    const std::uint32_t t = order[place];
    place_of[t] = place;
    if (place == list.inputs || (place > list.inputs && ranks[t] != ranks[order[place - 1]])) {
      sorted.runs.push_back(place);
      sorted.first_following_run += ranks[t].follows ? 0 : 1;
    }
    term_list::term& moved = sorted.terms.emplace_back(list.terms[t]);
    moved.first_edge = static_cast<std::uint32_t>(sorted.edges.size());
    moved.first_argument = static_cast<std::uint32_t>(sorted.arguments.size());
    for (const auto& edge : listed_edges(list, t)) sorted.edges.push_back({place_of[edge.from], edge.weight});
    for (const std::uint32_t operand : listed_arguments(list, t)) sorted.arguments.push_back(place_of[operand]);
  }
  sorted.runs.push_back(static_cast<std::uint32_t>(order.size()));
  sorted.terms.push_back(list.terms.back());
  for (const auto& [lesser, greater] : list.requirements)
    sorted.requirements.emplace_back(place_of[lesser], place_of[greater]);
  sorted.result = place_of[list.result];
  return sorted;
}

}  // namespace stan_math_like::detail
