#include "tools/cli/html.hpp"

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::cli {
namespace {

constexpr std::size_t colour_count = 8;

// The colours are Okabe and Ito's, which people with the common colour blindnesses can tell apart.
constexpr std::string_view style_sheet = R"(
:root { color-scheme: light dark; --ink: #1c2128; --soft: #5b6470; --rule: #d9dde3; --paper: #fff; }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --soft: #9aa4b1; --rule: #39414c; --paper: #14181d; } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);
       max-width: 66rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1 { font-size: 1.5rem; } h2 { font-size: 1.15rem; margin: 2rem 0 .5rem; } h3 { font-size: 1rem; margin: 1.2rem 0 0; }
.note { color: var(--soft); font-size: .9rem; font-weight: normal; }
.wide { overflow: auto; max-height: 80vh; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .6rem; text-align: right; white-space: pre; border-bottom: 1px solid var(--rule); }
th { position: sticky; top: 0; background: var(--paper); }
th.l, td.l { text-align: left; } td.l:last-child { white-space: normal; min-width: 14rem; }
.c0 { --c: #0072b2; } .c1 { --c: #e69f00; } .c2 { --c: #009e73; } .c3 { --c: #cc79a7; }
.c4 { --c: #56b4e9; } .c5 { --c: #d55e00; } .c6 { --c: #b8ad1f; } .c7 { --c: #8a8f98; }
.key { margin-right: 1.2rem; white-space: nowrap; }
.key::before { content: ""; display: inline-block; width: .75em; height: .75em; margin-right: .4em; background: var(--c); }
.bars { display: grid; grid-template-columns: fit-content(35%) 1fr; gap: .25rem .8rem; align-items: center; }
.bar { display: flex; align-items: center; white-space: nowrap; }
.bar i { height: 1.1rem; background: var(--c); } .bar span { margin-left: .5rem; }
.plots { display: flex; flex-wrap: wrap; align-items: start; }
svg { max-width: 100%; height: auto; } svg text { font-size: 11px; fill: var(--soft); }
svg path { fill: none; stroke: var(--c, var(--rule)); stroke-linejoin: round; }
svg .curve { opacity: .75; } svg .mark { stroke: #e0202a; stroke-width: 1.5; }
svg .dots { stroke-linecap: round; stroke-width: 3; opacity: .5; } svg .dots.mark { stroke-width: 4; opacity: 1; }
.source { font: 13px/1.4 ui-monospace, monospace; overflow-x: auto; }
.source div { white-space: pre; border-left: 4px solid var(--c, transparent); }
.source .number { display: inline-block; width: 3.5em; padding-right: 1em; text-align: right; color: var(--soft); }
.source .start { font: bold 13px/1.8 system-ui, sans-serif; padding-left: 4.5em; }
)";

}  // namespace

markup::markup(std::string_view text) {
  for (const char letter : text) {
    switch (letter) {
      case '&': html_ += "&amp;"; break;
      case '<': html_ += "&lt;"; break;
      case '>': html_ += "&gt;"; break;
      case '"': html_ += "&quot;"; break;
      default: html_ += letter;
    }
  }
}

markup& markup::operator+=(const markup& more) {
  html_ += more.html_;
  return *this;
}

markup tag(const char* name, markup::attributes settings, const markup& content) {
  markup element;
  element.html_ = concat('<', name);
  for (const auto& [key, value] : settings) element.html_ += concat(' ', key, "=\"", markup(value).html_, '"');
  element.html_ += concat('>', content.html_, "</", name, '>');
  return element;
}

markup html_table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment) {
  markup lines;
  for (const std::vector<std::string>& row : rows) {
    const char* const cell = &row == &rows.front() ? "th" : "td";
    markup cells;
    for (std::size_t i = 0; i < row.size(); ++i)
      cells += i < alignment.size() && alignment[i] == 'l' ? tag(cell, {{"class", "l"}}, row[i]) : tag(cell, row[i]);
    lines += tag("tr", cells) + "\n";
  }
  return tag("div", {{"class", "wide"}}, tag("table", lines));
}

std::string colour_class(std::size_t index) { return concat('c', index % colour_count); }

std::string html_page(std::string_view title, const markup& body) {
  return concat(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
)",
                tag("title", title).html_, "\n<style>", style_sheet, "</style></head>\n",
                tag("body", tag("h1", title) + "\n" + body).html_, "</html>\n");
}

}  // namespace stan_math_like::detail::cli
