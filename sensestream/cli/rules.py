"""How a decision list looks on a terminal."""

import sensestream
from sensestream.core.errors import UnknownWordError
from sensestream.core.messages import Pos
from .output import note, out, plain, print_json, table

_SHOWN = 40


def show_rules(model: "sensestream.Model", word: str, pos: Pos | None, *, json: bool) -> None:
    """A taught word's rules, strongest first. A terminal gets the top ones; a pipe gets all."""
    inventory = model.inventory
    row = inventory.resolve(word, pos)
    if not (entry := inventory.taught.get(row)):
        raise UnknownWordError(
            f'"{inventory.name(row)}" has no rules: only a word from "sensestream teach" does.'
        )
    *rules, default = entry.rules()
    if json:
        print_json([*rules, default])
        return
    shown = rules[:_SHOWN] if out.is_terminal else rules
    rows = table("if", "then", "strength", "uses", right=["strength", "uses"])
    for rule in shown:
        strength, uses = f"{rule.strength:.2f}", f"{rule.uses:,}"
        rows.add_row(plain(rule.test or ""), plain(rule.sense, "cyan"), strength, uses)
    if len(shown) < len(rules):
        rows.add_row(f"… {len(rules) - len(shown):,} more: pipe this to see all", style="dim")
    rows.add_row("otherwise", plain(default.sense, "cyan"))
    out.print(rows)
    if entry.taught.classifier != "list":
        note(
            "Tagging weighs all such evidence together. To tag by this list alone, "
            "teach with --classifier list.",
            "dim",
        )
