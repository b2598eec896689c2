#include "capture/kernel_types.h"

struct extractor {
	const struct btf *kernel;
	struct btf *names; /* a name that is not among its strings is not used by the object */
	struct btf *extract;
};

static bool name_is_used(const struct extractor *extractor, uint32_t offset)
{
	return btf__find_str(extractor->names, btf__name_by_offset(extractor->kernel, offset)) >= 0;
}

static int type_copy(const struct extractor *extractor, uint32_t id);

static int composite_copy(const struct extractor *extractor, const struct btf_type *type)
{
	const struct btf_member *members = btf_members(type);
	const char *name = btf__name_by_offset(extractor->kernel, type->name_off);
	AUTO_FREE int *copies = memory_new(btf_vlen(type), sizeof *copies);

	/* A struct's members must be added right after it, so their types come first. */
	for (int i = 0; i < btf_vlen(type); i++)
		if (name_is_used(extractor, members[i].name_off))
			copies[i] = type_copy(extractor, members[i].type);

	int id = (btf_is_union(type) ? btf__add_union : btf__add_struct)(extractor->extract, name,
									 type->size);
	for (int i = 0; i < btf_vlen(type); i++)
		if (copies[i] > 0)
			btf__add_field(extractor->extract,
				       btf__name_by_offset(extractor->kernel, members[i].name_off),
				       copies[i], btf_member_bit_offset(type, i),
				       btf_member_bitfield_size(type, i));
	return id;
}

/* What fails to be copied is missed later, when libbpf refuses the relocation that needs it. */
static int type_copy(const struct extractor *extractor, uint32_t id)
{
	const struct btf_type *type =
		btf__type_by_id(extractor->kernel, btf__resolve_type(extractor->kernel, id));

	if (!type)
		return -1;
	if (btf_is_composite(type))
		return composite_copy(extractor, type);
	if (btf_is_ptr(type)) /* to CO-RE, all pointers are alike */
		return btf__add_ptr(extractor->extract, 0);
	if (!btf_is_array(type))
		return btf__add_type(extractor->extract, extractor->kernel, type);

	int index = type_copy(extractor, btf_array(type)->index_type);
	int element = type_copy(extractor, btf_array(type)->type);
	return btf__add_array(extractor->extract, index, element, btf_array(type)->nelems);
}

bool kernel_types_extract(const struct btf *kernel, const struct btf *object, int fd)
{
	uint32_t size;
	const void *bytes = btf__raw_data(object, &size);
	AUTO(btf) struct btf *names = btf__new(bytes, size);
	AUTO(btf) struct btf *extract = btf__new_empty();
	struct extractor extractor = { kernel, names, extract };

	if (!names || !extract)
		return false;
	btf__set_pointer_size(extract, sizeof(void *));
	for (uint32_t id = 1, count = btf__type_cnt(kernel); id < count; id++) {
		const struct btf_type *type = btf__type_by_id(kernel, id);
		if (btf_is_struct(type) && type->name_off &&
		    name_is_used(&extractor, type->name_off))
			composite_copy(&extractor, type);
	}
	bytes = btf__raw_data(extract, &size);
	return bytes && write(fd, bytes, size) == size;
}
