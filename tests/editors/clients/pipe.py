"""What an editor starts in place of the server: it joins its stdio to the socket of a `Relay`."""

import os
import socket
import sys
import threading


def upwards(line):
    while data := os.read(0, 1 << 16):
        line.sendall(data)
    os._exit(0)


if __name__ == "__main__":
    line = socket.socket(socket.AF_UNIX)
    line.connect(sys.argv[1])
    threading.Thread(target=upwards, args=(line,), daemon=True).start()
    while data := line.recv(1 << 16):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
