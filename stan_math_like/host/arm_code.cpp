// Machine code for ARM64. AsmJit encodes the instructions. Start at `arm_writer::write_step`.
//
// A wide register is two of NEON's, and each step does one half and then the other. x19 holds the address of the
// code's registers. clang-tidy reads this file on any processor.
#if defined(__aarch64__) || defined(__clang_analyzer__)

#define ASMJIT_STATIC
#include <asmjit/arm/a64assembler.h>
#include <asmjit/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <new>
#include <stdexcept>
#include <tuple>

#include "stan_math_like/host/back_ends.hpp"
#include "stan_math_like/host/each.hpp"
#include "stan_math_like/host/register_cache.hpp"

namespace stan_math_like::detail {
namespace {

namespace a64 = asmjit::a64;

/// A jump spans more than the 128 MB that an instruction can, or the system gives no executable memory.
struct no_arm_code {};

class arm_writer final : private register_cache, private asmjit::ErrorHandler {
 public:
  arm_writer(asmjit::CodeHolder& text, std::span<const std::vector<flat_step>> lists, std::uint32_t first_kept,
             bool is_wide)
      : register_cache(lists, first_kept, is_wide ? wide_lines : scalar_lines), as_(&text), is_wide_(is_wide) {
    as_.setErrorHandler(this);
    write_failure();
  }

  /// Returns the routine's offset in the text.
  std::size_t write(const std::vector<flat_step>& steps) {
    as_.align(asmjit::AlignMode::kCode, 16);
    const std::size_t start = as_.offset();
    as_.stp(a64::x19, a64::x30, a64::ptr_pre(a64::sp, -frame_bytes()));
    for (int i = 0; i < saved_vectors(); i += 2) as_.stp(a64::d(8 + i), a64::d(9 + i), a64::ptr(a64::sp, 16 + 8 * i));
    as_.mov(a64::x19, a64::x0);
    pages_ = {};
    write_steps(steps);
    labels_.clear();
    leave_with(1);
    return start;
  }

 private:
  using vec = const a64::Vec&;
  using condition = asmjit::arm::CondCode;

  // A routine must keep v8 to v15 for its caller. Wide code saves them, and scalar code has enough without them.
  // The line after the last is scratch.
  static constexpr int wide_lines = 15, scalar_lines = 23;
  static_assert(scalar_lines <= most_lines);
  /// A load reaches this many bytes from its base.
  static constexpr std::size_t page_bytes = 32768;
  /// A conditional branch reaches 1 MB.
  static constexpr std::size_t branch_bytes = 1000000;

  void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* /*origin*/) override {
    if (error == asmjit::kErrorOutOfMemory) throw std::bad_alloc();
    if (error == asmjit::kErrorInvalidDisplacement) throw no_arm_code{};
    throw std::logic_error(message);
  }

  int saved_vectors() const { return is_wide_ ? 8 : 0; }
  int frame_bytes() const { return 16 + 8 * saved_vectors(); }
  int halves() const { return is_wide_ ? 2 : 1; }
  int scratch_line() const { return is_wide_ ? wide_lines : scalar_lines; }

  a64::Vec half(int line, int h) const {
    if (is_wide_) return a64::v(2 * line + h).d2();
    return a64::d(line < 8 ? line : line + 8);
  }
  a64::Vec scratch(int h = 0) const { return half(scratch_line(), h); }
  static a64::Vec bits(vec x) { return x.b16(); }

  void leave_with(int result) {
    as_.mov(a64::w0, result);
    for (int i = 0; i < saved_vectors(); i += 2) as_.ldp(a64::d(8 + i), a64::d(9 + i), a64::ptr(a64::sp, 16 + 8 * i));
    as_.ldp(a64::x19, a64::x30, a64::ptr_post(a64::sp, frame_bytes()));
    as_.ret(a64::x30);
  }

  void write_failure() {
    as_.bind(failure_ = as_.newLabel());
    failure_at_ = as_.offset();
    leave_with(0);
  }

  /// Writes another copy if the last is out of reach.
  asmjit::Label near_failure() {
    if (as_.offset() - failure_at_ > branch_bytes) {
      const asmjit::Label past = as_.newLabel();
      as_.b(past);
      write_failure();
      as_.bind(past);
    }
    return failure_;
  }

