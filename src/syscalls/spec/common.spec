# Types that every subject uses. The language is described in CONTRIBUTING.md.

type pid = int
type uid = id
type uid16 = id16
type size = ulong
type offset = s64
type mode = octal

enum special_fd fd: AT_FD* CWD
type dirfd = special_fd

enum clock int: CLOCK_* REALTIME MONOTONIC PROCESS_CPUTIME_ID THREAD_CPUTIME_ID MONOTONIC_RAW
	REALTIME_COARSE MONOTONIC_COARSE BOOTTIME REALTIME_ALARM BOOTTIME_ALARM TAI

# On i386 `timespec` has 32-bit members. Its *_time64 calls put timespec64 in its place.
struct timespec = struct __kernel_old_timespec { tv_sec: long, tv_nsec: long }
struct timespec64 = struct __kernel_timespec { tv_sec: long, tv_nsec: long }
struct timeval = struct __kernel_old_timeval { tv_sec: long, tv_usec: long }

struct iovec = struct iovec { iov_base: in byte[iov_len], iov_len: size }
struct iovec_out = struct iovec { iov_base: fill byte[iov_len], iov_len: size }
struct iovec_range = struct iovec { iov_base: address, iov_len: size }

flags cloexec int: O_* CLOEXEC
flags cloexec_nonblock int: O_* CLOEXEC NONBLOCK

# Numbers that are reserved, or whose call has been removed.
%none:
afs_syscall()
create_module()
epoll_ctl_old()
epoll_wait_old()
ftime()
get_kernel_syms()
gtty()
idle()
lock()
mpx()
nfsservctl()
prof()
profil()
query_module()
security()
stty()
tuxcall()
ulimit()
vserver()

%memory:
break()

%net:
getpmsg()
putpmsg()
