/* --off-cpu: notes of waits, from BPF or else from /proc, join a recorder's records. */
#pragma once

#include "capture/sampling/wait_hooks.h"
#include "capture/sampling/wait_peeks.h"
#include "cmd/record.h"
#include "cmd/record_lives.h"

/* All zeroes may be cleaned up. It must not move. */
struct wait_feed {
	const struct record_settings *settings;
	struct wait_notes notes;
	struct wait_hooks *hooks;    /* or NULL, and then... */
	struct error *obstacle;	     /* ...this says why... */
	struct wait_peeks peeks;     /* ...and these take the notes */
	struct lives lives;	     /* the recorder completes it */
	struct sampler_options next; /* whose callback gets the other counters */
};

/* Turns on what --off-cpu and --latency need, or says why the settings cannot have them. */
struct error *waits_settle(struct record_settings *settings) MUST_CHECK;

/* Before the sampler is opened, with these settings. */
void wait_feed_open(struct wait_feed *feed, struct record_settings *settings);
void wait_feed_cleanup(struct wait_feed *feed);

/* Once the sampler has begun: finds the threads that were there already. */
void wait_feed_begin(struct wait_feed *feed, const struct sampler *sampler, uint64_t since);

/* Each record is shown twice: as it arrives, and in its turn. Samples gather in lives.spans. */
void wait_feed_hear(struct wait_feed *feed, const struct perf_record *record);
void wait_feed_take(struct wait_feed *feed, const struct perf_record *record);
/* To be called when arrivals pause, and when wait_feed_fd() is readable. */
void wait_feed_serve(struct wait_feed *feed);
int wait_feed_fd(const struct wait_feed *feed);

/* Accounts for every thread up to then. */
void wait_feed_settle(struct wait_feed *feed, uint64_t time);
