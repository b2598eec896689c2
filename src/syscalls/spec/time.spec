# Clocks, sleeps and timers.

flags timer_flags int: TIMER_* ABSTIME
flags timerfd_flags int: TFD_* TIMER_ABSTIME TIMER_CANCEL_ON_SET
enum interval_timer int: ITIMER_* REAL VIRTUAL PROF
struct itimerval = struct __kernel_old_itimerval { it_interval: timeval, it_value: timeval }
struct itimerspec = struct itimerspec { it_interval: timespec, it_value: timespec }
struct itimerspec64 = struct __kernel_itimerspec { it_interval: timespec64, it_value: timespec64 }
struct timezone = struct timezone { tz_minuteswest: int, tz_dsttime: int }
struct tms = struct tms { tms_utime: long, tms_stime: long, tms_cutime: long, tms_cstime: long }

%none:
adjtimex(txc_p: address)
alarm(seconds: uint)
clock_adjtime(which_clock: clock, utx: address)
clock_adjtime64 = clock_adjtime
clock_getres = clock_gettime
clock_getres_time64 = clock_gettime with timespec=timespec64
clock_gettime(which_clock: clock, tp: out timespec)
clock_gettime64 = clock_gettime with timespec=timespec64
clock_nanosleep(which_clock: clock, flags: timer_flags, rqtp: in timespec,
	rmtp: switch(flags & TIMER_ABSTIME) { 0: left timespec, else: address })
clock_nanosleep_time64 = clock_nanosleep with timespec=timespec64
clock_settime(which_clock: clock, tp: in timespec)
clock_settime64 = clock_settime with timespec=timespec64
getitimer(which: interval_timer, value: out itimerval)
gettimeofday(tv: out timeval, tz: out timezone)
nanosleep(rqtp: in timespec, rmtp: left timespec)
setitimer(which: interval_timer, value: in itimerval, ovalue: out itimerval)
settimeofday(tv: in timeval, tz: in timezone)
stime(tptr: in long)
time(tloc: out long)
timer_create(which_clock: clock, timer_event_spec: in sigevent, created_timer_id: out int)
timer_delete(timer_id: int)
timer_getoverrun(timer_id: int)
timer_gettime(timer_id: int, setting: out itimerspec)
timer_gettime64 = timer_gettime with itimerspec=itimerspec64
timer_settime(timer_id: int, flags: timer_flags, new_setting: in itimerspec,
	old_setting: out itimerspec)
timer_settime64 = timer_settime with itimerspec=itimerspec64
times(tbuf: out tms)

%desc:
timerfd_create(clockid: clock, flags: cloexec_nonblock)
timerfd_gettime(ufd: fd, otmr: out itimerspec)
timerfd_gettime64 = timerfd_gettime with itimerspec=itimerspec64
timerfd_settime(ufd: fd, flags: timerfd_flags, utmr: in itimerspec, otmr: out itimerspec)
timerfd_settime64 = timerfd_settime with itimerspec=itimerspec64
