#include "capture/child.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/binfmts.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "capture/witness.h"

static struct error *launch_error(const char *name, int cause)
{
	errno = cause;
	return error_status(error_errno("cannot run %s", name),
			    cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

/* The kernel would only say that the script is missing. */
static struct error *interpreter_check(const char *name, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char line[BINPRM_BUF_SIZE] = "";

	if (pread(fd, line, sizeof line - 1, 0) < 2 || strncmp(line, "#!", 2) != 0)
		return NULL;

	char *interpreter = line + 2 + strspn(line + 2, " \t");
	char *end = interpreter + strcspn(interpreter, " \t\n");
	*end = '\0';
	if (end == interpreter || end == &line[sizeof line - 1] || !access(interpreter, F_OK) ||
	    errno != ENOENT)
		return NULL;
	if (strchr(interpreter, '\r'))
		return error_hint(launch_error(name, ENOENT),
				  "its #! line ends as on Windows: save it with LF line ends");
	return error_hint(launch_error(name, ENOENT),
			  "the file is there, but its interpreter, %s, is not", interpreter);
}

/*
 * Done ahead, so that the trace starts with one execve and not with one for each folder;
 * and so that a mistyped command displaces no earlier output.
 */
static struct error *program_find(const char *name, const char *search, char **ret)
{
	int cause = ENOENT;

	if (strchr(name, '/')) {
		struct stat file;
		if (eaccess(name, X_OK) || stat(name, &file))
			return launch_error(name, errno);
		if (S_ISDIR(file.st_mode))
			return launch_error(name, EACCES);
		TRY(interpreter_check(name, name));
		*ret = string_format("%s", name);
		return NULL;
	}

	AUTO_FREE char *folders = string_format("%s", search ?: "/usr/local/bin:/usr/bin:/bin");
	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		AUTO_FREE char *path = string_format("%s/%s", *folder ? folder : ".", name);
		struct stat file;
		if (stat(path, &file) || S_ISDIR(file.st_mode))
			continue;
		if (!eaccess(path, X_OK)) {
			TRY(interpreter_check(name, path));
			*ret = TAKE(path);
			return NULL;
		}
		cause = EACCES;
	}
	if (cause == ENOENT)
		return error_status(error_new("cannot run %s: command not found", name),
				    STATUS_NOT_FOUND);
	return launch_error(name, cause);
}

static bool word_is_assignment(const char *word)
{
	size_t length = 0;

	while (isalnum((unsigned char)word[length]) || word[length] == '_')
		length++;
	return length && word[length] == '=' && !isdigit((unsigned char)*word);
}

char **child_program(char **words)
{
	while (*words && word_is_assignment(*words))
		words++;
	return words;
}

const char *child_variable(char **words, const char *name)
{
	size_t length = strlen(name);

	for (char **word = child_program(words); word > words; word--)
		if (!strncmp(word[-1], name, length) && word[-1][length] == '=')
			return word[-1] + length + 1;
	return getenv(name);
}

/* Without CAP_SYS_ADMIN, the price of a filter is that set-uid programs gain nothing. */
static bool filter_install(const struct sock_fprog *program)
{
	const unsigned flags = SECCOMP_FILTER_FLAG_SPEC_ALLOW; /* or some kernels slow it down */

	return !syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, program) ||
	       (!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
		!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, program));
}

/* It is released by the size of its filter, and then the filter. */
static _Noreturn void child_run(int channel, const char *path, char **words, char **argv)
{
	struct sock_filter code[BPF_MAXINSNS];
	size_t size;

	while (words < argv)
		putenv(*words++);
	prctl(PR_SET_NAME, basename(path));
	if (read(channel, &size, sizeof size) == sizeof size) {
		if (!size ||
		    (recv(channel, code, MIN(size, sizeof code), MSG_WAITALL) == (ssize_t)size &&
		     filter_install(&(struct sock_fprog){ size / sizeof *code, code })))
			execvp(path, argv); /* which gives a script without #! to the shell */
		int cause = errno;
		send(channel, &cause, sizeof cause, MSG_NOSIGNAL);
	}
	_exit(STATUS_NOT_FOUND);
}

struct error *child_find(char **words, char **ret)
{
	char **argv = child_program(words);

	if (!*argv)
		return error_status(error_new("a command must follow %s", argv[-1]), STATUS_USAGE);
	return program_find(argv[0], child_variable(words, "PATH"), ret);
}

struct error *child_spawn(struct child *child, char **words, int output)
{
	AUTO_FREE char *path = NULL;
	char **argv = child_program(words);
	int ends[2];

	TRY(child_find(words, &path));
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno("cannot start %s", argv[0]);

	AUTO_CLOSE int theirs = ends[1];
	pid_t pid = fork();
	if (pid <= 0)
		close(ends[0]);
	if (pid < 0)
		return error_errno("cannot start %s", argv[0]);
	if (!pid) {
		dup2(output, STDOUT_FILENO);
		child_run(theirs, path, words, argv);
	}
	*child = (struct child){ .pid = pid, .channel = ends[0], .name = argv[0] };
	child->pidfd = (int)syscall(SYS_pidfd_open, pid, 0); /* poll() only sleeps if this failed */
	child->witness = witness_start();
	return NULL;
}

void child_release(struct child *child)
{
	struct iovec parts[] = { { &child->filter.size, sizeof child->filter.size },
				 { child->filter.data, child->filter.size } };

	child->released = true;
	/* If it has died, reaping will tell. */
	sendmsg(child->channel, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = COUNT_OF(parts) },
		MSG_NOSIGNAL);
}

/* It only looks: a tracer that has just left may have left a stop, with a signal in it. */
static bool child_has_ended(const struct child *child)
{
	siginfo_t info = { 0 };

	return !waitid(P_PID, child->pid, &info, WEXITED | WNOHANG | WNOWAIT) && info.si_pid &&
	       info.si_code != CLD_TRAPPED;
}

bool child_reap(struct child *child, int milliseconds)
{
	if (!child->reaped && milliseconds)
		poll(&(struct pollfd){ .fd = child->pidfd, .events = POLLIN }, 1, milliseconds);
	if (!child->reaped && !child->is_traced && child_has_ended(child))
		child->reaped = waitpid(child->pid, &child->status, WNOHANG) > 0;
	if (child->reaped)
		witness_dismiss(child->witness);
	return child->reaped;
}

void child_signal(const struct child *child, int number)
{
	if (!witness_saw(child->witness, number, child->pid))
		kill(child->pid, number);
}

bool child_never_ran(const struct child *child)
{
	return child->reaped && recv(child->channel, &(char){ 0 }, 1, MSG_DONTWAIT | MSG_PEEK) > 0;
}

struct error *child_outcome(const struct child *child, int *ret)
{
	int cause;

	if (recv(child->channel, &cause, sizeof cause, MSG_DONTWAIT) == sizeof cause) {
		struct error *error = launch_error(child->name, cause);
		if (cause == ENOENT && !access(child->name, F_OK))
			return error_hint(
				error, "the file is there, but its interpreter or loader is not");
		return error;
	}
	*ret = WIFEXITED(child->status) ? WEXITSTATUS(child->status)
					: STATUS_SIGNALED + WTERMSIG(child->status);
	return NULL;
}

void child_cleanup(struct child *child)
{
	if (!child->pid)
		return;
	witness_await(child->witness);
	close(child->channel);
	fd_cleanup(&child->pidfd);
	buffer_cleanup(&child->filter);
	if (!child->released)
		waitpid(child->pid, NULL, 0);
}
