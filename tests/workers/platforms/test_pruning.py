from datetime import timedelta

from django.utils import timezone

from tests import crowds
from workers.platforms import events, pruning
from workers.platforms.models import Event, Job
from workers.projects.models import Answer
from workers.screening import runs
from workers.screening.models import Run, VerdictChange


def test_old_runs_events_and_jobs_go_and_the_record_stays(project, run_jobs):
    crowds.fill(project)
    runs.request(project)
    run_jobs()
    waiting = runs.request(project)
    events.emit(project.platform_id, "verdict.changed", {}, {})
    position = events.end(project.platform_id)
    counts = Run.objects.count(), Event.objects.count(), Job.objects.count()
    pruning.prune()
    assert (Run.objects.count(), Event.objects.count(), Job.objects.count()) == counts

    long_ago = timezone.now() - timedelta(days=91)
    for model in (Run, Event, Job):
        model.objects.update(created_at=long_ago)
    Job.objects.exclude(pk=waiting.pk).update(finished_at=long_ago)
    pruning.prune()
    assert (list(Run.objects.all()), list(Job.objects.all())) == ([runs.current(project)], [waiting])
    assert (Event.objects.count(), events.end(project.platform_id)) == (1, position)
    assert (Answer.objects.count(), VerdictChange.objects.count()) == (1800, 30)
