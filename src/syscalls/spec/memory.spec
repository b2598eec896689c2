# The address space.

flags protection ulong: PROT_* NONE READ WRITE EXEC SEM BTI? MTE? GROWSDOWN GROWSUP
enum map_type ulong: MAP_* SHARED PRIVATE SHARED_VALIDATE DROPPABLE=8
flags map_flags ulong: map_type&MAP_TYPE MAP_* FIXED ANONYMOUS 32BIT? GROWSDOWN DENYWRITE EXECUTABLE
	LOCKED NORESERVE POPULATE NONBLOCK STACK HUGETLB SYNC FIXED_NOREPLACE
flags remap_flags ulong: MREMAP_* MAYMOVE FIXED DONTUNMAP
flags sync_flags int: MS_* ASYNC INVALIDATE SYNC
flags lock_flags int: MLOCK_* ONFAULT
flags lock_all_flags int: MCL_* CURRENT FUTURE ONFAULT
enum memory_advice int: MADV_* NORMAL RANDOM SEQUENTIAL WILLNEED DONTNEED FREE REMOVE DONTFORK DOFORK
	HWPOISON SOFT_OFFLINE MERGEABLE UNMERGEABLE HUGEPAGE NOHUGEPAGE DONTDUMP DODUMP WIPEONFORK
	KEEPONFORK COLD PAGEOUT POPULATE_READ POPULATE_WRITE DONTNEED_LOCKED COLLAPSE
	GUARD_INSTALL=102 GUARD_REMOVE=103
enum numa_mode int: MPOL_* DEFAULT PREFERRED BIND INTERLEAVE LOCAL PREFERRED_MANY
flags numa_policy int: numa_mode&0xff MPOL_F_* STATIC_NODES RELATIVE_NODES NUMA_BALANCING
flags numa_query ulong: MPOL_F_* NODE ADDR MEMS_ALLOWED
flags numa_move uint: MPOL_MF_* STRICT MOVE MOVE_ALL
flags key_rights ulong: PKEY_* DISABLE_ACCESS DISABLE_WRITE
flags userfault_flags int: O_* CLOEXEC NONBLOCK UFFD_* USER_MODE_ONLY=1
enum barrier_command int: MEMBARRIER_CMD_* QUERY GLOBAL GLOBAL_EXPEDITED REGISTER_GLOBAL_EXPEDITED
	PRIVATE_EXPEDITED REGISTER_PRIVATE_EXPEDITED PRIVATE_EXPEDITED_SYNC_CORE
	REGISTER_PRIVATE_EXPEDITED_SYNC_CORE PRIVATE_EXPEDITED_RSEQ REGISTER_PRIVATE_EXPEDITED_RSEQ

# An anonymous mapping ignores its fd, which must then not be named.
type mapped_fd = switch(flags & MAP_ANONYMOUS) { 0: fd, else: int }

%memory %desc:
mmap(addr: address, len: size, prot: protection, flags: map_flags, fd: mapped_fd, off: hex)
	-> address
mmap @i386 (arg: in arguments(mmap)) -> address
mmap2(addr: address, len: size, prot: protection, flags: map_flags, fd: mapped_fd, pgoff: hex)
	-> address

%memory:
brk(brk: address) -> address
get_mempolicy(policy: out numa_policy, nmask: out bit[maxnode], maxnode: ulong, addr: address,
	flags: numa_query)
madvise(start: address, len_in: size, behavior: memory_advice)
map_shadow_stack=453(addr: address, size: size, flags: hex32) -> address
mbind(start: address, len: size, mode: numa_policy, nmask: address, maxnode: ulong,
	flags: numa_move)
migrate_pages(pid: pid, maxnode: ulong, old_nodes: address, new_nodes: address)
mincore(start: address, len: size, vec: address)
mlock(start: address, len: size)
mlock2(start: address, len: size, flags: lock_flags)
mlockall(flags: lock_all_flags)
move_pages(pid: pid, nr_pages: ulong, pages: in address[nr_pages], nodes: in int[nr_pages],
	status: out int[nr_pages], flags: numa_move)
mprotect(start: address, len: size, prot: protection)
mremap(addr: address, old_len: size, new_len: size, flags: remap_flags,
	new_addr: switch(flags & MREMAP_FIXED|MREMAP_DONTUNMAP) { 0: none, else: address }) -> address
mseal=462(start: address, len: size, flags: hex)
msync(start: address, len: size, flags: sync_flags)
munlock = mlock
munlockall()
munmap(addr: address, len: size)
pkey_mprotect(start: address, len: size, prot: protection, pkey: int)
remap_file_pages(start: address, size: size, prot: protection, pgoff: ulong, flags: map_flags)
set_mempolicy(mode: numa_policy, nmask: address, maxnode: ulong)
set_mempolicy_home_node(start: address, len: size, home_node: ulong, flags: hex)

%desc:
process_madvise(pidfd: fd, vec: in iovec_range[vlen], vlen: size, behavior: memory_advice,
	flags: hex32)
process_mrelease(pidfd: fd, flags: hex32)
userfaultfd(flags: userfault_flags)

%none:
membarrier(cmd: barrier_command, flags: hex32, cpu_id: int)
pkey_alloc(flags: hex, init_val: key_rights)
pkey_free(pkey: int)
process_vm_readv(pid: pid, lvec: in iovec_out[liovcnt], liovcnt: ulong,
	rvec: in iovec_range[riovcnt], riovcnt: ulong, flags: hex)
process_vm_writev = process_vm_readv with iovec_out=iovec
