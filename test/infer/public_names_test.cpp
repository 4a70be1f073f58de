// A user's model, sampler and optimiser, through public names only. doc/inference.md quotes this file.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <numeric>
#include <sstream>
#include <stan_math_like/inference.hpp>

namespace {

namespace sml = stan_math_like;

/// x[1] is normal(1, 1), and x[2] is normal(2, 1).
class two_normals : public sml::model {
 public:
  std::string name() const override { return "two_normals"; }
  std::size_t dimension() const override { return 2; }

  double log_density(std::span<const double> x, std::span<double> gradient, sml::density_terms) const override {
    const std::array slopes{1 - x[0], 2 - x[1]};
    if (!gradient.empty()) std::ranges::copy(slopes, gradient.begin());
    return -0.5 * (slopes[0] * slopes[0] + slopes[1] * slopes[1]);
  }
};

/// Random-walk Metropolis, whose warm-up tunes the width of its proposals.
class random_walk : public sml::sampler {
 public:
  random_walk(const sml::sampler_setup& setup, double width)
      : target_(setup.target, {}), random_(setup.random), width_(width) {}

  void move_to(std::span<const double> position) override {
    position_.assign(position.begin(), position.end());
    density_ = target_.log_density(position_);
  }
  void transition() override {
    std::vector<double> proposal = position_;
    for (double& x : proposal) x += width_ * (random_.uniform() - 0.5);
    acceptance_ = std::min(1.0, std::exp(target_.log_density(proposal) - density_));
    if (random_.uniform() < acceptance_) move_to(proposal);
  }
  std::span<const double> position() const override { return position_; }
  double log_density() const override { return density_; }

  std::vector<std::string> statistic_names() const override { return {"accept_stat__"}; }
  std::span<const double> statistics() const override { return {&acceptance_, 1}; }
  void learn(int iteration) override { width_ *= std::exp((acceptance_ - 0.35) / std::sqrt(iteration + 1)); }
  void exchange(sml::state_archive& archive) override { archive(width_); }

 private:
  sml::objective target_;
  sml::rng& random_;
  double width_;
  std::vector<double> position_;
  double density_ = 0;
  double acceptance_ = 0;
};

class gradient_ascent : public sml::optimizer {
 public:
  gradient_ascent(const sml::optimizer_setup& setup, double rate) : optimizer(setup), rate_(rate) {}

 private:
  sml::optimizer_status advance() override {
    std::vector<double> next = current_.position;
    for (std::size_t i = 0; i < next.size(); ++i) next[i] += rate_ * current_.gradient[i];
    if (next == current_.position) return sml::optimizer_status::small_step;
    current_ = density_.at(next);
    return sml::optimizer_status::running;
  }

  double rate_;
};

void add_rows() {
  sml::add_sampler({"walk",
                    "random-walk Metropolis",
                    {{"width", sml::argument_kind::real, "1", "of the first proposals", {0, 100, "from 0 to 100"}}},
                    [](const auto& setup, const auto& given) -> std::unique_ptr<sml::sampler> {
                      return std::make_unique<random_walk>(setup, given.real("width"));
                    }});
  sml::add_optimizer({"ascent",
                      "steps along the gradient",
                      {{"rate", sml::argument_kind::real, "0.1", "the gradient's factor"}},
                      [](const auto& setup, const auto& given) -> std::unique_ptr<sml::optimizer> {
                        return std::make_unique<gradient_ascent>(setup, given.real("rate"));
                      }});
}

/// Each gradient or density takes one. A negative number never runs out.
long evaluations_left = -1;

struct failing_normals : two_normals {
  double log_density(std::span<const double> x, std::span<double> gradient, sml::density_terms terms) const override {
    if (evaluations_left-- == 0) throw std::runtime_error("stopped");
    return two_normals::log_density(x, gradient, terms);
  }
};

double mean_of(const std::vector<double>& draws) {
  return std::accumulate(draws.begin(), draws.end(), 0.0) / static_cast<double>(draws.size());
}

class PublicNames : public testing::Test {
 protected:
  static void SetUpTestSuite() { [[maybe_unused]] static const bool added = (add_rows(), true); }
  PublicNames() { EXPECT_NE(::mkdtemp(folder_.data()), nullptr); }
  ~PublicNames() override { std::filesystem::remove_all(folder_); }

