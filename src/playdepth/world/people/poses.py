"""Poses, as a rotation from rest for each bone. They change smoothly with time."""

import math
from random import Random

import cv2
import numpy as np

from playdepth.world.people.bodies import bodies

STRIDES_A_SECOND = 0.9
_X, _Y, _Z = np.eye(3)
_FINGERS = ("index", "middle", "ring", "pinky")
# How far the thigh swings forward, the knee folds, and the trunk leans.
_STANCES = {"sit": (1.5, 1.4, -0.05), "ride": (0.9, 1.2, 0.5), "crouch": (1.6, 2.1, 0.6)}


def _turn(vector: np.ndarray) -> np.ndarray:
    """About `vector`, by its length in radians."""
    return cv2.Rodrigues(np.asarray(vector, float))[0]


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / math.hypot(*vector)


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Ten times as quick as NumPy's, on one pair."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def _axes(along: np.ndarray, hint: np.ndarray) -> np.ndarray:
    across = _unit(_cross(along, hint))
    return np.array([_unit(along), across, _cross(_unit(along), across)]).T


class _Skeleton:
    def __init__(self, joints: np.ndarray) -> None:
        self.joint = dict(zip(bodies().bones, joints.astype(float), strict=True))
        self.turns: dict[str, np.ndarray] = {}
        """In the body's axes. A bone that has none follows its parent."""

    def aim(self, bone: str, end: str, parent: np.ndarray, toward: np.ndarray) -> np.ndarray:
        """Swing a bone, by the shortest way from where its parent's turn leaves it."""
        now, toward = _unit(parent @ (self.joint[end] - self.joint[bone])), _unit(toward)
        axis = _cross(now, toward)
        sine = math.hypot(*axis) + 1e-9
        self.turns[bone] = _turn(axis * (math.atan2(sine, now @ toward) / sine)) @ parent
        return self.turns[bone]

    def leg(self, side: int, swing: float, fold: float, splay: float) -> None:
        thigh, calf, foot = (_sided(name, side) for name in ("thigh", "calf", "foot"))
        hip = self.aim(thigh, calf, np.eye(3), _hanging(swing, side * splay))
        self.aim(calf, foot, hip, _hanging(swing - fold, side * splay / 2))
        self.turns[foot] = _turn(_X * 0.3 * (fold - swing) + _Y * 0.12 * side)

    def arm(self, side: int, upper: np.ndarray, lower: np.ndarray) -> np.ndarray:
        """The two directions are in the chest's axes. Returns the forearm's turn."""
        chest = self.turns["spine_03"]
        arm, forearm, hand = (_sided(name, side) for name in ("upperarm", "lowerarm", "hand"))
        return self.aim(forearm, hand, self.aim(arm, forearm, chest, chest @ upper), chest @ lower)

    def hand(self, side: int, wrist: np.ndarray, curls: list[float], *, shown: bool) -> None:
        """A hand that is `shown` has its fingers up and its palm forward."""
        hand, joint = _sided("hand", side), self.joint
        along = joint[_sided("middle_01", side)] - joint[hand]
        knuckles = joint[_sided("pinky_01", side)] - joint[_sided("index_01", side)]
        if shown:
            wrist = _axes(_Y + 0.45 * _Z, side * _X) @ _axes(along, knuckles).T
        self.turns[hand] = wrist
        hinge = side * _unit(knuckles)
        for finger, curl in zip(_FINGERS, curls, strict=True):
            for link in (1, 2, 3):
                self.turns[_sided(f"{finger}_0{link}", side)] = wrist @ _turn(hinge * curl * link)

    def transforms(self) -> np.ndarray:
        """(bones, 3, 4) posed-from-rest."""
        transforms = np.empty((len(self.joint), 3, 4))
        for number, (bone, joint) in enumerate(self.joint.items()):
            parent = transforms[bodies().parents[number]] if number else np.eye(3, 4)
            turn = self.turns.get(bone, parent[:, :3])
            transforms[number, :, :3] = turn
            transforms[number, :, 3] = (parent[:, :3] - turn) @ joint + parent[:, 3]
        return transforms


