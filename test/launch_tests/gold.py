import unittest
from pathlib import Path

from csclust_ros.msg import GoldResult
from geometry_msgs.msg import PoseArray
from launch_testing import post_shutdown_test
from sensor_msgs.msg import PointCloud2
from support import Observer, describe, exit_codes, shipped

from csclust_ros.files.bag_reader import read_bag
from csclust_ros.nodes.qos import LATCHED


def generate_test_description():
    Path("p.yaml").write_text("/**:\n  ros__parameters: {clusters: 1, fields: [x, 'y']}\n")
    return describe(
        shipped(
            "gold",
            clients="a,b",
            observations="seen",
            params_file="p.yaml",
            clusters="3",
            record="bag",
        )
    )


class Running(unittest.TestCase):
    def test_an_argument_wins_and_the_rest_comes_from_the_file(self):
        from gold_support import A, B, C, around, cells, poses

        observer = Observer()
        self.addCleanup(observer.close)
        for name, rows in (("a", around(A, B)), ("b", around(B, C))):
            observer.node.create_publisher(PoseArray, f"/{name}/seen", LATCHED).publish(poses(rows))
        results = observer.collect(GoldResult, "/csclust/gold/result", LATCHED)
        observer.until(lambda: results and results[-1].client_ids == ["a", "b"])
        self.assertEqual((results[-1].columns, len(results[-1].ids)), (["x", "y"], 3))
        labelled = observer.collect(PointCloud2, "/b/labelled", LATCHED)
        shared = results[-1].ids[0]
        observer.until(lambda: labelled and sum(cells(labelled[-1])["cluster"] == shared) == 40)
        self.assertEqual(cells(labelled[-1])["cluster"][0], shared)
        observer.spin(2)  # for the recorder


@post_shutdown_test()
class Stopped(unittest.TestCase):
    def test_exit_codes(self, proc_info):
        self.assertEqual(exit_codes(proc_info), [0] * 4)
        topics = {entry.topic for entry in read_bag(Path("bag"), lambda *_: True)}
        self.assertLessEqual({"/csclust/gold/summaries", "/csclust/gold/result"}, topics)
