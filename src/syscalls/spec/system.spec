# The machine and its kernel.

struct utsname = struct new_utsname {
	sysname: char[], nodename: char[], release: char[], machine: char[] }
struct sysinfo = struct sysinfo {
	uptime: long, totalram: ulong, freeram: ulong, totalswap: ulong, freeswap: ulong,
	procs: uint, mem_unit: uint }
flags random_flags uint: GRND_* NONBLOCK RANDOM INSECURE
enum reboot_command hex32: LINUX_REBOOT_CMD_* RESTART HALT CAD_ON CAD_OFF POWER_OFF RESTART2
	SW_SUSPEND KEXEC
enum log_action int: SYSLOG_ACTION_* CLOSE=0 OPEN=1 READ=2 READ_ALL=3 READ_CLEAR=4 CLEAR=5
	CONSOLE_OFF=6 CONSOLE_ON=7 CONSOLE_LEVEL=8 SIZE_UNREAD=9 SIZE_BUFFER=10
flags module_flags int: MODULE_INIT_* IGNORE_MODVERSIONS=1 IGNORE_VERMAGIC=2 COMPRESSED_FILE=4
flags unload_flags uint: O_* NONBLOCK TRUNC

enum bpf_command int: BPF_* MAP_CREATE MAP_LOOKUP_ELEM MAP_UPDATE_ELEM MAP_DELETE_ELEM
	MAP_GET_NEXT_KEY PROG_LOAD OBJ_PIN OBJ_GET PROG_ATTACH PROG_DETACH PROG_TEST_RUN
	PROG_GET_NEXT_ID MAP_GET_NEXT_ID PROG_GET_FD_BY_ID MAP_GET_FD_BY_ID OBJ_GET_INFO_BY_FD
	PROG_QUERY RAW_TRACEPOINT_OPEN BTF_LOAD BTF_GET_FD_BY_ID TASK_FD_QUERY
	MAP_LOOKUP_AND_DELETE_ELEM MAP_FREEZE BTF_GET_NEXT_ID MAP_LOOKUP_BATCH
	MAP_LOOKUP_AND_DELETE_BATCH MAP_UPDATE_BATCH MAP_DELETE_BATCH LINK_CREATE LINK_UPDATE
	LINK_GET_FD_BY_ID LINK_GET_NEXT_ID ENABLE_STATS ITER_CREATE LINK_DETACH PROG_BIND_MAP
enum perf_type uint: PERF_TYPE_* HARDWARE SOFTWARE TRACEPOINT HW_CACHE RAW BREAKPOINT
struct perf_event_attr = struct perf_event_attr {
	type: perf_type, size: uint, config: hex, sample_period: u64, sample_type: hex }
flags perf_flags ulong: PERF_FLAG_* FD_NO_GROUP FD_OUTPUT PID_CGROUP FD_CLOEXEC

%none:
_sysctl(args: address)
bdflush(func: int, data: long)
delete_module(name_user: text, flags: unload_flags)
getrandom(ubuf: fill byte[len], len: size, flags: random_flags)
init_module(umod: address, len: size, uargs: text)
ioperm(from: hex, num: ulong, turn_on: int)
iopl(level: uint)
kexec_load(entry: address, nr_segments: ulong, segments: address, flags: hex)
oldolduname(name: address)
olduname(name: address)
reboot(magic1: hex32, magic2: hex32, cmd: reboot_command, arg: address)
setdomainname(name: in char[len], len: int)
sethostname(name: in char[len], len: int)
sysinfo(info: out sysinfo)
syslog(type: log_action, buf: address, len: int)
uname(name: out utsname)
vhangup()

%desc:
bpf(cmd: bpf_command, uattr: address, size: uint)
finit_module(fd: fd, uargs: text, flags: module_flags)
kexec_file_load(kernel_fd: fd, initrd_fd: fd, cmdline_len: size, cmdline_ptr: text, flags: hex)
perf_event_open(attr_uptr: in perf_event_attr, pid: pid, cpu: int, group_fd: fd, flags: perf_flags)
