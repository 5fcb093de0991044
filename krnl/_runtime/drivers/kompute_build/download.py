"""Fetching a pinned file from the package index that pip would use."""

from __future__ import annotations

import hashlib
import html
import os
import re
import subprocess
import sys
import urllib.parse
import urllib.request
from dataclasses import dataclass

from ...._base import resources
from ...._base.errors import CompileError

_DEFAULT_INDEX = "https://pypi.org/simple"
_TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Pinned:
    project: str
    file: str
    sha256: str


def fetch(pinned: Pinned) -> bytes:
    """The file's contents, checked against its hash, and kept in the cache for the next time."""
    kept = resources.cache_directory() / "downloads" / pinned.file
    if kept.is_file() and hashlib.sha256(data := kept.read_bytes()).hexdigest() == pinned.sha256:
        return data
    try:
        data = _download(pinned)
    except (OSError, ValueError) as error:
        raise CompileError(
            f"{pinned.file} could not be fetched from the package index ({error}); "
            f"check the network and PIP_INDEX_URL, or put the file in {kept.parent}"
        ) from None
    if (found := hashlib.sha256(data).hexdigest()) != pinned.sha256:
        raise CompileError(f"{pinned.file} has the SHA-256 {found}, not {pinned.sha256}; try another index")
    resources.write_atomically(kept, data)
    return data


def _download(pinned: Pinned) -> bytes:
    # Not `pip download`: it runs an archive's setup.py, and Kompute's is broken.
    index = urllib.parse.urlsplit(_index_url().rstrip("/"))
    page = index._replace(netloc=index.netloc.rpartition("@")[2]).geturl() + f"/{pinned.project}/"
    passwords = urllib.request.HTTPPasswordMgrWithPriorAuth()
    if index.username:
        login = urllib.parse.unquote(index.username), urllib.parse.unquote(index.password or "")
        passwords.add_password(None, urllib.parse.urljoin(page, "/"), *login, is_authenticated=True)
    opener = urllib.request.build_opener(urllib.request.HTTPBasicAuthHandler(passwords))

    with opener.open(page + "index.html" * (index.scheme == "file"), timeout=_TIMEOUT_SECONDS) as response:
        page, links = response.url, re.findall(r'href="([^"#]+)', response.read().decode())
    for link in map(html.unescape, links):
        if urllib.parse.urlsplit(link).path.rpartition("/")[2] == pinned.file:
            with opener.open(urllib.parse.urljoin(page, link), timeout=_TIMEOUT_SECONDS) as response:
                return bytes(response.read())
    raise FileNotFoundError("the index does not list it")


def _index_url() -> str:
    if url := os.environ.get("PIP_INDEX_URL"):
        return url
    command = [sys.executable, "-m", "pip", "config", "list"]
    settings = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    urls = re.findall(r"^\w+\.index-url='(.*)'$", settings, re.MULTILINE)
    return str(urls[-1]) if urls else _DEFAULT_INDEX
