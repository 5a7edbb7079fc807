import gzip
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csclust_ros.errors import InputError
from csclust_ros.files.features import read_features
from csclust_ros.files.parameters import default_parameters, read_parameters, reference_table
from csclust_ros.files.positions import Log, read_located, read_positions
from csclust_ros.files.staging import staged
from csclust_ros.files.text import MAX_FILE_BYTES
from csclust_ros.settings import RobotSettings, Settings
from csclust_ros.share import share_path

CLEAN = "t,id,x,y\n0,a,1.5,-2\n0,007,3,4.25\n1,007,5,6\n"


def saved(tmp_path, content, name="p.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


def read(tmp_path, content, name="p.csv", **log):
    recording = read_positions(saved(tmp_path, content, name), Log(**log))
    return [
        {recording.names[row]: point for row, point in zip(f.rows, f.points.tolist(), strict=True)}
        for f in recording.frames
    ]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", " , ").replace("t , id , x , y", "T , ID , X , Y"),
        "Fleet x y positions\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        'note,y,x,id,t\n"a, b",6,5,007,1\n,-2,1.5,a,0\n,4.25,3,007,0\n',
        '# a "note\n' + CLEAN.replace("\n1,", "\n# 2,a,0,0\n#paused\n1,"),
        CLEAN.replace("t,id,x,y", "# t [s]  id  x [m]  y [m]").replace(",", " \t "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("t,id,x,y", "# t id x y").replace(",", " "),
        CLEAN.replace("t,id,x,y", "Timestamp,robot_id,x [m],y (m)"),
        CLEAN.replace("x,y", "x,y,remark").replace("-2", "\N{MINUS SIGN}2,late"),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == [{"a": [1.5, -2], "007": [3, 4.25]}, {"007": [5, 6]}]


def test_without_ids_robots_are_numbered_within_each_frame(tmp_path):
    frames = read(tmp_path, "t,x,y\n0,1,1\n1,2,2\n1,3,3\n")
    assert frames == [{"0": [1, 1]}, {"0": [2, 2], "1": [3, 3]}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n", "columns x and y"),
        ("x,y\n", "no rows"),
        ("x,y,X\n1,2,3\n", "column x appears twice"),
        ("x,y\n1,2\n\n3,\n", "line 4: y is missing"),
        ("x,y\n1,nan\n", "line 2: y = 'nan'"),
        ("x,y\n1,2\n1e300,2\n", "line 3: x = '1e300', but it must be from"),
        ("x,y\n1,5,2,5\n", "line 2: has 4 values"),
        ("x,y\n1\n", "line 2: has 1 values"),
        ('x,y\n"1,234",2\n', "line 2: x = '1,234', which is ambiguous"),
        ("x;y\n1.234;2\n1,5;2\n", "line 3: x = '1,5', which is ambiguous"),
        ('x,y,note\n1,2,"open\n3,4,\n', "line 2: a quote"),
        ("x;y\n1.234;2,5\n", "line 2: x = '1.234', which is ambiguous"),
        ("x;y\n1,234;2.5\n", "line 2: x = '1,234', which is ambiguous"),
        ('x,y\n"1,234.5",2\n', "line 2: .* no thousands separator"),
        ("x,y\n1_0,2\n", "line 2: x = '1_0'"),
        ("x,y,z\n1,2,3\n1,3\n", "line 3: has 2 values"),
        ('x,y,note\n1,2,"two\nlines"\n\n3,-inf,\n', "line 5: y = '-inf'"),
        pytest.param("x,y\n" + "1,2\n\n" * 1000 + "3,?\n", "line 2002: y = '?'", id="late"),
        pytest.param("x,y\n" + "1," * 10**6, "a line of over", id="long"),
        ("id,x,y\na,1,2\nTotal,1,2\n", "line 3: this is a row of totals"),
        ('id,x,y\n"a\nb",1,2\n', "line 2: id must be one line"),
        (f"id,x,y\n{'é' * 33},1,2\n", "line 2: id must be .* 64 bytes"),
        ("t,id,x,y\n1,a,0,0\n0,a,0,0\n1,a,0,0\n", "line 4: id 'a' .* on line 2"),
        ("lat,lon\n91,0\n", "line 2: latitude = '91', but it must be from -90 to 90"),
        ("t,x,y\n01/02/2024,0,0\n02/01/2024,0,0\n", "line 2: .* day or month first"),
        ("t,x,y\n13/02/2024,0,0\n02/14/2024,0,0\n", "line 3: t = '02/14/2024'"),
        ("t,x,y\n2024-01-01 10:00Z,0,0\n2024-01-01 11:00,0,0\n", "line 3: .* time zone, or none"),
        ("t,x,y\n2024-01-01 10:00 XYZ,0,0\n", "line 2: t = "),
        ("t,x,y\n2024-01-01,0,0\n5,0,0\n", "line 3: t = '5'"),
        ("t,x,y\n2024-01-01,0,0\n,0,0\n", "line 3: t is missing"),
        ("x,y\n1,2\n".encode("utf-16-le"), "not UTF-8"),
        ("id,x,y\na,1,2\na,3,4\n", "line 3: id 'a' is in this frame already, on line 2"),
        ("id,x,y\n,1,2\n", "line 2: id is missing"),
        ("x,y\n1,2\n".encode("utf-16"), "not UTF-8"),
        (b"\xd0\xcf\x11\xe0\0\0\0", "not a text file"),
        ("lat,lon\n52.5,13.4\n0,0\n", "line 3: .* no fix"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


TWO_FRAMES = "0,a,1,2\n0,b,9,9\n1,b,9,8\n1,a,1,3\n"


@pytest.mark.parametrize(
    ("header", "options", "cause"),
    [
        ("t,robot", {"id_column": "robot"}, "--id-column 'robot'"),
        ("time,callsign", {"id_column": "callsign"}, "--id-column 'callsign'"),
        ("tick,who", {"id_column": "who", "time_column": "tick"}, "--id-column 'who'"),
        ("frame,id", {"time_column": "frame"}, "--time-column"),
    ],
)
def test_a_log_is_refused_until_its_columns_are_named(tmp_path, header, options, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, f"{header},x,y\n{TWO_FRAMES}")
    frames = read(tmp_path, f"{header},x,y\n{TWO_FRAMES}", **options)
    assert frames == [{"a": [1, 2], "b": [9, 9]}, {"a": [1, 3], "b": [9, 8]}]


def test_other_columns_that_cannot_be_ids_are_ignored(tmp_path):
    assert len(read(tmp_path, "x,y,label,z\n1,1,a,0.5\n2,2,a,0.7\n3,3,b,0.6\n4,4,b,0.1\n")[0]) == 4
    assert len(read(tmp_path, f"n,robot,x,y\n{TWO_FRAMES}", id_column="none")[0]) == 4
    with pytest.raises(InputError, match="--time-column time"):
        read(tmp_path, "time,x,y\n0,1,1\n1,2,2\n")
    with pytest.raises(InputError, match="--id-column uid, but"):
        read(tmp_path, CLEAN, id_column="uid")


@pytest.mark.parametrize("start", ["170000000", "2024-01-31 09:30:0"])
def test_robots_that_report_at_times_of_their_own_are_sampled(tmp_path, start):
    rows = [f"{start}{s}.0{n}3,r{n},{s},{n}\n" for s in range(3) for n in range(4)]
    with pytest.raises(InputError, match="--every"):
        read(tmp_path, "t,id,x,y\n" + "".join(rows))
    frames = read(tmp_path, "t,id,x,y\n" + "".join(rows), every=1)
    assert frames == [{f"r{n}": [s, n] for n in range(4)} for s in range(3)]
    assert len(read(tmp_path, "t,id,x,y\n" + "".join(rows), every=0)) == 12


def test_a_workbook_and_a_compressed_file_are_told_as_such(tmp_path):
    with zipfile.ZipFile(tmp_path / "p.xlsx", "w") as book:
        book.writestr("sheet.xml", CLEAN)
    with pytest.raises(InputError, match="a workbook"):
        read_positions(tmp_path / "p.xlsx")
    with pytest.raises(InputError, match="compressed with gzip"):
        read(tmp_path, gzip.compress(CLEAN.encode()), "p.csv.gz")


def test_a_file_beyond_the_limit_is_refused_unread(tmp_path):
    os.truncate(saved(tmp_path, "x,y\n"), MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 500 MB"):
        read_positions(tmp_path / "p.csv")


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2024-01-31", "2024-02-01"),
        ("2024-01-31T09:59:59.5", "2024-01-31 09:59:59.750000001"),
        ("2024-01-31T10:30:00+01:00", "2024-01-31T10:00:00Z"),
        ("2024/1/31 9:00", "2024/1/31 10:00"),
        ("31/01/2024", "01/02/2024"),
        ("1/31/24 11:00 AM", "1/31/24 1:00 PM"),
        ("02.01.2024", "01.02.2024"),
        ("01/02/2024 09:00", "01/02/2024 10:00"),
        ("31 Jan 2024", "1 Feb 2024"),
        ("9:59:59", "10:00:00"),
    ],
)
def test_frames_are_in_the_order_of_their_dates(tmp_path, earlier, later):
    frames = read(tmp_path, f"t,id,x,y\n{later},a,1,1\n{earlier},b,2,2\n{later},b,3,3\n")
    assert frames == [{"b": [2, 2]}, {"a": [1, 1], "b": [3, 3]}]


def test_a_timestamp_makes_no_frames_where_each_robot_has_one_row(tmp_path):
    assert read(tmp_path, "timestamp,id,x,y\n1,a,1,1\n2,b,2,2\n") == [{"a": [1, 1], "b": [2, 2]}]


@pytest.mark.parametrize(
    ("rows", "metres"),
    [
        ("48,11\n48.01,11", 1112),
        ("60,179.99\n60,-179.99", 1116.0),
        ("0,359.995\n0,0.005", 1113.2),
        ("89.995,0\n89.995,-180", 1116.9),
        ("51.5007,-0.1246\n48.8584,2.2945", 340_895),
    ],
)
def test_degrees_become_metres_and_come_back(tmp_path, rows, metres):
    recording, geography = read_located(saved(tmp_path, f"Lat,Lng\n{rows}\n"), None)
    (frame,) = recording.frames
    assert np.linalg.norm(frame.points[0] - frame.points[1]) == pytest.approx(metres, rel=1e-4)
    turned = (geography.from_plane(frame.points) - frame.states + 180) % 360 - 180
    assert np.abs(turned).max() < 1e-7


@pytest.mark.parametrize(
    ("name", "count", "robot", "position"),
    [
        ("aerostack2_world_swarm", 3, "drone0", [-2, 0]),
        ("crazyswarm2_crazyflies", 1, "cf231", [0, 0]),
        ("crazyswarm_usc49", 49, "7", [1.5, -1.5]),
        ("tb3_multi_robot", 2, "tb3", [1.5, -0.5]),
    ],
)
def test_published_spawn_layouts(tmp_path, data, name, count, robot, position):
    (frame,) = read(tmp_path, (data / "spawn" / f"{name}.yaml").read_bytes(), "p.yaml")
    assert len(frame) == count and frame[robot] == position


def test_a_spawn_layout_keeps_ids_as_written_and_skips_the_disabled(tmp_path):
    layout = """
spare: &spare {enabled: no}
robots:
  007: {initial_position: [1e-3, "2", 0]}
  away: {<<: *spare, initial_position: unknown}
  on: {x_pose: 3, y_pose: 4}
"""
    assert read(tmp_path, layout, "p.YML") == [{"007": [0.001, 2], "on": [3, 4]}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("cars: []", "no list or mapping named robots"),
        ("robots:\n- {name: a, xyz: [0, 0], enabled: false}", "no enabled robot"),
        ("robots:\n- {name: a, xyz: [0, 0], enabled: maybe}", "line 2: enabled = 'maybe'"),
        ("robots:\n- {name: a}", "line 2: the robot has no"),
        ("robots:\n- {name: a, x_pose: 1}", "line 2: y is missing"),
        ("robots:\n- {name: a, xyz: [.nan, 0]}", "line 2: x = '.nan'"),
        ("robots:\n- {name: a, xyz: [1]}", "line 2: a position must be"),
        ("robots:\n- {id: 1, xyz: [0, 0]}\n- {id: 1, xyz: [1, 1]}", "line 3: id '1' .* line 2"),
        ("robots:\n  a: {xyz: [0, 0]}\n  a: {xyz: [1, 1]}", "line 3 .* a appears twice"),
        ("robots:\n\t- a", "line 2 is not valid YAML"),
    ],
)
def test_a_bad_spawn_layout_is_refused_with_its_line(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content, "p.yaml")


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("A,B\n1.5,-2\n3,4.25\n", "ab"),
        ("1.5,-2\n3,4.25\n", "12"),
        ("Readings\n\n1,5;-2;\n;;\n3;4,25;\n", "12"),
        ("My sensor readings\n\na b\n1.5  -2\n3  4.25\n", "ab"),
        ("Exported,2024-01-31\nRows,2\n\na,b\n1.5,-2\n3,4.25\n", "ab"),
        ("\ufeffsep=;\r\nID;a;b\r\n1;1,5;-2\r\n2;3;4,25\r\n", "ab"),
        ("name\ta\tb\nr1\t1.5\t-2\nr2\t3\t4.25\n", "ab"),
        (",a,b\n0,1.5,-2\n1,3,4.25\n", "ab"),
        ("# a note\n# two words\n1.5 -2\n# more\n3 4.25\n", "12"),
        ("# a note\n# x y\n1.5 -2\n3 4.25\n", "xy"),
        ("# a [s]  b [m]\n1.5 \t -2\n3 \t 4.25\n", ["a [s]", "b [m]"]),
        ("id,4,5\np,1.5,-2\nq,3,4.25\n", "45"),
    ],
)
def test_feature_tables_as_people_save_them(tmp_path, content, names):
    found, rows, _ = read_features(saved(tmp_path, content))
    assert found == list(names) and rows.tolist() == [[1.5, -2], [3, 4.25]]