  int run(const std::string& command) {
    std::istringstream text("model " + command + " random seed=7 output sig_figs=17");
    std::vector<std::string> texts{std::istream_iterator<std::string>(text), {}};
    texts.push_back("file=" + folder_ + "/out.csv");
    std::vector<char*> words(texts.size());
    std::ranges::transform(texts, words.begin(), [](std::string& word) { return word.data(); });
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const int status = sml::model_main(static_cast<int>(words.size()), words.data(), [](auto&, auto) {
      return std::unique_ptr<sml::model>(std::make_unique<failing_normals>());
    });
    said = testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr();
    return status;
  }

  sml::draw_table written() const {
    sml::draw_table table;
    std::vector<std::string> names;
    std::ifstream file(folder_ + "/out.csv");
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with('#')) continue;
      std::istringstream fields(line);
      std::vector<std::string> row;
      for (std::string field; std::getline(fields, field, ',');) row.push_back(field);
      for (std::size_t i = 0; i < names.size(); ++i) table[names[i]].push_back(std::stod(row.at(i)));
      if (names.empty()) names = row;
    }
    return table;
  }

  std::string said;

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "stanfuse-XXXXXX";
};

TEST_F(PublicNames, NutsGivesInMemoryTheDrawsOfTheCommand) {
  const two_normals target;
  const sml::draw_table draws = sml::sample_chain(target, {.seed = 7, .draws = 4000});
  EXPECT_NEAR(mean_of(draws.at("x.1")), 1, 0.08);
  EXPECT_NEAR(mean_of(draws.at("x.2")), 2, 0.08);
  ASSERT_EQ(run("sample num_samples=4000"), 0) << said;
  EXPECT_EQ(written(), draws);

  const sml::draw_table dense = sml::sample_chain(target, {.seed = 7}, [](const sml::sampler_setup& setup) {
    return sml::make_nuts(setup, {.metric = sml::metric_kind::dense, .adaptation = {.delta = 0.95}});
  });
  ASSERT_EQ(run("sample adapt delta=0.95 algorithm=hmc metric=dense_e"), 0) << said;
  EXPECT_EQ(written(), dense);
}

TEST_F(PublicNames, TheOptimisersFindTheMode) {
  const two_normals target;
  sml::objective density(target, {.jacobian = false});
  const std::unique_ptr<sml::optimizer> climber = sml::make_quasi_newton({density, {0, 0}});
  while (climber->step() == sml::optimizer_status::running) continue;
  EXPECT_THAT(climber->current().position, testing::Pointwise(testing::DoubleNear(1e-6), {1.0, 2.0}));
}

TEST_F(PublicNames, ANewSamplerGetsArgumentsFilesAndCheckpoints) {
  const std::string command = "sample num_warmup=200 num_samples=20000 algorithm=walk width=0.01";
  ASSERT_EQ(run(command), 0) << said;
  EXPECT_THAT(said, testing::HasSubstr("width = 0.01"));
  const sml::draw_table unbroken = written();
  EXPECT_NEAR(mean_of(unbroken.at("x.2")), 2, 0.1);
  EXPECT_NEAR(mean_of(unbroken.at("accept_stat__")), 0.35, 0.15);

  for (const long evaluations : {100, 400}) {
    evaluations_left = evaluations;
    ASSERT_EQ(run(command + " checkpoint=1e-9"), 1);
    ASSERT_EQ(run(command + " resume=1"), 0) << said;
    EXPECT_THAT(said, testing::HasSubstr("Resuming after"));
    EXPECT_EQ(written(), unbroken);
  }

  EXPECT_EQ(run("sample algorithm=walk width=101"), 1);
  EXPECT_THAT(said, testing::HasSubstr("width must be from 0 to 100"));
  EXPECT_EQ(run("help"), 0);
  EXPECT_THAT(said, testing::HasSubstr("random-walk Metropolis"));
  EXPECT_THROW(add_rows(), std::invalid_argument);
}

TEST_F(PublicNames, ANewOptimiserGetsArgumentsAndFiles) {
  ASSERT_EQ(run("optimize algorithm=ascent rate=0.5"), 0) << said;
  EXPECT_NEAR(written().at("x.2").at(0), 2, 1e-12);
  EXPECT_EQ(written().at("converged__").at(0), 10);
  ASSERT_EQ(run("optimize iter=3 algorithm=ascent"), 0) << said;
  EXPECT_EQ(written().at("converged__").at(0), 40);
  EXPECT_EQ(run("optimize algorithm=ascent rate=fast"), 1);
  EXPECT_THAT(said, testing::HasSubstr("rate must be a finite number"));
}

}  // namespace
