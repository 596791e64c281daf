"""The forms for choosing files and for saying what their columns mean."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from django import forms

from workers.formats.errors import InputError
from workers.formats.layout import Layout
from workers.projects.admin.projects import LinesField
from workers.projects.models import ImportFile

if TYPE_CHECKING:
    from workers.formats.tables import Table

MAX_LABEL_CHOICES = 200

_ACCEPT = ".csv,.tsv,.tab,.txt,.xlsx,.json,.jsonl,.ndjson,.zip,.gz"
_AUTOMATIC = ("", "Work it out")


def _file_field(label: str, help_text: str) -> forms.FileField:
    widget = forms.FileInput({"accept": _ACCEPT})
    return forms.FileField(label=label, help_text=help_text, required=False, widget=widget)


class UploadForm(forms.Form):
    answers = _file_field(
        "Answers",
        "An export from MTurk, Turkle, Toloka, CrowdFlower, Appen or Label Studio, just as it came, "
        "or any table of question, worker and label.",
    )
    gold = _file_field(
        "Gold", "The right answers that you know, as question and label. Many exports have their own."
    )
    questions = _file_field(
        "Questions", "Id, text and options, to hand out as HITs or to show beside answers."
    )

    def __init__(self, *args: Any, first: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.order_fields([first])
        self.tables: dict[str, Table] = {}

    @property
    def files_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if name in ImportFile.Kind.values]

    def clean(self) -> None:
        from workers.projects.imports import uploads  # Loads polars, which start-up can do without.

        files = {kind: file for kind in ImportFile.Kind.values if (file := self.cleaned_data.get(kind))}
        if not files and not self.errors:
            raise forms.ValidationError("Choose at least one file.")
        for kind, file in files.items():
            try:
                self.tables[kind] = uploads.read(kind, file)
            except InputError as error:
                self.add_error(kind, str(error).splitlines())


class MappingForm(forms.Form):
    """A `Layout` in the operator's words."""

    label_column = forms.MultipleChoiceField(
        label="Answer",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick several if each row holds several questions.",
    )
    question_column = forms.ChoiceField(label="Question", required=False)
    worker_column = forms.ChoiceField(label="Worker", required=False)
    gold_column = forms.ChoiceField(label="Gold", required=False)
    seconds_column = forms.ChoiceField(label="Seconds taken", required=False)
    time_column = forms.ChoiceField(label="Submitted at", required=False)
    ordered = forms.BooleanField(
        label="The options are ordered",
        required=False,
        help_text="As in a rating. A near miss then counts as a sign of honest work.",
    )
    options = LinesField(
        required=False,
        help_text="One to a line, from lowest to highest if ordered. Needed only to order words, or to count "
        "an option that nobody chose.",
    )
    wide = forms.ChoiceField(
        label="Shape",
        required=False,
        choices=[_AUTOMATIC, ("workers", "A column per worker"), ("questions", "A column per question")],
    )
    dates = forms.ChoiceField(
        label="01/02/2024 means",
        required=False,
        choices=[_AUTOMATIC, ("day-first", "1 February"), ("month-first", "January 2")],
    )
    choice_separator = forms.ChoiceField(
        label="Several choices in a cell",
        required=False,
        choices=[
            _AUTOMATIC,
            (",", "Parted by commas"),
            (";", "Parted by semicolons"),
            ("none", "There are none"),
        ],
    )
    missing = forms.CharField(
        label="Word for no answer", required=False, max_length=50, help_text="Such as NA."
    )
    source_name = forms.CharField(
        required=False,
        max_length=50,
        help_text="Separate installations of Label Studio or Turkle each have a worker 1. "
        "Name each one to keep their ids apart.",
    )
    not_free_text = forms.BooleanField(label="The answers are options, not free text", required=False)

    GROUPS = {
        "Options": ["ordered", "options"],
        "Columns": [
            "label_column",
            "question_column",
            "worker_column",
            "gold_column",
            "seconds_column",
            "time_column",
        ],
        "Other details": ["source_name", "wide", "dates", "choice_separator", "missing", "not_free_text"],
    }

    def __init__(self, data: Any, layout: Layout, preview: Mapping[str, Any]) -> None:
        header, read_as = preview.get("header", []), preview.get("report", {}).get("columns", {})
        problem = preview.get("problem", {})
        asked, self.asked_field = dict(problem.get("choices", ())), problem.get("field")
        initial = asdict(layout) | {"options": list(layout.options)}
        initial |= {name: _nth(initial[name], 0) for name in ("question_column", "gold_column")}
        super().__init__(data, initial=initial)
        columns = [(name, name) for name in header]
        for name in self.GROUPS["Columns"]:
            found = read_as.get("submitted_at" if name == "time_column" else name.removesuffix("_column"))
            automatic = ("", f"Found: {found}") if found and not initial[name] else _AUTOMATIC
            choices = [automatic, *columns]
            if name == "label_column":
                likely = {*layout.label_column, *asked, found}
                choices = sorted(columns, key=lambda column: column[0] not in likely)[:MAX_LABEL_CHOICES]
            elif name in ("seconds_column", "time_column"):
                choices.insert(1, ("none", "Leave it out"))
            self.fields[name].choices = choices  # type: ignore[attr-defined]
        if found := read_as.get("label") if not layout.label_column else None:
            self.fields["label_column"].help_text = f"Found: {found}. {self.fields['label_column'].help_text}"
        self.paired = layout.label_column if len(layout.label_column) > 1 and not layout.wide else ()
        self.pair_fields = []
        for index, label in enumerate(self.paired):
            for role, given in (("question", layout.question_column), ("gold", layout.gold_column)):
                self.pair_fields.append(f"{role}_{index}")
                self.fields[f"{role}_{index}"] = forms.ChoiceField(
                    label=f"{role.capitalize()} for {label}",
                    required=False,
                    choices=[_AUTOMATIC, *columns],
                    initial=_nth(given, index if len(given) > 1 else 0),
                )
        if self.paired:
            del self.fields["question_column"], self.fields["gold_column"]

    def groups(self) -> dict[str, list[forms.BoundField]]:
        groups = self.GROUPS | {"Columns": self.GROUPS["Columns"] + self.pair_fields}
        return {
            title: [self[name] for name in names if name in self.fields] for title, names in groups.items()
        }

    def groups_to_open(self) -> list[str]:
        """The first group, and any with a field that is set, faulty or asked about."""
        return [
            title
            for title, fields in self.groups().items()
            if title == "Options"
            or any(each.initial or each.errors or each.name == self.asked_field for each in fields)
        ]

    def layout(self) -> Layout:
        given = dict(self.cleaned_data)
        labels = given["label_column"]
        for role in ("question", "gold") if self.paired else ():
            by_label = {label: given[f"{role}_{index}"] for index, label in enumerate(self.paired)}
            each = [by_label.get(label, "") for label in labels]
            given[f"{role}_column"] = each if any(each) else []
        if not self.paired and len(labels) > 1 and given["gold_column"] and not given["wide"]:
            given["gold_column"] = [given["gold_column"], *[""] * (len(labels) - 1)]
        return Layout.from_arguments(given)


def _nth(names: Sequence[str], index: int) -> str:
    return names[index] if index < len(names) else ""
