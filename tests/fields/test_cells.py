import io
import sys
import tracemalloc

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import kdash
from kdash.cli import run
from kdash.data import DataOptions, Upload, prepare
from kdash.data.export import labelled_table
from kdash.data.preparation import counts as counting
from kdash.data.preparation import genes
from kdash.data.readers import single_cells
from kdash.ui.controls import layer_menu
from tests.fields.making import annotated, cells, counts, found, said
from tests.panels.opening import opened, settled

QUICK = {"criteria": "silhouette", "k_max": 4}


@pytest.fixture(scope="module")
def made():
    data, types = cells()
    data.obsm["X_umap"] = np.random.default_rng(0).normal(size=(len(types), 2))
    return data, types, kdash.analyze(data, references=2)


@pytest.fixture(scope="module")
def file(made, tmp_path_factory):
    made[0].write_h5ad(path := tmp_path_factory.mktemp("cells") / "cells.h5ad")
    return path


def space_of(data, **options):
    return prepare(data, DataOptions(**options)).space.X


def test_raw_counts_give_their_types_and_each_type_its_markers(made):
    _, types, result = made
    assert found(result, types) and "raw counts" in said(result)
    assert "set aside" not in result.reason
    described = result.describe()
    for kind in range(3):
        line = described.loc[result.labels[types == kind].iloc[0]]
        assert {int(gene[1:]) // 25 for gene in line["markers"]} == {kind}
        assert f"kind is type {kind}" in line["annotations"]


def test_leiden_is_swept_and_judged_beside_the_verdict(made):
    _, types, result = made
    assert result.picks.query("algorithm == 'leiden'")["k"].tolist() == [3]
    assert kdash.compare(result.partition(3, "leiden"), types)["adjusted_rand"] > 0.95
    assert "The resolution is" in said(result)


def test_depth_alone_makes_no_clusters():
    matrix, types = counts(sizes=(200,))
    deep = np.random.default_rng(0).binomial(matrix, np.linspace(0.4, 1, 200)[:, None])
    assert kdash.analyze(annotated(sparse.csr_matrix(deep), types), references=2).k == 1


def test_counts_are_normalised_as_on_paper():
    matrix = sparse.csr_array(np.array([[1, 3, 0], [4, 4, 0], [0, 6, 6], [0, 0, 0]]))
    expression, _ = counting.fit_expression(matrix, DataOptions(counts=True))
    expected = np.log1p([[2, 0], [4, 0], [0, 4], [0, 0]])  # the median total is 8
    np.testing.assert_allclose(expression(matrix, np.array([0, 2])).toarray(), expected)


def test_the_variable_genes_are_those_of_the_types(monkeypatch):
    monkeypatch.setattr(counting, "VARIABLE_GENES", 100)
    kept = prepare(cells(fold=12)[0], DataOptions()).columns
    assert len(kept) == 100 and sum(int(gene[1:]) < 75 for gene in kept) > 40  # chance is 12


def test_every_container_of_the_same_counts_gives_the_same_rows(made, file, tmp_path):
    data, types, result = made
    dense = annotated(data.X.toarray(), types)
    dense.write_h5ad(tmp_path / "dense.h5ad")
    table = data.to_df().astype(int)
    table.T.rename_axis("gene").to_csv(tmp_path / "genes.csv")
    table.assign(label=types).rename_axis("barcode").to_csv(tmp_path / "cells.csv")
    others = (
        *(file, Upload("cells.h5ad", file.read_bytes()), anndata.read_h5ad(file, backed="r")),
        *(dense, annotated(data.X.tocsc(), types), data.X, *sorted(tmp_path.iterdir())),
    )
    for other in others:
        np.testing.assert_allclose(space_of(other), result.dataset.space.X, atol=1e-6)
    written = labelled_table(prepare(tmp_path / "cells.csv", DataOptions()), result.labels)
    assert list(written) == ["barcode", *table, "label", "cluster"]


def test_pixels_and_genotypes_are_no_counts():
    random = np.random.default_rng(0)
    inked = random.random((40, 600)) < 0.2
    for values in (
        inked * random.choice([255, 253, 120, 1], inked.shape, p=[0.5, 0.3, 0.1, 0.1]),
        inked * random.integers(1, 3, inked.shape),
    ):
        assert prepare(values, DataOptions()).form is None


def test_a_layer_or_an_obsm_entry_can_be_named(made):
    data, types, result = made
    other = annotated(data.X.log1p(), types)
    other.layers["counts"], other.obsm["X_pca"] = data.X, result.dataset.space.X[:, :5]
    assert "normalised already" in " ".join(prepare(other, DataOptions()).notes)
    np.testing.assert_allclose(space_of(other, layer="counts"), result.dataset.space.X)
    on_entry = kdash.analyze(other, layer="X_pca", **QUICK)
    np.testing.assert_array_equal(on_entry.dataset.space.X, other.obsm["X_pca"])
    assert all(gene.startswith("G") for gene in on_entry.describe()["markers"].sum())
    assert on_entry.predict(other)["cluster"].equals(on_entry.labels)
    with pytest.raises(kdash.DataError, match="Did you mean 'X_pca'"):
        kdash.analyze(other, layer="X_PCa")
    with pytest.raises(kdash.DataError, match="no AnnData"):
        kdash.analyze(np.eye(9), layer="counts")


def test_few_variables_are_measurements(made):
    data, types, result = made
    dataset = prepare(annotated(result.dataset.space.X[:, :3], types), DataOptions())
    assert dataset.columns == ["G0", "G1", "G2"] and list(dataset.annotations) == list(data.obs)


def test_labels_go_back_to_obs_by_name(made):
    data, _, result = made
    shuffled = data[::-2].copy()
    result.rename(["T", "B", "NK"]).to_obs(shuffled, "type")
    expected = result.labels.map({0: "T", 1: "B", 2: "NK"})[shuffled.obs_names]
    assert shuffled.obs["type"].dtype == "category" and list(shuffled.obs["type"]) == list(expected)
    assert list(data.obs) == ["kind", "depth"]
    result.to_obs(shuffled)
    with pytest.raises(kdash.DataError, match="has clusters already"):
        result.to_obs(shuffled)


def test_the_command_writes_a_copy_of_the_file_with_labels(made, file, tmp_path, capsys):
    data, _, result = made
    out = tmp_path / "out.h5ad"
    assert run(["choose", str(file), "--references", "2", "--labels", str(out)]) == 0
    written = anndata.read_h5ad(out)
    assert written.obs["cluster"].astype(int).tolist() == result.labels.tolist()
    assert list(written.obs) == ["kind", "depth", "cluster", "confidence"]
    assert (written.X != data.X).nnz == 0 and list(written.obsm) == ["X_umap"]


def test_new_cells_are_assigned_and_a_saved_result_is_whole(made, tmp_path):
    _, types, result = made
    result.save(tmp_path / "model", data=False)
    result.save(tmp_path / "whole")
    new = cells(seed=1)[0][:, ::-1]
    labels = kdash.load(tmp_path / "model").predict(new)["cluster"]
    assert np.mean(labels.to_numpy() == result.labels.to_numpy()) > 0.95
    assert kdash.load(tmp_path / "whole").describe().equals(result.describe())
    with pytest.raises(kdash.DataError, match="made of raw counts"):
        result.predict(annotated(made[0].X.log1p(), types))


def test_the_scatter_shows_the_embedding_that_the_data_has(made):
    data, _, result = made
    np.testing.assert_allclose(kdash.diagnostics.scatter(result)[["x", "y"]], data.obsm["X_umap"])


def test_a_dense_file_is_never_whole_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(single_cells, "_BLOCK_CELLS", 2**16)
    matrix = np.random.default_rng(0).poisson(0.03, (2_000, 2_000)).astype(np.float32)
    annotated(matrix, np.zeros(2_000, int)).write_h5ad(tmp_path / "dense.h5ad")
    tracemalloc.start()
    source = kdash.data.read(tmp_path / "dense.h5ad")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < matrix.nbytes / 4 and np.array_equal(source.sparse.toarray(), matrix)


@pytest.mark.parametrize("way", ["link", "storage"])
def test_an_upload_cannot_reach_other_files(file, tmp_path, way):
    (private := tmp_path / "private").write_bytes(bytes(320))
    with h5py.File(content := io.BytesIO(file.read_bytes()), "r+") as root:
        if way == "link":
            root["obsm/X_other"] = h5py.ExternalLink(str(file), "obsm/X_umap")
        else:
            root["obsm"].create_dataset("X_other", (160, 2), "u1", external=[(private, 0, 320)])
    with pytest.raises(kdash.DataError, match="refers to other files"):
        kdash.data.read(Upload("cells.h5ad", content.getvalue()))


def test_a_missing_extra_and_a_damaged_file_each_give_one_line(file, monkeypatch):
    with pytest.raises(kdash.DataError, match="damaged"):
        kdash.data.read(Upload("cells.h5ad", file.read_bytes()[:5_000]))
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(kdash.DataError, match=r"pip install 'kdash\[cells\]'\.$"):
        kdash.analyze(file)


def intensities():
    random, groups = np.random.default_rng(0), np.arange(24) % 2
    logs = random.normal(6, 1.5, (300, 1)) + random.normal(0, 0.4, (300, 24))
    logs[:60] += 1.5 * groups
    index = pd.Index([f"{i}_at" for i in range(300)], name="Name")
    return pd.DataFrame(np.exp(logs).round(1), index).add_prefix("s"), groups


@pytest.mark.parametrize("version", ["1.2", "1.3", "csv"])
def test_genes_by_samples_are_turned(version):
    table, groups = intensities()
    lines = table.set_index(pd.Index(["na"] * 300, name="Description"), append=True).to_csv(
        sep="\t"
    )
    head, body = lines.split("\n", 1)
    dose = "\t".join(["dose", "na", *np.array(["low", "high"])[groups]])
    text = {
        "1.2": f"#1.2\n300\t24\n{lines}",
        "1.3": f"#1.3\n300\t24\t1\t1\n{head}\n{dose}\n{body}",
        "csv": table.to_csv(),
    }[version]
    upload = Upload("genes", text.encode())
    result = kdash.analyze(upload, **QUICK)
    assert found(result, groups) and list(result.labels.index) == list(table.columns)
    assert "Turned" in said(result) and "logarithms" in said(result)
    assert ("dose" in result.dataset.table) == (version == "1.3")
    assert result.predict(upload)["cluster"].equals(result.labels)
    assert prepare(upload, DataOptions(cluster="rows")).space.n == 300


def test_a_course_of_time_keeps_its_genes_as_rows_and_asks():
    table = intensities()[0].set_axis([f"{10 * i} min" for i in range(24)], axis=1)
    dataset = prepare(table, DataOptions())
    assert dataset.space.n == 300 and genes.ASK in dataset.notes


def test_an_upload_offers_its_layers_and_comes_back_with_labels(file):
    state = settled(Upload("cells.h5ad", file.read_bytes()))
    assert layer_menu(state).value == "X"
    files, handed = opened(state, "Take away").files, []
    files.saver.hand_over = lambda *given: handed.append(given)
    files.offers[0].use("Download .h5ad")
    state.jobs.wait()
    with h5py.File(io.BytesIO(handed[0][1])) as root:
        assert root["obs/cluster/codes"][:].tolist() == state.labels.tolist()


def test_a_clustering_in_obs_is_validated(made):
    assert kdash.validate(made[0], "kind", references=2).holds == ["type 0", "type 1", "type 2"]


def test_the_estimator_labels_the_rows_that_it_is_given():
    assert len(kdash.AutoCluster(**QUICK).fit_predict(intensities()[0])) == 300
