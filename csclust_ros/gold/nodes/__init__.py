"""GOLD's client and aggregator as ROS nodes."""
