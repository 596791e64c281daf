from tasks_moderation.models.desks import Classifier, Desk, PhraseSearch, Rule, Upload
from tasks_moderation.models.postings import ExpertLabel, Label, Posting, RejectedBand, Report, Requester

__all__ = [
    "Classifier",
    "Desk",
    "ExpertLabel",
    "Label",
    "PhraseSearch",
    "Posting",
    "RejectedBand",
    "Report",
    "Requester",
    "Rule",
    "Upload",
]
