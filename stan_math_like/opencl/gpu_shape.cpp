// The kernel for a GPU: each work-group takes a tile of consecutive rows, one to a work-item, and strides on.
//
// X' * adj has two forms. While a row of X and all its totals fit in registers, each work-item keeps its own. Past
// that, the weights go through local memory and each team of 32 takes every few columns of the whole tile, which it
// finds in the cache. Either way X comes from memory once.
//
// A scatter whose positions change from run to run has bins for each work-group. The first row of a tile with some
// position adds up all that have it, in their order, and is then the only one to write that bin: no atomics are needed.
#include <algorithm>
#include <bit>
#include <span>
#include <tuple>

#include "stan_math_like/opencl/kernel_writer.hpp"

namespace stan_math_like::detail {
namespace {

/// A work-item has about 255 registers, and a total and its element of X take four. Floats gain more from
/// room for further work-items than from further totals.
constexpr std::size_t most_private_totals = 52;
/// Weights in local memory at a time: 16 KB of the 32 KB that OpenCL promises.
constexpr std::size_t weights_at_a_time = 8;
constexpr std::size_t most_unrolled = 64;
constexpr std::size_t most_staged_coefficients = 1536;
/// The bins of all work-groups together number four for each row, within these limits.
constexpr std::size_t least_bins = std::size_t{1} << 20, most_bins = std::size_t{1} << 25;

struct coefficient_source {
  explicit coefficient_source(std::string given) : name(std::move(given)) {}

