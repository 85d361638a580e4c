"""kdash beside each field's usual pipeline, for accuracy and time.

    pip install '.[cells,umap]' scanpy igraph
    python -m benchmarks.fields real FOLDER
    python -m benchmarks.fields large

FOLDER is that of `benchmarks.real_tables`, with omics/blood_cells and signals/titles. Each is also
drawn from: tables of some of its classes, and single classes. scanpy and igraph are peers only.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import anndata
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import kdash
from benchmarks.real_tables import class_draws, in_folder
from benchmarks.speed.measuring import table as markdown

DRAWS = 8
CELLS, GENES, TYPES = 50_000, 20_000, 10


def by_scanpy(data):
    """Its tutorial's steps, with Leiden at its default resolution."""
    import scanpy as sc

    data = data.copy()
    if data.X.min() >= 0:
        sc.pp.normalize_total(data)
        sc.pp.log1p(data)
        sc.pp.highly_variable_genes(data, n_top_genes=2_000)
    sc.pp.pca(data, min(50, len(data) - 1))
    sc.pp.neighbors(data)
    sc.tl.leiden(data, flavor="igraph", n_iterations=2)
    return data.obs["leiden"].to_numpy()


def by_umap(table):
    """With the settings of BERTopic."""
    from sklearn.cluster import HDBSCAN
    from umap import UMAP

    reducer = UMAP(15, 5, metric="cosine", min_dist=0.0, random_state=0)
    return HDBSCAN(10).fit_predict(reducer.fit_transform(np.stack(table["embedding"])))


def by_kdash(data):
    return kdash.analyze(data).labels.to_numpy()


def as_cells(table):
    return anndata.AnnData(table.to_numpy(np.float32))


def as_embeddings(table):
    return pd.DataFrame({"embedding": list(table.to_numpy())})


def raw_blood_cells():
    """The same cells as counts, which scanpy ships as log(1 + counts per 10,000)."""
    import scanpy as sc

    data = sc.datasets.pbmc68k_reduced()
    counts = np.expm1(data.raw.X.toarray()) * data.obs[["n_counts"]].to_numpy() / 1e4
    return pd.DataFrame(counts.round()), pd.factorize(data.obs["bulk_labels"])[0]


def timed(method, data):
    start = time.perf_counter()
    return method(data), time.perf_counter() - start


def real(folder):
    tables = {name: (table, classes) for _, name, table, classes in in_folder(folder)}
    cells, texts = (as_cells, "scanpy", by_scanpy), (as_embeddings, "UMAP, HDBSCAN", by_umap)
    sets = {
        "Blood cells, scaled": (tables["blood_cells"], *cells),
        "Blood cells, counts": (raw_blood_cells(), *cells),
        "Titles, embedded": (tables["titles"], *texts),
    }
    for name, ((table, classes), form, peer, by_peer) in sets.items():
        draws = list(class_draws(table, classes, DRAWS, np.random.default_rng(0)))
        for label, method in (("kdash", by_kdash), (peer, by_peer)):
            # The draws come first, so that neither is timed while it compiles.
            found = [(method(form(rows)), known) for rows, known in draws]
            rands = [adjusted_rand_score(known, labels) for labels, known in found if known.any()]
            whole = [len(set(labels) - {-1}) <= 1 for labels, known in found if not known.any()]
            labels, seconds = timed(method, form(table))
            yield {
                "Data": f"{name} ({classes.max() + 1} classes)",
                "Method": label,
                "k": len(set(labels) - {-1}),
                "Adjusted Rand": f"{adjusted_rand_score(classes, labels):.2f}",
                f"In {DRAWS} draws": f"{np.mean(rands):.2f}",
                "Single classes left whole": f"{sum(whole)} of {len(whole)}",
                "Seconds": f"{seconds:.1f}",
            }


def write_cells(path):
    """Poisson counts. Each type is two thirds the size of the last, with 100 genes of its own."""
    random, shares = np.random.default_rng(0), (2 / 3) ** np.arange(TYPES)
    types = random.choice(TYPES, CELLS, p=shares / shares.sum())
    rates = np.tile(random.lognormal(-3.2, 1.5, GENES), (TYPES, 1))
    for rate in rates:
        rate[random.choice(GENES, 100)] += random.lognormal(0, 0.5, 100)
    blocks = [
        sparse.csr_matrix(
            random.poisson(rates[some] * random.lognormal(0, 0.4, (len(some), 1))), dtype="f4"
        )
        for some in np.array_split(types, 50)
    ]
    obs = pd.DataFrame({"type": types}, pd.Index(map(str, range(CELLS)), dtype=object))
    var = pd.DataFrame(index=pd.Index(map("G{}".format, range(GENES)), dtype=object))
    anndata.AnnData(sparse.vstack(blocks, format="csr"), obs, var).write_h5ad(path)


def described(data):
    result = kdash.analyze(data)
    result.describe()
    return result.labels.to_numpy()


LARGE = {
    "kdash, from the file": described,
    "kdash, from an AnnData": lambda path: described(anndata.read_h5ad(path)),
    "scanpy": lambda path: by_scanpy(anndata.read_h5ad(path)),
}


def one_large(name, path):
    if name == "write":
        return write_cells(path)
    labels, seconds = timed(LARGE[name], path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    types = anndata.read_h5ad(path, backed="r").obs["type"]
    return {
        "Method": name,
        "k": len(set(labels) - {-1}),
        "Adjusted Rand": f"{adjusted_rand_score(types, labels):.2f}",
        "Seconds": f"{seconds:.0f}",
        "Peak GiB": f"{peak:.1f}",
    }


def large():
    """Each in a process of its own, for its peak memory."""
    with TemporaryDirectory() as folder:
        for name in ("write", *LARGE):
            command = ["-m", "benchmarks.fields", "one", name, Path(folder, "cells.h5ad")]
            if line := json.loads(subprocess.check_output([sys.executable, *command])):
                yield line


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["real", "large", "one"])
    parser.add_argument("arguments", nargs="*")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    if given.part == "one":
        print(json.dumps(one_large(*given.arguments)))
    else:
        print(markdown(list({"real": real, "large": large}[given.part](*given.arguments))))


if __name__ == "__main__":
    main()
