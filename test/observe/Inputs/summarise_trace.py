"""Checks a trace against Chrome's format, and prints what each kind of track holds."""

import json
import sys
from collections import Counter

with open(sys.argv[1], encoding="utf-8") as file:
    events = json.load(file)
names = {(it["name"], it["pid"], it["tid"]): it["args"]["name"] for it in events if it["ph"] == "M"}
slices = [event for event in events if event["ph"] == "X"]
assert all(it["ts"] >= 0 and it["dur"] >= 0 for it in slices)
ROUNDING = 0.01

counts: Counter[str] = Counter()
ends: dict[int, float] = {}
for it in sorted(slices, key=lambda it: float(it["ts"])):
    track = names["thread_name", it["pid"], it["tid"]]
    if track.startswith("stream"):
        assert it["ts"] >= ends.get(it["tid"], 0) - ROUNDING, f"{it} overlaps the slice before it"
        ends[it["tid"]] = it["ts"] + it["dur"]
    side = names["process_name", it["pid"], 0].partition(":")[0]
    counts[f"{side}, {track.split()[0]}: {it['name']} bytes={it['args'].get('bytes')}"] += 1
for line, count in sorted(counts.items()):
    print(f"{line} x{count}")

kernels = sorted((it for it in slices if it["cat"] == "kernel"), key=lambda it: -float(it["dur"]))
print("longest kernel:", kernels[0]["args"]["place"])
