// Start at `move_to`. `pull_back` is the reverse mode of `push_forward`, in which the adjoint of a move is the term's.
#include "stan_math_like/replay/term_graph.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "stan_math_like/record/cannot_record.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_slope_products = std::size_t{1} << 25;

void refuse_if_too_many(std::size_t count) {
  if (count > most_slope_products) throw cannot_record{"its terms each depend on too many of the latent variables"};
}

/// A zero stops even a NaN, which is how a branch that is not taken stays out of the derivatives.
double stopped_product(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

}  // namespace

inline std::span<term_list::edge> term_graph::edges_of(std::size_t t) {
  return {list_.edges.data() + list_.terms[t].first_edge, list_.edges.data() + list_.terms[t + 1].first_edge};
}

inline const row_code* term_graph::code_of(std::size_t t) const {
  return list_.terms[t].code == term_list::linear ? nullptr : list_.codes[list_.terms[t].code];
}

/// With the bend's place, its two operands, and its share: a mixed derivative stands for two.
void term_graph::for_each_bend(std::size_t t, const auto& visit) {
  const row_code* const code = code_of(t);
  for (std::size_t b = 0; code != nullptr && b < code->bends.size(); ++b) {
    const auto [j, k] = code->bends[b];
    visit(b, edges_of(t)[j].from, edges_of(t)[k].from, j == k ? 0.5 : 1.0);
  }
}

term_graph::term_graph(term_list list, std::span<const std::uint32_t> latent)
    : list_(std::move(list)),
      latent_(latent.begin(), latent.end()),
      first_follower_(list_.runs[list_.first_following_run]),
      starts_(list_.terms.size()),
      values_(list_.terms.size() - 1),
      adjoints_(values_.size()) {
  for (const row_code* const code : list_.codes) registers_.push_back(code->registers);
  for (std::size_t t = 0; t < values_.size(); ++t)
    starts_[t + 1].higher = starts_[t].higher + (code_of(t) != nullptr ? code_of(t)->higher.size() : 0);
  higher_.resize(starts_.back().higher);
  const std::vector<std::uint32_t> columns = list_slopes();
  slopes_.assign(columns.size(), 1);
  list_entries(columns);
}

/// Returns the latent input of each slope.
std::vector<std::uint32_t> term_graph::list_slopes() {
  std::vector<bool> is_needed(values_.size());
  for (std::size_t t = values_.size(); t-- > 0;) {
    for_each_bend(t, [&](auto, std::uint32_t x, std::uint32_t y, auto) { is_needed[x] = is_needed[y] = true; });
    for (const auto& edge : is_needed[t] ? latent_edges_of(t) : std::span<term_list::edge>())
      is_needed[edge.from] = true;
  }
  std::vector<std::uint32_t> column_of(list_.inputs), columns, own;
  for (std::uint32_t k = 0; k < latent_.size(); ++k) column_of[latent_[k]] = k;
  for (std::size_t t = 0; t < values_.size(); ++t) {
    const std::size_t first_place = places_.size();
    for (const auto& edge : is_needed[t] ? latent_edges_of(t) : std::span<term_list::edge>()) {
      const auto first = columns.begin() + starts_[edge.from].slope;
      places_.insert(places_.end(), first, first + static_cast<std::ptrdiff_t>(slope_count(edge.from)));
      refuse_if_too_many(places_.size());
    }
    const std::span<std::uint32_t> places = std::span(places_).subspan(first_place);
    own.assign(places.begin(), places.end());
    if (is_needed[t] && t < list_.inputs) own.push_back(column_of[t]);
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
    for (std::uint32_t& place : places) place = std::ranges::lower_bound(own, place) - own.begin();
    columns.insert(columns.end(), own.begin(), own.end());
    starts_[t + 1].slope = columns.size();
    starts_[t + 1].place = places_.size();
  }
  return columns;
}

void term_graph::list_entries(const std::vector<std::uint32_t>& columns) {
  std::size_t products = 0;
  for (std::size_t t = 0; t < values_.size(); ++t)
    for_each_bend(t, [&](auto, auto x, auto y, auto) { products += slope_count(x) * slope_count(y); });
  refuse_if_too_many(products);
  const auto for_each_product = [&](const auto& take) {
    for (std::size_t t = 0; t < values_.size(); ++t) {
      for_each_bend(t, [&](auto, std::uint32_t x, std::uint32_t y, auto) {
        for (const std::uint32_t a : std::span(columns).subspan(starts_[x].slope, slope_count(x))) {
          for (const std::uint32_t b : std::span(columns).subspan(starts_[y].slope, slope_count(y)))
            take(std::min(a, b), static_cast<int>(std::max(a, b)));
        }
      });
    }
  };
  std::vector<std::vector<int>> rows(latent_.size());
  for_each_product([&](std::uint32_t column, int row) { rows[column].push_back(row); });
  for (std::size_t j = 0; j < rows.size(); ++j) {
    rows[j].push_back(static_cast<int>(j));
    std::ranges::sort(rows[j]);
    hessian_.rows.insert(hessian_.rows.end(), rows[j].begin(), std::unique(rows[j].begin(), rows[j].end()));
    hessian_.starts.push_back(static_cast<int>(hessian_.rows.size()));
  }
  hessian_.is_exact = true;
  entries_.reserve(products);
  const auto first = hessian_.rows.begin();
  for_each_product([&](std::uint32_t column, int row) {
    entries_.push_back(std::lower_bound(first + hessian_.starts[column], first + hessian_.starts[column + 1], row) -
                       first);
  });
}

