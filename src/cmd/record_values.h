/* The values of record's options. Each is a `set`, and its first parameter names its place. */
#pragma once

#include "abi/perf_event.h"
#include "base/error.h"

struct error *record_set_events(void *settings, const char *text);
struct error *record_set_probe(void *settings, const char *text);
struct error *record_set_filter(void *settings, const char *text);
struct error *record_set_cgroups(void *settings, const char *text);
struct error *record_set_delay(void *settings, const char *text);
struct error *record_set_call_graph(void *sampling, const char *text);
struct error *record_set_branches(void *bits, const char *text);
struct error *record_set_clock(void *sampling, const char *text);
struct error *record_set_switching(void *switching, const char *text);
struct error *record_set_frequency(void *number, const char *text);
struct error *record_set_period(void *number, const char *text);
struct error *record_set_registers(void *mask, const char *text);
struct error *record_set_compression(void *level, const char *text);
struct error *record_set_size(void *bytes, const char *text);

/* The registers that the kernel can sample on this machine. */
uint64_t record_registers(void);
struct error *record_set_control(void *spec, const char *text);

/* Gives a --filter to the events from `first` on. */
struct error *events_filter(struct perf_events *events, size_t first, const char *text) MUST_CHECK;
