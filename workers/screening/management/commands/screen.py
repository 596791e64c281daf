"""`crowdqc screen`: from a file of answers to verdicts, labels and a report."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from workers.formats.errors import InputError, quoted
from workers.report.bans import review_bans
from workers.report.outputs import check_folder, write_screening
from workers.report.summary import summary_lines
from workers.screening.management.file_command import (
    AnswersCommand,
    input_paths,
    printable,
    progress_bar,
    read_input,
)
from workers.stats.answers import Answers
from workers.stats.policy import METHODS, Policy


class Command(AnswersCommand):
    help = "Give each worker a verdict with its reason, and write a report."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--out", type=Path, required=True, metavar="DIR", help="the folder for the results"
        )
        parser.add_argument(
            "--method",
            choices=METHODS,
            default=Policy.method,
            help="the method that decides; all five are reported (default: %(default)s)",
        )
        parser.add_argument(
            "--required-accuracy",
            type=share,
            default=Policy.required_accuracy,
            metavar="A",
            help="the accuracy that `retain` needs (default: %(default)s)",
        )
        parser.add_argument(
            "--exclude-above",
            type=share,
            default=Policy.exclude_above,
            metavar="P",
            help="the probability of not reading from which `mixture` excludes (default: %(default)s)",
        )
        parser.add_argument(
            "--confirm-key",
            action="append",
            default=[],
            metavar="QUESTION",
            help="count this gold question although its key looks suspect; may be repeated",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        # These take most of the start-up time, which `--help` and a mistyped option need not wait for.
        from workers.report.page import report_page
        from workers.stats.screening import screen

        policy = Policy(options["method"], options["required_accuracy"], options["exclude_above"])
        folder = Path(options["out"])
        with progress_bar() as progress:
            file = read_input(options)
            check_folder(folder, input_paths(options), bans=bool(file.banned))
            if unknown := sorted(set(options["confirm_key"]) - set(file.gold)):
                raise InputError(f"--confirm-key needs a gold question, not {quoted(unknown)}.")
            answers, report, banned = Answers.from_columns(**file.columns()), file.report, file.banned
            del file  # Its memory is better spent on the fit.
            report.name = Path(report.name).name  # The page gets passed on, and folders are private.
            screening = screen(
                answers,
                policy,
                confirmed_keys=options["confirm_key"],
                progress=lambda done, step: progress(0.1 + 0.8 * done, step),
            )

            progress(0.9, "Writing")
            workers = screening.workers
            bans = review_bans(banned, zip(workers.worker, workers.verdict, workers.reason, strict=True))
            page = report_page(screening, source=report.name, reading=report.lines(), bans=bans)
            written = write_screening(folder, screening, page, bans)

        wrote = f"Wrote {folder / written[0]}, with {', '.join(written[1:])} beside it."
        lines = [*report.lines(), "", *summary_lines(screening, bans), "", wrote]
        self.stdout.write(printable("\n".join(lines)))


def share(text: str) -> float:
    """0.7 or 70%."""
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)
