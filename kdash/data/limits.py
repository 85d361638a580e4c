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

# A folder or a Dask DataFrame may have any size. Beyond these, it is known by a sample.
WHOLE_ROWS, SAMPLE_BYTES = 500_000, 160 * 2**20
SAMPLE_ROWS, FEWEST_SAMPLED = 100_000, 10_000
BATCH_ROWS, _BATCH_BYTES = 2**17, 10 * 2**20  # what a thread holds of it at a time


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


def batch_rows(row_bytes: float) -> int:
    return min(BATCH_ROWS, max(64, int(_BATCH_BYTES / max(1, row_bytes))))


def workbook_memory(unpacked_size: int) -> int:
    """The bytes that opening a workbook may take. Full sheets need under half of this."""
    return 300 * 2**20 + 30 * unpacked_size


def saved_bytes(size: int) -> int:
    """What a saved result of this size may unpack to. Real tables shrink far less than that."""
    return max(2**29, 100 * size)
