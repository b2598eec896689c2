# Moving data through fds, and managing them.

enum whence uint: SEEK_* SET CUR END DATA HOLE
flags rw_flags int: RWF_* HIPRI DSYNC SYNC NOWAIT APPEND NOAPPEND=0x20 ATOMIC=0x40 DONTCACHE=0x80
flags pipe_flags int: O_* CLOEXEC NONBLOCK DIRECT
flags splice_flags uint: SPLICE_F_* MOVE=1 NONBLOCK=2 MORE=4 GIFT=8
flags close_range_flags uint: CLOSE_RANGE_* UNSHARE CLOEXEC
flags flock_operation uint: LOCK_* SH EX NB UN
flags fallocate_mode int: FALLOC_FL_* KEEP_SIZE PUNCH_HOLE COLLAPSE_RANGE ZERO_RANGE INSERT_RANGE
	UNSHARE_RANGE
flags sync_range_flags uint: SYNC_FILE_RANGE_* WAIT_BEFORE WRITE WAIT_AFTER
enum file_advice int: POSIX_FADV_* NORMAL RANDOM SEQUENTIAL WILLNEED DONTNEED NOREUSE
flags memfd_flags uint: MFD_* CLOEXEC ALLOW_SEALING HUGETLB NOEXEC_SEAL=8 EXEC=0x10

enum fcntl_command uint: F_* DUPFD GETFD SETFD GETFL SETFL GETLK SETLK SETLKW SETOWN GETOWN SETSIG
	GETSIG GETLK64? SETLK64? SETLKW64? SETOWN_EX GETOWN_EX OFD_GETLK OFD_SETLK OFD_SETLKW
	SETLEASE GETLEASE NOTIFY DUPFD_QUERY=1027 CREATED_QUERY=1028 DUPFD_CLOEXEC SETPIPE_SZ
	GETPIPE_SZ ADD_SEALS GET_SEALS GET_RW_HINT SET_RW_HINT
flags fd_flags int: FD_* CLOEXEC
flags seals int: F_SEAL_* SEAL SHRINK GROW WRITE FUTURE_WRITE EXEC=0x20
flags notify_events uint: DN_* ACCESS MODIFY CREATE DELETE RENAME ATTRIB MULTISHOT
enum lock_type int: F_* RDLCK WRLCK UNLCK
enum owner_type int: F_OWNER_* TID PID PGRP
struct flock = struct flock {
	l_type: lock_type, l_whence: whence, l_start: long, l_len: long, l_pid: returned pid }
struct flock64 = struct flock64 {
	l_type: lock_type, l_whence: whence, l_start: long, l_len: long, l_pid: returned pid }
struct f_owner_ex = struct f_owner_ex { type: owner_type, pid: pid }

flags ring_setup_flags uint: IORING_SETUP_* IOPOLL SQPOLL SQ_AFF CQSIZE CLAMP ATTACH_WQ R_DISABLED
	SUBMIT_ALL COOP_TASKRUN TASKRUN_FLAG SQE128 CQE32 SINGLE_ISSUER DEFER_TASKRUN
flags ring_enter_flags uint: IORING_ENTER_* GETEVENTS SQ_WAKEUP SQ_WAIT EXT_ARG REGISTERED_RING
enum ring_operation uint: IORING_* REGISTER_BUFFERS UNREGISTER_BUFFERS REGISTER_FILES
	UNREGISTER_FILES REGISTER_EVENTFD UNREGISTER_EVENTFD REGISTER_FILES_UPDATE
	REGISTER_EVENTFD_ASYNC REGISTER_PROBE REGISTER_PERSONALITY UNREGISTER_PERSONALITY
	REGISTER_RESTRICTIONS REGISTER_ENABLE_RINGS REGISTER_FILES2 REGISTER_FILES_UPDATE2
	REGISTER_BUFFERS2 REGISTER_BUFFERS_UPDATE REGISTER_IOWQ_AFF UNREGISTER_IOWQ_AFF
	REGISTER_IOWQ_MAX_WORKERS REGISTER_RING_FDS UNREGISTER_RING_FDS REGISTER_PBUF_RING
	UNREGISTER_PBUF_RING REGISTER_SYNC_CANCEL REGISTER_FILE_ALLOC_RANGE
struct io_uring_params = struct io_uring_params {
	sq_entries: uint, cq_entries: returned uint, flags: ring_setup_flags, features: returned hex }

%desc:
_llseek(fd: fd, offset_high: ulong, offset_low: ulong, result: out offset, whence: whence)
cachestat=451(fd: fd, cstat_range: in u64[2], cstat: out u64[5], flags: hex32)
close(fd: fd)
copy_file_range(fd_in: fd, off_in: inout offset, fd_out: fd, off_out: inout offset, len: size,
	flags: hex32)
