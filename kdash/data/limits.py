"""The largest inputs that kdash takes."""

from kdash.errors import DataError

MAX_UPLOAD_BYTES = 250 * 2**20
MAX_FILE_BYTES = 2**30  # on disk, and again once unpacked
MAX_LINE_BYTES = 8 * 2**20
MAX_ROWS = 10_000_000
MAX_COLUMNS = 100_000
MAX_SPARSE_COLUMNS = 1_000_000
MAX_CELLS = 150_000_000  # of a sparse matrix, the stored ones
MAX_DENSE_COUNTS = 2_000_000_000  # of an AnnData, whose zeros are dropped as it is read
MAX_SHEET_CELLS = 25_000_000
MAX_EXCEL_DOWNLOAD_CELLS = 5_000_000  # it is built in memory
MAX_DISTANCE_ROWS = 10_000
MAX_MAGNITUDE = 1e150  # squares must stay finite


def too_large(what: str, limit: int) -> DataError:
    return DataError(f"{what} is larger than the limit of {limit // 2**20:,} MB.")


def check_bytes(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise too_large(what, limit)


def check_count(count: int, things: str, limit: int) -> None:
    if count > limit:
        raise DataError(f"The table has {count:,} {things}; the limit is {limit:,}.")


def check_shape(rows: int, columns: int) -> None:
    check_count(rows, "rows", MAX_ROWS)
    check_count(columns, "columns", MAX_COLUMNS)
    check_count(rows * columns, "cells", MAX_CELLS)


def workbook_memory(unpacked_size: int) -> int:
    """The bytes that opening a workbook may take. Full sheets need under half of this."""
    return 300 * 2**20 + 30 * unpacked_size


def saved_bytes(size: int) -> int:
    """What a saved result of this size may unpack to. Real tables shrink far less than that."""
    return max(2**29, 100 * size)
