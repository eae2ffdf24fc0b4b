"""A camera and a subscriber for `playdepth ros`, on real rclpy. It prints what came back, as JSON.

DDS multicasts on every interface, so this runs only in a network namespace that has just loopback.
"""

import argparse
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, Image

from examples import simulated_robot as robot
from playdepth.formats.ros.serialisation import deserialise, serialise
from playdepth.results.messages import DIAGNOSTICS, TOPICS


def message_type(topic):
    package, _, name = TOPICS[topic].kind.split("/")
    return getattr(import_module(f"{package}.msg"), name)


class Client:
    def __init__(self, options, process):
        self.node = node = rclpy.create_node("client", namespace=options.namespace)
        self.skew, self.count = options.skew, 0
        self.process = process
        camera = robot.CAMERA.resized(options.width, options.width * 3 // 4)
        self.pairs = [
            [robot.photograph(driven, offset, camera) for offset in (0, robot.BASELINE)]
            for driven in (0, 0.005, 0.01)
        ]
        self.publishers = {
            topic: node.create_publisher(
                CameraInfo if "info" in topic else Image, topic[1:], qos_profile_sensor_data
            )
            for topic in robot.messages(0, self.pairs[0])
        }
        self.sent, self.last, self.answers = {}, {}, defaultdict(list)
        for topic in [*options.subscribe, DIAGNOSTICS]:
            node.create_subscription(
                message_type(topic),
                topic,
                partial(self.hear, topic),
                qos_profile_sensor_data,
                raw=True,
            )

    def hear(self, topic, data):
        time_field = deserialise(data, TOPICS[topic].kind).header.stamp
        self.answers[topic].append((time_field.sec * 10**9 + time_field.nanosec, time.monotonic()))
        self.last[topic] = data

    def send(self, pairs, rate):
        start, stamps = time.monotonic(), []
        for number in range(pairs):
            time.sleep(max(0, start + number / rate - time.monotonic()))
            stamps.append(stamp := robot.START + self.count * robot.PERIOD)
            views = self.pairs[self.count % len(self.pairs)]
            self.count += 1
            self.sent[stamp] = time.monotonic()
            for side, offset in ("/left", 0), ("/right", self.skew):
                for topic, content in robot.messages(stamp + offset, views).items():
                    if topic.startswith(side):
                        self.publishers[topic].publish(serialise(content))
        return stamps

    def answered(self, topic, stamps):
        return [(stamp, at) for stamp, at in self.answers[topic] if stamp >= stamps[0]]

    def node_cpu_seconds(self):
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def measure(self, topics, pairs, rate):
        # Until the node is discovered, and has compiled its kernels.
        while not all(len(self.answers[topic]) > 2 for topic in (*topics, DIAGNOSTICS)):
            assert self.process.poll() is None
            self.send(1, 1)
            time.sleep(0.1)
        time.sleep(0.5)
        cpu_before = self.node_cpu_seconds()
        stamps = self.send(pairs, rate)
        deadline = time.monotonic() + 10
        while time.monotonic() < deadline and not self.answered(topics[0], stamps[-1:]):
            time.sleep(0.1)
        answers = self.answered(topics[0], stamps)
        last = {
            topic: deserialize_message(data, message_type(topic))
            for topic, data in list(self.last.items())
        }
        images = self.publishers["/left/image_rect"].topic_name
        (wanted,) = self.node.get_subscriptions_info_by_topic(images)
        (offered,) = self.node.get_publishers_info_by_topic(self.node.resolve_topic_name("points2"))
        depth = last["depth/image_rect"]
        depths = np.frombuffer(depth.data, np.float32).reshape(depth.height, depth.width)
        return {
            "sent": stamps,
            "answered": [stamp for stamp, _ in answers],
            "latencies": [at - self.sent[stamp] for stamp, at in answers],
            "rate": (len(answers) - 1) / (answers[-1][1] - answers[0][1]),
            "cpu": (self.node_cpu_seconds() - cpu_before) / len(answers),
            "frames": {topic: content.header.frame_id for topic, content in last.items()},
            "depth_ahead": float(depths[depth.height * 2 // 5, depth.width // 2]),
            "reliability": [end.qos_profile.reliability.name for end in (wanted, offered)],
            "diagnostics": last[DIAGNOSTICS].status[0].message,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subscribe", nargs="+", default=["depth/image_rect"])
    parser.add_argument("--namespace", default="/")
    for name, default in {"width": 640, "pairs": 300, "rate": 30, "skew": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--node", nargs=argparse.REMAINDER, default=[], help="the node's options")
    options = parser.parse_args()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit(__doc__)

    node = subprocess.Popen([sys.executable, "-m", "playdepth", "ros", *options.node])
    try:
        # As docs/ros.md advises for a camera's driver.
        os.environ["FASTDDS_BUILTIN_TRANSPORTS"] = "DEFAULT?sockets_size=16MB"
        with rclpy.init():
            client, executor = Client(options, node), SingleThreadedExecutor()
            executor.add_node(client.node)
            with ThreadPoolExecutor(1) as pool:
                measuring = pool.submit(
                    client.measure, options.subscribe, options.pairs, options.rate
                )
                while not measuring.done():
                    executor.spin_once(0.1)
            client.node.destroy_node()
    finally:
        node.send_signal(signal.SIGINT)
    print(json.dumps(measuring.result() | {"exit": node.wait(20)}))


if __name__ == "__main__":
    main()