/// Spare lanes repeat the last call.
template <std::size_t Lanes>
void term_graph::call(std::size_t first, std::size_t end, bool is_whole) {
  const term_list::term& like = list_.terms[first];
  const row_code& code = *list_.codes[like.code];
  const std::size_t arity = list_.terms[first + 1].first_argument - like.first_argument;
  const std::size_t slopes = is_whole ? code.slopes.size() : code.latent_operands;
  const std::size_t higher = is_whole ? code.higher.size() : code.bends.size();
  double* const registers = registers_[like.code].data();
  for (std::size_t done = 0; done < end - first; done += Lanes) {
    const std::size_t count = std::min(Lanes, end - first - done);
    const std::uint32_t* const arguments = list_.arguments.data() + like.first_argument + done * arity;
    for (std::size_t k = 0; k < arity; ++k) {
      for (std::size_t i = 0; i < Lanes; ++i)
        registers[k * Lanes + i] = values_[arguments[std::min(i, count - 1) * arity + k]];
    }
    code.run(registers, is_whole);
    for (std::size_t i = 0, t = first + done; i < count; ++i, ++t) {
      values_[t] = registers[code.value * Lanes + i];
      term_list::edge* const edges = list_.edges.data() + list_.terms[t].first_edge;
      for (std::size_t k = 0; k < slopes; ++k) edges[k].weight = registers[code.slopes[k] * Lanes + i];
      for (std::size_t k = 0; k < higher; ++k) higher_[starts_[t].higher + k] = registers[code.higher[k] * Lanes + i];
    }
  }
}

void term_graph::evaluate(std::size_t run, bool is_whole) {
  const std::size_t first = list_.runs[run], end = list_.runs[run + 1];
  if (const row_code* const code = code_of(first))
    return code->machine ? call<machine_code::wide>(first, end, is_whole) : call<1>(first, end, is_whole);
  for (std::size_t t = first; t < end; ++t) {
    const auto added_to = [&](auto total) {
      for (const auto& edge : edges_of(t)) total += edge.weight * values_[edge.from];
      return static_cast<double>(total);
    };
    // The total over all observations is one term, and the line searches compare its last digits.
    const double offset = list_.terms[t].offset;
    values_[t] = edges_of(t).size() > 64 ? added_to(static_cast<long double>(offset)) : added_to(offset);
  }
}

bool term_graph::move_to(std::span<const double> point, std::span<double> latent_gradient) {
  has_slopes_ = has_all_derivatives_ = false;
  for (const std::uint32_t input : latent_) values_[input] = point[input];
  const auto bits = [](double x) { return std::bit_cast<std::uint64_t>(x); };
  if (!std::exchange(has_values_, true) ||
      !std::ranges::equal(point, std::span(values_).first(point.size()), {}, bits, bits)) {
    std::ranges::copy(point, values_.begin());
    for (std::size_t run = 0; run < list_.first_following_run; ++run) evaluate(run, false);
  }
  for (std::size_t run = list_.first_following_run; run + 1 < list_.runs.size(); ++run) evaluate(run, false);
  for (const auto& [lesser, greater] : list_.requirements) {
    if (!(values_[lesser] <= values_[greater])) return false;
  }
  std::ranges::fill(adjoints_, 0.0);
  adjoints_[list_.result] = 1;
  for (std::size_t t = values_.size(); t-- > first_follower_;) {
    if (adjoints_[t] == 0) continue;
    for (const auto& edge : latent_edges_of(t)) adjoints_[edge.from] += stopped_product(adjoints_[t], edge.weight);
  }
  std::ranges::transform(latent_, latent_gradient.begin(), [&](std::uint32_t input) { return adjoints_[input]; });
  return true;
}

void term_graph::find_slopes() {
  if (std::exchange(has_slopes_, true)) return;
  for (std::size_t t = first_follower_; t < values_.size(); ++t) {
    if (slope_count(t) == 0) continue;
    double* const own = &slopes_[starts_[t].slope];
    std::fill_n(own, slope_count(t), 0.0);
    const std::uint32_t* place = &places_[starts_[t].place];
    for (const auto& edge : latent_edges_of(t)) {
      for (const double slope : std::span(slopes_).subspan(starts_[edge.from].slope, slope_count(edge.from)))
        own[*place++] += stopped_product(edge.weight, slope);
    }
  }
}

