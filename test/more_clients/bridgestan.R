# The calls that the R package of BridgeStan makes. conda-forge does not carry the package itself.
writeLines("data { real rate; } parameters { real<lower=0> s; } model { s ~ exponential(rate); }
generated quantities { real u = uniform_rng(5, 6); }", "wait.stan")
stopifnot(system2(file.path(Sys.getenv("STANFUSE_HOME"), "bin/stanfuse"), "build --shared wait.stan") == 0)
dyn.load("wait_model.so")
call <- function(entry, ...) .C(paste0("bs_", entry, "_R"), ..., PACKAGE = "wait_model")
fallible <- function(entry, ...) call(entry, ..., text = "", owned = raw(8))

failed <- fallible("model_construct", "{}", 1L, model = raw(8))
stopifnot(failed$model == 0, grepl("'rate' is missing", failed$text))
call("free_error_msg", failed$owned)

model <- fallible("model_construct", '{"rate": 3}', 1L, model = raw(8))$model
random <- fallible("rng_construct", 1L, random = raw(8))$random
second <- fallible("log_density_hessian", model, TRUE, TRUE, 0, density = 0, gradient = 0, hessian = 0, status = 1L)
stopifnot(
  call("version", 0L, minor = 0L, 0L)$minor == 9,
  call("name", model, name = "")$name == "wait_model",
  call("param_names", model, FALSE, TRUE, names = "")$names == "s,u",
  call("param_num", model, FALSE, TRUE, count = 0L)$count == 2,
  floor(fallible("param_constrain", model, FALSE, TRUE, 1, draw = c(0, 0), random, 0L)$draw) == c(2, 5),
  fallible("param_unconstrain", model, -1, 0, status = 0L)$status == -1,
  fallible("param_unconstrain_json", model, '{"s": 1}', point = 9, 0L)$point == 0,
  all.equal(fallible("log_density", model, FALSE, FALSE, 0, density = 0, 0L)$density, log(3) - 3),
  fallible("log_density_gradient", model, TRUE, FALSE, 0, 0, gradient = 0, 0L)$gradient == -3,
  all.equal(c(second$status, second$density, second$gradient, second$hessian), c(0, -3, -2, -3)),
  all.equal(fallible("log_density_hessian_vector_product", model, TRUE, TRUE, 0, 2, 0, product = 0, 0L)$product, -6)
)
call("rng_destruct", random)
call("model_destruct", model)
