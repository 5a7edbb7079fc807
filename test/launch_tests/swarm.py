import json
import unittest
from pathlib import Path

from support import describe, exit_codes, shipped


def generate_test_description():
    return describe(shipped("swarm", seed="1", out="out", record="bag", namespace="site"))


class Running(unittest.TestCase):
    def test_a_thousand_nodes_agree(self, proc_info, proc_output):
        proc_output.assertWaitFor("1000 agreed", stream="stdout", timeout=90)
        proc_info.assertWaitForShutdown("csclust", timeout=30)
        self.assertEqual(exit_codes(proc_info), [0])
        (report,) = json.loads(Path("out/report.json").read_text())["rounds"]
        self.assertEqual((report["coalitions"], report["same_table"]), (10, 1000))
        self.assertIn("/site/demo/r999/coalition", Path("bag/metadata.yaml").read_text())
