from workers.projects.models.answers import Answer, Batch
from workers.projects.models.projects import Project, Worker
from workers.projects.models.questions import GoldQuestion, Question

__all__ = ["Answer", "Batch", "GoldQuestion", "Project", "Question", "Worker"]
