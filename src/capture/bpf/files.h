/*
 * Names an fd from the task's own file table, at the moment of the call.
 *
 * Doing that afresh for every call costs a few loads for each part of the path. In return nothing
 * is cached, so nothing can go stale through dup, exec, rename, fd passing or a lost record.
 */
#pragma once

#include <linux/magic.h>

#include "capture/bpf/peek.h"
#include "capture/bpf/pieces.h"

enum {
	NAME_BYTES = 255,
	WALK_STRIDE = 4, /* steps in one call: a call costs more to run, and a step more to verify */
};

static __always_inline void *mount_of(const struct vfsmount *inner)
{
	return (char *)inner - bpf_core_field_offset(struct mount, mnt);
}

static __always_inline bool place_is_root(const struct dentry *dentry, const struct mount *mount)
{
	return (uint64_t)dentry == shared.root_dentry && (uint64_t)mount == shared.root_mount;
}

static __always_inline void name_copy(uint8_t *to, const unsigned char *name, uint64_t length)
{
	if (!DIRECT_READS || length > 16) {
		bpf_probe_read_kernel(to, length, name);
		return;
	}
	/* A name this short is kept in the dentry, so all 16 bytes are there. */
	struct __kernel_timespec *words = CAST(__kernel_timespec, name);
	((uint64_t *)to)[0] = words->tv_sec;
	((uint64_t *)to)[1] = words->tv_nsec;
}

/* Adds names to the piece, from `dentry` up. Returns true if it has to be called again. */
static __always_inline bool path_walk(struct workspace *workspace, struct piece *piece,
				      struct dentry *dentry, struct mount *mount)
{
#pragma nounroll
	for (int i = 0; i < WALK_STRIDE; i++) {
		if (place_is_root(dentry, mount))
			goto whole;
		if (dentry == PEEK(mount, mnt.mnt_root)) {
			struct mount *parent = PEEK(mount, mnt_parent);
			if (parent == mount)
				goto whole;
			dentry = PEEK(mount, mnt_mountpoint);
			mount = parent;
			continue;
		}

		struct dentry *parent = PEEK(dentry, d_parent);
		uint64_t length = PEEK(dentry, d_name.len);
		uint64_t size = ONCE(piece->size);
		OPAQUE(length);
		if (parent == dentry || length > NAME_BYTES || size >= PATH_BYTES)
			return false;
		uint8_t *to = (uint8_t *)(piece + 1) + size;
		name_copy(to, PEEK(dentry, d_name.name), length);
		to[length] = '/';
		piece->size = size + length + 1;
		dentry = parent;
	}
	workspace->walk_dentry = (uint64_t)dentry;
	workspace->walk_mount = (uint64_t)mount;
	return true;
whole:
	piece_end(workspace, piece);
	return false;
}

static __always_inline void pseudo_file_name(struct workspace *workspace, struct piece *piece,
					     struct dentry *dentry)
{
	struct pseudo_file *file = (struct pseudo_file *)(piece + 1);
	struct inode *inode = PEEK(dentry, d_inode);
	struct super_block *filesystem = PEEK(inode, i_sb);
	const void *name = PEEK(dentry, d_name.name);

	file->inode = PEEK(inode, i_ino);
	file->magic = PEEK(filesystem, s_magic);
	if (file->magic == NSFS_MAGIC) {
		struct ns_common *namespace = PEEK(inode, i_private);
		name = BPF_CORE_READ(namespace, ops, name);
	}

	long length = bpf_probe_read_kernel_str(file + 1, NAME_BYTES + 1, name);
	piece->kind = PIECE_PSEUDO_FILE;
	piece->size = sizeof *file + length - 1;
	if (length > 0)
		piece_end(workspace, piece);
}

static __always_inline uint64_t file_of(struct task_struct *task, uint32_t fd)
{
	struct fdtable *table = task->files->fdt;

	return fd < table->max_fds ? peek_word(table->fd + fd) : 0;
}

/* A file that is in no directory, and whose filesystem makes up a name for it. */
static __always_inline bool dentry_is_pseudo(struct dentry *dentry, struct mount *mount)
{
	const struct dentry_operations *operations = PEEK(dentry, d_op);

	return dentry != PEEK(mount, mnt.mnt_root) && operations && PEEK(operations, d_dname);
}

/*
 * Completes the piece that the caller has begun, unless the file has no name that can be told.
 * Returns true if it has to be called again, with no file. It is global so that the verifier
 * checks it once, and not in each of its caller's states.
 */
__noinline int file_name(uint32_t workspace_index, uint64_t file_address)
{
	struct workspace *workspace = workspace_get(workspace_index);
	struct piece *piece = workspace ? piece_begin(workspace) : NULL;
	if (!piece)
		return false;

	uint64_t dentry_address = workspace->walk_dentry, mount_address = workspace->walk_mount;
	workspace->walk_dentry = 0;
	if (file_address) {
		struct file *file = CAST(file, file_address);
		dentry_address = (uint64_t)PEEK(file, f_path.dentry);
		mount_address = (uint64_t)mount_of(PEEK(file, f_path.mnt));
	}
	struct dentry *dentry = CAST(dentry, dentry_address);
	struct mount *mount = CAST(mount, mount_address);

	if (file_address && PEEK(dentry, d_parent) != dentry) {
		piece->kind = PEEK(dentry, d_hash.pprev) ? PIECE_PATH : PIECE_DELETED_PATH;
	} else if (file_address && dentry_is_pseudo(dentry, mount)) {
		pseudo_file_name(workspace, piece, dentry);
		return false;
	}
	return path_walk(workspace, piece, dentry, mount);
}
