"""One visit to each of the two servers: `python clients.py watch|lsp SPEC`."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

from timing import SYLK


def watch(spec: Path) -> None:
    with subprocess.Popen([SYLK, "watch", spec, "--no-open"], stdout=subprocess.PIPE) as server:
        urlopen(server.stdout.readline().split()[0].decode()).read()
        server.terminate()


def lsp(spec: Path) -> None:
    document = {"uri": spec.as_uri(), "languageId": "sylk", "version": 1, "text": spec.read_text()}
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
    ]
    with subprocess.Popen([SYLK, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for body in (json.dumps({"jsonrpc": "2.0", **each}) for each in messages):
            server.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        server.stdin.flush()
        received = b""
        while b"publishDiagnostics" not in received:
            received += server.stdout.read1() or sys.exit("the server ended")


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]).resolve())
