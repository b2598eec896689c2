# Names in the filesystem, and what is known about files.

enum access_mode int: O_* RDONLY WRONLY RDWR
flags open_flags int: access_mode&O_ACCMODE O_* CREAT EXCL NOCTTY TRUNC APPEND NONBLOCK SYNC DSYNC
	DIRECT LARGEFILE TMPFILE DIRECTORY NOFOLLOW NOATIME CLOEXEC PATH F* ASYNC
type creation_mode = switch(flags & O_CREAT|__O_TMPFILE) { 0: none, else: mode }
flags resolve_flags u64: RESOLVE_* NO_XDEV NO_MAGICLINKS NO_SYMLINKS BENEATH IN_ROOT CACHED
struct open_how = struct open_how { flags: open_flags, mode: mode, resolve: resolve_flags }

flags access_test int: *_OK F=0 R=4 W=2 X=1
flags at_flags int: AT_* SYMLINK_NOFOLLOW SYMLINK_FOLLOW NO_AUTOMOUNT EMPTY_PATH STATX_FORCE_SYNC
	STATX_DONT_SYNC RECURSIVE EXECVE_CHECK=0x10000
flags access_flags int: AT_* SYMLINK_NOFOLLOW EACCESS EMPTY_PATH
flags unlink_flags int: AT_* REMOVEDIR
flags handle_flags int: AT_* SYMLINK_FOLLOW EMPTY_PATH HANDLE_FID=0x200 HANDLE_MNT_ID_UNIQUE=1
	HANDLE_CONNECTABLE=2
flags rename_flags uint: RENAME_* NOREPLACE EXCHANGE WHITEOUT
flags xattr_flags int: XATTR_* CREATE REPLACE

enum file_type uint: S_* IFREG IFDIR IFLNK IFCHR IFBLK IFIFO IFSOCK
flags file_mode octal: file_type&S_IFMT

struct stat = struct stat {
	st_mode: file_mode, st_size: ulong, st_ino: ulong, st_nlink: ulong, st_uid: uint,
	st_gid: uint, st_mtime: long }
struct stat64 @i386 = struct stat64 {
	st_mode: file_mode, st_size: offset, st_ino: ulong, st_nlink: ulong, st_uid: uint,
	st_gid: uint, st_mtime: long }
struct old_stat @i386 = struct __old_kernel_stat {
	st_mode: file_mode, st_size: ulong, st_ino: ulong, st_nlink: ulong, st_uid: uint,
	st_gid: uint, st_mtime: long }

flags statx_mask uint: STATX_* BASIC_STATS TYPE MODE NLINK UID GID ATIME MTIME CTIME INO SIZE BLOCKS
	BTIME MNT_ID DIOALIGN MNT_ID_UNIQUE=0x4000 SUBVOL=0x8000 WRITE_ATOMIC=0x10000
	DIO_READ_ALIGN=0x20000
flags statx_attributes u64: STATX_ATTR_* COMPRESSED IMMUTABLE APPEND NODUMP ENCRYPTED AUTOMOUNT
	MOUNT_ROOT VERITY DAX
struct statx_timestamp = struct statx_timestamp { tv_sec: long, tv_nsec: uint }
struct statx = struct statx {
	stx_mask: statx_mask, stx_attributes: statx_attributes, stx_mode: file_mode,
	stx_size: u64, stx_ino: u64, stx_nlink: uint, stx_uid: uint, stx_gid: uint,
	stx_mtime: statx_timestamp }

enum filesystem uint: *_SUPER_MAGIC EXT4 XFS BTRFS F2FS NFS PROC OVERLAYFS CGROUP CGROUP2 DEVPTS
	MSDOS ISOFS FUSE CEPH *_MAGIC TMPFS SYSFS RAMFS SQUASHFS HUGETLBFS DEBUGFS TRACEFS SELINUX
	SECURITYFS BPF_FS V9FS NSFS PIPEFS SOCKFS
struct statfs = struct statfs {
	f_type: filesystem, f_bsize: long, f_blocks: ulong, f_bfree: ulong, f_bavail: ulong,
	f_files: ulong, f_ffree: ulong }
struct statfs64 @i386 = struct statfs64 {
	f_type: filesystem, f_bsize: long, f_blocks: ulong, f_bfree: ulong, f_bavail: ulong,
	f_files: ulong, f_ffree: ulong }

enum utime_special long: UTIME_* NOW=0x3fffffff OMIT=0x3ffffffe
struct file_time = struct __kernel_old_timespec { tv_sec: long, tv_nsec: utime_special }
struct file_time64 = struct __kernel_timespec { tv_sec: long, tv_nsec: utime_special }
struct utimbuf = struct utimbuf { actime: long, modtime: long }

