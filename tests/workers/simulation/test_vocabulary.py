from collections import Counter

import numpy as np
from scipy.stats import rankdata

from workers.simulation.vocabulary import word_questions

QUESTIONS = word_questions(np.random.default_rng(0))


def test_each_word_appears_once_with_four_different_options():
    assert len({question.word for question in QUESTIONS}) == len(QUESTIONS) == 160
    assert all(len(set(question.options)) == 4 for question in QUESTIONS)


def test_every_group_has_every_difficulty():
    assert len({(question.group, question.difficulty) for question in QUESTIONS}) == 3 * 5


def test_the_position_of_the_key_gives_nothing_away():
    places = Counter(question.options.index(question.right) for question in QUESTIONS)
    assert places == {0: 40, 1: 40, 2: 40, 3: 40}


def test_the_length_of_the_key_gives_nothing_away():
    ranks = Counter(
        rankdata([len(option) for option in question.options], "ordinal")[
            question.options.index(question.right)
        ]
        for question in QUESTIONS
    )
    assert all(0.2 <= ranks[rank] / len(QUESTIONS) <= 0.3 for rank in (1, 2, 3, 4))
