#include "probe/entry.h"

#include <string.h>

uint64_t entry_number(Dwarf_Die *entry, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute space, *attribute = dwarf_attr_integrate(entry, name, &space);
	Dwarf_Word number;
	bool flag;

	if (!dwarf_formflag(attribute, &flag))
		return flag;
	return dwarf_formudata(attribute, &number) ? otherwise : number;
}

const char *entry_string(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute space;

	return dwarf_formstring(dwarf_attr_integrate(entry, name, &space));
}

bool entry_follow(Dwarf_Die *entry, unsigned name, Dwarf_Die *ret)
{
	Dwarf_Attribute space;
	Dwarf_Die found;

	if (!dwarf_formref_die(dwarf_attr_integrate(entry, name, &space), &found))
		return false;
	*ret = found;
	return true;
}

Dwarf_Die entry_origin(Dwarf_Die entry)
{
	for (int i = 0; i < MOST_HOPS && dwarf_hasattr(&entry, DW_AT_abstract_origin); i++)
		entry_follow(&entry, DW_AT_abstract_origin, &entry);
	return entry;
}

/* dwarf_decl_file() takes DWARF 5's file 0, which clang uses, for no file. */
const char *entry_file(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute), &number) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, number, NULL, NULL);
}

bool entry_is_c_family(Dwarf_Die *entry)
{
	enum { /* newer than some dwarf.h */
		C_PLUS_PLUS_17 = 0x2a,
		C_PLUS_PLUS_20,
		C17,
	};
	static const int languages[] = {
		DW_LANG_C89,
		DW_LANG_C,
		DW_LANG_C99,
		DW_LANG_C11,
		DW_LANG_C_plus_plus,
		DW_LANG_C_plus_plus_03,
		DW_LANG_C_plus_plus_11,
		DW_LANG_C_plus_plus_14,
		C_PLUS_PLUS_17,
		C_PLUS_PLUS_20,
		C17,
	};
	Dwarf_Die unit;
	int language = dwarf_srclang(dwarf_diecu(entry, &unit, NULL, NULL));

	for (size_t i = 0; i < COUNT_OF(languages); i++)
		if (language == languages[i])
			return true;
	return false;
}

bool path_ends_with(const char *path, const char *ending)
{
	while (!strncmp(ending, "./", 2))
		ending += 2;
	if (!path || strlen(path) < strlen(ending))
		return false;

	const char *tail = path + strlen(path) - strlen(ending);
	return !strcmp(tail, ending) && (tail == path || tail[-1] == '/');
}
