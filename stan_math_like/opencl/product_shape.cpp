// In a team, work-item 4 g + t holds, of a left factor, columns t and t + 4 of rows g and g + 8; of a right factor,
// rows t and t + 4 of column g; and of a result, columns 2 t and 2 t + 1 of rows g and g + 8.
#include "stan_math_like/opencl/product_shape.hpp"

#include <algorithm>

#include "stan_math_like/opencl/kernel_writer.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t product_group = 128;
/// In pieces of eight columns. A piece of totals takes 8 of a work-item's 255 registers, and one of coefficients 1 KB
/// of the 32 KB of local memory that OpenCL promises.
constexpr std::size_t most_pieces_of_totals = 16, most_pieces_of_coefficients = 24;
/// With fewer, the element-wise work counts for more, and the lanes of a squad that is not full would waste it.
constexpr std::int32_t least_product_columns = 24;

std::size_t pieces_of(const instruction& product) { return (product.width + 7) / 8; }

constexpr const char* large_unit = R"(#define MULTIPLY(sum, left, right) { \
  const double4 a_ = left; const double2 b_ = right; double c0 = sum.x, c1 = sum.y, c2 = sum.z, c3 = sum.w; \
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
      : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3) : "d"(a_.x), "d"(a_.y), "d"(a_.z), "d"(a_.w), "d"(b_.x), "d"(b_.y)); \
  sum = (double4)(c0, c1, c2, c3); }
)";

constexpr const char* small_unit = R"(#define QUARTER(c0, c1, a, b) asm volatile( \
  "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};" : "+d"(c0), "+d"(c1) : "d"(a), "d"(b))
#define MULTIPLY(sum, left, right) { \
  const double4 a_ = left; const double2 b_ = right; double c0 = sum.x, c1 = sum.y, c2 = sum.z, c3 = sum.w; \
  QUARTER(c0, c1, a_.x, b_.x); QUARTER(c2, c3, a_.y, b_.x); QUARTER(c0, c1, a_.z, b_.y); QUARTER(c2, c3, a_.w, b_.y); \
  sum = (double4)(c0, c1, c2, c3); }
)";

// The clobber keeps the compiler from holding all coefficients in registers from one block to the next.
constexpr const char* with_ptx = R"(#define UNROLLED _Pragma("unroll")
#define FETCH(address) asm volatile("prefetch.global.L2 [%0];" : : "l"(address))
#define REJOIN asm volatile("bar.warp.sync 0xffffffff;" : : : "memory")
#define NEAR_INVERSE(result, x) asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(result) : "d"(x))
)";

constexpr const char* emulated_unit = R"(#define UNROLLED _Pragma("unroll 1")
#define FETCH(address)
#define REJOIN
#define NEAR_INVERSE(result, x) result = 1.0f / (float)(x)
#define MULTIPLY(sum, left, right) { \
  shared[item] = left; rights[item] = right; \
  barrier(CLK_LOCAL_MEM_FENCE); \
  for (int k = 0; k < 4; ++k) { \
    const double4 a_ = shared[item - t + k]; \
    const double4 b_ = (double4)(rights[team * 32 + 8 * t + k], rights[team * 32 + 8 * t + 4 + k]); \
    sum += a_.xxyy * b_.xzxz + a_.zzww * b_.ywyw; \
  } \
  barrier(CLK_LOCAL_MEM_FENCE); }
)";

// The steps of host/simd_math.hpp. NVIDIA's routine has two paths, and the rows of a team take both.
constexpr const char* log1p_in_one_path = R"(double ordinary_log1p(double x) {
  const double sum = 1.0 + x;
  const int2 words = as_int2(sum);
  const int k = (words.y - 0x3fe6a09e) >> 20;
  const double f = fma(x - (sum - 1.0), as_double((int2)(0, k < 60 ? (1023 - k) << 20 : 0)),
                       as_double((int2)(words.x, words.y - (k << 20))) - 1.0);
  double r;
  NEAR_INVERSE(r, 2.0 + f);
  const double e = fma(-(2.0 + f), r, 1.0), s = f * fma(r, fma(e, e, e), r), z = s * s;
  double p = fma(z, 0.14616585424888623, 0.15331710618210773);
  p = fma(fma(fma(p, z, 0.18182889455674947), z, 0.22222211130259878), z, 0.2857142862600327);
  p = fma(fma(p, z, 0.39999999999899444), z, 0.666666666666667);
  return fma((double)k, 0x1.62e42feep-1, f - fma(s, fma(-z, p, f), (double)k * -0x1.a39ef35793c76p-33));
}

__attribute__((noinline)) double any_log1p(double x) { return log1p(x); }

real four_log1p(real x) {
  const real y = (real)(ordinary_log1p(x.x), ordinary_log1p(x.y), ordinary_log1p(x.z), ordinary_log1p(x.w));
  const int4 high = as_int8(1.0 + x).odd, is_edge = (high < 0x00100000) | (high >= 0x7ff00000);
  if (!any(is_edge)) return y;
  return convert_long4(is_edge) ? (real)(any_log1p(x.x), any_log1p(x.y), any_log1p(x.z), any_log1p(x.w)) : y;
}
#undef log1p
#define log1p four_log1p

)";

