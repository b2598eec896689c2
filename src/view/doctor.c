#include "view/doctor.h"

#include <inttypes.h>
#include <sys/utsname.h>

#include "host/perf_support.h"
#include "host/pmu.h"
#include "host/situation.h"
#include "view/json.h"

enum {
	LABEL_WIDTH = 21
};

static const char *const lockdown_names[] = { "none", "integrity", "confidentiality" };

/* Returns how many there are. */
static size_t capabilities_add(struct buffer *out, const struct situation *situation,
			       const char *quote, const char *separator)
{
	size_t count = 0;

	for (int bit = 0; bit < 64; bit++)
		if (situation->capabilities >> bit & 1 && capability_name(bit))
			buffer_printf(out, "%s%sCAP_%s%s", count++ ? separator : "", quote,
				      capability_name(bit), quote);
	return count;
}

static void label_add(struct buffer *out, const char *label)
{
	buffer_printf(out, "\n%-*s", LABEL_WIDTH, label);
}

static void enclosure_add(struct buffer *out, const char *kind, const char *name)
{
	if (name)
		buffer_printf(out, ", in a %s", kind);
	if (name && strcmp(name, "unknown") != 0)
		buffer_printf(out, " (%s)", name);
}

static void setting_add(struct buffer *out, const char *label, int value)
{
	label_add(out, label);
	if (value == SETTING_ABSENT)
		buffer_add_string(out, "absent");
	else
		buffer_add_signed(out, value);
}

static void system_text(struct buffer *out, const char *root)
{
	struct situation situation = situation_read(root);
	struct utsname kernel = { 0 };

	uname(&kernel);
	buffer_printf(out, "%-*sLinux ", LABEL_WIDTH, "system");
	escape_message(out, bytes_of(kernel.release));
	buffer_printf(out, " on %s", kernel.machine);
	if (situation.wsl)
		buffer_printf(out, ", in WSL %u", situation.wsl);
	else
		enclosure_add(out, "virtual machine", situation_hypervisor(root));
	enclosure_add(out, "container", situation.container);

	label_add(out, "user");
	buffer_printf(out, "%u%s%s", geteuid(),
		      situation.in_user_namespace ? ", in a user namespace" : "",
		      situation.is_filtered ? ", under a seccomp policy" : "");
	label_add(out, "capabilities");
	if (!capabilities_add(out, &situation, "", " "))
		buffer_add_string(out, situation.has_proc ? "none that matter"
							  : "unknown without /proc");
	setting_add(out, "perf_event_paranoid", situation.paranoid);
	if (situation.paranoid != SETTING_ABSENT)
		buffer_printf(out, ": without privilege, %s",
			      perf_support_paranoia_allows(situation.paranoid));
	setting_add(out, "kptr_restrict", situation.kptr_restrict);
	setting_add(out, "ptrace_scope", situation.ptrace_scope);
	label_add(out, "lockdown");
	buffer_add_string(out, lockdown_names[situation.lockdown]);
	label_add(out, "ulimit -l");
	if (situation.locked_limit == UINT64_MAX)
		buffer_add_string(out, "unlimited\n\n");
	else
		buffer_printf(out, "%" PRIu64 " KB\n\n", situation.locked_limit >> 10);
}

static void remark_add(struct buffer *out, const char *label, const char *text)
{
	if (!text)
		return;
	buffer_printf(out, "     %s: ", label);
	escape_message(out, bytes_of(text));
	buffer_add_char(out, '\n');
}

static void ability_text(struct buffer *out, const struct ability *ability,
			 const struct error *obstacle)
{
	buffer_printf(out, "%-4s %-18s %s\n", obstacle ? "no" : "yes", ability->name,
		      ability->purpose);
	if (obstacle) {
		remark_add(out, "why", obstacle->message);
		remark_add(out, "fix", obstacle->hint);
	}
}

static void setting_json(struct buffer *out, const char *key, int value)
{
	json_literal(out, key, value == SETTING_ABSENT ? "null" : "");
	if (value != SETTING_ABSENT)
		buffer_add_signed(out, value);
}

static void system_json(struct buffer *out, const char *root)
{
	struct situation situation = situation_read(root);
	struct utsname kernel = { 0 };

	uname(&kernel);
	json_open(out, "system");
	json_text(out, "kernel", kernel.release);
	json_text(out, "architecture", kernel.machine);
	json_text(out, "hypervisor", situation_hypervisor(root));
	json_text(out, "container", situation.container);
	setting_json(out, "wsl", situation.wsl ? (int)situation.wsl : SETTING_ABSENT);
	json_flag(out, "pmu", pmu_has_core(root));
	json_flag(out, "btf", situation.has_btf);
	json_number(out, "uid", geteuid());
	json_literal(out, "capabilities", "[");
	capabilities_add(out, &situation, "\"", ",");
	buffer_add_char(out, ']');
	json_flag(out, "user_namespace", situation.in_user_namespace);
	json_flag(out, "seccomp", situation.is_filtered);
	setting_json(out, "perf_event_paranoid", situation.paranoid);
	setting_json(out, "perf_event_mlock_kb", situation.mlock_kb);
	setting_json(out, "kptr_restrict", situation.kptr_restrict);
	setting_json(out, "ptrace_scope", situation.ptrace_scope);
	json_word(out, "lockdown", lockdown_names[situation.lockdown]);
	json_optional(out, "locked_memory_bytes", situation.locked_limit, UINT64_MAX);
	buffer_add_string(out, "}\n");
}

static void ability_json(struct buffer *out, const struct ability *ability,
			 const struct error *obstacle)
{
	json_open(out, "ability");
	json_word(out, "name", ability->name);
	json_flag(out, "works", !obstacle);
	json_text(out, "reason", obstacle ? obstacle->message : NULL);
	json_text(out, "remedy", obstacle ? obstacle->hint : NULL);
	buffer_add_string(out, "}\n");
}

const struct doctor_view doctor_text = { system_text, ability_text };
const struct doctor_view doctor_json = { system_json, ability_json };
