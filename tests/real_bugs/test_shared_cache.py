"""Two workers ask an empty cache for the same release of a made-up library."""

import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import pytest

from benchmarks.libraries import metadata, release

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The bugs are reproduced on Linux.")

METADATA = "Metadata-Version: 2.1\nName: shapes\nVersion: 1\n"
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = f"""\
from pathlib import Path

def prepare_metadata_for_build_wheel(folder, config_settings=None):
    info = Path(folder, "shapes-1.dist-info")
    info.mkdir()
    (info / "METADATA").write_text({METADATA!r})
    return info.name
"""


@pytest.fixture(autouse=True)
def published(tmp_path, monkeypatch):
    source = tmp_path / "source"
    source.mkdir()
    for name, text in {"PKG-INFO": METADATA, "pyproject.toml": PYPROJECT, "backend.py": BACKEND}.items():
        (source / name).write_text(text)
    with tarfile.open(tmp_path / "shapes-1.tar.gz", "w:gz") as archive:
        archive.add(source, "shapes-1")
    with ZipFile(tmp_path / "shapes-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("shapes-1.dist-info/METADATA", METADATA)
        wheel.writestr("shapes-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("shapes-1.dist-info/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))


@pytest.mark.parametrize(("fetch", "file"), [(release, "PKG-INFO"), (metadata, "METADATA")])
def test_both_get_the_whole_of_it(tmp_path, fetch, file):
    with ThreadPoolExecutor(2) as pool:
        homes = list(pool.map(lambda _: fetch("shapes", "1", tmp_path / "cache"), range(2)))
    assert [(home / file).read_text() for home in homes] == [METADATA, METADATA]
