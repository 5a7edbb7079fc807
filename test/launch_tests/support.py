"""What the launch_testing files share."""

import os
import sys
from pathlib import Path

from launch import LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription
from launch_testing.actions import ReadyToTest
from launch_testing.util import KeepAliveProc

from csclust_ros.share import share_path

sys.path.append(str(Path(__file__).parents[1]))
from observer import Observer
from team_support import WIDE_SEPARATION, save_map, walled

__all__ = ["WIDE_SEPARATION", "Observer", "describe", "exit_codes", "save_map", "shipped", "walled"]


def shipped(name, **arguments):
    if name in ("fleet", "gather", "swarm", "warehouse"):
        arguments["domain_id"] = os.environ["ROS_DOMAIN_ID"]
    path = str(share_path(f"launch/{name}.launch.py"))
    return GroupAction([IncludeLaunchDescription(path, launch_arguments=arguments.items())])


def describe(*actions):
    return LaunchDescription([*actions, KeepAliveProc(), ReadyToTest()])


def exit_codes(proc_info):
    return [info.returncode for info in proc_info if "csclust" in info.process_name]
