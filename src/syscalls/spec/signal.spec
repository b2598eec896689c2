# Signals.

enum signal int: SIG* HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT
	CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS
type sigset = set(signal, 8)
type old_sigset = set(signal, 4)
struct sigset_argpack = struct sigset_argpack { ss: in sigset, ss_len: size }

enum handler address: * SIG_DFL SIG_IGN
flags action_flags ulong: SA_* NOCLDSTOP NOCLDWAIT SIGINFO RESTORER ONSTACK RESTART NODEFER RESETHAND
struct sigaction = struct rt_sigaction {
	sa_handler=handler: handler, sa_mask=mask: sigset, sa_flags=flags: action_flags }
struct old_sigaction @i386 = struct sigaction {
	sa_handler: handler, sa_mask: old_sigset, sa_flags: action_flags }
enum mask_operation int: SIG_* BLOCK UNBLOCK SETMASK
flags stack_flags int: SS_* ONSTACK DISABLE AUTODISARM
struct stack = stack_t { ss_sp: address, ss_flags: stack_flags, ss_size: size }

enum sender_code int: SI_* USER KERNEL QUEUE TIMER MESGQ ASYNCIO SIGIO TKILL
enum child_code int: sender_code CLD_* EXITED KILLED DUMPED TRAPPED STOPPED CONTINUED
enum segv_code int: sender_code SEGV_* MAPERR ACCERR BNDERR PKUERR
enum bus_code int: sender_code BUS_* ADRALN ADRERR OBJERR MCEERR_AR MCEERR_AO
enum ill_code int: sender_code ILL_* ILLOPC ILLOPN ILLADR ILLTRP PRVOPC PRVREG COPROC BADSTK
enum fpe_code int: sender_code FPE_* INTDIV INTOVF FLTDIV FLTOVF FLTUND FLTRES FLTINV FLTSUB
enum trap_code int: sender_code TRAP_* BRKPT TRACE BRANCH HWBKPT UNK PERF
enum sys_code int: sender_code SYS_* SECCOMP USER_DISPATCH
struct siginfo_sender = siginfo_t { si_pid: pid, si_uid: uid }
struct siginfo_queued = siginfo_t { si_pid: pid, si_uid: uid, si_int: int }
struct siginfo_timer = siginfo_t { si_tid: int, si_overrun: int }
struct siginfo_exited = siginfo_t { si_pid: pid, si_uid: uid, si_status: int }
struct siginfo_child = siginfo_t { si_pid: pid, si_uid: uid, si_status: signal }
struct siginfo_fault = siginfo_t { si_addr: address }
struct siginfo_seccomp = siginfo_t { si_call_addr: address, si_syscall: int, si_arch: hex }
struct siginfo = siginfo_t {
	si_signo: signal,
	si_code: switch(si_signo) {
		SIGCHLD: child_code, SIGSEGV: segv_code, SIGBUS: bus_code, SIGILL: ill_code,
		SIGFPE: fpe_code, SIGTRAP: trap_code, SIGSYS: sys_code, else: sender_code },
	...: switch(si_code) {
		SI_USER SI_TKILL: siginfo_sender, SI_QUEUE SI_MESGQ: siginfo_queued,
		SI_TIMER: siginfo_timer, SI_KERNEL: none,
		else: switch(si_signo) {
			SIGCHLD: switch(si_code) { CLD_EXITED: siginfo_exited, else: siginfo_child },
			SIGSEGV SIGBUS SIGILL SIGFPE SIGTRAP: siginfo_fault,
			SIGSYS: siginfo_seccomp, else: none } } }

enum notification int: SIGEV_* SIGNAL NONE THREAD THREAD_ID
struct sigevent = struct sigevent { sigev_notify: notification, sigev_signo: signal }

%signal:
pause()
rt_sigaction(sig: signal, act: in sigaction, oact: out sigaction, sigsetsize: size)
rt_sigpending(uset: out sigset, sigsetsize: size)
rt_sigprocmask(how: mask_operation, nset: in sigset, oset: out sigset, sigsetsize: size)
rt_sigreturn()
rt_sigsuspend(unewset: in sigset, sigsetsize: size)
rt_sigtimedwait(uthese: in sigset, uinfo: out siginfo, uts: in timespec, sigsetsize: size) -> signal
rt_sigtimedwait_time64 = rt_sigtimedwait with timespec=timespec64
sgetmask() -> hex
sigaction(sig: signal, act: in old_sigaction, oact: out old_sigaction)
sigaltstack(uss: in stack, uoss: out stack)
signal(sig: signal, handler: handler) -> address
sigpending(uset: out old_sigset)
sigprocmask(how: mask_operation, nset: in old_sigset, oset: out old_sigset)
sigreturn()
sigsuspend(unused1: none, unused2: none, mask: old_sigset)
ssetmask(newmask: old_sigset) -> hex

%signal %process:
kill(pid: pid, sig: signal)
rt_sigqueueinfo(pid: pid, sig: signal, uinfo: in siginfo)
rt_tgsigqueueinfo(tgid: pid, pid: pid, sig: signal, uinfo: in siginfo)
tgkill(tgid: pid, pid: pid, sig: signal)
tkill = kill

%signal %desc:
signalfd(ufd: fd, user_mask: in sigset, sizemask: size)
signalfd4(ufd: fd, user_mask: in sigset, sizemask: size, flags: cloexec_nonblock)

%signal %process %desc:
pidfd_send_signal(pidfd: fd, sig: signal, info: in siginfo, flags: hex32)

%none:
restart_syscall()
