"""Reads each format of `sonde export`, as weights by stack: a thread's name, then its frames."""

import gzip
import json
import re
from collections import Counter, defaultdict
from decimal import Decimal
from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"


def load(data):
    return json.loads(data.decode(), parse_float=Decimal)


def folded(data):
    lines = [line.rsplit(" ", 1) for line in data.decode().splitlines()]
    stacks = Counter({tuple(stack.split(";")): int(weight) for stack, weight in lines})
    assert len(stacks) == len(lines)
    return stacks


def svg(data):
    """A box lies on the last one before it that is a row lower. Times are to the microsecond."""
    stacks, path = Counter(), []
    for group in ElementTree.fromstring(data).iter(SVG + "g"):
        title = re.fullmatch(r"(.*) \(([\d.]+)( ms)?, [\d.]+%\)", group.findtext(SVG + "title"))
        weight = int(Decimal(title[2]) * (10**6 if title[3] else 1))
        x, y, width = (float(group.find(SVG + "rect").get(key)) for key in ("x", "y", "width"))
        path = [box for box in path if box[1] > y]
        names = tuple(box[0] for box in path)
        if path:
            assert path[-1][2] - 0.02 <= x and x + width <= path[-1][3] + 0.02
            stacks[names] -= weight
        stacks[(*names, title[1])] += weight
        path.append((title[1], y, x, x + width))
    return +stacks


def varints(data):
    number = shift = 0
    for byte in data:
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield number
            number = shift = 0


def message(data):
    """A protobuf's values, by the number of their field."""
    fields, stream = defaultdict(list), iter(data)
    for key in varints(stream):
        value = next(varints(stream))
        assert key & 7 in (0, 2)
        fields[key >> 3].append(bytes(next(stream) for _ in range(value)) if key & 7 else value)
    return fields


def pprof(data, with_lines=False):
    profile = message(gzip.decompress(data))
    strings = [text.decode() for text in profile[6]]
    assert strings[0] == ""
    functions = {each[1][0]: each for each in map(message, profile[5])}
    names = {}
    for location in map(message, profile[4]):
        line = message(location[4][0])
        function = functions[line[1][0]]
        name, file = strings[function[2][0]], strings[function[4][0]]
        names[location[1][0]] = (name, file, line[2][0]) if with_lines else name
    stacks = Counter()
    for sample in map(message, profile[2]):
        labels = {strings[each[1][0]]: strings[each[2][0]] for each in map(message, sample[3])}
        frames = [names[location] for location in varints(sample[1][0])]
        stacks[(labels["comm"], *reversed(frames))] += sample[2][-1]
    return stacks


def speedscope(data):
    file, stacks = load(data), Counter()
    names = [frame["name"] for frame in file["shared"]["frames"]]
    for profile in file["profiles"]:
        assert sum(profile["weights"]) == profile["endValue"]
        for frames, weight in zip(profile["samples"], profile["weights"], strict=True):
            stacks[(profile["name"].rsplit(" ", 1)[0], *(names[i] for i in frames))] += weight
    return stacks


def firefox(data):
    stacks = Counter()
    for thread in load(data)["threads"]:
        for table in (value for value in thread.values() if isinstance(value, dict)):
            assert {len(c) for c in table.values() if isinstance(c, list)} == {table["length"]}
        names = [thread["funcTable"]["name"][i] for i in thread["frameTable"]["func"]]
        paths = {None: (thread["name"],)}
        table, samples = thread["stackTable"], thread["samples"]
        for i, (prefix, frame) in enumerate(zip(table["prefix"], table["frame"])):
            paths[i] = (*paths[prefix], thread["stringArray"][names[frame]])
        assert samples["time"] == sorted(samples["time"])
        for stack, weight in zip(samples["stack"], samples["weight"]):
            stacks[paths[stack]] += weight * (10**6 if samples["weightType"] != "samples" else 1)
    return stacks


def timeline(data):
    """Of the samples alone."""
    stacks, paths, times, names = Counter(), defaultdict(list), {}, {}
    for event in load(data)["traceEvents"]:
        tid, path = event["tid"], paths[event["tid"]]
        if event.get("name") == "thread_name":
            names[tid] = event["args"]["name"].removesuffix(" (samples)")
        elif "stack" in event.get("args", ()):
            stacks[(names[tid], *event["args"]["stack"])] += event["args"]["period"]
        elif event["ph"] in "BE" and event.get("cat") != "syscall":
            assert event["ts"] >= times.get(tid, 0)
            if path:
                stacks[(names[tid], *path)] += (event["ts"] - times[tid]) * 1000
            if event["ph"] == "B":
                path.append(event["name"])
            else:
                assert path.pop() == event["name"]
            times[tid] = event["ts"]
    assert not any(paths.values())
    return +stacks


READERS = {
    reader.__name__: reader for reader in (folded, svg, pprof, speedscope, firefox, timeline)
}


def export(sonde, format, *arguments, status=0):
    """The file's bytes, and what it said."""
    ran = sonde.run("export", "--format", format, "-o", "exported", *arguments)
    assert ran.returncode == status, ran.stderr
    return (sonde.folder / "exported").read_bytes(), ran.stderr


def exported(sonde, format, *arguments):
    return READERS[format](export(sonde, format, *arguments)[0])
