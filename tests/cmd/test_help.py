"""What comes from the option tables: parsing, help, man pages and completions."""

import re

import pytest
from harness import needs


def spellings(text):
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", text))


@pytest.fixture
def offered(sonde):
    columns = re.findall(
        r"^(?:  | {6})(-[\w-]+(?:, -[\w-]+)*)", sonde.run("trace", "-h").stdout, re.MULTILINE
    )
    found = spellings(" ".join(columns))
    assert {"-e", "--expr", "--no-comm", "--string-limit"} <= found
    return found


def test_version(sonde):
    assert re.fullmatch(r"sonde version \d+\.\d+\.\d+\n", sonde.run("--version").stdout)


@pytest.mark.parametrize("words, status", [(["help"], 0), (["--help"], 0), ([], 129)])
def test_list_of_commands(sonde, words, status):
    ran = sonde.run(*words)
    assert ran.returncode == status and "\n  trace          show system calls" in ran.stdout
    rows = re.findall(r"(?m)^  \S.*", ran.stdout)
    assert all(re.fullmatch(r"  [\w-]+  +\w.*", row) and len(row) <= 80 for row in rows)


def test_help_for_a_command(sonde):
    (text,) = {sonde.run(*way.split()).stdout for way in ("help trace", "trace -h", "trace --help")}
    assert text.startswith("usage: sonde trace ")
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    "words, message",
    [
        (["trcae"], "there is no command 'trcae'\n  did you mean 'trace'?"),
        (["help", "traec"], "did you mean 'trace'?"),
        (["--verison"], "did you mean '--version'?"),
        (["archive"], "'sonde pack' stores"),
        (["script", "report", "flamegraph"], "perf's scripts are not in sonde"),
        (["kmem"], "perf's 'kmem' command is not in sonde yet"),
        (["trace", "--failur3"], "did you mean --failure?"),
        (["trace", "-failure"], "-failure has only one dash"),
        (["trace", "–p", "1"], "typographic dash"),
        (["trace", "--su"], "--su is ambiguous"),
        (["trace", "--map-dump", "x"], "perf's --map-dump is not in sonde yet"),
        (["trace", "-e"], "-e needs a value"),
        (["trace", "-e", "opnat"], "there is no syscall 'opnat'\n  did you mean 'openat'?"),
        (["trace", "-e", "%fiel"], "did you mean '%file'?"),
        (["trace", "-e", "zz*"], "no syscall matches 'zz*'"),
        (["trace", "-e", "\033[2J"], "'\\033[2J'"),
        (["trace", "-p", "nginx"], "-p: 'nginx' is not a whole number"),
        (["trace", "-p", ""], "-p: the list is empty"),
        (["trace", "-C", "99999"], "this machine's last CPU is"),
        (["trace", "-u", "no such user"], "there is no user 'no such user'"),
        (["trace", "--duration", "1,5"], "'1,5' is not a time such as 0.5"),
        (["trace", "--max-events", "0"], "'0' is not between 1 and"),
        (["trace", "--string-limit", "65537"], "is not between 0 and 65536"),
        (["trace", "-m", "1T"], "'1T' is not a size"),
        (["trace", "-m", "1G"], "is not between one page and 256M"),
        (["trace", "-a", "-p", "1"], "cannot go with -p or -t"),
    ],
)
def test_mistake_is_explained(sonde, words, message):
    ran = sonde.run(*words)
    assert (ran.returncode, ran.stdout) == (129, "")
    assert ran.stderr.startswith("sonde: ") and message in ran.stderr


def test_options_end_at_the_command(sonde):
    trace = sonde.trace("-Teopenat", "--no-com", "--string=0", "echo", "-s", "--json")
    assert trace.stdout == "-s --json\n"
    assert {(call.comm, call.text[:7]) for call in trace.calls} == {(None, "openat(")}


@pytest.mark.parametrize(
    "page", ["sonde.1", "sonde-help.1", "sonde-trace.1", "sonde-trace-record.1"]
)
def test_man_page_is_sound(sonde, page):
    needs("mandoc")
    printed, _ = sonde.spawn("mandoc", "-Tlint", "-Wwarning", sonde.build / page).communicate()
    assert [line for line in printed.splitlines() if "date" not in line] == []


