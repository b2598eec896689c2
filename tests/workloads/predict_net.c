/* Socket addresses, options and messages. Nothing leaves this process. */
#include <arpa/inet.h>
#include <linux/net.h>
#include <linux/netlink.h>
#include <netinet/tcp.h>
#include <stddef.h>
#include <sys/un.h>

#include "predict.h"

static void addresses(void)
{
	struct sockaddr_in inet = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_storage room;
	socklen_t size = sizeof room;

	int fd = (int)CALL(socket, AF_INET, SOCK_STREAM | SOCK_CLOEXEC, IPPROTO_TCP);
	expect("socket(family: INET, type: STREAM|CLOEXEC, protocol: TCP) = %d", fd);
	MUST(bind(fd, (struct sockaddr *)&inet, sizeof inet));
	CALL(getsockname, fd, &room, &size);
	expect("getsockname(fd: %s, usockaddr: {sa_family: INET, sin_port: %d, sin_addr: "
	       "127.0.0.1}, "
	       "usockaddr_len: [16]) = 0",
	       FD(fd), ntohs(((struct sockaddr_in *)&room)->sin_port));

	/* The kernel reports the whole length, but writes only what there is room for. */
	size = 4;
	CALL(getsockname, fd, &room, &size);
	expect("getsockname(fd: %s, usockaddr: {sa_family: INET, sin_port: %d}, usockaddr_len: "
	       "[16])"
	       " = 0",
	       FD(fd), ntohs(((struct sockaddr_in *)&room)->sin_port));

	struct sockaddr_in6 inet6 = { AF_INET6, htons(443), htonl(7), .sin6_scope_id = 2 };
	inet_pton(AF_INET6, "2001:db8::1", &inet6.sin6_addr);
	CALL(bind, -1, &inet6, sizeof inet6);
	expect("bind(fd: -1, umyaddr: {sa_family: INET6, sin6_port: 443, sin6_addr: 2001:db8::1, "
	       "sin6_flowinfo: 7, sin6_scope_id: 2}, addrlen: 28) = " EBADF_TEXT);
	CALL(bind, -1, (&(struct sockaddr_nl){ AF_NETLINK, 0, 9, 0x11 }), 12);
	expect("bind(fd: -1, umyaddr: {sa_family: NETLINK, nl_pid: 9, nl_groups: 0x11}, addrlen: "
	       "12)"
	       " = " EBADF_TEXT);

	fd = MUST(socket(AF_UNIX, SOCK_DGRAM, 0));
	CALL(connect, fd, (&(struct sockaddr_un){ AF_UNIX, "a/path/of/more/than/32/characters" }),
	     110);
	expect("connect(fd: %s, uservaddr: {sa_family: UNIX, sun_path: "
	       "\"a/path/of/more/than/32/characters\"}, addrlen: 110) = " ENOENT_TEXT,
	       FD(fd));
	CALL(bind, -1, (&(struct sockaddr_un){ AF_UNIX, "\0abstract and more" }), 11);
	expect("bind(fd: -1, umyaddr: {sa_family: UNIX, sun_path: \"\\0abstract\"}, addrlen: 11)"
	       " = " EBADF_TEXT);
}

static void options(void)
{
	int fd = MUST(socket(AF_INET, SOCK_STREAM, 0)), value = 1;
	socklen_t size = sizeof value;

	CALL(setsockopt, fd, SOL_TCP, TCP_NODELAY, &value, size);
	expect("setsockopt(fd: %s, level: TCP, optname: TCP_NODELAY, optval: [1], optlen: 4) = 0",
	       FD(fd));
	CALL(setsockopt, fd, SOL_SOCKET, SO_LINGER, (&(struct linger){ 1, 30 }), 8);
	expect("setsockopt(fd: %s, level: SOCKET, optname: LINGER, "
	       "optval: {l_onoff: 1, l_linger: 30}, optlen: 8) = 0",
	       FD(fd));
	CALL(getsockopt, fd, SOL_SOCKET, SO_TYPE, &value, &size);
	expect("getsockopt(fd: %s, level: SOCKET, optname: TYPE, optval: [STREAM], optlen: [4]) = "
	       "0",
	       FD(fd));
}

