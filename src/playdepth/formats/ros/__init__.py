"""ROS's files and messages, with no ROS install."""
