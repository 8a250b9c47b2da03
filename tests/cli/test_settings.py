"""Every setting arrives, a store remembers those of a rebuild, and none is ignored."""

import dataclasses
import inspect
import json
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import pytest

from sensestream import Document, Home, Model, RebuildSettings, learn, name_senses, rebuild
from sensestream.cli import app
from sensestream.core.errors import UsageError
from sensestream.core.pipeline.status import status_of
from sensestream.core.store.store import Store
from tests.commands import COMMANDS

FUNCTIONS = {name: inspect.unwrap(command.callback) for name, command in COMMANDS.items()}
OTHER_MEANINGS = {
    ("changes", "watch"),
    ("senses", "pos"),
    ("similar", "pos"),
    ("tag", "pos"),
    ("uses", "pos"),
    ("uses", "seed"),
    ("teach", "key"),
    ("teach", "encoder"),
}
"""Options of one command that are no settings, though another command has one of that name."""


def groups(name):
    annotations = (p.annotation for p in inspect.signature(FUNCTIONS[name]).parameters.values())
    wholes = filter(dataclasses.is_dataclass, annotations)
    return [part for whole in wholes for part in app._parts(whole).values() or [whole]]


def other_value(field, hint):
    """One that is not the default."""
    kind = next((own for own in get_args(hint) if own is not type(None)), hint)
    if get_origin(hint) is tuple:
        return ("other",)
    if choices := next((get_args(k) for k in (hint, kind) if get_origin(k) is Literal), None):
        return next(choice for choice in choices if choice != field.default)
    return {bool: not field.default, int: 77, float: 0.77, str: "other", Path: Path("other")}[kind]


class Arrived(Exception):
    pass


@pytest.mark.parametrize("way", ["flag", "variable", "file"])
@pytest.mark.parametrize("name", COMMANDS)
def test_every_setting_of_every_command_arrives(name, way, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    arguments = [
        next(iter(getattr(parameter.type, "choices", ["x"])))
        for parameter in COMMANDS[name].params
        if parameter.required
    ]
    expected, arrived, lines = {}, {}, []
    for group in groups(name):
        monkeypatch.setattr(group, "__post_init__", lambda self: None, raising=False)
        for field in dataclasses.fields(group):
            value = expected[group, field.name] = other_value(
                field, get_type_hints(group)[field.name]
            )
            flag, typed = app.flag_of(field), str(value[0] if type(value) is tuple else value)
            if way == "variable":
                monkeypatch.setenv(app.variable_of(field), typed)
            elif way == "file":
                lines.append(f"{flag} = {json.dumps(value, default=str)}\n")
            elif type(value) is bool:
                arguments.append(f"--{flag}" if value else f"--no-{flag}")
            else:
                arguments += [f"--{flag}", typed]
    (tmp_path / "sensestream.toml").write_text("".join(dict.fromkeys(lines)))
    collect = app._collect

    def watching(group, given):
        settings = collect(group, given)
        if app._parts(group):
            return settings
        arrived.update(
            {(group, f.name): getattr(settings, f.name) for f in dataclasses.fields(group)}
        )
        if group is groups(name)[-1]:
            raise Arrived
        return settings

    monkeypatch.setattr(app, "_collect", watching)
    monkeypatch.setattr(sys, "argv", ["sensestream", *name.split(), *arguments])
    with pytest.raises(Arrived):
        app.run()
    assert arrived == expected


def test_no_option_passes_for_a_setting_that_it_is_not():
    settings = {app.flag_of(f) for n in COMMANDS for g in groups(n) for f in dataclasses.fields(g)}
    lookalikes = {
        (name, flag[2:])
        for name, command in COMMANDS.items()
        for parameter in command.params
        for flag in parameter.opts
        if flag[2:] in settings and flag.startswith("--") and not parameter.envvar
    }
    assert lookalikes == OTHER_MEANINGS


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("rebuild --keep 6m", "6min or 6mo"),
        ("rebuild --recent 6m", "6min or 6mo"),
        ("uses bass --since 6m", "6min or 6mo"),
        ("senses bass --history --period 6m", "6min or 6mo"),
        ("rebuild --ego-size 5", "--ego-size goes with --method paper"),
        ("learn - --min-count 1", "--min-count goes with --method paper"),
        ("rebuild --method paper --granularity fine", "goes with --method grounded"),
        ("learn - --no-rebuild --keep 1d", "--keep does not go with --no-rebuild"),
        ("tag bass --features cluster", "--features goes with --method paper"),
        ("worker count --explain", "No such option"),
        ("changes --model 1", "--model goes with --before"),
        ("senses bass --period year", "--period goes with --history"),
        ("uses bass --seed 2", "--seed goes with --sample"),
        ("export senses --top 3", "--top goes with ego"),
        ("export senses --trigrams", "--trigrams goes with counts"),
        ("teach --list --add", "--add goes with files"),
        ("teach --name bass#1=a --classifier list", "--classifier goes with files"),
        ("evaluate x.jsonl --classifier list", "--classifier goes with --folds"),
    ],
)
def test_an_option_that_would_mislead_is_refused(run, demo_dir, arguments, said):
    before = status_of(Home(demo_dir))
    assert said in run(*arguments.split(), "--dir", demo_dir, input="A text.", code=2).stderr
    assert status_of(Home(demo_dir)) == before


