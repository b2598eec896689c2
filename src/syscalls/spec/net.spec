# Sockets. The kernel exports few of these constants, so most carry their value.

enum family int: AF_* UNSPEC=0 UNIX=1 INET=2 BRIDGE=7 INET6=10 KEY=15 NETLINK=16 PACKET=17 RDS=21
	CAN=29 TIPC=30 BLUETOOTH=31 ALG=38 VSOCK=40 XDP=44
enum socket_kind int: SOCK_* STREAM=1 DGRAM=2 RAW=3 RDM=4 SEQPACKET=5 DCCP=6 PACKET=10
flags socket_type int: socket_kind&0xf O_* CLOEXEC NONBLOCK
enum ip_protocol int: IPPROTO_* IP ICMP IGMP TCP UDP IPV6 GRE ICMPV6 SCTP UDPLITE RAW MPTCP
enum netlink_protocol int: NETLINK_* ROUTE USERSOCK SOCK_DIAG NFLOG XFRM SELINUX AUDIT CONNECTOR
	NETFILTER KOBJECT_UEVENT GENERIC RDMA CRYPTO
type protocol = switch(family) { AF_INET AF_INET6: ip_protocol, AF_NETLINK: netlink_protocol, else: int }
flags message_flags uint: MSG_* OOB=1 PEEK=2 DONTROUTE=4 CTRUNC=8 TRUNC=0x20 DONTWAIT=0x40 EOR=0x80
	WAITALL=0x100 CONFIRM=0x800 ERRQUEUE=0x2000 NOSIGNAL=0x4000 MORE=0x8000 WAITFORONE=0x10000
	ZEROCOPY=0x4000000 FASTOPEN=0x20000000 CMSG_CLOEXEC=0x40000000
enum shutdown_how int: SHUT_* RD=0 WR=1 RDWR=2

struct sockaddr_un = struct sockaddr_un { sun_path: socket_path }
struct sockaddr_in = struct sockaddr_in { sin_port: big_endian, sin_addr: ip_address }
struct sockaddr_in6 = struct sockaddr_in6 {
	sin6_port: big_endian, sin6_addr: ip_address, sin6_flowinfo: big_endian, sin6_scope_id: uint }
struct sockaddr_nl = struct sockaddr_nl { nl_pid: uint, nl_groups: hex }
struct sockaddr_ll = struct sockaddr_ll { sll_protocol: big_endian, sll_ifindex: int }
struct sockaddr_other = struct any_sockaddr { sa_data: byte[] }
struct sockaddr = struct any_sockaddr { sa_family: family, ...: switch(sa_family) {
	AF_UNIX: sockaddr_un, AF_INET: sockaddr_in, AF_INET6: sockaddr_in6, AF_NETLINK: sockaddr_nl,
	AF_PACKET: sockaddr_ll, else: sockaddr_other } }

enum level int: SOL_* SOCKET IP=0 TCP=6 UDP=17 IPV6=41 ICMPV6=58 RAW=255 PACKET=263 NETLINK=270
	ALG=279 TLS=282 XDP=283
enum socket_option int: SO_* DEBUG REUSEADDR TYPE ERROR DONTROUTE BROADCAST SNDBUF RCVBUF KEEPALIVE
	OOBINLINE NO_CHECK PRIORITY LINGER REUSEPORT PASSCRED PEERCRED RCVLOWAT SNDLOWAT BINDTODEVICE
	ATTACH_FILTER DETACH_FILTER ACCEPTCONN PEERSEC SNDBUFFORCE RCVBUFFORCE PASSSEC MARK PROTOCOL
	DOMAIN RXQ_OVFL PEEK_OFF BUSY_POLL INCOMING_CPU ATTACH_BPF COOKIE PEERGROUPS ZEROCOPY
	BINDTOIFINDEX PASSPIDFD=76 PEERPIDFD=77 RCVTIMEO_NEW SNDTIMEO_NEW
	SO_*_OLD RCVTIMEO SNDTIMEO TIMESTAMP TIMESTAMPNS TIMESTAMPING
