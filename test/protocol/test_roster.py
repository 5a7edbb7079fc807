from hypothesis import given
from hypothesis import strategies as st
from protocol_support import entry, packet

from csclust_ros.protocol.links import LinkWatch
from csclust_ros.protocol.roster import MAX_ENTRIES, Roster


def roster_of(own, *batches):
    roster = Roster(entry(own))
    for batch in batches:
        roster.merge({priority: entry(priority) for priority in batch})
    return roster


def test_digests_by_hand():
    roster = roster_of(1, [33, 2])
    assert roster.digest == 3 * 2**32 - 36
    assert roster.pages[:3] == (0, 2 * 2**32 - 34, 2**32 - 2)
    poorer = roster_of(1, [2]).pages
    assert roster.ahead_of(poorer) == [1, 33] and not roster.is_behind(poorer)


@given(st.lists(st.lists(st.integers(0, 2**32 - 1), max_size=9), max_size=9), st.randoms())
def test_order_and_repeats_do_not_matter_and_the_digest_rises(batches, rng):
    roster = roster_of(5)
    for batch in batches:
        before = roster.digest
        news = roster.merge({priority: entry(priority) for priority in batch})
        assert roster.digest > before if news else roster.digest == before
    again = roster_of(5, *rng.sample(batches * 2, 2 * len(batches)))
    assert (again.entries, again.digest, again.pages) == (
        roster.entries,
        roster.digest,
        roster.pages,
    )


def test_past_the_cap_the_lowest_priorities_stay():
    roster = roster_of(9000, range(2000, 0, -1))
    assert sorted(roster.entries) == list(range(1, MAX_ENTRIES + 1))
    before = roster.digest
    assert roster.merge({5000: entry(5000)}) == [] and not roster.lacks([5000])
    assert roster.lacks([0]) and roster.merge({0: entry(0)}) == [0] and roster.digest > before


def watched(*waves):
    watch = LinkWatch()
    watch.hear([packet(p, entry=entry(p)) for p in range(20)], 20)
    for wave in waves:
        watch.hear([packet(priority) for priority in wave], 20)
    return watch.verdict


def test_links_last_if_senders_return():
    assert watched() is None
    assert watched(range(5)) is True  # 5 returns, where a pool of 300 would give 0.33
    assert watched(range(20, 40)) is None  # none for 1.33
    assert watched(range(20, 40), range(40, 60)) is False  # none for 4
