#include "probe/types.h"

#include "base/suggest.h"
#include "probe/site.h"

static enum type_kind base_kind(Dwarf_Die *entry)
{
	switch (entry_number(entry, DW_AT_encoding, 0)) {
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		return TYPE_SIGNED;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_UTF:
		return TYPE_UNSIGNED;
	case DW_ATE_boolean:
		return TYPE_BOOLEAN;
	case DW_ATE_float:
		return TYPE_FLOAT;
	default:
		return TYPE_OTHER;
	}
}

static enum type_kind entry_kind(Dwarf_Die *entry)
{
	switch (dwarf_tag(entry)) {
	case DW_TAG_base_type:
		return base_kind(entry);
	case DW_TAG_enumeration_type:
		return TYPE_ENUM;
	case DW_TAG_pointer_type:
		return TYPE_POINTER;
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return TYPE_REFERENCE;
	case DW_TAG_array_type:
		return dwarf_hasattr(entry, DW_AT_GNU_vector) ? TYPE_OTHER : TYPE_ARRAY;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		return TYPE_RECORD;
	default:
		return TYPE_OTHER;
	}
}

struct type type_of(Dwarf_Die *entry)
{
	struct type type = { TYPE_VOID };
	Dwarf_Word size;
	Dwarf_Die unit;
	uint8_t pointer_size = 0;

	if (!entry_follow(entry, DW_AT_type, &type.entry))
		return type;
	entry_follow(&type.entry, DW_AT_signature, &type.entry);
	if (dwarf_peel_type(&type.entry, &type.entry))
		return type;
	entry_follow(&type.entry, DW_AT_signature, &type.entry);
	type.kind = entry_kind(&type.entry);
	if (type.kind == TYPE_POINTER || type.kind == TYPE_REFERENCE) {
		dwarf_diecu(&type.entry, &unit, &pointer_size, NULL);
		type.size = pointer_size;
	} else if (!dwarf_aggregate_size(&type.entry, &size)) {
		type.size = size;
	}
	return type;
}

struct type type_inner(struct type *type)
{
	struct type inner = type_of(&type->entry);
	uint64_t row_size = inner.size;
	unsigned dimensions = 0;

	if (type->kind != TYPE_ARRAY)
		return inner;
	CHILD_EACH(range, &type->entry)
		if (dimensions++ > type->dimension)
			row_size *= entry_number(range, DW_AT_count,
						 entry_number(range, DW_AT_upper_bound, -1) + 1);
	if (dimensions <= type->dimension + 1)
		return inner;
	return (struct type){ TYPE_ARRAY, type->entry, row_size, type->dimension + 1 };
}

bool type_is_scalar(const struct type *type)
{
	return type->kind != TYPE_ARRAY && type->kind != TYPE_RECORD && type->kind != TYPE_OTHER;
}

bool type_is_signed(struct type *type)
{
	if (type->kind != TYPE_ENUM)
		return type->kind == TYPE_SIGNED;
	return type_of(&type->entry).kind != TYPE_UNSIGNED;
}

bool type_is_text(struct type *type)
{
	if (type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY)
		return false;

	struct type inner = type_inner(type);
	return inner.size == 1 && !strcmp(dwarf_diename(&inner.entry) ?: "", "char");
}

bool member_read(Dwarf_Die *entry, struct member *ret)
{
	int tag = dwarf_tag(entry);
	Dwarf_Attribute place;
	Dwarf_Word offset = 0;
	Dwarf_Op *steps;
	size_t count;

	if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
	    dwarf_hasattr(entry, DW_AT_declaration))
		return false;
	if (dwarf_attr(entry, DW_AT_data_member_location, &place) &&
	    dwarf_formudata(&place, &offset)) {
		if (dwarf_getlocation(&place, &steps, &count) || count != 1 ||
		    steps->atom != DW_OP_plus_uconst)
			return false;
		offset = steps->number;
	}
	*ret = (struct member){ type_of(entry),
				entry_number(entry, DW_AT_data_bit_offset, offset * 8),
				entry_number(entry, DW_AT_bit_size, 0) };
	/* The older way counts from the most significant bit of the field's container. */
	if (dwarf_hasattr(entry, DW_AT_bit_offset))
		ret->bit_offset += entry_number(entry, DW_AT_byte_size, ret->type.size) * 8 -
				   entry_number(entry, DW_AT_bit_offset, 0) - ret->bit_size;
	return true;
}