def test_a_column_of_words_is_left_out_aloud(tmp_path, caplog):
    assert read_features(saved(tmp_path, "size,kind\n1,cat\n2,dog\n"))[0] == ["size"]
    assert "no numbers: kind" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b\n", "no rows of numbers"),
        ("id\n1\n2\n", "no column of numbers"),
        ("a,b\nn/a,n/a\n1,2\n", "line 2: a = 'n/a'"),
        ("a,b\n1,cat\n2,dog\n3,4\n", "line 2: b = 'cat'"),
        ("a,b\n1,\n2,\n3,\n", "line 2: b is missing"),
        ("a,b\n1,2\n3\n4\n", "line 3: has 1 values"),
        ("a,b\n1,nan\n2,nan\n", "line 2: b = 'nan'"),
        ("?,2\n3,4\n5,6\n", "line 1: column 1 = '?'"),
        ("1\n3,4\n5,6\n", "line 1: has 1 values"),
        ("1,2\n3,4\n5,6,7\n", "line .: has . values"),
        ("a,A\n1,2\n", "column a appears twice"),
    ],
)
def test_a_bad_feature_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_features(saved(tmp_path, content))


@given(
    st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 2), min_size=1, max_size=5),
    st.sampled_from([",.", ";,", "\t.", " ."]),
    st.sampled_from(["", "a,b\n", "A title\n\na,b\n"]),
)
def test_numbers_are_read_exactly(tmp_path, rows, marks, header):
    text = header + "".join(f"{a!r},{b!r}\n" for a, b in rows)
    path = saved(tmp_path, text.translate(str.maketrans(",.", marks)))
    assert read_features(path)[1].tolist() == list(map(list, rows))


