// Rewrites what Stan has removed from its language into what replaced it. Only a real that serves as a truth value
// takes types to find.
#include <map>
#include <set>
#include <utility>

#include "tools/compiler/format/edits.hpp"

namespace stan_math_like::detail::compiler {
namespace {

using place = std::pair<int, std::size_t>;
place place_of(location at) { return {at.file, at.offset}; }

/// Where the program form puts this expression.
place place_of(const syntax& node) {
  if (node.kind == construct::token) return place_of(node.at);
  const bool at_operator = node.is_operation() || node.kind == construct::power ||
                           (node.kind == construct::postfix && node.parts[1].is("'"));
  return place_of(node.parts[at_operator || is_parenthesized(node) ? 1 : 0]);
}

bool is_call(const syntax& node) {
  return node.kind == construct::primary && node.parts.size() > 2 && node.parts[1].is("(");
}

std::ptrdiff_t commas_in(const syntax& node) {
  return std::ranges::count_if(node.parts, [](const syntax& part) { return part.is(","); });
}

/// Makes `real` and the tokens of `[N]` into `array[N] real`.
void make_array(syntax& type, std::vector<syntax> brackets) {
  brackets.insert(brackets.begin(), new_token("array"));
  move_lead(type.first_token(), brackets[0]);
  type.parts.insert(type.parts.begin(), std::move_iterator(brackets.begin()), std::move_iterator(brackets.end()));
}

/// Cuts the brackets that open at part `first` out of `node`. A comment after them stays where they were.
std::vector<syntax> cut_brackets(syntax& node, std::size_t first) {
  const auto begin = node.parts.begin() + first;
  const auto end = std::find_if(begin, node.parts.end(), [](const syntax& part) { return part.is("]"); }) + 1;
  std::vector<syntax> brackets(std::move_iterator{begin}, std::move_iterator{end});
  for (comment& note : std::exchange(brackets.back().after, {})) (begin - 1)->after.push_back(std::move(note));
  node.parts.erase(begin, end);
  return brackets;
}

void update_signature(syntax& type) {
  for_each_node(type, [](syntax& node) {
    if (node.kind != construct::type || !node.parts.back().is("]") || has_hidden(node)) return;
    const auto opening = std::ranges::find_if(node.parts, [](const syntax& part) { return part.is("["); });
    make_array(node, cut_brackets(node, opening - node.parts.begin()));
  });
}

bool has_old_sizes(const syntax& node) {
  return node.kind == construct::declaration &&
         std::ranges::any_of(node.parts, [](const syntax& part) { return part.is("["); }) && !has_hidden(node);
}

/// `real a[2], b;` becomes a declaration for each variable.
void update_declaration(syntax old, std::vector<syntax>& into) {
  syntax bare_type = old.parts[0];
  for_each_node(bare_type, [](syntax& node) {
    node.before.clear();
    node.after.clear();
    node.after_blank = false;
  });
  syntax next = new_node(construct::declaration);
  bool in_sizes = false;
  for (syntax& part : old.parts) {
    if (part.is("[ ]")) in_sizes = part.is("[");
    next.parts.push_back(std::move(part));
    if (in_sizes || !next.parts.back().is(", ;")) continue;
    next.parts.back().text = ";";
    if (next.parts[2].is("[")) {
      std::vector<syntax> brackets = cut_brackets(next, 2);
      make_array(next.parts[0], std::move(brackets));
    }
    into.push_back(std::exchange(next, new_node(construct::declaration, bare_type)));
  }
}

/// Makes `x` into `x != 0`, with `symbol` as the operator.
void compare_with_zero(syntax& node, syntax symbol) {
  constexpr int equality_precedence = 3;
  if (node.kind == construct::conditional) parenthesize(node);
  syntax zero = new_token("0");
  zero.after = std::exchange(node.last_token().after, {});
  node = new_node(construct::binary, std::move(node), std::move(symbol), new_node(construct::primary, std::move(zero)));
  node.precedence = equality_precedence;
}

class syntax_updater {
 public:
  syntax_updater(const syntax& file, const program& parsed, const program* checked) {
    for (const function& f : parsed.functions) own_.emplace(f.name, &f);
    find_old_densities(file);
    if (checked) find_real_tests(*checked);
  }

