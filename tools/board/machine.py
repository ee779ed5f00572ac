"""A virtual DevKit under qemu. Its only connection to anything is ssh, on a loopback port."""
import json
import re
import socket
import subprocess
import time
from pathlib import Path

# Implementer 0x41 and part 0xd06 are a Cortex-A65, of which qemu has no model.
CPU = "cortex-a76,midr=0x411fd061"
# A boot takes about ten seconds on an idle machine. This only ends one that hangs.
BOOT_SECONDS = 600


class Machine:
    """`folder` has what disk.make() wrote, and gets console.log and ssh_config."""

    def __init__(self, folder: Path, kernel: Path) -> None:
        self.folder = folder
        self.kernel = kernel
        self.ssh_config = folder / "ssh_config"
        self.console = folder / "console.log"

    def boot(self) -> None:
        self.console.write_bytes(b"")
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self.qemu = subprocess.Popen(
                self.command(theirs.fileno()), cwd=self.folder, pass_fds=[theirs.fileno()]
            )
            self.monitor = ours.makefile("rw")

        try:
            self.wait_until_ready()
            self.ask("qmp_capabilities")
            self.write_ssh_config()
        except BaseException:
            self.cut_power()
            raise

    def command(self, monitor: int) -> list[str]:
        options = [
            ("-M", "virt,gic-version=3"),
            ("-cpu", CPU),
            ("-smp", "2"),
            ("-m", "512"),
            ("-display", "none"),
            ("-kernel", str(self.kernel)),
            ("-append", "console=ttyAMA0 root=/dev/nvme0n1 rw rootwait init=/init quiet panic=-1"),
            # The guest's flushes reach the image in order; they need not reach the host's disk.
            ("-drive", "file=disk.img,format=raw,if=none,id=disk,cache=unsafe"),
            ("-device", "nvme,drive=disk,serial=1"),
            ("-netdev", "user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:0-:22"),
            ("-device", "virtio-net-pci,netdev=net,id=nic,romfile="),
            ("-serial", "file:console.log"),
            ("-chardev", f"socket,id=monitor,fd={monitor}"),
            ("-mon", "monitor,mode=control"),
        ]
        # qemu must not outlive this process, however that ends.
        program = ["setpriv", "--pdeathsig", "KILL", "qemu-system-aarch64"]
        return [*program, "-nodefaults", "-no-reboot", *(word for pair in options for word in pair)]

    def wait_until_ready(self) -> None:
        """qemu accepts connections before the guest listens, so only the console can tell."""
        deadline = time.monotonic() + BOOT_SECONDS
        while "BOARD-READY" not in (said := self.console.read_text(errors="replace")):
            if self.qemu.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The virtual board did not boot. Its console:\n{said}")
            time.sleep(0.1)

    def ask(self, command: str, arguments: dict[str, object] | None = None) -> str:
        print(json.dumps({"execute": command, "arguments": arguments or {}}), file=self.monitor)
        self.monitor.flush()
        for line in self.monitor:
            reply = json.loads(line)
            if "error" in reply:
                raise RuntimeError(f"qemu refused {command}: {reply['error']}")
            if "return" in reply:
                return str(reply["return"])
        raise RuntimeError("qemu has ended")

    def write_ssh_config(self) -> None:
        """The system chose the port, so that several boards can run at once."""
        forwards = self.ask("human-monitor-command", {"command-line": "info usernet"})
        [port] = re.findall(r"HOST_FORWARD\]\s+\d+\s+127\.0\.0\.1\s+(\d+)", forwards)

        host_key = (self.folder / "host_key.pub").read_text()
        (self.folder / "known_hosts").write_text(f"board {host_key}")
        settings = [
            "HostName 127.0.0.1",
            f"Port {port}",
            "User root",
            f'IdentityFile "{self.folder}/user_key"',
            "IdentitiesOnly yes",
            "HostKeyAlias board",
            f'UserKnownHostsFile "{self.folder}/known_hosts"',
            "BatchMode yes",
            # The default key exchange takes seconds under emulation.
            "KexAlgorithms curve25519-sha256",
        ]
        self.ssh_config.write_text("Host board\n" + "".join(f"  {line}\n" for line in settings))

    def set_cable(self, plugged: bool) -> None:
        self.ask("set_link", {"name": "nic", "up": plugged})

    def cut_power(self) -> None:
        self.qemu.kill()
        self.qemu.wait()
        self.monitor.close()
