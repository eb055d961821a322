"""`run` and `plan`: from Python's arguments to the command's."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from hebbflow import _toml
from hebbflow._call import Request, call
from hebbflow._errors import CheckWarning, HebbflowWarning, NoticeWarning, warn
from hebbflow._plan import Plan
from hebbflow._results import Results, RunFailed

StrPath = str | os.PathLike[str]
LONGEST_NAME = 100


def run(
    pipeline: StrPath | Mapping[str, Any],
    *,
    profile: str | None = None,
    set: Mapping[str, Any] | None = None,
    stages: str | Iterable[str] = (),
    name: str | None = None,
    cache: StrPath | None = None,
    out: StrPath | None = None,
    png: bool = False,
    jobs: int | None = None,
    memory: int | str | None = None,
    executor: Literal["local", "slurm"] = "local",
    slurm: Mapping[str, Any] | None = None,
    progress: bool = True,
    allow_failures: bool = False,
) -> Results:
    """Computes what the cache lacks, writes the results folder, and returns the tables, checks and figures.

    Args:
        pipeline: A TOML file, or a dict with the same keys. Paths in a dict start from the working folder.
        profile: One of the pipeline's profiles.
        set: Values to override, as in `{"data.samples": 64}`.
        stages: Only these, and those that they need.
        name: For a dict, what the cache and the results folder know it by. Without it, its stages' names.
        cache: The cache folder. Without it, `$HEBBFLOW_CACHE`, or else `.hebbflow` at the top of the project.
        out: The results folder. Without it, `results/NAME`.
        png: Whether each figure is also drawn as PNG.
        jobs: The number of threads. Without it, one for each core.
        memory: For models and running cells, in bytes or as in "8GiB".
        executor: Where the costly cells are computed.
        slurm: Settings for that executor, as in `{"partition": "long"}`.
        progress: Whether to show a progress bar.
        allow_failures: Whether failed cells give a warning instead of `RunFailed`.

    Raises:
        PipelineError: The pipeline has a mistake.
        RunFailed: Some cells failed. Its `results` has all the others.
        KeyboardInterrupt: After Ctrl-C. The finished cells are in the cache.

    A check that fails gives a `CheckWarning`, and makes the results' `succeeded` false.
    """
    options = _options(profile=profile, cache=_path(cache), out=_path(out), jobs=jobs, memory=memory, executor=executor)
    options += _options(png=png, quiet=not progress) + _options(**(slurm or {}))
    reply = call(_request("run", options, pipeline, name, set, stages))
    results = Results(reply.answer, reply.buffers)
    if reply.answer["notes"]:
        warn(NoticeWarning, "\n" + reply.answer["notes"])
    for check in results.checks.values():
        if not check.passed:
            warn(CheckWarning, f"the check `{check.name}` failed: {check.summary}")
    # Some mistakes, such as a figure of a column that a script did not print, show only after the work.
    if reply.answer["is_complete"] and not reply.is_mistake:
        # Only a program with kinds of its own says anything here.
        sys.stderr.write(reply.messages and reply.messages + "\n")
    elif allow_failures:
        warn(HebbflowWarning, reply.messages)
    else:
        raise RunFailed(reply.messages, results)
    return results


def plan(
    pipeline: StrPath | Mapping[str, Any],
    *,
    profile: str | None = None,
    set: Mapping[str, Any] | None = None,
    stages: str | Iterable[str] = (),
    name: str | None = None,
    cache: StrPath | None = None,
    jobs: int | None = None,
    memory: int | str | None = None,
) -> Plan:
    """Says what `run` would compute with the same arguments, why, and at what cost. It computes nothing."""
    options = _options(profile=profile, cache=_path(cache), jobs=jobs, memory=memory)
    return Plan(call(_request("plan", options, pipeline, name, set, stages)).answer)


def _request(
    command: str,
    options: list[str],
    pipeline: StrPath | Mapping[str, Any],
    name: str | None,
    changes: Mapping[str, Any] | None,
    stages: str | Iterable[str],
) -> Request:
    if changes is not None and not isinstance(changes, Mapping):
        raise TypeError('`set` takes a dict, as in set={"data.samples": 64}')
    if isinstance(pipeline, Mapping):
        text = _toml.document(pipeline)
        path = _stand_in(pipeline, name)
    elif name is None:
        text = None
        path = os.path.expanduser(pipeline)
    else:
        raise TypeError("a file has a name already; choose its results folder with `out`")
    targets = [stages] if isinstance(stages, str) else list(stages)
    return Request([command, *options, "--", path, *targets], text, _toml.overrides(changes or {}))


def _stand_in(pipeline: Mapping[str, Any], name: str | None) -> str:
    """The path that a dict goes by. It outlasts edits of values, and is never that of a TOML file."""
    if name is None:
        stages = pipeline.get("stages")
        joined = "-".join(map(str, stages)) if isinstance(stages, Mapping) else ""
        name = re.sub(r"[^\w-]", "_", joined)[:LONGEST_NAME] or "pipeline"
    elif not name or "/" in name or name.startswith("."):
        raise ValueError(f"{name!r} cannot name a pipeline; give a plain name, and any folder as `out`")
    return f"{name}.dict"


def _path(path: StrPath | None) -> str | None:
    return None if path is None else os.path.expanduser(path)


def _options(**settings: object) -> list[str]:
    """`job_memory="8G"` is `--job-memory=8G`, True is a bare flag, and a list repeats its option."""
    options = []
    for key, setting in settings.items():
        flag = "--" + key.replace("_", "-")
        for value in setting if isinstance(setting, list | tuple) else [setting]:
            if value is not None and value is not False:
                options.append(flag if value is True else f"{flag}={value}")
    return options
