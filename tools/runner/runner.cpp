// The model's blocks: reading and checking the data, declaring the variables, and the body.
#include "tools/runner/runner.hpp"

#include "stan_math_like/transforms/stand_in.hpp"
#include "tools/compiler/form/stand_ins.hpp"
#include "tools/runner/watched_code.hpp"

namespace stan_math_like::detail::runner {
namespace {

using compiler::block_kind;
using compiler::leaf;
using lang::constraint;

constraint rule_of(const leaf& part) {
  const std::vector<std::string_view> names = compiler::split(
      "free bounded scaled ordered positive_ordered simplex unit_vector sum_to_zero row_stochastic column_stochastic "
      "cholesky_factor_corr cholesky_factor_cov corr_matrix cov_matrix",
      ' ');
  return static_cast<constraint>(std::ranges::find(names, constraint_of(part.declared)) - names.begin());
}

/// The expressions in a declaration's angle brackets.
class limits_code {
 public:
  limits_code(assembler& tree, const leaf& part) {
    const auto [first, second] = limits_of(part.declared);
    if (first->given()) first_ = tree.erased(tree.expression(*first));
    if (second->given()) second_ = tree.erased(tree.expression(*second));
  }

  auto with(frame& f, const auto& use) const {
    if (!first_ && !second_) return use(arg(), arg());
    const value second = second_ ? second_->run(f) : value(), first = first_ ? first_->run(f) : value();
    return use(first_ ? first.as_arg() : arg(), second_ ? second.as_arg() : arg());
  }

 private:
  const node<value>*first_ = nullptr, *second_ = nullptr;
};

class running_program final : private location_table, public lang::program {
 public:
  running_program(std::shared_ptr<const compiler::program> form, const compiler::options& settings)
      : location_table(*form),
        program(lasting(settings.model_name.empty() ? default_model_name(*form) : settings.model_name), texts),
        form_(std::move(form)),
        tree_(*form_, *this) {
    reading_ = tree_.scoped([&] { add_reading(settings.stand_in_data); });
    transforming_ = tree_.scoped([&] { add_block(block_kind::transformed_data); });
    body_ = tree_.scoped([&] { add_body(); });
    generating_ = tree_.scoped([&] { add_generating(); });
    declaring_ = tree_.scoped([&] { add_declaring(); });
    tree_.finish();
  }

 private:
  void read_data(data_source& data) override {
    const scoped_value reading(data_, &data);
    idle_context c;
    tree_.run(reading_, c);
  }
  void transform_data(context& c) override { tree_.run(transforming_, c); }
  void declare_variables() override {
    idle_context c;
    tree_.run(declaring_, c);
  }
  void run(context& c) const override { run_watched(tree_, body_, c); }
  bool may_draw_numbers() const override { return draws_numbers_; }
  bool has_generated_half() const override { return true; }
  void run_generated(context& c) const override { run_watched(tree_, generating_, c); }

  void add_validation(const leaf& part, const code& stored) {
    if (!needs_validation(part.declared)) return;
    tree_.emit([name = lasting(part.name), rule = rule_of(part), limits = limits_code(tree_, part),
                x = tree_.erased(stored)](frame& f) {
      const watched_check checking;
      limits.with(f, [&](const arg& a, const arg& b) { lang::validate(name, x->run(f).as_arg(), rule, a, b); });
    });
  }

  void add_reader(const leaf& part, const code& to) {
    tree_.emit([this, to, name = lasting(part.name), type = tree_.shape_of(part)](frame& f) {
      if (to.of == kind::integer) return put(f, to, lang::read_int(*data_, name));
      put(f, to,
          to.of == kind::real ? value(lang::read_real(*data_, name)) : value(lang::read(*data_, name, type.get(f))));
    });
  }

  void add_stand_in(const leaf& part, const code& to, int size) {
    tree_.emit([to, size, name = lasting(part.name), type = tree_.shape_of(part), rule = rule_of(part),
                limits = limits_code(tree_, part)](frame& f) {
      put(f, to, limits.with(f, [&](const arg& a, const arg& b) -> value {
        if (to.of == kind::integer) return lang::stand_in_int(size, a, b);
        if (to.of == kind::real) return lang::stand_in(name, {lang::base::real, {1}}, rule, a, b)[0];
        return lang::stand_in(name, type.get(f), rule, a, b);
      }));
    });
  }

  void add_reading(bool stands_in) {
    std::map<const compiler::variable*, int> sizes = stand_in_sizes(*form_);
    for (const statement& s : (*form_)[block_kind::data]) {
      tree_.locate(s.at);
      tree_.bind(*s.var);
      for (const leaf& part : leaves_of(s)) {
        const code& to = tree_.stored(*s.var, part.path);
        stands_in ? add_stand_in(part, to, sizes[s.var]) : add_reader(part, to);
        add_validation(part, to);
      }
    }
  }

