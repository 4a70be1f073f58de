// Machine code for x86-64 with AVX2 and FMA. Xbyak encodes the instructions. Start at `x86_code::write_step`.
#ifdef __x86_64__

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

#include <bit>
#include <map>
#include <stdexcept>

#include "stan_math_like/host/back_ends.hpp"
#include "stan_math_like/host/each.hpp"
#include "stan_math_like/host/register_cache.hpp"

namespace stan_math_like::detail {
namespace {

class x86_code final : public machine_code, private Xbyak::CodeGenerator, private register_cache {
 public:
  x86_code(std::span<const std::vector<flat_step>> lists, std::uint32_t first_kept, bool is_wide)
      : CodeGenerator(most_bytes(lists), Xbyak::DontSetProtectRWE),
        register_cache(lists, first_kept, cached),
        is_wide_(is_wide) {
    for (const std::uint64_t bits : {std::bit_cast<std::uint64_t>(1.0), sign_bit, ~sign_bit, std::uint64_t{0}}) {
      for (int lane = 0; lane < wide; ++lane) dq(bits);
    }
    failure_ = getCurr();
    leave_with(0);
    for (const std::vector<flat_step>& steps : lists) write(steps);
    setProtectModeRE();
  }

 private:
  using Xmm = Xbyak::Xmm;
  static constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
  enum literal : std::uint8_t { one, sign, all_but_sign, zero };
  enum predicate : std::uint8_t { is_equal = 0, is_less = 1, is_at_most = 2, is_unequal = 4, is_not_at_least = 9 };
  /// The last of the sixteen is scratch.
  static constexpr int cached = 15;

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
  void load(int line, std::uint32_t reg) override {
    is_wide_ ? vmovupd(vector(line), home(reg)) : vmovsd(vector(line), home(reg));
  }
  void store(std::uint32_t reg, int line) override {
    is_wide_ ? vmovupd(home(reg), vector(line)) : vmovsd(home(reg), vector(line));
  }
  void place_label(std::int32_t at) override { L(labels_[at]); }
  void test_lanes(const Xmm& out, const Xmm& a, const Xbyak::Operand& b, predicate test) {
    is_wide_ ? vcmppd(out, a, b, test) : vcmpsd(out, a, b, test);
  }
  Xbyak::Address constant(literal which) const { return ptr[rip + (getCode() + sizeof(double[wide]) * which)]; }

  Xmm loaded(int k) { return vector(operand_line(k)); }
  Xmm result() { return vector(result_line()); }

  /// Calls `emit` with operand k where it is. One that will soon be read again is loaded.
  void with_operand(int k, const auto& emit) {
    constexpr std::uint32_t soon = 12;
    if (is_cached(k) || is_read_within(k, soon)) return emit(loaded(k));
    emit(home(current().operands[k]));
  }

  void binary(bool commutes, const auto& emit) {
    const int first = commutes && !is_cached(0) ? 1 : 0;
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
    mov(rcx, home(current().array));
    return qword[rcx + rax * sizeof(double)];
  }

  void multiply_add() {
    const int first = !is_cached(0) ? 1 : 0;
    const Xmm a = loaded(first), c = loaded(2);
    with_operand(1 - first, [&](const Xbyak::Operand& b) {
      const Xmm total = vector(total_line(c.getIdx()));
      if (total.getIdx() != c.getIdx()) vmovapd(total, c);
      is_wide_ ? vfmadd231pd(total, a, b) : vfmadd231sd(total, a, b);
    });
  }

  void call_out(const void* function) {
    if (is_wide_) vzeroupper();
    mov(rax, reinterpret_cast<std::uintptr_t>(function));
    call(rax);
  }

  void call_for_each_lane() {
    lea(rdi, home(current().result));
    lea(rsi, home(current().operands[0]));
    lea(rdx, home(current().operands[1]));
    lea(rcx, home(current().operands[2]));
    mov(r8d, static_cast<int>(current().code));
    mov(r9, reinterpret_cast<std::uintptr_t>(current().function));
    call_out(reinterpret_cast<const void*>(compute_wide));
  }

  void call_with_operands() {
    // All but the first go through memory, since the cache may hold them in any order.
    const int first = evict_for_call(is_wide_ ? 0 : 1);
    if (is_wide_) return call_for_each_lane();
    first >= 0 ? vmovapd(xmm0, vector(first)) : load(0, current().operands[0]);
    for (int k = 1; k < operand_count(current()); ++k) load(k, current().operands[k]);
    call_out(function_of_step(current()));
    claim(0);
  }

  void write_step(const flat_step& step) override {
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
        if (result_needs_no_line()) return store(step.result, operand_line(0));
        return unary([&](reg out, reg a) { vmovapd(out, a); });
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
      case op::exp:
      case op::log:
      case op::log1p:
      case op::random:
      case op::library: return call_with_operands();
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
        return jz(labels_[step.offset], T_NEAR);
      case op::jump: evict_all(); return jmp(labels_[step.offset], T_NEAR);
      default: throw std::logic_error("machine code has no such step");
    }
  }

  void write(const std::vector<flat_step>& steps) {
    align(16);
    routines.push_back(getCurr<routine>());
    push(rbx);
    mov(rbx, rdi);
    write_steps(steps);
    labels_.clear();
    leave_with(1);
  }

  bool is_wide_;
  const void* failure_;
  std::map<std::int32_t, Xbyak::Label> labels_;
};

}  // namespace

std::unique_ptr<machine_code> compile_for_x86(std::span<const std::vector<flat_step>> lists, std::uint32_t first_kept,
                                              bool is_wide) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return nullptr;
  try {
    return std::make_unique<x86_code>(lists, first_kept, is_wide);
  } catch (const Xbyak::Error& error) {
    if (error == Xbyak::ERR_CANT_PROTECT || error == Xbyak::ERR_CANT_ALLOC) return nullptr;
    throw;
  }
}

}  // namespace stan_math_like::detail

#endif
