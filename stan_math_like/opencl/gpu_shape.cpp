// The kernel for a GPU: each work-group takes a tile of consecutive rows, one to a work-item, and strides on.
//
// X' * adj has two forms. While a row of X and all its totals fit in registers, each work-item keeps its own. Past
// that, the weights go through local memory and each team of 32 takes every few columns of the whole tile, which it
// finds in the cache. Either way X comes from memory once.
#include <algorithm>
#include <bit>
#include <tuple>

#include "stan_math_like/opencl/kernel_writer.hpp"

namespace stan_math_like::detail {
namespace {

/// A work-item has about 255 registers, and a total and its element of X take four.
constexpr std::size_t most_private_totals = 52;
/// Weights in local memory at a time: 16 KB of the 32 KB that OpenCL promises.
constexpr std::size_t weights_at_a_time = 8;
constexpr std::size_t most_staged_coefficients = 1536;

class gpu_writer : public kernel_writer {
 public:
  gpu_writer(const plan& whole, const stage& sweep, kernel_shape shape) : kernel_writer(whole, sweep, shape) {
    std::size_t product_totals = 0;
    for (const total& part : sweep.totals) {
      if (code_[part.sink].code == op::scatter) {
        text_.scatters.push_back(part);
        continue;
      }
      if (code_[part.sink].code == op::dot_transposed) product_totals += part.width;
      text_.totals.push_back({part.sink, static_cast<std::uint32_t>(text_.partial_width), part.width});
      text_.partial_width += part.width;
    }
    by_teams_ = product_totals > most_private_totals;
    const std::size_t wanted = by_teams_ || product_totals <= most_private_totals / 2 ? 256 : 128;
    text_.group_size = std::min(wanted, std::bit_floor(shape.most_items));
  }

 private:
  static constexpr std::size_t team = gpu_team;

  static std::size_t place_of(const std::vector<total>& totals, int sink) {
    return std::find_if(totals.begin(), totals.end(), [&](const total& part) { return part.sink == sink; }) -
           totals.begin();
  }
  std::string total_name(int sink) const { return concat("total", place_of(text_.totals, sink)); }
  std::size_t teams() const { return text_.group_size / team; }
  bool is_shared_out(const total& part) const { return by_teams_ && code_[part.sink].code == op::dot_transposed; }
  std::size_t private_width(const total& part) const {
    return is_shared_out(part) ? (part.width + teams() - 1) / teams() : part.width;
  }

  void unrolled(std::size_t count, const auto&... statement) {
    line(count <= 64 ? "#pragma unroll" : "#pragma unroll 16");
    line("for (int k = 0; k < ", count, "; ++k) ", statement...);
  }

  void write_sweep() override {
    line("const int item = get_local_id(0), team = item / ", team, ", member = item % ", team, ';');
    line("__local double shared[", weights_at_a_time, "][", text_.group_size + 1, "];");
    for (const total& part : text_.totals) {
      line("double ", total_name(part.sink), '[', private_width(part), "];");
      unrolled(private_width(part), total_name(part.sink), "[k] = ", literal(identity_of(code_[part.sink].code)), ';');
    }
    stage_coefficients();
    line("for (uint tile = ", group_number(), " * ", text_.group_size, "; tile < length; tile += ", group_count(),
         " * ", text_.group_size, ") {");
    line("const int live = tile + item < length, rows = live ? tile + item : length - 1;");
    write_rows();
    if (by_teams_) write_products_by_teams();
    line("}");
    write_group_totals();
  }

  std::string gathered(const std::string& array, const std::string& positions) override {
    return concat(array, '[', positions, ']');
  }
  std::string loaded(const std::string& from) override { return concat("*(", from, ')'); }

  /// The work-item's row of a product's matrix, indexed by `k`. A narrow one is loaded into registers, once.
  std::string row_of(const instruction& product) {
    const std::pair key{product.operands[product.code == op::dot ? 0 : 1], product.step};
    if (const auto found = rows_.find(key); found != rows_.end()) return found->second;
    const auto [matrix, apart] = matrix_at(product, "rows");
    const std::string element = concat(matrix, "[k * ", apart, ']');
    if (static_cast<std::size_t>(product.width) > most_private_totals) return rows_[key] = element;
    const std::string name = concat("row", rows_.size());
    line("double ", name, '[', product.width, "];");
    unrolled(product.width, name, "[k] = ", element, ';');
    return rows_[key] = name + "[k]";
  }

  void write_dot(const instruction& dot, const std::string& name) override {
    const std::string element = row_of(dot);
    line("double ", name, " = 0.0;");
    unrolled(dot.width, name, " += ", element, " * ", coefficients_.at({dot.operands[1], dot.offset, dot.width}),
             "[k];");
  }

  /// Copies the products' coefficients to local memory, as far as it lasts. They are volatile there, or the compiler
  /// would try to keep them all in registers from one tile to the next.
  void stage_coefficients() {
    std::size_t staged = 0;
    for (const int node : sweep_.nodes) {
      const instruction& dot = code_[node];
      if (dot.code != op::dot) continue;
      const std::string name = concat("by", coefficients_.size());
      if (!coefficients_.emplace(std::tuple{dot.operands[1], dot.offset, dot.width}, name).second) continue;
      const std::string from = concat('(', name_of(dot.operands[1]), " + ", size_argument(dot.offset), ')');
      if ((staged += dot.width) > most_staged_coefficients) {
        line("__global const double* const ", name, " = ", from, ';');
        continue;
      }
      line("volatile __local double ", name, '[', dot.width, "];");
      line("for (int k = item; k < ", dot.width, "; k += ", text_.group_size, ") ", name, "[k] = ", from, "[k];");
    }
    if (staged > 0) line("barrier(CLK_LOCAL_MEM_FENCE);");
  }

