#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <sys/mman.h>

#include "capture/sampling/census.h"
#include "host/kernel.h"

#define MOST_FUNCTIONS 256 /* in a BPF program: the kernel's own limit */

/* Where the kernel's code starts. On arm64, kallsyms lacks _text unless it lists data too. */
#ifdef __aarch64__
#define ANCHOR "_stext"
#else
#define ANCHOR "_text"
#endif

/* Reads on from where the last search stopped. 0 if it is missing or hidden. */
static uint64_t symbol_seek(FILE *kallsyms, const char *name)
{
	AUTO_FREE char *line = NULL;
	AUTO_FREE char *ending = string_format(" %s\n", name);

	for (size_t room = 0; kallsyms && getline(&line, &room, kallsyms) > 0;)
		if (strstr(line, ending))
			return strtoull(line, NULL, 16);
	return 0;
}

/* 0 if it is hidden. On arm64 it spans the constants after the code as well. */
static uint64_t code_size(void)
{
	AUTO(file) FILE *resources = fopen("/proc/iomem", "re");
	AUTO_FREE char *line = NULL;

	for (size_t room = 0; resources && getline(&line, &room, resources) > 0;) {
		char *dash;
		uint64_t first = strtoull(line, &dash, 16);
		if (first && strstr(line, ": Kernel code"))
			return strtoull(dash + 1, NULL, 16) - first + 1;
	}
	return 0;
}

/* The anchor is among the first symbols. Reading as far as _etext would take 60 ms. */
static void text_add(const struct census *census)
{
	AUTO(file) FILE *kallsyms = fopen("/proc/kallsyms", "re");
	uint64_t start = symbol_seek(kallsyms, ANCHOR);
	struct mapping_record text = { .start = start,
				       .offset = start,
				       .build_id = kernel_build_id(),
				       .protection = PROT_READ | PROT_EXEC,
				       .path = "[kernel.kallsyms]" ANCHOR };

	if (start)
		text.size = code_size() ?: symbol_seek(kallsyms, "_etext") - start;
	census_add_mapping(census, NO_ID, PERF_RECORD_MISC_KERNEL, &text);
}

static int mapping_compare(const void *a, const void *b)
{
	return COMPARE(((const struct mapping_record *)a)->start,
		       ((const struct mapping_record *)b)->start);
}

/*
 * "snd_pcm 155648 1 snd, Live 0xffffffffc0a00000". The size counts data that may lie elsewhere, so
 * a module is cut off where the next one starts.
 */
static void modules_add(const struct census *census)
{
	AUTO(file) FILE *list = fopen("/proc/modules", "re");
	AUTO_FREE char *line = NULL;
	VECTOR(struct mapping_record) modules = { 0 };

	for (size_t room = 0; list && getline(&line, &room, list) > 0;) {
		const char *size = strchr(line, ' '), *address = strstr(line, " 0x");
		uint64_t start = address ? strtoull(address, NULL, 16) : 0;
		if (start)
			*VECTOR_ADD(&modules) = (struct mapping_record){
				start, strtoull(size, NULL, 10),
				.protection = PROT_READ | PROT_EXEC,
				.path = string_format("[%.*s]", (int)(size - line), line)
			};
	}
	VECTOR_SORT(&modules, mapping_compare);
	VECTOR_EACH(module, &modules) {
		if (module + 1 < modules.items + modules.count)
			module->size = MIN(module->size, module[1].start - module->start);
		census_add_mapping(census, NO_ID, PERF_RECORD_MISC_KERNEL, module);
		free((char *)module->path);
	}
	free(modules.items);
}

struct bpf_functions {
	uint64_t starts[MOST_FUNCTIONS];
	uint32_t sizes[MOST_FUNCTIONS];
	uint8_t tags[MOST_FUNCTIONS][BPF_TAG_SIZE];
	struct bpf_func_info types[MOST_FUNCTIONS];
};

/* Each function is named as kallsyms has it. */
static void program_add(const struct census *census, int fd)
{
	struct bpf_functions functions = { 0 };
	struct bpf_prog_info info = {
		.nr_jited_ksyms = MOST_FUNCTIONS,
		.jited_ksyms = (uintptr_t)functions.starts,
		.nr_jited_func_lens = MOST_FUNCTIONS,
		.jited_func_lens = (uintptr_t)functions.sizes,
		.nr_prog_tags = MOST_FUNCTIONS,
		.prog_tags = (uintptr_t)functions.tags,
		.nr_func_info = MOST_FUNCTIONS,
		.func_info_rec_size = sizeof *functions.types,
		.func_info = (uintptr_t)functions.types,
	};
	if (bpf_obj_get_info_by_fd(fd, &info, &(uint32_t){ sizeof info }) || !info.jited_prog_len)
		return;

	struct btf *btf = info.btf_id ? btf__load_from_kernel_by_id(info.btf_id) : NULL;
	for (size_t i = 0; i < MOST_FUNCTIONS && functions.starts[i]; i++) {
		const struct btf_type *type =
			btf && i < info.nr_func_info
				? btf__type_by_id(btf, functions.types[i].type_id)
				: NULL;
		const char *name = type ? btf__name_by_offset(btf, type->name_off) : info.name;
		struct build_id tag = { .size = BPF_TAG_SIZE };
		/* The first function goes by the tag of the whole program. */
		memcpy(tag.bytes, i ? functions.tags[i] : info.tag, BPF_TAG_SIZE);

		AUTO_FREE char *symbol = string_format("bpf_prog_%s%s%s", build_id_text(&tag).text,
						       *name ? "_" : "", name);
		struct {
			uint64_t start;
			uint32_t size;
			uint16_t type, flags;
		} body = { functions.starts[i], functions.sizes[i], PERF_RECORD_KSYMBOL_TYPE_BPF };
		census_add(census, (struct perf_event_header){ PERF_RECORD_KSYMBOL },
			   BYTES_OF(body), symbol);
	}
	btf__free(btf);
}

void census_kernel(const struct census *census)
{
	text_add(census);
	modules_add(census);
	for (uint32_t id = 0; census->tracker->ksymbol && !bpf_prog_get_next_id(id, &id);) {
		AUTO_CLOSE int fd = bpf_prog_get_fd_by_id(id);
		if (fd >= 0)
			program_add(census, fd);
	}
}
