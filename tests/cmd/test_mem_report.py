"""`sonde mem report`: the corpus against perf, and the page faults of a program that knows them."""

import json
import re
import struct

import pytest
from binaries import compile_to
from reports import counts_by_key, perf, perf_report, record, report, rows

SOURCE = """
char pages[8][4096] __attribute__((aligned(4096)));
__attribute__((noinline)) void touch(int i) { ((volatile char *)pages[i])[72] = 1; }
int main(void) { for (int i = 1; i < 8; i++) touch(i); }
"""


def mem_report(sonde, *arguments):
    ran = sonde.run("mem", "report", *arguments)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def test_known_result(sonde, corpus):
    text = mem_report(sonde, "-fi", corpus / "pebs-load-latency.data", "-s", "mem", "-qx|")
    assert counts_by_key(text) == {"LFB/MAB hit": 5, "L3 hit": 4, "L1 hit": 4, "L2 hit": 1}


@pytest.mark.parametrize("words", ["", "-s +symbol_iaddr", "-s weight,ins_lat"])
def test_table_is_perfs(sonde, corpus, words):
    def cells(text):
        """perf may name a level twice and add empty columns. Nor does it name the program's
        memory where the kernel reads it, as it does in one sample."""
        text = re.sub(r"(5cda08 +)islandserver", r"\1[unknown]", text)
        text = re.sub(r"(\S+) or \1 hit", r"\1 hit", text)
        text = re.sub(
            r"# Sort order.*|# \.\..*|IPC +\[IPC Coverage\]|- +- *$", "", text, flags=re.M
        )
        return sorted(line.split() for line in text.splitlines())

    words = ["-fi", corpus / "pebs-load-latency.data", *words.split()]
    assert cells(mem_report(sonde, *words)) == cells(perf_report(sonde, "--mem-mode", "-n", *words))


def with_older_attrs(source, copy):
    """perf 6.1 refuses an attr that is longer than its own."""
    data = bytearray(source.read_bytes())
    size, start, total = struct.unpack_from("3Q", data, 16)
    attrs = [data[at : at + size] for at in range(start, start + total, size)]
    older = b"".join(a[:4] + struct.pack("I", 128) + a[8:128] + a[-16:] for a in attrs)
    data[start : start + len(older)] = older
    struct.pack_into("3Q", data, 16, 144, start, len(older))
    copy.write_bytes(data)


@pytest.mark.parametrize("keys", ["local_weight,snoop,locked,tlb", "symbol_daddr,dso_daddr"])
def test_amds_samples_are_summed_as_by_perf(sonde, corpus, keys):
    with_older_attrs(corpus / "ibs-c2c-ring.data", sonde.folder / "perf.data")
    words = ["--mem-mode", "-qnt|", "-s", keys, "-w", "0,0,60,60"]
    ours, theirs = report(sonde, *words).stdout, perf_report(sonde, *words)
    assert counts_by_key(ours) == counts_by_key(re.sub(r"\|- +- *\n", "\n", theirs)) != {}


def test_dump_is_perfs(sonde, corpus):
    words = ["-fi", corpus / "pebs-load-latency.data", "-D", "-x,", "-p"]
    assert mem_report(sonde, *words) == perf(sonde, "mem", *words, "report")


def test_stores_have_fewer_columns(sonde, corpus):
    text = mem_report(sonde, "-fi", corpus / "pebs-load-latency.data", "-t", "store")
    assert "# Sort order   : mem,sym,dso,symbol_daddr,dso_daddr,tlb,locked\n" in text
    assert sonde.run("mem", "report", "-t", "fetch").returncode == 129


def test_faults_are_named_by_their_variable(sonde):
    program = compile_to(sonde.folder / "app", SOURCE)
    record(sonde, "-d", "--data-page-size", program, events="page-faults:u", rate=("-c", 1))
    text = mem_report(sonde, "-S", "touch", "-s", "symbol_daddr,dcacheline,dso_daddr", "-qx|")
    assert counts_by_key(text) == {
        f"[.] pages+{page + 72:#x}|[.] pages+{page + 64:#x}|app": 1
        for page in range(4096, 8 * 4096, 4096)
    }
    lines = mem_report(sonde, "-S", "touch", "--json", "--data-page-size").splitlines()
    head, _, first, *_ = map(json.loads, lines)
    assert head["mode"] == "mem" and first["symbol_daddr"]["symbol"] == "pages"
    assert first["blocked"] == "N/A" and "data_page_size" in first
    [row] = rows(sonde, "-S", "touch", "-s", "dso_daddr")
    assert row["dso_daddr"] == "app" and row["events"][0]["samples"] == 7
