/*
 * Names an fd from the task's own file table, at the moment of the call.
 *
 * Doing that afresh for every call costs a few loads for each part of the path. In return nothing
 * is cached, so nothing can go stale through dup, exec, rename, fd passing or a lost record.
 */
#pragma once

#include <linux/magic.h>

#include "capture/bpf/pieces.h"

enum {
	NAME_BYTES = 255,
	WALK_DONE = 0, /* values of workspace.dentry that end a walk */
	WALK_FAILED = 1,
};

static __always_inline uint64_t mount_of(uint64_t vfsmount)
{
	return vfsmount - bpf_core_field_offset(struct mount, mnt);
}

static __always_inline long walk_end(struct workspace *workspace, uint64_t outcome)
{
	workspace->dentry = outcome;
	return 1;
}

static __always_inline bool walk_is_at_root(struct workspace *workspace, uint64_t dentry)
{
	return dentry == shared.root_dentry && workspace->mount == shared.root_mount;
}

/* One step up: from the top of a mount to where it is mounted, then from a name to its parent. */
static long walk_step(uint32_t iteration, struct workspace **context)
{
	struct workspace *workspace = *context;
	uint64_t dentry = workspace->dentry;

	if (dentry == workspace->mount_root) {
		uint64_t mount = workspace->mount;
		uint64_t parent = KERNEL(mount, mount, mnt_parent);
		if (parent == mount || walk_is_at_root(workspace, dentry))
			return walk_end(workspace, WALK_DONE);
		dentry = KERNEL(mount, mount, mnt_mountpoint);
		workspace->dentry = dentry;
		workspace->mount = parent;
		workspace->mount_root = KERNEL(mount, parent, mnt.mnt_root);
		if (dentry == workspace->mount_root)
			return 0;
	}
	if (walk_is_at_root(workspace, dentry))
		return walk_end(workspace, WALK_DONE);

	uint64_t parent = KERNEL(dentry, dentry, d_parent);
	uint64_t length = KERNEL(dentry, dentry, d_name.len);
	uint8_t *to = workspace_at(workspace, workspace->walk_at);
	OPAQUE(length);
	if (parent == dentry || !to || length > NAME_BYTES ||
	    workspace->walk_at + length >= workspace->walk_end ||
	    bpf_probe_read_kernel(to, length, (void *)KERNEL(dentry, dentry, d_name.name)))
		return walk_end(workspace, WALK_FAILED);
	to[length] = '/';
	workspace->walk_at += length + 1;
	workspace->dentry = parent;
	return walk_is_at_root(workspace, parent) ? walk_end(workspace, WALK_DONE) : 0;
}

/* Returns the size of the path, or a negative number. */
static __always_inline long path_copy(struct workspace *workspace, uint64_t dentry, uint64_t mount)
{
	uint32_t start = workspace->call.head.size + sizeof(struct piece);

	workspace->dentry = dentry;
	workspace->mount = mount;
	workspace->walk_at = start;
	workspace->walk_end = start + PATH_BYTES;
	bpf_loop(PATH_BYTES, walk_step, &workspace, 0);
	return workspace->dentry == WALK_DONE ? (long)(workspace->walk_at - start) : -1;
}

static __always_inline long pseudo_file_copy(struct pseudo_file *file, uint64_t dentry)
{
	uint64_t inode = KERNEL(dentry, dentry, d_inode);
	uint64_t name = KERNEL(dentry, dentry, d_name.name);

	file->inode = KERNEL(inode, inode, i_ino);
	file->magic = KERNEL(super_block, KERNEL(inode, inode, i_sb), s_magic);
	if (file->magic == NSFS_MAGIC) {
		struct ns_common *namespace = (void *)KERNEL(inode, inode, i_private);
		name = (uint64_t)BPF_CORE_READ(namespace, ops, name);
	}
	long length = bpf_probe_read_kernel_str(file + 1, NAME_BYTES + 1, (void *)name);
	return length > 0 ? (long)sizeof *file + length - 1 : -1;
}

static __always_inline uint64_t file_of(uint64_t task, uint32_t fd)
{
	uint64_t table = KERNEL(files_struct, KERNEL(task_struct, task, files), fdt);
	uint64_t file = 0;

	if (fd < KERNEL(fdtable, table, max_fds))
		bpf_probe_read_kernel(&file, sizeof file,
				      (uint64_t *)KERNEL(fdtable, table, fd) + fd);
	return file;
}

/* Global, so that the verifier checks it once and not at each of its caller's states. */
__noinline int file_name(uint32_t workspace_index, uint32_t fd, uint32_t moment)
{
	struct workspace *workspace = workspace_get(workspace_index);
	if (!workspace)
		return 0;
	struct piece *piece = piece_begin(workspace);
	uint64_t file = file_of(workspace->task, fd);
	if (!piece || !file)
		return 0;

	uint64_t dentry = KERNEL(file, file, f_path.dentry);
	uint64_t mount = mount_of(KERNEL(file, file, f_path.mnt));
	uint64_t operations = KERNEL(dentry, dentry, d_op);
	bool orphan = KERNEL(dentry, dentry, d_parent) == dentry;
	enum piece_kind kind = PIECE_PSEUDO_FILE;
	long size;

	workspace->mount_root = KERNEL(mount, mount, mnt.mnt_root);
	if (orphan && dentry != workspace->mount_root && operations &&
	    KERNEL(dentry_operations, operations, d_dname)) {
		size = pseudo_file_copy((struct pseudo_file *)(piece + 1), dentry);
	} else {
		kind = orphan || KERNEL(dentry, dentry, d_hash.pprev) ? PIECE_PATH
								      : PIECE_DELETED_PATH;
		size = path_copy(workspace, dentry, mount);
	}
	if (size >= 0)
		piece_end(
			workspace, piece,
			(struct piece){ .key = fd, .size = size, .kind = kind, .moment = moment });
	return 0;
}