  void update(syntax& node) {
    // Before the parts change, since that moves their places.
    std::vector<std::size_t> tests;
    for (std::size_t i = 0; i < node.parts.size(); ++i) {
      if (is_test(node, i) && real_tests_.contains(place_of(node.parts[i]))) tests.push_back(i);
    }
    for (std::size_t i = 0; i < node.parts.size(); ++i) {
      syntax& part = node.parts[i];
      const bool was_parenthesized = is_parenthesized(part);
      update(part);
      if (!was_parenthesized) drop_parentheses(node, i);
    }
    for (const std::size_t i : tests) {
      if (!has_hidden(node.parts[i])) compare_with_zero(node.parts[i], new_token("!="));
    }
    if (node.kind == construct::statement) update_statement(node);
    if (node.kind == construct::function) update_function(node);
    if (node.kind == construct::prefix) update_negation(node);
    if (is_call(node)) update_call(node);
    update_declarations(node);
  }

 private:
  bool is_function(const std::string& name) const { return own_.contains(name) || find_function(name); }

  bool calls_old_conditional(const syntax& node) const {
    return is_call(node) && is_old_conditional(node.parts[0].text) && !is_function(node.parts[0].text) &&
           commas_in(node) == 2 && node.parts[3].is(",");
  }

  bool is_test(const syntax& node, std::size_t i) const {
    if (node.kind == construct::conditional) return i == 0;
    if (node.kind == construct::binary) return i != 1 && node.parts[1].is("&& ||");
    return i == 2 && (node.opens_with("if while") || calls_old_conditional(node));
  }

  /// The checker compares such a real with a zero that it makes in the real's own place.
  void find_real_tests(const program& checked) {
    const auto note = [&](const expr& e) {
      if (e.calls(op::logical_negation) && e.args[0].of.is_real()) real_negations_.insert(place_of(e.at));
      if (e.has(trait::truth_valued) && e.args.size() == 2 && e.symbol.empty() &&
          place_of(e.args[0].at) == place_of(e.at) && place_of(e.args[1].at) == place_of(e.at)) {
        real_tests_.insert(place_of(e.at));
      }
      return false;
    };
    const auto note_all = [&](statement s) { for_each_expression(s, note); };
    for (const function& f : checked.functions) note_all(f.body);
    for (const std::vector<statement>& block : checked.blocks) std::ranges::for_each(block, note_all);
  }

  /// `f_log` is a density if the program has `~ f(...)`. It is renamed only if every mention of it can be.
  void find_old_densities(const syntax& file) {
    std::set<std::string> families, fixed;
    for_each_node(file, [&](const syntax& node) {
      if (node.hidden) fixed.insert(node.text);
      if (node.kind == construct::primary && node.parts.size() == 1) fixed.insert(node.parts[0].text);
      if (node.kind == construct::statement && node.parts.size() > 2 && node.parts[1].is("~")) {
        families.insert(node.parts[2].text);
      }
    });
    const auto rename = [&](const std::string& from, const std::string& to) {
      const auto [first, last] = own_.equal_range(from);
      const trait::set traits = traits_of_suffix(to);
      const auto fits = [&](const auto& entry) {
        const function& f = *entry.second;
        if (f.arguments.empty() || !f.result.is_real()) return false;
        return (traits & trait::density) == 0 || ((traits & trait::discrete) != 0) != f.arguments[0].of.holds_reals();
      };
      if (first != last && std::all_of(first, last, fits) && !fixed.contains(from) && !is_function(to)) {
        renamed_.emplace(from, to);
      }
    };
    for (const std::string& family : families) {
      if (is_function(family + "_lpdf") || is_function(family + "_lpmf")) continue;
      for (const char* suffix : {"_log", "_cdf_log", "_ccdf_log"}) {
        for (const std::string& name : modern_names(family + suffix)) rename(family + suffix, name);
      }
    }
  }

