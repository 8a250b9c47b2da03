"""Finds the programs that tests run: from conda-forge, in the user's cache, or else on PATH."""

import os
import shutil
import subprocess
import tempfile
import urllib.request
from pathlib import Path

import pytest

from sensestream.core.settings import cache_dir

CONDA_PACKAGES = {
    "docker-compose": "docker-compose=5.5",
    "etcd": "etcd=3.4",
    "kube-apiserver": "kubernetes-server=1.34",
    "kube-controller-manager": "kubernetes-server=1.34",
    "kube-scheduler": "kubernetes-server=1.34",
    "kubectl": "kubernetes-client=1.34",
    "weed": "seaweedfs=4.18",
}
"""Each is one Go binary. Prometheus comes from the system: conda-forge's is years old."""

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
"""Opens our own servers' URLs, whatever proxy the environment names."""


def unavailable(reason):
    """Skip the test, but in CI fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    cached = cache_dir() / "programs" / name
    if name in CONDA_PACKAGES and not cached.exists() and shutil.which("micromamba"):
        _fetch(CONDA_PACKAGES[name], cached.parent)
    found = str(cached) if cached.exists() else shutil.which(name)
    if not found:
        fetcher = ", nor is micromamba, which could fetch it" if name in CONDA_PACKAGES else ""
        unavailable(f"{name} is not on PATH{fetcher}.")
    return found


def _fetch(package, folder):
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        command = ["micromamba", "create", "--yes", "--quiet", "--no-deps", "--always-copy"]
        command += ["--prefix", f"{scratch}/new", "--override-channels", "--channel", "conda-forge"]
        result = subprocess.run([*command, package], capture_output=True, text=True)
        if result.returncode:
            unavailable(f"micromamba could not fetch {package}:\n{result.stderr[-1000:]}")
        for name in (name for name, source in CONDA_PACKAGES.items() if source == package):
            Path(scratch, "new", "bin", name).resolve().rename(folder / name)


def output_of(name, *arguments, **options):
    """What a program prints. It must succeed."""
    command = [program(name), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
