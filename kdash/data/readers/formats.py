"""Names the formats that kdash does not read, so that nobody is told to fix their encoding."""

import re
from collections.abc import Collection

from kdash.core.text import quoted
from kdash.errors import DataError

# By how the file starts.
_BINARY = {
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP": "an image",
    rb"RD[ABX][23]\n|X\n\0\0\0[\x02\x03]": "an R data file",
    rb"MATLAB \d\.\d MAT": "a MATLAB file",
    rb"CDF[\x01\x02\x05]": "a NetCDF file",
    rb"ARROW1\0|FEA1\0": "a Feather or Arrow file",
    rb"Obj\x01": "an Avro file",
    rb"SQLite format 3\0": "an SQLite database",
    rb"\0\x01\0\0Standard (Jet|ACE)": "an Access database",
    rb"7z\xbc\xaf": "a 7-Zip archive",
    rb"Rar!\x1a": "a RAR archive",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb".{257}ustar[\0 ]": "a tar archive",
}
_MARKUP = {
    r"<!doctype html|<html|<table|<head|<meta": "a web page (HTML)",
    r"<\?xml|<!doctype": "an XML document",
    r"\{\\rtf": "an RTF document",
    r'\{\s*"|\[\s*[\[{]': "a JSON document",
}
# By a file that the zip holds.
_ZIPPED = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "Index/Document.iwa": "an Apple Numbers or Pages document",
}
# By the name of a stream in the container that .xls files share with others.
_COMPOUND = {
    "EncryptedPackage": "protected by a password",
    "WordDocument": "a Word document",
    "PowerPoint Document": "a PowerPoint presentation",
}


def check_not_foreign(name: str, content: bytes) -> None:
    for start, kind in _BINARY.items():
        if re.match(start, content, re.S):
            raise foreign(name, kind)


def check_not_markup(name: str, text: str) -> None:
    for start, kind in _MARKUP.items():
        if re.match(start, text.lstrip(), re.I):
            raise foreign(name, kind)


def check_zipped(name: str, parts: Collection[str]) -> None:
    for part, kind in _ZIPPED.items():
        if part in parts:
            raise foreign(name, kind)


def check_compound(name: str, content: bytes) -> None:
    if "Workbook".encode("utf-16-le") not in content:
        for stream, kind in _COMPOUND.items():
            if stream.encode("utf-16-le") in content:
                raise foreign(name, kind)


def foreign(name: str, kind: str) -> DataError:
    return DataError(
        f"{quoted(name)} is {kind}, which kdash does not read. Save it as CSV, Excel or Parquet."
    )