enum tcp_option int: * TCP_NODELAY TCP_MAXSEG TCP_CORK TCP_KEEPIDLE TCP_KEEPINTVL TCP_KEEPCNT
	TCP_SYNCNT TCP_LINGER2 TCP_DEFER_ACCEPT TCP_WINDOW_CLAMP TCP_INFO TCP_QUICKACK
	TCP_CONGESTION TCP_MD5SIG TCP_USER_TIMEOUT TCP_FASTOPEN TCP_NOTSENT_LOWAT
	TCP_FASTOPEN_CONNECT TCP_ULP
enum udp_option int: * UDP_CORK UDP_ENCAP UDP_SEGMENT UDP_GRO
enum ip_option int: * IP_TOS IP_TTL IP_HDRINCL IP_OPTIONS IP_PKTINFO IP_MTU_DISCOVER IP_RECVERR
	IP_RECVTTL IP_RECVTOS IP_MTU IP_FREEBIND IP_TRANSPARENT IP_BIND_ADDRESS_NO_PORT
	IP_MULTICAST_IF IP_MULTICAST_TTL IP_MULTICAST_LOOP IP_ADD_MEMBERSHIP IP_DROP_MEMBERSHIP
enum ipv6_option int: * IPV6_UNICAST_HOPS IPV6_MULTICAST_IF IPV6_MULTICAST_HOPS IPV6_MULTICAST_LOOP
	IPV6_ADD_MEMBERSHIP IPV6_DROP_MEMBERSHIP IPV6_MTU_DISCOVER IPV6_MTU IPV6_RECVERR IPV6_V6ONLY
	IPV6_RECVPKTINFO IPV6_PKTINFO IPV6_RECVHOPLIMIT IPV6_HOPLIMIT IPV6_RECVTCLASS IPV6_TCLASS
enum netlink_option int: * NETLINK_ADD_MEMBERSHIP NETLINK_DROP_MEMBERSHIP NETLINK_PKTINFO
	NETLINK_NO_ENOBUFS NETLINK_LIST_MEMBERSHIPS NETLINK_CAP_ACK NETLINK_EXT_ACK
	NETLINK_GET_STRICT_CHK
type option_name = switch(level) {
	SOL_SOCKET: socket_option, SOL_TCP: tcp_option, SOL_UDP: udp_option, SOL_IP: ip_option,
	SOL_IPV6: ipv6_option, SOL_NETLINK: netlink_option, else: int }

struct linger = struct linger { l_onoff: int, l_linger: int }
struct ucred = struct ucred { pid: pid, uid: uid, gid: uid }
struct timeval64 = struct __kernel_sock_timeval { tv_sec: long, tv_usec: long }
# Most options are an int. One of any other size is shown as bytes.
type option_value = switch(level) {
	SOL_SOCKET: switch(optname) {
		SO_ERROR: errno, SO_TYPE: socket_kind, SO_DOMAIN: family, SO_LINGER: linger,
		SO_PEERCRED: ucred, SO_RCVTIMEO_OLD SO_SNDTIMEO_OLD: timeval,
		SO_RCVTIMEO_NEW SO_SNDTIMEO_NEW: timeval64, SO_BINDTODEVICE SO_PEERSEC: char[],
		else: int },
	SOL_TCP: switch(optname) { TCP_CONGESTION TCP_ULP: char[], else: int },
	else: int }

enum socket_message int: SCM_* RIGHTS=1 CREDENTIALS=2 SECURITY=3 PIDFD=4
	SO_*_OLD TIMESTAMP TIMESTAMPNS TIMESTAMPING
struct cmsghdr = struct cmsghdr {
	cmsg_len: length, cmsg_level: level,
	cmsg_type: switch(cmsg_level) {
		SOL_SOCKET: socket_message, SOL_IP: ip_option, SOL_IPV6: ipv6_option,
		SOL_UDP: udp_option, else: int },
	cmsg_data: switch(cmsg_level) {
		SOL_SOCKET: switch(cmsg_type) {
			SCM_RIGHTS SCM_PIDFD: int[], SCM_CREDENTIALS: ucred, else: byte[] },
		else: byte[] } }
struct msghdr = struct user_msghdr {
	msg_name: in sockaddr<msg_namelen>, msg_namelen: uint, msg_iov: in iovec[msg_iovlen],
	msg_iovlen: size, msg_control: in cmsghdr[]<msg_controllen>, msg_controllen: size }
