/* For this folder alone: the types of DWARF, as far as a probe cares. */
#pragma once

#include "base/buffer.h"
#include "probe/entry.h"

enum type_kind {
	TYPE_VOID,
	TYPE_SIGNED,
	TYPE_UNSIGNED,
	TYPE_BOOLEAN,
	TYPE_ENUM,
	TYPE_FLOAT,
	TYPE_POINTER,
	TYPE_REFERENCE,
	TYPE_ARRAY,
	TYPE_RECORD, /* a struct, a class or a union */
	TYPE_OTHER,
};

/* Without typedefs and qualifiers. */
struct type {
	enum type_kind kind;
	Dwarf_Die entry;
	uint64_t size;	    /* 0 if it is not known */
	unsigned dimension; /* of an array: how many have been indexed already */
};

/* Of a variable or a member; or what a function returns. */
struct type type_of(Dwarf_Die *entry);
/* What a pointer points to, or an array holds. */
struct type type_inner(struct type *type);
/* Void counts as one. */
bool type_is_scalar(const struct type *type);
bool type_is_signed(struct type *type);
/* A pointer to plain char, or an array of it. */
bool type_is_text(struct type *type);

struct member {
	struct type type;
	uint64_t bit_offset;
	unsigned bit_size; /* 0 unless it is a bit field */
};

/* False unless the entry is a member or a base, at a fixed place in its record. */
bool member_read(Dwarf_Die *entry, struct member *ret);
/* Looks in bases and in nameless members too. A name that is not there has the cause ENOENT. */
struct error *type_member(struct type *record, const char *name, struct member *ret) MUST_CHECK;

/* The type of an entry as perf spells it, with typedefs and without qualifiers: "struct a*". */
void type_name_add(struct buffer *out, Dwarf_Die *entry);
/* As the demangler would spell it, for the plain cases: "char const*". */
void type_signature_add(struct buffer *out, Dwarf_Die *entry);
