import pytest

from tests.large.folders import customers, lower_limits, write_folder


@pytest.fixture(scope="module", autouse=True)
def low_limits():
    with pytest.MonkeyPatch.context() as patch:
        lower_limits(patch)
        yield


@pytest.fixture(scope="session")
def table():
    return customers()


@pytest.fixture(scope="session")
def folder(table, tmp_path_factory):
    return write_folder(table, tmp_path_factory.mktemp("large") / "sales", row_group_size=1_000)
