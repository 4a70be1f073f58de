// The kernel for a CPU device: one work-item for each of the plan's chunks, sweeping it in vectors.
//
// The vector types are spelled out, since a CPU compiler does not vectorise across work-items once there are calls.
#include "stan_math_like/opencl/kernel_writer.hpp"

namespace stan_math_like::detail {
namespace {

class cpu_writer : public kernel_writer {
 public:
  cpu_writer(const plan& whole, const stage& sweep, kernel_shape shape) : kernel_writer(whole, sweep, shape) {
    text_.totals = sweep.totals;
    text_.partial_width = sweep.totals_width;
  }

 private:
  std::string lane(const std::string& vector, int which) const {
    return shape_.lanes == 1 ? vector : concat('(', vector, ").s", "0123456789abcdef"[which]);
  }

  std::string zero() const { return "(real)" + literal(0); }

  std::string total_name(int sink) const {
    std::size_t k = 0;
    while (sweep_.totals[k].sink != sink) ++k;
    return concat("total", k);
  }

  void write_sweep() override {
    const std::string chunk_rows = size_argument(sweep_.chunk_rows);
    line("const int first = ", group_number(), " * ", chunk_rows, ", end = first + min(length - first, ", chunk_rows,
         ");");
    line("__global ", memory_type(), "* const mine = partials + ", group_number(), " * ",
         size_argument(sweep_.totals_width), ';');
    for (const total& part : sweep_.totals) start_total(part);
    if (in_floats()) narrow_coefficients();
    line("for (int i = first; i < end; i += LANES) {");
    line("const whole rows = min(i + LANE_NUMBERS, end - 1);");
    const char* const mask = in_floats() ? "whole" : shape_.lanes == 1 ? "int" : "OF_LANES(long)";
    line("const ", mask, " live = TO_REAL(LANE_NUMBERS) < (", number_type(), ")(end - i);");
    write_rows();
    line("}");
    for (const total& part : sweep_.totals) finish_total(part);
  }

  void start_total(const total& part) {
    const op code = code_[part.sink].code;
    const std::string name = total_name(part.sink);
    if (code == op::scatter) {
      line("__global ", memory_type(), "* const ", name, " = mine + ", size_argument(part.offset), ';');
      line("for (int k = 0; k < ", size_argument(part.width), "; ++k) ", name, in_floats() ? "[k] = 0;" : "[k] = 0.0;");
      return;
    }
    line("real ", name, '[', part.width, "];");
    line("for (int k = 0; k < ", part.width, "; ++k) ", name, "[k] = ", literal(identity_of(code)), ';');
    if (carries(code)) line("real ", name, "_lost = 0.0f;");
  }

  bool carries(op sink) const { return in_floats() && sink == op::sum; }

  void narrow_coefficients() {
    for (const int node : sweep_.nodes) {
      const instruction& dot = code_[node];
      if (dot.code != op::dot) continue;
      const std::string& name = coefficients_[&dot] = concat("by", coefficients_.size());
      const std::string element = concat(name_of(dot.operands[1]), '[', size_argument(dot.offset), " + k]");
      line("float ", name, '[', dot.width, "];");
      line("for (int k = 0; k < ", dot.width, "; ++k) ", name,
           "[k] = ", lane(concat("(real)", from_memory(dot.operands[1], element)), 0), ';');
    }
  }

  void finish_total(const total& part) {
    const op code = code_[part.sink].code;
    const std::string name = total_name(part.sink);
    if (code == op::scatter) {
      if (in_floats() && !part.shares_place)
        line("for (int k = 0; k < ", size_argument(part.width), "; ++k) ", close_bin(name + "[k]"));
      return;
    }
    line("for (int k = 0; k < ", part.width, "; ++k) {");
    line(total_type(), " each[LANES];");
    if (in_floats()) {
      line("store_pairs(", name, "[k], ", carries(code) ? name + "_lost" : "(real)0.0f", ", each);");
    } else {
      line("STORE(", name, "[k], each);");
    }
    line("for (int l = 1; l < LANES; ++l) each[0] = ", merged(code, "each[0]", "each[l]"), ';');
    line("mine[", size_argument(part.offset), " + k] = ", total_to_memory("each[0]"), ';');
    line("}");
  }

