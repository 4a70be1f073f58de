// Lifted loops, and the statements and expressions in them.
#include <deque>
#include <mutex>

#include "stan_math_like/lanes/lane_draws.hpp"
#include "tools/runner/assembler.hpp"
#include "tools/runner/library.hpp"
#include "tools/runner/operators.hpp"

namespace stan_math_like::detail::runner {

using compiler::step_kind;
using compiler::storage;

namespace {

/// Threads remember a refused loop by its site's address, which a later model must therefore never get.
const lanes::site& lasting_site(lanes::site given) {
  static std::mutex guard;
  static auto& sites = *new std::deque<lanes::site>;
  const std::lock_guard lock(guard);
  return sites.emplace_back(given);
}

}  // namespace

struct assembler::choice_code {
  static void with_all(frame& f, const std::vector<choice_code>& indices, function_ref<void(lanes::choices)> use) {
    value_list none(0);
    const auto make = [&](std::size_t i) {
      return indices[i].range ? lanes::choice(indices[i].range->get(f, none)) : lanes::choice(indices[i].index.get(f));
    };
    with_list<lanes::choice>(indices.size(), make, use);
  }

  lane_operand index;
  std::optional<subscript_code> range = {};
};

void assembler::add_lifted_loop(const statement& s) {
  std::vector<operand<int>> ends;
  ends.reserve(s.args.size());
  for (const expr& e : s.args) ends.push_back(integer(e));
  const bool split = s.kind == statement_kind::split_loop;
  block lifted = scoped([&] {
    const scoped_value lifting(on_lanes_, !split);
    add(s.body[0].body);
  });
  emit([split, &site = lasting_site({s.repeated, draws_in(s.body[0])}), ends = std::move(ends),
        lifted = std::move(lifted), otherwise = block_of(s.body[1])](frame& f) {
    const lanes::bounds outer{ends[0].get(f), ends[1].get(f)};
    const auto inner = [&] { return lanes::bounds{ends[2].get(f), ends[3].get(f)}; };
    const auto body = [&] { lifted.run(f); };
    const bool done = split              ? lanes::run_split(outer, body)
                      : ends.size() == 2 ? lanes::run(site, outer, body)
                                         : lanes::run(site, outer, inner, body);
    return done ? flow::next : otherwise.run(f);
  });
}

std::vector<assembler::choice_code> assembler::choices_of(const expr& access) {
  std::vector<choice_code> result;
  for (std::size_t i = 1; i < access.args.size(); ++i) {
    const expr& index = access.args[i];
    result.push_back(index.kind == expr_kind::range ? choice_code{{}, subscript_of(index)}
                                                    : choice_code{lane_of(index)});
  }
  return result;
}

void assembler::name_lane(const statement& s) {
  const storage kept_as = s.var->kept_as;
  const slot at = kept_as == storage::output ? allocate(local_area, sizeof(void*)) : allocate_lane(open_->owned);
  variables_[s.var] = {.at = at};
  if (kept_as == storage::lane) {
    return emit([at, x = lane_of(s.args[0])](frame& f) {
      f.at<lane_cell>(at).at = &f.at<lane_cell>(at).own.emplace(x.get(f));
    });
  }
  const slot outside = stored(*s.args[0].args[0].var).at;
  if (kept_as == storage::scratch)
    return emit([=](frame& f) { f.at<lane_cell>(at).at = &lanes::scratch(f.at<tensor>(outside)); });
  const auto open = s.args[0].step == step_kind::write_to ? lanes::write_to : lanes::write_checked;
  emit([=](frame& f) { f.at<lanes::output*>(at) = &open(f.at<tensor>(outside)); });
}

void assembler::add_lane_assignment(const statement& s) {
  const expr& target = s.args[0];
  const compiler::variable& v = *root_of(target).var;
  const slot at = stored(v).at;
  const auto whole = [&](auto write) {
    emit([write, x = lane_of(s.args[1])](frame& f) {
      std::optional<lane> keep;
      write(f, x.refer(f, keep));
    });
  };
  const auto indexed = [&](auto write) {
    whole([write, indices = choices_of(target)](frame& f, const lane& x) {
      choice_code::with_all(f, indices, [&](lanes::choices chosen) { write(f, chosen, x); });
    });
  };
  if (s.kind == statement_kind::accumulate) {
    if (v.of.is_int()) return whole([at](frame& f, const lane& x) { lanes::accumulate(f.at<int>(at), x); });
    if (v.of.is_real())
      return whole([at](frame& f, const lane& x) { lanes::accumulate(static_cast<real&>(f.at<real>(at)), x); });
    return indexed([at](frame& f, lanes::choices i, const lane& x) { lanes::accumulate(f.at<tensor>(at), i, x); });
  }
  if (v.kept_as == storage::output) {
    return indexed([at](frame& f, lanes::choices i, const lane& x) { f.at<lanes::output*>(at)->set(i, x); });
  }
  if (!target.var)
    return indexed([at](frame& f, lanes::choices i, const lane& x) { lanes::assign(*f.at<lane_cell>(at).at, i, x); });
  if (v.of.is_scalar() && !s.masked) return whole([at](frame& f, const lane& x) { *f.at<lane_cell>(at).at = x; });
  whole([at](frame& f, const lane& x) { lanes::assign(*f.at<lane_cell>(at).at, x); });
}

void assembler::add_on_lanes(const statement& s) {
  switch (s.kind) {
    case statement_kind::let: return s.var->kept_as == storage::plain ? add_declaration(s) : name_lane(s);
    case statement_kind::declare: return add_declaration(s);
    case statement_kind::assign:
      return s.args[0].lanes ? add_lane_assignment(s) : add_assignment(s.args[0], expression(s.args[1]));
    case statement_kind::accumulate: return add_lane_assignment(s);
    case statement_kind::jacobian_add:
    case statement_kind::target_add:
      return emit([always = s.kind == statement_kind::target_add, x = lane_of(s.args[0])](frame& f) {
        if (always || f.c->jacobian) lanes::increment(f.c->target, x.get(f));
      });
    case statement_kind::call: return emit([x = lane_of(s.args[0])](frame& f) { x.get(f); });
    case statement_kind::reject: return emit([](frame& /*f*/) { lanes::reject(); });
    case statement_kind::return_value:
      if (!s.args[0].given()) return emit([](frame& f) { f.inlined_call->give(0); });
      return emit([x = lane_of(s.args[0])](frame& f) { f.inlined_call->give(x.get(f)); });
    case statement_kind::continue_loop: return emit([](frame& /*f*/) { lanes::leave(); });
    case statement_kind::if_any_left:
      return emit([body = block_of(s)](frame& f) { return lanes::any_left() ? body.run(f) : flow::next; });
    case statement_kind::if_else:
      if (!s.args[0].lanes) return add_branch(s);
      return emit([test = lane_of(s.args[0]), then = block_of(s.body[0]), otherwise = block_of(s.body[1])](frame& f) {
        const auto first = [&] { then.run(f); };
        if (otherwise.steps.empty()) return lanes::branch(test.get(f), first);
        lanes::branch(test.get(f), first, [&] { otherwise.run(f); });
      });
    case statement_kind::unrolled_loop: {
      const slot counter = bind(*s.var).at;
      return emit([counter, ends = lanes_of(s.args), body = block_of(s.body[0])](frame& f) {
        const lane last = ends[1].get(f);
        lanes::unroll(ends[0].get(f), last, [&](int i) {
          f.at<int>(counter) = i;
          body.run(f);
        });
      });
    }
    case statement_kind::flat_loop:
      return emit([ends = lanes_of(s.args), flat = block_of(s.body[0]), otherwise = block_of(s.body[1])](frame& f) {
        const lane last = ends[1].get(f);
        if (!lanes::flatten(ends[0].get(f), last, [&] { flat.run(f); })) otherwise.run(f);
      });
    default: return emit([body = block_of(s)](frame& f) { return body.run(f); });
  }
}

std::vector<lane_operand> assembler::lanes_of(std::span<const expr> list) {
  std::vector<lane_operand> result;
  result.reserve(list.size());
  for (const expr& e : list) result.push_back(lane_of(e));
  return result;
}

const node<lane>* assembler::uniform_lane(const expr& e) {
  if (e.of.is_int()) return make<lane>([x = integer(e)](frame& f) { return lane(x.get(f)); });
  if (is_plain_number(e) || e.kind == expr_kind::unset)
    return make<lane>([x = scalar(e)](frame& f) { return lane(x.get(f).val()); });
  if (e.of.is_real()) return make<lane>([x = scalar(e)](frame& f) { return lane(x.get(f)); });
  return make<lane>([x = container(e)](frame& f) {
    std::optional<tensor> keep;
    return lane(x.refer(f, keep));
  });
}

const node<lane>* assembler::lane_index(const expr& e) {
  const expr& whole = e.args[0];
  const auto by = [&](auto read) {
    return make<lane>([read, indices = choices_of(e)](frame& f) {
      std::optional<lane> result;
      choice_code::with_all(f, indices, [&](lanes::choices chosen) { result.emplace(read(f, chosen)); });
      return std::move(*result);
    });
  };
  if (whole.var && whole.var->kept_as == storage::output) {
    return by([at = stored(*whole.var).at](frame& f, lanes::choices i) { return f.at<lanes::output*>(at)->get(i); });
  }
  if (whole.lanes) {
    return by([x = lane_of(whole)](frame& f, lanes::choices i) {
      std::optional<lane> keep;
      return lanes::pick(x.refer(f, keep), i);
    });
  }
  return by([x = container(whole)](frame& f, lanes::choices i) {
    std::optional<tensor> keep;
    return lanes::at(x.refer(f, keep), i);
  });
}

const node<lane>* assembler::lane_choice(const expr& e) {
  if (e.kind == expr_kind::conditional && !e.args[0].lanes) {
    return make<lane>([test = integer(e.args[0]), x = lanes_of(std::span(e.args).subspan(1))](frame& f) {
      return x[test.get(f) != 0 ? 0 : 1].get(f);
    });
  }
  return make<lane>([how = e.kind, x = lanes_of(e.args)](frame& f) {
    const auto second = [&] { return x[1].get(f); };
    if (how == expr_kind::logical_and) return lanes::both(x[0].get(f), second);
    if (how == expr_kind::logical_or) return lanes::either(x[0].get(f), second);
    return lanes::choose(x[0].get(f), second, [&] { return x[2].get(f); });
  });
}

const node<lane>* assembler::lane_operator(const expr& e) {
  if (e.args.size() == 1) return make<lane>([x = lane_of(e.args[0])](frame& f) { return -x.get(f); });
  using binary = lane(const lane&, const lane&);
  const auto function = [](auto apply) -> binary* {
    return [](const lane& a, const lane& b) { return decltype(apply){}(a, b); };
  };
  binary* const apply = !operator_of(e) ? lanes::quotient
                        : is_test(e)    ? with_comparison(operator_of(e)->symbol, function)
                                        : with_arithmetic(operator_of(e)->symbol, function);
  return make<lane>([apply, a = lane_of(e.args[0]), b = lane_of(e.args[1])](frame& f) {
    std::optional<lane> keep_a, keep_b;
    const lane& second = b.refer(f, keep_b);
    return apply(a.refer(f, keep_a), second);
  });
}

const node<lane>* assembler::lane_call(const expr& e) {
  if (e.callee) return inlined_call(e);
  if (operator_of(e) || e.has(trait::divides)) return lane_operator(e);
  const kept_terms kept = kept_under_propto(e);
  if (e.calls_family() || e.is_elementwise()) {
    return make<lane>([row = row_of(e).row, draws = e.has(trait::draws), kept, x = lanes_of(e.args)](frame& f) {
      std::optional<lane> result;
      with_list<lane>(
          x.size(), [&](std::size_t i) { return x[i].get(f); },
          [&](std::initializer_list<lane> each) {
            result.emplace(draws ? lanes::draw(*f.c, *row, each) : lanes::apply(*row, each, f.c->kept(kept)));
          });
      return std::move(*result);
    });
  }
  const auto* entry = find_thunk(lane_table, e.name, e.args);
  if (!entry) throw std::logic_error(concat("the runner has no '", e.name, "' for lanes"));
  std::vector<lane_operand> varying;
  value_nodes uniform;
  for (std::size_t i = 0; i < e.args.size(); ++i) {
    entry->kinds[i] == 'l' ? varying.push_back(lane_of(e.args[i])) : uniform.push_back(erased(expression(e.args[i])));
  }
  return make<lane>([run = entry->run, kept, varying = std::move(varying), uniform = std::move(uniform)](frame& f) {
    value_list others(uniform.size());
    evaluate_all(f, uniform, others);
    pooled_vector<lane> each;
    each.reserve(varying.size());
    for (auto x = varying.rbegin(); x != varying.rend(); ++x) each.push_back(x->get(f));
    std::reverse(each.begin(), each.end());
    return run(*f.c, f.c->kept(kept), each, others.all());
  });
}

const node<lane>* assembler::lane_step(const expr& e) {
  const auto with_size = [&](auto apply) {
    return make<lane>([apply, x = lane_of(e.args[0]), n = integer(e.args[1])](frame& f) {
      const int size = n.get(f);
      return apply(x.get(f), size);
    });
  };
  const auto with_matrix = [&](auto apply) {
    return make<lane>([apply, matrix = erased(expression(e.args[0])), x = lane_of(e.args[1])](frame& f) {
      const lane second = x.get(f);
      return apply(matrix->run(f).container(), second);
    });
  };
  const auto running = [&](auto apply) {
    return make<lane>([apply, x = lanes_of(e.args)](frame& f) {
      const lane first = x[0].get(f), last = x[1].get(f);
      return apply(first, last, x[2].get(f), [&] { return x[3].get(f); });
    });
  };
  switch (e.step) {
    case step_kind::running_total: return running(lanes::running_total);
    case step_kind::running_product: return running(lanes::running_product);
    case step_kind::running_log_sum_exp: return running(lanes::running_log_sum_exp);
    case step_kind::widen: return make<lane>([x = lane_of(e.args[0])](frame& f) { return lanes::widen(x.get(f)); });
    case step_kind::give_up: return make<lane>([](frame& /*f*/) { return lanes::give_up(); });
    case step_kind::counter:
      return make<lane>([level = e.args[0].number](frame& /*f*/) { return lanes::counter(level); });
    case step_kind::repeat: return with_size(lanes::repeat);
    case step_kind::sized: return with_size(lanes::sized);
    case step_kind::count_from: return with_size(lanes::count_from);
    case step_kind::matrix_times: return with_matrix(lanes::matrix_times);
    case step_kind::times_matrix: return with_matrix(lanes::times_matrix);
    case step_kind::join:
      return make<lane>([x = lanes_of(e.args)](frame& f) {
        lane result = lanes::join({});
        for (const lane_operand& item : x) result = lanes::join({std::move(result), item.get(f)});
        return result;
      });
    case step_kind::length:
      return make<lane>([x = lanes_of(e.args)](frame& f) {
        const lane last = x[1].get(f);
        return lanes::length(x[0].get(f), last);
      });
    case step_kind::sum_between:
      return make<lane>(
          [x = erased(expression(e.args[0])), first = integer(e.args[1]), last = lane_of(e.args[2])](frame& f) {
            const lane end = last.get(f);
            const int start = first.get(f);
            return lanes::sum_between(x->run(f).container(), start, end);
          });
    case step_kind::row_times:
      return make<lane>(
          [x = erased(expression(e.args[0])), row = lane_of(e.args[1]), v = erased(expression(e.args[2]))](frame& f) {
            const value factor = v->run(f);
            const lane index = row.get(f);
            return lanes::row_times(x->run(f).container(), index, factor.container());
          });
    default: throw std::logic_error("the runner met a step that gives no lane");
  }
}

lane_operand assembler::lane_of(const expr& e) {
  if (!e.lanes) return {uniform_lane(e)};
  switch (e.kind) {
    case expr_kind::variable: return {nullptr, stored(*e.var).at};
    case expr_kind::promote:
      return {make<lane>([x = lane_of(e.args[0])](frame& f) { return lanes::promote(x.get(f)); })};
    case expr_kind::call: return {lane_call(e)};
    case expr_kind::index: return {lane_index(e)};
    case expr_kind::logical_and:
    case expr_kind::logical_or:
    case expr_kind::conditional: return {lane_choice(e)};
    case expr_kind::for_each_value: {
      const slot each = bind(*e.var).at;
      return {make<lane>([each, x = lanes_of(e.args)](frame& f) {
        return lanes::for_each_value(x[0].get(f), [&](int i) {
          f.at<int>(each) = i;
          return x[1].get(f);
        });
      })};
    }
    default: return {lane_step(e)};
  }
}

}  // namespace stan_math_like::detail::runner
