from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from workers.platforms import keys
from workers.platforms.models import Platform


def apikey(*arguments):
    call_command("apikey", *arguments, stdout=(printed := StringIO()))
    return printed.getvalue()


def create(*arguments):
    return keys.find(apikey("create", *arguments).split()[-1])


def test_an_existing_platform_is_found_by_name_or_short_name(platform):
    assert create("ours").platform == create("Ours", "--read-only").platform == Platform.objects.get()


def test_different_names_never_share_a_platform(db):
    names = ["Acme Ltd", "Acme, Ltd.", "クラウド", "ワークス", "acme.com", "acmecom2"]
    made = [create(name).platform for name in names]
    assert len(set(made)) == len(names)
    assert [create(name).platform for name in names] == made


def test_a_key_can_have_its_own_rate_limit(db):
    assert create("acme", "--requests-per-minute", "60").requests_per_minute == 60
    with pytest.raises(CommandError, match="must be from 1"):
        create("acme", "--requests-per-minute", "0")


def test_a_key_can_be_listed_and_revoked(db):
    secret = apikey("create", "acme", "--read-only").split()[-1]
    prefix, access, *_ = apikey("list").split()
    assert access == "read-only"
    apikey("revoke", prefix)
    assert (keys.find(secret), apikey("list")) == (None, "")
    with pytest.raises(CommandError, match="No working key"):
        apikey("revoke", prefix)
