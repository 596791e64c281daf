"""`crowdqc aggregate`: from a file of answers to one label per question."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from workers.formats.report import counted
from workers.report.outputs import check_labels_file, is_stream, write_labels
from workers.screening.management.file_command import (
    AnswersCommand,
    input_paths,
    printable,
    progress_bar,
    read_input,
)
from workers.stats.aggregation import AGGREGATIONS, aggregate
from workers.stats.answers import Answers

UNSURE_BELOW = 0.9


class Command(AnswersCommand):
    help = "Merge workers' answers into one label per question, with its confidence."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the CSV file to write")
        parser.add_argument(
            "--method", choices=AGGREGATIONS, default=AGGREGATIONS[0], help="(default: %(default)s)"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        path = Path(options["out"])
        check_labels_file(path, input_paths(options))
        with progress_bar() as progress:
            file = read_input(options)
            answers, report = Answers.from_columns(**file.columns()), file.report
            del file  # Its memory is better spent on the fit.
            labels = aggregate(
                answers, options["method"], progress=lambda done, step: progress(0.1 + 0.8 * done, step)
            )
            progress(0.9, "Writing")
            write_labels(path, labels)

        wrote = (
            f"Wrote {counted(sum(map(bool, labels.label)), 'label')} to {path}: {labels.tie.sum():,} tied, "
            f"{(labels.confidence < UNSURE_BELOW).sum():,} with a confidence below {UNSURE_BELOW:.0%}."
        )
        summary = self.stderr if is_stream(path) else self.stdout
        summary.write(printable("\n".join([*report.lines(), wrote])), style_func=str)
