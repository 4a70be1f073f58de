#include "stan_math_like/plan/request.hpp"

#include <algorithm>
#include <bit>

namespace stan_math_like::detail {
namespace {

// The low bits of a reference say what it refers to.
constexpr std::uint32_t refers_to_input = 0;
constexpr std::uint32_t refers_to_number = 1;
constexpr std::uint32_t refers_to_operation = 2;
constexpr std::uint32_t refers_to_nothing = 3;

std::uint32_t reference(std::size_t position, std::uint32_t what) {
  return static_cast<std::uint32_t>(position) << 2 | what;
}

/// No product waits for another, which a running hash's would.
std::uint64_t hashed(std::span<const std::uint64_t> words, std::uint64_t hash) {
  for (const std::uint64_t word : words) hash = std::rotl(hash, 23) + word * 0x9e3779b97f4a7c15;
  return hash;
}

}  // namespace

inline void signature::write(std::uint64_t high, std::uint32_t low) {
  if (used_ == words_.size()) words_.resize(2 * used_ + 64);
  words_[used_++] = std::rotl(high, 32) ^ low;
}

int signature::position_of(const node* leaf) const {
  // A stored node may be shared with other threads, so it is searched for and never marked.
  if (leaf->kind == node_kind::stored)
    return static_cast<int>(std::find(inputs_.begin(), inputs_.end(), leaf) - inputs_.begin());
  const auto same = [&](const node* other) {
    return other == leaf || (leaf->first_id != 0 && other->first_id == leaf->first_id);
  };
  return static_cast<int>(std::find_if(numbers_.begin(), numbers_.end(), same) - numbers_.begin());
}

// Writes the node's record in pre-order, or a reference to it if it has been written, and so the key can be parsed.
void signature::visit(node* n) {
  const bool is_input = n->kind == node_kind::stored;
  const bool is_leaf = is_input || n->kind == node_kind::number;
  std::vector<node*>& seen = is_input ? inputs_ : is_leaf ? numbers_ : operations_;
  const std::size_t position = is_leaf ? position_of(n) : n->position;
  if (position < seen.size() && (is_leaf || seen[position] == n)) {
    write(0, reference(position, is_input ? refers_to_input : is_leaf ? refers_to_number : refers_to_operation));
    return;
  }
  if (!is_leaf) n->position = static_cast<std::uint32_t>(seen.size());
  seen.push_back(n);

  const std::uint32_t flags = 1U << 31 | static_cast<std::uint32_t>(n->kind) << 2 | n->scalar << 1 | n->differentiable;
  write(flags, static_cast<std::uint32_t>(n->variant) << 16 | n->arity);
  if (!n->scalar) write(std::min(n->rows, 2U), n->rows == 1 ? std::min(n->cols, 2U) : n->cols);
  switch (n->kind) {
    case node_kind::stored:
      has_data_ |= n->data_id != 0;
      write(n->data_id, 0);
      break;
    case node_kind::literal: write(std::bit_cast<std::uint64_t>(n->number), 0); break;
    case node_kind::apply: write(reinterpret_cast<std::uintptr_t>(n->row), 0); break;
    case node_kind::dense:
      dense_nodes_.push_back(n);
      write(reinterpret_cast<std::uintptr_t>(n->rule), 0);
      break;
    case node_kind::view: write(0, n->rows == 1 ? n->view.col_step : n->view.row_step); break;
    default: break;
  }
  for (node* operand : std::span(n->operands, n->arity)) visit(operand);
}

void signature::for_each_size(auto take) const {
  for (const std::vector<node*>* list : {&inputs_, &operations_}) {
    for (const node* n : *list) {
      if (!n->scalar) take(n, n->rows == 1 ? n->cols : n->rows);
      if (n->kind != node_kind::view) continue;
      take(n, n->view.offset);
      if (n->rows != 1 && n->cols != 1) take(n, n->view.col_step);
    }
  }
}

std::map<const node*, std::size_t> signature::places_of_sizes() const {
  std::map<const node*, std::size_t> places;
  std::size_t next = 0;
  for_each_size([&](const node* n, std::uint32_t /*size*/) { places.emplace(n, next++); });
  return places;
}

void signature::read(const request& asked) {
  used_ = 0;
  has_data_ = false;
  has_gradient_ = asked.tangents != tangent_kind::none;
  inputs_.clear();
  numbers_.clear();
  operations_.clear();
  dense_nodes_.clear();
  write(8 * asked.terms.size() + 2 * static_cast<std::size_t>(asked.tangents) + (asked.wants_gradient ? 1 : 0),
        static_cast<std::uint32_t>(asked.outputs.size()));
  for (const array& term : asked.terms) {
    has_gradient_ |= term.is_differentiable() && asked.wants_gradient;
    visit(term.get());
  }
  for (const array& output : asked.outputs) visit(output.get());
  for (const check_request& check : asked.checks) {
    visit(check.subject.get());
    if (check.mask) {
      visit(check.mask.get());
      write(0, check.mask.size() == check.subject.size() ? 1 : 0);
    } else {
      write(0, refers_to_nothing);
    }
  }
  structure_size_ = used_;
  for_each_size([&](const node* /*of*/, std::uint32_t size) { write(0, size); });
  structure_hash_ = hashed(structure(), 0);
  hash_ = hashed(sizes(), structure_hash_);
}

}  // namespace stan_math_like::detail
