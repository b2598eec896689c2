#include "syscalls/scalar.h"

#include <arpa/inet.h>
#include <sys/wait.h>

#include "syscalls/names.h"

#define LABEL(text) ((struct label){ text, sizeof(text) - 1 })

static struct bytes text_bytes(const char *text, size_t length)
{
	return (struct bytes){ (const uint8_t *)text, length };
}

static void enum_put(struct value_sink *sink, const struct type *type, struct value *value)
{
	const struct constant *constant = constant_find(type, value->number);

	value->kind = VALUE_ENUM;
	if (constant)
		value->bytes = text_bytes(constant->name.text, constant->name.length);
	sink->put(sink, value);
}

static void flags_put(struct value_sink *sink, const struct type *type, uint64_t bits,
		      struct value *value)
{
	const struct label *names[64];
	uint64_t taken = 0;

	/* The spec lists a name that covers several bits before those of the single bits. */
	for (size_t i = 0; i < type->count && value->name_count < COUNT_OF(names); i++) {
		const struct constant *constant = &type->constants[i];
		if ((bits & constant->mask) == constant->value && !(taken & constant->mask)) {
			names[value->name_count++] = &constant->name;
			taken |= constant->mask;
		}
	}
	value->kind = VALUE_FLAGS;
	value->names = names;
	value->number = bits;
	value->unnamed = bits & ~taken;
	sink->put(sink, value);
}

static void errno_put(struct value_sink *sink, struct value *value)
{
	struct name_space space;

	value->kind = VALUE_ENUM;
	if (value->number && value->number <= ERRNO_MAX) {
		const char *name = errno_name((int)value->number, &space);
		value->bytes = text_bytes(name, strlen(name));
	}
	sink->put(sink, value);
}

static void wait_status_put(struct value_sink *sink, const struct type *signal, struct label name,
			    int status)
{
	sink_open(sink, VALUE_STRUCT, name);
	if (WIFEXITED(status))
		sink->put(sink, &(struct value){ .name = LABEL("exited"),
						 .number = WEXITSTATUS(status) });
	else if (WIFCONTINUED(status))
		sink->put(sink, &(struct value){ .name = LABEL("continued"), .number = 1 });
	else if (WIFSTOPPED(status))
		enum_put(sink, signal,
			 &(struct value){ .name = LABEL("stopped"), .number = WSTOPSIG(status) });
	else
		enum_put(sink, signal,
			 &(struct value){ .name = LABEL("killed"), .number = WTERMSIG(status) });
	if (WIFSIGNALED(status) && WCOREDUMP(status))
		sink->put(sink, &(struct value){ .name = LABEL("core"), .number = 1 });
	if (WIFSTOPPED(status) && status >> 16)
		sink->put(sink, &(struct value){ .name = LABEL("event"),
						 .number = (unsigned)status >> 16 });
	sink_close(sink, VALUE_STRUCT, false);
}

static void ip_address_put(struct value_sink *sink, struct bytes address, struct value *value)
{
	char text[INET6_ADDRSTRLEN];
	struct in6_addr aligned = { 0 };

	memcpy(&aligned, address.data, MIN(address.size, sizeof aligned));
	inet_ntop(address.size == 4 ? AF_INET : AF_INET6, &aligned, text, sizeof text);
	value->kind = VALUE_WORD;
	value->bytes = text_bytes(text, strlen(text));
	sink->put(sink, value);
}

/* An abstract name starts with a NUL, and every byte of it counts. */
static void socket_path_put(struct value_sink *sink, struct bytes path, struct value *value)
{
	if (path.size && path.data[0])
		path.size = strnlen((const char *)path.data, path.size);
	value->kind = VALUE_STRING;
	value->is_path = path.size && path.data[0];
	value->bytes = path;
	sink->put(sink, value);
}

void fd_put(struct value_sink *sink, const struct type *type, struct label name, int32_t fd,
	    struct bytes file)
{
	const struct constant *special = constant_find(type, (uint32_t)fd);
	const struct label *special_name = special ? &special->name : NULL;

	sink->put(sink, &(struct value){ .kind = VALUE_FD,
					 .style = STYLE_SIGNED,
					 .is_path = type->count != 0,
					 .name = name,
					 .number = fd,
					 .bytes = file,
					 .names = &special_name,
					 .name_count = !!special });
}

void set_decode(struct value_sink *sink, const struct type *member, struct label name,
		struct bytes bits, size_t count, bool cut)
{
	size_t members = 0;

	count = MIN(count, bits.size * 8);
	for (size_t i = 0; i < bits.size; i++)
		members += __builtin_popcount(bits.data[i]);

	bool complement = member && sink->takes_complements && members > count * 2 / 3;
	enum value_kind kind = complement ? VALUE_COMPLEMENT : VALUE_ARRAY;
	sink_open(sink, kind, name);
	for (size_t i = 0; i < count; i++) {
		if ((bits.data[i / 8] >> i % 8 & 1) == complement)
			continue;
		if (member)
			enum_put(sink, member, &(struct value){ .number = i + 1 });
		else
			sink->put(sink, &(struct value){ .number = i });
	}
	sink_close(sink, kind, cut);
}

void scalar_decode(struct value_sink *sink, const struct syscall_table *table,
		   const struct type *type, struct label name, struct bytes bytes)
{
	uint64_t bits = bytes_number(bytes);
	struct value value = {
		.kind = VALUE_NUMBER, .style = type->style, .name = name, .number = bits
	};
	unsigned spare = bytes.size && bytes.size < 8 ? 64 - bytes.size * 8 : 0;

	if (type->style == STYLE_SIGNED)
		value.number = bytes_signed(bytes);

	switch (type->kind) {
	case TYPE_ID:
		if (bits == UINT64_MAX >> spare)
			value = (struct value){ .style = STYLE_SIGNED, .name = name, .number = -1 };
		sink->put(sink, &value);
		break;
	case TYPE_BIG_ENDIAN:
		value.number = __builtin_bswap64(bits) >> spare;
		sink->put(sink, &value);
		break;
	case TYPE_ENUM:
		enum_put(sink, type, &value);
		break;
	case TYPE_FLAGS:
		flags_put(sink, type, bits, &value);
		break;
	case TYPE_ERRNO:
		errno_put(sink, &value);
		break;
	case TYPE_WAIT_STATUS:
		wait_status_put(sink, table->signal, name, (int)bits);
		break;
	case TYPE_IP_ADDRESS:
		ip_address_put(sink, bytes, &value);
		break;
	case TYPE_SOCKET_PATH:
		socket_path_put(sink, bytes, &value);
		break;
	case TYPE_SET:
		set_decode(sink, type->target, name, bytes, SIZE_MAX, false);
		break;
	default:
		sink->put(sink, &value);
	}
}
