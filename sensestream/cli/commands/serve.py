"""The `serve` command."""

from sensestream.cli.app import command
from sensestream.core.settings import Home
from sensestream.core.tagging.settings import TagSettings
from sensestream.web.settings import ServeSettings


@command("Look")
def serve(home: Home, settings: ServeSettings, tag: TagSettings) -> None:
    """Explore the senses in a browser, and answer over HTTP."""
    from sensestream.web import server

    server.serve(home, settings, tag)
