# Waiting on many fds, and fds that carry events.

flags poll_events ushort: POLL* IN PRI OUT ERR HUP NVAL RDNORM RDBAND WRNORM WRBAND MSG RDHUP
struct pollfd = struct pollfd { fd: fd, events: poll_events, revents: returned poll_events }

flags epoll_events uint: EPOLL* IN PRI OUT ERR HUP NVAL RDNORM RDBAND WRNORM WRBAND MSG RDHUP
	EXCLUSIVE WAKEUP ONESHOT ET
struct epoll_event = struct epoll_event { events: epoll_events, data: hex }
enum epoll_operation int: EPOLL_CTL_* ADD DEL MOD

flags eventfd_flags int: O_* CLOEXEC NONBLOCK EFD_* SEMAPHORE=1

flags inotify_events uint: IN_* ACCESS MODIFY ATTRIB CLOSE_WRITE CLOSE_NOWRITE OPEN MOVED_FROM
	MOVED_TO CREATE DELETE DELETE_SELF MOVE_SELF UNMOUNT ONLYDIR DONT_FOLLOW EXCL_UNLINK
	MASK_CREATE MASK_ADD ISDIR ONESHOT
flags fanotify_flags uint: FAN_* CLOEXEC NONBLOCK CLASS_CONTENT CLASS_PRE_CONTENT UNLIMITED_QUEUE
	UNLIMITED_MARKS ENABLE_AUDIT REPORT_PIDFD REPORT_TID REPORT_FID REPORT_DIR_FID REPORT_NAME
flags fanotify_marks uint: FAN_MARK_* ADD REMOVE DONT_FOLLOW ONLYDIR MOUNT IGNORED_MASK
	IGNORED_SURV_MODIFY FLUSH FILESYSTEM
flags fanotify_events u64: FAN_* ACCESS MODIFY ATTRIB CLOSE_WRITE CLOSE_NOWRITE OPEN MOVED_FROM
	MOVED_TO CREATE DELETE DELETE_SELF MOVE_SELF OPEN_EXEC OPEN_PERM ACCESS_PERM OPEN_EXEC_PERM
	EVENT_ON_CHILD RENAME ONDIR

%desc:
_newselect = select
epoll_create(size: int)
epoll_create1(flags: cloexec)
epoll_ctl(epfd: fd, op: epoll_operation, fd: fd, event: switch(op) {
	EPOLL_CTL_ADD EPOLL_CTL_MOD: in epoll_event, else: address })
epoll_pwait(epfd: fd, events: fill epoll_event[maxevents], maxevents: int, timeout: int,
	sigmask: in sigset, sigsetsize: size)
epoll_pwait2(epfd: fd, events: fill epoll_event[maxevents], maxevents: int, timeout: in timespec64,
	sigmask: in sigset, sigsetsize: size)
epoll_wait(epfd: fd, events: fill epoll_event[maxevents], maxevents: int, timeout: int)
eventfd(count: uint)
eventfd2(count: uint, flags: eventfd_flags)
fanotify_init(flags: fanotify_flags, event_f_flags: open_flags)
inotify_init()
inotify_init1(flags: cloexec_nonblock)
inotify_rm_watch(fd: fd, wd: int)
poll(ufds: inout pollfd[nfds], nfds: uint, timeout_msecs: int)
ppoll(ufds: inout pollfd[nfds], nfds: uint, tsp: spent timespec, sigmask: in sigset,
	sigsetsize: size)
ppoll_time64 = ppoll with timespec=timespec64
pselect6(n: int, inp: inout bit[n], outp: inout bit[n], exp: inout bit[n], tsp: spent timespec,
	sig: in sigset_argpack)
pselect6_time64 = pselect6 with timespec=timespec64
select(n: int, inp: inout bit[n], outp: inout bit[n], exp: inout bit[n], tvp: spent timeval)
select @i386 (arg: in arguments(select))

%desc %file:
fanotify_mark(fanotify_fd: fd, flags: fanotify_marks, mask: fanotify_events, dfd: dirfd,
	pathname: path)
inotify_add_watch(fd: fd, pathname: path, mask: inotify_events)
