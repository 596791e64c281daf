# Usage: Rscript rasch_peers.R eRm|psychotools FOLDER
# Fits FOLDER/marks.csv (a row per worker, a column per question) and writes FOLDER/values.csv.
arguments <- commandArgs(trailingOnly = TRUE)
marks <- as.matrix(read.csv(file.path(arguments[2], "marks.csv"), header = FALSE, na.strings = "nan"))
dimnames(marks) <- list(paste0("w", seq_len(nrow(marks))), paste0("q", seq_len(ncol(marks))))
suppressMessages(library(arguments[1], character.only = TRUE))

# Peers leave out extreme workers and questions; these put NA in their places.
by_question <- function(values) values[match(colnames(marks), sub("^beta ", "", names(values)))]
by_worker <- function(values) values[match(rownames(marks), names(values))]
cpu_seconds <- function(expression) sum(system.time(expression)[1:2])

if (arguments[1] == "eRm") {
  seconds <- cpu_seconds(model <- suppressWarnings(RM(marks)))
  people <- suppressMessages(person.parameter(model))
  questions <- suppressWarnings(itemfit(people))
  workers <- personfit(people)
  values <- list(
    difficulty = by_question(-model$betapar),
    difficulty_se = by_question(setNames(model$se.beta, names(model$betapar))),
    question_infit = by_question(questions$i.infitMSQ),
    question_outfit = by_question(questions$i.outfitMSQ),
    ability = by_worker(unlist(unname(people$thetapar))),
    ability_se = by_worker(unlist(unname(people$se.theta))),
    infit = by_worker(workers$p.infitMSQ),
    outfit = by_worker(workers$p.outfitMSQ)
  )
} else {
  seconds <- cpu_seconds(model <- raschmodel(marks))
  parameters <- itempar(model)
  values <- list(
    difficulty = by_question(coef(parameters)),
    difficulty_se = by_question(sqrt(diag(vcov(parameters))))
  )
}
values$seconds <- seconds
write.csv(stack(lapply(values, unname)), file.path(arguments[2], "values.csv"), row.names = FALSE, na = "nan")
