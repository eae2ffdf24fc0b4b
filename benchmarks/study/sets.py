"""The generated datasets that the study trains and tests on."""

from dataclasses import replace

from playdepth.world.settings import PRESETS, Preset, Settings

_DAY = {"weathers": {"sunny": 1.0}, "hours": (9, 16)}
_OUTDOORS = Settings(
    width=112, height=84, stereo=False, labels=False, views=6, mix={"street": 0.7, "nature": 0.3}
)
_UNSEEN = replace(_OUTDOORS, seed=1, views=2, **_DAY)
_BAD_WEATHER = dict.fromkeys(("rainy", "foggy", "stormy", "smoggy"), 1.0)

SETS = {
    "views": Preset(replace(_OUTDOORS, mix={"rooms": 1.0}), 4200),
    "streets": PRESETS["streets"],
    # The same 900 views: once in daylight, and five times at any hour and in any weather.
    "daylight": Preset(replace(_OUTDOORS, **_DAY), 900),
    "relit": Preset(replace(_OUTDOORS, lightings=5), 4500),
    # The same 120 views of other scenes, in three conditions.
    "day": Preset(_UNSEEN, 120),
    "night": Preset(replace(_UNSEEN, hours=(0, 3)), 120),
    "weather": Preset(replace(_UNSEEN, weathers=_BAD_WEATHER), 120),
}
