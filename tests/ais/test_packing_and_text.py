"""Encodings, archives, pipes and folders give what a plain file gives, or a clear error."""

import gzip
import io
import os
import subprocess
import sys
import tarfile
import threading
import zipfile

import geopandas
import pandas as pd
import polars as pl
import pytest
from builders import sail
from polars.testing import assert_frame_equal

from wakeline import WakelineError, clean, read, sample
from wakeline.ais import files

ROWS = pl.concat(
    [
        sail(219000001, (10, 55), [(80, 12.3, 30)], name="PLAIN"),
        sail(219000002, (3, 48), [(200, 6.5, 30)], name="ÆRØ’S CŒUR"),  # noqa: RUF001
    ]
)
TEXT, EXPECTED = ROWS.write_csv(), clean(ROWS)


def zipped(**members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return packed.getvalue()


def tarred(mode="w:gz", **members):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=mode) as archive:
        for name, content in members.items():
            (member := tarfile.TarInfo(f"./{name.replace('_', '.')}")).size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def saved(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("form", ["csv", "json"])
@pytest.mark.parametrize("block_bytes", [301, 2**20])
def test_encodings_wherever_the_first_accent_falls(
    tmp_path, monkeypatch, encoding, form, block_bytes
):
    monkeypatch.setattr(files, "_FIRST_BLOCK_BYTES", 3 * block_bytes)
    monkeypatch.setattr(files, "_BLOCK_BYTES", block_bytes)
    text = TEXT if form == "csv" else ROWS.write_ndjson()
    (tmp_path / "ais.txt").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    traffic = read(tmp_path)
    assert_frame_equal(clean(traffic), EXPECTED)
    assert any("Windows-1252" in note for note in traffic.tally.notes) == (encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["gbk", "utf-16-le"])
def test_any_other_encoding_can_be_named(tmp_path, encoding):
    (tmp_path / "ais.csv").write_bytes(sail(name="浙岱渔").write_csv().encode(encoding))
    assert clean(tmp_path, encoding=encoding)["name"][0] == "浙岱渔"
    with pytest.raises(WakelineError, match="not an encoding"):
        read(tmp_path, encoding="base64")


HALVES = [half.write_csv().encode() for half in (ROWS[::2], ROWS[1::2])]
PACKED = {
    "tar.gz": tarred(a_csv=HALVES[0], b_csv=HALVES[1], README_md=b"About"),
    "tar": tarred("w", a_csv=TEXT.encode()),
    "gzip in zip": zipped(a_csv_gz=gzip.compress(HALVES[0]), b_csv_gz=gzip.compress(HALVES[1])),
    "zips in zip": zipped(a_zip=zipped(a_csv=HALVES[0]), b_zip=zipped(a_csv=HALVES[1])),
    "zip in tar.xz": tarred("w:xz", a_zip=zipped(a_csv=TEXT.encode("utf-16"))),
    "Parquet in zip": zipped(a_parquet=saved(ROWS.write_parquet)),
    "Excel in zip": zipped(
        a_xlsx=saved(ROWS.with_columns(pl.col("time").dt.replace_time_zone(None)).write_excel)
    ),
    "Feather": saved(ROWS.write_ipc),
}


@pytest.mark.parametrize("kind", PACKED)
def test_archives_within_archives(tmp_path, kind):
    (path := tmp_path / "download").write_bytes(PACKED[kind])
    assert_frame_equal(clean(path, work_dir=tmp_path / "work"), EXPECTED)
    assert not list(tmp_path.glob("work/*"))


@pytest.mark.parametrize("length", [700, 512 * (len(HALVES[0]) // 512 + 2) + 100])
def test_a_cut_off_tar_is_refused(tmp_path, length):
    (path := tmp_path / "a.tar").write_bytes(tarred("w", a=HALVES[0], b=HALVES[1])[:length])
    with pytest.raises(WakelineError, match="cut off"):
        read(path)


def test_endless_nesting_is_refused(tmp_path):
    content = TEXT.encode()
    for _ in range(9):
        content = gzip.compress(content)
    (path := tmp_path / "a.gz").write_bytes(content)
    with pytest.raises(WakelineError, match="limit of 4 layers"):
        read(path)


def test_the_standard_input(tmp_path):
    command = [sys.executable, "-c", "from wakeline.cli.app import main; main()", "clean", "-"]
    output = tmp_path / "out.parquet"
    subprocess.run([*command, "-o", output], input=PACKED["tar.gz"], check=True, timeout=120)
    assert_frame_equal(pl.read_parquet(output), EXPECTED)


@pytest.mark.skipif(os.name != "posix", reason="needs named pipes")
def test_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[TEXT.encode()], daemon=True).start()
    assert_frame_equal(clean(pipe), EXPECTED)


def located(crs=4326):
    table = ROWS.to_pandas()
    points = geopandas.points_from_xy(table.pop("lon"), table.pop("lat"), crs=4326)
    return geopandas.GeoDataFrame(table, geometry=points).to_crs(crs)


@pytest.mark.parametrize("version", ["1.1.0", "2.0.0"])
@pytest.mark.parametrize("crs", [4326, "EPSG:4326+5773", 4807, 3857])
def test_geoparquet_in_any_version_and_system_under_any_name(tmp_path, version, crs):
    points = located(crs).rename_geometry("where")
    points.to_parquet(tmp_path / "a.parquet", schema_version=version)
    for source in (tmp_path, points):
        assert_frame_equal(clean(source), EXPECTED, abs_tol=1e-4)


def test_parquet_with_a_half_hour_offset(tmp_path, capfd):
    table = ROWS.to_pandas()
    zone = pd.Timestamp("2024-05-17T00:00+05:30").tz
    table.assign(time=table["time"].dt.tz_convert(zone)).to_parquet(tmp_path / "a.parquet")
    assert_frame_equal(clean(tmp_path), EXPECTED)
    assert "panicked" not in capfd.readouterr().err


def test_nested_parquet():
    nested = ROWS.select(
        "time", position=pl.struct("lon", "lat", "sog", "cog"), vessel=pl.struct("mmsi", "name")
    )
    assert_frame_equal(clean(nested), EXPECTED)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.txt", TEXT.replace(",", "~").encode()),
        ("b.dat", b"a;b;c;d\n" + b"x;17 May, 10:00;10.12345;55.12345\n" * 9),
        ("b", b"7z\xbc\xaf\x27\x1c" + bytes(40)),
        ("b.bin", bytes(range(256)) * 4),
        ("b.gpkg", b"SQLite format 3\0" + bytes(99)),
        ("b.csv", b"<html><body>Please log in</body></html>"),
        ("b.csv", b"Access denied"),
        ("b.json", b'[{"mmsi": 219000003, "time": "2024-05-17T12:00:00", "lon": 10.5, "la'),
        ("b.txt", ROWS.drop("time").write_csv().encode()),
    ],
)
def test_a_file_in_a_folder_that_may_be_ais_must_be_readable(tmp_path, name, content):
    (tmp_path / "a.csv").write_bytes(TEXT.encode())
    (tmp_path / name).write_bytes(content)
    with pytest.raises(WakelineError, match=f"{tmp_path.name}.{name}"):
        read(tmp_path)


def test_what_is_surely_not_ais_is_skipped_with_a_note(tmp_path):
    others = {
        "README.txt": "Positions from May.\n\nColumns: MMSI, time, lon, lat, as in 10.123456.\n",
        "LICENSE": "Use it as you like, but give credit.",
        "codes.csv": "code;meaning\n0;under way\n1;at anchor\n",
        "labels.csv": "mmsi,label\n219000001,ferry\n",
        "ports.csv": "name,lon,lat\nKiel,10.1394,54.3233\n",
        "notes.pdf": "%PDF-1.4\0\0",
        "md5sums": "0cc175b9c0f1b6a831c399e269772661  a.csv\n",
    }
    for name, content in (others | {"a.csv": TEXT}).items():
        (tmp_path / name).write_bytes(content.encode())
    traffic = read(tmp_path)
    assert_frame_equal(clean(traffic), EXPECTED)
    assert len(traffic.tally.notes) == len(others)


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_linked_folders_are_followed_once(tmp_path):
    (tmp_path / "in").mkdir(), (tmp_path / "elsewhere").mkdir()
    (tmp_path / "in/a.csv").write_bytes(HALVES[0])
    (tmp_path / "elsewhere/b.csv").write_bytes(HALVES[1])
    (tmp_path / "in/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/again").symlink_to(tmp_path / "in")
    assert_frame_equal(clean(tmp_path / "in"), EXPECTED)


def test_outputs_in_the_input_folder_are_passed_over(run, tmp_path):
    (tmp_path / "hour.csv.gz").write_bytes(sample.hour.read_bytes())
    commands = [
        ("clean", "-o", tmp_path / "clean.parquet"),
        ("tracks", "-o", tmp_path / "tracks.csv"),
        ("classify", "-o", tmp_path / "types.geojson"),
        ("anomalies", "-o", tmp_path / "flags.csv"),
        ("routes", "learn", "-o", tmp_path / "map.routes"),
        ("routes", "assign", "--routes", tmp_path / "map.routes", "-o", tmp_path / "trips.csv"),
    ]
    for words in [*commands, *commands[:3]]:
        result = run(*words, tmp_path)
        assert (result.exit_code, "Read 8,689 rows" in result.stderr) == (0, True), result.stderr
    assert_frame_equal(pl.read_parquet(tmp_path / "clean.parquet"), clean(sample.hour))


def test_a_cleaned_file_of_other_data_is_read_and_never_overwritten(run, tmp_path):
    ROWS[:10].write_csv(tmp_path / "raw.csv")
    clean(ROWS[10:]).write_parquet(earlier := tmp_path / "earlier.parquet")
    assert_frame_equal(clean(tmp_path), EXPECTED)
    assert "one of the inputs" in run("clean", tmp_path, "-o", earlier).stderr
