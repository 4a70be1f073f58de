// Each use of a plan gets registers and arrays of its own, so its derivatives stay where they are until the reverse
// pass wants them. Its traced leaves are the cells themselves.
//
// Start at `add_replay`.
#include "stan_math_like/runtime/resident_replay.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "stan_math_like/opencl/kernel_writer.hpp"
#include "stan_math_like/opencl/pass_sums.hpp"
#include "stan_math_like/opencl/resident.hpp"
#include "stan_math_like/record/border_step.hpp"
#include "stan_math_like/record/copy_step.hpp"
#include "stan_math_like/runtime/plan_steps.hpp"
#include "stan_math_like/runtime/row_division.hpp"
#include "stan_math_like/runtime/scalar_passes.hpp"

namespace stan_math_like::detail {
namespace {

/// Each takes a kernel to build, and two launches in each gradient.
constexpr std::size_t most_resident_sweeps = 32;

/// `to += weight * from`, unless the weight is zero.
device_pass adding_pass(const device_span& from, const device_span& to, const device_span& weight = {}) {
  device_pass sum{
      from.count, "to[i] += from[i];", {{"from", from, device_pass::reads_own}, {"to", to, device_pass::writes_own}}};
  if (!weight.array) return sum;
  sum.text = "if (*weight != 0.0) to[i] += *weight * from[i];";
  sum.operands.push_back({"weight", weight, device_pass::reads});
  return sum;
}

struct replay_writer {
  pass_list& list;
  scalar_passes scalars;
  device_span values, adjoints;
  /// Scatters at the same positions share their order.
  std::map<std::pair<const buffer*, std::size_t>, bin_sums> orders{};

  const bin_sums& order_of(const buffer& positions, std::size_t rows, std::size_t bins) {
    if (const auto found = orders.find({&positions, bins}); found != orders.end()) return found->second;
    std::vector<std::int32_t> bin_of(rows);
    with_elements(positions.type, positions.memory,
                  [&](const auto* first) { std::copy_n(first, rows, bin_of.begin()); });
    return orders.try_emplace({&positions, bins}, bin_of, bins).first->second;
  }
};

/// One run of a plan. Constructing it adds the run.
class resident_plan {
 public:
  /// The input `weights`, if there is one, is `given`.
  resident_plan(replay_writer& into, const fed_plan& fed, const node* weights = nullptr, const device_span& given = {})
      : into_(into), fed_(fed), whole_(fed.program()), code_(whole_.code) {
    flattener flat(code_, whole_.targets, whole_.roots());
    std::vector<std::vector<flat_step>> scalar_code;
    for (const plan_step& step : whole_.steps) scalar_code.push_back(flat.flatten(step.scalars));
    bind_leaves(flat.registers(), weights, given);
    for (std::size_t k = 0; k < whole_.steps.size(); ++k) {
      into_.scalars.add_code(scalar_code[k], registers_, 0, [&](int node) { return arrays_.at(node); });
      if (whole_.steps[k].sweep.length > 0) add_stage(whole_.steps[k].sweep);
    }
  }

  const device_span& registers() const { return registers_; }
  const device_span& elements(int node) const { return arrays_.at(node); }

  /// As `fed_plan::pass_on`.
  void pass_on(const device_span& weight) const {
    std::vector<scalar_passes::move> numbers;
    for (const fed_plan::share& next : fed_.shares()) {
      if (is_array(code_[next.partial].code)) {
        into_.list.add(adding_pass(elements(next.partial), into_.adjoints.part(next.cell, next.kept.size()), weight));
      } else {
        numbers.push_back({static_cast<std::size_t>(next.partial), next.cell});
      }
    }
    into_.scalars.add_moves(registers_, into_.adjoints, numbers, weight);
  }

 private:
  void bind_leaves(std::vector<double> first_values, const node* weights, const device_span& given) {
    std::vector<scalar_passes::move> arguments;
    const std::vector<bool> needed = code_.reachable(whole_.roots());
    for (int k = 0; k < code_.size(); ++k) {
      const instruction& what = code_[k];
      if (!needed[k]) continue;
      if (what.code == op::assemble) {
        arrays_[k] = device_span::zeros(what.extent);
        if (!whole_.covered[k]) into_.list.add(zero_pass(arrays_[k]));
      } else if (what.derived) {
        arrays_[k] = device_span::of_data(what.derived);
      } else if (what.code == op::input) {
        arrays_[k] = &fed_.leaf(what) == weights ? given : input(fed_.leaf(what));
      } else if (what.code == op::argument) {
        first_values[k] = fed_.leaf(what).number;
        if (const auto cell = fed_.cell_of(fed_.leaf(what))) arguments.push_back({*cell, static_cast<std::size_t>(k)});
      }
    }
    registers_ = device_span::holding(first_values);
    into_.scalars.add_moves(into_.values, registers_, arguments);
  }

