// Slots, scopes and locations.
#include "tools/runner/assembler.hpp"

#include <mutex>
#include <set>

#include "tools/runner/watched_code.hpp"

namespace stan_math_like::detail::runner {

const char* lasting(std::string_view text) {
  static std::mutex guard;
  static auto& texts = *new std::set<std::string, std::less<>>;
  const std::lock_guard lock(guard);
  return texts.emplace(text).first->c_str();
}

location_table::location_table(const compiler::program& form) {
  const auto note = [&](const statement& s) {
    if (numbers.try_emplace({s.at.file, s.at.line}, static_cast<int>(texts.size())).second) {
      texts.push_back(lasting(place_in_errors(form.files, s.at)));
    }
    return false;
  };
  for (const std::vector<statement>& statements : form.blocks) {
    for (const statement& s : statements) any_statement(s, note);
  }
  for (const compiler::function* f : form.called) any_statement(f->body, note);
}

value load(const frame& f, const code& stored) {
  if (stored.of == kind::integer) return f.at<int>(stored.at);
  if (stored.of == kind::real) return f.at<real>(stored.at);
  if (stored.of == kind::tensor) return f.at<tensor>(stored.at);
  value::tuple parts;
  parts.reserve(stored.parts.size());
  for (const code& part : stored.parts) parts.push_back(load(f, part));
  return parts;
}

void put(const frame& f, const code& stored, value x) {
  if (stored.of == kind::integer) f.at<int>(stored.at) = x.integer();
  if (stored.of == kind::real) f.at<real>(stored.at) = x.scalar();
  if (stored.of == kind::tensor) f.at<tensor>(stored.at) = x.take_container();
  for (std::size_t i = 0; i < stored.parts.size(); ++i) put(f, stored.parts[i], std::move(x.parts()[i]));
}

flow block::run_in_scope(frame& f) const {
  const open_scope opened(owned, f);
  return run_steps(f);
}

lang::shape shape_code::get(frame& f) const {
  int few[lang::shape::most_dims];
  std::vector<int> too_many(sizes.size() > std::size(few) ? sizes.size() : 0);
  const std::span<int> each(too_many.empty() ? few : too_many.data(), sizes.size());
  for (std::size_t d = 0; d < sizes.size(); ++d) each[d] = sizes[d].get(f);
  return {base, each};
}

assembler::assembler(const compiler::program& form, const location_table& locations) : locations_(locations) {
  for (const compiler::function* f : form.called) declare_function(*f);
  for (const compiler::function* f : form.called) define_function(*f);
  bytes_in_use_ = 0;
}

assembler::~assembler() {
  if (finished_) shared_scope_.close({{nullptr, shared_.data()}, nullptr});
}

void assembler::finish() {
  shared_scope_.open({{nullptr, shared_.data()}, nullptr});
  finished_ = true;
}

void assembler::run(const block& body, context& c) const {
  lang::placed_section section(c);
  in_new_frame({.areas = {nullptr, shared_.data()}, .c = &c, .section = &section}, bytes_in_use_,
               [&](frame& f) { body.run(f); });
}

void assembler::own(const any_node* made) { nodes_.push_back(std::unique_ptr<const any_node>(made)); }

block assembler::scoped(function_ref<void()> fill) {
  block result;
  // The location of the statement that holds the block waits for that statement's own step.
  const scoped_value inner(open_, &result);
  const scoped_value waiting(next_location_, 0);
  const scoped_value resumed(location_, 0);
  fill();
  if (current_watch() != nullptr) result.steps = watched_steps(*this, result.steps, owner_ != nullptr);
  result.owns_slots = !result.owned.empty();
  return result;
}

void assembler::locate(compiler::location at) {
  // A lifted loop never reports an error: the scalar loop runs in its place, and does.
  if (!on_lanes_) location_ = next_location_ = locations_.numbers.at({at.file, at.line});
}

slot assembler::allocate(area in, std::size_t bytes) {
  const auto size = static_cast<std::uint32_t>((bytes + 7) / 8 * 8);
  if (in == shared_area) {
    shared_.resize(shared_.size() + size);
    return {in, static_cast<std::uint32_t>(shared_.size()) - size};
  }
  bytes_in_use_ += size;
  return {in, bytes_in_use_ - size};
}

code assembler::allocate(const compiler::type& of, area in, scope* owner, int outer_dims) {
  code result{kind_of(of, outer_dims)};
  for (const compiler::type& part : of.parts) result.parts.push_back(allocate(part, in, owner, outer_dims + of.dims));
  if (result.of != kind::tuple) result.at = allocate(in, with_type(result.of, []<typename T> { return sizeof(T); }));
  if (result.of == kind::tensor && owner) owner->tensors.push_back(result.at);
  return result;
}

slot assembler::allocate_lane(scope& owner) {
  return owner.lanes.emplace_back(allocate(local_area, sizeof(lane_cell)));
}

const code& assembler::bind(const compiler::variable& v) {
  return variables_[&v] =
             is_kept_data(v) ? allocate(v.of, shared_area, &shared_scope_) : allocate(v.of, local_area, &open_->owned);
}

const code& assembler::stored(const compiler::variable& v, std::span<const int> path) const {
  const code* result = &variables_.at(&v);
  for (const int part : path) result = &result->parts[part];
  return *result;
}

shape_code assembler::shape_of(const compiler::leaf& part) {
  static_assert(static_cast<int>(compiler::base_type::matrix) - 1 == static_cast<int>(lang::base::matrix));
  shape_code result{static_cast<lang::base>(static_cast<int>(part.declared.unsized().base) - 1), {}};
  for (const expr* size : part.sizes) result.sizes.push_back(integer(*size));
  return result;
}

const node<value>* assembler::erased(const code& x) {
  if (!x.computed && x.of == kind::tuple) return make<value>([x](frame& f) { return load(f, x); });
  if (!x.computed && x.of == kind::tensor) {
    return make<value>([at = x.at](frame& f) { return value::view_of(f.at<tensor>(at)); });
  }
  return with_type(x.of, [&]<typename T> {
    if constexpr (std::same_as<T, value>) {
      return x.as<value>().computed;
    } else {
      return make<value>([from = x.as<T>()](frame& f) { return value(from.get(f)); });
    }
  });
}

code assembler::unerased(kind of, const node<value>* x) {
  if (of == kind::tuple) return {of, x};
  return with_type(of, [&]<typename T> { return computed<T>([x](frame& f) { return unwrapped<T>(x->run(f)); }); });
}

}  // namespace stan_math_like::detail::runner
