import numpy as np

from csclust_ros.protocol.table import FREE, Basis, Lack, Row, make_table, pair_off

BOTH = [Row(4, (0.0, 0.0), 3), Row(9, (10.0, 0.0), 1)]


def test_a_robot_on_a_border_keeps_its_coalition_until_it_is_well_across():
    table = make_table(Basis.ROSTER, BOTH)
    assert table.shares == (0.75, 0.25)
    assert table.choose((5.1, 0), None, current=4, margin=0.25) == 0
    assert table.choose((5.1, 0), None, current=-1, margin=0.25) == 1
    assert table.choose((5.2, 0), None, current=4, margin=0.25) == 1


def test_bound_robots_join_their_row_wherever_they_stand():
    table = make_table(Basis.ROSTER, BOTH, bound={0: 0, 1: 1, 5: 1})
    assert [table.choose((0, 0), place, -1, 0) for place in (0, 1, 2, 5)] == [0, 1, 0, 1]


def test_a_list_gives_every_row_goal_and_lack_exactly():
    goals, lacks = {1: (499_850.123, 5_399_850.456)}, (Lack(4, 2, 1),)
    table = make_table(Basis.LIST, BOTH, members=[0, 1, FREE, 0, 0], goals=goals, lacks=lacks)
    assert [table.choose((9, 0), place, -1, 0) for place in range(5)] == [0, 1, FREE, 0, 0]
    assert (table.goals, table.lacks, table.shares) == (goals, lacks, (0.6, 0.2))


def test_in_a_fleet_that_has_outgrown_its_orders_a_robot_keeps_its_team():
    table = make_table(Basis.OUTGROWN, BOTH)
    assert [table.choose((0, 0), 0, current, 0) for current in (9, -1)] == [1, FREE]


def test_the_nearest_centre_is_by_path_where_paths_are_given():
    assert make_table(Basis.LIST, BOTH).choose((1, 0), None, -1, 0, ways=[57, 9]) == 1


def test_a_table_that_misses_a_group_does_not_cover_it():
    table, shares = make_table(Basis.ROSTER, BOTH), np.array([0.9, 0.1])
    assert table.covers(np.array([(1, 0), (9, 0)]), shares, reach=2)
    assert not table.covers(np.array([(1, 0), (5, 0)]), shares, reach=2)


def test_pairs_go_cheapest_first_and_under_the_limit():
    assert pair_off(np.array([[2, 3], [1, 9], [9, 9]]), limit=5) == {1: 0, 0: 1}