  /// A matrix that is not in blocks may hold NaN in a masked row.
  static std::string weighted(const instruction& product, const std::string& weight, const std::string& element) {
    return product.blocked ? concat(weight, " * ", element)
                           : concat(weight, " != 0.0 ? ", weight, " * ", element, " : 0.0");
  }

  void write_sink(int node) override {
    const instruction& sink = code_[node];
    const std::string& value = name_of(sink.operands[0]);
    if (sink.code == op::store) {
      const int array = whole_.targets[node];
      line("if (live) ", name_of(array), '[', position_of(sink, "rows"),
           whole_.covered[array] ? "] = " : "] += ", value, ';');
    } else if (sink.code == op::scatter) {
      line("if (live) scratch[", place_of(text_.scatters, node), "L * length + rows] = ", value, ';');
    } else if (sink.code != op::dot_transposed) {
      line("if (live) ", total_name(node), "[0] = ", combined(sink.code, total_name(node) + "[0]", value), ';');
    } else if (!by_teams_) {
      const std::string element = row_of(sink);
      unrolled(sink.width, total_name(node), "[k] += ", weighted(sink, concat("(live ? ", value, " : 0.0)"), element),
               ';');
    }
  }

  void write_products_by_teams() {
    std::vector<total> products;
    std::copy_if(text_.totals.begin(), text_.totals.end(), std::back_inserter(products),
                 [&](const total& part) { return is_shared_out(part); });
    for (std::size_t first = 0; first < products.size(); first += weights_at_a_time) {
      const std::size_t count = std::min(weights_at_a_time, products.size() - first);
      line("barrier(CLK_LOCAL_MEM_FENCE);");
      for (std::size_t j = 0; j < count; ++j)
        line("shared[", j, "][item] = live ? ", name_of(code_[products[first + j].sink].operands[0]), " : 0.0;");
      line("barrier(CLK_LOCAL_MEM_FENCE);");
      line("for (int at = member; at < ", text_.group_size, "; at += ", team, ") {");
      line("const int row = min(tile + at, (uint)length - 1);");
      for (std::size_t j = 0; j < count; ++j) {
        const total& part = products[first + j];
        const auto [matrix, apart] = matrix_at(code_[part.sink], "row");
        const std::string element =
            concat(matrix, "[min(k * ", teams(), " + team, ", part.width - 1, ") * ", apart, ']');
        unrolled(private_width(part), total_name(part.sink),
                 "[k] += ", weighted(code_[part.sink], concat("shared[", j, "][at]"), element), ';');
      }
      line("}");
    }
  }

  /// The private totals go through local memory a few at a time. One work-item adds up each team's share of each, and
  /// then the teams' sums, unless the teams hold different columns.
  void write_group_totals() {
    struct slot {
      const total* part;
      std::size_t k;
    };
    std::vector<slot> slots;
    for (const total& part : text_.totals) {
      for (std::size_t k = 0; k < private_width(part); ++k) slots.push_back({&part, k});
    }
    line("__global double* const mine = partials + ", group_number(), " * ", text_.partial_width, ';');
    const auto kind_of = [&](const slot& one) {
      const op code = code_[one.part->sink].code;
      return std::pair{code == op::dot_transposed ? op::sum : code, is_shared_out(*one.part) ? one.part : nullptr};
    };
    for (std::size_t first = 0, count = 0; first < slots.size(); first += count) {
      line("barrier(CLK_LOCAL_MEM_FENCE);");
      for (count = 0; count < weights_at_a_time && first + count < slots.size() &&
                      kind_of(slots[first + count]) == kind_of(slots[first]);
           ++count) {
        line("shared[", count, "][item] = ", total_name(slots[first + count].part->sink), '[', slots[first + count].k,
             "];");
      }
      write_batch(*slots[first].part, slots[first].k, count);
    }
  }

  void write_batch(const total& part, std::size_t k, std::size_t count) {
    const op code = code_[part.sink].code;
    line("barrier(CLK_LOCAL_MEM_FENCE);");
    line("if (member < ", count, ") {");
    line("__local double* const share = shared[member] + team * ", team, ';');
    line("double sum = share[0];");
    line("for (int k = 1; k < ", team, "; ++k) sum = ", combined(code, "sum", "share[k]"), ';');
    if (is_shared_out(part)) {
      line("const int column = (", k, " + member) * ", teams(), " + team;");
      line("if (column < ", part.width, ") mine[", part.offset, " + column] = sum;");
      return line("}");
    }
    line("share[0] = sum;");
    line("}");
    line("barrier(CLK_LOCAL_MEM_FENCE);");
    line("if (item < ", count, ") {");
    line("double sum = shared[item][0];");
    line("for (int k = ", team, "; k < ", text_.group_size, "; k += ", team,
         ") sum = ", combined(code, "sum", "shared[item][k]"), ';');
    line("mine[", part.offset + k, " + item] = sum;");
    line("}");
  }

  bool by_teams_ = false;
  std::map<std::tuple<int, std::int32_t, std::int32_t>, std::string> coefficients_;
  std::map<std::pair<int, std::int32_t>, std::string> rows_;
};

}  // namespace

kernel_text write_gpu_kernel(const plan& whole, const stage& sweep, kernel_shape shape) {
  return gpu_writer(whole, sweep, shape).write();
}

}  // namespace stan_math_like::detail
