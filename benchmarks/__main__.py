"""Print the docs' tables: `python -m benchmarks [NAME]...`. Run it on a quiet machine."""

import subprocess
import sys

# Each benchmark, and the page that holds its tables.
PAGES = {
    "stereo": "stereo",
    "startup": "stereo",
    "robustness": "checks",
    "latency": "checks",
    "navigation": "obstacles",
    "mono": "mono",
    "outputs": "outputs",
    "views": "views",
    "video": "video",
    "ros": "ros",
    "generate": "world",
    "datasets": "datasets",
    "capture": "capture",
    "importing": "import",
    "evaluation": "evaluation",
    "viewer": "viewer",
    "training": "training",
}

names = sys.argv[1:] or list(PAGES)
if unknown := set(names) - set(PAGES):
    sys.exit(f"error: there is no benchmark {min(unknown)}. Choose from {', '.join(PAGES)}.")
failed = []
for name in names:
    print(f"## {name}, for docs/{PAGES[name]}.md\n", flush=True)
    # A process each, so that one's threads and memory do not disturb the next.
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
if failed:
    sys.exit(f"error: these failed: {', '.join(failed)}")
