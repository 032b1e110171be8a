"""Damages the released formats in seeded ways. Anything but a `WorkbenchError` is a fault."""

import json
import random
import resource
import sys
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np

from avworkbench.errors import WorkbenchError
from avworkbench.workflow.project.file import load_project
from avworkbench.workflow.storage.speaker import SpeakerModel

ROUNDS = 300
SPARE_BYTES = 500 << 20
ODD_VALUES = [None, -1, 0, 1e308, 10**30, float("nan"), "", "x" * 1000, "\0", [], {}, [[]], True]


def flipped(data, chance):
    data = bytearray(data[: chance.choice([len(data), len(data), chance.randrange(len(data))])])
    for _ in range(3 * bool(data)):
        data[chance.randrange(min(len(data), chance.choice([128, len(data)])))] = chance.randrange(
            256
        )
    return bytes(data)


def with_odd_value(node, chance):
    if isinstance(node, dict | list) and node and chance.random() < 0.9:
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        node[key] = with_odd_value(node[key], chance)
        return node
    return chance.choice(ODD_VALUES)


def damage(source, target, chance):
    kind = chance.choice(["bytes", "member", "header", "header"])
    if kind == "bytes":
        target.write_bytes(flipped(source.read_bytes(), chance))
        return
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        members = {name: old.read(name) for name in old.namelist()}
        if kind == "member":
            name = chance.choice(list(members))
            members[name] = flipped(members[name], chance)
        else:
            header = json.loads(members["header.json"])
            members["header.json"] = json.dumps(
                header | {"content": with_odd_value(header["content"], chance)}
            )
        for name, data in members.items():
            new.writestr(name, data)


def use_speaker(path):
    model = SpeakerModel.load(path)
    with np.errstate(all="ignore"):
        for utterance in model.utterances():
            model.wiener(False).estimate(utterance.lips, np.array([0.5]))


released, scratch = map(Path, sys.argv[1:])
readers = {"version3.avproject": load_project, "version1.avspeaker": use_speaker}
for name, read in readers.items():
    read(released / name)
import sklearn.mixture  # noqa: E402, F401  Loaded before the cap, as a damaged recipe refits.

cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + SPARE_BYTES
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
outcomes = Counter()
for name, read in readers.items():
    for seed in range(ROUNDS):
        damage(released / name, scratch / name, random.Random(seed))
        try:
            read(scratch / name)
            outcomes["opened"] += 1
        except WorkbenchError:
            outcomes["refused"] += 1
print(outcomes["opened"], outcomes["refused"])
