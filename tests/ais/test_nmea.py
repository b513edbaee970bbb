from collections import Counter
from datetime import UTC, datetime
from functools import reduce
from random import Random

import polars as pl
import pyais
import pytest
from pyais import encode_dict

from wakeline import WakelineError, clean, read
from wakeline.ais.formats.nmea import chunk_of, log_table
from wakeline.ais.formats.nmea.assembly import Assembler
from wakeline.ais.formats.nmea.habits import infer_habits

EPOCH = 1_715_947_200  # 2024-05-17 12:00 UTC
GPS = "$GPGLL,5530.0,N,01030.0,E,120000,A"


def summed(text):
    return f"{text}*{reduce(int.__xor__, text.lstrip('!$').encode()):02X}"


def sentences(kind, mmsi=219000001, **fields):
    encoded = encode_dict({"type": kind, "mmsi": mmsi, **fields}, sentence_type="VDM")
    return [line.partition("*")[0] for line in encoded]


def tagged(sentence, minute=0, station="a"):
    return f"\\{summed(f's:{station},c:{EPOCH + 60 * minute}')}\\{summed(sentence)}"


def position(minute=0, kind=1, mmsi=219000001):
    return tagged(sentences(kind, mmsi, lon=10.5, lat=55.5, speed=0, course=90)[0], minute)


def static(mmsi, name, ship_type, station="a"):
    parts = sentences(5, mmsi, shipname=name, ship_type=ship_type)
    numbered = (",".join([*p.split(",")[:3], "7", *p.split(",")[4:]]) for p in parts)
    return [tagged(part, station=station) for part in numbered]


def fix(number=0, mmsi=219000001):
    """A position report without a time, whose longitude tells its number."""
    return summed(sentences(1, mmsi, lon=number / 1000, lat=55.5)[0])


def tags(text):
    return f"\\{summed(text)}\\"


def written(seconds, form):
    return datetime.fromtimestamp(EPOCH + seconds, UTC).strftime(form)


def gatehouse(seconds, *named):
    checksum = reduce(int.__xor__, (int(sentence[-2:], 16) for sentence in named))
    return summed(f"$PGHP,1,{written(seconds, '%Y,%m,%d,%H,%M,%S')},0,219,,1,1,{checksum:02X}")


def rmc(seconds, status="A"):
    time, date = written(seconds, "%H%M%S.00 %d%m%y").split()
    return summed(f"$GPRMC,{time},{status},5530.0,N,01030.0,E,0.0,0.0,{date},,")


def zda(seconds):
    return summed(f"$GNZDA,{written(seconds, '%H%M%S,%d,%m,%Y')},00,00")


def table(*lines):
    """The rows, what was skipped, and the notes."""
    log = log_table("log", lambda: iter(["\r\n".join(lines).encode()]))
    chunks = [load() for load in log.chunks(log.header, ())]
    skipped = sum((chunk.skipped for chunk in chunks), Counter())
    notes = " ".join(note for chunk in chunks for note in chunk.notes)
    return pl.concat(chunk.frame for chunk in chunks), skipped, notes


def times(rows):
    """Seconds after noon, by the number of each `fix`."""
    fixes = rows.drop_nulls("lon")["lon", "time"].rows()
    return {round(lon * 1000): time - EPOCH for lon, time in fixes}


@pytest.fixture
def log(tmp_path):
    def cleaned(*lines):
        (path := tmp_path / "log.nmea").write_text("\n".join(lines) + "\n")
        traffic = read(path)
        rows, tally = clean(traffic), traffic.tally
        assert tally.read == len(rows) + tally.dropped.total()
        return rows, tally.dropped

    return cleaned


@pytest.mark.parametrize("kind", [1, 2, 3, 18, 19, 27])
def test_position_reports(log, kind):
    rows, _ = log(position(kind=kind))
    noon = datetime(2024, 5, 17, 12, tzinfo=UTC)
    assert rows["mmsi", "time", "lon", "lat", "cog"].rows() == [(219000001, noon, 10.5, 55.5, 90)]


