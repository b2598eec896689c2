# Mounts, swap and quotas.

flags mount_flags ulong: MS_* RDONLY NOSUID NODEV NOEXEC SYNCHRONOUS REMOUNT MANDLOCK DIRSYNC
	NOSYMFOLLOW NOATIME NODIRATIME BIND MOVE REC SILENT POSIXACL UNBINDABLE PRIVATE SLAVE SHARED
	RELATIME I_VERSION STRICTATIME LAZYTIME
flags umount_flags int: MNT_* FORCE=1 DETACH=2 EXPIRE=4 UMOUNT_* NOFOLLOW=8
flags mount_attributes uint: MOUNT_ATTR_* RDONLY NOSUID NODEV NOEXEC NOATIME STRICTATIME NODIRATIME
	IDMAP NOSYMFOLLOW
struct mount_attr = struct mount_attr {
	attr_set: mount_attributes, attr_clr: mount_attributes, propagation: mount_flags,
	userns_fd: u64 }
flags open_tree_flags uint: OPEN_TREE_* CLONE CLOEXEC AT_* EMPTY_PATH NO_AUTOMOUNT RECURSIVE
	SYMLINK_NOFOLLOW
flags move_mount_flags uint: MOVE_MOUNT_* F_SYMLINKS F_AUTOMOUNTS F_EMPTY_PATH T_SYMLINKS
	T_AUTOMOUNTS T_EMPTY_PATH SET_GROUP BENEATH=0x200
flags fsopen_flags uint: FSOPEN_* CLOEXEC
flags fsmount_flags uint: FSMOUNT_* CLOEXEC
flags fspick_flags uint: FSPICK_* CLOEXEC SYMLINK_NOFOLLOW NO_AUTOMOUNT EMPTY_PATH
enum fsconfig_command uint: FSCONFIG_* SET_FLAG SET_STRING SET_BINARY SET_PATH SET_PATH_EMPTY SET_FD
	CMD_CREATE CMD_RECONFIGURE CMD_CREATE_EXCL=8
flags swap_flags int: SWAP_FLAG_* PREFER=0x8000 DISCARD=0x10000 DISCARD_ONCE=0x20000
	DISCARD_PAGES=0x40000

%file:
mount(dev_name: path, dir_name: path, type: text, flags: mount_flags, data: text)
pivot_root(new_root: path, put_old: path)
quotactl(cmd: hex32, special: path, id: uid, addr: address)
swapoff(specialfile: path)
swapon(specialfile: path, swap_flags: swap_flags)
umount(name: path)
umount2(name: path, flags: umount_flags)

%file %desc:
fsconfig(fd: fd, cmd: fsconfig_command, _key: text, _value: switch(cmd) {
		FSCONFIG_SET_STRING FSCONFIG_SET_PATH FSCONFIG_SET_PATH_EMPTY: path,
		FSCONFIG_SET_BINARY: in byte[aux], else: address },
	aux: switch(cmd) {
		FSCONFIG_SET_PATH FSCONFIG_SET_PATH_EMPTY FSCONFIG_SET_FD: dirfd, else: int })
fspick(dfd: dirfd, path: path, flags: fspick_flags)
mount_setattr(dfd: dirfd, path: path, flags: at_flags, uattr: in mount_attr<usize>, usize: size)
move_mount(from_dfd: dirfd, from_pathname: path, to_dfd: dirfd, to_pathname: path,
	flags: move_mount_flags)
open_tree(dfd: dirfd, filename: path, flags: open_tree_flags)
open_tree_attr=467(dfd: dirfd, filename: path, flags: open_tree_flags, uattr: in mount_attr<usize>,
	usize: size)

%desc:
fsmount(fs_fd: fd, flags: fsmount_flags, attr_flags: mount_attributes)
fsopen(_fs_name: text, flags: fsopen_flags)
quotactl_fd(fd: fd, cmd: hex32, id: uid, addr: address)

%none:
listmount=458(req: address, mnt_ids: fill u64[nr_mnt_ids], nr_mnt_ids: size, flags: hex32)
statmount=457(req: address, buf: address, bufsize: size, flags: hex32)
sysfs(option: int, arg1: hex, arg2: hex)
