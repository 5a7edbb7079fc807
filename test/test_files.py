from pathlib import Path

import pytest

from csclust_ros.errors import InputError
from csclust_ros.files.parameters import default_parameters, read_parameters, reference_table
from csclust_ros.files.positions import read_positions
from csclust_ros.settings import RobotSettings, Settings
from csclust_ros.share import share_path

CLEAN = "t,id,x,y\n0,a,1.5,-2\n0,007,3,4.25\n1,007,5,6\n"


def read(tmp_path, content):
    (tmp_path / "p.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    recording = read_positions(tmp_path / "p.csv")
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
        ("", "no header row"),
        ("a,b\n1,2\n", "columns x and y"),
        ("x,y\n", "no rows"),
        ("x,y,X\n1,2,3\n", "column x appears twice"),
        ("x,y\n1,2\n\n3,\n", "line 4: y is missing"),
        ("x,y\n1,nan\n", "line 2: y = 'nan'"),
        ("x,y\n1,2\n1e300,2\n", "line 3: a coordinate is beyond"),
        ("x,y\n1,5,2,5\n", "line 2: has 4 values"),
        ("x,y\n1\n", "line 2: has 1 values"),
        ('x,y\n"1,234",2\n', "line 2: the comma in x"),
        ("x;y\n1.234;2\n1,5;2\n", "line 3: the comma in x"),
        ('x,y,note\n1,2,"open\n3,4,\n', "line 3: unexpected end"),
        ("id,x,y\na,1,2\na,3,4\n", "line 3: id 'a' is in this frame already, on line 2"),
        ("id,x,y\n,1,2\n", "line 2: id is missing"),
        ("x,y\n1,2\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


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
    assert reference_table() in (Path(__file__).parents[1] / "docs/reference.md").read_text()
