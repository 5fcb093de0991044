"""Models in several .safetensors files."""

import json
import os

import numpy as np
import pytest
import safetensors.numpy

import krnl

INDEX = "model.safetensors.index.json"
FIRST, SECOND = "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"
WEIGHTS = {"a": [1], "b": [2], "ç": [3]}


def write_index(folder, encoding="utf-8", **changes):
    index = {"metadata": {"total_size": 24}, "weight_map": {"a": FIRST, "b": SECOND, "ç": FIRST} | changes}
    (folder / INDEX).write_text(json.dumps(index, indent=2, ensure_ascii=False), encoding)


def loaded(path, **options):
    return {name: x.tolist() for name, x in krnl.load(path, **options).items()}


@pytest.fixture
def model(full_device, tmp_path):
    (folder := tmp_path / "model").mkdir()
    safetensors.numpy.save_file({"a": np.array([1]), "ç": np.array([3])}, folder / FIRST, {"format": "pt"})
    safetensors.numpy.save_file({"b": np.array([2])}, folder / SECOND, {"format": "pt"})
    (folder / "config.json").write_text("{}")
    write_index(folder)
    return folder


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_model_is_read_through_its_index_or_folder(model, monkeypatch, encoding):
    write_index(model, encoding, a=f"./{FIRST}")
    (link := model.with_name("link")).symlink_to(model)
    monkeypatch.chdir(model)
    assert [loaded(path) for path in (model / INDEX, model, link, INDEX, ".")] == [WEIGHTS] * 5


def test_chosen_names_need_only_their_shards(model):
    (model / SECOND).unlink()
    assert loaded(model, names=["ç"]) == {"ç": [3]}
    with pytest.raises(FileNotFoundError, match=f"{SECOND}', which is missing"):
        krnl.load(model)


def test_a_folder_must_hold_one_model(model):
    with pytest.raises(ValueError, match="no model's folder"):
        krnl.load(model / "missing")
    krnl.save(model / "consolidated.safetensors", WEIGHTS)
    with pytest.raises(ValueError, match=f"name one of {INDEX}, consolidated"):
        krnl.load(model)
    (model / INDEX).unlink()
    assert loaded(model) == WEIGHTS
    (model / "consolidated.safetensors").unlink()
    with pytest.raises(FileNotFoundError, match="shards, but not their"):
        krnl.load(model)


@pytest.mark.parametrize("inner", ["", "text_encoder"])
def test_the_links_of_hugging_faces_cache_are_followed(model, tmp_path, inner):
    repository, shared = tmp_path / "hub" / "models--owner--name", tmp_path / "hub" / "blobs" / "ab"
    snapshot = repository / "snapshots" / "0123" / inner
    for folder in (snapshot, repository / "blobs", shared):
        folder.mkdir(parents=True)
    for number, name in enumerate((INDEX, FIRST, SECOND)):
        blob = (model / name).rename(repository / "blobs" / str(number))
        (snapshot / name).symlink_to(os.path.relpath(blob, snapshot))
    blob.symlink_to(os.path.relpath(blob.rename(shared / "abcd"), blob.parent))
    assert loaded(snapshot / INDEX) == loaded(snapshot) == WEIGHTS

    (snapshot / SECOND).unlink()
    (snapshot / SECOND).symlink_to((shared / "abcd").rename(tmp_path / "hub" / "private"))
    with pytest.raises(ValueError, match="leads out of its folder"):
        krnl.load(snapshot)


def test_an_index_cannot_lead_out_of_its_folder(model, tmp_path):
    outside = (model / SECOND).rename(tmp_path / SECOND)
    (model / SECOND).symlink_to(outside)
    (model / "up").symlink_to(tmp_path)
    for file in (SECOND, f"../{SECOND}", f"..\\{SECOND}", str(outside), f"up/{SECOND}", f"C:{SECOND}"):
        write_index(model, b=file)
        with pytest.raises(ValueError, match="leads out of its folder"):
            krnl.load(model)
    assert loaded(model / SECOND) == {"b": [2]}


@pytest.mark.parametrize(
    ("file", "cause"), [(FIRST, "which lacks it"), ("pytorch_model-00001.bin", "no pickles"), (None, "weight_map")]
)
def test_a_wrong_entry_is_named(model, file, cause):
    write_index(model, b=file)
    with pytest.raises(ValueError, match=cause):
        krnl.load(model)


def test_a_damaged_index_or_shard_is_named(model):
    os.truncate(model / SECOND, (model / SECOND).stat().st_size - 1)
    with pytest.raises(ValueError, match=f"{SECOND} is damaged"):
        krnl.load(model)
    for text in ("", "{}", "[]", '{"weight_map": {"a', "[" * 100_000):
        (model / INDEX).write_text(text)
        with pytest.raises(ValueError, match=f"{INDEX} is damaged"):
            krnl.load(model)
    os.truncate(model / INDEX, 100_000_001)
    with pytest.raises(ValueError, match="may have 100,000,000 bytes"):
        krnl.load(model)