def _sided(bone: str, side: int) -> str:
    return f"{bone}_{'l' if side > 0 else 'r'}"


def _hanging(forward: float, outward: float) -> np.ndarray:
    """Straight down, swung toward +z and then toward +x."""
    level = math.cos(outward)
    return np.array([math.sin(outward), -level * math.cos(forward), level * math.sin(forward)])


def pose_bones(joints: np.ndarray, pose: str, rng: Random, time: float) -> np.ndarray:
    """Each bone's (3, 4) posed-from-rest transform, with the lower foot on the ground."""

    def sway(amount: float) -> float:
        return amount * math.sin(rng.uniform(0, 6.3) + rng.uniform(0.8, 2.5) * time)

    skeleton, striding = _Skeleton(joints), pose in ("walk", "ride")
    swing, fold, lean = _STANCES.get(pose, (0.02, 0.08, 0.0))
    phase = rng.uniform(0, 6.3) + 2 * math.pi * STRIDES_A_SECOND * time
    stride = 0.36 * math.sin(phase) if striding else rng.gauss(0, 0.06)
    for side in (-1, 1):
        lifted = 0.7 * max(side * math.cos(phase), 0) * striding
        skeleton.leg(side, swing + side * stride + lifted / 3, fold + lifted, rng.uniform(0, 0.09))

    bend = np.array([lean + rng.gauss(0, 0.04), rng.gauss(0, 0.12) + sway(0.06), sway(0.04)])
    for link in (1, 2, 3):
        skeleton.turns[f"spine_0{link}"] = _turn(bend * (link + 1) / 4)
    glance = np.array([rng.gauss(0, 0.1), rng.gauss(0, 0.28) + sway(0.2), rng.gauss(0, 0.08)])
    skeleton.turns["neck_01"], skeleton.turns["head"] = _turn((bend + glance) / 2), _turn(glance)

    offered = rng.choice((-1, 1)) if pose == "reach" else 0
    for side in (-1, 1):
        lift, out = rng.gauss(-0.8 * side * stride, 0.08), rng.uniform(0.14, 0.24)
        elbow, inward = rng.uniform(0.15, 0.55), 0.0
        if side == offered:
            lift, elbow = rng.uniform(0.9, 1.5) + sway(0.15), rng.uniform(0.3, 0.9)
            inward = rng.uniform(0, 0.4)
        elif pose == "ride":
            lift, elbow = 1.4, 0.3
        elif pose in ("gesture", "sit", "crouch") or (pose != "walk" and rng.random() < 0.25):
            lift, elbow = rng.uniform(0, 0.7), rng.uniform(0.8, 1.9) + sway(0.3)
            out += rng.uniform(0, 0.9) * (pose == "gesture")
            inward = rng.uniform(0, 0.8)
        upper, lower = _hanging(lift, side * out), _hanging(lift + elbow, side * (out / 2 - inward))
        grip = rng.uniform(-0.2, 0.15 if side == offered else 0.5) + sway(0.1)
        curls = [grip + rng.gauss(0, 0.05) for _ in _FINGERS]
        if side == offered and rng.random() < 0.4:
            curls = [-0.2, rng.choice((-0.2, 0.9)), 0.9, 0.9]
        skeleton.hand(side, skeleton.arm(side, upper, lower), curls, shown=side == offered)

    transforms = skeleton.transforms()
    feet = [bodies().bones[_sided("foot", side)] for side in (-1, 1)]
    ankle = min(transforms[foot, 1] @ (*joints[foot], 1) for foot in feet)
    transforms[:, 1, 3] += 0.95 - joints[0, 1] if pose == "ride" else joints[feet[0], 1] - ankle
    return transforms
