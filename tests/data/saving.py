"""Files made in memory, and read back."""

import io
import zipfile

import xlsxwriter

from kdash.data import DataOptions, Upload, read


def opened(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return read(Upload("table", content), DataOptions(**options))


def saved(write, *arguments, **keywords):
    stream = io.BytesIO()
    write(stream, *arguments, **keywords)
    return stream.getvalue()


def zipped(stream, **files):
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)


def workbook(stream, **sheets):
    with xlsxwriter.Workbook(stream) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(number, 0, row)
