"""`make bench` and `make figures` run the suites that their words name."""

import json

import pytest

from tools.bench import suites


def test_names_choose_suites_families_and_ops():
    assert suites.jobs(["exp", "attention", "torch", "scans", "convolution"], ["--kernels"]) == {
        "cases": ["__main__", "exp", "scans", "--kernels"],
        "products": ["products", "attention", "convolution", "--kernels"],
        "torch_models": ["torch_models", "--kernels"],
    }
    assert suites.jobs(["attention", "products"], []) == {"products": ["products"]}


def test_with_no_name_the_options_are_for_single_ops():
    jobs = suites.jobs([], ["--mib", "1"])
    assert (jobs["programs"], jobs["cases"]) == (["programs"], ["__main__", "--mib", "1"])


@pytest.mark.slow
def test_a_failed_suite_fails_the_run_but_not_the_others(tmp_path):
    (tmp_path / "fft.json").write_text("from an earlier run")
    with pytest.raises(SystemExit, match="these failed: fft;"):
        suites.main(["fft", "neg", "--into", str(tmp_path), "--sizes", "10", "--dtypes", "f32", "--peers", "cupy"])
    assert not (tmp_path / "fft.json").exists()
    (row,) = json.loads((tmp_path / "cases.json").read_text())["rows"]
    assert (row["case"], row["disagreeing"]) == ("neg", [])