  device_span input(node& leaf) const {
    if (const auto cell = fed_.cell_of(leaf)) return into_.values.part(*cell, leaf.size());
    return device_span::of_data({std::make_shared<array>(share(&leaf)), &leaf.storage});
  }

  void add_stage(const stage& sweep) {
    const pass_shape& shape = into_.list.shape();
    kernel_text text = write_kernel(whole_, sweep, shape.of_sweeps);
    const std::size_t most_groups = usual_groups_per_unit(text) * shape.compute_units;
    const std::size_t groups = text.gpu ? std::min((sweep.length + text.group_size - 1) / text.group_size, most_groups)
                                        : sweep.rows_in({}).chunks();
    const device_span partials = device_span::zeros(groups * text.partial_width);
    const device_span scratch = device_span::zeros(text.scatters.size() * sweep.length);
    std::vector<device_span> arguments{pack_arguments(text), partials};
    if (!text.scatters.empty()) arguments.push_back(scratch);
    for (const int node : text.bound) arguments.push_back(whole_array(elements(node)));
    into_.list.add_sweep(text, groups, arguments);

    add_totals(text, partials, groups);
    for (std::size_t k = 0; k < text.scatters.size(); ++k) {
      const total& part = text.scatters[k];
      device_pass sums = into_.order_of(*fixed_positions(code_, code_[part.sink]), sweep.length, part.width)
                             .last_pass(into_.list, scratch.part(k * sweep.length, sweep.length));
      sums.text += "to[i] += total;";
      sums.operands.push_back({"to", target_of(part), device_pass::writes_own});
      into_.list.add(std::move(sums));
    }
  }

  device_span pack_arguments(kernel_text& text) const {
    for (const auto& [node, place] : text.arrays) {
      const buffer* const data = elements(node).array->data.get();
      if (data == nullptr) continue;
      bring_home(*data);
      std::memcpy(&text.arguments[place], data->memory, data->size * bytes_of(data->type));
    }
    device_span packed = device_span::holding(text.arguments);
    for (const auto& [node, place] : text.arrays) {
      if (!elements(node).array->data)
        into_.list.add(copy_pass(elements(node), packed.part(place, elements(node).count)));
    }
    std::vector<scalar_passes::move> numbers;
    for (const auto& [node, place] : text.scalars) numbers.push_back({static_cast<std::size_t>(node), place});
    into_.scalars.add_moves(registers_, packed, numbers);
    return packed;
  }

  device_span whole_array(const device_span& elements) const {
    if (elements.first == 0) return elements;
    device_span copy = device_span::zeros(elements.count);
    into_.list.add(copy_pass(elements, copy));
    return copy;
  }

  device_span target_of(const total& part) const {
    return elements(whole_.targets[part.sink]).part(code_[part.sink].offset, part.width);
  }

  void add_totals(const kernel_text& text, const device_span& partials, std::size_t groups) const {
    std::vector<total> parts = text.totals;
    std::erase_if(parts, [](const total& part) { return part.shares_place; });
    const auto kind_of = [&](const total& part) {
      return is_reduction(code_[part.sink].code) ? code_[part.sink].code : op::sum;
    };
    const device_span totals = device_span::zeros(text.partial_width);
    for (auto first = parts.begin(), end = first; first != parts.end(); first = end) {
      end = std::find_if(first, parts.end(), [&](const total& part) { return kind_of(part) != kind_of(*first); });
      const std::size_t width = end[-1].offset + end[-1].width - first->offset;
      combine_rows(into_.list, partials.part(first->offset, width), groups, text.partial_width, kind_of(*first),
                   totals.part(first->offset, width));
    }
    std::vector<scalar_passes::move> numbers;
    for (const total& part : parts) {
      if (is_reduction(code_[part.sink].code)) {
        numbers.push_back({part.offset, static_cast<std::size_t>(part.sink)});
      } else {
        into_.list.add(adding_pass(totals.part(part.offset, part.width), target_of(part)));
      }
    }
    into_.scalars.add_moves(totals, registers_, numbers);
  }

