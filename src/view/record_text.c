#include <inttypes.h>
#include <sys/mman.h>

#include "base/cursor.h"
#include "base/escape.h"
#include "view/record_dump.h"

/* `body` is for the types that perf_record_decode() has no members for. */
typedef void record_printer(struct buffer *out, const struct perf_record *record,
			    struct cursor *body);

static void mapping_add(struct buffer *out, const struct perf_record *record, struct cursor *body)
{
	const struct mapping_record *mapping = &record->mapping;
	uint32_t rights = mapping->protection;

	buffer_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, (int)record->pid,
		      (int)record->tid, mapping->start, mapping->size, mapping->offset);
	if (record->header->type == PERF_RECORD_MMAP) {
		buffer_printf(out, "]: %c ", rights & PROT_EXEC ? 'x' : 'r');
	} else {
		if (record->header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			buffer_printf(out, " <%s>", build_id_text(&mapping->build_id).text);
		else
			buffer_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, mapping->major,
				      mapping->minor, mapping->inode, mapping->generation);
		buffer_printf(out, "]: %c%c%c%c ", rights & PROT_READ ? 'r' : '-',
			      rights & PROT_WRITE ? 'w' : '-', rights & PROT_EXEC ? 'x' : '-',
			      mapping->flags & MAP_SHARED ? 's' : 'p');
	}
	escape_message(out, bytes_of(mapping->path));
}

static void comm_add(struct buffer *out, const struct perf_record *record, struct cursor *body)
{
	buffer_add_string(out,
			  record->header->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec: " : ": ");
	escape_message(out, bytes_of(record->comm));
	buffer_printf(out, ":%d/%d", (int)record->pid, (int)record->tid);
}

static void task_add(struct buffer *out, const struct perf_record *record, struct cursor *body)
{
	buffer_printf(out, "(%d:%d):(%d:%d)", (int)record->pid, (int)record->tid,
		      (int)record->parent.pid, (int)record->parent.tid);
}

static void lost_add(struct buffer *out, const struct perf_record *record, struct cursor *body)
{
	buffer_printf(out, " lost %" PRIu64, record->lost);
}

static void switch_add(struct buffer *out, const struct perf_record *record, struct cursor *body)
{
	bool leaves = record->header->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool preempted = leaves && record->header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	buffer_printf(out, " %-11s", preempted ? "OUT preempt" : leaves ? "OUT" : "IN");
	if (record->header->type == PERF_RECORD_SWITCH_CPU_WIDE)
		buffer_printf(out, "  %s pid/tid: %5d/%-5d", leaves ? "next" : "prev",
			      (int)record->other.pid, (int)record->other.tid);
}

static void sample_add(struct buffer *out, const struct perf_record *record, struct cursor *body)
{
	buffer_printf(out, "(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64 " addr: %#" PRIx64,
		      record->header->misc, (int)record->pid, (int)record->tid, record->sample.ip,
		      record->sample.period, record->sample.address);
}

static void cgroup_add(struct buffer *out, const struct perf_record *record, struct cursor *body)
{
	buffer_printf(out, " cgroup: %" PRIu64 " ", record->cgroup.id);
	escape_message(out, bytes_of(record->cgroup.path));
}

static void ksymbol_add(struct buffer *out, const struct perf_record *record, struct cursor *body)
{
	buffer_printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ",
		      record->ksymbol.start, record->ksymbol.size, record->ksymbol.type,
		      record->ksymbol.flags);
	escape_message(out, bytes_of(record->ksymbol.name));
}