  std::string name;
  bool is_staged = false;
  bool is_in_fours = false;  // One load from local memory then gives four.
};

class gpu_writer : public kernel_writer {
 public:
  gpu_writer(const plan& whole, const stage& sweep, kernel_shape shape) : kernel_writer(whole, sweep, shape) {
    std::size_t product_totals = 0;
    for (const total& part : sweep.totals) {
      const instruction& sink = code_[part.sink];
      if (sink.code == op::scatter && fixed_positions(code_, sink) != nullptr) {
        text_.scatters.push_back(part);
        continue;
      }
      if (sink.code == op::scatter && !bins_.emplace(whole.targets[part.sink], text_.totals.size()).second) continue;
      if (sink.code == op::dot_transposed) product_totals += part.width;
      text_.totals.push_back({part.sink, 0, part.width});
    }
    // The bins come last, since the other totals are written in runs.
    for (const bool are_bins : {false, true}) {
      for (total& part : text_.totals) {
        if ((code_[part.sink].code == op::scatter) != are_bins) continue;
        part.offset = static_cast<std::uint32_t>(text_.partial_width);
        text_.partial_width += part.width;
      }
    }
    by_teams_ = product_totals > most_private_totals;
    const std::size_t wanted = by_teams_ || in_floats() || product_totals <= most_private_totals / 2 ? 256 : 128;
    if (!bins_.empty()) {
      const std::size_t bins = std::clamp(4 * std::size_t{sweep.length}, least_bins, most_bins);
      text_.most_groups = std::max<std::size_t>(1, bins / std::max<std::size_t>(1, text_.partial_width));
    }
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
  /// A work-item's share of X' * adj is a few rows, and plain floats do for it.
  bool is_plain(const total& part) const { return in_floats() && code_[part.sink].code == op::dot_transposed; }
  const char* type_of(const total& part) const { return is_plain(part) ? "float" : total_type(); }
  const char* local_rows_of(const total& part) const { return is_plain(part) ? "plain[" : "shared["; }
  std::size_t private_width(const total& part) const {
    if (code_[part.sink].code == op::scatter) return 0;
    return is_shared_out(part) ? (part.width + teams() - 1) / teams() : part.width;
  }

  void unrolled(std::size_t count, const auto&... statement) {
    line(count <= most_unrolled ? "#pragma unroll" : "#pragma unroll 16");
    line("for (int k = 0; k < ", count, "; ++k) ", statement...);
  }

  void write_sweep() override {
    line("const int item = get_local_id(0), team = item / ", team, ", member = item % ", team, ';');
    declare_local_memory();
    for (const total& part : text_.totals) {
      if (private_width(part) == 0) continue;
      const std::string start = literal(identity_of(code_[part.sink].code));
      line(type_of(part), ' ', total_name(part.sink), '[', private_width(part), "];");
      unrolled(private_width(part), total_name(part.sink), "[k] = ", is_plain(part) ? start : as_total(start), ';');
    }
    start_bins();
    stage_coefficients();
    line("for (uint tile = ", group_number(), " * ", text_.group_size, "; tile < length; tile += ", group_count(),
         " * ", text_.group_size, ") {");
    line("const int live = tile + item < length, rows = live ? tile + item : length - 1;");
    write_rows();
    if (by_teams_) write_products_by_teams();
    line("}");
    if (in_floats() && !bins_.empty()) {
      line("barrier(CLK_GLOBAL_MEM_FENCE);");
      for (const auto& [array, place] : bins_) for_each_bin(place, close_bin(concat("bins", place, "[k]")));
    }
    write_group_totals();
  }

  /// In floats, `shared` has pairs, and `plain` is the same memory with twice the rows.
  void declare_local_memory() {
    const std::size_t size = text_.group_size;
    if (!in_floats()) return line("__local double shared[", weights_at_a_time, "][", size + 1, "];");
    line("__local float4 memory[", 2 * weights_at_a_time * (size + 4) / 4, "];");
    line("__local float2 (*const shared)[", size + 1, "] = (__local float2 (*)[", size + 1, "])memory;");
    line("__local float (*const plain)[", size + 4, "] = (__local float (*)[", size + 4, "])memory;");
  }

  void for_each_bin(std::size_t place, const std::string& statement) {
    line("for (int k = item; k < ", text_.totals[place].width, "; k += ", text_.group_size, ") ", statement);
  }

  void start_bins() {
    if (!bins_.empty()) line("__local int positions[", text_.group_size, "];");
    for (const auto& [array, place] : bins_) {
      line("__global ", memory_type(), "* const bins", place, " = partials + ", group_number(), " * ",
           text_.partial_width, " + ", text_.totals[place].offset, ';');
      for_each_bin(place, concat("bins", place, "[k] = 0;"));
    }
  }

  void write_scatter_to_bins(int node) {
    const instruction& scatter = code_[node];
    line("{");
    line("const int at = live ? TO_WHOLE(", name_of(scatter.operands[1]), ") : -1;");
    line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
    line("positions[item] = at;");
    line("shared[0][item] = ", as_total(name_of(scatter.operands[0])), ';');
    line("barrier(CLK_LOCAL_MEM_FENCE);");
    line(total_type(), " sum = ", literal(0), ';');
    line("int first = item;");
    line("#pragma unroll 8");
    line("for (int k = 0; k < ", text_.group_size, "; ++k) {");
    line("if (positions[k] == at) first = min(first, k), sum = ", merged(op::sum, "sum", "shared[0][k]"), ';');
    line("}");
    line("if (live && first == item) ", add_to_bin(concat("bins", bins_.at(whole_.targets[node]), "[at]"), "sum"));
    line("}");
  }

  std::string gathered(int array, const std::string& positions) override {
    return from_memory(array, concat(name_of(array), '[', positions, ']'));
  }

  /// The work-item's row of a product's matrix, indexed by `k`. A narrow one is loaded into registers, once.
  std::string row_of(const instruction& product) {
    const std::pair key{product.operands[product.code == op::dot ? 0 : 1], product.step};
    if (const auto found = rows_.find(key); found != rows_.end()) return found->second;
    const auto [matrix, apart] = matrix_at(product, "rows");
    const std::string element = from_memory(key.first, concat(matrix, "[k * ", apart, ']'));
    if (static_cast<std::size_t>(product.width) > most_private_totals) return rows_[key] = element;
    const std::string name = concat("row", rows_.size());
    line(number_type(), ' ', name, '[', product.width, "];");
    unrolled(product.width, name, "[k] = ", element, ';');
    return rows_[key] = name + "[k]";
  }

  void write_dot(const instruction& dot, const std::string& name) override {
    const std::string element = row_of(dot);
    const coefficient_source& by = coefficients_.at({dot.operands[1], dot.offset, dot.width});
    if (by.is_in_fours) {
      line("float ", name, "_by[", (dot.width + 3) / 4 * 4, "];");
      unrolled((dot.width + 3) / 4, "put_four(", by.name, "[k], ", name, "_by + 4 * k);");
    }
    const std::string coefficient = by.is_in_fours ? name + "_by[k]"
                                    : by.is_staged ? by.name + "[k]"
                                                   : from_memory(dot.operands[1], by.name + "[k]");
    write_sum_of_columns(name, number_type(), concat(element, " * ", coefficient),
                         [&](const std::string& statement) { unrolled(dot.width, statement); });
  }

  /// Copies the products' coefficients to local memory, as far as it lasts. They are volatile there, or the compiler
  /// would try to keep them all in registers from one tile to the next.
  void stage_coefficients() {
    std::size_t staged = 0;
    for (const int node : sweep_.nodes) {
      const instruction& dot = code_[node];
      if (dot.code != op::dot) continue;
      const std::string name = concat("by", coefficients_.size());
      const auto [entry, is_new] = coefficients_.try_emplace({dot.operands[1], dot.offset, dot.width}, name);
      if (!is_new) continue;
      const std::string from = concat('(', name_of(dot.operands[1]), " + ", size_argument(dot.offset), ')');
      if ((staged += dot.width) > most_staged_coefficients) {
        line("__global const ", memory_type(), "* const ", name, " = ", from, ';');
        continue;
      }
      coefficient_source& by = entry->second;
      by.is_staged = true;
      by.is_in_fours = in_floats() && static_cast<std::size_t>(dot.width) <= most_unrolled;
      line("volatile __local ", by.is_in_fours ? "float4" : number_type(), ' ', name, '[',
           by.is_in_fours ? (dot.width + 3) / 4 : dot.width, "];");
      line("for (int k = item; k < ", dot.width, "; k += ", text_.group_size, ") ",
           by.is_in_fours ? concat("((volatile __local float*)", name, ')') : name,
           "[k] = ", from_memory(dot.operands[1], from + "[k]"), ';');
    }
    if (staged > 0) line("barrier(CLK_LOCAL_MEM_FENCE);");
  }

  /// A matrix that is not in blocks may hold NaN in a masked row.
  std::string weighted(const instruction& product, const std::string& weight, const std::string& element) const {
    return product.blocked ? concat(weight, " * ", element)
                           : concat(weight, " != ", literal(0), " ? ", weight, " * ", element, " : ", literal(0));
  }

  void write_sink(int node) override {
    const instruction& sink = code_[node];
    const std::string& value = name_of(sink.operands[0]);
    if (sink.code == op::store) {
      const int array = whole_.targets[node];
      line("if (live) ", name_of(array), '[', position_of(sink, "rows"),
           whole_.covered[array] ? "] = " : "] += ", to_memory(value), ';');
    } else if (sink.code == op::scatter && fixed_positions(code_, sink) == nullptr) {
      write_scatter_to_bins(node);
    } else if (sink.code == op::scatter) {
      line("if (live) scratch[", place_of(text_.scatters, node), "L * length + rows] = ", to_memory(value), ';');
    } else if (sink.code != op::dot_transposed) {
      line("if (live) ", total_name(node), "[0] = ", merged(sink.code, total_name(node) + "[0]", as_total(value)), ';');
    } else if (!by_teams_) {
      const std::string element = row_of(sink);
      unrolled(sink.width, total_name(node),
               "[k] += ", weighted(sink, concat("(live ? ", value, " : ", literal(0), ')'), element), ';');
    }
  }

  void write_products_by_teams() {
    std::vector<total> products;
    std::copy_if(text_.totals.begin(), text_.totals.end(), std::back_inserter(products),
                 [&](const total& part) { return is_shared_out(part); });
    for (std::size_t first = 0; first < products.size(); first += weights_at_a_time) {
      const auto some = std::span(products).subspan(first, std::min(weights_at_a_time, products.size() - first));
      line("barrier(CLK_LOCAL_MEM_FENCE);");
      for (std::size_t j = 0; j < some.size(); ++j) {
        line(local_rows_of(some[j]), j, "][item] = live ? ", name_of(code_[some[j].sink].operands[0]), " : ",
             literal(0), ';');
      }
      line("barrier(CLK_LOCAL_MEM_FENCE);");
      const auto has_blocks_of_floats = [&](const total& part) {
        const instruction& product = code_[part.sink];
        return is_plain(part) && product.blocked && code_[product.operands[1]].derived->type == element_type::f32;
      };
      weigh_tile(some, text_.group_size >= 4 * team && std::ranges::all_of(some, has_blocks_of_floats));
    }
  }

  /// `in_fours`, each load gives four rows. Past the last row, the weights and a matrix's last block hold zeros.
  void weigh_tile(std::span<const total> products, bool in_fours) {
    line("for (int at = ", in_fours ? "4 * " : "", "member; at < ", text_.group_size,
         "; at += ", team * (in_fours ? 4 : 1), ") {");
    line("const int row = min(tile + at, (uint)length - 1)", in_fours ? " & ~3;" : ";");
    for (std::size_t j = 0; j < products.size(); ++j) {
      const total& part = products[j];
      const instruction& product = code_[part.sink];
      const auto [matrix, apart] = matrix_at(product, "row");
      const std::string weight = concat(local_rows_of(part), j, "][at]"), sum = total_name(part.sink) + "[k]";
      const std::string element = concat(matrix, "[min(k * ", teams(), " + team, ", part.width - 1, ") * ", apart, ']');
      if (in_fours) {
        unrolled(private_width(part), "add_four(&", sum, ", *(__local float4*)&", weight,
                 ", *(__global const float4*)&", element, ");");
      } else {
        unrolled(private_width(part), sum, " += ", weighted(product, weight, from_memory(product.operands[1], element)),
                 ';');
      }
    }
    line("}");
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
    line("__global ", memory_type(), "* const mine = partials + ", group_number(), " * ", text_.partial_width, ';');
    const auto kind_of = [&](const total& part) {
      const op code = code_[part.sink].code;
      return std::tuple{code == op::dot_transposed ? op::sum : code, is_plain(part),
                        is_shared_out(part) ? part.width : 0};
    };
    for (std::size_t first = 0, count = 0; first < slots.size(); first += count) {
      const total& part = *slots[first].part;
      const std::size_t most = std::min(weights_at_a_time * (is_plain(part) ? 2 : 1), slots.size() - first);
      line("barrier(CLK_LOCAL_MEM_FENCE);");
      for (count = 0; count < most && kind_of(*slots[first + count].part) == kind_of(part); ++count) {
        const slot& next = slots[first + count];
        line(local_rows_of(part), count, "][item] = ", total_name(next.part->sink), '[', next.k, "];");
      }
      write_batch(part, slots[first].k, count);
    }
  }

  void write_batch(const total& part, std::size_t k, std::size_t count) {
    const auto plus = [&](const std::string& more) {
      return is_plain(part) ? "sum + " + more : merged(code_[part.sink].code, "sum", more);
    };
    const std::string rows = local_rows_of(part), result = is_plain(part) ? to_memory("sum") : total_to_memory("sum");
    line("barrier(CLK_LOCAL_MEM_FENCE);");
    line("if (member < ", count, ") {");
    line("__local ", type_of(part), "* const share = ", rows, "member] + team * ", team, ';');
    line(type_of(part), " sum = share[0];");
    line("for (int k = 1; k < ", team, "; ++k) sum = ", plus("share[k]"), ';');
    if (is_shared_out(part)) {
      const std::size_t each = private_width(part);
      line("const int slot = ", k, " + member, column = slot % ", each, " * ", teams(), " + team;");
      line("if (column < ", part.width, ") mine[", part.offset, " + slot / ", each, " * ", part.width,
           " + column] = ", result, ';');
      return line("}");
    }
    line("share[0] = sum;");
    line("}");
    line("barrier(CLK_LOCAL_MEM_FENCE);");
    line("if (item < ", count, ") {");
    line(type_of(part), " sum = ", rows, "item][0];");
    line("for (int k = ", team, "; k < ", text_.group_size, "; k += ", team, ") sum = ", plus(rows + "item][k]"), ';');
    line("mine[", part.offset + k, " + item] = ", result, ';');
    line("}");
  }

  bool by_teams_ = false;
  std::map<int, std::size_t> bins_;  // By the array that they add to: the place in `text_.totals`.
  std::map<std::tuple<int, std::int32_t, std::int32_t>, coefficient_source> coefficients_;
  std::map<std::pair<int, std::int32_t>, std::string> rows_;
};

}  // namespace

kernel_text write_gpu_kernel(const plan& whole, const stage& sweep, kernel_shape shape) {
  return gpu_writer(whole, sweep, shape).write();
}

}  // namespace stan_math_like::detail
