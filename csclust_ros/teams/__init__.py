"""Goals that gather a coalition round its centre. No ROS."""