dup(fildes: fd)
dup2(oldfd: fd, newfd: fd)
dup3(oldfd: fd, newfd: fd, flags: cloexec)
fadvise64(fd: fd, offset: offset, len: size, advice: file_advice)
fadvise64_64(fd: fd, offset: offset, len: offset, advice: file_advice)
fallocate(fd: fd, mode: fallocate_mode, offset: offset, len: offset)
fcntl(fd: fd, cmd: fcntl_command, arg: switch(cmd) {
		F_GETFD F_GETFL F_GETOWN F_GETSIG F_GETLEASE F_GETPIPE_SZ F_GET_SEALS
		F_CREATED_QUERY: none,
		F_DUPFD F_DUPFD_CLOEXEC F_SETOWN F_SETPIPE_SZ: int,
		F_DUPFD_QUERY: fd, F_SETFD: fd_flags, F_SETFL: open_flags, F_SETSIG: signal,
		F_SETLEASE: lock_type, F_NOTIFY: notify_events, F_ADD_SEALS: seals,
		F_GETLK: inout flock, F_SETLK F_SETLKW: in flock,
		F_GETLK64 F_OFD_GETLK: inout flock64,
		F_SETLK64 F_SETLKW64 F_OFD_SETLK F_OFD_SETLKW: in flock64,
		F_GETOWN_EX: out f_owner_ex, F_SETOWN_EX: in f_owner_ex, else: hex })
	-> switch(cmd) {
		F_GETFD: fd_flags, F_GETFL: open_flags, F_GET_SEALS: seals, F_GETLEASE: lock_type,
		else: long }
fcntl64 = fcntl
fdatasync(fd: fd)
flock(fd: fd, cmd: flock_operation)
fsync(fd: fd)
io_uring_setup(entries: uint, params: inout io_uring_params)
lseek(fd: fd, offset: long, whence: whence)
memfd_create(uname: text, flags: memfd_flags)
memfd_secret(flags: cloexec)
pipe(fildes: out fd[2])
pipe2(fildes: out fd[2], flags: pipe_flags)
pread64(fd: fd, buf: fill byte[count], count: size, pos: offset)
preadv(fd: fd, vec: in iovec_out[vlen], vlen: ulong, pos_l: ulong, pos_h: ulong)
preadv2(fd: fd, vec: in iovec_out[vlen], vlen: ulong, pos_l: long, pos_h: long, flags: rw_flags)
pwrite64(fd: fd, buf: in byte[count], count: size, pos: offset)
pwritev = preadv with iovec_out=iovec
pwritev2 = preadv2 with iovec_out=iovec
read(fd: fd, buf: fill byte[count], count: size)
readahead(fd: fd, offset: offset, count: size)
readv(fd: fd, vec: in iovec_out[vlen], vlen: ulong)
splice(fd_in: fd, off_in: inout offset, fd_out: fd, off_out: inout offset, len: size,
	flags: splice_flags)
sync_file_range(fd: fd, offset: offset, nbytes: offset, flags: sync_range_flags)
syncfs(fd: fd)
tee(fdin: fd, fdout: fd, len: size, flags: splice_flags)
vmsplice(fd: fd, uiov: in iovec_range[nr_segs], nr_segs: ulong, flags: splice_flags)
write(fd: fd, buf: in byte[count], count: size)
writev = readv with iovec_out=iovec

%desc %net:
sendfile(out_fd: fd, in_fd: fd, offset: inout long, count: size)
sendfile64(out_fd: fd, in_fd: fd, offset: inout offset, count: size)

%desc %signal:
io_uring_enter(fd: switch(flags & IORING_ENTER_REGISTERED_RING) { 0: fd, else: int },
	to_submit: uint, min_complete: uint, flags: ring_enter_flags, argp: address, argsz: size)

%desc %memory:
io_uring_register(fd: switch(opcode & 0x80000000) { 0: fd, else: int }, opcode: ring_operation,
	arg: address, nr_args: uint)

%memory:
io_destroy(ctx: hex)
io_setup(nr_events: uint, ctxp: out hex)

%none:
close_range(fd: uint, max_fd: uint, flags: close_range_flags)
io_cancel(ctx_id: hex, iocb: address, result: address)
io_getevents(ctx_id: hex, min_nr: long, nr: long, events: address, timeout: in timespec)
io_pgetevents(ctx_id: hex, min_nr: long, nr: long, events: address, timeout: in timespec,
	usig: in sigset_argpack)
io_pgetevents_time64 = io_pgetevents with timespec=timespec64
io_submit(ctx_id: hex, nr: long, iocbpp: in address[nr])
