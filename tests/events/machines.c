#include "machines.h"

#include <string.h>

/* A PMU's name, and then its files as "name=text", with blanks between. */
#define INTEL_CORE                                                                  \
	"format/event=config:0-7 format/umask=config:8-15 format/edge=config:18 "   \
	"format/inv=config:23 format/cmask=config:24-31 format/ldlat=config1:0-15 " \
	"events/cpu-cycles=event=0x3c events/mem-loads=event=0xcd,umask=0x1,ldlat=3 "
#define INTEL_MEMORY                                                                \
	"cpumask=0,4 format/event=config:0-7 format/umask=config:8-15 "             \
	"events/clockticks=event=0x00 events/cas_count_read=event=0x04,umask=0x03 " \
	"events/cas_count_read.scale=6.103515625e-5 events/cas_count_read.unit=MiB "
#define ARM_CORE                                                                         \
	"format/event=config:0-15 format/long=config1:0 events/cpu_cycles=event=0x0011 " \
	"events/l1d_cache_refill=event=0x0003 "

static const char *const pmus[MACHINE_KINDS][6] = {
	[VIRTUAL] = { "msr type=10 format/event=config:0-63 events/tsc=event=0x00" },
	[INTEL_SERVER] = { "cpu type=4 " INTEL_CORE, "uncore_imc_2 type=12 " INTEL_MEMORY,
			   "uncore_imc_10 type=13 " INTEL_MEMORY,
			   "uncore_imc_free_running_0 type=14 cpumask=0", "tracepoint type=2" },
	[INTEL_HYBRID] = { "cpu_core type=4 cpus=0-3 events/slots=event=0x00,umask=0x4 " INTEL_CORE,
			   "cpu_atom type=10 cpus=4-5 " INTEL_CORE, "cpu_lowpower type=11 cpus=" },
	[AMD] = { "cpu type=4 format/event=config:0-7,32-35 format/umask=config:8-15",
		  "ibs_op type=11 format/cnt_ctl=config:19",
		  "amd_l3 type=12 cpumask=0,8 format/event=config:0-7" },
	[ARM_BIG_LITTLE] = { "armv8_cortex_a53 type=8 cpus=0-3 " ARM_CORE,
			     "armv8_cortex_a72 type=9 cpus=4-5 " ARM_CORE,
			     "arm_spe_0 type=10 cpumask=4-5 format/inv_event_filter=config3:0-63",
			     "arm_cmn_0 type=11 cpumask=0 format/type=config:0-15 "
			     "format/wp_val=config1:0-63 events/watch=type=0x7770,wp_val=?",
			     "smmuv3_pmcg_2b420 type=12 cpumask=0 format/event=config:0-15" },
};

static void pmu_write(const char *root, const char *description)
{
	AUTO_FREE char *copy = string_format("%s", description);
	char *rest;
	const char *pmu = strtok_r(copy, " ", &rest);

	for (char *text; (text = strtok_r(NULL, " ", &rest));) {
		AUTO_FREE char *path = string_format("sys/bus/event_source/devices/%s/%s", pmu,
						     strsep(&text, "="));
		AUTO_FREE char *line = string_format("%s\n", text);
		tree_write(root, path, line);
	}
}

void machine_add_tracepoint(const char *root, const char *path, unsigned id, const char *rest)
{
	AUTO_FREE char *folder = string_format("%s/sys/kernel/tracing", root);
	AUTO_FREE char *id_path = string_format("sys/kernel/tracing/events/%s/id", path);
	AUTO_FREE char *id_text = string_format("%u\n", id);
	AUTO_FREE char *format_path = string_format("events/%s/format", path);
	AUTO_FREE char *format =
		string_format("name: %s\nID: %u\nformat:\n"
			      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
			      "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n%s\n",
			      strchr(path, '/') + 1, id, rest);

	tree_write(root, id_path, id_text);
	tree_write(folder, format_path, format);
	tree_write(folder, "events/enable", "0\n");
	tree_write(folder, "events/header_page", "\tfield: u64 timestamp;\n");
	tree_write(folder, "events/header_event", "# compressed entry header\n");
}

char *machine_prepare(enum machine_kind kind)
{
	char *root = tree_new();

	for (const char *const *pmu = pmus[kind]; *pmu; pmu++)
		pmu_write(root, *pmu);
	if (kind != VIRTUAL) {
		machine_add_tracepoint(root, "sched/sched_switch", 300, "");
		machine_add_tracepoint(root, "sched/sched_wakeup", 301, "");
		machine_add_tracepoint(root, "xhci-hcd/xhci_urb_enqueue", 302, "");
		machine_add_tracepoint(root, "probe/up", 303, "");
		tree_write(root, "sys/kernel/tracing/events/sched/filter", "none\n");
	}
	return root;
}
