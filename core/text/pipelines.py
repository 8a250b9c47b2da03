"""Finds a spaCy pipeline, fetching it into the user's cache on first use."""

import importlib.util
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from sensestream.core.errors import UsageError
from sensestream.core.locks import lock
from sensestream.core.settings import cache_dir

_PUBLISHED = re.compile(r"([a-z]{2,3}_[a-z]+_[a-z]+_(?:sm|md|lg|trf))(?:-[\d.]+)?")


def find_pipeline(pipeline: str) -> Path:
    """The folder of a pipeline given by path, by package, or as `pipeline_name` names it."""
    if (Path(pipeline) / "config.cfg").is_file():
        return Path(pipeline).resolve()
    published = _PUBLISHED.fullmatch(pipeline)
    name = published[1] if published else pipeline.partition("-")[0]
    installed = importlib.util.find_spec(name) if name.isidentifier() else None
    package = Path(installed.origin).parent if installed and installed.origin else None
    if package is None and published:
        package = _cached(name)
    for config in sorted(package.glob("*/config.cfg")) if package else ():
        return config.parent
    raise UsageError(
        f'There is no spaCy pipeline "{pipeline}". Give --pipeline a published name such as '
        "de_core_news_sm, an installed package, or a folder."
    )


def pipeline_name(folder: Path) -> str:
    """A name for the pipeline that is the same on every machine: en_core_web_sm-3.8.0."""
    meta = _meta(folder)
    return f"{meta['lang']}_{meta['name']}-{meta['version']}"


def language_of(name: str | None) -> str:
    """Of a pipeline as `pipeline_name` names it."""
    return (name or "").partition("_")[0]


def requirements(folder: Path) -> list[str]:
    """The packages that the pipeline needs beside spaCy, as pip takes them."""
    return list(_meta(folder).get("requirements", []))


def _meta(folder: Path) -> Any:
    return json.loads((folder / "meta.json").read_bytes())


def where_is(pipeline: str | None, folder: str | None) -> str | None:
    """What to give `find_pipeline` for a pipeline that a store or model remembers."""
    return folder if folder and Path(folder).is_dir() else pipeline


def _cached(name: str) -> Path:
    package = cache_dir() / "pipelines" / name
    if not package.exists():
        package.parent.mkdir(parents=True, exist_ok=True)
        with lock(package.with_suffix(".lock")):
            if not package.exists():
                _fetch(name, package)
    return package


def _fetch(name: str, package: Path) -> None:
    print(f"Fetching the spaCy pipeline {name} into {package.parent}, once.", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=package.parent) as scratch:
        target = f"{scratch}/new"
        source = "conda-forge" if shutil.which("micromamba") else "spaCy"
        if source == "conda-forge":
            command = ["micromamba", "create", "--yes", "--no-deps", "--prefix", target]
            command += ["--override-channels", "--channel", "conda-forge"]
            command += [f"spacy-model-{name}=3.8"]
        else:
            command = [sys.executable, "-m", "spacy", "download", name]
            command += ["--no-deps", "--target", target]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        fetched = next(Path(target).glob(f"**/{name}/meta.json"), None)
        if result.returncode or fetched is None:
            said = f"{result.stdout}\n{result.stderr}".strip()
            last = (
                said.rpartition("\n")[2].strip() or f"{command[0]} exited with {result.returncode}"
            )
            absent = re.search("does not exist|nothing provides|No compatible package", said)
            raise UsageError(
                f"Could not fetch the spaCy pipeline {name} "
                f"({f'{source} does not have it' if absent else last}). Install it with "
                f'"python -m spacy download {name}", or give its folder to --pipeline.'
            )
        shutil.copytree(fetched.parent, f"{scratch}/copy")  # what micromamba made may be links
        Path(scratch, "copy").rename(package)


def function_words(language: str) -> set[str]:
    """spaCy's stop words. A language that it does not know has none."""
    from spacy.util import get_lang_class  # slow to import

    try:
        return set(get_lang_class(language).Defaults.stop_words)
    except ImportError:
        return set()
