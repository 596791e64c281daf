import pytest


@pytest.fixture
def desk(platform):
    from tasks_moderation import desks

    return desks.of(platform.pk)


@pytest.fixture
def trained(platform):
    from tests.postings import trained_desk

    return trained_desk(platform)
