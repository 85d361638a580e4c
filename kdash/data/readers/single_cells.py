"""AnnData, in memory or as an .h5ad file: the matrix, `obs` beside it, and `obsm`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from scipy import sparse

from kdash.core.text import quoted
from kdash.data import limits
from kdash.data.readers import names
from kdash.data.readers.columns import names_beside, unique_names
from kdash.data.readers.formats import foreign
from kdash.data.readers.frames import read_object
from kdash.data.readers.source import Source
from kdash.data.readers.values import are_whole
from kdash.errors import DataError, needing, unknown_name

HDF5 = b"\x89HDF\r\n"
_FEW_GENES = 50  # so few are measurements like any others, as in cytometry
_BLOCK_CELLS = 2**24
_BESIDE = ("obs/", "obsm/", "var/", "raw/var/")
# For each name that can be asked for, how to get the matrix and the names of its columns.
_Matrices = dict[str, Callable[[], tuple[Any, pd.Index]]]


def is_anndata(data: object) -> bool:
    return all(hasattr(type(data), part) for part in ("obs", "var", "obsm", "layers"))


def read_anndata(name: str, data: Any, layer: str | None) -> Source:
    matrices: _Matrices = {} if data.X is None else {"X": lambda: (data.X, data.var_names)}
    for key in filter(None, data.layers):
        matrices[key] = partial(lambda key: (data.layers[key], data.var_names), key)
    if data.raw is not None:
        matrices["raw"] = lambda: (data.raw.X, data.raw.var_names)
    return _source(name, data.obs, matrices, dict(data.obsm), layer)


def read_h5ad(name: str, file: Path | IO[bytes], layer: str | None) -> Source:
    """Only the matrix that is asked for is read, and a dense one a few rows at a time."""
    with needing("cells", "Reading an .h5ad file"):
        import h5py
        from anndata.io import read_elem

    def matrix(part: Any, var: Any) -> tuple[Any, pd.Index]:
        genes = read_elem(var).index
        if isinstance(part, h5py.Dataset):
            return part, genes
        limits.check_count(
            max(array.size for array in part.values()), "stored cells", limits.MAX_CELLS
        )
        whole = read_elem(part)
        whole.check_format(full_check=True)  # SciPy's routines trust the indices
        return whole, genes

    with h5py.File(file, "r") as root:
        links: dict[str, object] = {}
        root.visititems_links(links.__setitem__)
        own = all(isinstance(link, h5py.HardLink) for link in links.values())
        arrays = {p: root[p] for p in links if own and isinstance(root[p], h5py.Dataset)}
        if not own or any(array.external or array.is_virtual for array in arrays.values()):
            raise DataError(f"{quoted(name)} refers to other files, which kdash does not open.")
        beside = sum(array.nbytes for p, array in arrays.items() if p.startswith(_BESIDE))
        if not {"obs", "var"} <= root.keys():
            raise foreign(name, "an HDF5 file other than an .h5ad")
        if not isinstance(root["obs"], h5py.Group):
            raise DataError(f"{quoted(name)} is from before anndata 0.7. Save it again.")
        limits.check_bytes(
            f"What describes the cells of {quoted(name)}", beside, limits.MAX_FILE_BYTES
        )
        stored = {**({"X": root["X"]} if "X" in root else {}), **root.get("layers", {})}
        matrices: _Matrices = {k: partial(matrix, part, root["var"]) for k, part in stored.items()}
        if "raw/X" in root:
            matrices["raw"] = partial(matrix, root["raw/X"], root["raw/var"])
        obsm = read_elem(root["obsm"]) if "obsm" in root else {}
        return _source(name, read_elem(root["obs"]), matrices, obsm, layer)


def _source(
    name: str, obs: pd.DataFrame, matrices: _Matrices, obsm: Mapping[str, Any], layer: str | None
) -> Source:
    embeddings = {
        key: np.array(values)
        for key, entry in obsm.items()
        if (values := np.asarray(entry)).ndim == 2 and values.dtype.kind in "iuf"
        if len(values) == len(obs)
    }
    offered = tuple(dict.fromkeys([*matrices, *embeddings]))
    if not offered:
        raise DataError(f"{quoted(name)} holds no matrix to cluster.")
    if (layer := layer or offered[0]) not in offered:
        raise unknown_name("layer or obsm entry", layer, offered)
    if layer in matrices:
        embeddings.pop(layer, None)
    limits.check_count(len(obs), "rows", limits.MAX_ROWS)
    source = replace(
        read_object(name, obs, "."), layers=offered, layer=layer, embeddings=embeddings
    )
    if not matrices:
        return source
    # Beside an obsm entry, the genes only describe the clusters.
    values, genes = matrices[layer if layer in matrices else next(iter(matrices))]()
    if values.shape != (len(obs), len(genes)):
        raise ValueError("Its matrix does not match obs and var")
    limits.check_count(len(genes), "columns", limits.MAX_SPARSE_COLUMNS)
    matrix, columns = _compact(values), pd.Index(unique_names(list(genes)))
    if len(genes) > _FEW_GENES or layer not in matrices:
        return replace(source, sparse=matrix, sparse_columns=columns, genes=True)
    limits.check_shape(*matrix.shape)
    own = names_beside(source.table.columns, columns)
    table = source.table.copy()
    table[own] = matrix.toarray().astype(float)
    described = [c for c in source.table if not names.CLASS.fullmatch(names.words_of(c))]
    return replace(
        source, table=table, headings=(), declared=dict.fromkeys(described, "annotation")
    )


def _compact(values: Any) -> sparse.csr_array:
    """A copy by rows, in the narrowest type that holds it: counts seldom need over two bytes."""
    if hasattr(values, "to_memory"):  # sparse, and backed by a file
        values = values.to_memory()
    if sparse.issparse(values):
        limits.check_count(values.nnz, "stored cells", limits.MAX_CELLS)
        rows = values.tocsr()
        kind = np.float32 if rows.dtype == np.float32 else np.float64
        if rows.data.min(initial=0) >= 0 and rows.data.max(initial=0) < 2**16:
            kind = np.uint16 if are_whole(rows.data) else kind  # type: ignore[assignment]
        parts = rows.data.astype(kind), rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
        return sparse.csr_array(parts, shape=rows.shape)
    count, width = values.shape
    limits.check_count(count * width, "cells", limits.MAX_DENSE_COUNTS)
    blocks, stored, step = [], 0, max(1, _BLOCK_CELLS // max(1, width))
    for start in range(0, max(1, count), step):
        blocks.append(_compact(sparse.csr_array(np.asarray(values[start : start + step]))))
        if (stored := stored + blocks[-1].nnz) > limits.MAX_CELLS:
            raise DataError(f"The matrix has over {limits.MAX_CELLS:,} cells other than zero.")
    return sparse.vstack(blocks, format="csr")
