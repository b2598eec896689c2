/* Paths, flags, modes, and the structures that describe files. */
#include <linux/openat2.h>
#include <sys/stat.h>

#include "predict.h"

static void flags_and_modes(void)
{
	long fd = CALL(openat, AT_FDCWD, "file", O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
	expect("openat(dfd: CWD, filename: \"file\", flags: RDWR|CREAT|EXCL|CLOEXEC, mode: 0640)"
	       " = %ld",
	       fd);
	CALL(openat, AT_FDCWD, "none", O_RDONLY | O_DIRECTORY | O_NOFOLLOW | 1 << 30, 0777);
	expect("openat(dfd: CWD, filename: \"none\", flags: RDONLY|DIRECTORY|NOFOLLOW|0x40000000)"
	       " = " ENOENT_TEXT);
	CALL(openat, AT_FDCWD, "none", O_WRONLY | O_SYNC);
	expect("openat(dfd: CWD, filename: \"none\", flags: WRONLY|SYNC) = " ENOENT_TEXT);
	CALL(faccessat, AT_FDCWD, "file", R_OK | W_OK);
	expect("faccessat(dfd: CWD, filename: \"file\", mode: R|W) = 0");
	CALL(faccessat, 99, "file", F_OK);
	expect("faccessat(dfd: 99, filename: \"file\", mode: F) = " EBADF_TEXT);
	CALL(mknodat, AT_FDCWD, "fifo", S_IFIFO | 0600, 0);
	expect("mknodat(dfd: CWD, filename: \"fifo\", mode: IFIFO|0600, dev: 0) = 0");
	CALL(fchownat, AT_FDCWD, "none", 4000000000U, -1);
	expect("fchownat(dfd: CWD, filename: \"none\", user: 4000000000, group: -1, flag: 0) "
	       "= " ENOENT_TEXT);
	umask(027);
	CALL(umask, 022);
	expect("umask(mask: 022) = 027");

	struct open_how how = { .flags = O_RDONLY | O_CLOEXEC, .resolve = RESOLVE_BENEATH };
	int folder = MUST(open(".", O_PATH));
	fd = CALL(openat2, folder, "file", &how, sizeof how);
	expect("openat2(dfd: %s, filename: \"file\", how: {flags: RDONLY|CLOEXEC, mode: 000, "
	       "resolve: BENEATH}, usize: 24) = %ld",
	       FD(folder), fd);
}

static void paths(void)
{
	char path[PATH_MAX + 1] = "none";

	for (size_t i = strlen(path); i < PATH_MAX - 1; i++)
		path[i] = i % 2 ? 'x' : '/';
	CALL(chdir, path);
	expect("chdir(filename: \"%s\") = " ENOENT_TEXT, path);
	CALL(renameat2, AT_FDCWD, path, AT_FDCWD, path + 5, RENAME_NOREPLACE);
	expect("renameat2(olddfd: CWD, oldname: \"%s\", newdfd: CWD, newname: \"%s\", "
	       "flags: NOREPLACE) = " ENOENT_TEXT,
	       path, path + 5);
	CALL(chdir, cold(path, sizeof path));
	expect("chdir(filename: \"%s\") = " ENOENT_TEXT, path);

	CALL(chdir, "");
	expect("chdir(filename: \"\") = " ENOENT_TEXT);
	CALL(chdir, "\t\\\"\033\0011\303\251");
	expect("chdir(filename: \"\\t\\\\\\\"\\033\\0011\\303\\251\") = " ENOENT_TEXT);
	CALL(chdir, NULL);
	expect("chdir(filename: NULL) = " EFAULT_TEXT);
	CALL(chdir, 8);
	expect("chdir(filename: 0x8) = " EFAULT_TEXT);

	const char *target = "a target that is longer than any buffer is shown";
	MUST(symlink(target, "link"));
	CALL(readlinkat, AT_FDCWD, "link", path, 100);
	expect("readlinkat(dfd: CWD, pathname: \"link\", buf: \"%s\", bufsiz: 100) = %zu", target,
	       strlen(target));
	long size = CALL(getcwd, path, 1000);
	expect("getcwd(buf: \"%s\", size: 1000) = %ld", path, size);
}

static void status(void)
{
	const struct timespec times[] = { { 5, UTIME_OMIT }, { 1234567890, 42 } };
	struct statx extended;
	struct stat64 plain;

	MUST(truncate("file", 1000));
	MUST(chmod("file", 04751));
	CALL(utimensat, AT_FDCWD, "file", times, AT_SYMLINK_NOFOLLOW);
	expect("utimensat(dfd: CWD, filename: \"file\", utimes: [{tv_sec: 5, tv_nsec: OMIT}, "
	       "{tv_sec: 1234567890, tv_nsec: 42}], flags: SYMLINK_NOFOLLOW) = 0");

#ifdef SYS_fstatat64
	const char *name = "fstatat64";
	CALL(fstatat64, AT_FDCWD, "file", &plain, 0);
#else
	const char *name = "newfstatat";
	CALL(newfstatat, AT_FDCWD, "file", &plain, 0);
#endif
	expect("%s(dfd: CWD, filename: \"file\", statbuf: {st_mode: IFREG|04751, st_size: 1000, "
	       "st_ino: %ju, st_nlink: 1, st_uid: %u, st_gid: %u, st_mtime: 1234567890}, flag: 0)"
	       " = 0",
	       name, (uintmax_t)plain.st_ino, geteuid(), plain.st_gid);

	CALL(statx, AT_FDCWD, "file", 0, STATX_BASIC_STATS | STATX_BTIME, &extended);
	expect("statx(dfd: CWD, filename: \"file\", flags: 0, mask: BASIC_STATS|BTIME, buffer: "
	       "{stx_mask: BASIC_STATS%s|MNT_ID, stx_attributes: 0, stx_mode: IFREG|04751, "
	       "stx_size: 1000, stx_ino: %ju, stx_nlink: 1, stx_uid: %u, stx_gid: %u, "
	       "stx_mtime: {tv_sec: 1234567890, tv_nsec: 42}}) = 0",
	       extended.stx_mask & STATX_BTIME ? "|BTIME" : "", (uintmax_t)plain.st_ino, geteuid(),
	       plain.st_gid);
	CALL(statx, AT_FDCWD, "none", 0, STATX_SIZE, &extended);
	expect("statx(dfd: CWD, filename: \"none\", flags: 0, mask: SIZE, buffer: %p) "
	       "= " ENOENT_TEXT,
	       (void *)&extended);
}

int main(void)
{
	flags_and_modes();
	paths();
	status();
	return 0;
}
