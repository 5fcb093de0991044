import json
import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import safetensors.numpy
import scipy.special

import krnl
from krnl import _cli
from krnl._codegen import compiler
from tests.support import ROOT, assert_same, cut_off_points, file_size_limit


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", np.float32([[1, 2, 3], [4, 5, 6]]))

    def run(*arguments):
        try:
            status = _cli.main(arguments)
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize("name", ["", "devices", "ops", "show", "run", "selftest", "bench", "build-kompute"])
def test_help(command, name):
    status, out, _ = command(*name.split(), "--help")
    assert status == 0
    assert out.startswith(f"usage: krnl {name}")


@pytest.mark.device
def test_python_runs_the_package():
    out = subprocess.check_output([sys.executable, "-m", "krnl", "devices"], cwd=ROOT, text=True)
    assert out.startswith(f"0: {krnl.devices()[0].name}")
    assert re.match(r"   products of f16 .*on the (matrix units \(|plain tier: )", out.splitlines()[1])


def test_ops(command):
    listed = {line.split("(")[0] for line in command("ops")[1].splitlines()}
    assert {"gelu", "add", "sum", "cummax"} < listed < set(dir(krnl))
    assert command("ops", "expit")[1].split()[:2] == ["sigmoid(x)", "[float]"]


def test_ops_finds_every_public_function(command):
    line = "softmax(x, axis=-1) Return exp(x) over its sum along `axis`."
    assert line in [" ".join(each.split()) for each in command("ops", "Softmax")[1].splitlines()]
    assert command("ops", "permute")[1].startswith("transpose(x, axes=None)")
    names = [name for name in krnl.__all__ if callable(getattr(krnl, name)) and name.islower()]
    assert {"fuse", "layer_norm", "concat", "gelu"} < set(names)
    for name in names:
        assert re.search(rf"^{name}\(| Also .*\b{name}\b", command("ops", name)[1], re.MULTILINE), name


def test_devices_shows_the_default_memory_limit(full_device, command):
    (line, *_) = (line for line in command("devices")[1].splitlines() if full_device.name in line)
    assert f" {full_device.memory.limit / 2**30:.1f} GiB" in line


@pytest.mark.device
def test_the_cpu_device_gets_one_plain_sentence():
    arguments = [sys.executable, "-m", "krnl", "bench", "neg", "--size=4K"]
    environment = {**os.environ, "KRNL_DEVICE": ""}
    err = subprocess.run(arguments, cwd=ROOT, env=environment, capture_output=True, text=True, check=True).stderr
    only_cpu = all(info.kind == "cpu" for info in krnl.devices())
    assert re.fullmatch(r"krnl found no GPU, .*\.\n" * only_cpu, err)


@pytest.mark.toolchain
@pytest.mark.parametrize("arguments", [("gelu", "bf16"), ("where", "u8"), ("arcsin", "int8"), ("var", "f32")])
def test_show_prints_a_whole_shader(command, tmp_path, arguments):
    (tmp_path / "shown.comp").write_text(command("show", *arguments)[1])
    subprocess.run([compiler.find(), "--target-env", "vulkan1.1", "shown.comp"], check=True, capture_output=True)
    assert (tmp_path / "comp.spv").stat().st_size


def test_bench(full_device, command):
    status, out, _ = command("bench", "--size", "4K")
    title, _, *rows = out.splitlines()
    assert (status, title.startswith(full_device.name)) == (0, True)
    assert [row.split()[0] for row in rows] == ["add", "exp", "tanh", "sigmoid", "sum"]
    assert all(float(cell) >= 0 for row in rows for cell in row.split()[1:])
    assert command("bench", "gelu", "--size", "4K")[1].split()[-3:] == ["-"] * 3


@pytest.mark.parametrize("shape", [(700_001,), (3, 5, 50_000), (70_000, 9)])
def test_run_streams_more_than_the_device_holds(open_device, command, shape):
    values = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    np.save("x.npy", np.asfortranarray(values))
    with open_device("direct", "full") as device:
        status, out, err = command("run", "gelu(x) * 2", "x=x.npy", "-o", "x.npy", "--memory-limit=1M", "--progress")
    assert (status, out, device.memory.limit) == (0, "", 1 << 20)
    device.close()
    assert "100%" in err
    wanted = 2 * values * scipy.special.ndtr(values.astype(float))
    np.testing.assert_allclose(np.load("x.npy"), wanted.astype(np.float32), rtol=1e-6, strict=True)


def test_a_run_that_is_cut_off_anywhere_leaves_the_old_file(full_device, command, tmp_path):
    np.save("x.npy", np.ones(3000, np.float32))
    arguments, output = ("run", "x + 1", "x=x.npy", "-o", "o.npy"), tmp_path / "o.npy"
    assert command(*arguments) == (0, "", "")
    whole = output.stat().st_size
    output.write_text("old")
    for size in cut_off_points(whole):
        with file_size_limit(size):
            status, _, err = command(*arguments)
        assert (status, "too large: 'o.npy'" in err) == (1, True), size
        assert (sorted(os.listdir()), output.read_text()) == (["o.npy", "x.npy"], "old")


