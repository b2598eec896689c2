/* For this folder alone: where a sink's file is, and what becomes of the one that was there. */
#pragma once

#include "datafile/sink.h"

/* Sets the sink's fd from its name. A file in the way is kept as NAME.old. */
struct error *sink_path_open(struct sink *sink) MUST_CHECK;
/* For a finished file. If it has been moved, the name follows it; if removed, it is made again. */
struct error *sink_path_follow(struct sink *sink) MUST_CHECK;
/* Removes the file, and puts back the one that it displaced. False for a pipe. */
bool sink_path_withdraw(struct sink *sink);
