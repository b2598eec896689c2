# Starting, ending and controlling processes.

flags clone_options u64: CLONE_* VM FS FILES SIGHAND PIDFD PTRACE VFORK PARENT THREAD NEWNS SYSVSEM
	SETTLS PARENT_SETTID CHILD_CLEARTID DETACHED UNTRACED CHILD_SETTID NEWCGROUP NEWUTS NEWIPC
	NEWUSER NEWPID NEWNET IO
flags clone_flags ulong: clone_options signal&CSIGNAL
flags clone3_flags u64: clone_options CLONE_* NEWTIME CLEAR_SIGHAND INTO_CGROUP
flags namespace_flags uint: clone_options CLONE_* NEWTIME
struct clone_args = struct clone_args {
	flags: clone3_flags, pidfd: address, child_tid: address, parent_tid: address,
	exit_signal: signal, stack: address, stack_size: size, tls: address, set_tid_size: size,
	cgroup: u64 }

flags wait_options int: * WNOHANG WUNTRACED WEXITED WCONTINUED WNOWAIT __WNOTHREAD __WALL __WCLONE
enum wait_target int: P_* ALL PID PGID PIDFD
struct rusage = struct rusage { ru_utime: timeval, ru_stime: timeval, ru_maxrss: long }
enum usage_target int: RUSAGE_* SELF CHILDREN THREAD

enum resource uint: RLIMIT_* CPU FSIZE DATA STACK CORE RSS NPROC NOFILE MEMLOCK AS LOCKS SIGPENDING
	MSGQUEUE NICE RTPRIO RTTIME
enum limit ulong: RLIM_* INFINITY
enum limit64 u64: RLIM64_* INFINITY
struct rlimit = struct rlimit { rlim_cur: limit, rlim_max: limit }
struct rlimit64 = struct rlimit64 { rlim_cur: limit64, rlim_max: limit64 }

enum prctl_option int: PR_* SET_PDEATHSIG GET_PDEATHSIG GET_DUMPABLE SET_DUMPABLE GET_KEEPCAPS
	SET_KEEPCAPS SET_NAME GET_NAME GET_SECCOMP SET_SECCOMP CAPBSET_READ CAPBSET_DROP GET_TSC
	SET_TSC GET_SECUREBITS SET_SECUREBITS SET_TIMERSLACK GET_TIMERSLACK TASK_PERF_EVENTS_DISABLE
	TASK_PERF_EVENTS_ENABLE MCE_KILL MCE_KILL_GET SET_MM SET_PTRACER SET_CHILD_SUBREAPER
	GET_CHILD_SUBREAPER SET_NO_NEW_PRIVS GET_NO_NEW_PRIVS GET_TID_ADDRESS SET_THP_DISABLE
	GET_THP_DISABLE CAP_AMBIENT SVE_SET_VL SVE_GET_VL GET_SPECULATION_CTRL SET_SPECULATION_CTRL
	PAC_RESET_KEYS SET_TAGGED_ADDR_CTRL GET_TAGGED_ADDR_CTRL SET_IO_FLUSHER GET_IO_FLUSHER
	SET_SYSCALL_USER_DISPATCH SCHED_CORE SET_VMA SET_MDWE=65 GET_MDWE=66 GET_AUXV=0x41555856
enum ambient_operation ulong: PR_CAP_AMBIENT_* IS_SET RAISE LOWER CLEAR_ALL
enum seccomp_mode ulong: SECCOMP_MODE_* DISABLED STRICT FILTER
# Programs leave rubbish in the arguments that these options do not read.
type prctl_extra = switch(option) {
	PR_SET_PDEATHSIG PR_GET_PDEATHSIG PR_GET_DUMPABLE PR_SET_DUMPABLE PR_GET_KEEPCAPS
	PR_SET_KEEPCAPS PR_SET_NAME PR_GET_NAME PR_GET_SECCOMP PR_CAPBSET_READ PR_CAPBSET_DROP
	PR_GET_SECUREBITS PR_SET_SECUREBITS PR_SET_TIMERSLACK PR_GET_TIMERSLACK PR_SET_PTRACER
	PR_SET_CHILD_SUBREAPER PR_GET_CHILD_SUBREAPER: none, else: hex }

enum arch_option int: ARCH_* SET_GS? SET_FS? GET_FS? GET_GS? GET_CPUID? SET_CPUID? GET_XCOMP_SUPP?
	GET_XCOMP_PERM? REQ_XCOMP_PERM? SHSTK_ENABLE=0x5001 SHSTK_DISABLE=0x5002 SHSTK_LOCK=0x5003
	SHSTK_STATUS=0x5005

