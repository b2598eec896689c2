#include "capture/kernel_types.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/vector.h"

struct kernel_types {
	struct bytes mapping;
	struct buffer copy; /* if it could not be mapped */
	const uint8_t *types;
	const char *strings;
	id_list offsets; /* by id */
	id_list ids[NR_BTF_KINDS];
};

/* What follows a type's fixed part. */
static const struct {
	uint8_t once, each;
} tails[NR_BTF_KINDS] = {
	[BTF_KIND_INT] = { sizeof(uint32_t) },
	[BTF_KIND_ARRAY] = { sizeof(struct btf_array) },
	[BTF_KIND_STRUCT] = { .each = sizeof(struct btf_member) },
	[BTF_KIND_UNION] = { .each = sizeof(struct btf_member) },
	[BTF_KIND_ENUM] = { .each = sizeof(struct btf_enum) },
	[BTF_KIND_FUNC_PROTO] = { .each = sizeof(struct btf_param) },
	[BTF_KIND_VAR] = { sizeof(struct btf_var) },
	[BTF_KIND_DATASEC] = { .each = sizeof(struct btf_var_secinfo) },
	[BTF_KIND_DECL_TAG] = { sizeof(struct btf_decl_tag) },
	[BTF_KIND_ENUM64] = { .each = sizeof(struct btf_enum64) },
};

/* The kernel has checked all of it. Only a kind that is newer than sonde can be a surprise. */
static bool types_index(struct kernel_types *types, const struct btf_header *header)
{
	types->types = (const uint8_t *)header + header->hdr_len + header->type_off;
	types->strings = (const char *)header + header->hdr_len + header->str_off;
	*VECTOR_ADD(&types->offsets) = 0; /* void */
	for (uint32_t at = 0; at < header->type_len;) {
		const struct btf_type *type = (const void *)(types->types + at);
		int kind = btf_kind(type);
		if (kind > BTF_KIND_ENUM64) {
			errno = EINVAL;
			return false;
		}
		if (type->name_off)
			*VECTOR_ADD(&types->ids[kind]) = types->offsets.count;
		*VECTOR_ADD(&types->offsets) = at;
		at += sizeof *type + tails[kind].once + tails[kind].each * btf_vlen(type);
	}
	return true;
}

/* From Linux 6.16 it can be mapped, which is quicker than reading it a page at a time. */
struct kernel_types *kernel_types_open(void)
{
	AUTO(kernel_types) struct kernel_types *types = NEW(struct kernel_types);
	AUTO_CLOSE int fd = open("/sys/kernel/btf/vmlinux", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;

	size_t size = lseek(fd, 0, SEEK_END);
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes != MAP_FAILED) {
		types->mapping = (struct bytes){ bytes, size };
	} else {
		AUTO(error) struct error *error = file_read(fd, 0, size, &types->copy);
		if (error || types->copy.size < MAX(size, sizeof(struct btf_header))) {
			errno = EIO;
			return NULL;
		}
		bytes = types->copy.data;
	}
	return types_index(types, bytes) ? TAKE(types) : NULL;
}

void kernel_types_free(struct kernel_types *types)
{
	if (types->mapping.data)
		munmap((void *)types->mapping.data, types->mapping.size);
	buffer_cleanup(&types->copy);
	id_list_cleanup(&types->offsets);
	for (int kind = 0; kind < NR_BTF_KINDS; kind++)
		id_list_cleanup(&types->ids[kind]);
	free(types);
}

static const struct btf_type *type_at(const struct kernel_types *types, uint32_t id)
{
	return (const void *)(types->types + types->offsets.items[id]);
}

int kernel_type_find(const struct kernel_types *types, const char *name, int kind)
{
	VECTOR_EACH(id, &types->ids[kind])
		if (!strcmp(types->strings + type_at(types, *id)->name_off, name))
			return (int)*id;
	return -1;
}

int kernel_constant_find(const struct kernel_types *types, const char *type, const char *name)
{
	int id = kernel_type_find(types, type, BTF_KIND_ENUM);
	const struct btf_type *list = id > 0 ? type_at(types, id) : NULL;

	for (int i = 0; list && i < btf_vlen(list); i++)
		if (!strcmp(types->strings + btf_enum(list)[i].name_off, name))
			return btf_enum(list)[i].val;
	return -1;
}

struct extractor {
	const struct kernel_types *kernel;
	struct btf *names; /* a name that is not among its strings is not used by the object */
	struct btf *extract;
};

static bool name_is_used(const struct extractor *extractor, uint32_t offset)
{
	return btf__find_str(extractor->names, extractor->kernel->strings + offset) >= 0;
}

static int type_copy(const struct extractor *extractor, uint32_t id);

static int composite_copy(const struct extractor *extractor, const struct btf_type *type)
{
	const struct btf_member *members = btf_members(type);
	const char *strings = extractor->kernel->strings;
	AUTO_FREE int *copies = memory_new(btf_vlen(type), sizeof *copies);

	/* A struct's members must be added right after it, so their types come first. */
	for (int i = 0; i < btf_vlen(type); i++)
		if (name_is_used(extractor, members[i].name_off))
			copies[i] = type_copy(extractor, members[i].type);

	int id = (btf_is_union(type) ? btf__add_union : btf__add_struct)(
		extractor->extract, strings + type->name_off, type->size);
	for (int i = 0; i < btf_vlen(type); i++)
		if (copies[i] > 0)
			btf__add_field(extractor->extract, strings + members[i].name_off, copies[i],
				       btf_member_bit_offset(type, i),
				       btf_member_bitfield_size(type, i));
	return id;
}

/* What fails to be copied is missed later, when libbpf refuses the relocation that needs it. */
static int type_copy(const struct extractor *extractor, uint32_t id)
{
	const struct btf_type *type = type_at(extractor->kernel, id);

	if (!id)
		return -1;
	if (btf_is_mod(type) || btf_is_typedef(type))
		return type_copy(extractor, type->type);
	if (btf_is_composite(type))
		return composite_copy(extractor, type);
	if (btf_is_ptr(type)) /* to CO-RE, all pointers are alike */
		return btf__add_ptr(extractor->extract, 0);
	if (btf_is_int(type))
		return btf__add_int(extractor->extract, extractor->kernel->strings + type->name_off,
				    type->size, btf_int_encoding(type));
	if (!btf_is_array(type))
		return -1;

	int index = type_copy(extractor, btf_array(type)->index_type);
	int element = type_copy(extractor, btf_array(type)->type);
	return btf__add_array(extractor->extract, index, element, btf_array(type)->nelems);
}

bool kernel_types_extract(const struct kernel_types *types, const struct btf *object, int fd)
{
	uint32_t size;
	const void *bytes = btf__raw_data(object, &size);
	AUTO(btf) struct btf *names = btf__new(bytes, size);
	AUTO(btf) struct btf *extract = btf__new_empty();
	struct extractor extractor = { types, names, extract };

	if (!names || !extract)
		return false;
	btf__set_pointer_size(extract, sizeof(void *));
	VECTOR_EACH(id, &types->ids[BTF_KIND_STRUCT])
		if (name_is_used(&extractor, type_at(types, *id)->name_off))
			composite_copy(&extractor, type_at(types, *id));
	bytes = btf__raw_data(extract, &size);
	return bytes && write(fd, bytes, size) == size;
}
