"""Plain-word names and one-line explanations for methods, verdicts and flags."""

from collections.abc import Mapping
from typing import NamedTuple

from workers.stats.policy import Method, Verdict


class Term(NamedTuple):
    name: str
    explanation: str


METHOD_TERMS: Mapping[Method, Term] = {
    "mixture": Term(
        "Mixture", "Asks whether honest work or not reading better explains all of a worker's answers."
    ),
    "gold": Term(
        "Flat gold rule", "Excludes anyone below the required accuracy on gold, however hard it was."
    ),
    "skill-adapted": Term(
        "Skill-adapted gold", "Applies the required accuracy only to gold within the worker's ability."
    ),
    "entropy": Term(
        "Entropy", "Excludes when right and wrong look evenly mixed within the worker's ability."
    ),
    "rasch": Term(
        "Rasch-weighted", "Adds up right less wrong within the worker's ability; easier gold counts more."
    ),
}

VERDICT_TERMS: Mapping[Verdict, Term] = {
    "retain": Term("Retain", "Honest and accurate enough for any task."),
    "redirect": Term("Redirect", "Honest, and better suited to easier tasks."),
    "probation": Term("Probation", "Too little evidence either way so far."),
    "exclude": Term("Exclude", "The method proposes to stop counting their answers."),
}

FLAG_TERMS: Mapping[str, Term] = {
    # Of workers
    "lucky_guessing": Term("Lucky guessing", "A few right answers to questions far above their ability."),
    "careless": Term("Careless", "A few wrong answers to questions well within their ability."),
    "rushing": Term("Rushing", "Mistakes on easy questions gather near the end of their work."),
    "random": Term("Random", "Taken as a whole, their answers look more like guessing than honest work."),
    "constant": Term("Constant", "Gives the same answer over and over."),
    "sleeper": Term("Stopped reading", "Worked honestly at first, then stopped reading."),
    "copying": Term("Copying", "Shares wrong answers with other accounts too often for chance."),
    "gold_leak": Term("Knows the gold", "Right on gold, but no better than chance elsewhere."),
    "contrary": Term(
        "Contrary", "Consistently gives the opposite answer, as if misreading the instructions."
    ),
    "too_fast": Term("Too fast", "Answers faster than the questions can be read."),
    # Of questions
    "all_right": Term(
        "Everyone right", "Nobody missed it, so its difficulty is rough and it screens no one."
    ),
    "all_wrong": Term("Everyone wrong", "Nobody got it right. Check the accepted answer."),
    "weak_link": Term(
        "Weakly linked", "Too few answers compare it with other gold, so its difficulty is rough."
    ),
    "unlinked": Term(
        "Unlinked", "No worker links it to the rest of the gold, so it is on a scale of its own."
    ),
    "suspect_key": Term("Suspect key", "Able workers prefer another answer to the accepted one."),
    "undiscriminating": Term("Does not discriminate", "Able workers do no better on it than weak ones."),
    "overexposed": Term("Over-exposed", "So many workers have seen it that its answer may be passed around."),
    "gold_candidate": Term("Could be gold", "Enough honest workers agree on it to make it a gold question."),
}


def flag_term(flag: str) -> Term:
    """A flag that the glossary lacks is spelled out, with no explanation."""
    return FLAG_TERMS.get(flag) or Term(flag.replace("_", " ").capitalize(), "")
