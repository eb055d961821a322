"""What `run` and `plan` take, and what they make of mistakes and failures."""

import json
import os
import pickle
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import hebbflow
import numpy as np
import pandas as pd
import pytest

from studies import GLASS, command, script, write

FAILS_AT_TWO = """case $request in *'"k":2'*) echo 'two is <even>' >&2; exit 1;; esac; echo y; echo 5"""


def glass(**sums: object) -> dict[str, Any]:
    stages = {
        "glass": {"kind": "spin-glass", "N": 8, "samples": 8},
        "sums": {"kind": "exact", "input": "glass", "T": [0.5, 2], **sums},
    }
    return {"stages": stages}


def files(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_it_writes_and_prints_what_the_command_does() -> None:
    write("glass.toml", GLASS)
    assert f"{hebbflow.plan('glass.toml', profile='more')}\n" == command("plan", "glass.toml", "--profile=more").stdout
    printed = command("run", "glass.toml", "--profile=more", "--cache=other", "--png").stdout
    Path("results/glass-more").rename("results/first")

    results = hebbflow.run(Path("glass.toml"), profile="more", png=True, jobs=1, memory="1GiB")
    assert f"{results}\n" == printed and results.succeeded and results.checks["negative"]
    assert files(results.folder) == files(Path("results/first"))
    for name in "energy.pdf", "energy.png", "energy.svg":
        results.figures["energy"].save(name)
        assert Path(name).read_bytes() == (results.folder / name).read_bytes()
    assert command("--version").stdout.startswith(f"hebbflow {hebbflow.__version__}\n")


def test_a_plan_says_what_an_override_would_compute() -> None:
    hebbflow.run(glass(), cache="mine", out="here")
    assert Path("here/sums.csv").exists() and not Path(".hebbflow").exists()
    assert not hebbflow.plan(glass(), cache="mine").has_work
    plan = hebbflow.plan(glass(), cache="mine", set={"sums.T": [0.5, 1, 2]})
    assert plan.has_work and plan.seconds > 0
    assert plan.stages["sums"][:3] == (8, "exact", 16) and plan.stages["sums"].reasons == ["T gained 1"]


@pytest.mark.parametrize(
    "values",
    [
        (0.1, 2),
        np.array([0.1, 2]),
        np.array([0.1, 2], np.float32),
        [np.float64(0.1), np.array(2)],
        pd.Series([0.1, 2]),
        {0.1: "cold", 2: "hot"}.keys(),
        {"from": 0.1, "to": np.int8(2), "points": 2, "step": None},
    ],
)
def test_numbers_come_in_any_container(values: object) -> None:
    assert hebbflow.run(glass(T=values))["sums"]["T"].tolist() == [0.1, 2]
    assert hebbflow.run(glass(), set={"sums.T": values})["sums"]["T"].tolist() == [0.1, 2]


def test_text_paths_flags_and_ranges_arrive_as_they_are() -> None:
    texts = ['"a" \\ \n\t\x7f = [', "α 🧲", "true"]
    pipeline = script("echo y; echo 1", word=texts[0], on=np.bool_(True), n=range(1, 6, 2), place=Path("a/b"))
    table = hebbflow.run(pipeline)["f"]
    assert table["n"].tolist() == [1, 3, 5] and table["on"].all() and table["place"][0] == "a/b"
    for text in texts:
        assert hebbflow.run(pipeline, set={"f.params.word": text})["f"]["word"][0] == text


def test_an_override_may_be_longer_than_a_command_line() -> None:
    plan = hebbflow.plan(glass(), set={"glass.samples": 1, "sums.T": np.linspace(1, 2, 9000)})
    assert plan.stages["sums"].to_compute == 9000


@pytest.mark.parametrize(("value", "mend"), [(None, "give a number"), ({1, 2}, "no order"), (len, "file.py:function")])
def test_a_value_that_toml_lacks_is_refused(value: object, mend: str) -> None:
    with pytest.raises(TypeError, match=f"sums.T cannot be .*{mend}"):
        hebbflow.run(glass(), set={"sums.T": value})


def test_a_dict_has_profiles_and_shares_its_cells_with_a_file() -> None:
    hebbflow.run(write("glass.toml", GLASS), profile="more")
    results = hebbflow.run(glass() | {"profiles": {"more": {"glass.samples": 11}}, "seed": 0}, profile="more")
    assert results.stages["sums"] == (0, 22, 0) and results.folder.name == "glass-sums-more"


def test_a_dict_keeps_its_identity_through_edits_and_upkeep() -> None:
    hebbflow.run(glass(T=7), name="other")
    first = hebbflow.run(glass(T=3))
    edited = hebbflow.run(glass())
    assert first.folder == edited.folder == Path("results/glass-sums").resolve()
    assert not (edited.folder / "earlier.copies").exists()

    collected = command("cache", "gc", "--yes", "--json")
    assert json.loads(collected.stdout)["unused_cells"] == 8 and collected.stderr == ""
    assert not hebbflow.plan(glass()).has_work and not hebbflow.plan(glass(T=7)).has_work
    verified = json.loads(command("cache", "verify", "--json").stdout)["pipelines"]
    assert [pipeline["stages"]["sums"]["recomputed"] for pipeline in verified] == [4, 4]


def test_a_dict_never_takes_the_results_of_a_file() -> None:
    hebbflow.run(write("glass.toml", GLASS))
    with pytest.raises(hebbflow.Error, match="holds the results of .*glass.toml"):
        hebbflow.run(glass(), name="glass")


def test_a_subfolder_shares_the_cache_and_the_results(monkeypatch: pytest.MonkeyPatch) -> None:
    first = hebbflow.run(write("glass.toml", GLASS))
    write("notebooks/t.csv", "x,y\n1,2\n")
    monkeypatch.chdir("notebooks")
    again = hebbflow.run("../glass.toml")
    assert again.stages["sums"].computed == 0 and again.folder == first.folder
    assert os.listdir() == ["t.csv"]
    assert hebbflow.run({"stages": {"t": {"kind": "table-file", "path": "t.csv", "axes": "x"}}})["t"]["y"].item() == 2


def test_a_mistake_has_the_message_of_the_command() -> None:
    write("-glass.toml", GLASS.replace("samples = 8", "sampels = 8"))
    for call in hebbflow.run, hebbflow.plan:
        with pytest.raises(hebbflow.PipelineError, match="did you mean `samples`") as caught:
            call("-glass.toml")
        assert f"{caught.value}\n" == command("run", "--", "-glass.toml").stderr
    with pytest.raises(hebbflow.PipelineError, match=r"T = \[0.5, nan\]"):
        hebbflow.run(glass(T=[0.5, np.nan]))
    with pytest.raises(hebbflow.Error, match="--jobs"):
        hebbflow.run(glass(), jobs=0, set={"sums.T": np.linspace(1, 2, 9000)})
    with pytest.raises(hebbflow.Error, match="need --executor slurm"):
        hebbflow.run(glass(), slurm={"job_memory": "8G"})


def test_failed_cells_raise_an_error_that_holds_the_others() -> None:
    pipeline = script(FAILS_AT_TWO, k=[1, 2, 3])
    with pytest.raises(hebbflow.RunFailed, match="(?s)`f` at k = 2 failed.*two is <even>") as caught:
        hebbflow.run(pipeline)
    with pytest.warns(hebbflow.HebbflowWarning, match="`f` at k = 2 failed"):
        allowed = hebbflow.run(pipeline, allow_failures=True)
    for results in pickle.loads(pickle.dumps(caught.value)).results, allowed:
        np.testing.assert_array_equal(results["f"]["y"], [5, np.nan, 5])
        assert results["f"]["status"].notna().tolist() == [False, True, False]
        assert results.stages["f"].failed == 1 and not results.succeeded


def test_a_figure_that_cannot_be_drawn_leaves_the_tables() -> None:
    pipeline = script("echo y; echo 5", k=[1, 2]) | {"figures": {"g": {"input": "f", "x": "k", "y": "z"}}}
    with pytest.raises(hebbflow.RunFailed, match="`z`") as caught:
        hebbflow.run(pipeline)
    assert caught.value.results["f"]["y"].tolist() == [5, 5] and not caught.value.results.figures


def test_failed_checks_and_notices_warn_at_the_callers_line_every_time() -> None:
    pipeline = script("echo careful >&2; echo y; echo 5")
    pipeline["checks"] = {"small": {"input": "f", "value": "y", "below": 1}}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        for _ in range(2):
            results = hebbflow.run(pipeline)
    assert [warning.category for warning in caught] == [hebbflow.NoticeWarning, hebbflow.CheckWarning] * 2
    assert {warning.filename for warning in caught} == {__file__} and "careful" in str(caught[0].message)
    assert results.notices == [("f", "it said: careful")]
    assert not (results.succeeded or results.checks.passed or results.checks or results.checks["small"])


def test_what_a_notebook_shows_keeps_text_as_text() -> None:
    results = hebbflow.run(write("glass.toml", GLASS))
    for shown in results, results.checks, results.checks["negative"]:
        assert "&lt;b&gt;negative" in shown._repr_html_()
    assert "data:image/svg+xml" in results._repr_html_()

    pipeline = script("echo '<i>' >&2; echo y; echo 5", label="a")
    with pytest.warns(hebbflow.NoticeWarning):
        noticed = hebbflow.run(pipeline)
    for shown in noticed, hebbflow.plan(pipeline, set={"f.params.label": ["a", "<i>"]}):
        assert "&lt;i&gt;" in shown._repr_html_() and "<i>" not in shown._repr_html_()


def test_the_program_is_told_which_python_called_it(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("HEBBFLOW_PROGRAM", write("own", '#!/bin/sh\necho "$HEBBFLOW_PYTHON" >&2; exit 2\n'))
    with pytest.raises(hebbflow.Error, match="no program at .*own"):
        hebbflow.run(glass())
    os.chmod("own", 0o755)
    with pytest.raises(hebbflow.Error) as caught:
        hebbflow.run(glass())
    assert str(caught.value) == command("kinds").stderr.strip() == sys.executable


def test_a_run_imports_no_large_package() -> None:
    code = "import sys, hebbflow; hebbflow.run('glass.toml'); print({'numpy', 'pandas', 'IPython'} & set(sys.modules))"
    write("glass.toml", GLASS)
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