struct msghdr_out = struct user_msghdr {
	msg_name: out sockaddr<msg_namelen>, msg_namelen: uint, msg_iov: in iovec_out[msg_iovlen],
	msg_iovlen: size, msg_control: out cmsghdr[]<msg_controllen>, msg_controllen: size,
	msg_flags: returned message_flags }
struct mmsghdr = struct mmsghdr { msg_hdr: msghdr, msg_len: returned transferred }

enum socket_call int: SYS_* SOCKET BIND CONNECT LISTEN ACCEPT GETSOCKNAME GETPEERNAME SOCKETPAIR SEND
	RECV SENDTO RECVFROM SHUTDOWN SETSOCKOPT GETSOCKOPT SENDMSG RECVMSG ACCEPT4 RECVMMSG SENDMMSG

%net:
accept(fd: fd, upeer_sockaddr: out sockaddr<*upeer_addrlen>, upeer_addrlen: inout int)
accept4(fd: fd, upeer_sockaddr: out sockaddr<*upeer_addrlen>, upeer_addrlen: inout int,
	flags: cloexec_nonblock)
bind(fd: fd, umyaddr: in sockaddr<addrlen>, addrlen: int)
connect(fd: fd, uservaddr: in sockaddr<addrlen>, addrlen: int)
getpeername(fd: fd, usockaddr: out sockaddr<*usockaddr_len>, usockaddr_len: inout int)
getsockname = getpeername
getsockopt(fd: fd, level: level, optname: option_name, optval: out option_value<*optlen>,
	optlen: inout int)
listen(fd: fd, backlog: int)
recv(fd: fd, ubuf: fill byte[size], size: size, flags: message_flags)
recvfrom(fd: fd, ubuf: fill byte[size], size: size, flags: message_flags,
	addr: out sockaddr<*addr_len>, addr_len: inout int)
recvmmsg(fd: fd, mmsg: refill mmsghdr[vlen], vlen: uint, flags: message_flags,
	timeout: spent timespec) with msghdr=msghdr_out
recvmmsg_time64 = recvmmsg with timespec=timespec64
recvmsg(fd: fd, msg: inout msghdr_out, flags: message_flags)
send(fd: fd, buff: in byte[len], len: size, flags: message_flags)
sendmmsg(fd: fd, mmsg: inout mmsghdr[vlen], vlen: uint, flags: message_flags)
sendmsg(fd: fd, msg: in msghdr, flags: message_flags)
sendto(fd: fd, buff: in byte[len], len: size, flags: message_flags, addr: in sockaddr<addr_len>,
	addr_len: int)
setsockopt(fd: fd, level: level, optname: option_name, optval: in option_value<optlen>, optlen: int)
shutdown(fd: fd, how: shutdown_how)
socket(family: family, type: socket_type, protocol: protocol)
socketcall(call: socket_call, args: switch(call) {
	SYS_SOCKET: in arguments(socket), SYS_BIND: in arguments(bind),
	SYS_CONNECT: in arguments(connect), SYS_LISTEN: in arguments(listen),
	SYS_ACCEPT: in arguments(accept), SYS_ACCEPT4: in arguments(accept4),
	SYS_GETSOCKNAME SYS_GETPEERNAME: in arguments(getpeername),
	SYS_SOCKETPAIR: in arguments(socketpair), SYS_SHUTDOWN: in arguments(shutdown),
	SYS_SEND: in arguments(send), SYS_RECV: in arguments(recv),
	SYS_SENDTO: in arguments(sendto), SYS_RECVFROM: in arguments(recvfrom),
	SYS_SETSOCKOPT: in arguments(setsockopt), SYS_GETSOCKOPT: in arguments(getsockopt),
	SYS_SENDMSG: in arguments(sendmsg), SYS_RECVMSG: in arguments(recvmsg),
	SYS_SENDMMSG: in arguments(sendmmsg), SYS_RECVMMSG: in arguments(recvmmsg), else: address })
socketpair(family: family, type: socket_type, protocol: protocol, usockvec: out fd[2])