static void messages(void)
{
	_Alignas(struct cmsghdr) char control[64] = "";
	char text[16] = "hello";
	struct iovec vector = { text, 5 };
	struct msghdr message = { .msg_iov = &vector,
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = CMSG_SPACE(sizeof(int)) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	int ends[2], passed = STDERR_FILENO;

	CALL(socketpair, AF_UNIX, SOCK_DGRAM, 0, ends);
	expect("socketpair(family: UNIX, type: DGRAM, protocol: 0, usockvec: [%s, %s]) = 0",
	       FD(ends[0]), FD(ends[1]));

	*header = (struct cmsghdr){ CMSG_LEN(sizeof passed), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(header), &passed, sizeof passed);
	CALL(sendmsg, ends[0], &message, MSG_NOSIGNAL);
	expect("sendmsg(fd: %s, msg: {msg_name: NULL, msg_namelen: 0, msg_iov: [{iov_base: "
	       "\"hello\", iov_len: 5}], msg_iovlen: 1, msg_control: [{cmsg_len: %zu, cmsg_level: "
	       "SOCKET, cmsg_type: RIGHTS, cmsg_data: [2]}], msg_controllen: %zu}, flags: NOSIGNAL)"
	       " = 5",
	       FD(ends[0]), CMSG_LEN(sizeof passed), CMSG_SPACE(sizeof passed));

	vector.iov_len = 4;
	message.msg_controllen = sizeof control;
	CALL(recvmsg, ends[1], &message, 0);
	memcpy(&passed, CMSG_DATA(header), sizeof passed);
	expect("recvmsg(fd: %s, msg: {msg_name: NULL, msg_namelen: 0, msg_iov: [{iov_base: "
	       "\"hell\", iov_len: 4}], msg_iovlen: 1, msg_control: [{cmsg_len: %zu, cmsg_level: "
	       "SOCKET, cmsg_type: RIGHTS, cmsg_data: [%d]}], msg_controllen: %zu, msg_flags: "
	       "TRUNC},"
	       " flags: 0) = 4",
	       FD(ends[1]), CMSG_LEN(sizeof passed), passed, CMSG_SPACE(sizeof passed));

	struct iovec vectors[] = { { text, 8 }, { text + 8, 8 } };
	struct mmsghdr batch[3] = { { { .msg_iov = &vectors[0], .msg_iovlen = 1 } },
				    { { .msg_iov = &vectors[1], .msg_iovlen = 1 } } };
	MUST(send(ends[0], "a", 1, 0));
	MUST(send(ends[0], "bcd", 3, 0));
	CALL(recvmmsg, ends[1], batch, 3, MSG_DONTWAIT);
#define RECEIVED(text, length)                                                                 \
	"{msg_hdr: {msg_name: NULL, msg_namelen: 0, msg_iov: [{iov_base: \"" text              \
	"\", iov_len: 8}], msg_iovlen: 1, msg_control: NULL, msg_controllen: 0, msg_flags: 0}" \
	", msg_len: " #length "}"
	expect("recvmmsg(fd: %s, mmsg: [%s, %s], vlen: 3, flags: DONTWAIT, timeout: NULL) = 2",
	       FD(ends[1]), RECEIVED("a", 1), RECEIVED("bcd", 3));

#ifdef SYS_socketcall
	CALL(socketcall, SYS_SEND, ((long[]){ ends[0], (long)"old", 3, MSG_DONTWAIT }));
	expect("socketcall(call: SEND, args: {fd: %s, buff: \"old\", len: 3, flags: DONTWAIT}) = 3",
	       FD(ends[0]));
#endif
}

int main(void)
{
	addresses();
	options();
	messages();
	return 0;
}
