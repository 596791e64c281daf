from workers.hits.models.assignments import Assignment, Lease, Opening
from workers.hits.models.settings import WorkSettings
from workers.hits.models.workers import Participation, WorkerLink

__all__ = ["Assignment", "Lease", "Opening", "Participation", "WorkSettings", "WorkerLink"]
