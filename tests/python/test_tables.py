"""DataFrames and Datasets: their values, their types and their shapes."""

import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import hebbflow
import numpy as np
import pandas as pd
import pytest

from studies import GLASS, script, write


def from_csv(text: str, /, **settings: object) -> hebbflow.Results:
    return hebbflow.run({"stages": {"t": {"kind": "table-file", "path": write("t.csv", text), **settings}}})


def hopfield(data: dict[str, Any], **stages: dict[str, Any]) -> hebbflow.Results:
    above = {
        "data": {"kind": "dataset", "layers": 1, "samples": 2, **data},
        "weights": {"kind": "coupling", "input": "data", "rule": "storage"},
        "recall": {"kind": "one-step", "input": "weights"},
    }
    return hebbflow.run({"stages": above | stages})


def assert_holds_rows(dataset: Any, frame: pd.DataFrame, column: str) -> None:  # noqa: ANN401
    for _, row in frame.iterrows():
        assert dataset[column].sel({name: row[name] for name in dataset[column].dims}) == row[column]
    assert dataset[column].count() == len(frame)


@pytest.mark.parametrize("missing", [0, 1, 700])
def test_long_columns_that_repeat_themselves_arrive_whole(missing: int) -> None:
    rows = np.arange(6000)
    cycle = rows % 1000
    columns = {"T": rows // 1000 / 4, "sample": cycle, "y": np.sqrt(rows), "steps": np.where(cycle < 9, np.nan, 1.5)}
    columns |= {"twin": columns["y"], "nearly": np.append(cycle[:-1], 0.5), "almost": np.append(columns["y"][:-1], 0)}
    for given in pd.DataFrame(columns).iloc[: 6000 - missing], pd.DataFrame(columns).drop(index=missing):
        frame = from_csv(given.to_csv(index=False), axes=["T", "sample"]).samples("t")
        pd.testing.assert_frame_equal(frame[list(given)], given.reset_index(drop=True), check_exact=True)


def test_tables_have_the_bits_of_the_results_folder() -> None:
    results = hebbflow.run(write("glass.toml", GLASS))
    written = pd.read_csv(results.folder / "sums.csv", dtype=str)
    assert set(written) == set(results["sums"])
    for name, column in results["sums"].select_dtypes("number").items():
        np.testing.assert_array_equal(column, written[name].map(float))
    samples = pd.read_parquet(results.folder / "sums.parquet").drop(columns="status")
    own = results.samples("sums").drop(columns="status")
    pd.testing.assert_frame_equal(own, samples, check_exact=True, check_dtype=False, check_like=True)

    energies = own.groupby("T")["energy"]
    np.testing.assert_allclose(results["sums"]["energy"], energies.mean(), rtol=1e-12)
    np.testing.assert_allclose(results["sums"]["energy_err"], energies.sem(), rtol=1e-12)
    assert list(own.columns[:2]) == ["T", "sample"]
    assert [own[name].dtype.kind for name in ["N", "sample", "T", "energy_err"]] == ["i", "i", "f", "f"]
    assert results["sums"]["count"].tolist() == [8, 8]


def test_a_large_table_arrives_whole() -> None:
    numbers = np.random.default_rng(1).normal(size=600_000)
    pd.DataFrame({"x": np.arange(len(numbers)), "y": numbers}).to_parquet("t.parquet")
    stages = {
        "t": {"kind": "table-file", "path": "t.parquet", "axes": "x"},
        "twice": {"kind": "derive", "input": "t", "columns": {"z": "2 * y"}},
    }
    results = pickle.loads(pickle.dumps(hebbflow.run({"stages": stages})))
    np.testing.assert_array_equal(results["t"]["y"], numbers)
    np.testing.assert_array_equal(results.xarray("twice")["z"], 2 * numbers)


def test_labels_stay_text_and_nulls_are_nan() -> None:
    text = "name,y,whole\n1,0.30000000000000004,3\nNA,,4\n=x,5e-324,5\n"
    table = from_csv(text, axes="name", text="name")["t"]
    assert table["name"].tolist() == ["1", "=x", "NA"]
    np.testing.assert_array_equal(table["y"], [0.1 + 0.2, 5e-324, np.nan])
    assert table["whole"].dtype == float
    assert np.isnan(table["status"][0]) and table["status"].str.len().isna()[0]


def test_an_unknown_error_is_nan_and_an_exact_one_is_zero() -> None:
    table = from_csv("x,y,y_err\n1,2,0.5\n2,3,\n", axes="x")["t"]
    np.testing.assert_array_equal(table["y_err"], [0.5, np.nan])
    assert (hebbflow.run(write("glass.toml", GLASS)).samples("sums")["energy_err"] == 0).all()


def test_each_value_of_a_mixed_column_keeps_its_type() -> None:
    params = {"v": [1, "one", True], "on": [True, False], "big": [2, 1e20]}
    results = hebbflow.run(script("echo y; echo 1", **params))
    table = results["f"]
    assert {repr(value) for value in table["v"]} == {"1", "'one'", "True"}
    assert table["on"].dtype == bool and table["big"].max() == 1e20
    assert {repr(value) for value in results.xarray("f")["v"].values} == {"1", "'one'", "True"}


def test_a_list_is_a_tuple_and_can_be_an_axis() -> None:
    cases = [{"mixture": [0, 1, 2]}, {"mixture": [0, 1, 2, 3, 4]}]
    mixed = {"kind": "mc", "input": "weights", "T": 0, "start": "mixture", "cases": cases}
    results = hopfield({"N": 200, "K": 5}, mixed=mixed)
    assert results["mixed"]["mixture"].tolist() == [(0, 1, 2), (0, 1, 2, 3, 4)]
    assert results.xarray("mixed")["mixture"].values.tolist() == [(0, 1, 2), (0, 1, 2, 3, 4)]


def test_results_outlast_their_folder_and_edits_of_their_tables() -> None:
    first = hebbflow.run(write("glass.toml", GLASS))
    figure = (first.folder / "energy.svg").read_text()
    second = hebbflow.run("glass.toml", set={"sums.T": [3, 4, 5]})
    assert second.folder == first.folder
    shutil.rmtree(first.folder)

    edited = first["sums"]
    edited.loc[0, ["T", "N", "energy"]] = 7
    for results in first, pickle.loads(pickle.dumps(first)):
        assert results["sums"]["T"].tolist() == [0.5, 2] and (results["sums"]["energy"] < 0).all()
        assert results.figures["energy"].svg == figure != second.figures["energy"].svg


def test_runs_at_once_on_one_folder_each_get_their_own() -> None:
    def temperatures(low: int) -> list[int]:
        return hebbflow.run("glass.toml", set={"sums.T": [low, 9]})["sums"]["T"].tolist()

    write("glass.toml", GLASS)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(temperatures, range(1, 5))) == [[low, 9] for low in range(1, 5)]


