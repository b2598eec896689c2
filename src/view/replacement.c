#include "view/replacement.h"

#include <fcntl.h>

static bool draft_begin(struct draft *draft, const char *path, const struct statx *earlier)
{
	if (earlier->stx_nlink > 1 || earlier->stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return false;
	*draft = (struct draft)DRAFT_NONE;

	AUTO(error) struct error *error = draft_open(draft, path, PATH_WRITES);
	if (!error && !fchown(draft->fd, earlier->stx_uid, earlier->stx_gid))
		return true;
	draft_cleanup(draft);
	return false;
}

struct error *replacement_open(struct replacement *replacement, const char *path)
{
	struct output *output = &replacement->output;
	struct statx earlier;
	int fd;

	struct error *error = path_open_output(path, O_WRONLY, true, &fd);
	if (error)
		return error_prefix(error, "cannot write to %s", path);
	*output = (struct output){ .fd = fd, .name = path, .owns_fd = true };
	if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &earlier))
		return error_errno("cannot write to %s", path);
	if (!S_ISREG(earlier.stx_mode) || !earlier.stx_size)
		return NULL;

	replacement->has_draft = draft_begin(&replacement->draft, path, &earlier);
	if (replacement->has_draft ? dup3(replacement->draft.fd, fd, O_CLOEXEC) < 0
				   : ftruncate(fd, 0))
		return error_errno("cannot write to %s", path);
	return NULL;
}

struct error *replacement_close(struct replacement *replacement)
{
	TRY(output_close(&replacement->output));
	if (replacement->has_draft && !draft_commit(&replacement->draft))
		return error_errno("cannot replace %s", replacement->output.name);
	return NULL;
}

void replacement_cleanup(struct replacement *replacement)
{
	output_cleanup(&replacement->output);
	if (replacement->has_draft)
		draft_cleanup(&replacement->draft);
}
