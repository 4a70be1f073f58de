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

  std::string total_name(int sink) const {
    std::size_t k = 0;
    while (sweep_.totals[k].sink != sink) ++k;
    return concat("total", k);
  }

  void write_sweep() override {
    const std::string chunk_rows = size_argument(sweep_.chunk_rows);
    line("const int first = ", group_number(), " * ", chunk_rows, ", end = first + min(length - first, ", chunk_rows,
         ");");
    line("__global double* const mine = partials + ", group_number(), " * ", size_argument(sweep_.totals_width), ';');
    for (const total& part : sweep_.totals) start_total(part);
    line("for (int i = first; i < end; i += LANES) {");
    line("const whole rows = min(i + LANE_NUMBERS, end - 1);");
    line(shape_.lanes == 1 ? "const int" : "const OF_LANES(long)",
         " live = TO_REAL(LANE_NUMBERS) < (double)(end - i);");
    write_rows();
    line("}");
    for (const total& part : sweep_.totals) finish_total(part);
  }

  void start_total(const total& part) {
    const op code = code_[part.sink].code;
    const std::string name = total_name(part.sink);
    if (code == op::scatter) {
      line("__global double* const ", name, " = mine + ", size_argument(part.offset), ';');
      line("for (int k = 0; k < ", size_argument(part.width), "; ++k) ", name, "[k] = 0.0;");
      return;
    }
    line("real ", name, '[', part.width, "];");
    line("for (int k = 0; k < ", part.width, "; ++k) ", name, "[k] = ", literal(identity_of(code)), ';');
  }

  void finish_total(const total& part) {
    const op code = code_[part.sink].code;
    if (code == op::scatter) return;
    line("for (int k = 0; k < ", part.width, "; ++k) {");
    line("double each[LANES];");
    line("STORE(", total_name(part.sink), "[k], each);");
    line("for (int l = 1; l < LANES; ++l) each[0] = ", combined(code, "each[0]", "each[l]"), ';');
    line("mine[", size_argument(part.offset), " + k] = each[0];");
    line("}");
  }

  std::string gathered(const std::string& array, const std::string& positions) override {
    const std::string at = concat("at", gathers_++);
    line("const whole ", at, " = ", positions, ';');
    std::string text = "(real)(";
    for (int l = 0; l < shape_.lanes; ++l) text += concat(l > 0 ? ", " : "", "(double)", array, '[', lane(at, l), ']');
    return text + ')';
  }

  std::string loaded(const std::string& from) override { return concat("LOAD(", from, ')'); }

  void write_dot(const instruction& dot, const std::string& name) override {
    const auto [matrix, apart] = matrix_at(dot, "i");
    const std::string first = size_argument(dot.offset);
    line("real ", name, " = 0.0;");
    line("for (int k = 0; k < ", dot.width, "; ++k) ", name, " += LOAD(", matrix, " + k * ", apart, ") * ",
         name_of(dot.operands[1]), '[', first, " + k];");
  }

  void write_dot_transposed(const instruction& product, const std::string& total) {
    const auto [matrix, apart] = matrix_at(product, "i");
    const std::string element = concat("LOAD(", matrix, " + k * ", apart, ')');
    line("{");
    line("const real weight = live ? ", name_of(product.operands[0]), " : (real)0.0;");
    // A matrix that is not in blocks may hold NaN in a masked row.
    line("for (int k = 0; k < ", product.width, "; ++k) ", total, "[k] += weight * ",
         product.blocked ? element : concat("(weight != 0.0 ? ", element, " : (real)0.0)"), ';');
    line("}");
  }

  /// Runs `statement` for each live lane `l`, with that lane of the sink's operands in `x[l]` and `at[l]`.
  void for_each_lane(const instruction& sink, const std::string& statement) {
    line("double x[LANES];");
    line("STORE(", name_of(sink.operands[0]), ", x);");
    if (sink.code == op::scatter) {
      line("int at[LANES];");
      line("STORE(TO_WHOLE(live ? ", name_of(sink.operands[1]), " : (real)0.0), at);");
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
      line("STORE(", name_of(store.operands[0]), assigns ? "" : concat(" + LOAD(", to, ')'), ", ", to, ");");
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
      for_each_lane(sink, concat(total, "[at[l]] += x[l];"));
      return line("}");
    }
    line(total, "[0] = live ? ", combined(sink.code, total + "[0]", name_of(sink.operands[0])), " : ", total, "[0];");
  }

  int gathers_ = 0;
};

}  // namespace

kernel_text write_cpu_kernel(const plan& whole, const stage& sweep, kernel_shape shape) {
  return cpu_writer(whole, sweep, shape).write();
}

}  // namespace stan_math_like::detail
