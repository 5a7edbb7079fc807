"""What a listener can know of a fleet, and the page that shows it. None of this needs ROS."""
