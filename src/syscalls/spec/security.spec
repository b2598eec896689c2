# Credentials, capabilities, keys and sandboxes.

enum capability uint: CAP_* CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID
	SETPCAP LINUX_IMMUTABLE NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER
	SYS_MODULE SYS_RAWIO SYS_CHROOT SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE
	SYS_TIME SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL SETFCAP MAC_OVERRIDE MAC_ADMIN
	SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE
struct cap_header = struct __user_cap_header_struct { version: hex, pid: pid }
struct cap_data = struct __user_cap_data_struct { effective: hex, permitted: hex, inheritable: hex }

enum keyring int: KEY_SPEC_* THREAD_KEYRING PROCESS_KEYRING SESSION_KEYRING USER_KEYRING
	USER_SESSION_KEYRING GROUP_KEYRING REQKEY_AUTH_KEY
enum key_operation int: KEYCTL_* GET_KEYRING_ID JOIN_SESSION_KEYRING UPDATE REVOKE CHOWN SETPERM
	DESCRIBE CLEAR LINK UNLINK SEARCH READ INSTANTIATE NEGATE SET_REQKEY_KEYRING SET_TIMEOUT
	ASSUME_AUTHORITY GET_SECURITY SESSION_TO_PARENT REJECT INVALIDATE GET_PERSISTENT

enum seccomp_operation uint: SECCOMP_* SET_MODE_STRICT SET_MODE_FILTER GET_ACTION_AVAIL
	GET_NOTIF_SIZES
flags seccomp_flags uint: SECCOMP_FILTER_FLAG_* TSYNC LOG SPEC_ALLOW NEW_LISTENER TSYNC_ESRCH
	WAIT_KILLABLE_RECV
flags ruleset_flags uint: LANDLOCK_CREATE_RULESET_* VERSION=1
enum rule_type int: LANDLOCK_RULE_* PATH_BENEATH=1 NET_PORT=2

# On i386 the plain names take 16-bit ids, and the names that end in 32 take whole ones.
%none:
add_key(_type: text, _description: text, _payload: in byte[plen], plen: size, ringid: keyring)
capget(header: in cap_header, dataptr: out cap_data)
capset(header: in cap_header, data: in cap_data)
getegid()
getegid32()
geteuid()
geteuid32()
getgid()
getgid32()
getgroups(gidsetsize: int, grouplist: fill uid[gidsetsize])
getgroups @i386 = getgroups with uid=uid16
getgroups32 = getgroups
getresgid(rgidp: out uid, egidp: out uid, sgidp: out uid)
getresgid @i386 = getresgid with uid=uid16
getresgid32 = getresgid
getresuid(ruidp: out uid, euidp: out uid, suidp: out uid)
getresuid @i386 = getresuid with uid=uid16
getresuid32 = getresuid
getuid()
getuid32()
keyctl(option: key_operation, arg2: hex, arg3: hex, arg4: hex, arg5: hex)
lsm_get_self_attr=459(attr: uint, ctx: address, size: inout uint, flags: hex32)
lsm_list_modules=461(ids: address, size: inout uint, flags: hex32)
lsm_set_self_attr=460(attr: uint, ctx: address, size: uint, flags: hex32)
request_key(_type: text, _description: text, _callout_info: text, destringid: keyring)
seccomp(op: seccomp_operation, flags: seccomp_flags, uargs: address)
setfsgid = setgid
setfsgid @i386 = setgid with uid=uid16
setfsgid32 = setgid
setfsuid = setuid
setfsuid @i386 = setuid with uid=uid16
setfsuid32 = setuid
setgid(gid: uid)
setgid @i386 = setgid with uid=uid16
setgid32 = setgid
setgroups(gidsetsize: int, grouplist: in uid[gidsetsize])
setgroups @i386 = setgroups with uid=uid16
setgroups32 = setgroups
setregid(rgid: uid, egid: uid)
setregid @i386 = setregid with uid=uid16
setregid32 = setregid
setresgid(rgid: uid, egid: uid, sgid: uid)
setresgid @i386 = setresgid with uid=uid16
setresgid32 = setresgid
setresuid(ruid: uid, euid: uid, suid: uid)
setresuid @i386 = setresuid with uid=uid16
setresuid32 = setresuid
setreuid(ruid: uid, euid: uid)
setreuid @i386 = setreuid with uid=uid16
setreuid32 = setreuid
setuid(uid: uid)
setuid @i386 = setuid with uid=uid16
setuid32 = setuid

%desc:
landlock_add_rule(ruleset_fd: fd, rule_type: rule_type, rule_attr: address, flags: hex32)
landlock_create_ruleset(attr: address, size: size, flags: ruleset_flags)
landlock_restrict_self(ruleset_fd: fd, flags: hex32)
