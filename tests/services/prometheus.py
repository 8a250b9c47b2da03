"""A real Prometheus on loopback, with the configuration and rules in deploy/prometheus."""

import json
import signal
from pathlib import Path
from urllib.parse import urlencode

import yaml

from sensestream.core.durations import parse_duration
from tests.services.deployment import ROOT, Worker
from tests.services.programs import DIRECT, program

SOURCE = ROOT / "deploy" / "prometheus"
SPEED = 30
"""Scrapes come this much more often, and alerts wait this much less."""


def _hastened(duration):
    return f"{parse_duration(duration, 'A duration').total_seconds() * 1000 / SPEED:.0f}ms"


class Prometheus:
    """There is no container network here, so `resolve` stands in for its DNS."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._program, self._ports = program("prometheus"), {}
        config = yaml.safe_load((SOURCE / "prometheus.yml").read_text())
        for interval in ("scrape_interval", "evaluation_interval"):
            config["global"][interval] = _hastened(config["global"][interval])
        for job in config["scrape_configs"]:
            (lookup,) = job.pop("dns_sd_configs")
            assert lookup["type"] == "A"
            self._ports |= dict.fromkeys(lookup["names"], lookup["port"])
            job["file_sd_configs"] = [{"files": [f"{name}.json" for name in lookup["names"]]}]
        (self.folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        for name in config["rule_files"]:
            rules = yaml.safe_load((SOURCE / name).read_text())
            for rule in (rule for group in rules["groups"] for rule in group["rules"]):
                rule["for"] = _hastened(rule["for"]) if "for" in rule else "0s"
            (self.folder / name).write_text(yaml.safe_dump(rules))

    def resolve(self, name, addresses):
        targets = [f"{address}:{self._ports[name]}" for address in addresses]
        (self.folder / "new").write_text(json.dumps([{"targets": targets}]))
        (self.folder / "new").rename(self.folder / f"{name}.json")

    def __enter__(self):
        command = [self._program, "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        command += ["--web.listen-address=127.0.0.1:0"]
        self.server = Worker("prometheus", command, {}, self.folder / "prometheus.log")
        self.server.said("Server is ready")
        self._address = self.server.said(r'Listening on".* address=(127\.0\.0\.1:\d+)')[1]
        return self

    def __exit__(self, *error):
        self.server.stop(signal.SIGKILL)

    def _get(self, path):
        with DIRECT.open(f"http://{self._address}/api/v1/{path}", timeout=60) as response:
            return json.load(response)["data"]

    def query(self, expression):
        """Each series' labels and present value."""
        found = self._get(f"query?{urlencode({'query': expression})}")["result"]
        return [(series["metric"], float(series["value"][1])) for series in found]

    def firing(self):
        """The summaries of the alerts that fire."""
        alerts = self._get("alerts")["alerts"]
        return {alert["annotations"]["summary"] for alert in alerts if alert["state"] == "firing"}

    def rules(self):
        return [rule for group in self._get("rules")["groups"] for rule in group["rules"]]
