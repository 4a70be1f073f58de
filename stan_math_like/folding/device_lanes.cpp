// Each class has a stretch of each table, with a column after another, so that neighbouring work-items read
// neighbouring words. The totals of a pass are the inputs' adjoints, the sum of the results, and the count of lanes
// that failed.
#include "stan_math_like/folding/device_lanes.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "stan_math_like/folding/host_lanes.hpp"
#include "stan_math_like/folding/lane_source.hpp"
#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// No group of a GPU holds lanes of two classes.
constexpr std::size_t lanes_in_a_group = 64;

/// A lane may have thousands of these calls. Inline, they take a GPU's compiler twice as long, and gain nothing.
constexpr const char* called_functions =
    R"(#define CALLED(f) __attribute__((noinline)) double call_##f(double x) { return f(x); }
CALLED(exp) CALLED(log) CALLED(log1p)
#undef exp
#undef log
#undef log1p
#define exp call_exp
#define log call_log
#define log1p call_log1p
)";

/// Where a class starts in each table.
struct class_places {
  /// A lane's own cells from `first_kept` on have a column of the scratch array each, and so has its failure.
  std::size_t column_in_scratch(std::size_t cell) const { return scratch + (cell - code.first_kept()) * stride; }
  std::size_t failure() const { return code.first_adjoint() + code.first_datum(); }

  const class_code& code;
  std::size_t stride, item, scratch, places, data;
};

struct lane_layout {
  explicit lane_layout(const lane_work& work) {
    for (const std::unique_ptr<class_code>& code : std::span(work.classes).first(work.classes_in_kernel))
      add(work, code.get());
  }

  void add(const lane_work& work, const class_code* code) {
    const std::size_t stride = (code->lanes + lanes_in_a_group - 1) / lanes_in_a_group * lanes_in_a_group;
    const class_places& added = classes.emplace_back(class_places{*code, stride, items, scratch, places, data});
    items += stride;
    scratch = added.column_in_scratch(added.failure() + 1);
    places += (code->own_inputs + (work.sum ? 0 : code->results)) * stride;
    data += code->data_count * stride;
  }

  std::vector<class_places> classes;
  std::size_t items = 0, scratch = 0, places = 0, data = 0;
};

std::uint32_t input_of(const lane_work& work, std::uint32_t cell) {
  return static_cast<std::uint32_t>(std::ranges::lower_bound(work.inputs, cell) - work.inputs.begin());
}

std::string cell_text(const lane_work& work, const class_places& at, std::size_t cell) {
  const class_code& code = at.code;
  const auto place = [&](std::size_t column) { return concat("places[lane + ", at.places + column * at.stride, ']'); };
  if (cell < code.first_own()) return concat("inputs[", input_of(work, code.shared_cells[cell]), ']');
  if (cell < code.first_datum()) return concat("inputs[", place(cell - code.first_own()), ']');
  if (cell < code.first_kept()) return concat("data[lane + ", at.data + (cell - code.first_datum()) * at.stride, ']');
  if (!work.sum && cell >= code.first_result() && cell < code.first_adjoint())
    return concat("outputs[", place(code.own_inputs + cell - code.first_result()), ']');
  return concat("scratch[lane + ", at.column_in_scratch(cell), ']');
}

void add_lane_to(lane_tables& tables, const lane_work& work, const class_places& at, std::size_t lane) {
  const class_code& code = at.code;
  const auto add_term = [&](int pass, std::size_t total, std::size_t cell) {
    tables.terms[pass].push_back(
        {static_cast<std::uint32_t>(total), static_cast<std::int32_t>(at.column_in_scratch(cell) + lane)});
  };
  const auto set_place = [&](std::size_t column, std::uint32_t place) {
    tables.places[at.places + column * at.stride + lane] = static_cast<std::int32_t>(place);
  };
  for (std::size_t cell = 0; cell < code.first_datum(); ++cell) {
    const bool is_own = cell >= code.first_own();
    const std::size_t column = cell - code.first_own();
    const std::uint32_t input =
        input_of(work, is_own ? code.own_cells[code.place(lane, column, code.own_inputs)] : code.shared_cells[cell]);
    if (is_own) set_place(column, input);
    if (code.has_adjoints) add_term(work.sum ? 0 : 1, input, code.first_adjoint() + cell);
  }
  for (std::size_t k = 0; k < code.data_count; ++k)
    tables.data[at.data + k * at.stride + lane] = code.data[code.place(lane, k, code.data_count)];
  for (std::size_t k = 0; !work.sum && k < code.results; ++k)
    set_place(code.own_inputs + k, code.output_cells[code.place(lane, k, code.results)] - work.first_output);
  if (work.sum) add_term(0, work.inputs.size(), code.first_result());
  add_term(0, work.inputs.size() + 1, at.failure());
}

lane_tables tables_of(const lane_work& work) {
  const lane_layout layout(work);
  lane_tables tables{layout.items,
                     work.inputs.size(),
                     work.output_count,
                     layout.scratch,
                     std::vector<std::int32_t>(layout.places),
                     std::vector<double>(layout.data),
                     {}};
  for (const class_places& at : layout.classes) {
    for (std::size_t lane = 0; lane < at.code.lanes; ++lane) add_lane_to(tables, work, at, lane);
  }
  return tables;
}

}  // namespace

