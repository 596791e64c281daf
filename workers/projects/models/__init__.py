from workers.projects.models.answers import Answer, Batch
from workers.projects.models.imports import Ban, Import, ImportFile
from workers.projects.models.label_studio import LabelStudioLink
from workers.projects.models.projects import Project, Worker
from workers.projects.models.questions import GoldQuestion, Question

__all__ = [
    "Answer",
    "Ban",
    "Batch",
    "GoldQuestion",
    "Import",
    "ImportFile",
    "LabelStudioLink",
    "Project",
    "Question",
    "Worker",
]
