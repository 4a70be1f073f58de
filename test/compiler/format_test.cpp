// The formatter. Every case is also formatted a second time, which must change nothing.
#include "tools/compiler/format/format.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "test/compiler/compiling.hpp"
#include "test/infer/files.hpp"

namespace stan_math_like::detail::compiler {
namespace {

std::string laid_out(const std::string& text, const format_style& style = {}, const std::string& path = "m.stan") {
  std::string once = formatted({path, "m.stan", text}, {}, style);
  EXPECT_EQ(formatted({path, "m.stan", once}, {}, style), once);
  return once;
}

/// The statements of a model block with a few variables, without their indentation.
std::string statements_as(const format_style& style, const std::string& text) {
  const std::string whole = laid_out("data { real a; real b; int k; array[2] real v; } model {" + text + "\n}", style);
  const std::size_t first = whole.find("model {") + 8;
  const std::string body = whole.substr(first, whole.size() - first - 2);
  std::vector<std::string> lines;
  for (const std::string_view line : split(body, '\n')) lines.emplace_back(line.substr(2));
  return join(lines, "\n");
}

TEST(Formatter, SpacesAndIndents) {
  EXPECT_EQ(laid_out("functions{real f(data array[,]real x);}data{\n\nvector<lower=-1,upper=2>[3]v;\n\n\n"
                     "tuple(real,int)t;\n\n}model{for(n in 1:3)if(!n)v[n]~normal(-t.1,2)T[0,];else if(n<-1){}"
                     "else profile(\"p\"){target+=normal_lpdf(v[:n+1]'|{1,2},2^-n);}}"),
            R"(functions {
  real f(data array[,] real x);
}
data {
  vector<lower=-1, upper=2>[3] v;

  tuple(real, int) t;
}
model {
  for (n in 1:3)
    if (!n)
      v[n] ~ normal(-t.1, 2) T[0,];
    else if (n < -1) {
    } else
      profile("p") {
        target += normal_lpdf(v[: n + 1]' | {1, 2}, 2 ^ -n);
      }
}
)");
  EXPECT_EQ(laid_out(" \n"), "");
  EXPECT_EQ(laid_out("real f(){return 1;}", {}, "m.stanfunctions"), "real f() {\n  return 1;\n}\n");
}

TEST(Formatter, BreaksOuterGapsFirst) {
  const format_style narrow{.line_length = 32};
  EXPECT_EQ(statements_as(narrow, "v ~ normal(first * second + third(a, b), scale);"),
            "v ~ normal(first * second\n           + third(a, b),\n           scale);");
  EXPECT_EQ(statements_as(narrow, "result[i, j] = first + second + third;"),
            "result[i, j] =\n    first + second + third;");
  EXPECT_EQ(statements_as(narrow, "a_rather_long_function(first, second, third);"),
            "a_rather_long_function(\n    first, second, third);");
}

TEST(Formatter, KeepsCommentsInTheirPlaces) {
  EXPECT_EQ(laid_out("// top\n\ndata { // opens\n      /* two\n       * lines */\nint N; // n\nreal long_name;//é\n"
                     "real /* in */ x;\n// last\n} // closed\n/* end */"),
            "// top\n\ndata {  // opens\n  /* two\n   * lines */\n  int N;           // n\n  real long_name;  //é\n"
            "  real /* in */ x;\n  // last\n}  // closed\n/* end */\n");
}

TEST(Formatter, KeepsACommentBetweenAnyTwoTokens) {
  const std::string text =
      "functions { real f_log ( real y , int [ ] k ) return ( y ) ; } data { real a [ 2 ] , b ; int k [ 1 ] ; } "
      "model { real x ; if ( b ) x <- if_else ( ( b ) , - a [ 1 ] , ! b ) ; else for ( n in 1 : 2 ) b ~ f ( k ) ; "
      "increment_log_prob ( normal_log ( b , ( 0 ) , get_lp ( ) ) ) ; }";
  const format_style all{.line_length = 30, .updates_syntax = true, .adds_braces = true, .drops_parentheses = true};
  format_style bare = all;
  bare.drops_comments = true;
  const std::string plain = laid_out(text, all);
  for (std::size_t at = text.find(' '); at != std::string::npos; at = text.find(' ', at + 1)) {
    for (const char* note : {" /* @ */ ", " // @\n", "\n\n# @\n", " /* @\n */ /* @ */\n// @\n"}) {
      const std::string given = std::string(text).replace(at, 1, note), result = laid_out(given, all);
      SCOPED_TRACE(result);
      EXPECT_EQ(std::ranges::count(result, '@'), std::ranges::count(given, '@'));
      EXPECT_EQ(split(formatted({"", "", result}, {}, bare), '\n'), split(plain, '\n'));
    }
  }
}

TEST(Formatter, UpdatesOldSyntaxOnlyIfAsked) {
  const format_style updating{.updates_syntax = true};
  const std::pair<const char*, const char*> cases[] = {
      {"real x[2, k], y; # c", "array[2, k] real x;\nreal y;  // c"},
      {"real x; x <- -1;", "real x;\nx = -1;"},
      {"increment_log_prob(get_lp() + fabs(a));", "target += target() + abs(a);"},
      {"print(poisson_log(k, a), normal_ccdf_log(a, 0, 1), normal_cdf(a, 0, 1));",
       "print(poisson_lpmf(k | a), normal_lccdf(a | 0, 1), normal_cdf(a | 0, 1));"},
      {"k ~ poisson_log(a);", "k ~ poisson_log(a);"},
      {"print(2 * if_else(k, a, b), if_else(k ? 1 : 0, a, b));", "print(2 * (k ? a : b), (k ? 1 : 0) ? a : b);"},
      {"print(a - b ? v[1] && k : !k, 1 + !a);", "print(a - b != 0 ? v[1] != 0 && k : !k, 1 + (a == 0));"},
      {"if (k) real x[1], y[2];", "if (k) {\n  array[1] real x;\n  array[2] real y;\n}"}};
  for (const auto& [old, current] : cases) EXPECT_EQ(statements_as(updating, old), current);
  EXPECT_EQ(statements_as({}, "real x[2]; x<-v; # c"), "real x[2];\nx <- v;  # c");
}

TEST(Formatter, RenamesOnlyFunctionsThatAreOld) {
  const std::string result = laid_out(
      "functions { real f_log(int y, real[] m) { return 1; } real g_log(real y, real m) { return 1; } "
      "real fabs(real x) { return 2; } } model { 1 ~ f({1.0}); print(f_log(1, {1.0}), g_log(1, 2), fabs(1)); }",
      {.updates_syntax = true});
  EXPECT_THAT(result, AllOf(HasSubstr("real f_lpmf(int y, array[] real m)"),
                            HasSubstr("print(f_lpmf(1 | {1.0}), g_log(1, 2), fabs(1));")));
  EXPECT_EQ(messages_for(result), "");
}

TEST(Formatter, DropsOnlyParenthesesThatChangeNothing) {
  const format_style dropping{.drops_parentheses = true};
  EXPECT_EQ(statements_as(dropping, "print(((a)) + (b * k), (a - b) - k, -(a ^ (-b)), (v)[(k)]);"),
            "print(a + b * k, a - b - k, -a ^ -b, v[k]);");
  for (const char* kept : {"a - (b - k)", "(a + b) * k", "(-a) ^ b", "(a ^ b) ^ k", "(a * b)'", "(k ? a : b) + 1",
                           "(a < b) == k", "v[(k + 1):2]", "(1).1", "(a, b)"}) {
    EXPECT_EQ(statements_as(dropping, concat("print(", kept, ");")), concat("print(", kept, ");"));
  }
}

TEST(Formatter, BracesLeaveEachElseWithItsIf) {
  EXPECT_EQ(statements_as({.adds_braces = true}, "if (k) // c\n if (1) print(1); else if (2) print(2); // d"),
            "if (k) {  // c\n  if (1) {\n    print(1);\n  } else if (2) {\n    print(2);  // d\n  }\n}");
}

TEST(Formatter, KeepsOrInlinesIncludes) {
  const test::test_folder folder;
  folder.write("opening.stan", "data { int   n[2]; // inner");
  const std::string text = "#include <opening.stan> // outer\n\nreal x[2];}";
  EXPECT_EQ(laid_out(text, {.updates_syntax = true}, folder.path("m.stan")),
            "#include <opening.stan>  // outer\n  array[2] real x;\n}\n");
  EXPECT_EQ(laid_out(text, {.inlines_includes = true}, folder.path("m.stan")),
            "data {\n  int n[2];  // inner\n  // outer\n\n  real x[2];\n}\n");
}

TEST(Formatter, KeepsLineEndsAndByteOrderMarkAndCountsCharacters) {
  EXPECT_EQ(laid_out("\xef\xbb\xbfmodel{\r\n/* a\r\nb */\r\nprint(\"éééé\",1);}", {.line_length = 19}),
            "\xef\xbb\xbfmodel {\r\n  /* a\r\n  b */\r\n  print(\"éééé\", 1);\r\n}\r\n");
}

TEST(Formatter, NeedsSyntaxButNoTypes) {
  EXPECT_EQ(statements_as({.updates_syntax = true}, "x<-unknown(1);"), "x = unknown(1);");
  EXPECT_THAT([] { laid_out("model { x = 1 }"); }, testing::ThrowsMessage<error>(messages_for("model { x = 1 }")));
}

}  // namespace
}  // namespace stan_math_like::detail::compiler
