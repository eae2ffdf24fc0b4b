"""One model over many inputs, for `playdepth stereo` and `playdepth mono` alike."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from playdepth.outputs.job import Job, Outcome
from playdepth.outputs.journal import Journal
from playdepth.results.layers import USUAL_LAYERS
from playdepth.runtime.atomic import remove_drafts
from playdepth.runtime.errors import InputError
from playdepth.sources.items import Item, mono_items, stereo_items


class Batch:
    """A job and its inputs: files, folders and cameras, or for stereo a left and a right one."""

    def __init__(self, job: Job, inputs: Sequence[str]) -> None:
        if job.folder.exists() and not job.folder.is_dir():
            raise InputError(f"{job.folder} is a file. Give a folder for the outputs.")
        self.job = job
        self._journal = Journal(job.folder)
        if job.views == 1:
            self.items = mono_items(inputs, self._is_output)
        else:
            self.items = stereo_items(inputs[0], (*inputs, None)[1], self._is_output)
        self.resumes = len(self.items) > 1 or Path(inputs[0]).is_dir()
        """One input given by itself is always done again."""
        for source in () if self.resumes else self.items[0].sources:
            if isinstance(source, Path) and not source.exists():
                raise InputError(f"{source} does not exist. Check the path.")
        if len(self.items) > 1 and job.sparse_depth and not job.sparse_depth.is_dir():
            raise InputError("Several images need a folder of sparse depth maps, named like them.")
        self._refuse_to_overwrite_inputs()

    def run(
        self,
        *,
        redo: bool = False,
        workers: int = 1,
        ray: str | None = None,
        progress: Callable[[int, int | None], None] | None = None,
    ) -> Iterator[Outcome]:
        """Yield what became of each item. `progress` follows a lone video's frames."""
        job = self.job
        for folder in {item.name.parent for item in self.items}:
            remove_drafts(job.folder / folder, idle_seconds=3600)
        if not self.resumes and ray is None:
            yield job.run(self.items[0], progress)
            return
        from playdepth.runtime import runner

        recipes = {item: job.recipe(item) for item in self.items}
        waiting: dict[Item, Item] = {}
        for item, recipe in recipes.items():
            if not (redo or item.problem) and (done := self._journal.finished(recipe)):
                yield Outcome(item, *done, skipped=True)
            else:
                waiting[item.anchored() if ray else item] = item
        work = job.anchored().run if ray else job.run
        for sent, outcome in runner.run(work, waiting, workers=None if ray else workers, ray=ray):
            item = waiting[sent]
            files = [job.folder / item.name.parent / path.name for path in outcome.outputs]
            if outcome.error is None:
                self._journal.record(recipes[item], files, outcome.facts)
            yield Outcome(item, files, outcome.facts, outcome.error)

    def _is_output(self, path: Path, listed: Path) -> bool:
        """Whether a file found in the `listed` folder is only there because we wrote it."""
        ours, listed = self.job.folder.resolve(), listed.resolve()
        if ours != listed and ours.is_relative_to(listed):
            return path.resolve().is_relative_to(ours)
        return self._journal.wrote(path)

    def _refuse_to_overwrite_inputs(self) -> None:
        inputs = {
            path.resolve(): path
            for item in self.items
            for path in (*item.sources, *self.job.sparse_files(item))
            if isinstance(path, Path)
        }
        inputs |= {path.parent: given for path, given in inputs.items()}  # folders of frames
        layers = self.job.layers or USUAL_LAYERS
        endings = {ending for layer in layers for ending in (layer, layer.split(".")[0])}
        for item in self.items:
            folder = (self.job.folder / item.name.parent).resolve()
            for ending in endings if item.is_video else layers:
                if clash := inputs.get(folder / f"{item.name.name}.{ending}"):
                    raise InputError(
                        f"An output for {item.sources[0]} would overwrite the input {clash}. "
                        "Choose another folder with -o."
                    )
