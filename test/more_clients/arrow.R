# R's arrow package opens binary draws as doc/formats.md says.
writeLines("parameters { real a; } model { a ~ normal(0, 1); }
generated quantities { matrix[2, 2] beta = a * [[1, 2], [3, 4]]; }", "line.stan")
command <- file.path(Sys.getenv("STANFUSE_HOME"), "bin/stanfuse")
stopifnot(system2(command, "sample line.stan --seed 1 --draws 100 --format arrow") == 0)
setwd("line-draws/run-1")
beta <- do.call(rbind, arrow::read_feather("chain_1.arrow", col_select = "beta")$beta)
a <- arrow::read_feather("chain_1.arrow")$a
stopifnot(length(a) == 100, sd(a) > 0.5, beta == outer(a, 1:4))
