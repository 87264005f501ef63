import pytest

from tests.support import simulate


@pytest.fixture
def site(handbook_site):
    return handbook_site


@pytest.fixture
def learning(site):
    """The site, whose simulated users have v1's memory live and v2's weights on trial."""
    simulate(site, 100, "perfect")
    assert "Started experiment 2: v2 against v1." in site.retrain()
    return site
