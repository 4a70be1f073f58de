// Data files as people save them: JSON, and R's dumps.
#include <sys/stat.h>

#include <cmath>
#include <thread>

#include "stan_math_like/data/data.hpp"
#include "stan_math_like/support/rng.hpp"
#include "stan_math_like/support/text.hpp"
#include "test/infer/files.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::HasSubstr;
using shape = std::vector<std::size_t>;
using numbers = std::vector<double>;

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

numbers taken(const std::string& json, const std::string& name, const shape& dims, bool integer = false) {
  return data_source::from_text(json).take(name, dims, integer);
}

TEST(JsonData, TakesWhatPythonAndRWrite) {
  EXPECT_EQ(taken(R"({"y": [[1, 2, 3], [4, 5, 6]]})", "y", {2, 3}), (numbers{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(taken(R"({"y": [1e3, 3.0, true, false, -2147483648]})", "y", {5}, true), (numbers{1000, 3, 1, 0, -0x1p31}));
  EXPECT_EQ(taken(R"({"y": ["Inf", "-inf", Infinity, -Infinity, "+Infinity", 1e-400]})", "y", {6}),
            (numbers{HUGE_VAL, -HUGE_VAL, HUGE_VAL, -HUGE_VAL, HUGE_VAL, 0}));
  for (const double value : taken(R"({"y": [NaN, "NaN"]})", "y", {2})) EXPECT_TRUE(std::isnan(value));
  EXPECT_EQ(taken("\xEF\xBB\xBF{\r\n\"N\": [5]\r\n}\r\n", "N", {}, true), numbers{5});
  EXPECT_EQ(taken(R"({"y": 2.5})", "y", {1}), numbers{2.5});
}

TEST(JsonData, TakesTheColumnsOfADataFrame) {
  const std::string json =
      R"({"x":{"0":1.5,"1":-2.0,"2":3e-7},"name":{"0":"a","1":"b","2":"c"},"y":{"0":true,"1":false}})";
  EXPECT_EQ(taken(json, "x", {3}), (numbers{1.5, -2, 3e-7}));
  EXPECT_EQ(taken(json, "y", {2}, true), (numbers{1, 0}));
}

TEST(JsonData, LongWholeNumbersRoundCorrectly) {
  EXPECT_EQ(taken(R"({"y": [0, -7, 999999999999999, 9007199254740993, 123456789012345678901234567890]})", "y", {5}),
            (numbers{0, -7, 999999999999999, 9007199254740992, 123456789012345678901234567890.0}));
}

TEST(JsonData, AnEmptyArrayFitsAnyShapeWithAZero) {
  for (const char* json : {R"({"y": []})", R"({"y": [[], []]})", "{}"}) {
    for (const shape& dims : {shape{0}, shape{0, 3}, shape{2, 0}}) EXPECT_EQ(taken(json, "y", dims), numbers{});
  }
  EXPECT_EQ(taken(R"({"t": []})", "t.1", {0, 2}), numbers{});
}

TEST(JsonData, IgnoresUndeclaredVariablesOfAnyKind) {
  const std::string json =
      R"({"a": null, "b": "text", "c": {"x": [1, {"y": []}], "1": 2}, "d": [[1], 2, [[3]]], "y": 7})";
  EXPECT_EQ(taken(json, "y", {}), numbers{7});
}

TEST(JsonData, SplitsTuplesIntoParts) {
  const std::string json = R"({"t": [{"1": 1, "2": {"1": [2, 3]}}, {"2": {"1": [5, 6]}, "1": 4}]})";
  EXPECT_EQ(taken(json, "t.1", {2}), (numbers{1, 4}));
  EXPECT_EQ(taken(json, "t.2.1", {2, 2}), (numbers{2, 3, 5, 6}));
}

TEST(JsonData, LongArraysReadBackBitForBit) {
  rng random(1);
  numbers values(300'000);
  std::string json = R"({"y": )";
  for (double& value : values) {
    value = std::ldexp(random.uniform() - 0.5, static_cast<int>(random() % 2000) - 1040);
    json += concat(&value == values.data() ? '[' : ',', value);
  }
  EXPECT_TRUE(taken(json + "]}", "y", {values.size()}) == values);
  EXPECT_EQ(taken(R"({"y": 9007199254740993.0000000001})", "y", {}), numbers{9007199254740994.0});
}

TEST(JsonData, NamesTheFaultAndItsPlace) {
  const std::vector<std::tuple<std::string, shape, std::string>> cases{
      {R"({"y": [[1, 2], [3, 4], [5, 6]]})",
       {2, 3},
       "expected dimensions [2, 3], found dimensions [3, 2]. It looks tr"},
      {R"({"y": [1, 2]})", {}, "expected a scalar, found dimensions [2]"},
      {R"({"y": [[1, 2], [null, 4]]})", {2, 2}, "y[2, 1] is null"},
      {R"({"y": [[1, 2], [3]]})", {2, 2}, "y[2] has length 1, where those before it have length 2"},
      {R"({"y": [[1, 2], 3]})", {2, 2}, "y[2] is a number, unlike"},
      {R"({"y": [[], 3]})", {2}, "y[2] is a number, unlike"},
      {R"({"y": [1, [2]]})", {2}, "y[2] is an array, unlike"},
      {R"({"y": [1, "NA"]})", {2}, "y[2] is the text \"NA\""},
      {R"({"y": 1, "y": 2})", {}, "'y' in the JSON text is given twice"},
      {R"({"y": {"a": 1, "b": 2}})", {2}, "object with the key \"a\""},
      {R"({"y": {"0": 1, "2": 2}})", {2}, R"(has the index "2" where "1" was expected)"},
      {R"({"y": {"1": 1, "2": 2}})", {2}, "holds a JSON object, where numbers were expected. From pandas"},
      {R"({"y": {"0": 1, "1": null}})", {2}, "y[2] is null"},
      {R"({"y": {"0": {"0": 1, "1": 2}, "1": {"0": 3, "1": 4}}})", {2, 2}, "may be its rows or its columns"},
      {R"({"y": {"0": [1, 2], "1": [3, 4]}})", {2, 2}, "may be its rows or its columns"},
      {R"({"y": [1, 2, 3, null, 5]})", {5}, "y[4] is null"},
      {R"({"y": [1, 2., 3]})", {3}, "line 1, column 13"},
      {R"({"y": [1, 02, 3]})", {3}, "line 1, column 12"},
      {"{\"y\": [" + repeated("1,\n", 50'000) + "  x]}", {1}, "line 50001, column 3"},
      {R"({"y": [1, 2.5]})", {2}, "must hold integers, but y[2] is 2.5"},
      {R"({"y": 2147483648})", {}, "to 2147483647, but y is 2147483648"},
      {R"({"x": 1})", {}, "'y' is missing"},
      {"{\n  \"y\": [1,\n  2,]}", {2}, "line 3, column 5: Invalid value. A comma may not stand before"},
      {"{'y': 1}", {}, "only double quotes"},
      {"// doses\n{}", {}, "no comments"},
      {"{\"y\": 1}\n{\"y\": 2}\n", {2}, "not one for each row"},
      {R"({"y": [1, 2)", {2}, "The text ends here"},
      {R"([{"y": 1}])", {}, "must be one object"},
      {R"({"y": )" + std::string(100'000, '['), {}, "nested more than 200 deep"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT(failure_of([&] { taken(std::get<0>(entry), "y", std::get<1>(entry), true); }),
                HasSubstr(std::get<2>(entry)));
  }
  EXPECT_THAT(failure_of([] { taken(R"({"t": [{"1": 1}, {"2": 2}]})", "t.1", {2}); }), HasSubstr("missing from some"));
  EXPECT_THAT(failure_of([] { taken(R"({"t": {"1": 1, "1": 2}})", "t.1", {}); }), HasSubstr("part 1 twice"));
  EXPECT_THAT(failure_of([] { data_source::from_file("no such.json"); }), HasSubstr("'no such.json': No such file"));
}

numbers dumped(const std::string& text, const shape& dims, const std::string& file = "data.R") {
  return data_source::from_file(test_folder().write(file, text)).take("y", dims, false);
}

TEST(DumpData, TakesEverySpellingOfAVector) {
  for (const char* text :
       {"y <- c(1, 2, 3)", "y <-\n1:3\n", "\"y\" <- c(1L, 2L, 3L)", "`y`=c(1.0,2.,.3e1);",
        "y <- c(a = 1, `b c` = 2, 3)", "y <- as.integer(c(TRUE, 2:3))", "y <- c(+1, 2 : 3)",
        "y <- c(0x1p+0, 0x1p+1, 0x1.8p+1)", "\xEF\xBB\xBF# counts\r\ny <- c(1, # first\r\n  2,\r\n3) # all\r\n",
        "x <- 5\ry <- c(1, 20e-1, 3)\r", R"r(y <- structure(1:3, levels = c("a)", "b\"", "c,"), class = "factor"))r",
        R"(y <- structure(c(1, 2, 3), tsp = c(1, 3, 1), class = "ts"))"}) {
    EXPECT_EQ(dumped(text, {3}), (numbers{1, 2, 3})) << text;
  }
  EXPECT_EQ(dumped("y <- 1:-1", {3}), (numbers{1, 0, -1}));
  EXPECT_EQ(dumped("y <- -2:-1", {2}), (numbers{-2, -1}));
  EXPECT_EQ(dumped("y <- c(Inf, -Inf, 1e+05, 1e-400)", {4}), (numbers{HUGE_VAL, -HUGE_VAL, 1e5, 0}));
  EXPECT_TRUE(std::isnan(dumped("y <- NaN", {})[0]));
  EXPECT_EQ(dumped("y <- integer(2)", {2}), (numbers{0, 0}));
  for (const char* text : {"y <- integer(0)", "y <- c()", "y <- structure(numeric(0), dim = c(0L, 3L))", ""}) {
    EXPECT_EQ(dumped(text, {0, 3}), numbers{});
  }
}

TEST(DumpData, ArraysHaveTheFirstIndexFastest) {
  for (const char* text :
       {"y <- structure(c(1, 4, 2, 5, 3, 6), .Dim = c(2, 3))",
        "y <-\nstructure(c(1L, 4L, 2L, 5L, 3L, 6L), dim = 2:3, dimnames = list(\n NULL, c(\"a\", \"b\", \"c\")))"}) {
    EXPECT_EQ(dumped(text, {2, 3}), (numbers{1, 2, 3, 4, 5, 6}));
  }
  // y[i, j, k] is i + 2 (j - 1) + 6 (k - 1).
  EXPECT_EQ(dumped("y <- structure(1:12, dim = c(2L, 3L, 2L))", {2, 3, 2}),
            (numbers{1, 7, 3, 9, 5, 11, 2, 8, 4, 10, 6, 12}));
}

TEST(DumpData, ALongMatrixReadsBackBitForBit) {
  constexpr std::size_t rows = 100'000;
  rng random(3);
  numbers values(3 * rows);
  std::string text = "y <- structure(c";
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double value = values[i % rows * 3 + i / rows] =
        std::ldexp(random.uniform() - 0.5, static_cast<int>(i % 99) - 50);
    text += concat(i == 0 ? "(" : i % 5 == 0 ? ", \n" : ", ", value);
  }
  EXPECT_TRUE(dumped(text + "), dim = c(100000L, 3L))", {rows, 3}) == values);
}

TEST(DumpData, IgnoresUndeclaredVariablesOfAnyKind) {
  EXPECT_EQ(dumped(R"r(
d <- structure(list(a = 1:2, b = c("x(", "y")), class = "data.frame", row.names = c(NA,
-2L))
f <-
function (x, k = c(1, 2))
{
    y <- x[1]  # a ) in a comment
}
title <- "two
lines"
g <- y ~ x + (1 | j)
n <- NULL
y <- 7
)r",
                   {}),
            numbers{7});
}

TEST(DumpData, NamesTheFaultAndItsPlace) {
  const std::vector<std::tuple<std::string, shape, std::string>> cases{
      {"y <- c(1, 2, 3, NA)", {4}, "its value number 4 is NA. Stan has no missing values"},
      {"y <- c(1L, NA_integer_)", {2}, "number 2 is NA"},
      {"y <- c(\"a\", \"b\")", {2}, "is the text \"a\""},
      {"y <- structure(1:6, dim = 3:2)", {2, 3}, "found dimensions [3, 2]. It looks transposed"},
      {"y <- structure(1:5, dim = 2:3)", {2, 3}, "has 5 values, but its dimensions need 6"},
      {"y <- structure(1:2, dim = c(-1, -2))", {2}, "has -1 as a dimension"},
      {"y <- structure(list(a = 1), class = \"data.frame\")", {1}, "is a list or a data frame"},
      {"y <- rep(1, 2)", {2}, "calls rep()"},
      {"y <- 1,5", {}, "has ',' at line 1, column 7"},
      {"y <- 2 * 3", {}, "has '*' at line 1, column 8"},
      {"y <- c(1 2)", {2}, "has '2' at line 1, column 10"},
      {"y <- 1e999", {}, "beyond the range of a real"},
      {"y <- 1:2000000000", {}, "is too long"},
      {"y <- 1\ny <- 2", {}, "is given twice"},
      {"y <- c(1, 2", {2}, "The text ends here, within the value of 'y'"},
      {"y <- 1\nx <- ", {}, "The text ends here, within the value of 'x'"},
      {"y <- 1\nx <- \"a", {}, "within quotes"},
      {"y <- 1)", {}, "closes nothing"},
      {"y <- 1\n\nx 2", {}, "line 3, column 3: Expected an assignment"},
      {"x,y\n1,2\n", {}, "A data file is an R dump, or JSON"},
      {"y <- " + repeated("c(", 100'000), {}, "nested more than 200 deep"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT(failure_of([&] { dumped(std::get<0>(entry), std::get<1>(entry)); }), HasSubstr(std::get<2>(entry)));
  }
}

TEST(DataFile, TheContentTellsTheFormatUnlessTheNameSaysJson) {
  EXPECT_EQ(dumped("\n {\"y\": 1}", {}, "data.txt"), numbers{1});
  EXPECT_EQ(dumped("y <- 1", {}, "data.txt"), numbers{1});
  EXPECT_THAT(failure_of([] { dumped("y <- 1", {}, "data.json"); }), HasSubstr("The file must be JSON"));
}

TEST(DataFile, MayBeAPipe) {
  const test_folder folder;
  ASSERT_EQ(::mkfifo(folder.path("pipe").c_str(), 0600), 0);
  const std::jthread writer([&] { folder.write("pipe", "y <- c(" + repeated("2, ", 50'000) + "2)"); });
  EXPECT_EQ(data_source::from_file(folder.path("pipe")).take("y", shape{50'001}, true), numbers(50'001, 2));
}

TEST(DataFile, DamagedTextIsReadOrRefusedButNeverCrashes) {
  const test_folder folder;
  rng random(4);
  int refused = 0;
  for (const std::string sound :
       {R"({"t": [{"1": 1, "2": [2]}], "x": {"0": 1, "1": 2}, "y": [[1, 2.5], [-3e1, "Inf"]]})",
        "x <- c(a = 1:2, \"s\")\ny <- structure(c(1, 2.5, -3L, Inf), dim = c(2, 2), z = list())"}) {
    for (int round = 0; round < 1000; ++round) {
      std::string text = sound;
      for (int i = 0; i <= round % 3; ++i) text[random() % text.size()] = sound[random() % (sound.size() + 1)];
      try {
        EXPECT_EQ(data_source::from_file(folder.write("data", text)).take("y", shape{2, 2}, false).size(), 4U);
      } catch (const std::invalid_argument&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace stan_math_like::detail::test
