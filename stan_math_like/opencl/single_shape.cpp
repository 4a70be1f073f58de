// The kernel for a device without double precision: work-items stride over the rows, one at a time.
//
// A work-item keeps each sum as two floats, the sum and what rounding took from it. It writes them as two rows of
// partial results, for the host to add up in double.
#include "stan_math_like/opencl/finish_pieces.hpp"
#include "stan_math_like/opencl/kernel_writer.hpp"

namespace stan_math_like::detail {
namespace {

class single_writer : public kernel_writer {
 public:
  single_writer(const plan& whole, const stage& sweep, std::size_t most_items)
      : kernel_writer(whole, sweep, {.single = true}) {
    text_.totals = sweep.totals;
    text_.partial_width = sweep.totals_width;
    text_.group_size = std::min<std::size_t>(64, most_items);
  }

 private:
  std::string total_name(int sink) const { return concat("total", place_of_total(sweep_, sink)); }

  void write_sweep() override {
    for (const total& part : sweep_.totals) {
      line("float2 ", total_name(part.sink), " = ", literal(identity_of(code_[part.sink].code)), ';');
    }
    line("const int live = 1;");
    line("for (int rows = get_global_id(0); rows < length; rows += get_global_size(0)) {");
    write_rows();
    line("}");
    line("__global float* const mine = partials + get_global_id(0) * ", 2 * text_.partial_width, ';');
    for (const total& part : sweep_.totals) {
      line("mine[", part.offset, "] = ", total_name(part.sink), ".x;");
      line("mine[", text_.partial_width + part.offset, "] = ", total_name(part.sink), ".y;");
    }
  }

  std::string gathered(const std::string& array, const std::string& positions) override {
    return concat(array, '[', positions, ']');
  }
  std::string loaded(const std::string& from) override { return concat("*(", from, ')'); }

  void write_dot(const instruction& dot, const std::string& name) override {
    const auto [matrix, apart] = matrix_at(dot, "rows");
    const std::string sum = name + "_sum";
    line("float2 ", sum, " = 0.0f;");
    line("for (int k = 0; k < ", dot.width, "; ++k) ", sum, " = add_to_pair(", sum, ", ", matrix, "[k * ", apart,
         "] * ", name_of(dot.operands[1]), '[', size_argument(dot.offset), " + k]);");
    line("const real ", name, " = isfinite(", sum, ".x) ? ", sum, ".x + ", sum, ".y : ", sum, ".x;");
  }

  void write_sink(int node) override {
    const instruction& sink = code_[node];
    const std::string& value = name_of(sink.operands[0]);
    if (sink.code == op::store)
      return line(name_of(whole_.targets[node]), '[', position_of(sink, "rows"), "] = ", value, ';');
    const std::string total = total_name(node);
    if (sink.code == op::sum) return line(total, " = add_to_pair(", total, ", ", value, ");");
    line(total, ".x = ", combined(sink.code, total + ".x", value), ';');
  }
};

}  // namespace

kernel_text write_single_kernel(const plan& whole, const stage& sweep, std::size_t most_items) {
  return single_writer(whole, sweep, most_items).write();
}

}  // namespace stan_math_like::detail
