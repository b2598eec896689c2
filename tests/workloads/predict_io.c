/* Buffers, vectors of them, waiting on fds, and commands that choose their argument's type. */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/uio.h>

#include "predict.h"

#ifndef SYS_fcntl64
#define FCNTL "fcntl"
#define SYS_fcntl64 SYS_fcntl
#else
#define FCNTL "fcntl64"
#endif

static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789";

static void buffers(int in, int out)
{
	char text[64] = "stale stale stale", more[8] = "stale";

	CALL(write, out, "a\0b\0001\n", 6);
	expect("write(fd: %s, buf: \"a\\0b\\0001\\n\", count: 6) = 6", FD(out));
	CALL(read, in, text, sizeof text);
	expect("read(fd: %s, buf: \"a\\0b\\0001\\n\", count: 64) = 6", FD(in));
	CALL(read, in, text, sizeof text);
	expect("read(fd: %s, buf: %p, count: 64) = -1 EAGAIN (Resource temporarily unavailable)",
	       FD(in), (void *)text);

	CALL(write, out, letters, 33);
	expect("write(fd: %s, buf: \"%.32s\"..., count: 33) = 33", FD(out), letters);
	CALL(read, in, text, sizeof text);
	expect("read(fd: %s, buf: \"%.32s\"..., count: 64) = 33", FD(in), letters);
	CALL(write, out, COLD(letters), 32);
	expect("write(fd: %s, buf: \"%.32s\", count: 32) = 32", FD(out), letters);
	MUST(read(in, text, sizeof text));
	CALL(write, out, letters, 0);
	expect("write(fd: %s, buf: \"\", count: 0) = 0", FD(out));

	struct iovec given[] = { { "one", 3 }, { NULL, 0 }, { "two", 3 } };
	CALL(writev, out, given, 3);
	expect("writev(fd: %s, vec: [{iov_base: \"one\", iov_len: 3}, {iov_base: NULL, iov_len: "
	       "0}, "
	       "{iov_base: \"two\", iov_len: 3}], vlen: 3) = 6",
	       FD(out));
	struct iovec room[] = { { text, 4 }, { more, 8 }, { text + 8, 8 } };
	CALL(readv, in, room, 3);
	expect("readv(fd: %s, vec: [{iov_base: \"onet\", iov_len: 4}, {iov_base: \"wo\", "
	       "iov_len: 8}, {iov_base: \"\", iov_len: 8}], vlen: 3) = 6",
	       FD(in));

	struct iovec many[33];
	for (int i = 0; i < 33; i++)
		many[i] = (struct iovec){ (char *)letters + i, 1 };
	CALL(writev, out, many, 33);
	printf("writev(fd: %s, vec: [", FD(out));
	for (int i = 0; i < 32; i++)
		printf("{iov_base: \"%c\", iov_len: 1}, ", letters[i]);
	expect("...], vlen: 33) = 33");
}

/* The pipe holds something. */
static void waiting(int in, int out)
{
	struct pollfd fds[] = { { in, POLLIN | POLLPRI }, { out, POLLIN }, { -1 } };
	struct timespec patience = { 1, 500 };

	CALL(ppoll, fds, 3, &patience, NULL, 8);
	expect("ppoll(ufds: [{fd: %s, events: IN|PRI, revents: IN}, {fd: %s, events: IN, "
	       "revents: 0}, {fd: -1, events: 0, revents: 0}], nfds: 3, "
	       "tsp: {tv_sec: 1, tv_nsec: 500}, sigmask: NULL, sigsetsize: 8) = 1",
	       FD(in), FD(out));

	fd_set set = { 0 };
	FD_SET(in, &set);
	FD_SET(out, &set);
	CALL(pselect6, out + 1, &set);
	expect("pselect6(n: %d, inp: [%d], outp: NULL, exp: NULL, tsp: NULL, sig: NULL) = 1",
	       out + 1, in);

	int epoll = MUST(epoll_create1(0));
	struct epoll_event events[4] = { { EPOLLIN | EPOLLET, { .u64 = 0x1122334455 } },
					 { EPOLLOUT, { .u64 = 0xb } } };
	CALL(epoll_ctl, epoll, EPOLL_CTL_ADD, in, events);
	expect("epoll_ctl(epfd: %s, op: ADD, fd: %s, event: {events: IN|ET, data: 0x1122334455}) = "
	       "0",
	       FD(epoll), FD(in));
	MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, out, &events[1]));
	CALL(epoll_pwait, epoll, events, 4, -1, NULL, 8);
	expect("epoll_pwait(epfd: %s, events: [{events: IN, data: 0x1122334455}, {events: OUT, "
	       "data: 0xb}], maxevents: 4, timeout: -1, sigmask: NULL, sigsetsize: 8) = 2",
	       FD(epoll));
}

static void commands(int in)
{
	int count = 0;

	CALL(ioctl, in, FIONREAD, &count);
	expect("ioctl(fd: %s, cmd: FIONREAD, arg: [33]) = 0", FD(in));
	CALL(ioctl, in, 0x1234, 0x56);
	expect("ioctl(fd: %s, cmd: 0x1234, arg: 0x56) = -1 ENOTTY (Inappropriate ioctl for device)",
	       FD(in));
	int terminal = MUST(posix_openpt(O_RDWR | O_NOCTTY));
	CALL(ioctl, terminal, TIOCSWINSZ, (&(struct winsize){ 24, 80, 1, 2 }));
	expect("ioctl(fd: %s, cmd: TIOCSWINSZ, arg: {ws_row: 24, ws_col: 80, ws_xpixel: 1, "
	       "ws_ypixel: 2}) = 0",
	       FD(terminal));

	CALL(fcntl64, in, F_GETFL, 77);
	expect(FCNTL "(fd: %s, cmd: GETFL) = 0x800 (RDONLY|NONBLOCK)", FD(in));
	CALL(fcntl64, in, F_SETFD, FD_CLOEXEC);
	expect(FCNTL "(fd: %s, cmd: SETFD, arg: CLOEXEC) = 0", FD(in));
	int file = MUST(memfd_create("locked", 0));
	struct flock64 lock = { .l_type = F_WRLCK, .l_start = 5000000000, .l_len = 7 };
	CALL(fcntl64, file, F_OFD_SETLK, &lock);
	expect(FCNTL "(fd: %s, cmd: OFD_SETLK, arg: {l_type: WRLCK, l_whence: SET, "
		     "l_start: 5000000000, l_len: 7}) = 0",
	       FD(file));

	/* A 32-bit program passes this offset in two registers. */
	CALL(pwrite64, file, "x", 1, 5000000000, sizeof(long) == 4);
	expect("pwrite64(fd: %s, buf: \"x\", count: 1, pos: 5000000000) = 1", FD(file));
}

int main(void)
{
	int ends[2];

	CALL(pipe2, ends, O_NONBLOCK);
	expect("pipe2(fildes: [%s, %s], flags: NONBLOCK) = 0", FD(ends[0]), FD(ends[1]));
	buffers(ends[0], ends[1]);
	waiting(ends[0], ends[1]);
	commands(ends[0]);
	return 0;
}
