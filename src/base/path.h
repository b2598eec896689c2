/*
 * Paths, followed a name at a time, so that nobody else can steer them. See docs/security.md.
 *
 * A link is refused if it is a stranger's and the path has been through a folder that anyone can
 * write to, whatever fs.protected_symlinks says. Root writes through no stranger's link anywhere.
 * A stranger is anyone but us, root, and whoever ran sudo.
 *
 * An error gives only the reason, for the caller to say what it was doing.
 */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "base/error.h"

enum path_use {
	PATH_READS = 0,
	PATH_WRITES = 1,
	PATH_STOPS_AT_LINK = 2, /* in the last name */
	PATH_MAKES_FOLDERS = 4, /* private ones, for all but the last name */
};

/* Where a path ends. It stays there whatever becomes of the path. */
struct path_end {
	int folder;
	char name[NAME_MAX + 1];
	struct stat file; /* st_mode is 0 if there is none */
	bool is_wary;	  /* of what a stranger has put there */
	bool is_fd;	  /* the name is one of /proc's links, and `file` is what that stands for */
};

static inline void path_end_cleanup(struct path_end *end)
{
	fd_cleanup(&end->folder);
}

/* `folder` is as for openat(2). *ret needs its cleanup even after a failure. */
struct error *path_follow(int folder, const char *path, enum path_use use,
			  struct path_end *ret) MUST_CHECK;

/* As openat(2), but it fails if the name has become a link. */
struct error *path_end_open(const struct path_end *end, int flags, mode_t mode,
			    int *ret) MUST_CHECK;

/*
 * Opens with `flags` to write, and refuses what a stranger has put there. A file that is private
 * is made so if it was there already, and one that is new belongs to whoever ran sudo.
 */
struct error *path_open_output(const char *path, int flags, bool is_private, int *ret) MUST_CHECK;

/* A private file that appears at its path whole, or not at all. */
struct draft {
	int fd;
	struct path_end end;
	char *name; /* beside the end, until it is committed */
};

#define DRAFT_NONE         \
	{                  \
		-1,        \
		{          \
			-1 \
		}          \
	}

struct error *draft_open(struct draft *draft, const char *path, enum path_use use) MUST_CHECK;
/* Sets errno if it fails. */
bool draft_commit(struct draft *draft) MUST_CHECK;
void draft_cleanup(struct draft *draft);
