"""Reading tables and preparing them for clustering."""

from kdash.data.options import DataOptions
from kdash.data.preparation.dataset import Dataset
from kdash.data.preparation.prepare import prepare
from kdash.data.preparation.roles import Role
from kdash.data.readers.files import read
from kdash.data.readers.source import Source, Upload

__all__ = ["DataOptions", "Dataset", "Role", "Source", "Upload", "prepare", "read"]
