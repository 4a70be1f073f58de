#include "stan_math_like/opencl/kernel_writer.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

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

const char* type_text(element_type type) {
  constexpr const char* names[] = {"double", "float", "int", "short", "char"};
  return names[static_cast<int>(type)];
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
  if (!shape.gpu) return write_cpu_kernel(whole, sweep, shape);
  shape.lanes = 1;
  shape.gpu = shape.most_items >= gpu_team;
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
      concat(kernel_prelude(shape_, sweep_.precision), "\n__kernel __attribute__((reqd_work_group_size(",
             text_.group_size, ", 1, 1)))\nvoid sweep(__global const ", memory_type(), "* restrict packed, __global ",
             memory_type(), "* restrict partials",
             text_.scatters.empty() ? "" : concat(",\n           __global ", memory_type(), "* restrict scratch"),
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
  declarations_ += concat("  const int ", name, in_floats() ? " = whole_of(packed[" : " = (int)packed[", place,
                          in_floats() ? "]);\n" : "];\n");
  return name;
}

std::string kernel_writer::literal(double value) const { return literal_text(value, in_floats()); }

const char* kernel_writer::type_name(const instruction& array) const {
  const element_type type = array.derived ? array.derived->type : element_type::f64;
  return type == element_type::f64 ? memory_type() : type_text(type);
}

bool kernel_writer::holds_bits(int array) const {
  return in_floats() && std::string_view(type_name(code_[array])) == memory_type();
}

std::string kernel_writer::from_memory(int array, const std::string& elements) const {
  return holds_bits(array) ? concat("narrowed((bits)(", elements, "))") : elements;
}

std::string kernel_writer::loaded(int array, const std::string& from) const {
  return from_memory(array, concat(holds_bits(array) ? "LOAD_BITS(" : "LOAD(", from, ')'));
}

std::string kernel_writer::total_to_memory(const std::string& total) const {
  return in_floats() ? concat("widened_pair(", total, ')') : total;
}

std::string kernel_writer::as_total(const std::string& value) const {
  return in_floats() ? concat("(float2)(", value, ", 0.0f)") : value;
}

std::string kernel_writer::add_to_bin(const std::string& bin, const std::string& total) const {
  return in_floats() ? concat(bin, " = as_ulong(add_pairs(as_float2(", bin, "), ", total, "));")
                     : concat(bin, " += ", total, ';');
}

void kernel_writer::declare_scalars() {
  for (const int node : sweep_.uniforms) {
    if (code_[node].code == op::constant && !code_[node].hidden) {
      names_[node] = concat("(real)(", literal(code_[node].number), ')');
      continue;
    }
    names_[node] = new_name();
    const std::string place = concat("packed[", text_.arguments.size(), ']');
    declarations_ += concat("  const real ", names_[node], " = ",
                            in_floats() ? concat("narrowed((bits)", place, ')') : place, ";\n");
    // A frame has no value for a constant that was made for the floats.
    const bool is_known = in_floats() && code_[node].code == op::constant;
    if (!is_known) text_.scalars.push_back({node, text_.arguments.size()});
    text_.arguments.push_back(is_known ? code_[node].number : 0);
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

std::string kernel_writer::merged(op sink, const std::string& total, const std::string& other) const {
  if (!in_floats()) return combined(sink, total, other);
  return concat(sink == op::largest ? "larger_pair(" : "add_pairs(", total, ", ", other, ')');
}

void kernel_writer::write_sum_of_columns(const std::string& name, const std::string& type, const std::string& term,
                                         const std::function<void(const std::string&)>& loop) {
  line(type, ' ', name, " = ", literal(0), ';');
  if (sweep_.precision != row_precision::exact_singles) return loop(concat(name, " += ", term, ';'));
  line("real ", name, "_lost = 0.0f;");
  loop(concat("add_carrying(&", name, ", &", name, "_lost, ", term, ");"));
  line(name, " = isfinite(", name, ") ? ", name, " + ", name, "_lost : ", name, ';');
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
        value = gathered(what.operands[0], concat("TO_WHOLE(live ? ", name_of(what.operands[1]), " : (real)0)"));
      } else if (what.code == op::load) {
        const int array = what.operands[0];
        value = what.step == 1 && shape_.lanes > 1
                    ? loaded(array, concat(name_of(array), " + ", position_of(what, "i")))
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
    const std::string plain = operation_text(what.code, what.function, operands);
    line("const real ", names[node] = new_name(), " = ",
         sweep_.precision == row_precision::singles ? guarded(node, operands, plain) : plain, ';');
  }
}

/// As in host/simd_singles.hpp: a function gives NaN near the ends of its range, and no decision may swallow that.
std::string kernel_writer::guarded(int node, const std::vector<std::string>& x, const std::string& plain) {
  const instruction& what = code_[node];
  const auto may_be_lost = [&](int operand) { return may_be_lost_.contains(operand); };
  const bool has_guard = what.code >= op::exp && what.code <= op::log1p;
  if (!has_guard && std::ranges::none_of(what.operands, may_be_lost)) return plain;
  may_be_lost_.insert(node);
  if (has_guard) return "guarded_" + plain;
  const auto decided = [&](int last) { return concat("decided(", x[0], ", ", x[last], ", ", plain, ')'); };
  switch (what.code) {
    case op::both: return concat("guarded_both(", x[0], ", ", x[1], ')');
    case op::either: return concat("guarded_either(", x[0], ", ", x[1], ')');
    case op::select: return may_be_lost(what.operands[0]) ? decided(0) : plain;
    default: return what.code >= op::minimum && what.code <= op::not_equal ? decided(1) : plain;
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
