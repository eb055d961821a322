"""The kind `python`, with the libraries that physicists use."""

import re
import subprocess
import sys

import hebbflow
import numpy as np
import pytest


@pytest.fixture
def run(tmp_path):
    def run(code, jobs=2, **stages):
        (tmp_path / "mine.py").write_text("import numpy as np\n" + code)
        return hebbflow.run({"stages": stages}, cache=tmp_path / "cache", jobs=jobs)

    return run


def python(function, **keys):
    return {"kind": "python", "call": f"mine.py:{function}", **keys}


def test_hebbs_rule_as_a_function_gives_the_bits_of_the_built_in_one(run):
    # With over 127 patterns, a product of bytes would overflow.
    results = run(
        "def hebb(archetypes, N): return archetypes.T @ archetypes / N",
        data={"kind": "dataset", "layers": 1, "N": 60, "K": 200, "samples": 3},
        own=python("hebb", input="data", makes="coupling"),
        built_in={"kind": "coupling", "input": "data", "rule": "storage"},
        a={"kind": "mc", "input": "own", "T": 1.5, "sweeps": 20},
        b={"kind": "mc", "input": "built_in", "T": 1.5, "sweeps": 20},
    )
    assert list(results.samples("a")["m_sigma"]) == list(results.samples("b")["m_sigma"])


def test_stages_and_cells_draw_independent_numbers_on_any_number_of_threads(run, tmp_path):
    code = """
def patterns(rng): return {"archetypes": rng.choice([-1, 1], (1, 400))}
def noise(archetypes, rng, k): return {"overlap": archetypes[0] @ rng.choice([-1, 1], 400) / 400}
"""
    stages = {
        "data": python("patterns", makes="dataset", samples=50),
        "noise": python("noise", input="data", params={"k": [1, 2]}),
    }
    overlaps = run(code, **stages).samples("noise")["overlap"].to_numpy()
    assert abs(overlaps.mean()) < 4 / np.sqrt(400 * 100)
    assert abs(np.corrcoef(overlaps[:50], overlaps[50:])[0, 1]) < 4 / np.sqrt(50)
    alone = hebbflow.run({"stages": stages}, cache=tmp_path / "other", jobs=1)
    assert list(alone.samples("noise")["overlap"]) == list(overlaps)


def test_numba_compiles_once_in_a_worker_and_its_generator_is_seeded(run, tmp_path):
    code = """
import numba
@numba.njit
def draw(T): return T * np.random.random()
def f(T): return {"y": draw(T), "legacy": np.random.random(), "compiled": len(draw.signatures)}
"""
    stage = python("f", params={"T": [0.5, 1, 2]}, samples=8)
    table = run(code, mine=stage).samples("mine")
    assert set(table["compiled"]) == {1}
    assert len({*(table["y"] / table["T"]), *table["legacy"]}) == 48
    alone = hebbflow.run({"stages": {"mine": stage}}, cache=tmp_path / "other", jobs=1)
    assert list(alone.samples("mine")["y"]) == list(table["y"])


def test_a_generator_that_the_module_keeps_is_refused(run):
    code = "rng = np.random.default_rng(42)\ndef f(): return {'y': rng.normal()}"
    with pytest.raises(hebbflow.Error, match="it drew from `rng` of mine.py"):
        run(code, mine=python("f", samples=4))


def test_a_function_reads_a_group_of_rows_and_returns_a_data_frame(run):
    code = """
def curve(L): return {"x": np.arange(3), "y": L * np.arange(3, dtype=np.float32), "name": "a"}
def summed(table, L):
    return table.assign(z=table["y"].cumsum() + L).groupby("x")[["z"]].max().rename_axis("upto")
"""
    results = run(
        code,
        curve=python("curve", params={"L": [1, 10]}, axes="x"),
        summed=python("summed", input="curve", over="x", axes="upto"),
    )
    assert list(results["summed"]["z"]) == [1, 2, 4, 10, 20, 40]
    assert set(results["curve"]["name"]) == {"a"}


def test_the_errors_of_a_users_chain_cover_the_truth(run):
    """A two-state chain that flips with probability 0.05 has the mean 0, and a time of about ten steps."""
    code = "def chain(rng, k): return {'s': rng.choice([-1, 1]) * np.cumprod(1 - 2 * (rng.random(2000) < 0.05))}"
    results = run(
        code,
        chain=python("chain", chain="t", params={"k": list(range(300))}),
        mean={"kind": "derive", "input": "chain", "over": "t", "columns": {"m": "mean(s)"}},
    )
    distances = (results["mean"]["m"] / results["mean"]["m_err"]).abs()
    assert 0.55 <= (distances < 1).mean() <= 0.8
    assert (distances < 2).mean() >= 0.88


