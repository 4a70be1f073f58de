// One pass over the steps. The processor's registers are a cache of the code's own, and the one that gives way is the
// one whose next use is furthest off. Xbyak encodes the instructions. Start at `x86_code::write`.
#include "stan_math_like/host/machine_code.hpp"

#ifdef __x86_64__
#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "stan_math_like/expr/scalar_ops.hpp"
#include "stan_math_like/host/each.hpp"

namespace stan_math_like::detail {

void append_moved(std::vector<flat_step>& steps, std::span<const flat_step> body, std::uint32_t first_register,
                  std::uint32_t staying) {
  const auto start = static_cast<std::int32_t>(steps.size());
  const auto move = [&](std::uint32_t& reg) { reg += reg < staying ? 0 : first_register - staying; };
  for (flat_step step : body) {
    move(step.result);
    std::ranges::for_each(step.operands, move);
    if (step.code != op::each) step.offset += start;
    steps.push_back(step);
  }
}

#ifdef __x86_64__

namespace {

constexpr std::uint32_t never = ~std::uint32_t{0};

/// For a step's operands and then its result: the next step that reads that value.
using next_reads = std::array<std::uint32_t, 4>;

/// `pending` has `never` for each register, before and after.
std::vector<next_reads> find_next_reads(const std::vector<flat_step>& steps, std::vector<std::uint32_t>& pending) {
  std::vector<next_reads> reads(steps.size());
  for (auto at = static_cast<std::uint32_t>(steps.size()); at-- > 0;) {
    const flat_step& step = steps[at];
    if (has_result(step.code)) reads[at][3] = std::exchange(pending[step.result], never);
    const int count = operand_count(step);
    for (int k = 0; k < count; ++k) reads[at][k] = pending[step.operands[k]];
    for (int k = 0; k < count; ++k) pending[step.operands[k]] = at;
  }
  for (const flat_step& step : steps) {
    for (const std::uint32_t reg : step.operands) pending[reg] = never;
  }
  return reads;
}

class x86_code final : public machine_code, private Xbyak::CodeGenerator {
 public:
  x86_code(std::span<const std::vector<flat_step>> lists, std::uint32_t first_kept, bool is_wide)
      : CodeGenerator(most_bytes(lists), Xbyak::DontSetProtectRWE), first_kept_(first_kept), is_wide_(is_wide) {
    for (const std::uint64_t bits : {std::bit_cast<std::uint64_t>(1.0), sign_bit, ~sign_bit, std::uint64_t{0}}) {
      for (int lane = 0; lane < wide; ++lane) dq(bits);
    }
    failure_ = getCurr();
    leave_with(0);
    std::uint32_t registers = 0;
    for (const std::vector<flat_step>& steps : lists) {
      for (const flat_step& step : steps)
        registers = std::max({registers, step.result, step.operands[0], step.operands[1], step.operands[2]});
    }
    std::vector<std::uint32_t> pending(registers + 1, never);
    for (const std::vector<flat_step>& steps : lists) write(steps, find_next_reads(steps, pending));
    setProtectModeRE();
  }

 private:
  using Xmm = Xbyak::Xmm;
  static constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
  enum literal : std::uint8_t { one, sign, all_but_sign, zero };
  enum predicate : std::uint8_t { is_equal = 0, is_less = 1, is_at_most = 2, is_unequal = 4, is_not_at_least = 9 };
  /// The last of the sixteen is scratch.
  static constexpr int cached = 15;

  struct line {
    std::uint32_t reg = never;
    std::uint32_t next_read = never;
    bool is_dirty = false;
    bool is_in_use = false;  // By the step being written.
  };

  /// Only the pages that get written take memory.
  static std::size_t most_bytes(std::span<const std::vector<flat_step>> lists) {
    std::size_t bytes = 4096;
    for (const std::vector<flat_step>& steps : lists) bytes += 64 + 128 * steps.size();
    return bytes;
  }

  void leave_with(int result) {
    if (is_wide_) vzeroupper();
    mov(eax, result);
    pop(rbx);
    ret();
  }

