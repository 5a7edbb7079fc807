import unittest

from launch.events.process import ShutdownProcess
from launch_testing import post_shutdown_test
from support import WIDE_SEPARATION, Observer, describe, exit_codes, shipped


def robot(name, **arguments):
    settings = {"arena": "[-10, -10, 10, 10]", "min_separation": str(WIDE_SEPARATION)}
    return shipped("robot", namespace=name, **settings, **arguments)


def generate_test_description():
    return describe(robot("r0"), robot("r1"), robot("r2"), robot("bad", blur="-1"))


class Running(unittest.TestCase):
    def test_coalitions_form_again_after_a_restart(self, launch_service):
        from launch import LaunchDescription

        observer = Observer()
        self.addCleanup(observer.close)
        for name, x in (("r0", -7), ("r1", -7.2), ("r2", 6)):
            observer.pose(name, x, 0)
        latest = observer.coalitions("r0", "r1", "r2")
        observer.until_grouped(latest, ["r0", "r1"], ["r2"])
        observer.until(lambda: latest["r0"].share < 0.9)  # its last table may predate r2

        def is_r2(action):
            return "__ns:=/r2" in (getattr(action, "process_details", None) or {}).get("cmd", ())

        launch_service.emit_event(ShutdownProcess(process_matcher=is_r2))
        observer.until(lambda: latest["r0"].share > 0.99)
        kept, last_words = latest["r0"].id, latest["r2"]
        launch_service.include_launch_description(LaunchDescription([robot("r2")]))
        observer.until(lambda: latest["r0"].share < 0.9 and latest["r2"] is not last_words)
        observer.until_grouped(latest, ["r0", "r1"], ["r2"])
        self.assertEqual(latest["r0"].id, kept)


@post_shutdown_test()
class Stopped(unittest.TestCase):
    def test_exit_codes(self, proc_info):
        self.assertEqual(sorted(exit_codes(proc_info)), [0, 0, 0, 0, 2])