  void update_declarations(syntax& node) {
    if (std::ranges::none_of(node.parts, has_old_sizes)) return;
    std::vector<syntax> parts;
    for (syntax& part : node.parts) {
      const std::size_t first = parts.size();
      if (!has_old_sizes(part)) {
        parts.push_back(std::move(part));
        continue;
      }
      update_declaration(std::move(part), parts);
      if (node.kind == construct::block || parts.size() == first + 1) continue;
      syntax block = new_node(construct::block, new_token("{"));
      std::move(parts.begin() + first, parts.end(), std::back_inserter(block.parts));
      block.parts.push_back(new_token("}"));
      parts.resize(first);
      parts.push_back(std::move(block));
    }
    node.parts = std::move(parts);
  }

  static void update_statement(syntax& node) {
    std::vector<syntax>& parts = node.parts;
    if (parts.size() > 1 && parts[1].is("<-") && !parts[1].hidden) parts[1].text = "=";
    if (!node.opens_with("increment_log_prob") || has_hidden(node)) return;
    parts[0].text = "target";
    syntax term = new_node(construct::primary, std::move(parts[1]), std::move(parts[2]), std::move(parts[3]));
    node = new_node(construct::statement, std::move(parts[0]), new_token("+="), std::move(term), std::move(parts[4]));
    drop_parentheses(node, 2);
  }

  void update_function(syntax& node) const {
    for (syntax& part : node.parts) {
      if (part.kind == construct::type) update_signature(part);
    }
    if (const auto found = renamed_.find(node.parts[1].text); found != renamed_.end()) {
      node.parts[1].text = found->second;
    }
    if (node.has_body_at(node.parts.size() - 1)) add_braces(node.parts.back());
  }

  void update_negation(syntax& node) const {
    if (!node.opens_with("!") || !real_negations_.contains(place_of(node)) || has_hidden(node)) return;
    syntax symbol = std::move(node.parts[0]);
    node = syntax(std::move(node.parts[1]));
    symbol.before.insert(symbol.before.end(), symbol.after.begin(), symbol.after.end());
    move_lead(symbol, node.first_token());
    compare_with_zero(node, new_token("=="));
    parenthesize(node);
  }

  /// The name's own tokens become the parentheses and operators, so that their comments stay in place.
  static void update_conditional(syntax& node) {
    std::vector<syntax>& parts = node.parts;
    parts[0].before.insert(parts[0].before.end(), parts[0].after.begin(), parts[0].after.end());
    move_lead(parts[0], parts[1]);
    if (parts[2].kind == construct::conditional) parenthesize(parts[2]);
    for (const std::size_t comma : {3, 5}) {
      parts[comma].text = comma == 3 ? "?" : ":";
      std::vector<comment>& earlier = parts[comma - 1].last_token().after;
      if (earlier.empty() && parts[comma].before.empty()) earlier = std::exchange(parts[comma].after, {});
    }
    syntax choice{construct::conditional, {std::move_iterator(parts.begin() + 2), std::move_iterator(parts.end() - 1)}};
    node = new_node(construct::primary, std::move(parts[1]), std::move(choice), std::move(parts.back()));
  }

  void update_call(syntax& node) const {
    if (node.parts[0].hidden) return;
    if (calls_old_conditional(node) && !has_hidden(node)) return update_conditional(node);
    std::string& name = node.parts[0].text;
    const bool took_bar = (traits_of_suffix(name) & (trait::takes_bar | trait::once_took_comma)) == trait::takes_bar;
    if (const auto found = renamed_.find(name); found != renamed_.end()) {
      name = found->second;
    } else if (node.opens_with("get_lp")) {
      name = "target";
    } else if (!is_function(name)) {
      const std::vector<std::string> names = modern_names(name);
      const auto modern = std::ranges::find_if(names, [&](const std::string& each) { return is_function(each); });
      if (modern != names.end()) name = *modern;
    }
    const bool takes_bar = (traits_of_suffix(name) & trait::takes_bar) != 0;
    if (takes_bar && !took_bar && node.parts.size() > 3 && node.parts[3].is(",") && !node.parts[3].hidden) {
      node.parts[3].text = "|";
    }
  }

  std::multimap<std::string, const function*> own_;
  std::map<std::string, std::string> renamed_;
  std::set<place> real_tests_, real_negations_;
};

}  // namespace

void update_syntax(syntax& file, const program& parsed, const program* checked) {
  syntax_updater(file, parsed, checked).update(file);
}

}  // namespace stan_math_like::detail::compiler