  Xbyak::Address home(std::uint32_t reg) const {
    return ptr[rbx + std::size_t{reg} * sizeof(double) * (is_wide_ ? wide : 1)];
  }
  Xmm vector(int i) const { return {is_wide_ ? Xbyak::Operand::YMM : Xbyak::Operand::XMM, i}; }
  void load(const Xmm& to, std::uint32_t reg) { is_wide_ ? vmovupd(to, home(reg)) : vmovsd(to, home(reg)); }
  void store(std::uint32_t reg, const Xmm& from) { is_wide_ ? vmovupd(home(reg), from) : vmovsd(home(reg), from); }
  void test_lanes(const Xmm& out, const Xmm& a, const Xbyak::Operand& b, predicate test) {
    is_wide_ ? vcmppd(out, a, b, test) : vcmpsd(out, a, b, test);
  }
  Xbyak::Address constant(literal which) const { return ptr[rip + (getCode() + sizeof(double[wide]) * which)]; }

  int line_of(std::uint32_t reg) const {
    for (int i = 0; i < cached; ++i) {
      if (lines_[i].reg == reg) return i;
    }
    return -1;
  }

  void evict(int i) {
    if (lines_[i].is_dirty && lines_[i].next_read != never) store(lines_[i].reg, vector(i));
    lines_[i] = {};
  }

  void evict_all() {
    for (int i = 0; i < cached; ++i) evict(i);
  }

  int free_line() {
    int best = -1;
    for (int i = 0; i < cached; ++i) {
      if (!lines_[i].is_in_use && (best < 0 || lines_[i].next_read > lines_[best].next_read)) best = i;
    }
    evict(best);
    lines_[best].is_in_use = true;
    return best;
  }

  /// Operand k, in a register of the processor.
  Xmm loaded(int k) {
    int i = line_of(step_->operands[k]);
    if (i < 0) {
      i = free_line();
      lines_[i].reg = step_->operands[k];
      lines_[i].next_read = (*reads_)[k];
      load(vector(i), lines_[i].reg);
    }
    return vector(i);
  }

  /// Calls `emit` with operand k where it is. One that will soon be read again is loaded.
  void with_operand(int k, const auto& emit) {
    constexpr std::uint32_t soon = 12;
    if (line_of(step_->operands[k]) >= 0 || (*reads_)[k] - at_ < soon) return emit(loaded(k));
    emit(home(step_->operands[k]));
  }

  /// Where the result goes. It may be an operand's register, so call it when all of them are loaded.
  Xmm result() {
    for (line& each : lines_) each.is_in_use = each.is_in_use && each.next_read != never;
    if (const int stale = line_of(step_->result); stale >= 0) lines_[stale] = {};
    return claim(free_line());
  }

  Xmm claim(int i) {
    lines_[i] = {step_->result, (*reads_)[3], true, true};
    return vector(written_ = i);
  }

  void binary(bool commutes, const auto& emit) {
    const int first = commutes && line_of(step_->operands[0]) < 0 ? 1 : 0;
    const Xmm a = loaded(first);
    with_operand(1 - first, [&](const Xbyak::Operand& b) { emit(result(), a, b); });
  }

  void unary(const auto& emit) {
    const Xmm a = loaded(0);
    emit(result(), a);
  }

  void compare(predicate test) {
    binary(false, [&](const Xmm& out, const Xmm& a, const Xbyak::Operand& b) {
      test_lanes(out, a, b, test);
      vandpd(out, out, constant(one));
    });
  }

  Xbyak::Address element_at(int k) {
    vcvttsd2si(rax, loaded(k));
    mov(rcx, home(step_->array));
    return qword[rcx + rax * sizeof(double)];
  }

  void multiply_add() {
    const int first = line_of(step_->operands[0]) < 0 ? 1 : 0;
    const Xmm a = loaded(first), c = loaded(2);
    with_operand(1 - first, [&](const Xbyak::Operand& b) {
      int total = c.getIdx();
      if (lines_[total].next_read != never) vmovapd(vector(total = free_line()), c);
      if (const int stale = line_of(step_->result); stale >= 0) lines_[stale] = {};
      is_wide_ ? vfmadd231pd(claim(total), a, b) : vfmadd231sd(claim(total), a, b);
    });
  }

  void call_out(const void* function) {
    if (is_wide_) vzeroupper();
    mov(rax, reinterpret_cast<std::uintptr_t>(function));
    call(rax);
  }

