# Scheduling, priorities and futexes.

enum policy_base int: SCHED_* NORMAL FIFO RR BATCH IDLE DEADLINE EXT=7
flags policy int: policy_base&0xff SCHED_* RESET_ON_FORK
struct sched_attr = struct sched_attr {
	sched_policy: policy, sched_flags: hex, sched_nice: int, sched_priority: uint,
	sched_runtime: u64, sched_deadline: u64, sched_period: u64 }
enum priority_target int: PRIO_* PROCESS PGRP USER
enum io_priority_target int: IOPRIO_WHO_* PROCESS PGRP USER

enum futex_command int: FUTEX_* WAIT WAKE FD REQUEUE CMP_REQUEUE WAKE_OP LOCK_PI UNLOCK_PI TRYLOCK_PI
	WAIT_BITSET WAKE_BITSET WAIT_REQUEUE_PI CMP_REQUEUE_PI LOCK_PI2
flags futex_operation int: futex_command&0x7f FUTEX_* PRIVATE_FLAG CLOCK_REALTIME
enum futex_size uint: FUTEX2_* SIZE_U8=0 SIZE_U16=1 SIZE_U32=2 SIZE_U64=3
flags futex2_flags uint: futex_size&3 FUTEX2_* NUMA=4 PRIVATE=0x80
struct futex_waitv = struct futex_waitv { val: u64, uaddr: address, flags: futex2_flags }

%none:
futex(uaddr: address, op: futex_operation, val: uint,
	utime: switch(op & 0x7f) {
		FUTEX_WAIT FUTEX_WAIT_BITSET FUTEX_LOCK_PI FUTEX_LOCK_PI2
		FUTEX_WAIT_REQUEUE_PI: in timespec,
		FUTEX_REQUEUE FUTEX_CMP_REQUEUE FUTEX_CMP_REQUEUE_PI FUTEX_WAKE_OP: uint, else: none },
	uaddr2: switch(op & 0x7f) {
		FUTEX_REQUEUE FUTEX_CMP_REQUEUE FUTEX_CMP_REQUEUE_PI FUTEX_WAKE_OP
		FUTEX_WAIT_REQUEUE_PI: address, else: none },
	val3: switch(op & 0x7f) {
		FUTEX_WAIT_BITSET FUTEX_WAKE_BITSET FUTEX_WAKE_OP: hex32,
		FUTEX_CMP_REQUEUE FUTEX_CMP_REQUEUE_PI: uint, else: none })
futex_requeue=456(waiters: in futex_waitv[2], flags: hex32, nr_wake: int, nr_requeue: int)
futex_time64 = futex with timespec=timespec64
futex_wait=455(uaddr: address, val: ulong, mask: hex, flags: futex2_flags, timeout: in timespec64,
	clockid: clock)
futex_waitv(waiters: in futex_waitv[nr_futexes], nr_futexes: uint, flags: hex32,
	timeout: in timespec64, clockid: clock)
futex_wake=454(uaddr: address, mask: hex, nr: int, flags: futex2_flags)
getcpu(cpup: out uint, nodep: out uint)
getpriority(which: priority_target, who: int)
ioprio_get(which: io_priority_target, who: int) -> hex
ioprio_set(which: io_priority_target, who: int, ioprio: hex32)
nice(increment: int)
sched_get_priority_max(policy: policy)
sched_get_priority_min(policy: policy)
sched_getaffinity(pid: pid, len: uint, user_mask_ptr: fill bit<len>)
sched_getattr(pid: pid, uattr: out sched_attr<usize>, usize: uint, flags: hex32)
sched_getparam(pid: pid, param: out int)
sched_getscheduler(pid: pid) -> policy
sched_rr_get_interval(pid: pid, interval: out timespec)
sched_rr_get_interval_time64 = sched_rr_get_interval with timespec=timespec64
sched_setaffinity(pid: pid, len: uint, user_mask_ptr: in bit<len>)
sched_setattr(pid: pid, uattr: in sched_attr, flags: hex32)
sched_setparam(pid: pid, param: in int)
sched_setscheduler(pid: pid, policy: policy, param: in int)
sched_yield()
setpriority(which: priority_target, who: int, niceval: int)