def test_each_way_of_stamping_the_time(log):
    (sentence,) = sentences(1, lon=10.5, lat=55.5)
    gatehouse = summed("$PGHP,1,2024,5,17,12,2,0,0,219,219,2190047,1,00")
    rows, _ = log(
        *(tagged(sentence), f"{summed(sentence)},{EPOCH + 60}", gatehouse, summed(sentence)),
        f"2024-05-17 12:03:00 {summed(sentence)}",
    )
    assert rows["time"].dt.epoch("s").to_list() == [EPOCH + 60 * n for n in range(4)]


def test_types_come_from_messages_5_19_and_24(log):
    rows, _ = log(
        *(position(mmsi=219000001), *static(219000001, "ONE", 80)),
        tagged(sentences(19, 219000002, lon=10, lat=55, ship_type=30)[0]),
        position(kind=18, mmsi=219000003),
        tagged(sentences(24, 219000003, partno=1, ship_type=36)[0]),
    )
    assert rows["declared_type"].to_list() == ["tanker", "fishing", "sailing"]


def test_stations_aids_and_aircraft_are_set_aside(log):
    rows, dropped = log(position(), *(position(kind=kind, mmsi=2190047) for kind in (4, 9, 21)))
    assert (len(rows), dropped) == (1, {"not a ship": 3})


def test_parts_are_joined_across_other_sentences_and_orphans_counted(log):
    first, second = static(219000001, "ONE", 70)
    rows, dropped = log(position(), first, summed(GPS), second, second, position(1))
    assert rows["name"].to_list() == ["ONE", "ONE"]
    assert dropped["incomplete message"] == 1


def test_an_empty_last_part_is_accepted(log):
    first, second = (part.split(",") for part in sentences(5, shipname="ONE", ship_type=70))
    parts = f"!AIVDM,2,1,7,A,{first[5]}{second[5]},0", "!AIVDM,2,2,7,A,,0"
    assert log(position(), *map(tagged, parts))[0]["name"].to_list() == ["ONE"]


def test_two_stations_with_one_sequence_number_are_never_spliced(log):
    a, b = static(219000001, "ONE", 70, "a"), static(219000002, "TWO", 80, "b")
    rows, dropped = log(a[0], b[0], a[1], b[1], position(), position(mmsi=219000002))
    assert rows["name", "declared_type"].rows() == [("ONE", "cargo"), ("TWO", "tanker")]
    assert "incomplete message" not in dropped


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (position(9).replace("VDM,1,1,,A", "VDM,1,1,,B"), "wrong checksum"),
        (position(9).replace("c:17", "c:16"), "wrong checksum"),
        (tagged(f"!AIVDM,1,1,,A,{sentences(1)[0].split(',')[5][:12]},0"), "incomplete message"),
        ("receiver started", "malformed line"),
    ],
)
def test_a_bad_first_line_is_counted_and_the_rest_read(log, line, reason):
    rows, dropped = log(line, position(), position(1))
    assert (len(rows), dropped) == (2, {reason: 1})


def test_the_own_ship_counts_too(log):
    own = sentences(1, lon=10.5, lat=55.5)[0].replace("VDM", "VDO")
    assert len(log(tagged(own), position(1))[0]) == 2


def test_a_log_without_times_is_refused(log):
    with pytest.raises(WakelineError, match=r"(?i)time stamps are needed"):
        log(summed(sentences(1, lon=10.5, lat=55.5)[0]))


def test_a_few_stray_times_are_not_a_clock():
    with pytest.raises(WakelineError, match="log: 97 of 100 position reports have no time"):
        table(*(fix(n) + f",{EPOCH}" * (n % 40 == 0) for n in range(100)))


def test_times_that_begin_late_are_found_and_come_in_the_first_chunk():
    text = f"{fix()}\n".encode() * 25_000, f"{fix(1)},{EPOCH}\n".encode() * 20
    log = log_table("log", lambda: iter(text))
    first = next(log.chunks(["time"], ()))()
    assert (first.frame["time"].to_list(), first.skipped) == ([EPOCH] * 20, {"no time": 25_000})
    assert "25,000" in first.notes[0]


def test_static_reports_need_no_time():
    rows, skipped, notes = table(*map(summed, sentences(5, shipname="ONE")))
    assert (rows["name"].to_list(), skipped, notes) == (["ONE"], {}, "")


