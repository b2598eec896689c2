#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

#define LINKS_MOST 40 /* as in the kernel */

struct walk {
	enum path_use use;
	struct path_end *end;
	char *text;
	const char *rest; /* of the text */
	int links;
	bool is_abroad; /* in the files of some process, whose links may mean another root */
};

static void walk_cleanup(struct walk *walk)
{
	free(walk->text);
}

static struct error *reason(int cause)
{
	struct error *error = error_new("%s", strerror(cause));

	error->cause = cause;
	return error;
}

/* Whoever ran sudo; or else root. */
static unsigned patron(const char *variable)
{
	const char *id = geteuid() ? NULL : getenv(variable);

	return id ? strtoul(id, NULL, 10) : 0;
}

/* In a user namespace, the true root has some other number. */
static bool user_is_stranger(uid_t user)
{
	struct stat root;

	return user && user != geteuid() && user != patron("SUDO_UID") &&
	       (stat("/", &root) || user != root.st_uid);
}

static struct error *stranger_refuse(const struct path_end *end, const struct stat *file)
{
	if (!end->is_wary || !user_is_stranger(file->st_uid))
		return NULL;
	if (S_ISLNK(file->st_mode))
		return error_hint(
			error_new("%s is a link that belongs to user %u", end->name, file->st_uid),
			"if you trust it, give the path that it leads to");
	return error_hint(error_new("it belongs to user %u", file->st_uid),
			  "remove it, or write to another file");
}

/* O_DIRECTORY also sets off an automount. */
static struct error *folder_enter(struct path_end *end, int from, const char *name, int flags)
{
	int folder = openat(from, name, flags | O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat status;

	if (folder < 0)
		return reason(errno);
	fd_cleanup(&end->folder);
	end->folder = folder;
	end->is_wary |= fstat(folder, &status) || status.st_mode & S_IWOTH;
	return NULL;
}

static bool folder_is_in_proc(int folder)
{
	struct statfs system;

	return !fstatfs(folder, &system) && system.f_type == PROC_SUPER_MAGIC;
}

/* Puts the link's text before the rest. Its owner and its text are read through one fd. */
static struct error *link_expand(struct walk *walk)
{
	struct path_end *end = walk->end;
	AUTO_CLOSE int link = openat(end->folder, end->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	char target[PATH_MAX] = "";
	struct stat status;

	if (link < 0 || fstat(link, &status) || readlinkat(link, "", target, sizeof target - 1) < 0)
		return reason(errno);
	if (++walk->links > LINKS_MOST)
		return reason(ELOOP);
	TRY(stranger_refuse(end, &status));
	if (walk->is_abroad && walk->use & PATH_WRITES)
		return error_new("%s is a link among the files of another process", end->name);

	AUTO_FREE char *before = walk->text;
	walk->rest = walk->text = string_format("%s%s", target, walk->rest);
	return *target == '/' ? folder_enter(end, AT_FDCWD, "/", 0) : NULL;
}

/* A path that ends with a slash ends at ".". */
static struct error *name_take(struct walk *walk)
{
	const char *name = walk->rest + strspn(walk->rest, "/");
	size_t length = strcspn(name, "/");

	if (length > NAME_MAX)
		return reason(ENAMETOOLONG);
	*(char *)mempcpy(walk->end->name, length ? name : ".", length ?: 1) = '\0';
	walk->rest = name + length;
	return NULL;
}

static struct error *name_pass(struct walk *walk, bool *ret_has_ended)
{
	struct path_end *end = walk->end;
	bool is_last = !*walk->rest;

	if (!is_last && walk->use & PATH_MAKES_FOLDERS)
		mkdirat(end->folder, end->name, 0700); /* a failure shows just below */
	if (fstatat(end->folder, end->name, &end->file, AT_SYMLINK_NOFOLLOW)) {
		end->file.st_mode = 0;
		*ret_has_ended = true;
		return is_last && errno == ENOENT ? NULL : reason(errno);
	}

	bool follows = S_ISLNK(end->file.st_mode) && !(is_last && walk->use & PATH_STOPS_AT_LINK);
	if (follows && !folder_is_in_proc(end->folder))
		return link_expand(walk);

	/* Only the kernel knows where a link in /proc leads. */
	if (!is_last) {
		walk->is_abroad |=
			follows && (!strcmp(end->name, "root") || !strcmp(end->name, "cwd"));
		return folder_enter(end, end->folder, end->name, follows ? 0 : O_NOFOLLOW);
	}
	*ret_has_ended = true;
	end->is_fd = follows;
	return follows && fstatat(end->folder, end->name, &end->file, 0) ? reason(errno) : NULL;
}

struct error *path_follow(int folder, const char *path, enum path_use use, struct path_end *ret)
{
	AUTO(walk) struct walk walk = { use, ret, string_format("%s", path) };

