import unittest

from support import describe, exit_codes, shipped


def generate_test_description():
    return describe(shipped("warehouse", speed="2"))


class Running(unittest.TestCase):
    def test_teams_reach_their_tasks_although_a_robot_fails(self, proc_info, proc_output):
        for line in ("GOLD has found 3 objects", "It has been replaced", "All teams are at"):
            proc_output.assertWaitFor(line, stream="stdout", timeout=120)
        proc_info.assertWaitForShutdown("csclust", timeout=60)
        self.assertEqual(exit_codes(proc_info), [0])
