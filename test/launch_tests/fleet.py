import unittest
from pathlib import Path

from launch_testing import post_shutdown_test
from support import Observer, describe, exit_codes, shipped

from csclust_ros.files.bag_audit import audit_bag


def generate_test_description():
    Path("p.csv").write_text("id,x,y\na,0,0\nb,0.1,0\nc,9,9\n")
    Path("p.yaml").write_text("/**:\n  ros__parameters: {clusters: 1, blur: 0}\n")
    return describe(
        shipped("fleet", positions="p.csv", params_file="p.yaml", clusters="2", record="bag")
    )


class Running(unittest.TestCase):
    def test_an_argument_wins_and_the_rest_comes_from_the_file(self):
        observer = Observer()
        self.addCleanup(observer.close)
        latest = observer.coalitions("a", "b", "c", within="/demo")
        observer.until_grouped(latest, ["a", "b"], ["c"])
        first = latest["c"].round
        observer.until(lambda: latest["c"].round >= first + 3)
        self.assertAlmostEqual(latest["c"].centre.x, 9, delta=0.1)


@post_shutdown_test()
class Stopped(unittest.TestCase):
    def test_exit_codes_and_the_bag(self, proc_info):
        self.assertEqual(exit_codes(proc_info), [0] * 5)
        audit = audit_bag(Path("bag"), "onnx")
        self.assertEqual((audit.differences, audit.checked > 0), ([], True))
