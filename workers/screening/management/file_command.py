"""What the commands on files share. They run without settings, so nothing here may import a model."""

import gc
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from workers.formats import layout
from workers.formats.errors import InputError
from workers.stats.results import Progress

if TYPE_CHECKING:
    from workers.formats.answers import AnswerFile


class FileCommand(BaseCommand):
    """A command that needs no database. Bad input ends it with the cause and no traceback."""

    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def run_from_argv(self, argv: list[str]) -> None:
        # Searching the imported libraries for garbage, as they load and on exit, is a quarter of a short run.
        gc.set_threshold(100_000)
        super().run_from_argv(argv)
        gc.freeze()

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except (InputError, OSError) as error:
            raise CommandError(printable(str(error))) from error


class AnswersCommand(FileCommand):
    """A command on a file of answers."""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "answers",
            type=Path,
            metavar="ANSWERS",
            help="a table of question, worker and label, or another platform's export",
        )
        parser.add_argument(
            "--gold", type=Path, metavar="FILE", help="question and label, a row per accepted answer"
        )
        layout.add_arguments(parser)


def printable(text: str) -> str:
    """Ids and labels come from files, and a control character in one could rewrite the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)


def input_paths(options: dict[str, Any]) -> list[Path]:
    return [Path(options[name]) for name in ("answers", "gold") if options[name]]


def read_input(options: dict[str, Any]) -> "AnswerFile":
    from workers.formats.answers import read_answers

    return read_answers(
        options["answers"], gold=options["gold"], layout=layout.Layout.from_arguments(options)
    )


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On standard error if that is a terminal, and gone once the work is done."""
    if not sys.stderr.isatty():
        yield lambda share, step: None
        return

    from tqdm import tqdm

    shape = "{percentage:3.0f}% |{bar:24}| {elapsed} {desc}"
    with tqdm(total=1.0, desc="Reading", bar_format=shape, leave=False) as bar:

        def show(share: float, step: str) -> None:
            bar.n = share
            bar.set_description_str(step)

        yield show
