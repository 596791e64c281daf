import csv

from tests import crowds, uploads
from workers.projects.admin import pages


def test_banned_workers_are_reviewed_and_the_cleared_are_listed_to_invite_back(operator, outsider, project):
    simulated = crowds.simulate().answers
    banned, keys = {"w01", "w02", "w30"}, crowds.keys(simulated)
    rows = [
        f"{question},{worker},{label},{keys.get(question, [''])[0]},{worker in banned}"
        for question, worker, label in zip(*crowds.columns(simulated), strict=True)
    ]
    uploads.store(operator, project, answers="\n".join(["task,worker,label,gold,banned", *rows]))
    url = pages.url("bans", project)
    findings = {ban.worker: ban.finding for ban, *_ in operator.get(url).context["rows"]}
    assert findings == {"w01": "cleared", "w02": "cleared", "w30": "confirmed"}
    download = b"".join(operator.get(url, {"show": "cleared", "download": ""})).decode("utf-8-sig")
    assert [row["worker"] for row in csv.DictReader(download.splitlines())] == ["w01", "w02"]
    assert "Download the list to invite back" in operator.get(project.get_absolute_url()).text
    assert outsider.get(url).status_code == 404
