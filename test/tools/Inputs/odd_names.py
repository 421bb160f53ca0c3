"""odd_names.py FERRY PROGRAM: gives a program and its global names that would steer a terminal."""

import json
import subprocess
import sys
from pathlib import Path

ferry, program = sys.argv[1:]
name = '\x1b[2J"\n\x9b\u202e\\'
path = Path(program + name)
path.write_bytes(Path(program).read_bytes().replace(b"twelve_bytes", name.encode()))
path.chmod(0o755)


def output(*arguments: str) -> str:
    text = subprocess.run([ferry, *arguments, path], stdout=subprocess.PIPE, text=True).stdout
    assert all(line.isprintable() for line in text.split("\n")), ascii(text)
    return text


spelled_out = '\\u{1b}[2J"\\n\\u{9b}\\u{202e}\\'
assert output("inspect").count(spelled_out) >= 2
assert spelled_out in output("doctor")
[file] = json.loads(output("inspect", "--json"))["files"]
assert file["path"] == str(path) and file["globals"][0]["symbol"].startswith(name), file
checks = json.loads(output("doctor", "--json"))["checks"]
assert any(str(path) in check["finding"] for check in checks), checks