@pytest.mark.parametrize("name", ["x.dat", "x.json", "x.npz", "x.safetensors"])
def test_run_reads_a_npy_file_of_any_name(full_device, command, name):
    os.rename("x.npy", name)
    assert command("run", "x * 2", f"x={name}", "-o", "o.npy") == (0, "", "")
    assert_same(np.load("o.npy"), np.float32([[2, 4, 6], [8, 10, 12]]))


def test_run_broadcasts_and_takes_numbers(full_device, command):
    np.save("a=b c.npy", np.array([10, 20, 30], ">i2"))
    assert command("run", "x * c + y", "x=x.npy", "-o", "o.npy", "y=a=b c.npy", "c=0.5", "--dtype=f16") == (0, "", "")
    assert_same(np.load("o.npy"), np.float16([[10.5, 21, 31.5], [12, 22.5, 33]]))
    os.rename("a=b c.npy", "j")
    assert command("run", "x * c", "x=j", "c=1j", "-o", "o.npy", "--compute=c64") == (0, "", "")
    assert np.load("o.npy").tolist() == [10j, 20j, 30j]
    for values in (np.float32(2), np.zeros((2, 0), np.float32)):
        np.save("x.npy", values)
        assert command("run", "-o", "o.npy", "--", "-x", "x=x.npy") == (0, "", "")
        assert_same(np.load("o.npy"), -values)


def run_in_little_memory(open_device, command, *arguments):
    with open_device("direct", "full") as device:
        assert command("run", *arguments, "-o", "o.npy", "--memory-limit=1M") == (0, "", "")
    device.close()
    return np.load("o.npy")


@pytest.mark.parametrize(
    ("expression", "dtype", "shape"),
    [
        ("sum(x * x)", "f4", (300_001,)),
        ("argmax(x)", "i1", (2, 3, 21_001)),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                ("x - mean(x, -1, keepdims=True)", "f4", (9001, 7)),
                ("std(x, axis=(0, 2), ddof=1)", "f4", (3, 2, 7001)),
                ("min(x, axis=0)", "f2", (40_001, 3)),
                ("sum(x, axis=1)", "i1", (2, 50_001)),
                ("count_nonzero(x > mean(x))", "f4", (70_001,)),
                ("max(x, axis=1)", "f4", (0, 3)),
                ("sum(x, axis=0)", "f4", (0, 3)),
            ]
        ),
    ],
)
def test_run_reduces_more_than_the_device_holds(open_device, command, expression, dtype, shape):
    x = np.random.default_rng(0).normal(5, 20, shape).astype(dtype)
    np.save("x.npy", x)
    wanted = np.asarray(eval(expression, {**vars(np), "x": x}))
    got = run_in_little_memory(open_device, command, expression, "x=x.npy")
    rounding = 10 * np.finfo(got.dtype).eps * (got.dtype.itemsize > 2) if got.dtype.kind == "f" else 0
    np.testing.assert_allclose(got, wanted, rtol=rounding, atol=20 * rounding, strict=True)


@pytest.mark.slow
def test_run_takes_a_users_ops_and_reductions(open_device, command, tmp_path):
    (tmp_path / "mine.glsl").write_text("f64 same_f64(f64 x) { return x; }")
    (tmp_path / "mine.yaml").write_text("""
        version: 1
        shaders: mine.glsl
        ops:
          triple: {dtypes: [float], expr: 3 * x}
        reductions:
          moment: {dtypes: [f64], params: {scale: 1}, identity: 0, map: shaders.same(x) * index,
                   combine: total1 + total2, finish: total * scale / count}
    """)
    x = np.random.default_rng(0).integers(0, 100, 1 << 15).astype(float)
    np.save("x.npy", x)
    expression = "moment1 = triple(x)\nx = moment1 + 1\nmoment(x, scale=c) + c"
    got = run_in_little_memory(open_device, command, expression, "x=x.npy", "c=2", "--table=mine.yaml")
    assert got == np.mean((3 * x + 1) * np.arange(x.size)) * 2 + 2


def test_run_reads_and_writes_files_of_named_arrays(full_device, command):
    x = np.load("x.npy")
    safetensors.numpy.save_file({"layer:0.w": x.astype(krnl.bfloat16), "b": x[0]}, "a:b.safetensors")
    np.savez_compressed("data.npz", y=x[1], labels=["a"])
    inputs = ("w=a:b.safetensors:layer:0.w", "y=data.npz")
    assert command("run", "w + y", *inputs, "-o", "o.safetensors", "--dtype=bf16") == (0, "", "")
    assert_same(safetensors.numpy.load_file("o.safetensors")["array"], (x + x[1]).astype(krnl.bfloat16))
    assert command("run", "z", "z=o.safetensors", "-o", "o.npz", "--dtype=f32") == (0, "", "")
    assert_same(np.load("o.npz")["arr_0"], x + x[1])
    assert_same(krnl.load("o.npz"), x + x[1])
    assert "z=data.npz:KEY; the file has 'y', 'labels'" in command("run", "z", "z=data.npz", "-o", "o.npy")[2]
    assert "replace all the arrays" in command("run", "y", "y=data.npz", "-o", "data.npz")[2]
    assert np.load("data.npz").files == ["y", "labels"]


