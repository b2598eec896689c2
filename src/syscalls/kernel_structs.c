#include "syscalls/kernel_structs.h"

#include <bpf/btf.h>

#include "base/map.h"
#include "syscalls/scalar.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

struct kernel_structs {
	struct btf *btf;
	struct map found; /* by the address of our type: the kernel's, or void */
};

struct walk {
	const struct btf *btf;
	struct value_sink *sink;
};

struct error *kernel_structs_load(struct kernel_structs **ret)
{
	struct btf *btf = btf__parse_raw(KERNEL_BTF);

	if (!btf)
		return error_hint(error_errno("cannot read " KERNEL_BTF),
				  "it takes a kernel built with CONFIG_DEBUG_INFO_BTF");
	*ret = NEW(struct kernel_structs);
	(*ret)->btf = btf;
	return NULL;
}

void kernel_structs_free(struct kernel_structs *structs)
{
	btf__free(structs->btf);
	map_cleanup(&structs->found);
	free(structs);
}

static const struct btf_type *type_resolve(const struct walk *walk, uint32_t id)
{
	return btf__type_by_id(walk->btf, MAX(btf__resolve_type(walk->btf, id), 0));
}

static struct label name_find(const struct walk *walk, uint32_t offset)
{
	const char *name = btf__name_by_offset(walk->btf, offset);

	return (struct label){ name, strlen(name) };
}

static bool type_is_signed(const struct btf_type *type)
{
	return btf_is_int(type) ? btf_int_encoding(type) & BTF_INT_SIGNED
				: btf_is_any_enum(type) && btf_kflag(type);
}

static bool type_is_big_endian(const struct walk *walk, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(walk->btf, id);

	return btf_is_typedef(type) && !strncmp(name_find(walk, type->name_off).text, "__be", 4);
}

/* `bits` is the number, of `width` bits. */
static void number_put(const struct walk *walk, const struct btf_type *type, struct label name,
		       uint64_t bits, unsigned width)
{
	struct value value = { .name = name, .number = bits };
	unsigned spare = width && width < 64 ? 64 - width : 0;

	value.style = btf_is_ptr(type)	     ? STYLE_ADDRESS
		      : type_is_signed(type) ? STYLE_SIGNED
					     : STYLE_UNSIGNED;
	value.number = value.style == STYLE_SIGNED ? (uint64_t)((int64_t)(bits << spare) >> spare)
						   : bits << spare >> spare;
	for (int i = 0; btf_is_enum(type) && i < btf_vlen(type); i++) {
		struct label constant = name_find(walk, btf_enum(type)[i].name_off);
		value.kind = VALUE_ENUM;
		if (btf_enum(type)[i].val == (int32_t)value.number)
			value.bytes =
				(struct bytes){ (const uint8_t *)constant.text, constant.length };
	}
	walk->sink->put(walk->sink, &value);
}

static void type_put(const struct walk *walk, uint32_t id, struct label name, struct bytes bytes);

/* Those of a member that has no name count as its parent's. */
static void members_put(const struct walk *walk, const struct btf_type *type, struct bytes bytes)
{
	for (int i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const struct btf_type *inner = type_resolve(walk, member->type);
		struct label name = name_find(walk, member->name_off);
		unsigned offset = btf_member_bit_offset(type, i),
			 width = btf_member_bitfield_size(type, i);
		struct bytes rest = bytes_slice(bytes, offset / 8, SIZE_MAX);

		if (!name.length && btf_is_composite(inner))
			members_put(walk, inner, rest);
		else if (name.length && width)
			number_put(walk, inner, name, bytes_number(rest) >> offset % 8, width);
		else if (name.length)
			type_put(walk, member->type, name, rest);
	}
}

/* An array of char is a string, less the NULs at its end. */
static void characters_put(const struct walk *walk, const struct btf_type *element,
			   struct label name, struct bytes bytes)
{
	struct value value = { VALUE_BUFFER, .name = name, .bytes = bytes };

	if (!strcmp(name_find(walk, element->name_off).text, "char")) {
		while (value.bytes.size && !bytes.data[value.bytes.size - 1])
			value.bytes.size--;
		value.kind = VALUE_STRING;
	}
	walk->sink->put(walk->sink, &value);
}

static void array_put(const struct walk *walk, const struct btf_array *array, struct label name,
		      struct bytes bytes)
{
	const struct btf_type *element = type_resolve(walk, array->type);
	size_t size = array->nelems ? bytes.size / array->nelems : 0;

	if (size == 1 && btf_is_int(element)) {
		characters_put(walk, element, name, bytes);
		return;
	}
	sink_open(walk->sink, VALUE_ARRAY, name);
	for (size_t i = 0; i < array->nelems; i++)
		type_put(walk, array->type, (struct label){ 0 },
			 bytes_slice(bytes, i * size, size));
	sink_close(walk->sink, VALUE_ARRAY, false);
}

static void type_put(const struct walk *walk, uint32_t id, struct label name, struct bytes bytes)
{
	const struct btf_type *type = type_resolve(walk, id);

	bytes = bytes_slice(bytes, 0, MAX(btf__resolve_size(walk->btf, id), 0));
	if (btf_is_composite(type)) {
		sink_open(walk->sink, VALUE_STRUCT, name);
		members_put(walk, type, bytes);
		sink_close(walk->sink, VALUE_STRUCT, false);
	} else if (btf_is_array(type)) {
		array_put(walk, btf_array(type), name, bytes);
	} else if (bytes.size && type_is_big_endian(walk, id)) {
		number_put(walk, type, name,
			   __builtin_bswap64(bytes_number(bytes)) >> (64 - bytes.size * 8), 64);
	} else {
		number_put(walk, type, name, bytes_number(bytes), bytes.size * 8);
	}
}

bool kernel_struct_decode(struct kernel_structs *structs, struct value_sink *sink,
			  const struct type *type, struct label name, struct bytes bytes)
{
	const struct btf_type *found = map_get(&structs->found, (uintptr_t)type);

	if (!found) {
		int id = type->tag
				 ? btf__find_by_name_kind(structs->btf, type->tag, BTF_KIND_STRUCT)
				 : 0;
		found = btf__type_by_id(structs->btf, MAX(id, 0));
		map_put(&structs->found, (uintptr_t)type, (void *)found);
	}
	if (!btf_is_struct(found) || found->size != bytes.size || found->size != type->size)
		return false;
	sink_open(sink, VALUE_STRUCT, name);
	members_put(&(struct walk){ structs->btf, sink }, found, bytes);
	sink_close(sink, VALUE_STRUCT, false);
	return true;
}
