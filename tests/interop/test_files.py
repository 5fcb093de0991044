import io
import json
import os
import pickle
import struct
import sys
import zipfile

import numpy as np
import pytest
import safetensors.numpy

import krnl
from krnl._base import resources
from krnl._interop import files
from tests.support import BF16, DTYPES, assert_same, cut_off_points, file_size_limit, random_bits

SUFFIXES = [".npy", ".npz", ".safetensors"]


def write_safetensors(path, header, contents):
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + contents)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_what_is_saved_is_loaded(full_device, tmp_path, dtype):
    for shape in [(), (0, 2), (3, 5)]:
        values = random_bits(dtype, shape)
        for suffix in SUFFIXES[2 * (dtype == BF16) :]:
            krnl.save(tmp_path / f"x{suffix}", krnl.asarray(values).T)
            assert_same(krnl.load(tmp_path / f"x{suffix}"), values.T)
        krnl.save(tmp_path / "all.safetensors", {"array": krnl.asarray(values), "on host": values.T})
        loaded = krnl.load(str(tmp_path / "all.safetensors"))
        assert {type(x) for x in loaded.values()} == {krnl.Array}
        assert_same(loaded["array"], values)
        assert_same(loaded["on host"], values.T)


def test_the_formats_are_the_plain_ones(full_device, tmp_path):
    krnl.save(tmp_path / "x.npy", krnl.arange(3))
    np.save(wanted := io.BytesIO(), np.arange(3))
    assert (tmp_path / "x.npy").read_bytes() == wanted.getvalue()
    values = np.asfortranarray(np.arange(6, dtype=">f4").reshape(2, 3))
    np.save(tmp_path / "x.npy", values)
    assert krnl.load(tmp_path / "x.npy").tolist() == values.tolist()

    path, header = tmp_path / "x.safetensors", {"array": {"dtype": "BF16", "shape": [1], "data_offsets": [0, 2]}}
    write_safetensors(path, header, b"\xc0\x3f")
    assert_same(krnl.load(path)["array"], np.array([1.5], BF16))
    write_safetensors(path, header | {"__metadata__": {"krnl": "single array"}}, b"\xc0\x3f")
    krnl.save(path, {"array": krnl.load(path)})
    assert (json.loads(path.read_bytes()[8:-2]), path.read_bytes()[-2:]) == (header, b"\xc0\x3f")


@pytest.mark.parametrize(
    ("name", "data", "error", "advice"),
    [
        ("x.npy", np.ones(1, BF16), TypeError, "safetensors"),
        ("x.npy", {"a": [1]}, TypeError, "safetensors"),
        ("x.npy", ["text"], TypeError, "no dtype"),
        ("x.txt", [1], ValueError, "npy"),
        ("x.safetensors", {1: [1]}, TypeError, "str"),
        ("x.safetensors", {"__metadata__": [1]}, ValueError, "another"),
        ("x.safetensors", {"a": [1], "bias": "text"}, TypeError, "'bias'"),
        ("x.safetensors", {"a": [1], "bias": None}, TypeError, "'bias'"),
        ("x.safetensors", {"a": [1], "bias": {"b": [1]}}, TypeError, "'bias'"),
        ("x.safetensors", {"a": [1], "bias": [1j]}, TypeError, "'bias'"),
        ("x.safetensors", {"a": [1], "bias": [[1], [2, 3]]}, ValueError, "'bias'"),
        ("x.npz", np.ones(1, BF16), TypeError, "safetensors"),
        ("x.npz", {"a": [1], "bias": np.ones(1, BF16)}, TypeError, "'bias'.*safetensors"),
        ("x.npz", {"a": [1], "b\0": [1]}, ValueError, "another"),
        ("x.npz", {"a": [1], "__MACOSX/._b": [1]}, ValueError, "another"),
        ("x.json", {"a": [1]}, ValueError, "npz"),
        ("missing/x.npy", [1], FileNotFoundError, "missing/x.npy"),
    ],
)
def test_a_bad_save_writes_nothing(tmp_path, name, data, error, advice):
    with pytest.raises(error, match=advice):
        krnl.save(tmp_path / name, data)
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("count", [0, 10, 5000])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_save_that_is_cut_off_anywhere_leaves_the_old_file(full_device, tmp_path, suffix, count):
    path, x = tmp_path / f"x{suffix}", krnl.arange(count)
    krnl.save(path, x)
    whole = path.read_bytes()
    path.write_bytes(b"old")
    for size in cut_off_points(len(whole)):
        with pytest.raises(OSError, match=path.name), file_size_limit(size):
            krnl.save(path, x)
        assert (os.listdir(tmp_path), path.read_bytes()) == ([path.name], b"old"), size
    with file_size_limit(len(whole)):
        krnl.save(path, x)
    assert path.read_bytes() == whole


