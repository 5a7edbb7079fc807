import numpy as np
import pytest

from csclust_ros.protocol.table import MAX_TABLE_BYTES, Row, make_table, pair_off

BOTH = [Row(4, (0.0, 0.0), 3, 0), Row(9, (10.0, 0.0), 1, 1)]


def test_a_robot_on_a_border_keeps_its_coalition_until_it_is_well_across():
    table = make_table(BOTH)
    assert table.shares == (0.75, 0.25)
    assert table.choose((5.1, 0), None, current=4, margin=0.25) == 0
    assert table.choose((5.1, 0), None, current=-1, margin=0.25) == 1
    assert table.choose((5.2, 0), None, current=4, margin=0.25) == 1


def test_anchors_and_members_join_their_row_wherever_they_stand():
    table = make_table(BOTH, members=[(5, 1)])
    assert [table.choose((0, 0), place, -1, 0) for place in (0, 1, 2, 5)] == [0, 1, 0, 1]


def test_members_that_do_not_fit_the_packet_are_left_out():
    table = make_table(BOTH, members=[(place, 0) for place in range(2, 1000)])
    assert len(table.packed) == MAX_TABLE_BYTES and 2 in table.bound and 999 not in table.bound


def test_centres_keep_a_millimetre_in_utm():
    centres = [(499_850.123, 5_399_850.456), (503_850.789, 5_401_000.012)]
    table = make_table([Row(n, centre, 1) for n, centre in enumerate(centres)])
    assert table.centres == pytest.approx(np.array(centres), abs=1e-3)


def test_a_table_that_misses_a_group_does_not_cover_it():
    table, shares = make_table(BOTH), np.array([0.9, 0.1])
    assert table.covers(np.array([(1, 0), (9, 0)]), shares, reach=2)
    assert not table.covers(np.array([(1, 0), (5, 0)]), shares, reach=2)


def test_pairs_go_cheapest_first_and_under_the_limit():
    assert pair_off(np.array([[2, 3], [1, 9], [9, 9]]), limit=5) == {1: 0, 0: 1}
