# loo.R FILE DRAWS: FILE holds a log likelihood as doubles, draw by draw. Prints elpd, its error, and each Pareto k.
words <- commandArgs(TRUE)
log_lik <- matrix(readBin(words[1], double(), file.size(words[1]) / 8), nrow = as.integer(words[2]), byrow = TRUE)
found <- loo::loo(log_lik, r_eff = 1)
cat(sprintf("%.17g", c(found$estimates["elpd_loo", ], found$diagnostics$pareto_k)), sep = "\n")