def test_an_atomic_write_that_is_cut_off_anywhere_leaves_the_old_file(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    for size in cut_off_points(20_000):
        with pytest.raises(OSError, match="too large"), file_size_limit(size):
            resources.write_atomically(path, bytes(20_000))
        assert (os.listdir(tmp_path), path.read_bytes()) == ([path.name], b"old"), size


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_save_keeps_links_and_permissions(full_device, tmp_path, suffix):
    path, link = tmp_path / "real", tmp_path / f"link{suffix}"
    path.touch(0o640)
    link.symlink_to(path)
    krnl.save(link, [1])
    assert (link.is_symlink(), path.stat().st_mode & 0o777, krnl.load(link).tolist()) == (True, 0o640, [1])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_damaged_file_is_named(full_device, tmp_path, suffix):
    path = tmp_path / f"x{suffix}"
    with pytest.raises(FileNotFoundError, match=path.name):
        krnl.load(path)
    krnl.save(path, np.ones(100))
    for contents in (path.read_bytes()[:-1], path.read_bytes()[:20], b"", pickle.dumps([1])):
        path.write_bytes(contents)
        with pytest.raises(ValueError, match=f"{path.name} is damaged"):
            krnl.load(path)


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<f4', 'fortran_order': False, 'shape': (3,), ",
        "{'descr': '<f4, 'fortran_order': False, 'shape': (3,)}",
        "{'descr': '<f4', 'fortran_order': False, b'shape': (3,)}",
        "{'descr': '<f4', 'fortran_order': False, []: (3,)}",
        "{'descr': (), 'fortran_order': False, 'shape': (3,)}",
        "{'descr': ',f4', 'fortran_order': False, 'shape': (3,)}",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (-300,)}",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (True,)}",
        f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({2**70},)}}",
        "-" * 9000 + "1",
        "  a\n b",
    ],
    ids=lambda header: header[:70],
)
def test_a_damaged_header_is_named(tmp_path, header):
    path = tmp_path / "x.npy"
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header) + 1) + f"{header}\n".encode() + bytes(12))
    with pytest.raises(ValueError, match=r"x\.npy is damaged"):
        krnl.load(path)


@pytest.mark.filterwarnings("ignore")  # Python's parser and NumPy warn of some of the spellings.
def test_random_damage_to_a_header_is_named_or_leaves_the_bytes_in_place(full_device, tmp_path):
    path, values, random = tmp_path / "x.npy", np.arange(6, dtype="f4").reshape(2, 3), np.random.default_rng(0)
    np.save(path, values)
    whole, refusals = path.read_bytes(), []
    changes = [{8: length} for length in range(256)]
    for _ in range(1500):
        letters = random.choice([*b"'\"(){}[],:#\\\n -L0b", *random.bytes(8)], 2)
        changes.append(dict(zip(random.integers(0, 80, random.integers(1, 3)), letters, strict=False)))
    for change in changes:
        path.write_bytes(bytes(change.get(at, byte) for at, byte in enumerate(whole)))
        try:
            assert values.tobytes().startswith(krnl.load(path).numpy().tobytes()), change
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) > 1000
    assert [message for message in refusals if not message.startswith(f"{path} is damaged")] == []


def test_a_load_never_unpickles(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    np.save(tmp_path / "x.npy", np.array([Trap()]))
    with pytest.raises(ValueError, match="numbers"):
        krnl.load(tmp_path / "x.npy")
    assert os.listdir(tmp_path) == ["x.npy"]


def test_a_dtype_that_krnl_lacks_is_named(tmp_path):
    np.save(tmp_path / "text.npy", ["a"])
    np.save(tmp_path / "void.npy", np.ones(1, BF16))
    write_safetensors(
        tmp_path / "x.safetensors", {"w": {"dtype": "F8_E5M2", "shape": [1], "data_offsets": [0, 1]}}, b"1"
    )
    for name, advice in {"text.npy": "<U1", "void.npy": "bfloat16", "x.safetensors": "F8_E5M2"}.items():
        with pytest.raises(TypeError, match=advice):
            krnl.load(tmp_path / name)


def as_lists(arrays):
    return {name: x.tolist() for name, x in arrays.items()}


@pytest.mark.parametrize("savez", [np.savez, np.savez_compressed])
def test_numpys_archives_are_read(full_device, tmp_path, savez):
    x = np.arange(6, dtype=">f4").reshape(2, 3)
    named = {"fortran": x.T, "größe/0": np.int8(3), "empty": x[:0], "x.npy": x > 2, "__MACOSX/x": x}
    savez(path := tmp_path / "x.npz", **named)
    with zipfile.ZipFile(path, "a") as archive:  # As Finder would leave it.
        archive.writestr("größe/", "")
        archive.writestr("__MACOSX/._empty.npy", "attributes")
        archive.writestr("größe/.DS_Store", "icons")
    assert as_lists(krnl.load(path)) == as_lists(named)
    savez(path, x)
    assert as_lists(krnl.load(path)) == {"arr_0": x.tolist()}


def test_a_member_that_is_no_array_is_named_and_bars_no_other(full_device, tmp_path):
    np.savez(path := tmp_path / "x.npz", x=[1])
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("config.json", "{}")
    with pytest.raises(TypeError, match=r"'config\.json' in .* is no array; names= can choose"):
        krnl.load(path)
    assert as_lists(krnl.load(path, names=["x"])) == {"x": [1]}


def test_numpy_reads_a_saved_archive(full_device, tmp_path):
    x = krnl.arange(6).reshape(2, 3)
    named = {"file": x.T, "allow_pickle": x[0, 0], "a/b": x[:0], "z": np.array([1j])}
    for data in (named, {"arr_0": x}, {}):
        krnl.save(path := tmp_path / "x.npz", data)
        with np.load(path) as archive:
            assert as_lists(archive) == as_lists(krnl.load(path)) == as_lists(data)


def test_any_damage_to_an_archives_array_is_named(full_device, tmp_path):
    np.savez_compressed(path := tmp_path / "x.npz", x=np.arange(5))
    whole, refusals = path.read_bytes(), []
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x81]) + whole[at + 1 :])
        try:
            assert as_lists(krnl.load(path)) == {"x": [0, 1, 2, 3, 4]}, at
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) > 100
    assert [message for message in refusals if not message.startswith(f"{path} is damaged")] == []


