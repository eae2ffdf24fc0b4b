"""The whole `playdepth generate` command: frames a second, and memory as a run goes on."""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.tables import print_table

PAIRS, VIEWS = "--size 512x384", "--preset mono"


def measure(options, count):
    """Frames a second, and the peak megabytes of the largest process."""
    with tempfile.TemporaryDirectory() as folder:
        command = f"-m playdepth generate --seed 900 --count {count} {options}".split()
        start = time.perf_counter()
        run = subprocess.Popen([sys.executable, *command, "-o", folder], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(run.pid, 0)
        assert status == 0
        return f"{count / (time.perf_counter() - start):.1f}", f"{usage.ru_maxrss / 1024:.0f}"


def main(photos=None):
    """Every pack must be installed. Their models are read once before the timing."""
    art = "--packs all" + (f" --textures {photos}" if photos else "")
    measure(f"--size 16x16 {art}", 2000)  # compiles the kernels, and fills the cache of models
    jobs = [
        ("pairs, 512x384", PAIRS, 2000),
        ("pairs, 512x384, with packs", f"{PAIRS} {art}", 2000),
        ("a sequence of pairs, 512x384", f"{PAIRS} --sequence --views 10", 200),
        ("pairs, 1600x1200", "--size 1600x1200", 24),
        ("single views, 336x252", VIEWS, 1000),
    ]
    rows = ((name, count, *measure(options, count)) for name, options, count in jobs)
    print_table(("job", "frames", "frames a second", "largest process, MB"), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