/* A record's own members hide those of its bases. `budget` ends the search of a damaged one. */
static bool member_find(Dwarf_Die *record, struct suggestion *name, int *budget, struct member *ret)
{
	struct member inner;

	CHILD_EACH(child, record) {
		const char *own = dwarf_diename(child);
		if (!own || !member_read(child, ret))
			continue;
		if (!strcmp(own, name->typed))
			return true;
		suggestion_consider(name, own);
	}
	CHILD_EACH(child, record) {
		if (!dwarf_diename(child) && member_read(child, &inner) &&
		    inner.type.kind == TYPE_RECORD && --*budget > 0 &&
		    member_find(&inner.type.entry, name, budget, ret)) {
			ret->bit_offset += inner.bit_offset;
			return true;
		}
	}
	return false;
}

struct error *type_member(struct type *record, const char *name, struct member *ret)
{
	const char *own = dwarf_diename(&record->entry) ?: "the struct";
	struct suggestion suggestion = { name };
	int budget = MOST_NESTING;

	if (dwarf_hasattr(&record->entry, DW_AT_declaration))
		return error_new("%s is only declared here, so its members are not known", own);
	if (member_find(&record->entry, &suggestion, &budget, ret))
		return NULL;

	struct error *error = probe_mistake(error_new("%s has no member '%s'", own, name));
	return suggestion.best ? error_hint(error, "did you mean '%s'?", suggestion.best) : error;
}

static void name_add(struct buffer *out, Dwarf_Die *entry, int depth)
{
	Dwarf_Die type;

	if (depth > MOST_HOPS || !entry_follow(entry, DW_AT_type, &type)) {
		buffer_add_string(out, "void");
		return;
	}
	entry_follow(&type, DW_AT_signature, &type);

	int tag = dwarf_tag(&type);
	const char *name = dwarf_diename(&type);
	const char *keyword = tag == DW_TAG_structure_type     ? "struct "
			      : tag == DW_TAG_union_type       ? "union "
			      : tag == DW_TAG_enumeration_type ? "enum "
			      : tag == DW_TAG_class_type       ? "class "
							       : "";
	if (name || *keyword) {
		buffer_printf(out, "%s%s", keyword, name ?: "{...}");
	} else if (tag == DW_TAG_subroutine_type) {
		buffer_add_string(out, "(function_type)");
	} else {
		name_add(out, &type, depth + 1);
		buffer_add_string(out, tag == DW_TAG_pointer_type	     ? "*"
				       : tag == DW_TAG_array_type	     ? "[]"
				       : tag == DW_TAG_reference_type	     ? "&"
				       : tag == DW_TAG_rvalue_reference_type ? "&&"
									     : "");
	}
}

void type_name_add(struct buffer *out, Dwarf_Die *entry)
{
	name_add(out, entry, 0);
}

static const char *base_name_demangled(const char *name)
{
	static const char *const gcc_names[][2] = {
		{ "short int", "short" },
		{ "short unsigned int", "unsigned short" },
		{ "long int", "long" },
		{ "long unsigned int", "unsigned long" },
		{ "long long int", "long long" },
		{ "long long unsigned int", "unsigned long long" },
	};

	for (size_t i = 0; i < COUNT_OF(gcc_names); i++)
		if (!strcmp(name, gcc_names[i][0]))
			return gcc_names[i][1];
	return name;
}

static void signature_add(struct buffer *out, Dwarf_Die *entry, int depth)
{
	struct type type = type_of(entry);
	Dwarf_Die outermost;

	if ((type.kind == TYPE_POINTER || type.kind == TYPE_REFERENCE) && depth < MOST_HOPS) {
		signature_add(out, &type.entry, depth + 1);
		if (entry_follow(&type.entry, DW_AT_type, &outermost) &&
		    dwarf_tag(&outermost) == DW_TAG_const_type)
			buffer_add_string(out, " const");
		buffer_add_char(out, type.kind == TYPE_POINTER ? '*' : '&');
	} else {
		buffer_add_string(out,
				  type.kind == TYPE_VOID
					  ? "void"
					  : base_name_demangled(dwarf_diename(&type.entry) ?: "?"));
	}
}

void type_signature_add(struct buffer *out, Dwarf_Die *entry)
{
	signature_add(out, entry, 0);
}
