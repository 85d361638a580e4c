"""Seeded tables whose groups are known, including tables that have none.

Each family is a function of a random generator that returns (X, labels); -1 marks noise.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from kdash.core.keys import generator
from kdash.datasets import make_clusters


def _stack(groups):
    return np.vstack(groups), np.repeat(np.arange(len(groups)), [len(g) for g in groups])


def _turn(rng, p):
    return np.linalg.qr(rng.normal(size=(p, p)))[0]


def _single(draw):
    def family(rng):
        n, p = rng.choice([40, 100, 300, 1000]), rng.choice([1, 2, 2, 3, 5, 10, 40, 200])
        return draw(rng, n, p), np.zeros(n, dtype=int)

    return family


def _correlated(rng, n, p):
    return rng.normal(size=(n, p)) @ rng.normal(size=(p, p))


def _one_trait(rng, n, p):
    loading = rng.uniform(0, 0.85)
    return loading * rng.normal(size=(n, 1)) + np.sqrt(1 - loading**2) * rng.normal(size=(n, p))


def _heavy(rng, n, p, df):
    return rng.normal(size=(n, p)) / np.sqrt(rng.chisquare(df, (n, 1)) / df)


def _measurements(rng, n, p):
    X = rng.normal(size=(n, 3)) @ rng.normal(size=(3, p)) + rng.normal(size=(n, p))
    return np.exp(X / X.std(axis=0) * rng.uniform(0.05, 0.8, p)) * 10 ** rng.uniform(-1, 3, p)


def _bent(rng, n, p):
    along = rng.normal(size=(n, 1))
    curve = along * rng.normal(size=p) + along**2 * rng.normal(0, 0.4, p)
    return curve + rng.normal(0, rng.uniform(0.1, 0.6), (n, p))


STRUCTURELESS = {
    "uniform": _single(lambda rng, n, p: rng.random((n, p))),
    "normal": _single(lambda rng, n, p: rng.normal(size=(n, p))),
    "correlated": _single(_correlated),
    "skewed": _single(lambda rng, n, p: np.exp(rng.uniform(0.4, 1) * _one_trait(rng, n, p))),
    "heavy": _single(lambda rng, n, p: _heavy(rng, n, p, rng.choice([2.5, 4, 6]))),
    "rounded": _single(lambda rng, n, p: np.round(rng.uniform(0.7, 4) * _one_trait(rng, n, p))),
    "counts": _single(lambda rng, n, p: rng.poisson(np.exp(1 + 0.4 * _one_trait(rng, n, p)))),
    "survey": _single(lambda rng, n, p: np.clip(np.round(3.3 + _one_trait(rng, n, p)), 1, 5)),
    "measurements": _single(_measurements),
    "bent": _single(_bent),
}


def _centres(rng, k, p, gap):
    """Random centres whose closest two are `gap` apart; in the plane, packed more evenly."""
    pool = rng.uniform(-1, 1, (k * (4 if p <= 3 else 1), p))
    chosen = pool[:1]
    while len(chosen) < k:
        room = np.linalg.norm(pool[:, None] - chosen, axis=2).min(axis=1)
        chosen = np.vstack([chosen, pool[room.argmax()]])
    return chosen * gap / pdist(chosen).min()


def _mixture(rng, p, gap, shape, most=10, rows=(150, 800)):
    k = rng.integers(2, most + 1)
    sizes = 25 + rng.multinomial(rng.integers(*rows), rng.dirichlet([3] * k))
    centres = _centres(rng, k, p, gap)
    return _stack([centre + shape(n, p) for centre, n in zip(centres, sizes, strict=True)])


def _ellipsoids(rng):
    return lambda n, p: rng.normal(size=(n, p)) * rng.uniform(0.4, 1.5, p) @ _turn(rng, p)


def separate(rng):
    return _mixture(rng, rng.choice([2, 3, 5, 10, 20, 50]), rng.uniform(5.5, 8), _ellipsoids(rng))


def many(rng):
    k = rng.integers(12, 21)
    centres = _centres(rng, k, 2, rng.uniform(3.2, 5.5))
    return _stack([centre + _ellipsoids(rng)(1000 // k, 2) for centre in centres])


def overlapping(rng):
    p, gap = rng.choice([2, 2, 3, 6]), rng.uniform(2.8, 3.8)
    return _mixture(rng, p, gap, _ellipsoids(rng), most=9, rows=(400, 850))


def heavy_tailed(rng):
    p = rng.choice([2, 4, 10, 30])
    return _mixture(rng, p, rng.uniform(7, 10), lambda n, p: _heavy(rng, n, p, 3), most=7)


def skewed(rng):
    def shape(n, p):
        return np.exp(0.6 * rng.normal(size=(n, p))) @ _turn(rng, p)

    return _mixture(rng, rng.choice([2, 4, 10]), rng.uniform(5, 8), shape, most=7)


def correlated(rng):
    """Separate groups, seen through one linear map that stretches some directions tenfold."""
    p = rng.choice([2, 4, 8, 20])
    X, labels = _mixture(rng, p, rng.uniform(6, 9), lambda n, p: rng.normal(size=(n, p)), most=6)
    return X @ _turn(rng, p) * np.geomspace(1, 10, p) @ _turn(rng, p), labels


def wide(rng):
    p = rng.choice([100, 300, 1000])
    gap = rng.uniform(2.2, 3) * p**0.25
    return _mixture(rng, p, gap, lambda n, p: rng.normal(size=(n, p)), most=6, rows=(20, 200))


def noise_columns(rng):
    X, labels = _mixture(rng, rng.choice([2, 3]), rng.uniform(6, 9), _ellipsoids(rng), most=5)
    noise = rng.normal(size=(len(X), rng.choice([3, 10, 30])))
    return np.hstack([X / X.std(axis=0), noise]), labels


def unequal(rng):
    """Groups that differ fivefold in spread and tenfold in size."""
    k, p = rng.integers(2, 7), rng.choice([2, 3, 8])
    spreads, sizes = np.exp(rng.uniform(-1.6, 0, k)), np.geomspace(300, 30, k).astype(int)
    centres = _centres(rng, k, p, 1)
    needed = 3 * pdist(spreads[:, None], lambda a, b: (a + b)[0])
    centres *= np.max(needed / pdist(centres))
    return _stack([rng.normal(centres[c], spreads[c], (sizes[c], p)) for c in range(k)])


def _arc(rng, n, radius, start=0.0, end=2 * np.pi):
    angle = rng.uniform(start, end, n)
    return radius * np.c_[np.cos(angle), np.sin(angle)]


def _blurred(rng, groups, sd):
    return _stack([group + rng.normal(0, sd, group.shape) for group in groups])


def rings(rng):
    radii = np.arange(rng.integers(2, 4)) + rng.choice([0, 1])
    groups = [_arc(rng, rng.integers(150, 330), radius) for radius in radii]
    return _blurred(rng, groups, rng.uniform(0.03, 0.13))


def moons(rng):
    upper, lower = (_arc(rng, rng.integers(90, 450), 1, 0, np.pi) for _ in range(2))
    return _blurred(rng, [upper, (1, 0.5) - lower], rng.uniform(0.04, 0.11))


def spirals(rng):
    arms, groups = rng.integers(2, 4), []
    for arm in range(arms):
        along = np.sqrt(rng.uniform(0.05, 1, 900 // arms)) * 2.5 * np.pi
        angle = along + 2 * np.pi * arm / arms
        groups.append(along[:, None] * np.c_[np.cos(angle), np.sin(angle)])
    return _blurred(rng, groups, rng.uniform(0.05, 0.2))


def strips(rng):
    bend, groups = rng.choice([0, 0.6]), []
    for level in range(rng.integers(2, 5)):
        x = rng.uniform(0, 10, rng.integers(120, 250))
        groups.append(np.c_[x, level + bend * np.sin(x)] @ [[0.8, 0.6], [-0.6, 0.8]])
    return _blurred(rng, groups, rng.uniform(0.04, 0.12))


def slabs(rng):
    """Evenly filled rectangles with narrow lanes between them."""
    lane, rows = rng.uniform(0.15, 0.35), rng.integers(120, 240)
    corners = [(0, 0), (1 + lane, 0), (0, 1 + lane), (1 + lane, 1 + lane)][: rng.integers(2, 5)]
    return _stack([corner + rng.random((rows, 2)) for corner in corners])


def shells(rng):
    directions = rng.normal(size=(rng.integers(250, 500), 3))
    shell = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return _blurred(rng, [shell, rng.normal(0, 0.13, (rng.integers(100, 400), 3))], 0.04)


def assorted(rng):
    """A ring round a blob, a bar and two more blobs."""
    bar = rng.uniform((-3, -4.4), (7, -3.8), (200, 2))
    blobs = [rng.normal(centre, 0.4, (80, 2)) for centre in [(0, 0), (5, 2), (5.5, -1)]]
    return _blurred(rng, [_arc(rng, 300, 2.7), bar, *blobs], rng.uniform(0.05, 0.15))


def cluttered(rng):
    """Another family, with up to a tenth of its rows again strewn over the background."""
    X, labels = (rings, moons, slabs, assorted, many)[rng.integers(5)](rng)
    extra = int(rng.uniform(0.03, 0.1) * len(X))
    clutter = rng.uniform(X.min(axis=0), X.max(axis=0), (extra, X.shape[1]))
    return np.vstack([X, clutter]), np.r_[labels, np.full(extra, -1)]


def _outline(rng, corners, n):
    corners = np.array(corners, dtype=float)
    lengths = np.r_[0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1))]
    along = rng.uniform(0, lengths[-1], n)
    return np.column_stack([np.interp(along, lengths, column) for column in corners.T])


def polygons(rng):
    """The outline of a polygon, with a blob inside it and a zigzag beside it."""
    angles = np.linspace(0, 2 * np.pi, rng.integers(4, 8))
    frame = _outline(rng, 4 * np.c_[np.cos(angles), np.sin(angles)], rng.integers(200, 450))
    turns = [(6 + 2.5 * (i % 2), y) for i, y in enumerate(np.linspace(-4, 4, rng.integers(3, 6)))]
    groups = [frame, _outline(rng, turns, rng.integers(120, 300)), rng.normal(0, 0.3, (70, 2))]
    return _blurred(rng, groups, rng.uniform(0.04, 0.2))


def necks(rng):
    """Evenly filled discs of different sizes, each of which all but touches the one before."""
    radii, centre, groups = rng.uniform(0.5, 1.3, rng.integers(2, 6)), np.zeros(2), []
    for radius in radii:
        centre = centre + _arc(rng, 1, radius + 0.04, -0.3, 0.3)[0]
        n = int(130 * radius**2)
        groups.append(centre + _arc(rng, n, radius) * np.sqrt(rng.random((n, 1))))
        centre[0] += radius + 0.04
    return _stack(groups)


def _any_shape(rng):
    n, size, blur = (
        int(rng.choice([40, 80, 150, 250])),
        rng.uniform(0.6, 1.6),
        rng.uniform(0.02, 0.1),
    )
    shapes = [
        rng.normal(size=(n, 2)) * rng.uniform(0.15, 0.45, 2),
        _arc(rng, n, 1) * np.sqrt(rng.random((n, 1))),
        rng.uniform(-1, 1, (n, 2)) * (1.5, rng.uniform(0.1, 0.8)),
        _arc(rng, 2 * n, 1.5, 0, rng.choice([2, 3.2, 4.5, 6.3])) + rng.normal(0, blur, (2 * n, 2)),
        _outline(rng, [(-1, 1), (-1, -1), (1.5, -1)], 2 * n) + rng.normal(0, blur, (2 * n, 2)),
    ]
    return size * shapes[rng.integers(len(shapes))] @ _turn(rng, 2)


def scenes(rng):
    """Shapes of any kind and density, each pushed up to the others until a narrow gap is left."""
    groups = [_any_shape(rng)]
    for _ in range(rng.integers(1, 6)):
        shape, heading, gap = _any_shape(rng), _arc(rng, 1, 1), rng.uniform(0.25, 0.7)
        placed, distance = KDTree(np.vstack(groups)), 15.0
        while distance > 0 and placed.query(shape + distance * heading)[0].min() > gap:
            distance -= 0.05
        groups.append(shape + distance * heading)
    return _stack(groups)


def measured(rng):
    """Like measurements of species: correlated, skewed, in unequal units, and a little mixed."""
    p, q = rng.choice([4, 7, 13, 30]), rng.integers(2, 5)
    traits, labels = _mixture(rng, q, rng.uniform(4, 6), _ellipsoids(rng), most=4, rows=(80, 500))
    X = traits @ rng.normal(size=(q, p)) + rng.normal(size=(len(traits), p)) * rng.uniform(
        0.4, 1, p
    )
    X = np.exp(X / X.std(axis=0) * rng.uniform(0.05, 0.5, p))
    return X * 10 ** rng.uniform(-1, 3, p), labels


def _named(*families):
    return {family.__name__: family for family in families}


GROUPS = {
    "structureless": STRUCTURELESS,
    "blobs": _named(separate, many, overlapping, unequal),
    "awkward": _named(heavy_tailed, skewed, correlated, wide, noise_columns, measured),
    "shaped": _named(
        rings, moons, spirals, strips, slabs, shells, assorted, cluttered, polygons, necks, scenes
    ),
}


def generated(draws, seed=0):
    """Yield (group, name, X, [labels]) for that many draws of every family."""
    for group, families in GROUPS.items():
        for name, family in families.items():
            for draw in range(draws):
                rng = generator(seed, f"{group} {name}", draw)
                X, labels = family(rng)
                order = rng.permutation(len(X))
                yield group, f"{name}_{draw}", X[order].astype(float), [labels[order]]


def touching(count, seed=0):
    """Like `generated`: two to eight round clusters that overlap by 2 to 5%, in small tables."""
    rng = np.random.default_rng([seed, count])
    for i in range(count):
        n, k, p = (int(rng.integers(low, high + 1)) for low, high in ((150, 500), (2, 8), (2, 10)))
        X, labels = make_clusters(
            n, k, p, overlap=rng.uniform(0.02, 0.05), seed=int(rng.integers(2**31))
        )
        yield "touching", f"touching_{i}", X, [labels]
