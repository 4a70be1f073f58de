// Builds HTML pages that need no other file and run no script.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace stan_math_like::detail::cli {

/// A piece of a page. Text gets in only by being escaped, so a user's names cannot become markup.
class markup {
 public:
  using attributes = std::initializer_list<std::pair<const char*, std::string>>;

  markup() = default;
  markup(std::string_view text);
  markup(const std::string& text) : markup(std::string_view(text)) {}
  markup(const char* text) : markup(std::string_view(text)) {}

  markup& operator+=(const markup& more);
  friend markup operator+(markup first, const markup& second) { return std::move(first += second); }

  friend markup tag(const char* name, attributes settings, const markup& content);
  friend std::string html_page(std::string_view title, const markup& body);

 private:
  std::string html_;
};

markup tag(const char* name, markup::attributes settings, const markup& content);
inline markup tag(const char* name, const markup& content) { return tag(name, {}, content); }

/// The first row is the heading. `alignment` has an `l` or an `r` for each column; those past its end are `r`.
markup html_table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment);

/// The style sheet's classes `c0` to `c7` set a colour.
std::string colour_class(std::size_t index);

std::string html_page(std::string_view title, const markup& body);

}  // namespace stan_math_like::detail::cli