def test_run_does_not_replace_a_part_of_the_model_that_it_reads(full_device, command, tmp_path):
    (folder := tmp_path / "model").mkdir()
    krnl.save(whole := folder / "model.safetensors", {"a": [1], "b": [2]})
    assert "replace all the arrays" in command("run", "a", "a=model", "-o", str(whole))[2]
    shard = whole.rename(folder / "1-of-2.safetensors")
    files = {"a": shard.name, "b": shard.name, "c": "absent.safetensors"}
    (index := folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    assert "replace all the arrays" in command("run", "a", f"a={index}", "-o", str(shard))[2]
    assert list(krnl.load(shard)) == ["a", "b"]


@pytest.mark.parametrize(
    ("line", "status", "advice"),
    [
        ("", 2, "--help"),
        ("show gelu", 2, "DTYPE"),
        ("show gelu f32 more", 2, "more"),
        ("show gelo f32", 1, "'gelu'"),
        ("show softmax f32", 1, "no kernel of its own"),
        ("show gelu f24", 1, "f32"),
        ("show popcount f32", 1, "cast"),
        ("ops nothing", 1, "krnl ops"),
        ("bench --size much", 2, "512M"),
        ("run x x=x.npy", 2, "--output"),
        ("run x x=x.npy -o o.npy --fast", 2, "--fast"),
        ("run x -o o.npy", 1, "x=in.npy"),
        ("run x x.npy -o o.npy", 1, "NAME=FILE"),
        ("run x x=x.npy x=1 -o o.npy", 1, "twice"),
        ("run x x=missing.npy -o o.npy", 1, "missing.npy"),
        ("run x x=o.npy -o o.npy", 1, "damaged"),
        ("run y x=x.npy -o o.npy", 1, "unknown name"),
        ("run x+ x=x.npy -o o.npy", 1, "syntax"),
        ("run __import__('os') x=x.npy -o o.npy", 1, "not part of"),
        ("run x x=x.npy -o o.txt", 1, ".npy"),
        ("run x x=x.npy -o missing/o.npy", 1, "missing/o.npy"),
        ("run x x=x.npy -o o.npy --dtype bf16", 1, "f32"),
        ("run x x=x.npy -o o.npy --device nonesuch", 1, "choose among"),
        ("run x x=x.npy:b -o o.npy", 1, "no array 'b'"),
        ("run x x=x.npy -o o.npy --table missing.yaml", 1, "missing.yaml"),
        ("run sum(x,axis=2) x=x.npy -o o.npy", 1, "axis 2"),
        ("run sum(x,axis=x) x=x.npy -o o.npy", 1, "constant"),
        ("run sum(x,ddof=1) x=x.npy -o o.npy", 1, "keepdims"),
        ("run sum(y) x=x.npy -o o.npy", 1, "the names here are x"),
        ("run sum(1) x=x.npy -o o.npy", 1, "must read"),
        ("run summ(x) x=x.npy -o o.npy", 1, "'sum'"),
        ("run x;sum(x) x=x.npy -o o.npy", 1, "before the result"),
        ("run x-sum(x,1) x=x.npy -o o.npy", 1, "broadcast"),
        ("run max(x,0) x=x.npy -o o.npy", 1, "maximum(a, b)"),
        ("run cumsum(x) x=x.npy -o o.npy", 1, "no scans"),
        pytest.param(f"run sum(x){'+x' * 900} x=x.npy -o o.npy", 1, "deep", id="deep"),
        ("run x+c x=x.npy c=0.5 -o o.npy --compute i32", 1, "parameter c"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(full_device, command, tmp_path, line, status, advice):
    (tmp_path / "o.npy").write_text("old")
    got, _, err = command(*line.split())
    assert (got, err.count("\n"), err[:6]) == (status, 1, "krnl: ")
    assert advice in err
    assert (sorted(os.listdir()), (tmp_path / "o.npy").read_text()) == (["o.npy", "x.npy"], "old")


@pytest.mark.device
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_nothing(tmp_path, interruption):
    np.save(tmp_path / "row.npy", np.ones(1 << 14, np.float32))
    np.save(tmp_path / "column.npy", np.ones((1 << 14, 1), np.float32))
    files = [f"x={tmp_path}/row.npy", f"y={tmp_path}/column.npy", "-o", tmp_path / "out.npy"]
    # A shell's background job inherits an ignored SIGINT.
    code = "import signal, krnl._cli as c; signal.signal(2, signal.default_int_handler); raise SystemExit(c.main())"
    with subprocess.Popen([sys.executable, "-c", code, "run", "x + y", *files, "--memory-limit=1M"], cwd=ROOT) as run:
        while run.poll() is None and not any(path.stat().st_size for path in tmp_path.glob(".*")):
            time.sleep(0.01)
        run.send_signal(interruption)
    assert (run.returncode, sorted(os.listdir(tmp_path))) == (128 + interruption, ["column.npy", "row.npy"])
