from celery import shared_task

from workers.platforms import deliveries, jobs, pruning


@shared_task(name="crowdqc.run_job", ignore_result=True)
def run_job(job_id: int) -> None:
    jobs.run(job_id)


@shared_task(name="crowdqc.run_long_job", ignore_result=True)
def run_long_job(job_id: int) -> None:
    jobs.run(job_id)


@shared_task(name="crowdqc.sweep", ignore_result=True)
def sweep() -> None:
    jobs.sweep()
    deliveries.sweep()


@shared_task(name="crowdqc.prune", ignore_result=True)
def prune() -> None:
    pruning.prune()