  static void compute_lanes(double* out, const double* a, const double* b, const double* c, op code,
                            const library_function* function) {
    for (int i = 0; i < wide; ++i) out[i] = compute(code, a[i], b[i], c[i], function);
  }

  void call_for_each_lane() {
    lea(rdi, home(step_->result));
    lea(rsi, home(step_->operands[0]));
    lea(rdx, home(step_->operands[1]));
    lea(rcx, home(step_->operands[2]));
    mov(r8d, static_cast<int>(step_->code));
    mov(r9, reinterpret_cast<std::uintptr_t>(step_->function));
    call_out(reinterpret_cast<const void*>(compute_lanes));
  }

  void call_with_operands(const void* function) {
    // All but the first go through memory, since the cache may hold them in any order.
    const int count = operand_count(*step_);
    std::array<int, 3> sources{};
    for (int k = 0; k < count; ++k) sources[k] = line_of(step_->operands[k]);
    for (int k = is_wide_ ? 0 : 1; k < count; ++k) {
      if (sources[k] >= 0 && lines_[sources[k]].is_dirty) store(step_->operands[k], vector(sources[k]));
    }
    evict_all();
    if (is_wide_) return call_for_each_lane();
    sources[0] >= 0 ? vmovapd(xmm0, vector(sources[0])) : vmovsd(xmm0, home(step_->operands[0]));
    for (int k = 1; k < count; ++k) vmovsd(vector(k), home(step_->operands[k]));
    call_out(function);
    claim(0);
  }

  template <typename Function>
  void call_with_operands(Function* function) {
    call_with_operands(reinterpret_cast<const void*>(function));
  }

  void write_step(const flat_step& step, std::map<std::int32_t, Xbyak::Label>& labels) {
    using operand = const Xbyak::Operand&;
    using reg = const Xmm&;
    switch (step.code) {
      case op::add:
        return binary(true, [&](reg out, reg a, operand b) { is_wide_ ? vaddpd(out, a, b) : vaddsd(out, a, b); });
      case op::subtract:
        return binary(false, [&](reg out, reg a, operand b) { is_wide_ ? vsubpd(out, a, b) : vsubsd(out, a, b); });
      case op::multiply:
        return binary(true, [&](reg out, reg a, operand b) { is_wide_ ? vmulpd(out, a, b) : vmulsd(out, a, b); });
      case op::divide:
        return binary(false, [&](reg out, reg a, operand b) { is_wide_ ? vdivpd(out, a, b) : vdivsd(out, a, b); });
      case op::minimum:
        return binary(false, [&](reg out, reg a, operand b) { is_wide_ ? vminpd(out, a, b) : vminsd(out, a, b); });
      case op::maximum:
        return binary(false, [&](reg out, reg a, operand b) { is_wide_ ? vmaxpd(out, a, b) : vmaxsd(out, a, b); });
      case op::multiply_add: return multiply_add();
      case op::negate: return unary([&](reg out, reg a) { vxorpd(out, a, constant(sign)); });
      case op::fabs: return unary([&](reg out, reg a) { vandpd(out, a, constant(all_but_sign)); });
      case op::floor: return unary([&](reg out, reg a) { is_wide_ ? vroundpd(out, a, 9) : vroundsd(out, a, a, 9); });
      case op::sqrt: return unary([&](reg out, reg a) { is_wide_ ? vsqrtpd(out, a) : vsqrtsd(out, a, a); });
      case op::copy:
        if (step.result < first_kept_ || line_of(step.result) >= 0)
          return unary([&](reg out, reg a) { vmovapd(out, a); });
        return store(step.result, loaded(0));
      case op::less: return compare(is_less);
      case op::less_equal: return compare(is_at_most);
      case op::equal: return compare(is_equal);
      case op::not_equal: return compare(is_unequal);
      case op::both:
      case op::either: {
        const Xmm a = loaded(0), b = loaded(1), out = result();
        test_lanes(vector(cached), a, constant(zero), is_unequal);
        test_lanes(out, b, constant(zero), is_unequal);
        step.code == op::both ? vandpd(out, out, vector(cached)) : vorpd(out, out, vector(cached));
        return vandpd(out, out, constant(one));
      }
      case op::select: {
        test_lanes(vector(cached), loaded(0), constant(zero), is_unequal);
        const Xmm a = loaded(1), b = loaded(2);
        return vblendvpd(result(), b, a, vector(cached));
      }
      case op::exp: return call_with_operands<double(double)>(std::exp);
      case op::log: return call_with_operands<double(double)>(std::log);
      case op::log1p: return call_with_operands<double(double)>(std::log1p);
      case op::random: return call_with_operands(philox_uniform);
      case op::library:
        return step.function->unary != nullptr ? call_with_operands(step.function->unary)
                                               : call_with_operands(step.function->binary);
      case op::each:
        evict_all();
        lea(rdi, home(step.result));
        mov(esi, step.width * (is_wide_ ? wide : 1));
        return call_out(reinterpret_cast<const void*>(routine_for_each(static_cast<op>(step.offset))));
      case op::require: {
        const Xmm b = loaded(1);
        with_operand(0, [&](operand a) { is_wide_ ? vcmppd(vector(cached), b, a, is_not_at_least) : vucomisd(b, a); });
        if (!is_wide_) return jb(failure_);  // Taken for NaN too.
        vtestpd(vector(cached), vector(cached));
        return jnz(failure_);
      }
      case op::gather: {
        const Xbyak::Address element = element_at(0);
        return vmovsd(result(), element);
      }
      case op::scatter: {
        const Xmm x = loaded(0);
        return vmovsd(element_at(1), x);
      }
      case op::leave_unless:
        test_lanes(vector(cached), loaded(0), constant(zero), is_unequal);
        vmovmskpd(eax, vector(cached));
        evict_all();
        test(eax, is_wide_ ? 15 : 1);
        return jz(labels[step.offset], T_NEAR);
      case op::jump: evict_all(); return jmp(labels[step.offset], T_NEAR);
      default: throw std::logic_error("machine code has no such step");
    }
  }