def test_the_template_passes_its_check():
    subprocess.run([sys.executable, "-m", "hebbflow", "new", "python"], check=True)
    results = hebbflow.run("python.toml")
    assert results.checks["wigner"]
    assert results.numbers["edge"].value == results["edge"]["edge"][0]


def test_a_function_draws_a_figure_of_the_right_size_to_the_same_bytes(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1,2\n2,4\n")
    script = tmp_path / "plot.py"
    study = {
        "stages": {"my-data": {"kind": "table-file", "path": "t.csv"}},
        "figures": {"own": {"call": "plot.py:draw", "input": "my-data", "size": "column", "font": "serif"}},
    }
    script.write_text("def draw(table, my_data, ax): ax.plot(table['x'], my_data['y'])")
    first = hebbflow.run(study)
    files = {path.name: path.read_bytes() for path in first.folder.iterdir()}
    assert float(re.search(r'width="([\d.]+)pt"', first.figures["own"].svg)[1]) == pytest.approx(86 / 25.4 * 72)
    assert b"plot.py" in files["manifest.json"].split(b'"inputs"')[1].split(b"}")[0]
    assert b"data:image/svg+xml" in files["report.html"] and files["own.pdf"].startswith(b"%PDF")
    assert {path.name: path.read_bytes() for path in hebbflow.run(study).folder.iterdir()} == files

    script.write_text("import warnings\ndef draw(ax): warnings.warn('no fit')")
    with pytest.warns(hebbflow.HebbflowWarning, match="the figure `own` said: .*no fit"):
        hebbflow.run(study)

    script.write_text("def draw(table, ax):\n    ax.plot(table['z'])")
    with pytest.raises(hebbflow.RunFailed, match="plot.py, line 2: KeyError"):
        hebbflow.run(study)
    assert not (first.folder / "own.pdf").exists()
    script.unlink()
    with pytest.raises(hebbflow.PipelineError, match="there is no file plot.py"):
        hebbflow.run(study)


def test_only_the_arrays_that_a_function_names_are_made(run):
    # The examples would have four billion entries.
    results = run(
        "def f(archetypes, sweeps=3): return {'rows': len(archetypes)}",
        data={"kind": "dataset", "N": 1000, "K": 4, "M": 10**6, "r": 0.1},
        mine=python("f", input="data"),
    )
    assert results["mine"]["rows"][0] == 4


def test_numpys_generators_cannot_hide_noise_or_repeat_it(run):
    code = """
disorder = np.random.default_rng().normal()
def unseeded(k): return {"y": np.random.default_rng().normal(), "disorder": disorder}
def constant(): return {"y": np.random.default_rng(42).normal()}
def legacy(): np.random.seed(42); return {"y": np.random.randn()}
def mixed(): return {"y": np.random.default_rng(42).normal() + np.random.randn()}
"""
    table = run(code, mine=python("unseeded", params={"k": list(range(20))}))["mine"]
    assert table["y"].nunique() == 20 and table["disorder"].nunique() == 1 and table["y_err"].isna().all()
    assert run(code, mine=python("mixed", samples=4))["mine"]["y_err"][0] > 0
    for function in "constant", "legacy":
        with pytest.raises(hebbflow.RunFailed, match="all its samples are the same"):
            run(code, mine=python(function, samples=4))


def test_a_frame_of_edges_is_read_by_its_names_and_a_masked_matrix_is_refused(run):
    code = """
import pandas as pd
def named(): return {"directed_edges": pd.DataFrame({"source": [0, 0], "target": [1, 2], "weight": [0.1, 0.7]})}
def receivers(directed_edges): return {"sum": directed_edges[:, 0].sum()}
def masked(): return np.ma.masked_equal([[0, 1, 2], [1, 0, 1], [2, 1, 0]], 2)
"""
    results = run(code, net=python("named", makes="coupling"), mine=python("receivers", input="net"))
    assert results["mine"]["sum"][0] == 3
    with pytest.raises(hebbflow.RunFailed, match="masked entries"):
        run(code, net=python("masked", makes="coupling"))
