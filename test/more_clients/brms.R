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
