# Prints the seconds that praznik's MRMR takes to choose 20 tags, and then their column numbers.
#
#     Rscript time_praznik_mrmr.R FILE COLUMNS ROWS      (raw doubles: bin numbers, with the class last)
arguments <- commandArgs(trailingOnly = TRUE)
sizes <- as.integer(arguments[-1])
values <- matrix(readBin(arguments[1], "double", sizes[1] * sizes[2]), ncol = sizes[1], byrow = TRUE)
table <- data.frame(lapply(data.frame(values), function(x) factor(as.integer(x))))
invisible(loadNamespace("praznik"))
start <- Sys.time()
chosen <- praznik::MRMR(table[-sizes[1]], table[[sizes[1]]], k = 20, threads = 1)
cat(as.numeric(Sys.time() - start, units = "secs"), chosen$selection, "\n")
