import io
import shutil
import sys

import huggingface_hub
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

import kdash
from kdash.data import DataOptions, Upload, prepare
from kdash.data.export import labels_file
from kdash.data.preparation.sentences import embedded
from kdash.data.preparation.texts import fit_terms
from tests.fields.making import TOPICS, found, said, texts, vectors

MODEL = "Xenova/all-MiniLM-L6-v2"
TEXTS, TOPIC = texts()
VECTORS, GROUPS = vectors()
POSTS = pd.DataFrame({"id": range(150), "stars": np.arange(150) % 5, "post": TEXTS})


def with_vectors(cells):
    return pd.DataFrame({"tokens": np.arange(120) * 37 % 41 * 3, "embedding": cells})


@pytest.fixture(scope="module")
def posts():
    return kdash.analyze(POSTS, references=2)


def test_vectors_are_clustered_by_direction_whatever_their_length(tmp_path):
    lengths = np.random.default_rng(0).lognormal(0, 1, (120, 1))
    table = with_vectors(list(VECTORS * lengths))
    result = kdash.analyze(table, references=2)
    assert found(result, GROUPS) and "cosine" in said(result)
    assert result.dataset.roles["tokens"].role == "annotation"
    result.save(tmp_path / "whole")
    loaded = kdash.load(tmp_path / "whole")
    np.testing.assert_array_equal(
        np.stack(loaded.dataset.source.table["embedding"]), VECTORS * lengths
    )
    for new in (table[["embedding"]], VECTORS * lengths):
        assert loaded.predict(new)["cluster"].tolist() == result.labels.tolist()
    written = Upload("out.csv", labels_file(result.dataset, result.labels))
    np.testing.assert_allclose(prepare(written, DataOptions()).space.X, result.dataset.space.X)


@pytest.mark.parametrize(
    "written",
    [
        lambda v: v.tolist(),
        lambda v: tuple(v),
        lambda v: str(v.tolist()),
        lambda v: str(list(v)),  # np.float64(…)
        str,  # NumPy's own, over several lines
        lambda v: " ".join(map(str, v)),
        lambda v: "{" + ",".join(map(str, v)) + "}",
    ],
)
def test_each_way_to_save_vectors_gives_the_same_rows(written):
    table = with_vectors([None, *map(written, VECTORS[1:])])
    files = table.to_csv(index=False).encode(), table.to_parquet()
    for data in (table, *(io.BytesIO(content) for content in files)):
        dataset = prepare(data, DataOptions())
        assert dataset.rows[0] == 1
        np.testing.assert_allclose(dataset.space.X, normalize(VECTORS[1:]), atol=1e-7)


def test_lists_that_arrow_holds_survive_parquet_and_a_saved_result(tmp_path):
    table = with_vectors(pd.array(VECTORS.tolist(), pd.ArrowDtype(pa.list_(pa.float64()))))
    for data in (table, io.BytesIO(table.to_parquet())):
        kdash.analyze(data, criteria="elbow", k_max=3).save(tmp_path / "whole")
        kept = kdash.load(tmp_path / "whole").dataset.source.table["embedding"]
        np.testing.assert_array_equal(np.stack(kept), VECTORS)


def test_damaged_vectors_are_named():
    cut = with_vectors([str(np.tile(v, 30)) for v in VECTORS])
    with pytest.raises(kdash.DataError, match="cut short"):
        kdash.analyze(cut)
    with pytest.raises(kdash.DataError, match="48 numbers, but that of row 120 has 47"):
        kdash.analyze(with_vectors([*VECTORS[:-1], VECTORS[-1, 1:]]))


def test_short_vectors_join_the_other_columns_and_centred_ones_keep_their_length():
    dataset = prepare(with_vectors(list(VECTORS[:, :2])), DataOptions())
    assert dataset.columns == ["tokens", "embedding[0]", "embedding[1]"]
    centred = VECTORS - VECTORS.mean(axis=0)
    np.testing.assert_allclose(prepare(with_vectors(list(centred)), DataOptions()).space.X, centred)


def test_a_table_of_texts_gives_its_topics_with_terms_and_typical_texts(posts):
    assert found(posts, TOPIC) and posts.columns == ["post"] and "TF-IDF" in said(posts)
    for topic, words in enumerate(TOPICS.values()):
        line = posts.describe().loc[posts.labels[topic]]
        assert len(line["markers"]) > 2 and set(line["markers"]) <= set(words.split())
        assert line["texts"] and set(line["texts"]) <= set(TEXTS[topic::3])
        term = line["markers"][0]
        share = POSTS["post"][posts.labels == line.name].str.contains(rf"\b{term}\b").mean()
        assert posts.profile().loc[(term, "share of texts"), line.name] == pytest.approx(share)


