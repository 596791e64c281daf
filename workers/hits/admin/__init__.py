from workers.hits.admin import live, probation, questions, redirection, settings, workers

__all__ = ["live", "probation", "questions", "redirection", "settings", "workers"]
