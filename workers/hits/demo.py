"""Live work in the demo's word-definition project: practice, a few HITs, an appeal and a link to try."""

from decimal import Decimal

from workers.formats.question_rows import QuestionRow
from workers.hits import assignments, links, work_settings
from workers.hits.assignments import Reply
from workers.platforms.demo_context import Demo
from workers.projects import questions
from workers.projects.demo import SLUG
from workers.projects.models import Project, Worker
from workers.screening import appeals, decisions, runs
from workers.screening.models import Standing, Verdict
from workers.simulation.crowds import SimulatedWorker
from workers.simulation.vocabulary import WordQuestion, word_questions

REDIRECTED_AT_WORK, RETAINED_AT_WORK = 4, 2
HIT_SIZE = 10

PRACTICE = [
    QuestionRow(
        "practice-puddle",
        "What does the noun “puddle” mean?",
        ("a short oar", "a small pool of rainwater", "a woolly dog", "a hard riddle"),
        ("a small pool of rainwater",),
        difficulty_hint=1,
        explanation="The wrong options describe words that sound alike: *paddle*, *poodle* and *puzzle*.",
    ),
    QuestionRow(
        "practice-misread",
        "What does the verb “misread” mean?",
        ("to read aloud", "to read again", "to understand wrongly", "to leave unread"),
        ("to understand wrongly",),
        difficulty_hint=2,
        explanation="A word’s parts often help: *mis-* means “wrongly”, as in *mistake* and *misplace*.",
    ),
]


def seed(demo: Demo) -> None:
    project = demo.platform.projects.get(slug=SLUG)
    questions.store(project, PRACTICE, demo.operator)
    work_settings.update(project, demo.operator, hit_size=HIT_SIZE, price_per_answer=Decimal("0.03"))

    words = {word.word: word for word in word_questions(demo.random)}
    for value, count in ((Standing.REDIRECT, REDIRECTED_AT_WORK), (Standing.RETAIN, RETAINED_AT_WORK)):
        for verdict in project.verdicts.filter(value=value).order_by("answers", "pk")[:count]:
            _work(demo, project, verdict, words)
    runs.request(project)

    if excluded := project.verdicts.proposed().filter(certain=True).order_by("p_fraud").first():
        decisions.confirm(project.verdicts.filter(pk=excluded.pk), demo.operator)
        message = "(Simulated.) Many of these words were new to me, so I guessed. Could I try easier ones?"
        appeals.file(project, excluded.worker, message)

    visitor = Worker.objects.create(platform=demo.platform, external_id="visitor")
    demo.notes["Worker link"] = demo.address + links.path(links.issue(visitor, demo.operator, [project]))


def _work(demo: Demo, project: Project, verdict: Verdict, words: dict[str, WordQuestion]) -> None:
    """One HIT, answered honestly at the ability that the screening found."""
    assignment = assignments.request(project, verdict.worker).assignment
    if assignment is None:
        return
    asked = assignments.questions(assignment)
    truth = [each.options.index(words[each.external_id].right) for each in asked]
    difficulty = [words[each.external_id].difficulty - 3 for each in asked]
    places = SimulatedWorker(ability=verdict.mixture_ability or 0).answer(demo.random, truth, difficulty, 4)
    assignments.submit(
        assignment,
        [Reply(each.external_id, each.options[place]) for each, place in zip(asked, places, strict=True)],
    )