  std::string gathered(int array, const std::string& positions) override {
    const std::string at = concat("at", gathers_++);
    line("const whole ", at, " = ", positions, ';');
    const char* const type = holds_bits(array) ? memory_type() : number_type();
    std::string text = holds_bits(array) ? "(bits)(" : "(real)(";
    for (int l = 0; l < shape_.lanes; ++l)
      text += concat(l > 0 ? ", (" : "(", type, ')', name_of(array), '[', lane(at, l), ']');
    return from_memory(array, text + ')');
  }

  void write_dot(const instruction& dot, const std::string& name) override {
    const auto [matrix, apart] = matrix_at(dot, "i");
    const std::string coefficient = in_floats()
                                        ? coefficients_.at(&dot) + "[k]"
                                        : concat(name_of(dot.operands[1]), '[', size_argument(dot.offset), " + k]");
    write_sum_of_columns(
        name, "real", concat(loaded(dot.operands[0], concat(matrix, " + k * ", apart)), " * ", coefficient),
        [&](const std::string& statement) { line("for (int k = 0; k < ", dot.width, "; ++k) ", statement); });
  }

  void write_dot_transposed(const instruction& product, const std::string& total) {
    const auto [matrix, apart] = matrix_at(product, "i");
    const std::string element = loaded(product.operands[1], concat(matrix, " + k * ", apart));
    line("{");
    line("const real weight = live ? ", name_of(product.operands[0]), " : ", zero(), ';');
    // A matrix that is not in blocks may hold NaN in a masked row.
    line("for (int k = 0; k < ", product.width, "; ++k) ", total, "[k] += weight * ",
         product.blocked ? element : concat("(weight != ", literal(0), " ? ", element, " : ", zero(), ')'), ';');
    line("}");
  }

  /// Runs `statement` for each live lane `l`, with that lane of the sink's operands in `x[l]` and `at[l]`.
  void for_each_lane(const instruction& sink, const std::string& statement) {
    const std::string& value = name_of(sink.operands[0]);
    line(sink.code == op::store ? memory_type() : number_type(), " x[LANES];");
    line("STORE(", sink.code == op::store ? to_memory(value) : value, ", x);");
    if (sink.code == op::scatter) {
      line("int at[LANES];");
      line("STORE(TO_WHOLE(live ? ", name_of(sink.operands[1]), " : ", zero(), "), at);");
    }
    line("for (int l = 0; l < min(LANES, end - i); ++l) ", statement);
  }

  void write_store(int node) {
    const instruction& store = code_[node];
    const std::string& array = name_of(whole_.targets[node]);
    const bool assigns = whole_.covered[whole_.targets[node]];
    if (store.step == 1) {
      const std::string to = concat(array, " + ", position_of(store, "i"));
      line("if (i + LANES <= end) {");
      line("STORE(", to_memory(name_of(store.operands[0])), assigns ? "" : concat(" + LOAD(", to, ')'), ", ", to, ");");
    }
    line(store.step == 1 ? "} else {" : "{");
    for_each_lane(store, concat(array, '[', position_of(store, "(i + l)"), assigns ? "] = " : "] += ", "x[l];"));
    line("}");
  }

  void write_sink(int node) override {
    const instruction& sink = code_[node];
    if (sink.code == op::store) return write_store(node);
    const std::string total = total_name(node);
    if (sink.code == op::dot_transposed) return write_dot_transposed(sink, total);
    if (sink.code == op::scatter) {
      line("{");
      for_each_lane(sink, add_to_bin(total + "[at[l]]", as_total("x[l]")));
      return line("}");
    }
    if (carries(sink.code))
      return line("add_carrying(", total, ", &", total, "_lost, live ? ", name_of(sink.operands[0]), " : ", zero(),
                  ");");
    line(total, "[0] = live ? ", combined(sink.code, total + "[0]", name_of(sink.operands[0])), " : ", total, "[0];");
  }

  int gathers_ = 0;
  std::map<const instruction*, std::string> coefficients_;  // In floats, by product.
};

}  // namespace

kernel_text write_cpu_kernel(const plan& whole, const stage& sweep, kernel_shape shape) {
  return cpu_writer(whole, sweep, shape).write();
}

}  // namespace stan_math_like::detail