  asmjit::Label label(std::int32_t at) {
    const auto [entry, is_new] = labels_.try_emplace(at);
    if (is_new) entry->second = as_.newLabel();
    return entry->second;
  }

  void place_label(std::int32_t at) override {
    as_.bind(label(at));
    pages_ = {};
  }

  std::size_t offset_of(std::uint32_t reg) const {
    return std::size_t{reg} * sizeof(double) * (is_wide_ ? machine_code::wide : 1);
  }

  /// Leaves the flags as they are.
  void put_address(const a64::Gp& to, std::size_t offset) {
    if (offset < 4096 || (offset % 4096 == 0 && offset < (std::size_t{1} << 24))) {
      as_.add(to, a64::x19, offset);
    } else {
      as_.mov(to, offset);
      as_.add(to, a64::x19, to);
    }
  }

  /// The first page lies at x19, and x9 to x15 hold the addresses of the last few others that were used.
  a64::Mem home(std::uint32_t reg) {
    const std::size_t page = offset_of(reg) / page_bytes;
    const auto within = static_cast<std::int32_t>(offset_of(reg) % page_bytes);
    if (page == 0) return a64::ptr(a64::x19, within);
    auto slot = static_cast<std::uint32_t>(std::ranges::find(pages_, page) - pages_.begin());
    if (slot == pages_.size()) {
      slot = pages_taken_++ % pages_.size();
      pages_[slot] = page;
      put_address(a64::x(9 + slot), page * page_bytes);
    }
    return a64::ptr(a64::x(9 + slot), within);
  }

  void transfer(int line, std::uint32_t reg, asmjit::InstId single, asmjit::InstId pair) {
    const a64::Mem place = home(reg);
    if (!is_wide_) {
      as_.emit(single, half(line, 0), place);
    } else if (place.offset() < 1024) {
      as_.emit(pair, a64::v(2 * line), a64::v(2 * line + 1), place);
    } else {
      as_.emit(single, a64::v(2 * line), place);
      as_.emit(single, a64::v(2 * line + 1), place.cloneAdjusted(16));
    }
  }
  void load(int line, std::uint32_t reg) override { transfer(line, reg, a64::Inst::kIdLdr_v, a64::Inst::kIdLdp_v); }
  void store(std::uint32_t reg, int line) override { transfer(line, reg, a64::Inst::kIdStr_v, a64::Inst::kIdStp_v); }

  void move(vec to, vec from) {
    if (to.id() != from.id()) as_.mov(bits(to), bits(from));
  }

  /// Calls `emit` for each half, with the result and the first operands. The result may be one of those.
  template <int Operands>
  void by_halves(const auto& emit) {
    std::array<int, Operands> lines{};
    for (int k = 0; k < Operands; ++k) lines[k] = operand_line(k);
    const int out = result_line();
    for (int h = 0; h < halves(); ++h) std::apply([&](auto... line) { emit(half(out, h), half(line, h)...); }, lines);
  }

  template <int Operands>
  void plainly(asmjit::InstId instruction) {
    by_halves<Operands>([&](const auto&... x) { as_.emit(instruction, x...); });
  }

  void multiply_add() {
    if (!is_wide_) return plainly<3>(a64::Inst::kIdFmadd_v);
    const int a = operand_line(0), b = operand_line(1), c = operand_line(2), total = total_line(c);
    for (int h = 0; h < 2; ++h) {
      move(half(total, h), half(c, h));
      as_.fmla(half(total, h), half(a, h), half(b, h));
    }
  }

  /// `yes` where the scratch register is all ones, and else `no`.
  void blend(vec out, vec yes, vec no) {
    if (out.id() == yes.id()) {
      as_.bif(bits(out), bits(no), bits(scratch()));
    } else {
      move(out, no);
      as_.bit(bits(out), bits(yes), bits(scratch()));
    }
  }

  /// The processor's own minimum and maximum treat NaN and the two zeros in other ways than `compute` does.
  void extreme(bool is_least) {
    by_halves<2>([&](vec out, vec a, vec b) {
      as_.fcmgt(scratch(), is_least ? b : a, is_least ? a : b);
      blend(out, a, b);
    });
  }

