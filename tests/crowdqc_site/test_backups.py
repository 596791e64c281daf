import gzip
import json
from collections import defaultdict

import pytest

from tests.sites import crowdqc


def contents(path):
    """Every row of a backup by table, in a fixed order."""
    tables = defaultdict(list)
    for line in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
        rows = zip(*line.get("columns", {}).values(), strict=True)
        tables[line.get("table")] += [json.dumps(row, sort_keys=True) for row in rows]
    return {table: sorted(rows) for table, rows in tables.items()}


@pytest.fixture(scope="module")
def backup(demo_site, tmp_path_factory):
    """Of the whole demo, taken while it runs."""
    path = tmp_path_factory.mktemp("backup") / "demo.backup"
    result = crowdqc("backup", path, home=demo_site.home / "demo" / str(demo_site.port))
    assert result.returncode == 0, result.stderr
    return path


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_restored_site_has_every_row_and_takes_new_ones(backup, tmp_path, request, database):
    site = {"home": tmp_path / "home"}
    if database == "postgres":
        site["DATABASE_URL"] = request.getfixturevalue("postgres_url")
    restored = crowdqc("restore", backup, **site)
    assert restored.returncode == 0, restored.stderr
    crowdqc("backup", tmp_path / "again", **site)
    assert contents(tmp_path / "again") == contents(backup)
    assert len(contents(backup)["crowdqc_projects.Answer"]) > 1000
    assert (site["home"] / "secret").read_text() in gzip.decompress(backup.read_bytes()).decode()
    assert crowdqc("apikey", "create", "another", **site).returncode == 0


def test_neither_data_nor_a_backup_is_overwritten_unasked_or_by_half(backup, tmp_path):
    site = {"home": tmp_path / "home"}
    crowdqc("apikey", "create", "ours", **site)
    crowdqc("backup", tmp_path / "before", **site)
    assert (tmp_path / "before").stat().st_mode & 0o077 == 0
    assert "already exists" in crowdqc("backup", tmp_path / "before", **site).stderr
    assert "already has data" in crowdqc("restore", backup, **site).stderr

    (tmp_path / "cut").write_bytes(backup.read_bytes()[:-2000])
    assert "is damaged" in crowdqc("restore", tmp_path / "cut", "--replace", **site).stderr
    crowdqc("backup", tmp_path / "after", **site)
    assert contents(tmp_path / "after") == contents(tmp_path / "before")
