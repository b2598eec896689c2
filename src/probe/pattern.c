#include "probe/pattern.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/buffer.h"
#include "binary/symbols.h"

/* The later a row, the more it says. */
static const struct {
	const char *word;
	enum clone_kind kind;
} suffixes[] = {
	{ ".lto_priv", CLONE_NONE },	 { ".llvm", CLONE_NONE },
	{ ".localalias", CLONE_NONE },	 { ".__uniq", CLONE_NONE },
	{ ".constprop", CLONE_ALTERED }, { ".specialized", CLONE_ALTERED },
	{ ".isra", CLONE_REDUCED },	 { ".part", CLONE_FRAGMENT },
	{ ".cold", CLONE_FRAGMENT },
};

/* Returns the length without them. A number follows each, unlike the words of Go's names. */
static size_t suffixes_read(const char *name, enum clone_kind *ret)
{
	size_t length = strcspn(name, "@");

	*ret = CLONE_NONE;
	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
			size_t size = strlen(suffixes[i].word);
			bool is_bare = !strcmp(dot, ".cold") || !strcmp(dot, ".localalias");
			if (strncmp(dot, suffixes[i].word, size) != 0 ||
			    !(is_bare ||
			      (dot[size] == '.' && isdigit((unsigned char)dot[size + 1]))))
				continue;
			length = MIN(length, (size_t)(dot - name));
			*ret = MAX(*ret, suffixes[i].kind);
		}
	}
	return length;
}

enum clone_kind symbol_clone_kind(const char *name)
{
	enum clone_kind kind;

	suffixes_read(name, &kind);
	return kind;
}

static char *symbol_stem(const char *name)
{
	enum clone_kind kind;

	return string_format("%.*s", (int)suffixes_read(name, &kind), name);
}

char *symbol_shown(const char *name)
{
	AUTO_FREE char *stem = symbol_stem(name);

	return symbol_demangle(stem) ?: TAKE(stem);
}

/* Where the last "(...)" opens, if nothing but qualifiers follows it; or else the end. */
static const char *signature_start(const char *text)
{
	const char *end = text + strlen(text), *at = strrchr(text, ')');
	size_t depth = 0;

	if (!at || at[1 + strspn(at + 1, " &constvlaie")])
		return end;
	for (; at > text; at--) {
		depth += *at == ')';
		if (*at == '(' && !--depth)
			return at - text >= 8 && !strncmp(at - 8, "operator()", 10) ? end : at;
	}
	return end;
}

size_t symbol_parameter_count(const char *name)
{
	AUTO_FREE char *stem = symbol_stem(name);
	AUTO_FREE char *whole = symbol_signature(stem);
	const char *signature = signature_start(whole ?: "");
	size_t depth = 0, count = 0;

	for (const char *at = signature; *at; at++) {
		depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
		if (at == signature || (depth == 1 && *at == ','))
			count += !strchr(").", at[1 + strspn(at + 1, " ")]);
	}
	return *signature && !strncmp(name, "_Z", 2) ? count : SIZE_MAX;
}

/* Without blanks, and with "const T *" turned into the demangler's "T const*". */
static char *signature_normalise(const char *text)
{
	struct buffer out = { 0 };
	size_t depth = 0, owed_at = 0; /* the depth of a const that is yet to be written */

	for (const char *at = strcmp(text, "(void)") ? text : "()"; *at; at++) {
		if (!owed_at && out.size && strchr("(,", out.data[out.size - 1]) &&
		    !strncmp(at, "const ", 6)) {
			owed_at = depth;
			at += 5;
			continue;
		}
		if (owed_at && owed_at == depth && strchr("*&,)", *at)) {
			buffer_add_string(&out, strchr("*&", *at) ? "const" : "");
			owed_at = 0;
		}
		depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
		if (*at != ' ')
			buffer_add_char(&out, *at);
	}
	buffer_add_char(&out, '\0');
	return out.data;
}

/* Without "[abi:cxx11]" or blanks, and perhaps without the arguments of templates. */
static char *name_simplify(const char *name, bool keeps_templates)
{
	struct buffer out = { 0 };
	size_t depth = 0;

	for (const char *at = name; *at; at++) {
		if (!strncmp(at, "[abi:", 5) && strchr(at, ']')) {
			at = strchr(at, ']');
		} else if (!depth && !strncmp(at, "operator", 8)) {
			size_t length = 8 + strspn(at + 8, "<=>-");
			buffer_add(&out, at, length);
			at += length - 1;
		} else if (!keeps_templates && (*at == '<' || (depth && *at == '>'))) {
			depth += *at == '<' ? 1 : -1;
		} else if (!depth && *at != ' ') {
			buffer_add_char(&out, *at);
		}
	}
	buffer_add_char(&out, '\0');
	return out.data;
}

struct pattern pattern_make(const char *text)
{
	const char *signature = signature_start(text);
	AUTO_FREE char *name = string_format("%.*s", (int)(signature - text), text);
	AUTO_FREE char *plain = name_simplify(name, false);
	struct pattern pattern = { text, name_simplify(name, true),
				   *signature ? signature_normalise(signature) : NULL };
	const char *key = plain;

	for (const char *at = plain; (at = strstr(at, "::"));)
		key = at += 2;
	/* The stars of "operator*", "f<char*>" and Go's "(*T).f" are not wild. */
	pattern.is_glob =
		strpbrk(plain, "*?[") && !strstr(plain, "(*") && strncmp(key, "operator", 8) != 0;
	if (!strncmp(key, "operator", 8) && strstr(name, "operator "))
		key = strstr(name, "operator ");
	pattern.key = string_format("%s", pattern.is_glob ? "" : key);
	return pattern;
}

void pattern_cleanup(struct pattern *pattern)
{
	free(pattern->name);
	free(pattern->signature);
	free(pattern->key);
}

bool pattern_may_match(const struct pattern *pattern, const char *plain_name)
{
	return !strncmp(plain_name, pattern->key, strlen(pattern->key)) ||
	       !strncmp(pattern->text, "_Z", 2);
}

static bool name_matches(const struct pattern *pattern, const char *name)
{
	for (const char *at = name;; at += 2) {
		if (pattern->is_glob ? !fnmatch(pattern->name, at, 0) : !strcmp(pattern->name, at))
			return true;
		if (!pattern->is_loose || !(at = strstr(at, "::")))
			return false;
	}
}

/* Mangling spells out identifiers, but for operators, destructors and a few names of std's. */
static bool mangled_may_match(const struct pattern *pattern, const char *name)
{
	return strstr(name, pattern->key + (*pattern->key == '~')) ||
	       !strncmp(pattern->key, "operator", 8) || !strncmp(pattern->name, "std::", 5);
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
	if (!strcmp(name, pattern->text))
		return true;
	if (!mangled_may_match(pattern, name))
		return false;

	AUTO_FREE char *stem = symbol_stem(name);
	if (!strcmp(stem, pattern->text) || (pattern->is_glob && !fnmatch(pattern->text, stem, 0)))
		return true;

	AUTO_FREE char *whole = symbol_signature(stem) ?: TAKE(stem);
	const char *signature = signature_start(whole);
	AUTO_FREE char *bare = string_format("%.*s", (int)(signature - whole), whole);
	AUTO_FREE char *exact = name_simplify(bare, true);
	AUTO_FREE char *general = name_simplify(bare, false);
	AUTO_FREE char *normal = signature_normalise(signature);
	return (name_matches(pattern, exact) || name_matches(pattern, general)) &&
	       (!pattern->signature || !strcmp(pattern->signature, normal));
}
