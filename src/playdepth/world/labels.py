"""The classes in a generated frame's `classes` layer."""

from enum import IntEnum


class Label(IntEnum):
    """Datasets store these numbers, so new ones go at the end."""

    SKY = 0
    WALL = 1
    FLOOR = 2
    CEILING = 3
    DOOR = 4
    WINDOW = 5
    PICTURE = 6
    MIRROR = 7
    SCREEN = 8
    BED = 9
    SEAT = 10
    TABLE = 11
    STORAGE = 12
    APPLIANCE = 13
    SANITARY = 14
    LAMP = 15
    CLOTH = 16
    PROP = 17
    PERSON = 18
    ANIMAL = 19
    VEGETATION = 20
    TERRAIN = 21
    ROCK = 22
    WATER = 23
    ROAD = 24
    PAVEMENT = 25
    BUILDING = 26
    VEHICLE = 27
    POLE = 28
    SIGN = 29
    FENCE = 30


CLASS_NAMES = tuple(label.name.lower() for label in Label)