class product_writer : public kernel_writer {
 public:
  product_writer(const plan& whole, const stage& sweep, tensor_cores cores)
      : kernel_writer(whole, sweep, {.gpu = true, .lanes = 4, .batched = true}), cores_(cores) {
    text_.totals = sweep.totals;
    text_.partial_width = sweep.totals_width;
    text_.group_size = product_group;
  }

 private:
  std::string total_name(int sink) const {
    return concat("total", std::ranges::find(sweep_.totals, sink, &total::sink) - sweep_.totals.begin());
  }
  void for_pieces(const instruction& product) { line("UNROLLED for (int j = 0; j < ", pieces_of(product), "; ++j) {"); }

  void write_sweep() override {
    line("const int item = get_local_id(0), team = item / 32, member = item % 32, g = member / 4, t = member % 4;");
    line("const long apart = packed_apart / ", points_in_a_squad, ", upper = g * apart, lower = upper + 8 * apart;");
    line("__local double4 shared[", product_group, "];");
    if (cores_ == tensor_cores::none) line("__local double2 rights[", product_group, "];");
    stage_coefficients();
    for (const total& part : sweep_.totals) start_total(code_[part.sink], total_name(part.sink));
    line("{");
    for (const auto& [node, place] : text_.scalars)
      line("const real ", name_of(node), " = ", of_both_points("packed", concat(place), concat(place)), ';');
    line("const int blocks = (length - 1) / 32 + 1, groups = ", group_count(), ';');
    line("for (int block = ", group_number(), "; block < blocks; block += groups) {");
    line("const int i = block * 32 + team * 8 + 2 * t;");
    line("const whole rows = min(i + (whole)(0, 1, 0, 1), length - 1);");
    line("const long4 live = convert_long4(i + (whole)(0, 1, 0, 1) < length);");
    fetch_next_blocks();
    write_rows();
    line("}");
    line("}");
    line("__global double* const mine = partials + ", group_number(), " * ", text_.partial_width, ';');
    line("const long mine_apart = partials_apart / ", points_in_a_squad, ';');
    for (const total& part : sweep_.totals)
      code_[part.sink].code == op::dot_transposed ? finish_product(part) : finish_reduction(part);
  }

  /// As left factors, with zeros past the last.
  void stage_coefficients() {
    for (const int node : sweep_.nodes) {
      const instruction& dot = code_[node];
      if (dot.code != op::dot) continue;
      const std::string name = concat("by", coefficients_.size());
      coefficients_[&dot] = name;
      line("__local double2 ", name, '[', pieces_of(dot), "][2][32];");
      line("for (int j = team; j < ", 2 * pieces_of(dot), "; j += 4) {");
      line("__global const double* const from = ", name_of(dot.operands[1]), " + ", size_argument(dot.offset),
           " + 4 * j + t;");
      line(name, "[j / 2][j % 2][member] = 4 * j + t < ", dot.width, " ? (double2)(",
           is_packed(dot.operands[1]) ? "from[upper], from[lower]" : "from[0]", ") : (double2)0.0;");
      line("}");
    }
    line("barrier(CLK_LOCAL_MEM_FENCE);");
  }

  void start_total(const instruction& sink, const std::string& name) {
    if (sink.code != op::dot_transposed) return line("real ", name, " = ", literal(identity_of(sink.code)), ';');
    line("real ", name, '[', pieces_of(sink), "];");
    for_pieces(sink);
    line(name, "[j] = 0.0;");
    line("}");
  }

  void fetch_next_blocks() {
    std::vector<int> matrices;
    for (const int node : sweep_.nodes) {
      const instruction& product = code_[node];
      if (product.code != op::dot || std::ranges::count(matrices, product.operands[0]) != 0) continue;
      matrices.push_back(product.operands[0]);
      const std::size_t elements = block_rows * product.width;
      const std::size_t in_a_line = 128 / bytes_of(code_[product.operands[0]].derived->type);
      line("for (int k = item * ", in_a_line, "; k < ", elements,
           " && block + groups < blocks; k += ", product_group * in_a_line, ") FETCH(", name_of(product.operands[0]),
           " + (long)(block + groups) * ", elements, " + k);");
    }
  }

  bool is_packed(int array) const { return std::ranges::count(text_.arrays, array, &kernel_text::packed::node) != 0; }

  static std::string of_both_points(const std::string& array, const std::string& first, const std::string& second) {
    return concat("(real)(", array, "[upper + ", first, "], ", array, "[upper + ", second, "], ", array, "[lower + ",
                  first, "], ", array, "[lower + ", second, "])");
  }

