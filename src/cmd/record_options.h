/* The options that `record` and `trace record` share: all that follow -e. */
#pragma once

#include "cmd/observe.h"
#include "cmd/record.h"
#include "cmd/record_aux.h"
#include "cmd/record_values.h"
#include "events/branch_filter.h"

/* Rows for a table whose AT() names a place in a struct record_settings. */
/* clang-format off */
#define RECORD_OPTIONS                                                                             \
	{ 0, "probe", "SPEC",                                                                      \
	  "Each hit of a probe, made for this run: BINARY:FUNCTION [ARGUMENT...], or the kernel's.", \
	  0, record_set_probe, .ours = true },                                                     \
	{ 0, "filter", "FILTER",                                                                   \
	  "Only those hits of the tracepoints of the -e before it that pass, such as 'fd == 1'. "  \
	  "After intel_pt, the code to trace, such as 'filter main @ ./app'.",                     \
	  0, record_set_filter },                                                                  \
	{ 'F', "freq", "HZ", "Take this many samples a second (4000), or max.",                    \
	  AT(sampler.sampling.frequency), record_set_frequency },                                  \
	{ 'c', "count", "N", "Take a sample every N events.", AT(sampler.sampling.period), record_set_period }, \
	{ 0, "all-user", NULL, "Sample user space alone.", AT(sampler.sampling.only_user) },       \
	{ 0, "all-kernel", NULL, "Sample the kernel alone.", AT(sampler.sampling.only_kernel) },   \
                                                                                                   \
	{ .help = "Targets" },                                                                     \
	{ 'a', "all-cpus", NULL,                                                                   \
	  "Record the whole system. This is the default without a command or another target.",     \
	  AT(target.everyone) },                                                                   \
	{ 'C', "cpu", "CPUS", "Record what runs on these CPUs, such as 0,2-3.",                    \
	  AT(target.cpus), option_set_cpus },                                                      \
	{ 'p', "pid", "PIDS", "Record these running processes, and what they start.",              \
	  AT(target.pids), option_set_ids, .completion = COMPLETE_PID },                           \
	{ 't', "tid", "TIDS", "Record these running threads alone.",                               \
	  AT(target.tids), option_set_ids, .completion = COMPLETE_PID },                           \
	{ 'u', "uid", "USER", "Record a user's running processes, and what they start.",           \
	  AT(target), option_set_user, .completion = COMPLETE_USER },                              \
	{ 'G', "cgroup", "NAMES",                                                                  \
	  "Record only in a cgroup: one name for all the events before it, or one for each.",      \
	  0, record_set_cgroups },                                                                 \
	{ 'i', "no-inherit", NULL, "Leave out the threads and processes that the target starts.",  \
	  AT(no_inherit), .is_choice = true },                                                     \
	{ 0, "per-thread", NULL,                                                                   \
	  "As -i, and a hardware trace has a buffer for each thread instead of each CPU.",         \
	  AT(target.per_thread) },                                                                 \
                                                                                                   \
	{ .help = "Stacks" },                                                                      \
	{ 'g', "stacks", NULL, "Record whole stacks. It needs no frame pointers.",                 \
	  AT(whole_stacks), .ours = true },                                                        \
	{ 0, "call-graph", "MODE",                                                                 \
	  "Record stacks as perf does. fp[,FRAMES] follows frame pointers; dwarf[,BYTES] keeps a " \
	  "copy of each stack (8192), for the reader to unwind; lbr has the CPU keep the calls.",  \
	  AT(sampler.sampling), record_set_call_graph,                                             \
	  .completion = COMPLETE_CHOICES, .choices = "fp dwarf lbr" },                             \
                                                                                                   \
	{ .help = "In each sample" },                                                              \
	{ 'd', "data", NULL, "The address of the data, and mappings that hold no code.",           \
	  AT(sampler.sampling.addresses) },                                                        \
	{ 0, "phys-data", NULL, "The physical address of the data.",                               \
	  AT(sampler.sampling.physical_addresses) },                                               \
	{ 0, "data-page-size", NULL, "The size of the data's page.",                               \
	  AT(sampler.sampling.data_page_sizes) },                                                  \
	{ 0, "code-page-size", NULL, "The size of the code's page.",                               \
	  AT(sampler.sampling.code_page_sizes) },                                                  \
	{ 'W', "weight", NULL, "The cost that the CPU gives it, such as a load's latency.",        \
	  AT(sampler.sampling.weights) },                                                          \
	{ 'b', "branch-any", NULL, "The last branches that were taken, of any kind.",              \
	  AT(any_branch) },                                                                        \
	{ 'j', "branch-filter", "FILTERS", "The last branches of some kinds, such as any_call,u.", \
	  AT(sampler.sampling.branches), record_set_branches,                                      \
	  .completion = COMPLETE_CHOICES, .choices = BRANCH_FILTERS },                             \
	{ 'T', "timestamp", NULL, "The time. Every sample has it, even without this.",             \
	  AT(timestamps) },                                                                        \
	{ 0, "sample-cpu", NULL, "The CPU. With -a, -C and tracepoints, it is there anyway.",      \
	  AT(sampler.sampling.cpu) },                                                              \
	{ 'R', "raw-samples", NULL, "The event's raw data, and the CPU.", AT(sampler.sampling.raw) }, \
	{ 'I', "intr-regs", "REGISTERS", "All registers at the interrupt, or these; ? lists them.", \
	  AT(sampler.sampling.interrupt_registers), record_set_registers, .argument = ARGUMENT_ATTACHED }, \
	{ 0, "user-regs", "REGISTERS", "All registers of user space, or these.",                   \
	  AT(sampler.sampling.user_registers), record_set_registers, .argument = ARGUMENT_ATTACHED }, \
	{ 0, "all-cgroups", NULL, "The cgroup.", AT(sampler.sampling.cgroups) },                   \
	{ 'k', "clockid", "CLOCK", "Take times from this clock (monotonic).",                      \
	  AT(sampler.sampling), record_set_clock, .completion = COMPLETE_CHOICES,                  \
	  .choices = "monotonic monotonic_raw realtime boottime tai" },                            \
                                                                                                   \
	{ .help = "Other records" },                                                               \
	{ 's', "stat", NULL, "Record each new thread's counts when it ends.",                      \
	  AT(sampler.sampling.thread_counts) },                                                    \
	{ 0, "switch-events", NULL, "Record context switches.", AT(sampler.sampling.switches) },   \
	{ 0, "namespaces", NULL, "Record each thread's namespaces.", AT(sampler.sampling.namespaces) }, \
	{ 0, "no-bpf-event", NULL, "Leave out the loading of BPF programs, and their names.",      \
	  AT(sampler.sampling.no_bpf) },                                                           \
                                                                                                   \
	{ .help = "Starting and stopping" },                                                       \
	{ 'D', "delay", "MS",                                                                      \
	  "Start this long after the command does, or sample only in ranges such as 10-20,30-40. " \
	  "-1 waits for --control.",                                                               \
	  0, record_set_delay },                                                                   \
	{ 0, "control", "CHANNEL",                                                                 \
	  "Obey enable, disable, snapshot, stop and ping, from fd:IN[,ACK] or fifo:IN[,ACK].",     \
	  AT(control), record_set_control },                                                       \
	{ 0, "max-size", "SIZE", "Stop when this much has been written, such as 100M.",            \
	  AT(max_size), record_set_size },                                                         \
	{ 0, "dry-run", NULL, "Check the options, and record nothing.", AT(dry_run) },             \
                                                                                                   \
	{ .help = "Output" },                                                                      \
	{ 'o', "output", "FILE", "Write to this file (perf.data), or with - to standard output.",  \
	  AT(output_path), option_set_text, .completion = COMPLETE_FILE },                         \
	{ 'z', "compression-level", "LEVEL", "Compress with zstd, at a level from 1 (the default) to 22.", \
	  AT(compression), record_set_compression, .argument = ARGUMENT_ATTACHED },                \
	{ 0, "switch-output", "WHEN",                                                              \
	  "Start a new file on SIGUSR2 (signal, the default), at a size such as 100M, or after a " \
	  "time such as 30s. Each is named FILE.TIMESTAMP.",                                       \
	  AT(switching), record_set_switching, .argument = ARGUMENT_ATTACHED },                    \
	{ 0, "overwrite", NULL,                                                                    \
	  "Keep only the latest samples, as many as the rings hold, and write them when a file ends.", \
	  AT(sampler.sampling.overwrite) },                                                        \
	{ 'S', "snapshot", "[e][SIZE]",                                                            \
	  "Keep only the latest of a hardware trace, and write it on SIGUSR2; with e, at the end too.", \
	  0, record_set_snapshot, .argument = ARGUMENT_ATTACHED },                                 \
	{ 'm', "mmap-pages", "SIZE[,SIZE]",                                                        \
	  "The size of each CPU's ring. Give pages, or end with B, K, M or G; it is rounded up to a " \
	  "power of two. The second is for each buffer of a hardware trace.",                      \
	  0, record_set_buffers },                                                                 \
	{ 0, "pack", NULL, "Store the names and lines too, so that the file needs no binaries.",   \
	  AT(packs), .ours = true },                                                               \
	{ 0, "source", NULL, "As --pack, and store the text of those lines too.",                  \
	  AT(packs_source), .ours = true },                                                        \
	{ 'N', "no-buildid-cache", NULL, "Do not copy the sampled binaries to the build-id cache.", \
	  AT(no_cache) },                                                                          \
	{ 'q', "quiet", NULL, "Print nothing but errors.", AT(quiet) },                            \
	{ 'v', "verbose", NULL, "Say what is sampled and how, and when that starts and stops.",    \
	  AT(verbose) },                                                                           \
                                                                                                   \
	{ 'B', "no-buildid" }, { 'n', "no-samples" }, { 'P', "period" },                           \
	{ 'r', "realtime", "PRIORITY" }, { 0, "affinity", "MODE" }, { 0, "aio" },                  \
	{ 0, "aux-sample" }, { 0, "buildid-all" }, { 0, "buildid-mmap" }, { 0, "debuginfod" },     \
	{ 0, "exclude-perf" }, { 0, "group" }, { 0, "kcore" }, { 0, "kernel-callchains" },         \
	{ 0, "user-callchains" }, { 0, "mmap-flush", "N" }, { 0, "no-buffering" },                 \
	{ 0, "num-thread-synthesize", "N" }, { 0, "off-cpu-thresh", "MS" },                        \
	{ 0, "proc-map-timeout", "MS" }, { 0, "running-time" }, { 0, "sample-identifier" },        \
	{ 0, "sample-mem-info" }, { 0, "setup-filter", "ACTION" }, { 0, "strict-freq" },           \
	{ 0, "switch-max-files", "N" }, { 0, "switch-output-event", "EVENT" },                     \
	{ 0, "synth", "WHAT" }, { 0, "tail-synthesize" }, { 0, "threads" },                        \
	{ 0, "timestamp-boundary" }, { 0, "timestamp-filename" }, { 0, "transaction" },            \
	{ 0, "data-mmap" }, { 0, "vmlinux", "FILE" },                                              \
	{ 0, "clang-opt", "OPTIONS" }, { 0, "clang-path", "FILE" }
/* clang-format on */
