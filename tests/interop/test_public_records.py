"""Files that other projects wrote. They are read where they lie, beside the checkout."""

import hashlib
import json
import os
from pathlib import Path

import pytest

import datapipe_lib as dp

BESIDE = Path(__file__).parents[3] / "shared" / "public-tfrecords"
FOLDER = Path(os.environ.get("DATAPIPE_PUBLIC_TFRECORDS", BESIDE))
if not FOLDER.is_dir():
    pytest.skip("needs the folder of public TFRecord files", allow_module_level=True)
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_the_records_are_those_that_tensorflow_reads(name):
    expected = EXPECTED[name]
    records = list(dp.TFRecordDataset(FOLDER / name, expected["compression"]))
    assert len(records) == expected["records"]
    assert hashlib.sha256(b"".join(records)).hexdigest() == expected["sha256"]
    if expected["kind"] == "Example":
        features = dp.io.Example.FromString(records[0]).features.feature
        assert {key: features[key].WhichOneof("kind") for key in features} == expected["features"]


@pytest.mark.parametrize("name", EXPECTED)
def test_the_inspector_opens_it_and_its_code_parses_every_record(name):
    expected, report, scope = EXPECTED[name], dp.inspect_records(FOLDER / name), {"dp": dp}
    assert (report.compression, report.kind) == (expected["compression"], expected["kind"])
    exec(report.code, scope)
    assert report.count == len(list(scope["dataset"])) == expected["records"]
    assert set(expected.get("features", ())) <= set(scope.get("features", ()))
    assert report._repr_mimebundle_()["image/png"]
    has_images = name.startswith(("tensor2robot", "datumaro"))
    assert bool(report.widget.summary["galleries"]) == has_images
