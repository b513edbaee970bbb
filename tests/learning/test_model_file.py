import io
import json
import zipfile

import numpy as np
import pytest

from wakeline.errors import WakelineError
from wakeline.learning import model_file
from wakeline.learning.inference import OnnxModel
from wakeline.learning.model_file import open_model, save_model

GRID = np.arange(6.0).reshape(2, 3)


@pytest.fixture
def path(tmp_path):
    save_model(tmp_path / "m", "route map", {"name": "Øresund"}, {"grid": GRID, "raw": b"x" * 500})
    return tmp_path / "m"


def refusal(path, use=lambda saved: None, kind="route map"):
    with pytest.raises(WakelineError) as caught, open_model(path, kind) as saved:
        use(saved)
    return str(caught.value)


def test_content_comes_back(path):
    with open_model(path, "route map") as saved:
        assert saved.manifest == {"name": "Øresund", "kind": "route map", "format_version": 1}
        assert saved.members["raw"] == b"x" * 500
        np.testing.assert_array_equal(saved.array("grid"), GRID)


def test_equal_content_gives_equal_bytes(path, tmp_path):
    members = {"raw": b"x" * 500, "grid": np.asfortranarray(GRID)}
    save_model(tmp_path / "again", "route map", {"name": "Øresund"}, members)
    assert (tmp_path / "again").read_bytes() == path.read_bytes()
    assert {entry.date_time[0] for entry in zipfile.ZipFile(path).infolist()} == {1980}


def test_missing_and_wrong_kind(path):
    assert "no route map at" in refusal(path.with_name("absent"))
    assert "is a route map; give a waterway model" in refusal(path, kind="waterway model")


def test_newer_format_asks_for_an_upgrade(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format_version": 2}))
    assert "upgrade Wakeline" in refusal(path)


def test_any_changed_byte_is_refused_or_harmless(path):
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            with open_model(path, "route map") as saved:
                content = saved.manifest["name"], saved.members["raw"], saved.array("grid").tolist()
        except WakelineError:
            continue
        assert content == ("Øresund", b"x" * 500, GRID.tolist())


def test_truncation_missing_keys_and_bad_graphs_are_damage(path):
    assert "damaged" in refusal(path, lambda saved: saved.manifest["absent"])
    assert "damaged" in refusal(path, lambda saved: OnnxModel(saved.members["raw"]).start())
    path.write_bytes(path.read_bytes()[:-30])
    assert "damaged" in refusal(path)


def test_pickles_are_neither_written_nor_read(path):
    objects, buffer = np.array([{}]), io.BytesIO()
    with pytest.raises(ValueError, match="pickle"):
        save_model(path, "route map", {}, {"grid": objects})
    np.save(buffer, objects)
    save_model(path, "route map", {}, {"grid": buffer.getvalue()})
    assert "damaged" in refusal(path, lambda saved: saved.array("grid"))


def test_unpacked_size_is_bounded(path, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_UNPACKED_BYTES", 400)
    assert "damaged" in refusal(path)