enum ptrace_request long: PTRACE_* TRACEME PEEKTEXT PEEKDATA PEEKUSR POKETEXT POKEDATA POKEUSR CONT
	KILL SINGLESTEP GETREGS? SETREGS? GETFPREGS? SETFPREGS? ATTACH DETACH SYSCALL SETOPTIONS
	GETEVENTMSG GETSIGINFO SETSIGINFO GETREGSET SETREGSET SEIZE INTERRUPT LISTEN PEEKSIGINFO
	GETSIGMASK SETSIGMASK SECCOMP_GET_FILTER GET_SYSCALL_INFO
enum personality_base uint: PER_* LINUX LINUX32
flags personality uint: personality_base&PER_MASK * UNAME26 ADDR_NO_RANDOMIZE MMAP_PAGE_ZERO
	ADDR_COMPAT_LAYOUT READ_IMPLIES_EXEC ADDR_LIMIT_32BIT ADDR_LIMIT_3GB
enum comparison int: KCMP_* FILE VM FILES FS SIGHAND IO SYSVSEM EPOLL_TFD
flags pidfd_flags uint: O_* NONBLOCK PIDFD_* THREAD=0x80
flags rseq_flags int: RSEQ_FLAG_* UNREGISTER

%process:
clone(clone_flags: clone_flags, newsp: address, parent_tidptr: address, tls: address,
	child_tidptr: address)
clone @x86_64 (clone_flags: clone_flags, newsp: address, parent_tidptr: address,
	child_tidptr: address, tls: address)
clone3(uargs: in clone_args<size>, size: size)
exit(error_code: int)
exit_group = exit
fork()
vfork()
wait4(upid: pid, stat_addr: fill wait_status, options: wait_options, ru: fill rusage)
waitid(which: wait_target, upid: switch(which) { P_PIDFD: fd, else: pid }, infop: out siginfo,
	options: wait_options, ru: out rusage)
waitpid(pid: pid, stat_addr: fill wait_status, options: wait_options)

%process %file:
execve(filename: path, argv: argv, envp: address)

%process %file %desc:
execveat(fd: dirfd, filename: path, argv: argv, envp: address, flags: at_flags)

%desc:
pidfd_getfd(pidfd: fd, fd: int, flags: hex32)
pidfd_open(pid: pid, flags: pidfd_flags)
setns(fd: fd, flags: namespace_flags)

%none:
arch_prctl(option: arch_option, arg2: switch(option) {
	ARCH_GET_FS ARCH_GET_GS: out address, else: hex })
get_robust_list(pid: pid, head_ptr: out address, len_ptr: out size)
get_thread_area(u_info: address)
getpgid(pid: pid)
getpgrp()
getpid()
getppid()
getrlimit(resource: resource, rlim: out rlimit)
getrusage(who: usage_target, ru: out rusage)
getsid(pid: pid)
gettid()
kcmp(pid1: pid, pid2: pid, type: comparison, idx1: ulong, idx2: ulong)
listns=470(req: address, ns_ids: fill u64[nr_ns_ids], nr_ns_ids: size, flags: hex32)
modify_ldt(func: int, ptr: address, bytecount: ulong)
personality(personality: personality) -> hex
prctl(option: prctl_option, arg2: switch(option) {
		PR_SET_NAME: text, PR_GET_NAME: out char[16], PR_SET_PDEATHSIG: signal,
		PR_GET_PDEATHSIG: out signal, PR_GET_CHILD_SUBREAPER: out int,
		PR_CAPBSET_READ PR_CAPBSET_DROP: capability, PR_CAP_AMBIENT: ambient_operation,
		PR_SET_SECCOMP: seccomp_mode, PR_SET_PTRACER: pid,
		PR_SET_DUMPABLE PR_SET_KEEPCAPS PR_SET_TIMERSLACK PR_SET_CHILD_SUBREAPER
		PR_SET_NO_NEW_PRIVS PR_SET_THP_DISABLE: ulong,
		PR_GET_DUMPABLE PR_GET_KEEPCAPS PR_GET_SECCOMP PR_GET_SECUREBITS
		PR_GET_TIMERSLACK: none, else: hex },
	arg3: switch(option) { PR_CAP_AMBIENT: capability, else: prctl_extra }, arg4: prctl_extra,
	arg5: switch(option) { PR_SET_VMA: text, else: prctl_extra })
prlimit64(pid: pid, resource: resource, new_rlim: in rlimit64, old_rlim: out rlimit64)
ptrace(request: ptrace_request, pid: long, addr: address, data: hex)
rseq(rseq: address, rseq_len: uint, flags: rseq_flags, sig: hex32)
rseq_slice_yield=471()
set_robust_list(head: address, len: size)
set_thread_area = get_thread_area
set_tid_address(tidptr: address)
setpgid(pid: pid, pgid: pid)
setrlimit(resource: resource, rlim: in rlimit)
setsid()
ugetrlimit = getrlimit
unshare(unshare_flags: namespace_flags)
uprobe=336 @x86_64 ()
uretprobe=335 @x86_64 ()
vm86(cmd: ulong, arg: hex)
vm86old(user_vm86: address)
