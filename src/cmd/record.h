/* `sonde record`: what its options come to, and the run that they describe. */
#pragma once

#include "capture/sampling/sampler.h"
#include "cli/command.h"
#include "cmd/backend.h"
#include "cmd/record_control.h"
#include "cmd/run_probes.h"

/* For a caller that has more to say, and says it first. */
struct record_ending {
	bool is_whole; /* the file was finished */
	char *path;
	int fd; /* of that very file, whatever comes to its path; or -1 */
	uint64_t elapsed;
	struct buffer notes; /* what record would have printed as it ended */
};

struct record_settings {
	struct target target;
	struct perf_events events;
	size_t latest_events; /* the index of the first that the last -e gave */
	struct run_probes probes;
	char *address_filters; /* of a hardware trace, as they were typed; or NULL */
	bool snapshot_at_end;
	struct sampler_options sampler;
	const char *verb; /* the word before... */
	char **arguments; /* ...all of these, for the recording to keep */
	char **command;	  /* NULL if there is none */
	bool records_command;
	enum choice no_inherit;
	bool whole_stacks, any_branch, timestamps;
	bool off_cpu, latency;
	bool readies_runtimes;	  /* Node.js and the JVM are made to name their code */
	bool cgroup_leads;	  /* -G came before any event, and so is for all */
	bool lacks_pmu;		  /* so the default event is cpu-clock */
	VECTOR(uint64_t) toggles; /* times from the start: on, off, on... */
	struct control_spec control;

	const char *output_path;
	uint64_t compression;
	uint64_t max_size; /* or 0 */
	struct switching {
		bool by_signal;
		uint64_t size, time; /* or 0 */
	} switching;
	bool counts;	   /* the totals of stat are stored too */
	bool packs;	   /* and the names of the addresses, as by `sonde pack` */
	bool packs_source; /* and the text of their lines; it implies `packs` */
	bool no_cache, quiet, verbose, dry_run;
	struct record_ending *ending; /* or NULL */

	/* For `trace record`. */
	bool traces;
	enum backend backend;
	struct tracer_options tracer;
	enum fault faults;
	bool only_tracks; /* the one event is there for threads and mappings */
};

static inline bool switching_is_on(const struct switching *switching)
{
	return switching->by_signal || switching->size || switching->time;
}

/* The defaults. Both are borrowed. */
struct record_settings record_settings_of(const char *verb, char **arguments);
/* Works out what the options mean together, or why they cannot be. */
struct error *record_settle(struct record_settings *settings) MUST_CHECK;
void record_settings_cleanup(struct record_settings *settings);

struct error *record_live(struct record_settings *settings, int *status) MUST_CHECK;
