#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""A user's files under the names that OProfile uses, for bystanders.sh.

    plant FOLDER SEED   adds some, where the name is free, and notes them in FOLDER.planted
    verify FOLDER       names each one that is gone or changed, and then fails
"""
import json
import os
import random
import stat
import sys

DIGEST = "0123456789abcdef" * 2
IN_STORE = [f"{sequence:010}.epoch{suffix}" for sequence in (1, 2, 3, 5, 8, 9999999999)
            for suffix in ("", ".tmp", ".1.tmp")] + [
    "take1.wav", "stats/total_samples", "stats/notes", "{root}/bin/x/{dep}/notes", "{kern}/1.jo"]
NAMES = [
    "lock", "lock.tmp", "complete_dump", "complete_dump.tmp", "opd_socket", "opd_socket.1", ".probe",
    "abi", "notes", "gmon.out", "out.tmp", "daemonrc.new", "daemonrc.run/lock.a.b",
    "samples/operf.log", "samples/operf.1.log", "samples/oprofiled.log", "samples/self.log",
    "samples/.displaced", "samples/.displaced.1/notes", "samples/previous.root",
    "images/draft.png", "images/draft.1.2", f"images/{DIGEST}", f"images/{DIGEST}.debug",
    f"images/{DIGEST[::-1]}.part", f"images/keys/{DIGEST}", "images/keys/notes",
] + [f"samples/{store}/{name}" for store in ("current", "previous") for name in IN_STORE]
KINDS = ["text", "text", "number", "dated", "empty", "large", "link", "dangling", "hard link",
         "folder", "empty folder", "fifo"]


def make(path, kind, target, choose):
    contents = {"text": b"mine\n", "number": b"12345\n", "dated": b"2025-01-06 12:00:00 up\n",
                "empty": b"", "large": b"a line of mine\n" * 20000}
    if kind in contents:
        with open(path, "xb") as file:
            file.write(contents[kind])
        os.chmod(path, choose.choice([0o644, 0o600, 0o755] + [0o640] * (kind == "text")))
    elif kind in ("link", "dangling"):
        os.symlink(target + ("" if kind == "link" else ".absent"), path)
    elif kind == "hard link":
        os.link(target, path)
    elif kind == "fifo":
        os.mkfifo(path)
    else:
        os.mkdir(path)
    if choose.random() < 0.7 and kind != "hard link":
        os.utime(path, (1e9, 1e9), follow_symlinks=False)


def describe(path):
    if not os.path.lexists(path):
        return None
    status = os.lstat(path)
    if stat.S_ISDIR(status.st_mode):
        return [status.st_mode]
    return [status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns]


def load(folder):
    if not os.path.exists(folder + ".planted"):
        return {}
    with open(folder + ".planted") as file:
        return json.load(file)


def plant(folder, seed):
    choose = random.Random(seed)
    planted = load(folder)
    target = os.path.abspath(folder + ".target")
    open(target, "a").close()
    paths = [target, target + ".absent"]
    for name in NAMES:
        path, kind = os.path.join(folder, name), choose.choice(KINDS)
        if choose.random() < 0.5 or os.path.lexists(path):
            continue
        os.makedirs(os.path.dirname(path), exist_ok=True)
        make(path, kind, target, choose)
        paths.append(path)
        if kind == "folder":
            make(path + "/inside", "text", target, choose)
            paths.append(path + "/inside")
    with open(folder + ".planted", "w") as file:
        json.dump({**{path: describe(path) for path in paths}, **planted}, file)


def verify(folder):
    harmed = [path for path, before in load(folder).items() if describe(path) != before]
    for path in harmed:
        print("changed:" if os.path.lexists(path) else "gone:", path)
    sys.exit(1 if harmed else 0)


{"plant": plant, "verify": verify}[sys.argv[1]](*sys.argv[2:])
