# Each method of CmdStanR, on a regression whose posterior is normal and known.
library(cmdstanr)
set_cmdstan_path(Sys.getenv("STANFUSE_HOME"))

near <- function(found, wanted, within) stopifnot(length(found) == length(wanted), abs(found - wanted) < within)
fails_with <- function(code, text) {
  said <- character()
  note <- function(condition) said <<- c(said, conditionMessage(condition), condition$stderr)
  failed <- tryCatch({
    withCallingHandlers(code, message = note)
    FALSE
  }, error = function(condition) length(note(condition)) > 0)
  if (!failed || !any(grepl(text, said, fixed = TRUE))) stop("expected a failure with: ", text, "\n", said)
}

dir.create("my parts")
writeLines("functions { real twice(real x) { return 2 * x; } }", "my parts/twice.stan")
writeLines('#include twice.stan
data { int N; matrix[N, 2] X; vector[N] y; array[1] int one; vector[0] none; real cap; }
parameters { vector[2] b; }
model { profile("rows") { y ~ normal(X * b, 1); } }
generated quantities {
  real doubled = twice(b[1]);
  vector[N] log_lik;
  for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | X[n] * b, 1);
}', "my line.stan")

set.seed(1)
X <- matrix(rnorm(80), 40)
y <- drop(X %*% c(1, -2)) + rnorm(40)
data <- list(N = 40, X = X, y = y, one = 1, none = numeric(0), cap = Inf)
centre <- qr.solve(X, y)
spread <- sqrt(diag(solve(crossprod(X))))
is_posterior <- function(fit, within = 0.15) {
  b <- fit$draws("b", format = "matrix")
  near((colMeans(b) - centre) / spread, c(0, 0), within)
  near(apply(b, 2, sd) / spread, c(1, 1), within)
}

model <- cmdstan_model("my line.stan", include_paths = "my parts")
stopifnot(model$variables()$data$X$dimensions == 2)

fit <- model$sample(data, seed = 1, parallel_chains = 2, save_metric = TRUE, save_cmdstan_config = TRUE)
is_posterior(fit)
stopifnot(
  fit$return_codes() == 0, fit$diagnostic_summary()$num_divergent == 0, fit$time()$chains$total > 0,
  fit$profiles()[[1]]$name == "rows", fit$metadata()$model_name == "my_line_model",
  grepl("no problems detected", fit$cmdstan_diagnose()$stdout), grepl("b[2]", fit$cmdstan_summary()$stdout, fixed = TRUE)
)
near(diag(fit$inv_metric()[[1]]) / spread^2, c(1, 1), 0.4)
near(fit$loo()$estimates["p_loo", "Estimate"], 2, 1.5)
is_posterior(as_cmdstan_fit(fit$output_files()))

is_posterior(model$sample(
  data, seed = 2, chains = 2, metric = "dense_e", inv_metric = solve(crossprod(X)), init = function() list(b = c(0, 0)),
  thin = 2, iter_sampling = 2000, save_warmup = TRUE, save_latent_dynamics = TRUE, refresh = 0
))
fixed <- model$sample(data, chains = 1, fixed_param = TRUE, init = list(list(b = c(3, 4))), iter_sampling = 5)
stopifnot(fixed$draws("doubled") == 6)

mode <- model$optimize(data, seed = 1, jacobian = TRUE)
near(mode$mle("b"), centre, 1e-3)
is_posterior(model$laplace(data, mode = mode, seed = 1))
paths <- model$pathfinder(data, seed = 1)
is_posterior(paths, 0.3)
is_posterior(model$sample(data, seed = 1, init = paths, refresh = 0))
is_posterior(model$variational(data, seed = 1), 1)
near(model$generate_quantities(fit, data)$draws("doubled"), fit$draws("doubled"), 1e-5)
near(model$diagnose(data)$gradients()$error, c(0, 0), 1e-6)

dump(names(data), "data.R", envir = list2env(data))
near(model$optimize("data.R", seed = 1)$mle("b"), centre, 1e-3)

fails_with(model$expose_functions(), "does not support expose_functions")
fails_with(fit$init_model_methods(), "init_model_methods")
writeLines("", "mine.hpp")
fails_with(model$compile(user_header = "mine.hpp", include_paths = "my parts", force_recompile = TRUE), "USER_HEADER")
fails_with(cmdstan_model(write_stan_file("model { x; }"), compile = FALSE)$check_syntax(), "model { x; }")
fails_with(model$sample(modifyList(data, list(X = t(X))), chains = 1)$draws(), "transposed")