  std::string gathered(int array, const std::string& positions) override {
    const std::string at = concat("at", gathers_++);
    line("const whole ", at, " = ", positions, ';');
    const bool is_own = is_packed(array);
    const auto element = [&](const char* point, char lane) {
      return concat("(double)", name_of(array), '[', is_own ? point : "", at, '.', lane, ']');
    };
    return concat("(real)(", element("upper + ", 'x'), ", ", element("upper + ", 'y'), ", ", element("lower + ", 'z'),
                  ", ", element("lower + ", 'w'), ')');
  }

  std::string loaded(int array, const std::string& from) const override {
    const std::string start = concat('(', from, ')');
    if (is_packed(array)) return of_both_points(start, "0", "1");
    return concat("(double2)((double)", start, "[0], (double)", start, "[1]).xyxy");
  }

  /// A column past the last reads the last, which is finite.
  std::string element_of(const instruction& product, const std::string& column, const char* row) const {
    return concat("(double)(", name_of(product.operands[product.code == op::dot ? 0 : 1]), " + (long)block * ",
                  block_rows * product.width, " + team * 8)[min(", column, ", ", product.width - 1, ") * 32 + ", row,
                  ']');
  }

  void write_dot(const instruction& dot, const std::string& name) override {
    const std::string& left = coefficients_.at(&dot);
    line("real ", name, " = 0.0;");
    line("REJOIN;");
    for_pieces(dot);
    line("MULTIPLY(", name, ", ((real)(", left, "[j][0][member], ", left, "[j][1][member])), ((double2)(",
         element_of(dot, "8 * j + t", "g"), ", ", element_of(dot, "8 * j + t + 4", "g"), ")));");
    line("}");
  }

  void write_sink(int node) override {
    const instruction& sink = code_[node];
    const std::string total = total_name(node), &value = name_of(sink.operands[0]);
    if (sink.code != op::dot_transposed)
      return line(total, " = live ? ", combined(sink.code, total, value), " : ", total, ';');
    line("REJOIN;");
    for_pieces(sink);
    line("MULTIPLY(", total, "[j], (live ? ", value, " : (real)0.0).xzyw, ((double2)(",
         element_of(sink, "8 * j + g", "2 * t"), ", ", element_of(sink, "8 * j + g", "2 * t + 1"), ")));");
    line("}");
  }

  void share(const std::string& value) {
    line("barrier(CLK_LOCAL_MEM_FENCE);");
    line("shared[item] = ", value, ';');
    line("barrier(CLK_LOCAL_MEM_FENCE);");
    line("__local const double* const all = (__local const double*)shared;");
  }

  /// Each work-item adds up the four teams' shares of one total of the piece.
  void finish_product(const total& part) {
    for_pieces(code_[part.sink]);
    share(total_name(part.sink) + "[j]");
    line(
        "const int point = item / 8, column = item % 8, at = point % 8 * 16 + column / 2 * 4 + point / 8 * 2 + column "
        "% 2;");
    line("if (8 * j + column < ", part.width, ") mine[point * mine_apart + ", part.offset,
         " + 8 * j + column] = (all[at] + all[at + 128]) + (all[at + 256] + all[at + 384]);");
    line("}");
  }

  void finish_reduction(const total& part) {
    const op code = code_[part.sink].code;
    line("{");
    share(total_name(part.sink));
    line("if (item < ", points_in_a_squad, ") {");
    line("double sum = ", literal(identity_of(code)), ';');
    line("for (int k = 0; k < 32; ++k) {");
    line("const double next = all[k / 8 * 128 + item % 8 * 16 + k / 2 % 4 * 4 + item / 8 * 2 + k % 2];");
    line("sum = ", combined(code, "sum", "next"), ';');
    line("}");
    line("mine[item * mine_apart + ", part.offset, "] = sum;");
    line("}");
    line("}");
  }

  tensor_cores cores_;
  std::map<const instruction*, std::string> coefficients_;
  int gathers_ = 0;
};

}  // namespace

bool suits_product_shape(const plan& whole, const stage& sweep) {
  std::size_t of_totals = 0, of_coefficients = 0;
  std::int32_t columns = 0;
  for (const int node : sweep.nodes) {
    const instruction& what = whole.code[node];
    if (what.code == op::scatter || what.code == op::store) return false;
    if (what.code == op::load && shift_of(what) >= 0) return false;
    if (what.code != op::dot && what.code != op::dot_transposed) continue;
    if (!what.blocked) return false;
    (what.code == op::dot ? of_coefficients : of_totals) += pieces_of(what);
    if (what.code == op::dot) columns += what.width;
  }
  return sweep.precision == row_precision::doubles && columns >= least_product_columns &&
         of_totals <= most_pieces_of_totals && of_coefficients <= most_pieces_of_coefficients;
}

kernel_text write_product_kernel(const plan& whole, const stage& sweep, tensor_cores cores) {
  kernel_text text = product_writer(whole, sweep, cores).write();
  const char* const multiply = cores == tensor_cores::by_16_rows ? large_unit : small_unit;
  text.source.insert(text.source.find("__kernel"), log1p_in_one_path);
  text.source.insert(0, cores == tensor_cores::none ? emulated_unit : concat(with_ptx, multiply));
  return text;
}

}  // namespace stan_math_like::detail
