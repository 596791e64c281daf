"""`crowdqc moderate`: the posting classifier, on files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from django.core.management.base import CommandParser

from tasks_moderation.learning.crowd import crowd_labels
from tasks_moderation.learning.experiments import Trial
from tasks_moderation.learning.features import RECIPES
from tasks_moderation.learning.files import Corpus, read_corpus
from tasks_moderation.learning.merging import STRATEGIES, Strategy
from tasks_moderation.learning.model import Model, TrainingOptions
from tasks_moderation.learning.phrases import Phrases
from tasks_moderation.learning.red_flags import DEFAULT_RULES
from tasks_moderation.learning.storage import OPENING
from tasks_moderation.learning.training import train
from tasks_moderation.management.printouts import describe_model, describe_results
from workers.formats.errors import InputError
from workers.formats.writing import replacing, write_csv
from workers.report.outputs import is_stream
from workers.screening.management.file_command import FileCommand, printable, progress_bar

MOST_SPLITS = 1000
SCORE_COLUMNS = ("id", "risk", "decision", "reasons")
RESULT_COLUMNS = ("experiment", "setting", "splits", "recipe", "auc", "standard_error")
_OPENINGS = {
    "train": OPENING,
    "score": ",".join(SCORE_COLUMNS).encode(),
    "evaluate": ",".join(RESULT_COLUMNS).encode(),
}


class Command(FileCommand):
    help = "Train, apply and evaluate the classifier that catches improper postings."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        training = actions.add_parser("train", help="learn from labelled postings, and save a model")
        scoring = actions.add_parser("score", help="give each posting a risk, a decision and reasons")
        evaluating = actions.add_parser("evaluate", help="run the paper's three experiments")
        for action in (training, scoring, evaluating):
            action.add_argument(
                "postings", type=Path, metavar="POSTINGS", help="a table of id, title, instructions and label"
            )
        for action in (training, evaluating):
            action.add_argument("--votes", type=Path, metavar="FILE", help="posting, worker and label")
            action.add_argument("--sensitive", action="store_true", help="also use gender and age columns")

        training.add_argument("--model", type=Path, metavar="PATH", required=True, help="the file to write")
        training.add_argument(
            "--recipe", choices=RECIPES, default=TrainingOptions.recipe, help="paper is the baseline"
        )
        training.add_argument(
            "--strategy",
            choices=[strategy.name for strategy in STRATEGIES],
            default=Strategy().name,
            metavar="A/B",
            help="what a disagreement with the crowd becomes when the expert says improper / proper: "
            "each is proper, improper or skip (default: %(default)s)",
        )
        training.add_argument(
            "--target-recall",
            type=float,
            default=TrainingOptions.target_recall,
            metavar="SHARE",
            help="the share of improper postings that must reach review (default: %(default)s)",
        )
        scoring.add_argument("--model", type=Path, metavar="PATH", required=True, help="from `train`")
        scoring.add_argument("--out", type=Path, metavar="FILE", required=True, help="the CSV to write")
        evaluating.add_argument(
            "--splits", type=int, default=5, metavar="N", help="of each kind (default: %(default)s)"
        )
        evaluating.add_argument("--seed", type=int, default=0, metavar="N", help="for other splits")
        evaluating.add_argument("--out", type=Path, metavar="FILE", help="also write the results as CSV")

    def handle(self, *args: Any, **options: Any) -> None:
        output = "model" if options["action"] == "train" else "out"
        if options[output]:
            _check_output(options[output], _OPENINGS[options["action"]], f"--{output}")
        self._messages = self.stderr if options[output] and is_stream(options[output]) else self.stdout
        getattr(self, f"_{options['action']}")(options)

    def _say(self, lines: Iterable[str]) -> None:
        self._messages.write(printable("\n".join(lines)), style_func=str)

    def _read(self, options: dict[str, Any]) -> Corpus:
        corpus = read_corpus(options["postings"], options.get("votes"))
        if corpus.stray_votes:
            self._say([f"Left out {corpus.stray_votes:,} votes on postings that are not in the file."])
        return corpus

    def _train(self, options: dict[str, Any]) -> None:
        chosen = TrainingOptions(
            options["recipe"],
            Strategy.named(options["strategy"]),
            options["target_recall"],
            options["sensitive"],
        )
        with progress_bar() as progress:
            corpus = self._read(options)
            voted = crowd_labels(corpus.votes, corpus.expert) if corpus.votes else {}
            crowd = {posting: each.label for posting, each in voted.items()}
            with _blaming(options["postings"]):
                model = train(corpus.postings, corpus.expert, crowd, options=chosen, progress=progress)
        with replacing(options["model"]) as draft:
            draft.write_bytes(model.to_bytes())
        self._say([*describe_model(model), f"Saved the model to {options['model']}."])

    def _score(self, options: dict[str, Any]) -> None:
        with _blaming(options["model"]):
            model = Model.from_bytes(options["model"].read_bytes())
        hard = Phrases(phrase for rule in DEFAULT_RULES for phrase in rule.hard_phrases)
        with progress_bar() as progress:
            postings = self._read(options).postings
            scores = model.score(postings, progress)
        rows = []
        for posting, score in zip(postings, scores, strict=True):
            broken = dict.fromkeys(f'hard rule: "{match.phrase}"' for match in hard.find(posting.text))
            reasons = "; ".join([*broken, *map(str, score.reasons)])
            rows.append((posting.id, score.risk, "review" if broken else score.decision, reasons))
        write_csv(options["out"], SCORE_COLUMNS, rows)
        reviewed = sum(decision == "review" for _, _, decision, _ in rows)
        self._say(
            [f"Scored {len(rows):,} postings, {reviewed:,} of them for review. Wrote {options['out']}."]
        )

    def _evaluate(self, options: dict[str, Any]) -> None:
        if not 1 <= options["splits"] <= MOST_SPLITS or options["seed"] < 0:
            raise InputError(f"--splits must be from 1 to {MOST_SPLITS}, and --seed at least 0.")
        with progress_bar() as progress:
            corpus = self._read(options)
            with _blaming(options["postings"]):
                trial = Trial(corpus.postings, corpus.expert, corpus.votes, options["sensitive"])
                results = trial.run(options["splits"], np.random.default_rng(options["seed"]), progress)
        self._say(describe_results(results, trial.groups[1]))
        if options["out"]:
            write_csv(
                options["out"],
                RESULT_COLUMNS,
                [(r.experiment, r.setting, r.splitting, r.recipe, r.mean, r.standard_error) for r in results],
            )


def _check_output(path: Path, opening: bytes, option: str) -> None:
    """Before any work, refuse to replace anything but the action's own earlier output."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give {option} the name of a file.")
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(opening)) not in (opening, b""):
                raise InputError(
                    f"{path} exists and is not an earlier result. Move it, or choose another {option}."
                )


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Name the file in errors from code that only sees its contents."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
