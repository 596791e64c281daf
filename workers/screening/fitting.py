"""The screening job."""

from workers.platforms import jobs
from workers.screening import runs


@jobs.handler(runs.JOB, long=True)
def screen_project(attempt: jobs.Attempt, project_id: int) -> None:
    attempt.progress(0, "Reading the answers")
