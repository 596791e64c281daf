import pytest

from tests import crowds


@pytest.fixture
def screened(project):
    crowds.fill(project)
    return project


@pytest.fixture
def cheat(screened):
    """The verdict of a worker whose exclusion is proposed, and sure."""
    return screened.verdicts.proposed().filter(certain=True).earliest("worker__external_id")
