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

fit$init_model_methods()
point <- c(0.3, -1)
near(fit$log_prob(point), -sum((y - X %*% point)^2) / 2, 1e-9)
near(fit$grad_log_prob(point), crossprod(X, y - X %*% point), 1e-9)
near(fit$hessian(point)$hessian, -crossprod(X), 1e-5)
near(fit$constrain_variables(point)$log_lik, dnorm(y, X %*% point, log = TRUE), 1e-9)
near(fit$unconstrain_variables(list(b = point)), point, 1e-15)
near(fit$unconstrain_draws(format = "matrix"), fit$draws("b", format = "matrix"), 1e-15)

shapes <- cmdstan_model(write_stan_file('functions {
  matrix product(matrix a, matrix b) { return a * b; }
  row_vector scaled(row_vector x, int new) { return new * x; }
  array[] vector swapped(array[] vector x) { return {x[2], x[1]}; }
  tuple(int, array[] real) counted(tuple(array[] int, real) t) { return (size(t.1), {sum(t.1), t.2}); }
  real noise_rng(real returns, real seed) { return normal_rng(returns, seed); }
  void say(real x) { print("/* // [[stan::function]] ", x); if (x < 0) reject("negative"); }
  void prior_lp(real x) { x ~ normal(0, 1); }
}
parameters { matrix<lower=0>[2, 3] m; vector[0] none; simplex[3] s; }
model { to_vector(m) ~ exponential(1); if (m[1, 1] < 0) say(1); }'), compile_standalone = TRUE)
f <- shapes$functions
near(f$product(X[1:3, ], t(X[1:4, ])), X[1:3, ] %*% t(X[1:4, ]), 1e-12)
stopifnot(
  identical(dim(f$product(X[1:3, ], t(X[1:4, ]))), 3:4), f$scaled(1:3, 2) == c(2, 4, 6),
  identical(f$swapped(list(1:2, 3:4)), list(c(3, 4), c(1, 2))), identical(f$counted(list(1:3, 0.5)), list(3L, c(6, 0.5))),
  capture.output(f$say(2)) == "/* // [[stan::function]] 2"
)
noise <- replicate(2000, f$noise_rng(5, 2))
near(c(mean(noise), sd(noise), cor(noise[-1], noise[-2000])), c(5, 2, 0), 0.15)
fails_with(f$say(-1), "negative")
fails_with(f$swapped(list(1:2, 1:3)), "'x' differ in size")

bounded <- shapes$sample(seed = 1, chains = 1, iter_sampling = 20, refresh = 0)
values <- list(m = matrix(1:6, 2), s = c(0.2, 0.3, 0.5))
free <- bounded$unconstrain_variables(values)
near(free[1:6], log(1:6), 1e-12)
near(unlist(bounded$constrain_variables(free)[c("m", "s")]), unlist(values), 1e-12)
near(bounded$log_prob(free, jacobian = FALSE), -21, 1e-12)
stopifnot(dim(bounded$constrain_variables(free)$m) == 2:3, dim(bounded$unconstrain_draws(format = "matrix")) == c(20, 8))

fails_with(cmdstan_model(write_stan_file("model { x; }"), compile = FALSE)$check_syntax(), "model { x; }")
fails_with(model$sample(modifyList(data, list(X = t(X))), chains = 1)$draws(), "transposed")