%file:
access(filename: path, mode: access_test)
acct(name: path)
chdir(filename: path)
chmod(filename: path, mode: mode)
chown(filename: path, user: uid, group: uid)
chown @i386 = chown with uid=uid16
chown32 = chown
chroot(filename: path)
getcwd(buf: fill char[size], size: size)
getxattr(pathname: path, name: text, value: fill byte[size], size: size)
lchown = chown
lchown @i386 = chown with uid=uid16
lchown32 = chown
lgetxattr = getxattr
link(oldname: path, newname: path)
listxattr(pathname: path, list: fill byte[size], size: size)
llistxattr = listxattr
lremovexattr = removexattr
lsetxattr = setxattr
lstat = stat
lstat64 = stat with stat=stat64
mkdir(pathname: path, mode: mode)
mknod(filename: path, mode: file_mode, dev: hex32)
oldlstat = stat with stat=old_stat
oldstat = stat with stat=old_stat
readlink(path: path, buf: fill char[bufsiz], bufsiz: int)
removexattr(pathname: path, name: text)
rename(oldname: path, newname: path)
rmdir(pathname: path)
setxattr(pathname: path, name: text, value: in byte[size], size: size, flags: xattr_flags)
stat(filename: path, statbuf: out stat)
stat64 = stat with stat=stat64
statfs(pathname: path, buf: out statfs)
statfs64(pathname: path, sz: size, buf: out statfs64)
symlink(oldname: path, newname: path)
truncate(path: path, length: long)
truncate64(path: path, length: offset)
unlink(pathname: path)
uselib(library: path)
utime(filename: path, times: in utimbuf)
utimes(filename: path, utimes: in timeval[2])

%file %desc:
creat(pathname: path, mode: mode)
faccessat(dfd: dirfd, filename: path, mode: access_test)
faccessat2(dfd: dirfd, filename: path, mode: access_test, flags: access_flags)
fchmodat(dfd: dirfd, filename: path, mode: mode)
fchmodat2=452(dfd: dirfd, filename: path, mode: mode, flags: at_flags)
fchownat(dfd: dirfd, filename: path, user: uid, group: uid, flag: at_flags)
file_getattr=468(dfd: dirfd, filename: path, ufattr: address, usize: size, at_flags: at_flags)
file_setattr=469 = file_getattr
fstatat64 = newfstatat with stat=stat64
futimesat(dfd: dirfd, filename: path, utimes: in timeval[2])
getxattrat=464(dfd: dirfd, pathname: path, at_flags: at_flags, name: text, uargs: address,
	usize: size)
linkat(olddfd: dirfd, oldname: path, newdfd: dirfd, newname: path, flags: at_flags)
listxattrat=465(dfd: dirfd, pathname: path, at_flags: at_flags, list: fill byte[size], size: size)
mkdirat(dfd: dirfd, pathname: path, mode: mode)
mknodat(dfd: dirfd, filename: path, mode: file_mode, dev: hex32)
name_to_handle_at(dfd: dirfd, name: path, handle: address, mnt_id: out int, flag: handle_flags)
newfstatat(dfd: dirfd, filename: path, statbuf: out stat, flag: at_flags)
open(filename: path, flags: open_flags, mode: creation_mode)
openat(dfd: dirfd, filename: path, flags: open_flags, mode: creation_mode)
openat2(dfd: dirfd, filename: path, how: in open_how<usize>, usize: size)
readlinkat(dfd: dirfd, pathname: path, buf: fill char[bufsiz], bufsiz: int)
removexattrat=466(dfd: dirfd, pathname: path, at_flags: at_flags, name: text)
renameat(olddfd: dirfd, oldname: path, newdfd: dirfd, newname: path)
renameat2(olddfd: dirfd, oldname: path, newdfd: dirfd, newname: path, flags: rename_flags)
setxattrat=463 = getxattrat
statx(dfd: dirfd, filename: path, flags: at_flags, mask: statx_mask, buffer: out statx)
symlinkat(oldname: path, newdfd: dirfd, newname: path)
unlinkat(dfd: dirfd, pathname: path, flag: unlink_flags)
utimensat(dfd: dirfd, filename: path, utimes: in file_time[2], flags: at_flags)
utimensat_time64 = utimensat with file_time=file_time64

%desc:
fchdir(fd: fd)
fchmod(fd: fd, mode: mode)
fchown(fd: fd, user: uid, group: uid)
fchown @i386 = fchown with uid=uid16
fchown32 = fchown
fchroot=472(fd: fd, flags: hex32)
fgetxattr(fd: fd, name: text, value: fill byte[size], size: size)
flistxattr(fd: fd, list: fill byte[size], size: size)
fremovexattr(fd: fd, name: text)
fsetxattr(fd: fd, name: text, value: in byte[size], size: size, flags: xattr_flags)
fstat(fd: fd, statbuf: out stat)
fstat64 = fstat with stat=stat64
fstatfs(fd: fd, buf: out statfs)
fstatfs64(fd: fd, sz: size, buf: out statfs64)
ftruncate(fd: fd, length: long)
ftruncate64(fd: fd, length: offset)
getdents(fd: fd, dirent: address, count: uint)
getdents64 = getdents
oldfstat = fstat with stat=old_stat
open_by_handle_at(mountdirfd: dirfd, handle: address, flags: open_flags)
readdir = getdents

%none:
lookup_dcookie(cookie64: u64, buf: fill char[len], len: size)
sync()
umask(mask: mode) -> mode
ustat(dev: hex32, ubuf: address)
