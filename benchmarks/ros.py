"""The node's rate and latency on real rclpy, for 640x480 pairs and `sgm`."""

import json
import subprocess
import sys

import numpy as np

from benchmarks.tables import print_table

LOOPBACK_ONLY = ["unshare", "-rn", "--pid", "--kill-child", "--mount-proc"]
LOOPBACK_ONLY += ["sh", "-c", 'ip link set lo up && "$@"', "-"]
DEPTH = "depth/image_rect"


def row(rate, *topics):
    client = [sys.executable, "-m", "benchmarks.ros_client", "--rate", str(rate)]
    client += ["--pairs", str(10 * rate), "--subscribe", *topics]
    facts = json.loads(subprocess.check_output([*LOOPBACK_ONLY, *client], timeout=300))
    latencies = 1000 * np.array(facts["latencies"])
    first, *_, last = (np.median(part) for part in np.array_split(latencies, 5))
    names = ", ".join(f"`{topic}`" for topic in topics)
    times = first, last, np.percentile(latencies, 99), 1000 * facts["cpu"]
    return names, rate, f"{facts['rate']:.1f}", *(f"{ms:.0f}" for ms in times)


if __name__ == "__main__":
    headings = ["subscribed", "pairs a second", "answers a second"]
    headings += ["ms at first", "at last", "99th", "CPU ms an answer"]
    cases = (30, DEPTH), (30, DEPTH, "scan"), (30, DEPTH, "disparity", "points2"), (120, DEPTH)
    print_table(headings, (row(*case) for case in cases))