	*ret = (struct path_end){ -1, .is_wary = use & PATH_WRITES && !geteuid() };
	if (!*path || strlen(path) >= PATH_MAX)
		return reason(*path ? ENAMETOOLONG : ENOENT);
	walk.rest = walk.text;
	TRY(folder_enter(ret, folder, *path == '/' ? "/" : ".", 0));
	for (bool has_ended = false; !has_ended;) {
		TRY(name_take(&walk));
		TRY(name_pass(&walk, &has_ended));
	}
	return NULL;
}

struct error *path_end_open(const struct path_end *end, int flags, mode_t mode, int *ret)
{
	*ret = openat(end->folder, end->name,
		      flags | O_NOCTTY | O_CLOEXEC | (end->is_fd ? 0 : O_NOFOLLOW), mode);
	return *ret < 0 ? reason(errno) : NULL;
}

/* A hard link has no owner of its own to say who made it. */
static struct error *output_judge(const struct path_end *end, const struct stat *file)
{
	struct stat folder;

	if (S_ISCHR(file->st_mode) || S_ISDIR(file->st_mode))
		return NULL;
	TRY(stranger_refuse(end, file));
	if (end->is_wary && file->st_nlink > 1 &&
	    (fstat(end->folder, &folder) || folder.st_mode & S_IWOTH ||
	     user_is_stranger(folder.st_uid)))
		return error_hint(error_new("it is a hard link, which another user may have made"),
				  "remove it, or write to another file");
	return NULL;
}

/* It is judged before, since a FIFO would block, and after, since it may have been exchanged. */
static struct error *output_reopen(const struct path_end *end, int flags, bool is_private, int *ret)
{
	struct stat file;

	TRY(output_judge(end, &end->file));
	TRY(path_end_open(end, flags & ~O_TRUNC, 0, ret));
	if (fstat(*ret, &file))
		return reason(errno);
	TRY(output_judge(end, &file));
	if (!S_ISREG(file.st_mode))
		return NULL;
	if (is_private)
		fchmod(*ret, file.st_mode & 0700); /* some filesystems have no modes */
	return flags & O_TRUNC && ftruncate(*ret, 0) ? reason(errno) : NULL;
}

static struct error *output_try(const char *path, int flags, bool is_private, int *ret)
{
	AUTO(path_end) struct path_end end = { -1 };

	TRY(path_follow(AT_FDCWD, path, PATH_WRITES, &end));
	if (end.is_fd) /* such as /dev/stdout, which is the shell's affair */
		return path_end_open(&end, flags, 0, ret);
	if (end.file.st_mode)
		return output_reopen(&end, flags, is_private, ret);
	TRY(path_end_open(&end, flags | O_CREAT | O_EXCL, is_private ? 0600 : 0666, ret));
	if (is_private && patron("SUDO_UID") &&
	    fchown(*ret, patron("SUDO_UID"), patron("SUDO_GID")))
		errno = 0; /* it stays root's */
	return NULL;
}

struct error *path_open_output(const char *path, int flags, bool is_private, int *ret)
{
	*ret = -1;

	struct error *error = output_try(path, flags, is_private, ret);
	if (error && error->cause == EEXIST) { /* another run that appends has just made it */
		error_free(error);
		error = output_try(path, flags, is_private, ret);
	}
	if (error)
		fd_cleanup(ret);
	return error;
}

struct error *draft_open(struct draft *draft, const char *path, enum path_use use)
{
	TRY(path_follow(AT_FDCWD, path, use | PATH_WRITES, &draft->end));

	AUTO_FREE char *name =
		string_format("%.200s.%08x", draft->end.name, (unsigned)clock_now() ^ getpid());
	draft->fd = openat(draft->end.folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (draft->fd < 0)
		return reason(errno);
	draft->name = TAKE(name);
	return NULL;
}

bool draft_commit(struct draft *draft)
{
	if (renameat(draft->end.folder, draft->name, draft->end.folder, draft->end.name))
		return false;
	free(TAKE(draft->name));
	return true;
}

void draft_cleanup(struct draft *draft)
{
	if (draft->name)
		unlinkat(draft->end.folder, draft->name, 0);
	free(draft->name);
	fd_cleanup(&draft->fd);
	path_end_cleanup(&draft->end);
}
