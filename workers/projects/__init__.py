"""Projects, questions, gold, workers, answers and imports."""