static void namespaces_add(struct buffer *out, const struct perf_record *record,
			   struct cursor *body)
{
	static const char *const kinds[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	int pid = (int)cursor_u32(body), tid = (int)cursor_u32(body);
	uint64_t count = cursor_u64(body);

	buffer_printf(out, " %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[", pid, tid, count);
	for (size_t i = 0; i < count && body->rest.size; i++) {
		uint64_t device = cursor_u64(body), inode = cursor_u64(body);
		buffer_printf(out, "%s%s%zu/%s: %" PRIu64 "/%#" PRIx64, i ? ", " : "",
			      i && i % 4 == 0 ? "\n\t\t " : "", i,
			      i < COUNT_OF(kinds) ? kinds[i] : "UNKNOWN", device, inode);
	}
	buffer_add_char(out, ']');
}

static void aux_add(struct buffer *out, const struct perf_record *record, struct cursor *body)
{
	uint64_t offset = record->aux.offset, size = record->aux.size, flags = record->aux.flags;

	buffer_printf(out, " offset: %#" PRIx64 " size: %#" PRIx64 " flags: %#" PRIx64 " [%s%s%s]",
		      offset, size, flags, flags & PERF_AUX_FLAG_TRUNCATED ? "T" : "",
		      flags & PERF_AUX_FLAG_OVERWRITE ? "O" : "",
		      flags & PERF_AUX_FLAG_PARTIAL ? "P" : "");
}

static void id_index_add(struct buffer *out, const struct perf_record *record, struct cursor *body)
{
	uint64_t count = cursor_u64(body);

	buffer_printf(out, " nr: %" PRIu64, count);
	while (count-- && body->rest.size) {
		uint64_t id = cursor_u64(body), index = cursor_u64(body);
		int64_t cpu = (int64_t)cursor_u64(body), tid = (int64_t)cursor_u64(body);
		buffer_printf(out,
			      "\n ... id: %" PRIu64 "  idx: %" PRIu64 "  cpu: %" PRId64
			      "  tid: %" PRId64,
			      id, index, cpu, tid);
	}
}

/* In `fields`, %Nd, %Nu and %Nx each take the next N bytes. %#Nx has 0x, unless it is zero. */
static void fields_add(struct buffer *out, const char *fields, struct cursor *body)
{
	for (const char *at = fields; *at; at++) {
		if (*at != '%') {
			buffer_add_char(out, *at);
			continue;
		}
		bool has_prefix = *++at == '#';
		struct bytes bytes = cursor_bytes(body, at[has_prefix] - '0');
		uint64_t value = 0;
		memcpy(&value, bytes.data, bytes.size);
		at += has_prefix + 1;
		if (*at == 'x')
			buffer_printf(out, has_prefix ? "%#" PRIx64 : "%" PRIx64, value);
		else if (*at == 'd')
			buffer_add_signed(out, bytes.size == 4 ? (int32_t)value : (int64_t)value);
		else
			buffer_add_unsigned(out, value);
	}
}

static const struct {
	record_printer *add;
	const char *fields;
} printers[] = {
	[PERF_RECORD_MMAP] = { mapping_add },
	[PERF_RECORD_LOST] = { lost_add },
	[PERF_RECORD_COMM] = { comm_add },
	[PERF_RECORD_EXIT] = { task_add },
	[PERF_RECORD_THROTTLE] = { NULL, " time: %8u id: %8u" },
	[PERF_RECORD_UNTHROTTLE] = { NULL, " time: %8u id: %8u" },
	[PERF_RECORD_FORK] = { task_add },
	[PERF_RECORD_READ] = { NULL, ": %4d %4d" },
	[PERF_RECORD_SAMPLE] = { sample_add },
	[PERF_RECORD_MMAP2] = { mapping_add },
	[PERF_RECORD_AUX] = { aux_add },
	[PERF_RECORD_ITRACE_START] = { NULL, " pid: %4u tid: %4u" },
	[PERF_RECORD_LOST_SAMPLES] = { NULL, ": lost samples :%8u" },
	[PERF_RECORD_SWITCH] = { switch_add },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { switch_add },
	[PERF_RECORD_NAMESPACES] = { namespaces_add },
	[PERF_RECORD_KSYMBOL] = { ksymbol_add },
	[PERF_RECORD_BPF_EVENT] = { NULL, " type %2u, flags %2u, id %4u" },
	[PERF_RECORD_CGROUP] = { cgroup_add },
	[PERF_RECORD_TEXT_POKE] = { NULL, " %8x old len %2u new len %2u" },
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = { NULL, " hw_id: %#8x" },
	[PERF_TYPE_CALLCHAIN_DEFERRED] = { NULL, " cookie: %#8x nr: %8u" },
	[PERF_TYPE_ID_INDEX] = { id_index_add },
	[PERF_TYPE_AUXTRACE_INFO] = { NULL, " type: %4u" },
	[PERF_TYPE_AUXTRACE] = { NULL, " size: %#8x  offset: %#8x  ref: %#8x  idx: %4u  tid: %4d  "
				       "cpu: %4d" },
};

void record_text(struct buffer *out, const struct perf_record *record)
{
	const struct perf_event_header *header = record->header;
	struct cursor body = { { (const uint8_t *)(header + 1), header->size - sizeof *header } };

	buffer_printf(out, "PERF_RECORD_%s", perf_record_name(header->type) ?: "UNKNOWN");
	if (header->type >= COUNT_OF(printers))
		return;
	if (printers[header->type].add)
		printers[header->type].add(out, record, &body);
	else
		fields_add(out, printers[header->type].fields ?: "", &body);
}
