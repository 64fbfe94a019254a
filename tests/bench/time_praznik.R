# Times praznik's miMatrix on rows of raw doubles, and prints the seconds that each window took.
#
#     Rscript time_praznik.R FILE TAGS WINDOW BINS WINDOWS
arguments <- commandArgs(trailingOnly = TRUE)
sizes <- as.integer(arguments[-1])
file <- file(arguments[1], "rb")
for (window in seq_len(sizes[4])) {
  values <- matrix(readBin(file, "double", sizes[1] * sizes[2]), ncol = sizes[1], byrow = TRUE)
  binned <- data.frame(lapply(data.frame(values), function(x) factor(floor((rank(x) - 0.5) * sizes[3] / sizes[2]))))
  start <- Sys.time()
  praznik::miMatrix(binned, zeroDiag = FALSE, threads = 1)
  cat(as.numeric(Sys.time() - start, units = "secs"), "\n")
}
