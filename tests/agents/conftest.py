import pytest

from tests.support.stand_in import StandIn


@pytest.fixture
def model():
    with StandIn() as stand_in:
        yield stand_in
