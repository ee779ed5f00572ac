"""This machine as a board: an sshd of its own on loopback, with throw-away keys."""
import os
import socket
import subprocess
import time
from pathlib import Path


class Loopback:
    """`ssh -F folder/ssh_config board` logs in, with `folder` as $HOME and these variables."""

    def __init__(self, folder: Path, **variables: str) -> None:
        self.folder = folder
        self.ssh_config = folder / "ssh_config"
        self.log = folder / "log"
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port: int = probe.getsockname()[1]

        own = {"HOME": str(folder), "BOXGATE_LOCK_FILE": f"{folder}/lock"}
        self.write_configs(own | variables)
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        with open(self.log, "w") as log:
            self.server = subprocess.Popen(
                ["/usr/sbin/sshd", "-D", "-e", "-f", folder / "sshd_config"], stderr=log
            )

        while "listening" not in self.log.read_text():
            if self.server.poll() is not None:
                raise RuntimeError(f"sshd did not start: {self.log.read_text()}")
            time.sleep(0.01)

    def write_configs(self, variables: dict[str, str]) -> None:
        folder = self.folder
        for key in ("host", "user"):
            subprocess.run(
                ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True
            )

        settings = " ".join(f"{name}={value}" for name, value in variables.items())
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\n"
            f"HostKey {folder}/host\n"
            f"AuthorizedKeysFile {folder}/user.pub\n"
            "PidFile none\nUsePAM no\nStrictModes no\n"
            f"SetEnv {settings}\n"
        )
        host_key = (folder / "host.pub").read_text()
        (folder / "known").write_text(f"[127.0.0.1]:{self.port} {host_key}")
        # Every name leads here, so that a test can have several boards.
        self.ssh_config.write_text(
            "Host *\n"
            "  HostName 127.0.0.1\n"
            f"  Port {self.port}\n"
            f"  IdentityFile {folder}/user\n"
            f"  UserKnownHostsFile {folder}/known\n"
            "  BatchMode yes\n"
        )

    def close(self) -> None:
        self.server.terminate()
        self.server.wait()
