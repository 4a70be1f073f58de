// A variable that a lifted loop writes at places which the compiler could not tell apart, such as `x[(n - 1) * T + t]`,
// `y[order[n]]` or both halves of a symmetric matrix.
//
// The places are data, so each access is entered in a table of who has touched each element, and the loop is given up
// at the first element that two iterations share. A recording does that once. The result is one gather from what was
// written.
#include <algorithm>
#include <limits>

#include "stan_math_like/lanes/lane_state.hpp"

namespace stan_math_like::detail::lang::lanes {
namespace {

constexpr cannot_lift shares_an_element{"two of its iterations share an element that one of them writes"};
/// Inside a scalar loop, a table and a gather over a much longer variable would cost more than the loop itself.
constexpr std::size_t most_elements_for_each_repeated = 16;

/// An iteration of the lifted loop, and of a flat loop in it.
struct visitor {
  static constexpr std::uint32_t nobody = 0, several = std::numeric_limits<std::uint32_t>::max();

  /// Both count from 1, the second through all flat loops.
  std::uint32_t outer = nobody, inner = nobody;
};

/// The iterations that are running now.
class visitors {
 public:
  visitors() : owners_(state().outer != nullptr ? values(state().owners) : nullptr) {
    if (owners_ != nullptr) first_inner_ = static_cast<std::uint32_t>(state().outer->flat_iterations) + 1;
  }

  visitor operator[](std::size_t i) const {
    const auto own = static_cast<std::uint32_t>(i);
    if (owners_ == nullptr) return {own + 1, visitor::nobody};
    return {static_cast<std::uint32_t>(owners_[i]) + 1, first_inner_ + own};
  }

  /// Whether the lifted loop may have run the two in another order than the scalar one would.
  bool may_race(visitor earlier, visitor now) const {
    if (earlier.outer == visitor::nobody) return false;
    return earlier.outer != now.outer ||
           (owners_ != nullptr && earlier.inner >= first_inner_ && earlier.inner != now.inner);
  }

  visitor joined(visitor earlier, visitor now) const {
    if (!may_race(earlier, now)) return now;
    return {earlier.outer == now.outer ? now.outer : visitor::several, visitor::several};
  }

 private:
  const double* owners_;
  std::uint32_t first_inner_ = 0;
};

class checked_output final : public output {
 public:
  explicit checked_output(tensor& variable) : variable_(&variable), size_(variable.length()) {
    if (state().is_repeated && size_ > most_elements_for_each_repeated * state().count())
      throw cannot_lift{"it is inside a scalar loop, and writes a small part of a variable at uneven places"};
    if (size_ == 0) throw cannot_lift(empty_container);
    elements_.resize(size_);
  }

  lane get(choices indices) override {
    return each_part(positions_in(variable_->type(), indices), [&](const lane& position) {
      const visitors now;
      std::vector<source> sources(state().count(), {no_piece, 0});
      visit(position, [&](std::size_t i, std::size_t place) {
        element_record& there = elements_[place];
        if (now.may_race(there.writer, now[i])) throw cannot_lift(shares_an_element);
        there.readers = now.joined(there.readers, now[i]);
        sources[i] = source_of(place);
      });
      return lane(collected(sources, state().rows, state().cols));
    });
  }

  void set(choices indices, const lane& value) override {
    each_pair(positions_in(variable_->type(), indices), value, [&](const lane& position, const lane& part) {
      const visitors now;
      const std::uint32_t which =
          add_piece(contribution(variable_->type().kind == base::integer ? promote(part) : part));
      visit(position, [&](std::size_t i, std::size_t place) {
        element_record& there = elements_[place];
        if (now.may_race(there.writer, now[i]) || now.may_race(there.readers, now[i]))
          throw cannot_lift(shares_an_element);
        there.writer = now[i];
        there.latest = {which, static_cast<std::uint32_t>(i)};
      });
    });
  }

  void list_values(std::vector<array>& all) const override { all.insert(all.end(), pieces_.begin(), pieces_.end()); }

  void commit() override {
    if (pieces_.empty()) return;
    std::vector<source> sources(size_);
    std::vector<double> untouched;
    for (std::size_t place = 0; place < size_; ++place) {
      sources[place] = elements_[place].latest;
      if (sources[place].piece != 0) continue;
      sources[place] = {static_cast<std::uint32_t>(pieces_.size() + 1), static_cast<std::uint32_t>(untouched.size())};
      untouched.push_back(static_cast<double>(place));
    }
    if (!untouched.empty())
      pieces_.push_back(gather(variable_->elements(), as_positions(untouched, untouched.size(), 1)));
    variable_->elements() = collected(sources, variable_->elements().rows(), variable_->elements().cols());
  }

 private:
  /// Piece 0 is the variable as it was before the loop.
  struct source {
    std::uint32_t piece = 0, offset = 0;
  };
  static constexpr std::uint32_t no_piece = std::numeric_limits<std::uint32_t>::max();

  struct element_record {
    visitor writer, readers;
    source latest;
  };

  /// The two halves of a symmetric matrix share one.
  std::uint32_t add_piece(array values) {
    if (pieces_.empty() || pieces_.back().get() != values.get()) pieces_.push_back(std::move(values));
    return static_cast<std::uint32_t>(pieces_.size());
  }

  source source_of(std::size_t place) const {
    return elements_[place].latest.piece != 0 ? elements_[place].latest : source{0, static_cast<std::uint32_t>(place)};
  }

  /// Calls `touch(iteration, position)` for those that are running. An index out of range has a check of its own.
  void visit(const lane& position, const auto& touch) const {
    count_node();
    const array all = known_values(position, -1);
    if (!all) throw cannot_lift{"the places that it writes depend on parameters or on draws"};
    const double* const places = values(all);
    for (std::size_t i = 0; i < state().count(); ++i) {
      if (places[i] >= 0 && places[i] < static_cast<double>(size_)) touch(i, static_cast<std::size_t>(places[i]));
    }
  }

  const array& piece(std::size_t which) const { return which == 0 ? variable_->elements() : pieces_[which - 1]; }

  /// An element with no piece is left to chance.
  array collected(const std::vector<source>& sources, std::size_t rows, std::size_t cols) const {
    std::vector<array> used;
    std::vector<double> starts(pieces_.size() + 1, -1), positions(sources.size());
    std::size_t size = 0;
    bool is_in_order = true;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const auto [which, offset] = sources[i];
      if (which == no_piece) continue;
      if (starts[which] < 0) {
        starts[which] = static_cast<double>(size);
        size += used.emplace_back(piece(which)).size();
      }
      positions[i] = starts[which] + offset;
      is_in_order &= positions[i] == static_cast<double>(i);
    }
    if (used.empty()) return broadcast(array::literal(0), rows, cols);
    const array all = used.size() == 1 ? used[0] : concat(used, size, 1);
    return is_in_order && size == sources.size() ? reshape(all, rows, cols)
                                                 : gather(all, as_positions(positions, rows, cols));
  }

  tensor* variable_;
  std::size_t size_;
  std::vector<element_record> elements_;
  /// Each has one element for each iteration of the loop that wrote it.
  std::vector<array> pieces_;
};

}  // namespace

output& write_checked(tensor& variable) {
  return *state().outputs.emplace_back(std::make_unique<checked_output>(variable));
}

}  // namespace stan_math_like::detail::lang::lanes
