#include "host/readers.h"

#include <fcntl.h>
#include <glob.h>
#include <linux/major.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "host/system.h"

#define PTY_MASTER makedev(TTYAUX_MAJOR, 2)

/* One end of a pipe or a pseudo-terminal, in some process. */
struct end {
	uint32_t pid;
	int fd;
	bool is_terminal;
	bool reads;	  /* what is written to the other end */
	uint64_t channel; /* the pipe's inode, or the terminal's number */
};

typedef VECTOR(struct end) end_list;

static bool end_describe(const struct stat *file, struct end *end)
{
	end->is_terminal = S_ISCHR(file->st_mode);
	end->channel = end->is_terminal ? minor(file->st_rdev) : file->st_ino;
	return S_ISFIFO(file->st_mode) ||
	       (end->is_terminal &&
		(major(file->st_rdev) == UNIX98_PTY_SLAVE_MAJOR || file->st_rdev == PTY_MASTER));
}

static void end_add(end_list *ends, const char *path)
{
	struct end end = { .pid = strtoul(path + strlen("/proc/"), NULL, 10),
			   .fd = (int)strtol(basename(path), NULL, 10) };
	char link[16] = "";
	struct stat file;

	/* The link is read first because stat() can hang on a dead network filesystem. */
	if (readlink(path, link, sizeof link - 1) < 0 ||
	    (strncmp(link, "pipe:", 5) != 0 && strncmp(link, "/dev/pt", 7) != 0) ||
	    stat(path, &file) || !end_describe(&file, &end))
		return;

	AUTO_FREE char *info = system_read("/proc/%u/fdinfo/%d", end.pid, end.fd);
	if (!info)
		return;
	if (end.is_terminal)
		end.reads = file.st_rdev == PTY_MASTER;
	else
		end.reads = (strtol(system_field(info, "flags"), NULL, 8) & O_ACCMODE) == O_RDONLY;
	if (end.is_terminal && end.reads)
		end.channel = strtoul(system_field(info, "tty-index"), NULL, 10);
	*VECTOR_ADD(ends) = end;
}

static void readers_follow(const end_list *ends, const struct end *written, id_list *pids)
{
	VECTOR_EACH(end, ends) {
		if (!end->reads || end->is_terminal != written->is_terminal ||
		    end->channel != written->channel || id_list_has(pids, end->pid))
			continue;
		*VECTOR_ADD(pids) = end->pid;
		/* A multiplexer writes to its clients' terminals, through whatever fd. */
		VECTOR_EACH(onward, ends)
			if (onward->pid == end->pid && !onward->reads &&
			    (onward->fd == STDOUT_FILENO || onward->is_terminal))
				readers_follow(ends, onward, pids);
	}
}

void readers_find(int fd, id_list *pids)
{
	struct end output = { 0 };
	end_list ends = { 0 };
	struct stat file;
	glob_t paths;

	if (fstat(fd, &file) || !end_describe(&file, &output) ||
	    glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &paths))
		return;
	for (size_t i = 0; i < paths.gl_pathc; i++)
		end_add(&ends, paths.gl_pathv[i]);
	readers_follow(&ends, &output, pids);
	globfree(&paths);
	free(ends.items);
}