  void write(const std::vector<flat_step>& steps, const std::vector<next_reads>& reads) {
    std::map<std::int32_t, Xbyak::Label> labels;
    for (const flat_step& step : steps) {
      if (step.code == op::jump || step.code == op::leave_unless) labels.try_emplace(step.offset);
    }
    align(16);
    routines.push_back(getCurr<routine>());
    push(rbx);
    mov(rbx, rdi);
    lines_ = {};
    auto next_label = labels.begin();
    for (at_ = 0;; ++at_) {
      if (next_label != labels.end() && next_label->first == static_cast<std::int32_t>(at_)) {
        evict_all();
        L(next_label++->second);
      }
      if (at_ == steps.size()) break;
      step_ = &steps[at_];
      reads_ = &reads[at_];
      for (int k = operand_count(*step_); k-- > 0;) {
        const int i = line_of(step_->operands[k]);
        if (i >= 0) lines_[i] = {lines_[i].reg, (*reads_)[k], lines_[i].is_dirty, true};
      }
      written_ = -1;
      write_step(*step_, labels);
      if (written_ >= 0 && step_->result >= first_kept_) {
        store(step_->result, vector(written_));
        lines_[written_].is_dirty = false;
      }
      for (line& each : lines_) {
        each.is_in_use = false;
        if (each.next_read == never) each = {};
      }
    }
    leave_with(1);
  }

  std::uint32_t first_kept_;
  bool is_wide_;
  const void* failure_;
  std::array<line, cached> lines_{};
  // The step being written.
  std::uint32_t at_ = 0;
  const flat_step* step_ = nullptr;
  const next_reads* reads_ = nullptr;
  int written_ = -1;
};

}  // namespace

std::unique_ptr<machine_code> machine_code::compile(std::span<const std::vector<flat_step>> lists,
                                                    std::uint32_t first_kept, bool is_wide) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return nullptr;
  try {
    return std::make_unique<x86_code>(lists, first_kept, is_wide);
  } catch (const Xbyak::Error& error) {
    if (error == Xbyak::ERR_CANT_PROTECT || error == Xbyak::ERR_CANT_ALLOC) return nullptr;
    throw;
  }
}

#else

std::unique_ptr<machine_code> machine_code::compile(std::span<const std::vector<flat_step>> /*lists*/,
                                                    std::uint32_t /*first_kept*/, bool /*is_wide*/) {
  return nullptr;
}

#endif

}  // namespace stan_math_like::detail
