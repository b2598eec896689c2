#include "cli/parity.h"

#include "cli/documents.h"

enum standing {
	STANDING_PERFS,
	STANDING_OURS,
	STANDING_MISSING,
};

static const char *const standing_titles[] = {
	[STANDING_PERFS] = "As in perf",
	[STANDING_OURS] = "sonde's own",
	[STANDING_MISSING] = "Missing",
};

static enum standing option_standing(const struct option *option)
{
	if (!option->help)
		return STANDING_MISSING;
	return option->ours ? STANDING_OURS : STANDING_PERFS;
}

static void row_write(struct buffer *out, const struct command *command, enum standing standing)
{
	char spellings[SPELLINGS_MAX][SPELLING_SIZE];
	bool is_empty = true;

	OPTION_EACH(option, command) {
		if (!option->name || option_standing(option) != standing)
			continue;
		if (is_empty)
			buffer_printf(out, "| %s |", standing_titles[standing]);
		buffer_add_string(out, is_empty ? " `" : ", `");
		is_empty = false;

		size_t count = option_spellings(command, option, spellings);
		for (size_t i = 0; i < count; i++)
			buffer_printf(out, "%s%c", spellings[i], i + 1 < count ? ' ' : '`');
	}
	if (!is_empty)
		buffer_add_string(out, " |\n");
}

static void table_write(struct buffer *out, const struct command *command)
{
	buffer_printf(out, "\n## %s\n\n| | Options |\n|---|---|\n", command->name);
	for (size_t i = 0; i < COUNT_OF(standing_titles); i++)
		row_write(out, command, (enum standing)i);
}

void parity_begin(struct buffer *out)
{
	buffer_add_string(out,
			  "# perf's options in sonde\n\n"
			  "`sonde help --format perf` writes this page from the tables that the "
			  "options are parsed by.\nA missing option is refused by name. "
			  "[perf.md](perf.md) says where one of perf's behaves differently.\n");
}

void parity_add(struct buffer *out, const struct command *command)
{
	table_write(out, command);
	SUBCOMMAND_EACH(each, command)
		table_write(out, each);
}