@pytest.mark.parametrize(
    ("line", "seconds"),
    [
        ("\\c:1715947207.25\\{}", 7.25),
        ("\\c:1715947207250\\{}", 7.25),
        ("\\c:2024-05-17T14:00:07+02:00\\{}", 7),
        ("\\c:20240517120007\\{}", 7),
        ("\\c:1715947207\\\n{}", 7),
        ("20240517120007 {}", 7),
        ("{},20240517120007", 7),
        ("{} ( MSG: 1, REPEAT: 0, MMSI: 1019000001, timestamp: 20240517120007)", 7),
        ("{},s1234,d-099,T07.1234567890,r003669945,1715947207,1715950000", 7),
        ("1715947207250;{}", 7.25),
        ("[2024-05-17 12:00:07,250] {}", 7.25),
        ("2024-05-17,12:00:07,{}", 7),
        ("17.05.2024 14:00:07 +0200 {}", 7),
        ("5/17/2024 1:00:07 PM {}", 3607),
        ("17-May-2024 12:00:07 {}", 7),
    ],
)
def test_ways_of_writing_the_time(log, line, seconds):
    rows, _ = log(line.format(fix()))
    assert rows["time"].dt.epoch("ms").to_list() == [1000 * (EPOCH + seconds)]


def test_a_loggers_dates_follow_the_users_format_and_zone(tmp_path):
    (path := tmp_path / "log.nmea").write_text(f"05/06/2024 14:00:00 {fix()}\n")
    rows = clean(read(path, time_format="%d/%m/%Y %H:%M:%S", time_zone="Europe/Oslo"))
    assert rows["time"].to_list() == [datetime(2024, 6, 5, 12, tzinfo=UTC)]


def test_gatehouse_lines_time_the_sentences_they_name_and_no_other_clock_fills_in():
    a, b, c, d, lost, unnamed = map(fix, range(6))
    lines = [
        *(a, gatehouse(0, a), gatehouse(120, c), gatehouse(60, b), b),
        *(gatehouse(240, lost), unnamed, d, c, gatehouse(180, d)),
    ]
    rows, skipped, notes = table(*(f"{line},{EPOCH + 3000}" for line in lines))
    assert (times(rows), skipped) == ({0: 0, 1: 60, 2: 120, 3: 180}, {"no time": 1})
    assert "times are from the Gatehouse lines; the stamps after" in notes


@pytest.mark.parametrize("order", ["GSGSGS", "SGSGSG", "GGSSGS", "SSGGGS"])
def test_equal_checksums_keep_their_own_gatehouse_lines(order):
    stamps = (gatehouse(60 * n, fix()) for n in range(3))
    rows, _, _ = table(*(next(stamps) if line == "G" else fix() for line in order))
    assert rows["time"].to_list() == [EPOCH + 60 * n for n in range(3)]


def test_a_gatehouse_line_names_a_long_message_by_all_its_checksums():
    parts = [summed(part) for part in sentences(5)]
    rows, _, _ = table(gatehouse(5, *parts), *parts, gatehouse(9, fix()), fix())
    assert rows["time"].to_list() == [EPOCH + 5, EPOCH + 9]


@pytest.mark.parametrize("ahead", [0, 2400, -2400])
@pytest.mark.parametrize("second", [range(1, 8, 2), range(4, 8)], ids=["merged", "end to end"])
def test_two_sources_are_both_kept_only_if_their_clocks_agree(second, ahead):
    rows, skipped, notes = table(
        *(
            f"{fix(n)},{EPOCH + 60 * n + ahead}"
            if n in second
            else tags(f"c:{EPOCH + 60 * n}") + fix(n)
            for n in range(8)
        )
    )
    assert times(rows) == {n: 60 * n for n in range(8) if not (ahead and n in second)}
    assert skipped["no time"] == (4 if ahead else 0)
    assert ("which agree" in notes) == (not ahead)


def test_a_rare_clock_gives_way_to_one_that_times_the_whole_log():
    lines = (tags(f"c:{EPOCH - 999}") * (n == 2) + f"{fix(n)},{EPOCH + n}" for n in range(6))
    assert times(table(*lines)[0]) == {n: n for n in range(6)}


