"""What a robot computes and sends. No ROS, clock, file or thread."""
