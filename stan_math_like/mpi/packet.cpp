#include "stan_math_like/mpi/packet.hpp"

#include <algorithm>
#include <new>
#include <stdexcept>
#include <utility>

namespace stan_math_like::detail {
namespace {

enum failure_type { no_failure, rejection, bad_index, bad_argument, other_failure };

std::size_t words_for(std::size_t bytes) { return (bytes + sizeof(double) - 1) / sizeof(double); }

void pack_failure(packet& into, failure_type type, std::string_view message) {
  into.push_back(type);
  pack(into, message);
}

}  // namespace

void pack(packet& into, std::span<const double> numbers) {
  into.push_back(static_cast<double>(numbers.size()));
  into.insert(into.end(), numbers.begin(), numbers.end());
}

void pack(packet& into, std::string_view text) {
  into.push_back(static_cast<double>(text.size()));
  const std::size_t start = into.size();
  into.resize(start + words_for(text.size()));
  std::copy(text.begin(), text.end(), reinterpret_cast<char*>(into.data() + start));
}

void pack(packet& into, const std::exception_ptr& failure) {
  if (!failure) return into.push_back(no_failure);
  try {
    std::rethrow_exception(failure);
  } catch (const std::domain_error& error) {
    pack_failure(into, rejection, error.what());
  } catch (const std::out_of_range& error) {
    pack_failure(into, bad_index, error.what());
  } catch (const std::invalid_argument& error) {
    pack_failure(into, bad_argument, error.what());
  } catch (const std::bad_alloc&) {
    pack_failure(into, other_failure, "out of memory");
  } catch (const std::exception& error) {
    pack_failure(into, other_failure, error.what());
  }
}

std::span<const double> unpacker::take(std::size_t count) {
  if (count > rest_.size()) throw std::runtime_error("the ranks do not all run the same build of the model");
  return std::exchange(rest_, rest_.subspan(count)).first(count);
}

std::string unpacker::text() {
  const std::size_t bytes = count();
  return {reinterpret_cast<const char*>(take(words_for(bytes)).data()), bytes};
}

std::exception_ptr unpacker::failure(std::string_view suffix) {
  const std::size_t type = count();
  if (type == no_failure) return nullptr;
  const std::string message = text().append(suffix);
  switch (type) {
    case rejection: return std::make_exception_ptr(std::domain_error(message));
    case bad_index: return std::make_exception_ptr(std::out_of_range(message));
    case bad_argument: return std::make_exception_ptr(std::invalid_argument(message));
    default: return std::make_exception_ptr(std::runtime_error(message));
  }
}

}  // namespace stan_math_like::detail