@pytest.mark.parametrize("tick", [rmc, zda])
def test_the_boats_gps_times_what_follows_it_past_midnight(tick):
    rows, skipped, notes = table(fix(0), tick(43_199), fix(1), tick(43_201), fix(2), fix(3))
    assert (times(rows), skipped["no time"]) == ({1: 43_199, 2: 43_201, 3: 43_201}, 1)
    assert "GPS" in notes


def test_a_gps_that_is_void_or_silent_gives_no_time():
    void = rmc(-(10**8), "V"), zda(-(10**8)), fix(1), summed("$GPRMC,,V,,,,,,,,,"), fix(2)
    rows, _, _ = table(rmc(0), fix(0), *void, rmc(60), fix(3), *[summed(GPS)] * 600, fix(4))
    assert times(rows) == {0: 0, 3: 60}


def test_a_sample_counter_is_not_an_epoch_but_hourly_epochs_are():
    with pytest.raises(WakelineError, match=r"sample counter.*Time stamps are needed"):
        table(*(f"{fix(n, 219000001 + n % 50)},{EPOCH + 2560 * n}" for n in range(200)))
    rows, _, _ = table(*(f"{fix(n)},{EPOCH + 3600 * n}" for n in range(9)))
    assert times(rows) == {n: 3600 * n for n in range(9)}


@pytest.mark.parametrize("stated", ["00", "FF"])
def test_tag_checksums_that_are_all_wrong_are_a_loggers_habit(stated):
    lines = [f"\\c:{EPOCH + n}*{stated}\\{fix(n)}" for n in range(4)]
    rows, _, notes = table(*lines)
    assert (len(rows), "checksums" in notes) == (4, True)
    assert table(lines[0], position(), position(1))[1] == {"wrong checksum": 1}


@pytest.mark.parametrize("group", ["g:{}-2-7", "{}G2:7"])
@pytest.mark.parametrize("last", ["", summed("$ARVSI,r1,,120000,1,-90,20")])
def test_a_time_on_a_groups_last_line_dates_that_group(group, last):
    lines = [
        line
        for n in range(2)
        for line in (
            tags(group.format(1)) + fix(n),
            tags(f"{group.format(2)},c:{EPOCH + n}") + last,
        )
    ]
    rows, skipped, _ = table(*lines, fix(2))
    assert (times(rows), skipped["no time"]) == ({0: 0, 1: 1}, 1)


def test_a_lost_part_does_not_spoil_a_later_message_with_its_id():
    one, two = (sentences(5, shipname=name) for name in ("ONE", "TWO"))
    rows, skipped, _ = table(tagged(one[0]), tagged(two[0], 5), tagged(two[1], 5))
    assert (rows["name"].to_list(), skipped) == (["TWO"], {"incomplete message": 1})
    assert table(tagged(one[0]), tagged(two[1], 5))[0].is_empty()
    assert table(*map(tagged, (one[0], two[0], one[1], two[1])))[0].is_empty()


def test_sentences_that_share_a_line_are_both_read():
    assert len(table(f"{fix(0)},{EPOCH}{fix(1)},{EPOCH + 1}")[0]) == 2


def armoured(kind, mmsi, fields, size):
    """A sentence from `{(first bit, width): value}`, for what pyais will not encode."""
    placed = fields | {(0, 6): kind, (8, 30): mmsi}
    value = 0
    for (first, width), field in placed.items():
        value |= field << (size - first - width)
    fill = -size % 6
    sixes = ((value << fill >> shift) & 63 for shift in range(size + fill - 6, -1, -6))
    payload = "".join(chr(six + 48 + 8 * (six > 39)) for six in sixes)
    return f"!AIVDM,1,1,,A,{payload},{fill}"


def test_particulars():
    size = {"to_bow": 80, "to_stern": 20, "to_port": 7, "to_starboard": 9}
    voyage = {"imo": 9000001, "callsign": "OX1@Z", "draught": 5.5, "destination": "DK AAR@@1"}
    rows, _, _ = table(
        *map(tagged, sentences(5, shipname="ANNA@XQ7", **size, **voyage)),
        tagged(sentences(24, partno=0, shipname="BO")[0]),
        tagged(sentences(24, 982190001, partno=1, mothership_mmsi=219000001)[0]),
    )
    names = "name", "imo", "call_sign", "length", "beam", "draught", "destination"
    assert rows[names].rows() == [
        ("ANNA", 9000001, "OX1", 100, 16, 5.5, "DK AAR"),
        ("BO", *[None] * 6),
        (None,) * 7,
    ]


