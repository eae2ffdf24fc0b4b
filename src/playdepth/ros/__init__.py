"""The ROS 2 node. It runs on the user's own rclpy."""
