"""A real S3 server, SeaweedFS, on loopback and with no telemetry."""

import json
import os
import signal
from pathlib import Path

import s3fs

from tests.services.deployment import Worker
from tests.services.ports import free_port
from tests.services.programs import program

ADMIN, READER, SECRET = "admin", "reader", "only-for-tests"
BUCKET = "senses"
_RIGHTS = {ADMIN: ["Admin", "Read", "List", "Write"], READER: ["Read", "List"]}


class SeaweedFS:
    """It has one empty bucket, and two users, of whom one may only read."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self._ports = {
            f"{part}.{port}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for port in ("port", "port.grpc")
        }
        self.endpoint = f"http://127.0.0.1:{self._ports['s3.port']}"

    def environment(self, user=ADMIN):
        """All that an S3 client may look up, so that it asks no file and no other host."""
        return {
            "AWS_ACCESS_KEY_ID": user,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
        }

    def client(self):
        return s3fs.S3FileSystem(
            key=ADMIN, secret=SECRET, endpoint_url=self.endpoint, use_listings_cache=False
        )

    def __enter__(self):
        users = [
            {"name": user, "credentials": [{"accessKey": user, "secretKey": SECRET}], "actions": to}
            for user, to in _RIGHTS.items()
        ]
        (self.folder / "users.json").write_text(json.dumps({"identities": users}))
        options = self._ports | {
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "dir": ".",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1024,
            "master.raftHashicorp": "true",  # elects itself sooner
            "master.electionTimeout": "1s",
            "volume.max": 32,
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": "users.json",
            "s3.localSocket": "s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [program("weed"), "server", *(f"-{k}={v}" for k, v in options.items())]
        self.server = Worker("weed", command, {"HOME": str(self.folder)}, self.folder / "weed.log")
        try:
            self.server.said("Start Seaweed S3 API Server")
            self.client().mkdir(BUCKET)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.server.stop(signal.SIGKILL)
