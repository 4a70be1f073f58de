# Fits crossed_counts.stan's model to a CSV file. Prints the fit's CPU seconds, and then the four estimates.
library(glmmTMB)
rows <- read.csv(commandArgs(TRUE)[1], colClasses = c(subject = "factor", item = "factor"))
time <- system.time(fit <- glmmTMB(y ~ x + (1 | subject) + (1 | item), rows, family = poisson, se = FALSE))
scales <- sqrt(unlist(VarCorr(fit)$cond[c("subject", "item")]))
cat(format(c(time[[1]] + time[[2]], fixef(fit)$cond, scales), digits = 10), "\n")
