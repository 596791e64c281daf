"""The dichotomous Rasch model (Rasch 1960): P(right) = σ(ability − difficulty)."""

from workers.stats.rasch.abilities import Abilities, estimate_abilities
from workers.stats.rasch.calibration import Calibration, alerts, calibrate
from workers.stats.rasch.responses import Responses

__all__ = ["Abilities", "Calibration", "Responses", "alerts", "calibrate", "estimate_abilities"]
