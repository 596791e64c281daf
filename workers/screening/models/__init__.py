from workers.screening.models.runs import Estimate, LabelChange, Run
from workers.screening.models.verdicts import Standing, Verdict, VerdictChange

__all__ = ["Estimate", "LabelChange", "Run", "Standing", "Verdict", "VerdictChange"]