@pytest.mark.parametrize("form", ["lines", "csv"])
def test_files_of_texts_keep_their_commas_and_line_breaks(form):
    wordy = [text.replace(" ", ", ", i % 4) for i, text in enumerate(TEXTS)]
    if form == "csv":
        wordy = [text.replace(" ", ";\n", 5) for text in wordy]
    content = "\n".join(wordy) if form == "lines" else POSTS.assign(post=wordy).to_csv(index=False)
    assert prepare(Upload("posts", content.encode()), DataOptions()).texts.tolist() == wordy


def test_the_weights_are_scikit_learns():
    theirs = TfidfVectorizer(stop_words="english", min_df=2, sublinear_tf=True, norm=None)
    ours = fit_terms(POSTS, ["post"])[1]
    np.testing.assert_allclose(ours.toarray(), theirs.fit_transform(TEXTS).toarray())


def test_new_texts_are_assigned_and_a_report_quotes_none(posts, tmp_path):
    posts.save(tmp_path / "model", data=False)
    new = pd.DataFrame({"post": [*texts(30, seed=1)[0], "zyzzyva", None]})
    labels = kdash.load(tmp_path / "model").predict(new)["cluster"].tolist()
    assert labels == [*posts.labels[:30], -1, -1]
    posts.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Top terms" in page and not any(text in page for text in TEXTS)


def test_a_frequent_word_is_no_topic():
    random, shares = np.random.default_rng(0), 1 / np.arange(1, 2001)
    words = random.choice(2000, (400, 12), p=shares / shares.sum())
    table = pd.DataFrame({"text": [" ".join(f"w{i}" for i in row) for row in words]})
    assert kdash.analyze(table, references=2).k == 1


def test_sparse_documents_that_share_no_column_are_apart():
    random = np.random.default_rng(0)
    blocks = [random.random((60, 400)) * (random.random((60, 400)) < 0.04) for _ in range(3)]
    result = kdash.analyze(
        sparse.block_diag([sparse.csr_array(block) for block in blocks]), references=2
    )
    assert found(result, np.repeat(range(3), 60))


def test_a_comment_beside_measurements_is_not_the_content():
    table = POSTS.assign(x=np.sin(np.arange(150)), y=np.cos(np.arange(150) / 7))
    assert prepare(table, DataOptions()).columns == ["x", "y"]
    baskets = [list(range(i, i + 4 + i % 9)) for i in range(150)]
    assert prepare(table[["x"]].assign(items=baskets), DataOptions()).columns == ["x"]
    assert prepare(table, DataOptions(columns="post")).columns == ["post"]
    with pytest.raises(kdash.DataError, match="cluster it alone"):
        prepare(table, DataOptions(columns=["post", "x"]))


def test_texts_beside_their_embedding_describe_it():
    table = pd.DataFrame(
        {"post": TEXTS, "embedding": list(np.eye(3, 32)[TOPIC] + vectors(150, 32)[0] / 50)}
    )
    described = kdash.analyze(table, criteria="silhouette", k_max=4).describe()
    assert set(described["markers"].sum()) <= set(" ".join(TOPICS.values()).split())


def test_a_model_from_the_hub_or_a_folder_goes_by_meaning(tmp_path, monkeypatch):
    pair = pd.Series(["This is an example sentence", "Each sentence is converted", ""])
    vectors = embedded(pair, MODEL, download=True)
    # As sentence-transformers gives them for this model.
    np.testing.assert_allclose(vectors[:2, :2], [[0.0677, 0.0635], [0.0864, 0.1028]], atol=1e-3)
    assert np.isnan(vectors[2]).all()

    for name in ("onnx/model.onnx", "tokenizer.json"):
        shutil.copy(huggingface_hub.hf_hub_download(MODEL, name, local_files_only=True), tmp_path)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    result = kdash.analyze(POSTS[:60], text_model=tmp_path, references=2)
    assert found(result, TOPIC[:60]) and "Top terms" in result.describe()["sentence"][0]
    assert result.predict(POSTS[60:90])["cluster"].tolist() == result.labels[:30].tolist()


def test_a_saved_model_downloads_nothing(monkeypatch):
    asked = []

    def absent(model, name, local_files_only):
        asked.append(local_files_only)
        raise FileNotFoundError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", absent)
    form = kdash.data.preparation.embeddings.Vectors({"post": 384}, ["post"], "some/model")
    with pytest.raises(kdash.DataError, match="not at hand"):
        form(POSTS, {})
    assert asked and all(asked)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(kdash.DataError, match=r"pip install 'kdash\[text\]'"):
        kdash.analyze(POSTS, text_model=MODEL)
