# A multilevel fit through brms, held to nlme's estimates, with leave-one-out cross-validation.
library(brms)
cmdstanr::set_cmdstan_path(Sys.getenv("STANFUSE_HOME"))
options(brms.backend = "cmdstanr", mc.cores = 2)

set.seed(1)
d <- data.frame(g = factor(rep(1:30, each = 12)), x = rnorm(360))
d$y <- 1 + rnorm(30)[d$g] + (2 + rnorm(30, sd = 0.5)[d$g]) * d$x + rnorm(360, sd = 0.7)
reference <- nlme::lme(y ~ x, d, random = ~ x | g)
agrees <- function(fit) {
  found <- fixef(fit)
  stopifnot(
    abs(found[, "Estimate"] - nlme::fixef(reference)) < 0.25 * found[, "Est.Error"],
    abs(mean(as_draws_df(fit)$sigma) / reference$sigma - 1) < 0.02, max(rhat(fit), na.rm = TRUE) < 1.03
  )
}

slopes <- brm(y ~ x + (x | g), d, seed = 1)
agrees(slopes)
stopifnot(any(grepl("stanfuse", unlist(attributes(slopes$fit)$metadata$metadata$stanc_version))))
intercepts <- update(slopes, y ~ x + (1 | g), seed = 1)
ranking <- loo_compare(loo(slopes), loo(intercepts))
stopifnot(rownames(ranking)[1] == "slopes", ranking[2, "elpd_diff"] < -2 * ranking[2, "se_diff"])

agrees(brm(y ~ x + (x | g), d, seed = 1, threads = threading(2)))

# A custom family, as in brms's vignette. Predictions and the pointwise likelihood call its Stan functions from R.
beta_binomial2 <- custom_family(
  "beta_binomial2", dpars = c("mu", "phi"), links = c("logit", "log"), lb = c(0, 0), ub = c(1, NA), type = "int",
  vars = "vint1[n]"
)
own_functions <- stanvar(block = "functions", scode = "
  real beta_binomial2_lpmf(int y, real mu, real phi, int T) { return beta_binomial_lpmf(y | T, mu * phi, (1 - mu) * phi); }
  int beta_binomial2_rng(real mu, real phi, int T) { return beta_binomial_rng(T, mu * phi, (1 - mu) * phi); }")
herds <- data.frame(x = rnorm(100), size = 20L)
herds$y <- rbinom(100, 20, rbeta(100, 5 * plogis(herds$x), 5 * plogis(-herds$x)))
custom <- brm(y | vint(size) ~ x, herds, beta_binomial2, stanvars = own_functions, seed = 1, chains = 2, iter = 1000)
expose_functions(custom, vectorize = TRUE)
log_lik_beta_binomial2 <- function(i, prep) {
  beta_binomial2_lpmf(prep$data$Y[i], get_dpar(prep, "mu", i), get_dpar(prep, "phi", i), prep$data$vint1[i])
}
posterior_predict_beta_binomial2 <- function(i, prep, ...) {
  beta_binomial2_rng(get_dpar(prep, "mu", i), get_dpar(prep, "phi", i), prep$data$vint1[i])
}
mu <- posterior_linpred(custom, transform = TRUE)
phi <- as_draws_df(custom)$phi
y <- matrix(herds$y, nrow(mu), 100, byrow = TRUE)
exact <- lchoose(20, y) + lbeta(y + mu * phi, 20 - y + (1 - mu) * phi) - lbeta(mu * phi, (1 - mu) * phi)
residuals <- (posterior_predict(custom) - 20 * mu) / sqrt(20 * mu * (1 - mu) * (phi + 20) / (phi + 1))
stopifnot(abs(log_lik(custom) - exact) < 1e-9, abs(mean(residuals)) < 0.02, abs(sd(residuals) - 1) < 0.02)