def test_the_other_methods_settings_in_the_file_change_nothing(run, demo_copy, tmp_path):
    from sensestream.cli.commands.demo import SAMPLE

    (tmp_path / "sensestream.toml").write_text("ego-size = 5")
    assert "Model" not in run("learn", SAMPLE, "--dir", demo_copy).stdout


def test_ageing_out_says_how_many_went(run, demo_copy):
    assert "older than 600mo: 0." in run("rebuild", "--keep", "600mo", "--dir", demo_copy).stderr
    said = run("rebuild", "--keep", "30min", "--dir", demo_copy).stderr
    assert "older than 30min: 467." in said and "lost their senses" in said


def test_changes_shows_only_the_strongest_with_top(run, demo_dir):
    every = run("changes", "--json", "--dir", demo_dir).stdout.splitlines()
    top = run("changes", "--json", "--top", 1, "--dir", demo_dir).stdout.splitlines()
    assert len(every) > 1 and top == [max(every, key=lambda line: json.loads(line)["score"])]


@pytest.mark.parametrize("store_remembers", [True, False], ids=["store", "newest model"])
def test_later_rebuilds_keep_the_settings_until_told_otherwise(demo_copy, run, store_remembers):
    rebuild(demo_copy, RebuildSettings(pos="noun,verb", granularity="coarse"))
    name_senses({"play.v#1": "perform"}, dir=demo_copy)
    if not store_remembers:
        with Store.open(demo_copy).write() as writer:
            writer.delete_note(b"state/", b"settings")
    run("learn", "-", "--seed", 3, "--dir", demo_copy, input="They play on.")
    assert "play.v#perform" in [sense.sense for sense in Model.open(demo_copy).senses("play.v")]
    shown = dict(
        line.split(None, 1) for line in run("status", "--dir", demo_copy).stdout.splitlines()
    )
    assert [shown[name].strip() for name in ("pos", "granularity", "seed")] == [
        "noun,verb",
        "coarse",
        "3",
    ]
    run("rebuild", "--pos", "noun", "--dir", demo_copy)
    rebuild(demo_copy, RebuildSettings(granularity="default"))
    settings = status_of(Home(demo_copy)).settings
    assert (settings["pos"], settings["granularity"], settings["seed"]) == ("noun", "default", 3)


def test_settings_given_with_no_rebuild_are_kept_for_the_next(run, tmp_path):
    run("learn", "-", "--no-rebuild", "--method", "paper", input="A cat sat.")
    dir = tmp_path / "sensestream-data"
    assert learn([Document("A dog sat.")], dir=dir).model.method == "paper"
    with pytest.raises(UsageError, match="--method grounded"):
        rebuild(dir, RebuildSettings(phrases=False))


def test_the_version_is_shown(run):
    assert run("--version").stdout == f"sensestream {version('sensestream')}\n"
