"""`crowdqc simulate`: one simulated crowd under crowdqc's routing and under two usual set-ups."""

import json
import math
from dataclasses import asdict, replace
from typing import Any

from django.core.management.base import CommandParser

from workers.formats.errors import InputError
from workers.formats.report import counted
from workers.screening.management.file_command import FileCommand, progress_bar
from workers.simulation.baselines import CONVENTIONAL, STRONG, Baseline
from workers.simulation.comparison import simulate
from workers.simulation.outcome import Outcome
from workers.simulation.scenarios import TWISTS, Scenario
from workers.stats.routing.policy import RoutingPolicy

MOST_RUNS = 1000

CROWD = {
    "questions": "questions to label",
    "gold": "gold questions, on top of those",
    "options": "options in each question",
    "workers": "the most workers who will ever come",
    "at_once": "workers present at a time",
    "stay": "HITs that the average worker asks for before leaving",
    "cheats": "share of arrivals who do not read the questions",
    "honest_accuracy": "share right of the average honest worker",
    "hint_correlation": "how well difficulty hints follow the truth; 0 for no hints",
    "group_correlation": "how well groups follow difficulty; 0 for no groups",
}
POLICY = {
    "hit_size": "questions in a HIT, for the baselines too",
    "min_overlap": "fewest votes on a question",
    "max_overlap": "most votes on a question",
    "target_confidence": "confidence at which a question closes",
    "first_gold_share": "share of gold for a newcomer",
    "last_gold_share": "share of gold for a proven worker",
    "redirect_success": "chance of success aimed at for redirected workers",
    "success_floor": "least chance of success for redirected workers",
}
FIGURES = {
    "accuracy": ("Labels right", ".1%"),
    "cost": ("Paid answers per label", ".2f"),
    "gold_share": ("  of which gold", ".0%"),
    "honest_kept": ("Honest workers kept", ".1%"),
    "cheats_caught": ("Cheats excluded before leaving", ".0%"),
    "hits_per_cheat": ("HITs done per cheat", ".1f"),
    "redirected_accuracy": ("Redirected workers' answers right", ".0%"),
    "share_turned_away": ("  their requests turned away", ".0%"),
    "left_open": ("Questions left open", ","),
}
LEGEND = """\
crowdqc       this project's routing and screening, with automatic enforcement
conventional  40% gold, excluded below 70% on gold, five votes, majority
strong        10% gold, excluded below 70% on gold, votes until confident, Dawid-Skene

Redirected workers reach their aim only where easy questions can be told in advance and are kept for them:
try --hint-correlation 0.7 --success-floor 0.82."""


class Command(FileCommand):
    help = "Run a simulated crowd through the real routing and screening, and compare it with usual set-ups."

    def add_arguments(self, parser: CommandParser) -> None:
        crowd = parser.add_argument_group("the project and its crowd")
        policy = parser.add_argument_group("crowdqc's policy")
        for group, defaults, settings in ((crowd, Scenario, CROWD), (policy, RoutingPolicy, POLICY)):
            for name, meaning in settings.items():
                default = getattr(defaults, name)
                group.add_argument(
                    f"--{name.replace('_', '-')}",
                    type=type(default),
                    default=default,
                    metavar="N" if isinstance(default, int) else "X",
                    help=f"{meaning} (default: {default})",
                )
        twists = "; ".join(f"{name}: {meaning}" for name, meaning in TWISTS.items())
        crowd.add_argument(
            "--twist", choices=TWISTS, default="none", metavar="NAME", help=twists.replace("%", "%%")
        )
        parser.add_argument(
            "--runs", type=int, default=1, metavar="N", help="projects to average (default: 1)"
        )
        parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the first run (default: 0)")
        parser.add_argument("--json", action="store_true", help="print the figures as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        scenario = Scenario(**{name: options[name] for name in (*CROWD, "twist")})
        policy = RoutingPolicy(**{name: options[name] for name in POLICY})
        seeds = range(options["seed"], options["seed"] + options["runs"])
        if not 1 <= options["runs"] <= MOST_RUNS or seeds.start < 0:
            raise InputError(f"--runs must be from 1 to {MOST_RUNS:,}, and --seed at least 0.")

        ways: dict[str, RoutingPolicy | Baseline] = {"crowdqc": policy}
        for name, baseline in (("conventional", CONVENTIONAL), ("strong", STRONG)):
            ways[name] = replace(baseline, policy=replace(baseline.policy, hit_size=policy.hit_size))
        outcomes: dict[str, Outcome] = {}
        with progress_bar() as progress:
            for done, seed in enumerate(seeds):
                progress(done / len(seeds), "Simulating")
                for name, way in ways.items():
                    outcome = simulate(scenario, way, [seed])
                    outcomes[name] = outcomes[name] + outcome if done else outcome

        if options["json"]:
            figures = {name: asdict(each) | _figures(each) for name, each in outcomes.items()}
            found = {"scenario": asdict(scenario), "policy": asdict(policy), "outcomes": figures}
            self.stdout.write(json.dumps(found, indent=2))
        else:
            self.stdout.write("\n\n".join([_heading(scenario, len(seeds)), _table(outcomes), LEGEND]))


def _figures(outcome: Outcome) -> dict[str, float | None]:
    values = {name: getattr(outcome, name) for name in FIGURES}
    return {name: None if math.isnan(value) else value for name, value in values.items()}


def _heading(scenario: Scenario, runs: int) -> str:
    twist = "" if scenario.twist == "none" else f"\nTwist: {TWISTS[scenario.twist]}."
    return (
        f"Simulated {counted(runs, 'project')} of {counted(scenario.questions, 'question')} with "
        f"{scenario.options} options, and {scenario.gold:,} gold.\n{scenario.cheats:.0%} of arrivals cheat; "
        f"honest workers average {scenario.honest_accuracy:.0%} right.{twist}"
    )


def _table(outcomes: dict[str, Outcome]) -> str:
    columns = [_figures(each) for each in outcomes.values()]
    rows = [("", list(outcomes))]
    for name, (title, shape) in FIGURES.items():
        rows.append((title, ["-" if each[name] is None else format(each[name], shape) for each in columns]))
    usual = outcomes["conventional"].paid
    rows.insert(3, ("  against conventional", [f"{each.paid / usual:.2f}" for each in outcomes.values()]))
    rows.append(("Workers who took part", [f"{each.honest + each.cheats:,}" for each in outcomes.values()]))
    return "\n".join(f"{title:<34}" + "".join(f"{cell:>14}" for cell in cells) for title, cells in rows)
