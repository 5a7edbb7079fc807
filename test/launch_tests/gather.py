import math
import unittest

from geometry_msgs.msg import PoseWithCovarianceStamped
from launch_testing import post_shutdown_test
from support import Observer, describe, exit_codes, shipped

from csclust_ros.nodes.qos import LATCHED

NAMES = [f"r{number}" for number in range(12)]


def generate_test_description():
    return describe(shipped("gather"))


class Running(unittest.TestCase):
    def test_the_robots_gather(self):
        observer = Observer()
        self.addCleanup(observer.close)
        latest = observer.coalitions(*NAMES, within="/demo")
        poses = {
            n: observer.collect(PoseWithCovarianceStamped, f"/demo/{n}/amcl_pose", LATCHED)
            for n in NAMES
        }
        observer.until_grouped(latest, NAMES[:4], NAMES[4:8], NAMES[8:], seconds=90)

        def gap(name):
            place, centre = poses[name][-1].pose.pose.position, latest[name].centre
            return math.dist((place.x, place.y), (centre.x, centre.y))

        observer.until(lambda: all(len(poses[n]) > 1 and gap(n) < 2 for n in NAMES), 90)


@post_shutdown_test()
class Stopped(unittest.TestCase):
    def test_exit_codes(self, proc_info):
        self.assertEqual(exit_codes(proc_info), [0] * 13)
