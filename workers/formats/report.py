"""What an import read, skipped and repeated, and why."""

from dataclasses import dataclass, field

from workers.formats.repeats import RULE


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass
class ImportReport:
    """Plain values only, so that it can be stored as JSON."""

    name: str
    kind: str
    rows: int
    columns: dict[str, str] = field(default_factory=dict)
    """Which column was read as what."""
    answers: int = 0
    workers: int = 0
    questions: int = 0
    gold_questions: int = 0
    gold_answers: int = 0
    gold_missed: int = 0
    banned: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    repeated: int = 0
    """Answers left out because the same worker's answer to that question was kept."""
    conflicting: int = 0
    """Those of the repeats that differ from the answer kept."""
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        """The report in sentences."""
        lines = [
            f"Read {counted(self.rows, 'row')} of {self.name} ({self.kind}): "
            f"{counted(self.answers, 'answer')} by {counted(self.workers, 'worker')} "
            f"to {counted(self.questions, 'question')}."
        ]
        if renamed := [f"{role} from {name}" for role, name in self.columns.items() if role != name]:
            lines.append(f"Took {', '.join(renamed)}.")
        if self.gold_questions:
            lines.append(
                f"Gold: {counted(self.gold_questions, 'question')} with "
                f"{counted(self.gold_answers, 'answer')}, {self.gold_missed:,} of them missed."
            )
        if self.banned:
            lines.append(f"The platform banned or rejected work by {counted(self.banned, 'worker')}.")
        return lines + self.remarks()

    def remarks(self) -> list[str]:
        """What was left out or changed, and why."""
        lines = [f"Skipped {count:,}: {reason}." for reason, count in self.skipped.items()]
        if self.repeated:
            conflicts = (
                f"{self.conflicting:,} conflicting. {RULE}" if self.conflicting else "none conflicting."
            )
            lines.append(f"Left out {counted(self.repeated, 'repeated answer')}, {conflicts}")
        return lines + self.notes