std::size_t classes_for_a_kernel(const lane_work& work) {
  // A lane's private memory is bounded by its operations.
  constexpr std::size_t most_of_a_class = 32768, most_in_all = 131072;
  constexpr std::size_t most_in_a_table = std::numeric_limits<std::int32_t>::max();
  std::size_t operations = 0, count = 0, lanes = 0, lanes_left = 0;
  std::set<const loop_code*> loops;
  lane_layout layout(work);
  for (const std::unique_ptr<class_code>& code : work.classes) {
    bool fits = lanes_left == 0;
    for (const scalar_graph* graph : {&code->forward.graph, &code->backward.graph}) {
      fits = fits && graph->size() <= most_of_a_class;
      operations += graph->size();
      for (const scalar_graph::loop_call& loop : graph->loops)
        operations += loops.insert(loop.code.get()).second ? loop.code->steps.size() : 0;
    }
    layout.add(work, code.get());
    fits =
        fits && operations <= most_in_all && std::max({layout.scratch, layout.places, layout.data}) <= most_in_a_table;
    count += fits ? 1 : 0;
    (fits ? lanes : lanes_left) += code->lanes;
  }
  return lanes > 4 * lanes_left ? count : 0;
}

kernel_text kernel_of_lanes(const lane_work& work) {
  const std::string tables =
      "__global double* restrict scratch, __global const int* restrict places, "
      "__global const double* restrict data, __global double* restrict outputs";
  const std::string arguments = "lane, inputs, scratch, places, data, outputs";
  lane_source source("const int lane, __global const double* restrict inputs, " + tables, arguments);
  std::string cases;
  const lane_layout layout(work);
  for (const class_places& at : layout.classes) {
    const auto cell = [&](std::uint32_t which) { return cell_text(work, at, which); };
    source.write(concat("forward", at.item), at.code.forward.graph, cell);
    source.write(concat("reverse", at.item), at.code.backward.graph, cell);
    cases +=
        concat("  if (item >= ", at.item, " && item < ", at.item + at.code.lanes, ") {\n    const int lane = item - ",
               at.item, ";\n    if (is_reverse) reverse", at.item, '(', arguments, ");\n    else ", cell(at.failure()),
               " = !forward", at.item, '(', arguments, ");\n  }\n");
  }
  const bool is_gpu = !chosen_device().is_the_cpu;
  return {.source = concat(kernel_prelude({}), is_gpu ? called_functions : "", source.text,
                           "__kernel void sweep(__global const double* restrict packed, ", tables,
                           ") {\n  const long point = get_global_id(0) / ", layout.items,
                           ";\n  const int item = get_global_id(0) % ", layout.items,
                           ", is_reverse = packed[1] != 0;\n  if (point >= packed[0]) return;\n"
                           "  __global const double* const inputs = packed + 2 + point * ",
                           work.inputs.size(), ";\n  scratch += point * ", layout.scratch, ";\n  outputs += point * ",
                           work.output_count, ";\n", cases, "}\n"),
          .gpu = is_gpu,
          .group_size = is_gpu ? lanes_in_a_group : 1,
          .arguments = {0, 0}};
}

device_lanes::device_lanes(const lane_work& work)
    : work_(work), kernel_(lane_kernel::make(kernel_of_lanes(work), tables_of(work))) {}

std::span<double> device_lanes::totals_of(std::size_t point) {
  return std::span(totals_).subspan(point * (work_.inputs.size() + 2), work_.inputs.size() + 2);
}

void device_lanes::forward(std::span<lane_point> points) {
  while (rest_.size() < points.size()) rest_.push_back(make_host_lanes(work_, work_.classes_in_kernel));
  double* input = kernel_->inputs_of(points.size());
  outputs_.clear();
  for (const lane_point& next : points) {
    for (const std::uint32_t cell : work_.inputs) *input++ = next.cells.values[cell];
    outputs_.push_back(next.cells.values + work_.first_output);
  }
  totals_.assign(points.size() * (work_.inputs.size() + 2), 0.0);
  kernel_->run(false, outputs_, totals_);
  for (std::size_t p = 0; p < points.size(); ++p) {
    points[p].holds = totals_of(p).back() == 0 && rest_[p]->forward(points[p].cells);
    if (work_.sum) points[p].cells.values[*work_.sum] += totals_of(p)[work_.inputs.size()];
  }
}

void device_lanes::reverse(std::span<lane_point> points) {
  for (std::size_t p = 0; p < points.size(); ++p) outputs_[p] = points[p].cells.adjoints + work_.first_output;
  if (!work_.sum) kernel_->run(true, outputs_, totals_);
  for (std::size_t p = 0; p < points.size(); ++p) {
    if (!points[p].holds) continue;
    double* const adjoints = points[p].cells.adjoints;
    rest_[p]->reverse(points[p].cells);
    const double weight = work_.sum ? adjoints[*work_.sum] : 1, *const totals = totals_of(p).data();
    for (std::size_t k = 0; k < work_.inputs.size(); ++k) adjoints[work_.inputs[k]] += weight * totals[k];
  }
}

}  // namespace stan_math_like::detail
