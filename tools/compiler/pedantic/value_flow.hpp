// What each value of a checked program's log density depends on.
//
// Every assignment makes a node of a graph, with an edge to each value that it reads and to the tests that it lies
// under. Where paths meet, and at the head of a loop, a node stands for the values of all of them, so one walk is
// enough. A container is one value. A function is walked once, and its arguments stand for those of all its calls.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::compiler {

/// The `~` that the checker has made this block of, if it had a truncation; else null.
const statement* truncated_term(const statement& s);

class value_flow {
 public:
  explicit value_flow(const program& checked);

  /// One of the parameters that `e` depends on, or null.
  const variable* parameter_behind(const expr& e) const;
  /// The parameter that `e` names or is a copy of, or null.
  const variable* parameter_in(const expr& e) const;
  std::optional<double> constant_in(const expr& e) const;

  /// The branches and loops of the log density and of the functions.
  const std::vector<const statement*>& controls() const { return controls_; }
  /// For each term of the log density, the parameters and the data that it depends on. That can be as much
  /// as the square of the program's length, so it is nothing if it takes over `most_steps` to find.
  std::optional<std::vector<std::vector<const variable*>>> factors(std::size_t most_steps) const;
  /// The parameters and data on which the terms, the Jacobian or a rejection depend.
  std::set<const variable*> used() const;

 private:
  struct node {
    std::vector<int> from = {};
    /// The parameter or the data that it is.
    const variable* source = nullptr;
    const variable* copy_of = nullptr;
    const variable* behind = nullptr;
    std::optional<double> constant = {};
  };

  int add(node made);
  int value_of(const variable* v);
  void read(const expr& e, std::vector<int>& into);
  /// A node for `e` under the present tests.
  int node_for(const expr& e);
  void add_terms(const expr& sum);
  void assign(const expr& target, int value, bool whole);
  void walk(const statement& s);
  void walk_control(const statement& s);
  void walk_truncated(const statement& s);
  void spread_parameters();
  std::vector<const variable*> sources_of(std::vector<int> open, std::vector<int>& seen, int visit,
                                          std::size_t& steps) const;

  std::vector<node> nodes_;
  std::map<const variable*, int> latest_;
  std::map<const variable*, int> arguments_;
  std::map<const expr*, int> reads_;
  std::vector<int> terms_, other_uses_;
  std::vector<const statement*> controls_;
  /// Stands for the tests around the statement being walked.
  int guard_ = 0;
  bool in_density_ = false, in_data_ = false;
};

}  // namespace stan_math_like::detail::compiler
