"""A stand-in for Neat's supervisor client. Run as a program, it is the proxy that guards a CTest
entry: neat_client.py -- COMMAND...
"""
import json
import os
import select
import socket
import sys

SOCKET_VARIABLE = "SIMA_HARDWARE_SUPERVISOR_SOCKET"


def request(command, deadline_sec, **variables):
    """Sends the whole environment, then beats between every two reads of the reply."""
    message = {
        "command": [str(word) for word in command],
        "cwd": os.getcwd(),
        "env": {**os.environ, **variables},
        "deadline_sec": deadline_sec,
    }
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(os.environ[SOCKET_VARIABLE])
        link.sendall(json.dumps(message).encode() + b"\n")
        reply = bytearray()
        while not reply.endswith(b"\n"):
            link.sendall(b"H")
            if select.select([link], [], [], 0.2)[0]:
                block = link.recv(4096)
                assert block, "the supervisor closed the connection"
                reply += block
    return json.loads(reply)


def proxy(command):
    if SOCKET_VARIABLE not in os.environ:
        os.execv(command[0], command)
    reply = request(command, "approved")
    print(reply.get("stdout", ""), end="")
    print(reply.get("stderr", ""), end="", file=sys.stderr)
    if reply["status"] != "completed" or not reply["retirement_proven"]:
        sys.exit(f"HARDWARE_FAIL_STOP: {reply.get('fail_stop')}")
    sys.exit(reply["returncode"])


if __name__ == "__main__":
    proxy(sys.argv[2:])
