/* Makes a plain, finished file of any recording: a pipe's, a folder's, or what damage has left. */
#pragma once

#include "datafile/reader.h"

/*
 * Takes all the reader's records, and the facts that sonde knows. The file remembers any damage,
 * so that its readers still tell of it. The path is taken as writer_open() takes it, and
 * *ret_path, which the caller frees, is where the file is in the end.
 */
struct error *transcribe(struct reader *reader, const char *path, char **ret_path) MUST_CHECK;
