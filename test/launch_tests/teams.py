import math
import tempfile
import unittest
from pathlib import Path

from geometry_msgs.msg import PoseWithCovarianceStamped
from launch_testing import post_shutdown_test
from support import Observer, describe, exit_codes, save_map, shipped, walled

from csclust_ros.nodes.qos import LATCHED

FOLDER = tempfile.TemporaryDirectory()


def generate_test_description():
    folder = Path(FOLDER.name)
    (folder / "p.csv").write_text("id,x,y,skills\nr0,14,25,lifter\nr1,17,25,\nr2,3,3,\n")
    orders = "tasks: [{name: pallet, at: [17, 24], robots: 2, needs: {lifter: 1}}]"
    (folder / "o.yaml").write_text(orders)
    files = {"positions": folder / "p.csv", "orders": folder / "o.yaml"}
    files["map_file"] = save_map(folder, walled())
    named = {name: str(path) for name, path in files.items()}
    return describe(shipped("fleet", goals="true", **named))


class Running(unittest.TestCase):
    def test_the_lifter_drives_through_the_door_to_its_task(self):
        observer = Observer()
        self.addCleanup(observer.close)
        latest = observer.coalitions("r0", "r1", "r2", within="/demo")
        poses = observer.collect(PoseWithCovarianceStamped, "/demo/r0/amcl_pose", LATCHED)

        def track():
            return [(p.pose.pose.position.x, p.pose.pose.position.y) for p in poses]

        observer.until(lambda: poses and math.dist(track()[-1], (17, 24)) < 1.2, 90)
        self.assertEqual([message.task for message in latest.values()], ["pallet", "pallet", ""])
        self.assertGreater(max(y for _, y in track()), 27)


@post_shutdown_test()
class Stopped(unittest.TestCase):
    def test_exit_codes(self, proc_info):
        self.assertEqual(exit_codes(proc_info), [0] * 4)
