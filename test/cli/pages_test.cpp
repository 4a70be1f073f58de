// `stanfuse profile` and `stanfuse summary --html`: their tables, their files, and names that must stay text.
#include <gmock/gmock.h>
#include <rapidjson/document.h>

#include <map>

#include "stan_math_like/schedule/profile_file.hpp"
#include "test/cli/command.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* marked_up_name = "<script>a, 'b' & c\\";
constexpr const char* marked_up_program = R"(data { int N; }
transformed data { vector[N] x = linspaced_vector(N, -1, 1); }
parameters { real a; real b; }
model {
  profile("<script>a, 'b' & c\") {
    a ~ normal(0, 1);
    profile("inner") { b ~ normal(0, 1); }
  }
  x ~ student_t(3, a * x, exp(b));
}
)";

void expect_self_contained(const std::string& page) {
  EXPECT_THAT(page, testing::StartsWith("<!DOCTYPE html>"));
  for (const char* loader : {"<script", "<link", "src=", "url(", "http"}) EXPECT_THAT(page, Not(HasSubstr(loader)));
}

TEST_F(Command, ProfileTimesBothSidesAndKeepsNamesAsText) {
  folder.write("m.stan", marked_up_program);
  folder.write("rows.json", R"({"N": 5000})");
  ASSERT_EQ(stanfuse({"profile", "m.stan", "--data", "rows.json"}), 0) << err();
  EXPECT_THAT(out(), ContainsRegex(R"(\(line 9\) +9 +[0-9.]+% +[0-9.]+ [mu]s +[0-9.]+ [mu]s )"));
  EXPECT_THAT(out(), HasSubstr(marked_up_name));

  std::map<std::string, section_profile> sections;
  for (const section_profile& one : read_profile(folder.path("m-profile/profile.json"))) sections[one.name] = one;
  EXPECT_EQ(sections.at("inner").parent, marked_up_name);
  const section_profile& likelihood = sections.at("(line 9)");
  ASSERT_GE(likelihood.places.size(), 2U);
  EXPECT_EQ(likelihood.places[0].launches, 0U);
  EXPECT_GT(likelihood.places[1].launches, 0U);

  const std::string page = folder.read("m-profile/profile.html");
  expect_self_contained(page);
  EXPECT_THAT(page, HasSubstr("&lt;script&gt;a, 'b' &amp; c\\"));
  EXPECT_THAT(folder.read("m-profile/profile.csv"), HasSubstr("\n\"<script>a, 'b' & c\\\",0,"));

  rapidjson::Document trace;
  ASSERT_FALSE(trace.Parse(folder.read("m-profile/trace.json").c_str()).HasParseError());
  std::map<std::string, std::size_t> forward_passes;
  for (const auto& event : trace["traceEvents"].GetArray()) {
    if (event.HasMember("cat") && event["cat"] == "forward") ++forward_passes[event["name"].GetString()];
  }
  EXPECT_GT(forward_passes[marked_up_name], 0U);
  EXPECT_EQ(forward_passes[marked_up_name], forward_passes["inner"]);

  const auto pinned_draws = [&](const char* threads) {
    EXPECT_EQ(
        stanfuse({"sample", "m.stan", "--data", "rows.json", "--schedule", "m-profile/schedule.json", "--seed", "1",
                  "--warmup", "20", "--draws", "10", "--chains", "1", "--max-depth", "3", "--threads", threads}),
        0);
    EXPECT_EQ(stanfuse({"summary", std::string("m-draws/run-") + threads, "--csv"}), 0) << err();
    return out();
  };
  const std::string on_one_thread = pinned_draws("1");
  EXPECT_EQ(pinned_draws("2"), on_one_thread);
}

TEST_F(Command, TheSummaryPagePlotsEachVariableAndNeverReplacesDraws) {
  std::string draws = "# model = <b>m</b>\nlp__,divergent__,<i>,fixed\n";
  for (int i = 0; i < 50; ++i) draws += std::to_string(-i % 7) + ",0," + std::to_string(i * i % 11) + ",1\n";
  folder.write("draws.csv", draws);
  ASSERT_EQ(stanfuse({"summary", "--html", "draws.csv"}), 0) << err();
  EXPECT_EQ(folder.read("draws.csv"), draws);

  const std::string page = folder.read("summary.html");
  expect_self_contained(page);
  for (const char* part : {"Summary of &lt;b&gt;m", "Trace of &lt;i&gt;", "Density of &lt;i&gt;", "Always 1."})
    EXPECT_THAT(page, HasSubstr(part));
}

}  // namespace
}  // namespace stan_math_like::detail::test
