/*
 * Names an fd from the task's own file table, at the moment of the call.
 *
 * Doing that afresh for every call costs a few loads for each part of the path. In return nothing
 * is cached, so nothing can go stale through dup, exec, rename, fd passing or a lost record.
 *
 * BPF can hold neither a lock nor a reference, and meanwhile other threads may close the fd or
 * rename the file. So a name is read as under a seqlock: it counts only if nothing has changed.
 */
#pragma once

#include <linux/magic.h>

#include "capture/bpf/peek.h"
#include "capture/bpf/pieces.h"

#define NAME_BYTES 255

/* One look at an fd. Addresses are plain numbers here, as a global function needs them. */
struct glimpse {
	uint64_t file; /* or 0 */
	uint64_t mount, dentry;
	uint64_t preemptions; /* of whoever looked: across one, even RCU's memory can be reused */
};

/* Up a path, from its leaf. */
struct walk {
	struct call_record *call;
	struct piece *piece;
	struct dentry *dentry;
	struct mount *mount;
};

static __always_inline void *mount_of(const struct vfsmount *inner)
{
	return (char *)inner - bpf_core_field_offset(struct mount, mnt);
}

static __always_inline void name_copy(uint8_t *to, const unsigned char *name, uint64_t length)
{
	if (!DIRECT_READS || length > 16) {
		bpf_probe_read_kernel(to, length, name);
		return;
	}
	/* A name this short is kept in the dentry, so all 16 bytes are there. */
	struct words *words = CAST(words, name);
	((uint64_t *)to)[0] = words->first;
	((uint64_t *)to)[1] = words->second;
}

/* It is odd during a rename. */
static __always_inline uint32_t dentry_version(struct dentry *dentry)
{
	barrier();
	uint32_t version = PEEK(dentry, d_seq.seqcount.sequence);
	barrier();
	return version;
}

/* The piece is ended only if the walk reaches the root. */
static __always_inline bool walk_step_within(struct walk *walk, uint64_t room)
{
	struct dentry *dentry = walk->dentry;
	struct mount *mount = walk->mount;
	struct piece *piece = walk->piece;
	bool at_root =
		(uint64_t)dentry == shared.root_dentry && (uint64_t)mount == shared.root_mount;

	if (at_root || dentry == PEEK(mount, mnt.mnt_root)) {
		if (at_root || (walk->mount = PEEK(mount, mnt_parent)) == mount) {
			piece_end(walk->call, piece);
			return 1;
		}
		walk->dentry = PEEK(mount, mnt_mountpoint);
		return 0;
	}

	uint32_t version = dentry_version(dentry) & ~1U;
	uint64_t length = PEEK(dentry, d_name.len);
	struct dentry *parent = PEEK(dentry, d_parent);
	uint64_t size = size_limit(ONCE(piece->size), room);
	OPAQUE(length);
	if (parent == dentry || length > NAME_BYTES || size == room)
		return 1;

	uint8_t *to = (uint8_t *)(piece + 1) + size;
	name_copy(to, PEEK(dentry, d_name.name), length);
	if (dentry_version(dentry) != version)
		return 0;
	walk->dentry = parent;
	to[length] = '/';
	piece->size = size + length + 1;
	return 0;
}

static long walk_step(uint32_t iteration, struct walk *walk)
{
	return walk_step_within(walk, PATH_BYTES);
}

static __always_inline void pseudo_file_name(struct call_record *call, struct piece *piece,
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
		piece_end(call, piece);
}

static __always_inline struct glimpse glimpse_take(struct task_struct *reader,
						   struct task_struct *task, uint32_t fd)
{
	uint64_t preemptions = reader->nivcsw;
	barrier();
	struct fdtable *table = task->files->fdt;
	uint64_t address = fd < table->max_fds ? peek_word(table->fd + fd) : 0;
	struct file *file = (struct file *)address;

	return (struct glimpse){ address, peek_word(&file->f_path.mnt),
				 peek_word(&file->f_path.dentry), preemptions };
}

/* Whether what has been read since the glimpse was still that fd's. */
static __always_inline bool glimpse_holds(struct glimpse then, struct task_struct *reader,
					  struct task_struct *task, uint32_t fd)
{
	struct glimpse now = glimpse_take(reader, task, fd);
	barrier();
	uint64_t change = (now.file ^ then.file) | (now.mount ^ then.mount) |
			  (now.dentry ^ then.dentry) | (reader->nivcsw ^ then.preemptions);

	OPAQUE(change); /* one branch for the verifier, not four */
	return !change;
}

/* A file that is in no directory, and whose filesystem makes up a name for it. */
static __always_inline bool dentry_is_pseudo(struct dentry *dentry, struct mount *mount)
{
	const struct dentry_operations *operations = PEEK(dentry, d_op);

	return dentry != PEEK(mount, mnt.mnt_root) && operations && PEEK(operations, d_dname);
}

/* Returns false for a pseudo file, which has no path to walk. */
static __always_inline bool walk_start(struct walk *walk, struct call_record *call,
				       struct piece *piece, uint64_t vfsmount, uint64_t leaf,
				       uint32_t fd, enum piece_moment moment)
{
	struct dentry *dentry = CAST(dentry, leaf);
	struct mount *mount = CAST(mount, mount_of((struct vfsmount *)vfsmount));
	bool orphan = PEEK(dentry, d_parent) == dentry;

	*walk = (struct walk){ call, piece, dentry, mount };
	*piece = (struct piece){ .key = fd, .kind = PIECE_PATH, .moment = moment };
	if (!orphan && !PEEK(dentry, d_hash.pprev))
		piece->kind = PIECE_DELETED_PATH;
	return !orphan || !dentry_is_pseudo(dentry, mount);
}

/*
 * Adds a piece, unless the file has no name that can be told. It is global so that the verifier
 * checks it once, and not in each of its caller's states.
 */
__noinline int file_name(uint32_t index, uint64_t mount, uint64_t dentry, uint32_t fd,
			 uint32_t moment)
{
	struct workspace *workspace = workspace_get(index);
	struct piece *piece = workspace ? piece_begin(workspace) : NULL;
	struct walk walk;

	if (!piece)
		return 0;
	if (walk_start(&walk, &workspace->call, piece, mount, dentry, fd, moment))
		bpf_loop(PATH_BYTES, walk_step, &walk, 0);
	else
		pseudo_file_name(&workspace->call, piece, walk.dentry);
	return 0;
}
