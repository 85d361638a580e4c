"""Files that released versions wrote. `saved/write.py` says how; never save them anew."""

import gzip
import json
import runpy
from dataclasses import fields
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest

import kdash
from kdash.engine.analysis import analysis_of
from kdash.engine.partition import Partition
from kdash.export.archive import VERSION, to_bytes
from kdash.export.paragraph import methods_paragraph
from kdash.export.schema import SCHEMA

SAVED = Path(__file__).with_name("saved")
WRITER = runpy.run_path(str(SAVED / "write.py"))
NAMES = [f"{version}-{name}" for version in range(1, VERSION + 1) for name in WRITER["cases"]()]
FIELDS = WRITER["field_cases"]()
OF_FIELDS = [f"{version}-{name}" for version in range(5, VERSION + 1) for name in FIELDS]
METHODS = WRITER["method_cases"]()
OF_METHODS = [f"{version}-{name}" for version in range(6, VERSION + 1) for name in METHODS]


@pytest.mark.parametrize("name", NAMES + OF_FIELDS + OF_METHODS)
def test_a_file_opens_whole_and_again_once_saved_anew(name, tmp_path):
    result = kdash.load(SAVED / f"{name}.kdash")
    expected = json.loads((SAVED / f"{name}.json").read_text(encoding="utf-8"))
    assert WRITER["held"](result) == expected
    result.save(tmp_path / "again.kdash")
    assert WRITER["held"](kdash.load(tmp_path / "again.kdash")) == expected


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("1-")])
def test_an_upgraded_file_equals_todays_where_format_1_was_silent(name):
    old, new = (kdash.load(SAVED / f"{version}{name[1:]}.kdash") for version in (1, VERSION))
    assert old.partition(old.k, old.algorithm).equals(old.labels)
    before, after = analysis_of(old), analysis_of(new)
    between = analysis_of(kdash.load(SAVED / f"2{name[1:]}.kdash")).verdict
    assert (old.algorithm, before.verdict.strategy) == (between.answer.algorithm, between.strategy)
    assert (old.structure, before.verdict.tested) == (new.structure, after.verdict.tested)
    assert (before.space.axes, before.spec.min_size) == (after.space.axes, after.spec.min_size)
    assert f"from {before.label(old.algorithm)}," in methods_paragraph(Partition.of(old))
    assert len(kdash.diagnostics.silhouette(old)) == before.space.n


def test_the_schema_stores_every_field_but_those_named_here():
    left_out = {
        tag: {each.name for each in fields(record.kind)} - set(record.fields.values())
        for tag, record in SCHEMA.items()
        if tag != "algorithm"  # of which only the name counts
    }
    assert {tag: names for tag, names in left_out.items() if names} == {
        "result": {"space", "tasks", "unjudged", "census"},  # a result with a census is not saved
        "source": {"sampled_from"},  # a saved sample says so in its notes
    }


def test_a_file_names_no_class():
    content = to_bytes(analysis_of(kdash.load(SAVED / f"{VERSION}-criteria.kdash")))
    layout = np.load(BytesIO(gzip.decompress(content.partition(b"\n")[2])))["layout"].tobytes()
    assert b'["mixture frame",' in layout
    assert not any(
        f'["{each.kind.__name__}", ["dict"'.encode() in layout for each in SCHEMA.values()
    )


@pytest.mark.parametrize("name", [n for n in NAMES if n[0] in "156" and "precomputed" not in n])
def test_a_file_of_any_age_labels_its_own_rows_as_it_did(name):
    result = kdash.load(SAVED / f"{name}.kdash")
    sparse, clustered = result.dataset.source.sparse, result.labels.to_numpy() >= 0
    found = result.predict(result.dataset.table if sparse is None else sparse)["cluster"]
    assert found[clustered].tolist() == result.labels[clustered].tolist()


@pytest.mark.parametrize("path", sorted(SAVED.glob("*-segments*.kdash")), ids=lambda p: p.stem)
def test_saved_segments_and_models_label_new_rows_as_they_did(path):
    expected = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    assert WRITER["predicted"](kdash.load(path)) == expected


@pytest.mark.parametrize("name", OF_FIELDS)
def test_a_fields_preparation_is_kept(name):
    result = kdash.load(SAVED / f"{name}.kdash")
    assert result.predict(FIELDS[name[2:]][0])["cluster"].equals(result.labels)
