#include "tools/compiler/form/listing.hpp"

#include <map>
#include <span>

namespace stan_math_like::detail::compiler {
namespace {

constexpr std::string_view expr_names =
    "_ integer real string variable function call and or choose index range part array row tuple target promote "
    "unset remembered for_each_value step";
constexpr std::string_view statement_names =
    "declare let assign tilde target+= jacobian+= call print reject fatal_error return break continue block profile "
    "if while for for_each lifted split stand_in unrolled flat accumulate if_any_left reserve start_section "
    "end_section "
    "guard_stack blame";

std::string name_in_listing(const variable& v) { return v.kept_as == storage::plain ? v.name : v.name + '*'; }

class lister {
 public:
  explicit lister(const program& form) {
    std::map<std::string, int> copies;
    for (const function* f : form.called) {
      const int count = ++copies[f->name];
      names_[f] = count > 1 ? concat(f->name, '#', count) : f->name;
    }
    for (const function* f : form.called) list(*f);
    for (std::size_t i = 1; i < form.blocks.size(); ++i) {
      if (form.blocks[i].empty()) continue;
      text += concat(block_names[i], '\n');
      list(form.blocks[i], 1);
    }
  }

  std::string text;

 private:
  std::string head_of(const expr& e) const {
    if (e.callee) return names_.contains(e.callee) ? names_.at(e.callee) : e.name;
    if (e.builtin) return e.name;
    if (e.kind == expr_kind::lane_step) return std::string(step_names[static_cast<int>(e.step)]);
    return std::string(split(expr_names, ' ')[static_cast<int>(e.kind)]);
  }

  static std::string marks_of(const expr& e) {
    std::vector<std::string> marks;
    if (e.var) marks.push_back(name_in_listing(*e.var));
    if (e.kind == expr_kind::tuple_part) marks.push_back(std::to_string(e.number));
    if (e.ragged) marks.emplace_back("ragged");
    if (e.lazy) marks.emplace_back("lazy");
    if (e.has(trait::sums_slices)) marks.emplace_back(slicing_names[static_cast<int>(e.sliced)]);
    if (e.kept) {
      marks.emplace_back("keeps ");
      for (std::size_t i = 0; i < e.args.size(); ++i) marks.back() += (*e.kept >> i & 1) != 0 ? '1' : '0';
    }
    return marks.empty() ? "" : concat('<', join(marks), '>');
  }

  std::string spelt(std::span<const expr> list) const {
    std::vector<std::string> items;
    for (const expr& e : list) items.push_back(spelt(e));
    return join(items);
  }

  std::string spelt(const expr& e) const {
    if (e.kind == expr_kind::variable) return name_in_listing(*e.var);
    if (e.kind == expr_kind::string) return concat('"', e.name, '"');
    if (e.kind == expr_kind::integer || e.kind == expr_kind::real) return e.name;
    if (e.kind != expr_kind::call && e.args.empty()) return head_of(e);
    return concat(head_of(e), e.lanes ? "*" : "", marks_of(e), '(', spelt(e.args), ')');
  }

  std::string spelt(const declared_type& declared) const {
    std::vector<std::string> parts, rules;
    parts.reserve(declared.parts.size());
    for (const declared_type& part : declared.parts) parts.push_back(spelt(part));
    for (const auto& [name, bound] : {std::pair{"lower", &declared.lower},
                                      {"upper", &declared.upper},
                                      {"offset", &declared.offset},
                                      {"multiplier", &declared.multiplier}}) {
      if (bound->given()) rules.push_back(concat(name, '=', spelt(*bound)));
    }
    return concat(declared.array_sizes.empty() ? "" : concat("array[", spelt(declared.array_sizes), "] "),
                  declared.keyword, rules.empty() ? "" : concat('<', join(rules), '>'),
                  declared.sizes.empty() ? "" : concat('[', spelt(declared.sizes), ']'),
                  parts.empty() ? "" : concat('(', join(parts), ')'));
  }

  void list(const function& f) {
    std::vector<std::string> arguments;
    arguments.reserve(f.arguments.size());
    for (const variable& v : f.arguments) arguments.push_back(concat(name_in_listing(v), ": ", v.of.name()));
    text += concat("function ", names_.at(&f), f.lanes ? "*" : "", f.drops_constants ? "<drops constants>" : "", '(',
                   join(arguments), "): ", f.result.name(), '\n');
    list(f.body.body, 1);
  }

  void list(const std::vector<statement>& statements, int depth) {
    for (const statement& s : statements) {
      const std::string margin(2 * static_cast<std::size_t>(depth), ' ');
      text += concat(margin, split(statement_names, ' ')[static_cast<int>(s.kind)], s.masked ? "<masked>" : "",
                     s.repeated ? "<repeated>" : "");
      if (s.var) {
        text +=
            concat(' ', name_in_listing(*s.var), ": ", s.declared.empty() ? s.var->of.name() : spelt(s.declared[0]));
      } else if (!s.name.empty() && s.kind != statement_kind::assign) {
        text += concat(" \"", s.name, '"');
      }
      if (!s.args.empty() && s.args[0].given()) text += concat(s.var ? " = " : " ", spelt(s.args));
      text += concat("  @", s.at.line, '\n');
      if (s.args.empty()) {
        list(s.body, depth + 1);
        continue;
      }
      for (const statement& branch : s.body) {
        if (&branch != s.body.data() && !branch.body.empty()) text += margin + "else\n";
        list(branch.body, depth + 1);
      }
    }
  }

  std::map<const function*, std::string> names_;
};

}  // namespace

std::string listing(const program& form) { return lister(form).text; }

}  // namespace stan_math_like::detail::compiler