def write_two(folder):
    with staged(folder) as scratch:
        for name in "ab":
            (scratch / name).write_text("new")


def test_no_file_is_replaced_unless_all_can_be(tmp_path):
    (tmp_path / "a").write_text("old")
    (tmp_path / "b").mkdir()
    with pytest.raises(InputError, match="b: it is a folder"):
        write_two(tmp_path)
    assert (tmp_path / "a").read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_an_interrupt_between_two_files_does_not_mix_runs(tmp_path, monkeypatch):
    def replace_and_interrupt(file, target):
        monkeypatch.undo()
        file.replace(target)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", replace_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_two(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new", "new"]


def test_a_repeated_setting_is_refused(tmp_path):
    text = "/**:\n  ros__parameters:\n    blur: 1\n    blur: 0\n"
    with pytest.raises(InputError, match=r"line 4 .* blur appears twice"):
        read_parameters(saved(tmp_path, text))


def test_the_shipped_parameter_file_is_the_spec():
    path = share_path("config/defaults.yaml")
    assert path.read_text() == default_parameters()
    assert RobotSettings(**read_parameters(path)) == RobotSettings()


@pytest.mark.parametrize(
    "wrong",
    [
        {"clusters": 0},
        {"clusters": 2.5},
        {"clusters": True},
        {"blur": -1},
        {"blur": "inf"},
        {"agreement": 1},
    ],
    ids=str,
)
def test_a_bad_setting_is_refused_by_name(wrong):
    with pytest.raises(InputError, match=f"^{next(iter(wrong))} = "):
        Settings(**wrong)


def test_the_reference_page_is_the_spec():
    assert reference_table() in (Path(__file__).parents[2] / "docs/reference.md").read_text()
