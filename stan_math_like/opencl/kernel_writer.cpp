#include "stan_math_like/opencl/kernel_writer.hpp"

#include <algorithm>
#include <cmath>

#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/opencl/resident.hpp"

namespace stan_math_like::detail {
namespace {

/// OpenCL promises 128 pointers. Further arrays travel with the packed arguments.
constexpr std::size_t most_bound_arrays = 120;
/// What changes in each run is packed, up to this size. An input without a gradient is likely to come again.
constexpr std::size_t largest_packed = std::size_t{1} << 18;
constexpr std::size_t largest_packed_constant = 64;

}  // namespace

std::string operation_text(op code, const library_function* function, const std::vector<std::string>& x) {
  const auto infix = [&](const char* sign) { return concat(x[0], ' ', sign, ' ', x[1]); };
  const auto test = [&](const char* sign) { return concat("TRUTH(", infix(sign), ')'); };
  const auto call = [&](const char* name) {
    std::string text = concat(name, '(', x[0]);
    for (std::size_t k = 1; k < x.size(); ++k) text += concat(", ", x[k]);
    return text + ')';
  };
  switch (code) {
    case op::add: return infix("+");
    case op::subtract: return infix("-");
    case op::multiply: return infix("*");
    case op::divide: return infix("/");
    case op::negate: return concat('-', x[0]);
    case op::multiply_add: return call("fma");
    case op::fabs: return call("fabs");
    case op::floor: return call("floor");
    case op::sqrt: return call("sqrt");
    case op::exp: return call("exp");
    case op::log: return call("log");
    case op::log1p: return call("log1p");
    case op::minimum: return concat(infix("<"), " ? ", infix(":"));
    case op::maximum: return concat(infix(">"), " ? ", infix(":"));
    case op::less: return test("<");
    case op::less_equal: return test("<=");
    case op::equal: return test("==");
    case op::not_equal: return test("!=");
    case op::both: return concat("TRUTH((", x[0], " != 0) & (", x[1], " != 0))");
    case op::either: return concat("TRUTH((", x[0], " != 0) | (", x[1], " != 0))");
    case op::select: return concat(x[0], " != 0 ? ", x[1], " : ", x[2]);
    case op::random: return call("philox_uniform");
    case op::library: return call(function->name);
    default: throw std::logic_error("a plan holds an operation that has no OpenCL form");
  }
}

std::string literal_text(double value, bool single) {
  const char* const type = single ? "float" : "double";
  if (std::isnan(value)) return concat('(', type, ")NAN");
  if (std::isinf(value)) return concat(value > 0 ? "(" : "-(", type, ")INFINITY");
  const std::string digits = concat(value);
  return concat(digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "", single ? "f" : "");
}

const buffer* fixed_positions(const graph& code, const instruction& scatter) {
  const instruction& positions = code[scatter.operands[1]];
  if (positions.code != op::load || positions.offset != 0 || positions.step != 1) return nullptr;
  return code[positions.operands[0]].derived.get();
}

bool has_kernel(const plan& whole, const stage& sweep) {
  return sweep.reads.size() + sweep.stores.size() <= most_bound_arrays ||
         std::ranges::none_of(sweep.reads, [&](int array) { return is_open(whole.code[array].extent); });
}

kernel_text write_kernel(const plan& whole, const stage& sweep, kernel_shape shape) {
  if (shape.single) return write_single_kernel(whole, sweep, shape.most_items);
  if (!shape.gpu) return write_cpu_kernel(whole, sweep, shape);
  // Positions that cannot be sorted beforehand leave only the other shape's way to add in a fixed order.
  const bool sortable = std::all_of(sweep.totals.begin(), sweep.totals.end(), [&](const total& part) {
    return whole.code[part.sink].code != op::scatter || fixed_positions(whole.code, whole.code[part.sink]) != nullptr;
  });
  shape.lanes = 1;
  shape.gpu = sortable && shape.most_items >= gpu_team;
  return shape.gpu ? write_gpu_kernel(whole, sweep, shape) : write_cpu_kernel(whole, sweep, shape);
}

kernel_writer::kernel_writer(const plan& whole, const stage& sweep, kernel_shape shape)
    : whole_(whole), code_(whole.code), sweep_(sweep), shape_(shape) {}

kernel_text kernel_writer::write() {
  declare_scalars();
  const std::string bound = declare_arrays();
  text_.length_place = text_.arguments.size();
  line("const int length = ", size_argument(sweep_.length), ';');
  write_sweep();
  text_.gpu = shape_.gpu;
  text_.source =
      concat(kernel_prelude(shape_), "\n__kernel __attribute__((reqd_work_group_size(", text_.group_size,
             ", 1, 1)))\nvoid sweep(__global const ", real_name(), "* restrict packed, __global ", real_name(),
             "* restrict partials", text_.scatters.empty() ? "" : ",\n           __global double* restrict scratch",
             bound, shape_.batched ? entry_to_point() : ") {\n", declarations_, body_, "}\n");
  return std::move(text_);
}

std::string kernel_writer::entry_to_point() const {
  return concat(
      ",\n           const uint points, const long packed_apart, const long partials_apart, const long scratch_apart) "
      "{\n"
      "  const int point = get_group_id(0) % points;\n"
      "  packed += point * packed_apart;\n"
      "  partials += point * partials_apart;\n",
      text_.scatters.empty() ? "" : "  scratch += point * scratch_apart;\n");
}

void kernel_writer::add_line(const std::string& text) {
  if (text.front() == '}') --indent_;
  body_ += concat(std::string(text.front() == '#' ? 0 : 2 * indent_, ' '), text, '\n');
  if (text.back() == '{') ++indent_;
}

std::string kernel_writer::size_argument(std::int64_t value) {
  text_.arguments.push_back(static_cast<double>(value));
  return whole_argument(text_.arguments.size() - 1);
}

std::string kernel_writer::whole_argument(std::size_t place) {
  std::string name = new_name();
  declarations_ += concat("  const int ", name, " = (int)packed[", place, "];\n");
  return name;
}

std::string kernel_writer::literal(double value) const { return literal_text(value, shape_.single); }

const char* kernel_writer::type_name(const instruction& array) const {
  constexpr const char* names[] = {"double", "float", "int", "short", "char"};
  return array.derived && !shape_.single ? names[static_cast<int>(array.derived->type)] : real_name();
}

void kernel_writer::declare_scalars() {
  for (const int node : sweep_.uniforms) {
    if (code_[node].code == op::constant && !code_[node].hidden) {
      names_[node] = concat("(real)(", literal(code_[node].number), ')');
      continue;
    }
    names_[node] = new_name();
    declarations_ += concat("  const real ", names_[node], " = packed[", text_.arguments.size(), "];\n");
    text_.scalars.push_back({node, text_.arguments.size()});
    text_.arguments.push_back(0);
  }
}

std::string kernel_writer::declare_arrays() {
  std::string parameters;
  const auto bind = [&](int node, const char* qualifier) {
    text_.bound.push_back(node);
    parameters +=
        concat(",\n           __global ", qualifier, type_name(code_[node]), "* restrict ", names_[node] = new_name());
  };
  if (sweep_.stores.size() > most_bound_arrays)
    throw device_error(concat("a kernel can store at most ", most_bound_arrays, " arrays"));
  for (const int node : sweep_.stores) bind(node, "");
  const bool has_routines = std::ranges::any_of(whole_.steps, [](const auto& step) { return !step.routines.empty(); });
  for (const int node : sweep_.reads) {
    const instruction& array = code_[node];
    const bool changes = array.code != op::input || array.active;
    const bool is_resident =
        array.code == op::dense || (has_routines && array.code == op::assemble && array.extent >= least_resident_size);
    const bool small =
        !array.data && !is_resident && array.extent <= (changes ? largest_packed : largest_packed_constant);
    if (!small && text_.bound.size() < most_bound_arrays) {
      bind(node, "const ");
      continue;
    }
    const std::string place = size_argument(static_cast<std::int64_t>(text_.arguments.size()) + 1);
    names_[node] = new_name();
    declarations_ += concat("  __global const ", type_name(array), "* const ", names_[node], " = (__global const ",
                            type_name(array), "*)(packed + ", place, ");\n");
    text_.arrays.push_back({node, text_.arguments.size()});
    text_.arguments.resize(text_.arguments.size() + array.extent + buffer::padding);
  }
  return parameters;
}

std::string kernel_writer::position_of(const instruction& access, const std::string& row) {
  const std::string scaled = access.step == 1 ? row : concat(size_argument(access.step), " * ", row);
  if (const int shift = shift_of(access); shift >= 0)
    return concat(whole_argument(std::ranges::find(text_.scalars, shift, &kernel_text::packed::node)->place), " + ",
                  scaled);
  return access.offset == 0 ? scaled : concat(size_argument(access.offset), " + ", scaled);
}

std::pair<std::string, std::string> kernel_writer::matrix_at(const instruction& product, const std::string& row) {
  const std::string& matrix = name_of(product.operands[product.code == op::dot ? 0 : 1]);
  if (!product.blocked) return {concat('(', matrix, " + ", row, ')'), size_argument(product.step)};
  return {concat('(', matrix, " + (", row, " >> 5) * ", block_rows * product.width, " + (", row, " & 31))"),
          concat(block_rows)};
}
static_assert(block_rows == 32);

std::string kernel_writer::combined(op sink, const std::string& total, const std::string& value) {
  if (sink == op::largest) return concat("LARGER(", total, ", ", value, ')');
  return concat(total, sink == op::product ? " * " : " + ", value);
}

void kernel_writer::write_rows() {
  for (const int node : sweep_.nodes) {
    const instruction& what = code_[node];
    if (is_sink(what.code)) {
      write_sink(node);
    } else if (is_elementwise(what.code)) {
      write_value(code_, node, names_);
    } else if (what.code == op::dot) {
      write_dot(what, names_[node] = new_name());
    } else {
      std::string value = "TO_REAL(rows)";
      if (what.code == op::gather) {
        value =
            gathered(name_of(what.operands[0]), concat("TO_WHOLE(live ? ", name_of(what.operands[1]), " : (real)0)"));
      } else if (what.code == op::load) {
        const std::string& array = name_of(what.operands[0]);
        value = what.step == 1 && shape_.lanes > 1 ? loaded(concat(array, " + ", position_of(what, "i")))
                                                   : gathered(array, position_of(what, "rows"));
      }
      line("const real ", names_[node] = new_name(), " = ", value, ';');
    }
  }
}

void kernel_writer::write_value(const graph& code, int node, name_map& names) {
  const instruction& what = code[node];
  if (what.code == op::loop) {
    names[node] = write_loop(what, names);
  } else if (what.code == op::loop_result) {
    names[node] = concat(names.at(what.operands[0]), '_', what.offset);
  } else if (what.code == op::constant) {
    names[node] = concat("(real)(", literal(what.number), ')');
  } else {
    std::vector<std::string> operands;
    operands.reserve(what.operands.size());
    for (const int operand : what.operands) operands.push_back(names.at(operand));
    line("const real ", names[node] = new_name(), " = ", operation_text(what.code, what.function, operands), ';');
  }
}

std::string kernel_writer::write_loop(const instruction& loop, const name_map& names) {
  const loop_body& body = *loop.body;
  std::string state = new_name();
  for (std::size_t k = 0; k < body.next.size(); ++k)
    line("real ", state, '_', k, " = ", names.at(loop.operands[k]), ';');

  name_map inside;
  const auto write_cone = [&](const std::vector<int>& roots) {
    const std::vector<bool> needed = body.code.reachable(roots);
    for (int node = 0; node < body.code.size(); ++node) {
      if (!needed[node] || inside.contains(node)) continue;
      const auto k = static_cast<std::size_t>(body.code[node].offset);
      if (body.code[node].code != op::argument) {
        write_value(body.code, node, inside);
      } else if (k < body.next.size()) {
        line("const real ", inside[node] = new_name(), " = ", state, '_', k, ';');
      } else {
        inside[node] = names.at(loop.operands[k]);
      }
    }
  };
  line("do {");
  write_cone({body.goes_on});
  const std::string goes_on = concat('(', inside.at(body.goes_on), " != 0)");
  line("if (!ANY(live & ", goes_on, ")) break;");
  write_cone(body.next);
  for (std::size_t k = 0; k < body.next.size(); ++k) {
    line(state, '_', k, " = ", goes_on, " ? ", inside.at(body.next[k]), " : ", state, '_', k, ';');
  }
  line("} while (", body.repeats ? "true" : "false", ");");
  return state;
}

}  // namespace stan_math_like::detail
