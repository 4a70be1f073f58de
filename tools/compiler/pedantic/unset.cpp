// Finds the first read of each variable that some path reaches before any assignment to it. To keep false alarms
// few, a loop is taken to run, and an assignment to a part is taken to set the whole.
#include <algorithm>

#include "tools/compiler/pedantic/findings.hpp"

namespace stan_math_like::detail::compiler {
namespace {

bool is_empty(const declared_type& declared) {
  const auto is_zero = [](const expr& size) { return size.kind == expr_kind::integer && size.number == 0; };
  return std::ranges::any_of(declared.array_sizes, is_zero) || std::ranges::any_of(declared.sizes, is_zero);
}

class unset_finder {
 public:
  explicit unset_finder(std::vector<finding>& into) : found_(into) {}

  /// Returns whether control can run past the statement's end.
  bool walk(const statement& s) {
    if (s.kind == statement_kind::assign) {
      read(s.args[1]);
      write(s.args[0]);
      return true;
    }
    for (const declared_type& declared : s.declared) read(declared);
    for (const expr& e : s.args) read(e);
    switch (s.kind) {
      case statement_kind::declare:
        if (!s.args[0].given() && !is_empty(s.declared[0])) unset_.insert(s.var);
        return true;
      case statement_kind::if_else: return walk_branches(s);
      case statement_kind::return_value:
      case statement_kind::reject:
      case statement_kind::fatal_error:
      case statement_kind::break_loop:
      case statement_kind::continue_loop: return false;
      default: return std::ranges::all_of(s.body, [&](const statement& inner) { return walk(inner); }) || is_loop(s);
    }
  }

 private:
  void read(const expr& e) {
    if (measures(e)) return;
    if (unset_.contains(e.var) && reported_.insert(e.var).second) {
      found_.push_back({e.at, concat('\'', e.name, "' may be read before it is given a value")});
    }
    for (const expr& part : e.args) read(part);
  }

  void read(const declared_type& declared) {
    for (const expr& size : declared.array_sizes) read(size);
    for (const expr& size : declared.sizes) read(size);
    for (const declared_type& part : declared.parts) read(part);
  }

  void write(const expr& target) {
    if (unset_.erase(target.var) > 0) written_.push_back(target.var);
    for (std::size_t i = 0; i < target.args.size(); ++i) {
      i == 0 || target.kind == expr_kind::tuple_literal ? write(target.args[i]) : read(target.args[i]);
    }
  }

  /// What a branch sets, which is then undone; nothing if control never comes out of it.
  std::optional<std::set<const variable*>> try_branch(const statement& branch) {
    const std::size_t earlier = written_.size();
    const bool goes_on = walk(branch);
    const std::set<const variable*> set(written_.begin() + earlier, written_.end());
    written_.resize(earlier);
    unset_.insert(set.begin(), set.end());
    return goes_on ? std::optional(set) : std::nullopt;
  }

  bool walk_branches(const statement& s) {
    const auto first = try_branch(s.body[0]), second = try_branch(s.body[1]);
    const auto& either = first ? first : second;
    if (!either) return false;
    for (const variable* v : *either) {
      if (second && !second->contains(v)) continue;
      unset_.erase(v);
      written_.push_back(v);
    }
    return true;
  }

  std::vector<finding>& found_;
  std::set<const variable*> unset_, reported_;
  std::vector<const variable*> written_;
};

}  // namespace

void find_unset_reads(const program& checked, std::vector<finding>& into) {
  unset_finder finder(into);
  for (const function& f : checked.functions) finder.walk(f.body);
  for (const block_kind block : {block_kind::transformed_data, block_kind::transformed_parameters, block_kind::model,
                                 block_kind::generated_quantities}) {
    for (const statement& s : checked[block]) finder.walk(s);
  }
}

}  // namespace stan_math_like::detail::compiler
