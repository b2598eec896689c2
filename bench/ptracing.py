"""Times the ptrace back end beside strace."""

from statistics import median

from measure import Setting, measure, print_row

PARTS = ["ptrace"]
DD = "dd if=/dev/zero of=/dev/null bs=1 count="
TAR = "tar cf /dev/zero -C /usr/include linux"
# A name, the calls that are selected, and the command.
WORKS = (
    ("dd", None, DD + "10000"),
    ("tar", None, TAR),
    ("dd -e", "write", DD + "10000"),
    ("tar -e", "openat", TAR),
)
GOAL = 1
MOST_ROUNDS = 5


def run(setting: Setting, chosen: list[str]) -> None:
    if "ptrace" not in chosen:
        return
    output = ["-o", str(setting.scratch / "trace")]
    print()
    print_row("ptrace", "untraced", "sonde", "strace", "x faster")
    for name, calls, command in WORKS:
        selection = ["-e", calls] if calls else []
        ways: list[list[str]] = [
            [],
            [str(setting.build / "sonde"), "trace", "--backend", "ptrace", *output, *selection],
            ["strace", "-f", *(["--seccomp-bpf"] if calls else []), *output, *selection],
        ]
        rounds = [
            [measure(way + command.split()).seconds for way in ways]
            for _ in range(min(setting.rounds, MOST_ROUNDS))
        ]
        lead = median(strace / sonde for _, sonde, strace in rounds)
        print_row(name, *(f"{median(each):.3f}" for each in zip(*rounds)), f"{lead:.1f} ({GOAL})")
        if lead < GOAL:
            setting.misses.append(f"ptrace, {name}: {lead:.2f} times as fast as strace")