const sparse_hessian& term_graph::hessian() {
  find_slopes();
  hessian_.values.assign(hessian_.rows.size(), 0.0);
  const std::uint32_t* entry = entries_.data();
  for (std::size_t t = first_follower_; t < values_.size(); ++t) {
    for_each_bend(t, [&](std::size_t b, std::uint32_t x, std::uint32_t y, double share) {
      const double weight = share * stopped_product(adjoints_[t], higher_[starts_[t].higher + b]);
      if (weight == 0) return void(entry += slope_count(x) * slope_count(y));
      for (const double left : std::span(slopes_).subspan(starts_[x].slope, slope_count(x))) {
        for (const double right : std::span(slopes_).subspan(starts_[y].slope, slope_count(y)))
          hessian_.values[*entry++] += weight * left * right;
      }
    });
  }
  for (std::size_t j = 0; j < hessian_.dimension(); ++j) hessian_.values[hessian_.starts[j]] *= 2;
  return hessian_;
}

/// A bend's spread is its share times `x' covariance y`, for the gradients of its operands. The slopes get their pulls
/// here too, since those read the same entries.
void term_graph::push_forward(std::span<const double> covariance) {
  const std::uint32_t* entry = entries_.data();
  for (std::size_t t = first_follower_; t < values_.size(); ++t) {
    for (const auto& edge : latent_edges_of(t)) moves_[t] += stopped_product(edge.weight, moves_[edge.from]);
    if (covariance.empty()) continue;
    for_each_bend(t, [&](std::size_t b, std::uint32_t x, std::uint32_t y, double share) {
      const double bend = higher_[starts_[t].higher + b], weight = share * stopped_product(adjoints_[t], bend);
      double spread = 0;
      for (std::size_t i = starts_[x].slope; i < starts_[x + 1].slope; ++i) {
        for (std::size_t j = starts_[y].slope; j < starts_[y + 1].slope; ++j) {
          const double between = covariance[*entry++];
          spread += between * slopes_[i] * slopes_[j];
          if (weight == 0) continue;
          slope_pulls_[i] += weight * between * slopes_[j];
          slope_pulls_[j] += weight * between * slopes_[i];
        }
      }
      spreads_[starts_[t].higher + b] = share * spread;
      moves_[t] += stopped_product(bend, share * spread);
    });
  }
}

/// Adds to the pulls on the weights of a call's latent edges, if `by_weight` is not empty.
void term_graph::pull_through_slopes(std::size_t t, std::span<double> by_weight) {
  const double* const own = &slope_pulls_[starts_[t].slope];
  const std::uint32_t* place = &places_[starts_[t].place];
  for (std::size_t k = 0; const auto& edge : latent_edges_of(t)) {
    for (std::size_t i = starts_[edge.from].slope; i < starts_[edge.from + 1].slope; ++i, ++place) {
      slope_pulls_[i] += stopped_product(edge.weight, own[*place]);
      if (!by_weight.empty()) by_weight[k] += stopped_product(slopes_[i], own[*place]);
    }
    ++k;
  }
}

void term_graph::pull_back(double weight, std::span<const double> covariance, std::span<const double> direction,
                           std::span<double> gradient) {
  for (std::size_t run = 0; !has_all_derivatives_ && run + 1 < list_.runs.size(); ++run) {
    if (const row_code* const code = code_of(list_.runs[run]); code != nullptr && !code->operands.empty())
      evaluate(run, true);
  }
  has_all_derivatives_ = true;
  moves_.assign(values_.size(), 0.0);
  for (std::size_t k = 0; k < direction.size(); ++k) moves_[latent_[k]] = direction[k];
  if (!covariance.empty()) {
    find_slopes();
    slope_pulls_.assign(slopes_.size(), 0.0);
    spreads_.resize(higher_.size());
  }
  push_forward(covariance);

  pulls_.assign(values_.size(), 0.0);
  pulls_[list_.result] = weight;
  for (std::size_t t = values_.size(); t-- > list_.inputs;) {
    const std::span<term_list::edge> edges = edges_of(t);
    for (const auto& edge : edges) pulls_[edge.from] += stopped_product(pulls_[t], edge.weight);
    const row_code* const code = code_of(t);
    std::array<double, most_arguments> room{};
    const std::span<double> by_weight(room.data(), code != nullptr ? code->latent_operands : 0);
    if (!covariance.empty() && slope_count(t) != 0) pull_through_slopes(t, by_weight);
    if (by_weight.empty()) continue;
    const double* by_operand = higher_.data() + starts_[t].higher + code->bends.size();
    const auto pass_on = [&](double pull) {
      for (const auto& edge : edges) pulls_[edge.from] += stopped_product(pull, *by_operand++);
    };
    for (std::size_t k = 0; k < by_weight.size(); ++k)
      pass_on(by_weight[k] + stopped_product(adjoints_[t], moves_[edges[k].from]));
    for (std::size_t b = 0; !covariance.empty() && b < code->bends.size(); ++b)
      pass_on(stopped_product(adjoints_[t], spreads_[starts_[t].higher + b]));
  }
  std::copy_n(pulls_.begin(), list_.inputs, gradient.begin());
}

}  // namespace stan_math_like::detail