def test_man_page_has_every_option(sonde, offered):
    assert offered <= spellings((sonde.build / "sonde-trace.1").read_text().replace("\\-", "-"))


def bash_completions(sonde, *words):
    script = """source <("$0" help --format bash)
        COMP_WORDS=(sonde "$@") COMP_CWORD=$#; _sonde; echo "${COMPREPLY[@]}" """
    return sonde.spawn("bash", "-c", script, sonde.program, *words).communicate()[0].split()


def test_bash_completes_every_option(sonde, offered):
    assert set(bash_completions(sonde, "trace", "-")) == offered | {"--help"}


@pytest.mark.parametrize(
    "words, completion",
    [
        (["tr"], "trace"),
        (["help", "tr"], "trace"),
        (["help", "--format", "z"], "zsh"),
        (["trace", "-u", "roo"], "root"),
        (["trace", "--output", "=", "so"], "some-file"),
        (["trace", "-e", "read", "--", "basen"], "basename"),
        (["trace", "cat", "so"], "some-file"),
    ],
)
def test_bash_completes_values(sonde, words, completion):
    (sonde.folder / "some-file").touch()
    assert completion in bash_completions(sonde, *words)


@pytest.mark.parametrize(
    "typed, completed",
    [
        ("tr", "trace"),
        ("trace --with", "trace --with-summary"),
        ("trace -o so", "trace -o some-file"),
        ("trace record --dry", "trace record --dry-run"),
        ("sched time", "sched timehist"),
        ("sched latency --pi", "sched latency --pids"),
    ],
)
def test_zsh_completes(sonde, typed, completed):
    needs("zsh")
    (sonde.folder / "some-file").touch()
    script = """zmodload zsh/zpty; zpty shell TERM=xterm zsh -f
        zpty -w shell "fpath+=($0); autoload compinit; compinit -u -D; sonde() { echo GOT: \\$@: }"
        zpty -w shell "sonde $1"$'\\t'
        zpty -r shell line '*GOT: [a-z]*:*'; print -r -- ${line##*GOT: }"""
    printed, _ = sonde.spawn("zsh", "-fc", script, sonde.build, typed).communicate()
    assert printed.startswith(completed + ":")


PERF_TRACE_OPTIONS = """
-a --all-cpus -p --pid -t --tid -u --uid -C --cpu -G --cgroup --filter-pids --no-inherit -i
--input -f --force -e --expr --event --filter --syscalls --no-syscalls -F --pf --duration
--failure -D --delay --max-events --switch-on --switch-off --show-on-off-events --call-graph
--kernel-syscall-graph --max-stack --min-stack -s --summary -S --with-summary --errno-summary
--summary-mode --max-summary --bpf-summary --sched --tool_stats -o --output -T --time --comm
--no-comm --show-cpu -v --verbose -m --mmap-pages --sort-events --libtraceevent_print
--force-btf --print-sample --proc-map-timeout
"""
OWN_TRACE_OPTIONS = "--backend --histogram --json --path --probe --string-limit"


def test_trace_has_the_options_of_perf_and_its_own(offered):
    assert offered == {*PERF_TRACE_OPTIONS.split(), *OWN_TRACE_OPTIONS.split()}


def test_subcommand_has_its_own_help_page_and_completions(sonde):
    (text,) = {sonde.run(*way.split()).stdout for way in ("help trace record", "trace record -h")}
    assert text.startswith("usage: sonde trace record ") and "--switch-output" in text
    assert "\\-\\-backend" in (sonde.build / "sonde-trace-record.1").read_text()
    assert "record" in bash_completions(sonde, "trace", "rec")
    assert bash_completions(sonde, "trace", "record", "--switch-o") == ["--switch-output"]


def test_command_may_have_several_subcommands(sonde):
    words = ["record", "latency", "timehist"]
    assert bash_completions(sonde, "sched", "") == words
    assert bash_completions(sonde, "sched", "timehist", "--wake") == ["--wakeups"]
    for word in words:
        assert f"\nsonde sched {word}: " in sonde.run("sched", "-h").stdout
        assert sonde.run("help", "sched", word).stdout == sonde.run("sched", word, "-h").stdout
        assert f"sonde-sched\\-{word} (1)" in sonde.run("help", "--format", "man", "sched").stdout
