from workers.screening.models.appeals import Appeal
from workers.screening.models.keys import ConfirmedKey
from workers.screening.models.runs import Estimate, LabelChange, Run
from workers.screening.models.verdicts import Standing, Verdict, VerdictChange

__all__ = ["Appeal", "ConfirmedKey", "Estimate", "LabelChange", "Run", "Standing", "Verdict", "VerdictChange"]
