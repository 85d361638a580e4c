"""Latitude and longitude, as coordinates whose distances are those on the globe."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from kdash.core.text import quoted
from kdash.data.preparation.cycles import Cycle, fit_cycle
from kdash.data.readers import names

EARTH_KM = 6371.0088  # the mean radius
_FLAT_KM = 2_500  # within this of their middle, a flat map is true to 3%
_UNITS = re.compile(r"( ?\b(deg\w*|[nsew]|north|south|east|west|[xy]))* ?")  # as in "lat (°N)"
_LATITUDE, _LONGITUDE = r"\b(latitude|lat)\b", r"\b(longitude|long|lon|lng)\b"


@dataclass(frozen=True, eq=False)
class Place:
    """In kilometres: on an azimuthal equidistant map if `flat`, and otherwise on the sphere."""

    latitude: Hashable
    longitude: Cycle
    frame: np.ndarray  # north, east and up, in the middle of the rows
    flat: bool

    @property
    def columns(self) -> list[Hashable]:
        return [self.latitude, self.longitude.column]

    @property
    def axes(self) -> dict[str, Hashable]:
        if self.flat:
            return {str(column): column for column in self.columns}
        both = f"{self.latitude} and {self.longitude.column}"
        return {f"{both} ({axis})": both for axis in "xyz"}

    @property
    def note(self) -> str:
        both = " and ".join(map(quoted, self.columns))
        return f"Took {both} as places, with distances on the globe."

    def __call__(self, degrees: np.ndarray) -> np.ndarray:
        degrees = np.where(np.abs(degrees[:, :1]) > 90, np.nan, degrees)
        points = np.einsum("ij,kj->ik", _on_sphere(degrees), self.frame)
        if not self.flat:
            return EARTH_KM * points
        arcs = np.arctan2(np.hypot(points[:, 0], points[:, 1]), points[:, 2])
        return EARTH_KM * points[:, :2] / np.sinc(arcs / np.pi).clip(1e-9)[:, None]


def _on_sphere(degrees: np.ndarray) -> np.ndarray:
    lat, lon = np.radians(degrees.T)
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def may_place(column: Hashable) -> bool:
    return re.search(f"{_LATITUDE}|{_LONGITUDE}", names.words_of(column)) is not None


def fit_places(numbers: Mapping[Hashable, np.ndarray]) -> list[Place]:
    """Pairs that are named alike, such as pickup_lat and pickup_lon, and are within range."""

    def by_rest(pattern: str) -> dict[str, Hashable]:
        words = {column: names.words_of(column) for column in numbers}
        return {re.sub(pattern, "", w): c for c, w in words.items() if re.search(pattern, w)}

    latitudes, longitudes, places = by_rest(_LATITUDE), by_rest(_LONGITUDE), []
    if len(latitudes) == len(longitudes) == 1 and all(
        map(_UNITS.fullmatch, (*latitudes, *longitudes))
    ):
        longitudes = dict(zip(latitudes, longitudes.values(), strict=True))
    for rest, latitude in latitudes.items():
        if (longitude := longitudes.get(rest, latitude)) == latitude:
            continue
        degrees = np.column_stack([numbers[latitude], numbers[longitude]])
        degrees = degrees[~np.isnan(degrees).any(axis=1)]
        valid = np.all(np.abs(degrees) <= (90, 360), axis=1)
        if valid.sum() <= 0.99 * len(degrees):
            continue
        points = _on_sphere(degrees := degrees[valid])
        x, y, z = points.mean(axis=0)
        lat, lon = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
        frame = _on_sphere(np.array([[lat + 90, lon], [0, lon + 90], [lat, lon]]))
        # A few rows may be far off, as when a missing position is written as zero.
        flat = np.quantile(points @ frame[2], 0.01) > np.cos(_FLAT_KM / EARTH_KM)
        places.append(Place(latitude, fit_cycle(longitude, degrees[:, 1], 360), frame, bool(flat)))
    return places