  replay_writer& into_;
  const fed_plan& fed_;
  const plan& whole_;
  const graph& code_;
  device_span registers_;
  std::map<int, device_span> arrays_;
};

void add_outputs(replay_writer& into, const outputs_step& step, bool is_reverse) {
  if (is_reverse) {
    const device_span one = device_span::holding(std::array{1.0});
    for (const auto& [cell, adjoint, way_back] : step.outputs()) {
      if (way_back)
        resident_plan(into, *way_back, adjoint.get(), into.adjoints.part(cell, adjoint.size())).pass_on(one);
    }
    return;
  }
  const resident_plan run(into, step.values());
  for (std::size_t k = 0; k < step.outputs().size(); ++k) {
    const device_span& result = run.elements(step.values().program().outputs[k]);
    into.list.add(copy_pass(result, into.values.part(step.outputs()[k].cell, result.count)));
  }
}

}  // namespace

const char* obstacle_to_residence(const replay& recorded) {
  if (recorded.folded_loops > 0) return "the model has a folded loop";
  std::size_t operations = recorded.code().operations, sweeps = 0;
  for (const flat_program::part& next : recorded.code().parts) {
    if (next.step == nullptr || next.is_reverse) continue;
    const std::vector<const fed_plan*> plans = plans_of_step(next.step);
    if (plans.empty() && dynamic_cast<const border_step*>(next.step) == nullptr &&
        dynamic_cast<const copy_step*>(next.step) == nullptr)
      return "the model calls a solver, or a function that is not recorded";
    for (const fed_plan* const fed : plans) {
      const plan& whole = fed->program();
      if (whole.is_general) return "the model has slices whose sizes change";
      for (const plan_step& step : whole.steps) {
        if (!step.routines.empty()) return "the model has dense algebra";
        const auto is_computed = [&](const total& part) {
          return whole.code[part.sink].code == op::scatter && !fixed_positions(whole.code, whole.code[part.sink]);
        };
        if (std::ranges::any_of(step.sweep.totals, is_computed)) return "the model has indices that are not data";
        operations += step.scalars.size();
        sweeps += step.sweep.length > 0 ? 1 : 0;
      }
    }
  }
  if (operations > flat_program::longest_readable) return "the model has too much scalar code";
  return sweeps > most_resident_sweeps ? "the model has too many sweeps" : nullptr;
}

bool divides_rows(const replay& recorded) {
  for (const flat_program::part& next : recorded.code().parts) {
    for (const fed_plan* const fed : plans_of_step(next.step)) {
      for (const plan_step& step : fed->program().steps) {
        if (step.sweep.length > 0 && !runs_whole_on_one_device(fed->program(), step.sweep)) return true;
      }
    }
  }
  return false;
}

resident_cells::resident_cells(const replay& recorded, std::size_t dimension)
    : registers(device_span::holding(recorded.code().registers)),
      point(registers.part(recorded.code().first_cell, dimension)),
      gradient(point.part(recorded.code().cell_count, dimension)),
      value(point.part(recorded.first_result())) {}

void add_replay(pass_list& list, const replay& recorded, const resident_cells& cells, const device_span& failed) {
  const flat_program& code = recorded.code();
  replay_writer into{
      list, {list, failed}, cells.point.part(0, code.cell_count), cells.gradient.part(0, code.cell_count)};
  std::map<const replay_step*, resident_plan> sums;
  list.add(zero_pass(into.adjoints));
  for (const flat_program::part& next : code.parts) {
    if (next.step == nullptr) {
      into.scalars.add_code(code.steps_of(next), cells.registers, code.first_cell);
    } else if (const auto* const stored = dynamic_cast<const outputs_step*>(next.step)) {
      add_outputs(into, *stored, next.is_reverse);
    } else if (const auto* const copy = dynamic_cast<const copy_step*>(next.step)) {
      const device_span& in = next.is_reverse ? into.adjoints : into.values;
      const device_span from = in.part(copy->from(), copy->count()), to = in.part(copy->to(), copy->count());
      list.add(next.is_reverse ? adding_pass(to, from) : copy_pass(from, to));
    } else if (const auto* const sum = dynamic_cast<const sum_step*>(next.step)) {
      // The forward pass comes first, and adds the run.
      const resident_plan& run = sums.try_emplace(sum, into, sum->sum()).first->second;
      if (next.is_reverse) {
        run.pass_on(into.adjoints.part(sum->result()));
        continue;
      }
      const plan& whole = sum->sum().program();
      list.add({1,
                "*to = *value;\nif (*failures != 0.0) *failed = 1.0;",
                {{"value", run.registers().part(whole.value), device_pass::reads},
                 {"failures", run.registers().part(whole.failures), device_pass::reads},
                 {"to", into.values.part(sum->result()), device_pass::writes},
                 {"failed", failed, device_pass::writes}}});
    }
  }
}

}  // namespace stan_math_like::detail
