"""A recording's own time for a frame."""

from typing import Self

NANOSECONDS = 10**9


class Stamp(float):
    """Seconds, with the rest of a ROS header. A float alone would round today's nanoseconds."""

    nanoseconds: int
    frame_id: str
    """The name of the camera's coordinate frame."""

    def __new__(cls, nanoseconds: int, frame_id: str = "") -> Self:
        stamp = super().__new__(cls, nanoseconds / NANOSECONDS)
        stamp.nanoseconds, stamp.frame_id = nanoseconds, frame_id
        return stamp

    def __reduce__(self) -> tuple[type[Self], tuple[int, str]]:
        return type(self), (self.nanoseconds, self.frame_id)

    @classmethod
    def of(cls, time: float | None) -> Stamp:
        """Any frame's time."""
        return time if isinstance(time, Stamp) else cls(round((time or 0) * NANOSECONDS))