def test_a_table_that_is_out_of_date_is_not_given() -> None:
    hebbflow.run(write("glass.toml", GLASS))
    with pytest.warns(hebbflow.HebbflowWarning, match="the tables of `sums` may be out of date"):
        partial = hebbflow.run("glass.toml", stages="glass", set={"glass.N": 9})
    assert "sums" not in partial
    with pytest.raises(hebbflow.NotFound, match="`sums` did not run"):
        partial["sums"]
    with pytest.raises(KeyError, match="no table 'sum'"):
        partial.samples("sum")


def test_a_table_without_rows_keeps_its_columns() -> None:
    none = {"kind": "derive", "input": "t", "where": "y > 9", "columns": {"a": "2 * y"}}
    stages = {"t": {"kind": "table-file", "path": write("t.csv", "x,y\n1,2\n2,3\n"), "axes": "x"}, "none": none}
    with pytest.warns(hebbflow.HebbflowWarning, match="`none` has no rows"):
        results = hebbflow.run({"stages": stages})
    assert len(results["none"]) == 0 and "status" in results["none"]
    assert results.xarray("none")["status"].size == 0


def test_axes_are_dimensions_and_other_parameters_follow_them() -> None:
    results = hopfield({"N": [40, 80], "alpha": [0.1, 0.2, 0.4]})
    dataset = results.xarray("recall")
    assert dict(dataset.sizes) == {"N": 2, "alpha": 3}
    assert dataset["K"].values.tolist() == [[4, 8, 16], [8, 16, 32]]
    assert dataset["alpha_actual"].dims == ("alpha",) and dataset.attrs["rule"] == "storage"
    assert_holds_rows(dataset, results["recall"], "m_sigma")
    assert_holds_rows(results.xarray("recall", samples=True), results.samples("recall"), "m_sigma")


def test_parameters_that_move_together_share_a_dimension() -> None:
    results = hopfield({"cases": [{"N": 40, "K": 16}, {"N": 40, "K": 8}, {"N": 80, "K": 12}]})
    dataset = results.xarray("recall")
    assert dataset["K"].values.tolist() == [8, 12, 16] and dataset["N"].values.tolist() == [40, 80, 40]
    assert_holds_rows(dataset, results["recall"], "m_sigma")

    results = hopfield({"cases": [{"N": 40, "K": 8}, {"N": 40, "K": 16}, {"N": 80, "K": 16}]})
    dataset = results.xarray("recall")
    assert dict(dataset.sizes) == {"K,N": 3}
    for name in "N", "K", "m_sigma":
        assert dataset[name].values.tolist() == results["recall"][name].tolist()


def test_a_searched_axis_has_every_probe_of_every_group() -> None:
    stages = {
        "data": {"kind": "dataset", "alpha": 0.06, "r": [0.1, 0.3], "M": {"search": [1, 100_000], "scale": "log"}},
        "weights": {"kind": "coupling", "input": "data", "rule": "supervised"},
        "theory": {"kind": "snr", "input": "weights"},
        "needed": {"kind": "threshold", "input": "theory", "along": "M", "y": "m_sigma", "level": 0.7},
    }
    results = hebbflow.run({"stages": stages})
    dataset = results.xarray("theory")
    assert (np.diff(dataset["M"]) > 0).all() and dataset["m_sigma"].isnull().any()
    assert_holds_rows(dataset, results["theory"], "m_sigma")
    assert results.xarray("needed")["M"].dims == ("r",)


def test_a_table_without_axes_has_no_dimension() -> None:
    results = hopfield({"N": 40, "K": 8})
    assert results.xarray("recall")["m_sigma"].item() == results["recall"]["m_sigma"].item()


def test_scattered_points_are_refused_as_a_grid() -> None:
    rows = "".join(f"{row},{7 * row % 1000},{13 * row % 1000},1\n" for row in range(1000))
    with pytest.raises(hebbflow.Error, match="1000 a × 1000 b × 1000 c"):
        from_csv("a,b,c,y\n" + rows, axes=["a", "b", "c"]).xarray("t")
