"""The ROS 2 side: the only user of rclpy."""
