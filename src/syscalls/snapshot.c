#include "syscalls/snapshot.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>

#define PIDFS_MAGIC 0x50494446

struct piece_cursor {
	struct bytes rest, later;
};

static struct piece_cursor pieces_of(const struct snapshot *snapshot)
{
	return (struct piece_cursor){ snapshot->inputs, call_pieces(snapshot->call) };
}

static const struct piece *piece_next(struct piece_cursor *cursor)
{
	if (cursor->rest.size < sizeof(struct piece))
		*cursor = (struct piece_cursor){ .rest = cursor->later };

	const struct piece *piece = (const struct piece *)cursor->rest.data;
	if (cursor->rest.size < sizeof *piece ||
	    cursor->rest.size < PIECE_SPAN((size_t)piece->size))
		return NULL;
	cursor->rest.data += PIECE_SPAN(piece->size);
	cursor->rest.size -= PIECE_SPAN(piece->size);
	return piece;
}

static struct bytes piece_bytes(const struct piece *piece)
{
	return (struct bytes){ (const uint8_t *)(piece + 1), piece->size };
}

void call_sample(const struct call_record *call, struct perf_record *sample)
{
	static const struct perf_event_header header = { PERF_RECORD_SAMPLE,
							 PERF_RECORD_MISC_USER };
	struct piece_cursor cursor = { call_pieces(call) };
	struct sample *stack = &sample->sample;

	sample->header = &header;
	sample->time = record_place(&call->head);
	sample->pid = call->head.pid;
	sample->tid = call->head.tid;
	sample->cpu = call->head.cpu;
	stack->callchain = (struct words){ 0 };
	stack->stack = (struct bytes){ 0 };
	stack->stack_asked = 0;
	stack->user_registers = (struct sample_registers){ 0 };
	for (const struct piece *piece; (piece = piece_next(&cursor));) {
		struct words words = { (const uint64_t *)(piece + 1), piece->size / 8 };
		if (piece->kind == PIECE_CALLCHAIN) {
			stack->callchain = words;
		} else if (piece->kind == PIECE_STACK) {
			stack->stack = piece_bytes(piece);
			stack->stack_asked = piece->key;
		} else if (piece->kind == PIECE_REGISTERS &&
			   words.count == 1U + __builtin_popcountll(piece->key)) {
			stack->user_registers = (struct sample_registers){
				words.items[0], piece->key, { words.items + 1, words.count - 1 }
			};
		}
	}
}

static bool piece_is_of_stack(const struct piece *piece)
{
	return piece->kind == PIECE_CALLCHAIN || piece->kind == PIECE_REGISTERS ||
	       piece->kind == PIECE_STACK;
}

size_t call_size_before_stack(const struct call_record *call)
{
	struct piece_cursor cursor = { call_pieces(call) };
	size_t size = sizeof *call;

	if (!(call->head.flags & CALL_HAS_STACK))
		return call->head.size;
	for (const struct piece *piece; (piece = piece_next(&cursor));)
		if (!piece_is_of_stack(piece))
			size = cursor.rest.data - (const uint8_t *)call;
	return size;
}

uint64_t snapshot_cgroup(const struct snapshot *snapshot)
{
	struct piece_cursor cursor = pieces_of(snapshot);

	for (const struct piece *piece; (piece = piece_next(&cursor));)
		if (piece->kind == PIECE_CGROUP)
			return piece->key;
	return 0;
}

struct memory snapshot_memory(const struct snapshot *snapshot, uint64_t address, bool returned)
{
	struct piece_cursor cursor = pieces_of(snapshot);
	struct memory best = { 0 };

	for (const struct piece *piece; (piece = piece_next(&cursor));)
		if (piece->key == address && piece->kind == PIECE_MEMORY &&
		    (piece->moment == MOMENT_RETURN) == returned && piece->size > best.bytes.size)
			best = (struct memory){ piece_bytes(piece), piece->moment != MOMENT_ENTRY &&
									    !cursor.later.data };
	return best;
}

/* "c/b/a/" is "/a/b/c". */
static size_t path_assemble(struct bytes names, bool deleted, char *path)
{
	static const char suffix[] = " (deleted)";
	size_t at = names.size;

	if (names.size > PATH_BYTES || (names.size && names.data[names.size - 1] != '/'))
		return 0;
	path[0] = '/';
	for (const uint8_t *name = names.data; at;) {
		size_t length = (const uint8_t *)memchr(name, '/', at) - name;
		at -= length + 1;
		path[at] = '/';
		memcpy(path + at + 1, name, length);
		name += length + 1;
	}

	size_t length = names.size ?: 1;
	if (!deleted)
		return length;
	memcpy(path + length, suffix, sizeof suffix);
	return length + strlen(suffix);
}

