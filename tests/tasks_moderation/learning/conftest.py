import numpy as np
import pytest

from tasks_moderation.learning.postings import Posting
from tasks_moderation.learning.training import train
from workers.stats.answers import Answers

SIGNS = ["password", "passport", "パスワード", "银行卡"]


def simulated_market(count=200, seed=0):
    """Postings of made-up words. Every fourth is improper, and holds one of `SIGNS`."""
    rng = np.random.default_rng(seed)
    words = ["".join(word) for word in np.random.default_rng(0).choice(list("bcdfghjklmaeiou"), (150, 5))]
    postings, expert = [], {}
    for number in range(count):
        text = rng.choice(words, 14).tolist()
        if improper := number % 4 == 0:
            text.insert(rng.integers(14), SIGNS[number // 4 % len(SIGNS)])
        name, requester = f"{seed}-{number}", f"r{seed}-{number // 3}"
        postings.append(Posting(name, text[0], " ".join(text[1:]), requester, float(rng.integers(1, 9))))
        expert[name] = "improper" if improper else "proper"
    return postings, expert


def simulated_votes(truth, honest=5, cheats=0):
    """Honest reviewers are right nine times in ten. Cheats always say proper."""
    rng, other = np.random.default_rng(0), {"proper": "improper", "improper": "proper"}
    rows = [
        (name, f"w{worker}", "proper" if worker >= honest else label if rng.random() < 0.9 else other[label])
        for name, label in truth.items()
        for worker in range(honest + cheats)
    ]
    return Answers.from_columns(*zip(*rows, strict=True))


@pytest.fixture(scope="session")
def market():
    return simulated_market


@pytest.fixture(scope="session")
def votes_on():
    return simulated_votes


@pytest.fixture(scope="session")
def model():
    return train(*simulated_market())
