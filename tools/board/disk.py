"""Makes the virtual DevKit's disk from Debian's arm64 packages, without privileges."""
import lzma
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent

FLAVOURS = {
    "openssh": ["busybox", "coreutils", "dash", "libc-bin", "openssh-server", "lttng-tools"],
    "busybox": ["busybox", "dropbear-bin"],
}
# It has NVMe and ext4 built in, so it needs no initramfs. Unlike 6.1, it has /dev/udmabuf.
KERNEL_PACKAGE = "linux-image-6.12-cloud-arm64"
# In the order in which they must be loaded.
NETWORK_MODULES = ["failover", "net_failover", "virtio_net"]

FILES = {
    "etc/passwd": (
        "root:x:0:0::/root:/bin/sh\n"
        "sima:x:1000:1000::/home/sima:/bin/sh\n"
        "sshd:x:100:65534::/run/sshd:/bin/false\n"
    ),
    "etc/group": "root:x:0:\nsima:x:1000:\nnogroup:x:65534:\n",
    "etc/os-release": 'PRETTY_NAME="Virtual DevKit"\n',
    "etc/inittab": "::shutdown:/bin/sync\n",
}


def unpack(packages_dir: Path, name: str, packages: list[str], *options: str) -> Path:
    """The packages are fetched only once."""
    subprocess.run([TOOLS / "sysroot", *options, packages_dir / name, *packages], check=True)
    return packages_dir / name


def kernel(packages_dir: Path) -> Path:
    unpacked = unpack(packages_dir, "kernel", [KERNEL_PACKAGE], "--security")
    return max(unpacked.glob("boot/vmlinuz-*"))


def add_modules(root: Path, image: Path) -> None:
    modules = image.parent.parent / "lib/modules" / image.name.removeprefix("vmlinuz-")
    (root / "modules").mkdir()
    for position, name in enumerate(NETWORK_MODULES):
        [packed] = modules.rglob(f"{name}.ko.xz")
        (root / f"modules/{position}-{name}.ko").write_bytes(lzma.decompress(packed.read_bytes()))


def add_system(root: Path) -> None:
    for folder in ("dev", "proc", "sys", "run", "tmp", "etc", "sbin", "usr/sbin", "var/log"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for name, text in FILES.items():
        (root / name).unlink(missing_ok=True)
        (root / name).write_text(text)

    (root / "var/run").symlink_to("/run")
    if not (root / "bin/sh").is_symlink():
        (root / "bin/sh").symlink_to("busybox")
    shutil.copy(TOOLS / "board/init", root)


def add_keys(root: Path, folder: Path) -> None:
    for name in ("user_key", "host_key"):
        (folder / name).unlink(missing_ok=True)
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True
        )

    shutil.copy(folder / "host_key", root / "etc")
    for home in ("root", "home/sima"):
        (root / home / ".ssh").mkdir(parents=True)
        shutil.copy(folder / "user_key.pub", root / home / ".ssh/authorized_keys")


def make(folder: Path, flavour: str, packages_dir: Path) -> None:
    """Writes disk.img, and the two keys that belong to it, into `folder`."""
    packages = unpack(packages_dir, flavour, FLAVOURS[flavour])
    mke2fs = shutil.which("mke2fs", path=f"{os.environ['PATH']}:/usr/sbin:/sbin") or "mke2fs"

    # ssh servers refuse keys in folders that a group may write to.
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        root = Path(scratch, "root")
        needless = shutil.ignore_patterns("DEBIAN", "doc", "man")
        shutil.copytree(packages, root, symlinks=True, ignore=needless)
        root.chmod(0o755)
        add_system(root)
        add_modules(root, kernel(packages_dir))
        add_keys(root, folder)

        image = Path(scratch, "disk.img")
        subprocess.run(
            [mke2fs, "-q", "-t", "ext4", "-d", root, image, "1G"],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        image.rename(folder / "disk.img")
    os.umask(umask)