  void select() {
    by_halves<3>([&](vec out, vec test, vec a, vec b) {
      as_.fcmeq(scratch(), test, 0);
      blend(out, b, a);
    });
  }

  /// Turns a mask into 1 and 0.
  void to_truth(vec mask, bool holds_where_set) {
    as_.fmov(scratch(), 1.0);
    as_.emit(holds_where_set ? a64::Inst::kIdAnd_v : a64::Inst::kIdBic_v, bits(mask), bits(scratch()), bits(mask));
  }

  /// `instruction` tests the second operand against the first.
  void compare(asmjit::InstId instruction, bool holds_where_set = true) {
    by_halves<2>([&](vec out, vec a, vec b) {
      as_.emit(instruction, out, b, a);
      to_truth(out, holds_where_set);
    });
  }

  /// False where `instruction` of the two operands' tests for zero is true.
  void combine(asmjit::InstId instruction) {
    by_halves<2>([&](vec out, vec a, vec b) {
      as_.fcmeq(scratch(), a, 0);
      as_.fcmeq(out, b, 0);
      as_.emit(instruction, bits(out), bits(out), bits(scratch()));
      to_truth(out, false);
    });
  }

  /// Makes w0 zero unless every lane of the scratch line is set.
  void test_every_lane() {
    if (is_wide_) {
      as_.and_(bits(scratch()), bits(scratch()), bits(scratch(1)));
      as_.uminv(scratch().s(), scratch().s4());
    }
    as_.fmov(a64::w0, scratch().s());
  }

  void require() {
    const int a = operand_line(0), b = operand_line(1);
    if (is_wide_) {
      for (int h = 0; h < 2; ++h) as_.fcmge(scratch(h), half(b, h), half(a, h));
      test_every_lane();
      as_.cbz(a64::w0, near_failure());
    } else {
      as_.fcmp(half(a, 0), half(b, 0));
      as_.b(condition::kHI, near_failure());  // Taken for NaN too.
    }
  }

  void leave_unless(std::int32_t target) {
    const int test = operand_line(0);
    for (int h = 0; h < halves(); ++h) as_.fcmeq(scratch(h), half(test, h), 0);
    test_every_lane();
    evict_all();
    const asmjit::Label stay = as_.newLabel();
    as_.cbz(a64::w0, stay);
    as_.b(label(target));
    as_.bind(stay);
  }

  a64::Mem element_at(int k) {
    as_.fcvtzs(a64::x0, half(operand_line(k), 0));
    as_.ldr(a64::x1, home(current().array));
    return a64::ptr(a64::x1, a64::x0, a64::lsl(3));
  }

  void call_out(const void* function) {
    as_.mov(a64::x16, reinterpret_cast<std::uintptr_t>(function));
    as_.blr(a64::x16);
    pages_ = {};
  }

  void call_for_each_lane(const flat_step& step) {
    evict_for_call(0);
    put_address(a64::x0, offset_of(step.result));
    for (int k = 0; k < 3; ++k) put_address(a64::x(1 + k), offset_of(step.operands[k]));
    as_.mov(a64::w4, static_cast<int>(step.code));
    as_.mov(a64::x5, reinterpret_cast<std::uintptr_t>(step.function));
    call_out(reinterpret_cast<const void*>(compute_wide));
  }

  void call_with_operands(const flat_step& step) {
    // All but the first go through memory, since the cache may hold them in any order.
    const int first = evict_for_call(1);
    first >= 0 ? move(half(0, 0), half(first, 0)) : load(0, step.operands[0]);
    for (int k = 1; k < operand_count(step); ++k) load(k, step.operands[k]);
    call_out(function_of_step(step));
    claim(0);
  }