def test_ship_types_keep_the_codes_that_pyais_does_not_know():
    fields = [(5, {(232, 8): 38}, 424), (19, {(263, 8): 39}, 312), (24, {(38, 10): 256 + 12}, 168)]
    rows, _, _ = table(*(tagged(armoured(kind, 219000001, *rest)) for kind, *rest in fields))
    assert rows["ship_type"].to_list() == [38, 39, 12]


def test_message_27_has_unknown_values_of_its_own():
    rows, _, _ = table(
        *(tagged(sentences(27, speed=sog, course=cog)[0]) for sog, cog in ((63, 511), (62, 359)))
    )
    assert rows["nmea_type", "sog", "cog"].rows() == [(27, None, None), (27, 62, 359)]


@pytest.mark.parametrize(
    ("kind", "size"), [(1, 168), (2, 168), (3, 168), (18, 168), (19, 312), (27, 96)]
)
def test_random_position_reports_decode_as_in_pyais(kind, size):
    bits = Random(kind).getrandbits
    lines = [armoured(kind, bits(30), {(38, size - 38): bits(size - 38)}, size) for _ in range(500)]
    rows, _, _ = table(*map(tagged, lines))
    ours = rows["mmsi", "lon", "lat", "sog", "cog", "heading", "nav_status"].rows()
    for line, row in zip(lines, ours, strict=True):
        report = pyais.decode(summed(line)).asdict()
        if kind == 27:
            report |= {k: None for k, v in (("speed", 63), ("course", 511)) if report[k] == v}
        names = "mmsi", "lon", "lat", "speed", "course", "heading", "status"
        assert row == tuple(map(report.get, names))


def busy_log(random):
    """Several clocks, parts, groups and damage, with related lines some way apart."""
    placed = []
    for n in range(1200):
        line, time = fix(n % 300), EPOCH + n
        related = random.choice(
            [
                [gatehouse(n, line), line],
                [line, gatehouse(n, line)],
                [f"{line},{time}"],
                [tags(f"g:1-2-{n % 99}") + line, tags(f"g:2-2-{n % 99},c:{time}")],
                [tags(f"s:{n % 3}") + summed(part) for part in sentences(5, shipname=f"S{n}")],
                [rmc(n, random.choice("AV"))],
            ]
        )
        for step, text in enumerate(related):
            cut = random.randrange(len(text)) if random.random() < 0.03 else None
            placed.append((n + step * random.random() * 6, text[:cut] + "\n"))
    return [text for _, text in sorted(placed)]


def test_nothing_depends_on_where_the_blocks_are_cut():
    lines = busy_log(Random(0))

    def read_in(size):
        def messages_of(assembler):
            for start in range(0, len(lines), size):
                yield assembler.feed("".join(lines[start : start + size]).encode())
            yield assembler.finish()

        habits = infer_habits("log", messages_of)
        found = messages_of(Assembler(habits.sources))
        chunks = [chunk_of(messages, habits, ["time", "lon", "name"]) for messages in found]
        rows = [row for chunk in chunks for row in chunk.frame.rows()]
        return habits, rows, sum((chunk.skipped for chunk in chunks), Counter())

    habits, rows, skipped = whole = read_in(len(lines))
    assert len(habits.sources) >= 3 and len(rows) > 800 and skipped["incomplete message"]
    assert read_in(13) == read_in(611) == whole


def test_every_damaged_line_is_counted():
    random = Random(1)
    lines = []
    for n in range(2000):
        line = list(position(n))
        line[random.randrange(1, len(line))] = random.choice("\\*,$:0Aé")
        lines.append("".join(line))
    rows, skipped, _ = table(*lines, *map(position, range(2000)))
    assert len(rows) + skipped.total() == 4000
    assert set(rows["lon"]) == {10.5}


def test_a_log_of_static_reports_serves_one_of_positions(tmp_path):
    (tmp_path / "a.nmea").write_text("\n".join(map(summed, sentences(5, shipname="ONE"))))
    (tmp_path / "b.nmea").write_text(position())
    assert clean(tmp_path)["name"].to_list() == ["ONE"]
