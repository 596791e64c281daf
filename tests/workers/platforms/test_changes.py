from decimal import Decimal

import pytest

from workers.formats.errors import InputError
from workers.hits import work_settings
from workers.hits.models import WorkSettings
from workers.platforms.models import AuditEntry


def test_only_what_differs_is_logged_and_never_a_secret(project, actor):
    for _ in range(2):
        work_settings.update(
            project, actor, price_per_answer=Decimal("0.5"), open_to_all=False, entry_key="k"
        )
    [(name, (_, new))] = AuditEntry.objects.get().detail["changes"].items()
    assert (name, new, WorkSettings.of(project).entry_key) == ("price_per_answer", "0.5", "k")


def test_a_change_that_fails_its_check_is_neither_stored_nor_logged(project, actor):
    with pytest.raises(InputError):
        work_settings.update(project, actor, hit_size=0)
    assert (WorkSettings.objects.exists(), AuditEntry.objects.exists()) == (False, False)