  void write_step(const flat_step& step) override {
    using id = a64::Inst;
    switch (step.code) {
      case op::add: return plainly<2>(id::kIdFadd_v);
      case op::subtract: return plainly<2>(id::kIdFsub_v);
      case op::multiply: return plainly<2>(id::kIdFmul_v);
      case op::divide: return plainly<2>(id::kIdFdiv_v);
      case op::minimum: return extreme(true);
      case op::maximum: return extreme(false);
      case op::multiply_add: return multiply_add();
      case op::negate: return plainly<1>(id::kIdFneg_v);
      case op::fabs: return plainly<1>(id::kIdFabs_v);
      case op::floor: return plainly<1>(id::kIdFrintm_v);
      case op::sqrt: return plainly<1>(id::kIdFsqrt_v);
      case op::copy:
        if (result_needs_no_line()) return store(step.result, operand_line(0));
        return by_halves<1>([&](vec out, vec a) { move(out, a); });
      case op::less: return compare(id::kIdFcmgt_v);
      case op::less_equal: return compare(id::kIdFcmge_v);
      case op::equal: return compare(id::kIdFcmeq_v);
      case op::not_equal: return compare(id::kIdFcmeq_v, false);
      case op::both: return combine(id::kIdOrr_v);
      case op::either: return combine(id::kIdAnd_v);
      case op::select: return select();
      case op::exp:
      case op::log:
      case op::log1p:
      case op::random:
      case op::library: return is_wide_ ? call_for_each_lane(step) : call_with_operands(step);
      case op::each:
        evict_all();
        put_address(a64::x0, offset_of(step.result));
        as_.mov(a64::x1, step.width * (is_wide_ ? machine_code::wide : 1));
        return call_out(reinterpret_cast<const void*>(routine_for_each(static_cast<op>(step.offset))));
      case op::require: return require();
      case op::gather: {
        const a64::Mem element = element_at(0);
        as_.ldr(half(result_line(), 0), element);
        return;
      }
      case op::scatter: {
        const a64::Vec x = half(operand_line(0), 0);
        as_.str(x, element_at(1));
        return;
      }
      case op::leave_unless: return leave_unless(step.offset);
      case op::jump:
        evict_all();
        as_.b(label(step.offset));
        return;
      default: throw std::logic_error("machine code has no such step");
    }
  }

  a64::Assembler as_;
  bool is_wide_;
  asmjit::Label failure_;
  std::size_t failure_at_ = 0;
  std::map<std::int32_t, asmjit::Label> labels_;
  std::array<std::size_t, 7> pages_{};  // 0 for none.
  std::size_t pages_taken_ = 0;
};

/// Its memory is never writable and executable at once.
class arm_code final : public machine_code {
 public:
  arm_code(const asmjit::CodeBuffer& text, std::span<const std::size_t> starts) : memory_(nullptr, {text.size()}) {
    namespace pages = asmjit::VirtMem;
    void* start = nullptr;
    if (pages::alloc(&start, text.size(), pages::MemoryFlags::kAccessRW) != asmjit::kErrorOk) throw no_arm_code{};
    memory_.reset(static_cast<std::uint8_t*>(start));
    std::copy_n(text.data(), text.size(), memory_.get());
    if (pages::protect(start, text.size(), pages::MemoryFlags::kAccessRX) != asmjit::kErrorOk) throw no_arm_code{};
    pages::flushInstructionCache(start, text.size());
    for (const std::size_t offset : starts) routines.push_back(reinterpret_cast<routine>(memory_.get() + offset));
  }

 private:
  struct release {
    std::size_t bytes;
    void operator()(std::uint8_t* start) const { asmjit::VirtMem::release(start, bytes); }
  };

  std::unique_ptr<std::uint8_t, release> memory_;
};

}  // namespace

std::unique_ptr<machine_code> compile_for_arm(std::span<const std::vector<flat_step>> lists, std::uint32_t first_kept,
                                              bool is_wide) {
  asmjit::CodeHolder text;
  if (text.init(asmjit::Environment(asmjit::Arch::kAArch64)) != asmjit::kErrorOk) throw std::bad_alloc();
  try {
    arm_writer writer(text, lists, first_kept, is_wide);
    std::vector<std::size_t> starts;
    for (const std::vector<flat_step>& steps : lists) starts.push_back(writer.write(steps));
    // Every branch is relative and every address a plain number, so the text needs no relocation.
    return std::make_unique<arm_code>(text.textSection()->buffer(), starts);
  } catch (const no_arm_code&) {
    return nullptr;
  }
}

}  // namespace stan_math_like::detail

#endif
