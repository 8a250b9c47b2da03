"""Every command of the command line, by the words that name it."""

from sensestream.cli.app import command_line

COMMANDS = {
    f"{name} {inner}".strip(): command
    for name, outer in command_line().commands.items()
    for inner, command in getattr(outer, "commands", {"": outer}).items()
}
