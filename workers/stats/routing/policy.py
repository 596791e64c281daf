"""The settings of live work that a project chooses."""

from dataclasses import dataclass

from workers.formats.errors import InputError

LARGEST_HIT = 200
LARGEST_OVERLAP = 1000


@dataclass(frozen=True)
class RoutingPolicy:
    """How HITs are made up and how many votes a question gets."""

    hit_size: int = 20
    """Questions in a full HIT, gold included."""
    min_overlap: int = 2
    """Votes that a question gets however sure its label is."""
    max_overlap: int = 10
    """Votes after which a question closes however unsure its label is."""
    target_confidence: float = 0.91
    """The confidence in its label at which a question closes."""
    first_gold_share: float = 0.40
    """The share of gold in a newcomer's HIT."""
    last_gold_share: float = 0.10
    """The share of gold in a proven worker's HIT."""
    redirect_success: float = 0.85
    """The chance of success that a redirected worker's questions aim for."""
    success_floor: float = 0.0
    """A redirected worker gets no question with a lower chance of success. 0 turns nobody away."""
    probation_limit: int = 100
    """Answers after which a worker who is still undecided goes to the operator."""

    def __post_init__(self) -> None:
        for name, value, low, high in (
            ("HIT size", self.hit_size, 1, LARGEST_HIT),
            ("maximum overlap", self.max_overlap, 1, LARGEST_OVERLAP),
            ("minimum overlap", self.min_overlap, 1, self.max_overlap),
            ("target confidence", self.target_confidence, 0.5, 1),
            ("first gold share", self.first_gold_share, 0, 0.9),
            ("last gold share", self.last_gold_share, 0, self.first_gold_share),
            ("success rate for redirected workers", self.redirect_success, 0.5, 0.99),
            ("success floor", self.success_floor, 0, 0.99),
            ("probation limit", self.probation_limit, 1, 100_000),
        ):
            if not low <= value <= high:
                raise InputError(f"The {name} must be from {low} to {high}, not {value}.")