def test_chosen_names_are_read_without_the_rest(full_device, tmp_path):
    np.savez(tmp_path / "x.npz", bias=[1], weight=[2], pickled=np.array([None]))
    dtypes = {"bias": "U8", "weight": "U8", "eight": "F8_E5M2"}
    header = {x: {"dtype": dtypes[x], "shape": [1], "data_offsets": [n, n + 1]} for n, x in enumerate(dtypes)}
    write_safetensors(tmp_path / "x.safetensors", header, b"\1\2\3")
    for path in tmp_path.iterdir():
        assert [*as_lists(krnl.load(path, names=iter(["weight", "bias"]))).items()] == [("weight", [2]), ("bias", [1])]
        assert krnl.load(path, names=[]) == {}
        with pytest.raises(TypeError, match="names= can choose"):
            krnl.load(path)
        with pytest.raises(KeyError, match="did you mean 'weight'"):
            krnl.load(path, names=["weights"])
        with pytest.raises(TypeError, match="list of strings"):
            krnl.load(path, names="bias")


@pytest.mark.parametrize("data", [[1], {"array": [1]}], ids=["one", "dict"])
def test_metadata(full_device, tmp_path, data):
    path, metadata = tmp_path / "x.safetensors", {"format": "pt", "größe": '"\n'}
    krnl.save(path, data, metadata=metadata)
    for wrong, error in [({"step": 1}, TypeError), ("pt", TypeError), ({"krnl": "single array"}, ValueError)]:
        with pytest.raises(error, match="metadata"):
            krnl.save(path, data, metadata=wrong)
    with pytest.raises(ValueError, match="no place for metadata"):
        krnl.save(tmp_path / "x.npz", data, metadata=metadata)
    with safetensors.safe_open(path, "numpy") as file:
        assert file.metadata().items() >= metadata.items()
    assert isinstance(krnl.load(path), dict) == isinstance(data, dict)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_progress_shows_on_a_terminal_for_large_files(tiny_device, tmp_path, capsys, monkeypatch, suffix):
    def shown(**options):
        assert_same(krnl.load(path, tiny_device, **options), np.arange(10_000.0))
        return capsys.readouterr().err

    krnl.save(path := tmp_path / f"x{suffix}", np.arange(10_000.0))
    assert "80.0k/80.0k" in shown(progress=True)
    monkeypatch.setattr(files, "LARGE_BYTES", 80_000)
    assert shown() == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert (f"{path.name}: 100%" in shown(), shown(progress=False)) == (True, "")
    monkeypatch.setattr(files, "LARGE_BYTES", 80_001)
    assert shown() == ""


def test_more_than_the_device_holds_is_refused_before_it_is_unpacked(full_device, tmp_path, monkeypatch):
    np.savez_compressed(path := tmp_path / "x.npz", a=np.zeros(100_000), b=np.zeros(100_000))
    monkeypatch.setattr(full_device.memory, "limit", 1 << 20)
    monkeypatch.delattr(np.lib.format, "read_array")
    with pytest.raises(krnl.OutOfMemoryError, match=r"x\.npz take 1,600,000 bytes.*names="):
        krnl.load(path)


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".json"])
@pytest.mark.parametrize(
    ("start", "cause"),
    [("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"), ("<!DOCTYPE html>", "web"), ("", "is empty")],
)
def test_a_download_that_went_wrong_is_named(tmp_path, suffix, start, cause):
    (path := tmp_path / f"x{suffix}").write_text(start)
    with pytest.raises(ValueError, match=cause):
        krnl.load(path)
