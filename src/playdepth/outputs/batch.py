"""One model over many inputs, for `playdepth stereo` and `playdepth mono` alike."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from playdepth.outputs.job import Job
from playdepth.outputs.outcome import Outcome
from playdepth.outputs.recording import Progress
from playdepth.runtime.atomic import remove_drafts
from playdepth.runtime.errors import InputError
from playdepth.sources.addresses import parse_address
from playdepth.sources.items import is_searched, mono_items, stereo_items


class Batch:
    """A job and its inputs: files, folders and cameras, or for stereo a left and a right one."""

    def __init__(self, job: Job, inputs: Sequence[str], *, sequence: bool = False) -> None:
        if job.folder.exists() and not job.folder.is_dir():
            raise InputError(f"{job.folder} is a file. Give a folder for the outputs.")
        self.job = job
        find_items = mono_items if job.reading.views == 1 else stereo_items
        self.items = find_items(inputs, job.folder, sequence=sequence)
        several = len(self.items) > 1
        self.resumes = several or is_searched(parse_address(inputs[0]), sequence=sequence)
        """One input given by itself is always done again."""
        for path in () if self.resumes else self.items[0].addresses:
            if isinstance(path, Path) and not path.exists() and "%" not in path.name:
                raise InputError(f"{path} does not exist. Check the path.")
        if several and job.scale.sparse and not job.scale.sparse.is_dir():
            raise InputError("Several images need a folder of sparse depth maps, named like them.")
        if several and job.own_depth and not job.own_depth.path.is_dir():
            raise InputError("For several images, --depth takes a folder of maps, named like them.")

    def run(
        self,
        *,
        redo: bool = False,
        workers: int = 1,
        ray: str | None = None,
        progress: Progress | None = None,
    ) -> Iterator[Outcome]:
        """Yield what became of each item. `progress` follows a lone sequence's frames."""
        job = self.job
        for folder in {item.name.parent for item in self.items}:
            remove_drafts(job.folder / folder, idle_seconds=3600)
        if not self.resumes and ray is None:
            yield job.run(self.items[0], progress=progress)
            return
        from playdepth.runtime import runner

        given = {item.anchored() if ray else item: item for item in self.items}
        work = partial((job.anchored() if ray else job).run, redo=redo or not self.resumes)
        for sent, outcome in runner.run(work, given, workers=None if ray else workers, ray=ray):
            item = given[sent]
            files = [job.folder / item.name.parent / path.name for path in outcome.outputs]
            yield replace(outcome, item=item, outputs=files)
