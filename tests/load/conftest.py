import pytest

from .capped import Capped


@pytest.fixture(scope="package")
def capped():
    with Capped() as call:
        yield call