  void add_block(block_kind which) {
    tree_.add((*form_)[which]);
    if (which == block_kind::model) return;
    for (const statement* s : declarations_in((*form_)[which])) {
      if (s->declared[0].constrained()) tree_.locate(s->at);
      for (const leaf& part : leaves_of(*s)) {
        const code& stored = tree_.stored(*s->var, part.path);
        add_validation(part, stored);
        if (which != block_kind::transformed_data) {
          tree_.emit([x = tree_.erased(stored)](frame& f) { f.c->output(x->run(f).as_arg()); });
        } else if (stored.of == kind::tensor) {
          tree_.emit([at = stored.at](frame& f) { lang::freeze(f.at<tensor>(at)); });
        }
      }
    }
  }

  void add_parameter(const statement& s) {
    tree_.locate(s.at);
    tree_.bind(*s.var);
    for (const leaf& part : leaves_of(s)) {
      const code& to = tree_.stored(*s.var, part.path);
      tree_.emit([at = to.at, is_scalar = to.of == kind::real, limits = limits_code(tree_, part)](frame& f) {
        limits.with(f, [&](const arg& a, const arg& b) {
          is_scalar ? void(f.at<real>(at) = f.c->real_parameter(a, b)) : void(f.at<tensor>(at) = f.c->parameter(a, b));
        });
      });
    }
  }

  void add_body() {
    for (const statement& s : (*form_)[block_kind::parameters]) add_parameter(s);
    tree_.emit([](frame& f) { return f.c->wants_transformed_parameters ? flow::next : flow::returned; });
    add_block(block_kind::transformed_parameters);
    tree_.emit([density = tree_.scoped([&] { add_block(block_kind::model); }),
                generated = tree_.scoped([&] { add_block(block_kind::generated_quantities); })](frame& f) {
      if (f.c->wants_model) density.run(f);
      if (f.c->wants_generated_quantities) generated.run(f);
    });
  }

  void add_generating() {
    for (const block_kind which : {block_kind::parameters, block_kind::transformed_parameters}) {
      for (const statement* s : declarations_in((*form_)[which])) {
        tree_.bind(*s->var);
        for (const leaf& part : leaves_of(*s)) {
          tree_.emit([to = tree_.stored(*s->var, part.path)](frame& f) {
            put(f, to, to.of == kind::real ? value(f.c->real_parameter()) : value(f.c->parameter()));
          });
        }
      }
    }
    add_block(block_kind::generated_quantities);
  }

  void add_declaring() {
    using in = lang::program_block;
    for (const auto& [which, placed] : {std::pair(block_kind::parameters, in::parameters),
                                        std::pair(block_kind::transformed_parameters, in::transformed_parameters),
                                        std::pair(block_kind::generated_quantities, in::generated_quantities)}) {
      for (const statement* s : declarations_in((*form_)[which])) {
        tree_.locate(s->at);
        for (const leaf& part : leaves_of(*s)) {
          tree_.emit([this, block = placed, name = lasting(part.name), type = tree_.shape_of(part),
                      rule = rule_of(part), ranks = part.tuple_ranks](frame& f) {
            declare_variable({block, name, type.get(f), rule, ranks});
          });
        }
      }
    }
    if (has_placed_sections(*form_)) add_section_sizes();
  }

  void add_section_sizes() {
    std::vector<slot> arrays;
    for (const block_kind which : {block_kind::data, block_kind::transformed_data}) {
      for (const statement* s : declarations_in((*form_)[which])) {
        for (const leaf& part : leaves_of(*s)) {
          if (!part.sizes.empty()) arrays.push_back(tree_.stored(*s->var, part.path).at);
        }
      }
    }
    tree_.emit([this, arrays = std::move(arrays)](frame& f) {
      std::vector<const tensor*> data;
      data.reserve(arrays.size());
      for (const slot each : arrays) data.push_back(&f.at<tensor>(each));
      declare_sections(data);
    });
  }

  std::shared_ptr<const compiler::program> form_;
  const bool draws_numbers_ = std::ranges::any_of((*form_)[block_kind::generated_quantities], [](const statement& s) {
    return any_expression(s, [](const expr& e) { return e.has(trait::draws); });
  });
  assembler tree_;
  block reading_, transforming_, body_, generating_, declaring_;
  data_source* data_ = nullptr;
};

}  // namespace

std::unique_ptr<model> start_model(std::shared_ptr<const compiler::program> form, const compiler::options& settings,
                                   data_source& data, std::uint64_t seed) {
  return lang::program::start(std::make_unique<running_program>(std::move(form), settings), data, seed);
}

}  // namespace stan_math_like::detail::runner
