"""The demo's word-definition project, with the answers of a simulated crowd."""

from datetime import timedelta

import numpy as np
from django.utils import timezone

from workers.formats.question_rows import QuestionRow
from workers.platforms.demo_context import Demo
from workers.projects import answers, projects, questions
from workers.projects.models import Batch
from workers.simulation.crowds import ability_for, make_crowd, spread_evenly
from workers.simulation.vocabulary import word_questions

SLUG = "word-definitions"
INSTRUCTIONS = """\
Choose the definition that fits each word best.

- Some words are everyday ones and some are rare. Nobody knows them all.
- Answer from your own knowledge. If a word is new to you, make your best guess.
"""

HONEST, CHEATS = 46, 14
HONEST_ACCURACY = 0.66
GOLD, ANSWERED = 48, 52
"""The other questions stay open, for live work."""
GOLD_PER_HIT, OTHERS_PER_HIT = 8, 12


def seed(demo: Demo) -> None:
    random = demo.random
    project = projects.create(
        demo.platform, "Word definitions", demo.operator, SLUG, instructions=INSTRUCTIONS, simulated=True
    )
    words = word_questions(random)
    difficulty = np.array([0.8 * (word.difficulty - 3) for word in words]) + random.normal(0, 0.5, len(words))
    gold = spread_evenly(difficulty, GOLD)
    others = np.setdiff1d(np.arange(len(words)), gold)[:ANSWERED]
    rows = [
        QuestionRow(
            id=word.word,
            text=word.text,
            options=word.options,
            gold=(word.right,) if number in gold else (),
            difficulty_hint=word.difficulty,
            group=word.group,
        )
        for number, word in enumerate(words)
    ]
    questions.store(project, rows, demo.operator)

    truth = np.array([word.options.index(word.right) for word in words])
    crowd = make_crowd(random, HONEST, CHEATS, ability=ability_for(HONEST_ACCURACY, options=4))
    given = []
    for number, worker in zip(random.permutation(len(crowd)) + 1, crowd, strict=True):
        hits = random.integers(1, 4)
        chosen = [
            random.choice(gold, hits * GOLD_PER_HIT, False),
            random.choice(others, hits * OTHERS_PER_HIT, False),
        ]
        asked = random.permutation(np.concatenate(chosen))
        seconds = random.lognormal(2.2 if worker.honest else 1.2, 0.4, len(asked)).round(1)
        started = timezone.now() - timedelta(hours=random.uniform(2, 72))
        for question, place, spent, elapsed in zip(
            asked,
            worker.answer(random, truth[asked], difficulty[asked], 4),
            seconds,
            seconds.cumsum(),
            strict=True,
        ):
            word, at = words[question], started + timedelta(seconds=elapsed)
            given.append((word.word, f"simulated-{number:02}", word.options[place], float(spent), at))
    question_ids, workers, labels, durations, times = zip(*given, strict=True)
    answers.store(
        project, Batch.Kind.API, question_ids, workers, labels, seconds=durations, submitted_at=times
    )