static size_t pseudo_file_name(struct bytes bytes, char *name)
{
	const struct pseudo_file *file = (const struct pseudo_file *)bytes.data;

	if (bytes.size < sizeof *file || bytes.size > PATH_BYTES)
		return 0;

	const char *own = (const char *)(file + 1);
	int length = (int)(bytes.size - sizeof *file);
	switch (file->magic) {
	case PIPEFS_MAGIC:
		return snprintf(name, FILE_NAME_MAX, "pipe:[%" PRIu64 "]", file->inode);
	case SOCKFS_MAGIC:
		return snprintf(name, FILE_NAME_MAX, "socket:[%" PRIu64 "]", file->inode);
	case NSFS_MAGIC:
		return snprintf(name, FILE_NAME_MAX, "%.*s:[%" PRIu64 "]", length, own,
				file->inode);
	case ANON_INODE_FS_MAGIC:
		return snprintf(name, FILE_NAME_MAX, "anon_inode:%.*s", length, own);
	case PIDFS_MAGIC:
		return snprintf(name, FILE_NAME_MAX, "anon_inode:[pidfd]");
	case TMPFS_MAGIC:
	case HUGETLBFS_MAGIC:
	case SECRETMEM_MAGIC:
		return snprintf(name, FILE_NAME_MAX, "/%.*s (deleted)", length, own);
	default: /* its filesystem makes up a name in a way that we do not know */
		return 0;
	}
}

static bool piece_names_file(const struct piece *piece)
{
	return piece->kind == PIECE_PATH || piece->kind == PIECE_DELETED_PATH ||
	       piece->kind == PIECE_PSEUDO_FILE ||
	       (piece->kind == PIECE_LINK && piece->size <= PATH_BYTES);
}

static const struct piece *file_piece(const struct snapshot *snapshot, uint32_t fd, bool returned)
{
	struct piece_cursor cursor = pieces_of(snapshot);

	for (const struct piece *piece; (piece = piece_next(&cursor));)
		if (piece->key == fd && (piece->moment == MOMENT_RETURN) == returned &&
		    piece_names_file(piece))
			return piece;
	return NULL;
}

size_t snapshot_file_name(const struct snapshot *snapshot, int32_t fd, bool returned,
			  char name[FILE_NAME_MAX])
{
	const struct piece *piece = file_piece(snapshot, fd, returned);

	if (!piece)
		return 0;
	if (piece->kind == PIECE_LINK) {
		memcpy(name, piece + 1, piece->size);
		return piece->size;
	}
	if (piece->kind == PIECE_PSEUDO_FILE)
		return pseudo_file_name(piece_bytes(piece), name);
	return path_assemble(piece_bytes(piece), piece->kind != PIECE_PATH, name);
}

size_t snapshot_file_count(const struct snapshot *snapshot, bool from_links)
{
	struct piece_cursor cursor = pieces_of(snapshot);
	size_t count = 0;

	for (const struct piece *piece; (piece = piece_next(&cursor));)
		count += piece_names_file(piece) && (piece->kind == PIECE_LINK) == from_links &&
			 piece == file_piece(snapshot, piece->key, piece->moment == MOMENT_RETURN);
	return count;
}

static struct bytes piece_of_kind(const struct snapshot *snapshot, enum piece_kind kind)
{
	struct piece_cursor cursor = pieces_of(snapshot);

	for (const struct piece *piece; (piece = piece_next(&cursor));)
		if (piece->kind == kind)
			return piece_bytes(piece);
	return (struct bytes){ 0 };
}

/* Takes everything up to and including `end`, or all that is left. */
static struct bytes bytes_take(struct bytes *rest, uint8_t end)
{
	if (!rest->size)
		return (struct bytes){ 0 };

	const uint8_t *found = memchr(rest->data, end, rest->size);
	struct bytes taken = { rest->data, found ? (size_t)(found - rest->data) + 1 : rest->size };
	rest->data += taken.size;
	rest->size -= taken.size;
	return taken;
}

struct bytes snapshot_exec_path(const struct snapshot *snapshot)
{
	struct bytes name = piece_of_kind(snapshot, PIECE_EXEC_NAME);

	if (!name.size || !(snapshot->call->head.flags & CALL_EXEC_BY_FD))
		return name;
	/* "/dev/fd/N/PATH", or "/dev/fd/N" for an empty path. */
	for (int i = 0; i < 4; i++)
		bytes_take(&name, '/');
	return name.size ? name : (struct bytes){ (const uint8_t *)"", 1 };
}

struct bytes snapshot_exec_argument(const struct snapshot *snapshot, size_t index)
{
	struct bytes rest = piece_of_kind(snapshot, PIECE_EXEC_ARGV);
	struct bytes argument = bytes_take(&rest, '\0');

	/* An interpreter is given its own name and options, then the script's for argv[0]. */
	if (snapshot->call->head.flags & CALL_EXEC_SCRIPT) {
		struct bytes script = piece_of_kind(snapshot, PIECE_EXEC_NAME);
		do
			argument = bytes_take(&rest, '\0');
		while (argument.size && (argument.size != script.size ||
					 memcmp(argument.data, script.data, script.size) != 0));
		argument = (struct bytes){ 0 };
	}
	while (index--)
		argument = bytes_take(&rest, '\0');
	return argument;
}

bool snapshot_exec_is_whole(const struct snapshot *snapshot)
{
	return piece_of_kind(snapshot, PIECE_EXEC_ARGV).size < LEAST_PIECE_LIMIT;
}
