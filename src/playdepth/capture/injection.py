"""The environment variables that load the hook into one game. Nothing is installed."""

import json
from collections.abc import Mapping
from pathlib import Path

from playdepth.capture.compiler import Hook


def hooked_environment(
    hook: Hook, channel: Path, scratch: Path, environment: Mapping[str, str]
) -> dict[str, str]:
    """What to add to `environment`, the game's. The files that it names go into `scratch`."""
    library = scratch / "hook.so"
    library.symlink_to(hook.library)  # LD_PRELOAD cannot take the spaces of a home folder
    variables = {
        "LD_PRELOAD": f"{library} {environment.get('LD_PRELOAD', '')}".strip(),
        "PLAYDEPTH_CHANNEL": str(channel),
        # Wine must draw on the thread whose clock we hold. The first of two settings counts.
        "WINE_D3D_CONFIG": f"csmt=0,{environment.get('WINE_D3D_CONFIG') or 'renderer=gl'}",
    }
    if not hook.vulkan_advice:
        layers = scratch / "vulkan/implicit_layer.d"
        _write_manifest(layers / "playdepth.json", library)
        others = environment.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
        variables["XDG_DATA_DIRS"] = f"{scratch}:{others}"
        if only := environment.get("VK_IMPLICIT_LAYER_PATH"):  # it turns the usual search off
            variables["VK_IMPLICIT_LAYER_PATH"] = f"{layers}:{only}"
    return variables


def _write_manifest(path: Path, library: Path) -> None:
    """Vulkan's loader puts an implicit layer before those that the game or the user asks for."""
    layer = {
        "name": "VK_LAYER_PLAYDEPTH_capture",
        "type": "GLOBAL",
        "library_path": str(library),
        "api_version": "1.4.0",
        "implementation_version": "1",
        "description": "Captures colour and depth",
        "disable_environment": {"PLAYDEPTH_DISABLE_LAYER": "1"},
    }
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({"file_format_version": "1.1.0", "layer": layer}))
