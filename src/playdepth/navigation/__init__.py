"""What a robot needs from depth: the ground, a scan of obstacles, and an occupancy grid."""
