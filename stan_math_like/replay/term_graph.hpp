// A function as a list of terms, each a linear combination of earlier ones or a call of a row. One pass over it gives
// the sparse Hessian in the *latent* inputs, and another the gradient of any weighted sum of that Hessian's entries.
//
// Only calls bend. So the Hessian is a sum over calls: the call's adjoint, times a second derivative of its row, times
// the outer product of two operands' gradients. Those gradients are short where the Hessian is sparse, and the work is
// that of their products, however many colours the pattern would need.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "stan_math_like/replay/sparse_hessian.hpp"
#include "stan_math_like/runtime/row_code.hpp"

namespace stan_math_like::detail {

/// The first terms are the inputs. Each range of a term ends where the next term's starts, and one more ends the list.
struct term_list {
  static constexpr std::int32_t linear = -1;

  struct term {
    std::int32_t code = linear;  // Its place in `codes`.
    std::uint32_t first_edge = 0;
    std::uint32_t latent_edges = 0;  // They come first.
    std::uint32_t first_argument = 0;
    double offset = 0;  // Of a linear term.
  };
  /// To an operand that has a derivative; in a linear term, to each operand.
  struct edge {
    std::uint32_t from;
    double weight;
  };

  std::vector<term> terms;
  std::vector<edge> edges;
  std::vector<std::uint32_t> arguments;
  std::vector<const row_code*> codes;
  /// The list holds only where the first term of each pair is at most the second.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> requirements;
  std::uint32_t inputs = 0, result = 0;

  /// Where each run starts, and the last ends. Its terms have one code, and none needs another.
  std::vector<std::uint32_t> runs;
  /// The values of this run and of all later ones, and of no others, depend on the latent inputs.
  std::uint32_t first_following_run = 0;
};

/// It keeps the state of its last point, so it serves one thread at a time.
class term_graph {
 public:
  /// `list` has its runs. `latent` lists inputs, in the Hessian's order. Throws `cannot_record` if the products would
  /// be too many.
  term_graph(term_list list, std::span<const std::uint32_t> latent);

  /// False if a requirement fails there. Else fills the gradient by the latent inputs. Where only those have moved, it
  /// leaves the terms that do not depend on them as they are.
  bool move_to(std::span<const double> point, std::span<double> latent_gradient);

  double value() const { return values_[list_.result]; }
  const sparse_hessian& hessian();

  /// The gradient, by all inputs, of `weight * f + trace(covariance * H) / 2 + direction' g`, where g and H are the
  /// function's derivatives by the latent inputs. `covariance` lies as the Hessian's values do. It may be empty, and so
  /// may `direction`.
  void pull_back(double weight, std::span<const double> covariance, std::span<const double> direction,
                 std::span<double> gradient);

 private:
  /// Where a term's numbers start in `higher_`, `slopes_` and `places_`.
  struct term_starts {
    std::uint32_t higher = 0, slope = 0, place = 0;
  };

  std::span<term_list::edge> edges_of(std::size_t t);
  std::span<term_list::edge> latent_edges_of(std::size_t t) { return edges_of(t).first(list_.terms[t].latent_edges); }
  const row_code* code_of(std::size_t t) const;
  std::size_t slope_count(std::size_t t) const { return starts_[t + 1].slope - starts_[t].slope; }
  void for_each_bend(std::size_t t, const auto& visit);

  std::vector<std::uint32_t> list_slopes();
  void list_entries(const std::vector<std::uint32_t>& columns);

  template <std::size_t Lanes>
  void call(std::size_t first, std::size_t end, bool is_whole);
  void evaluate(std::size_t run, bool is_whole);
  void find_slopes();
  void push_forward(std::span<const double> covariance);
  void pull_through_slopes(std::size_t t, std::span<double> by_weight);

  term_list list_;
  std::vector<std::uint32_t> latent_;
  std::size_t first_follower_;  // The first term of `first_following_run`.
  std::vector<term_starts> starts_;
  /// For each latent edge of a term with slopes, where each slope of its operand lies among the term's.
  std::vector<std::uint32_t> places_;
  /// For each bend, and each pair of its operands' slopes, an entry of the Hessian.
  std::vector<std::uint32_t> entries_;

  // Of the last point.
  std::vector<std::vector<double>> registers_;  // By code.
  std::vector<double> values_, adjoints_;       // By term. Only latent terms have adjoints.
  std::vector<double> higher_;                  // As `row_code::higher`.
  /// The gradients by the latent inputs of all that an operand of a bend depends on.
  std::vector<double> slopes_;
  sparse_hessian hessian_;
  bool has_values_ = false, has_slopes_ = false, has_all_derivatives_ = false;

  // Of `pull_back`. A term's `move` is to it what the two last parts of that sum are to f.
  std::vector<double> moves_, spreads_, pulls_, slope_pulls_;
};

}  // namespace stan_math_like::detail
