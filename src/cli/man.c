#include <ctype.h>

#include "cli/documents.h"

/* As roff text, with a newline after it. */
static void line_write(struct buffer *out, const char *text, size_t length)
{
	if (length && (*text == '.' || *text == '\''))
		buffer_add_string(out, "\\&");
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '-')
			buffer_add_string(out, "\\-");
		else if (text[i] == '\\')
			buffer_add_string(out, "\\e");
		else if (text[i] == '\'')
			buffer_add_string(out, "\\(aq");
		else
			buffer_add_char(out, text[i]);
	}
	buffer_add_char(out, '\n');
}

static void text_write(struct buffer *out, const char *text)
{
	line_write(out, text, strlen(text));
}

static void section_write(struct buffer *out, const struct manual_section *section)
{
	buffer_printf(out, ".SH %s\n", section->title);
	for (const char *paragraph = section->text; *paragraph;) {
		const char *end = strstr(paragraph, "\n\n") ?: strchr(paragraph, '\0');
		bool verbatim = *paragraph == ' ';

		if (paragraph != section->text)
			buffer_add_string(out, ".PP\n");
		buffer_add_string(out, verbatim ? ".nf\n" : "");
		line_write(out, paragraph, end - paragraph);
		buffer_add_string(out, verbatim ? ".fi\n" : "");
		paragraph = end + strspn(end, "\n");
	}
}

static void options_write(struct buffer *out, const struct command *command)
{
	buffer_add_string(out, ".SH OPTIONS\n");
	OPTION_EACH(option, command) {
		if (!option->name)
			buffer_printf(out, ".SS %s\n", option->help);
		if (!option_is_offered(option))
			continue;
		AUTO(buffer) struct buffer synopsis = { 0 };
		option_synopsis_write(&synopsis, command, option);
		buffer_add_string(out, ".TP\n.B ");
		line_write(out, synopsis.data, synopsis.size);
		text_write(out, option->help);
	}
}

static void title_write(struct buffer *out, const char *page, const char *summary)
{
	buffer_add_string(out, ".TH ");
	for (const char *at = page; *at; at++)
		buffer_add_char(out, (char)toupper(*at));
	buffer_printf(out,
		      " 1 \"\" \"sonde " SONDE_VERSION "\" \"sonde manual\"\n.SH NAME\n%s \\- ",
		      page);
	text_write(out, summary);
	buffer_add_string(out, ".SH SYNOPSIS\n");
}

void man_write(struct buffer *out, const struct command *const *commands,
	       const struct command *command)
{
	if (!command) {
		title_write(out, "sonde", SONDE_SUMMARY);
		buffer_add_string(
			out, ".B sonde\n[\\-\\-version] COMMAND [ARGUMENT...]\n.SH COMMANDS\n");
		for (; *commands; commands++) {
			buffer_printf(out, ".TP\n.BR sonde\\-%s (1)\n", (*commands)->name);
			text_write(out, (*commands)->summary);
		}
		return;
	}

	AUTO_FREE char *page = string_format("sonde-%s", command->name);
	for (char *space; (space = strchr(page, ' '));)
		*space = '-';
	title_write(out, page, command->summary);
	buffer_printf(out, ".B sonde %s\n", command->name);
	text_write(out, command->usage);
	/* The first section is the description, which comes before the options. */
	for (const struct manual_section *section = command->manual; section->title; section++) {
		section_write(out, section);
		if (section == command->manual)
			options_write(out, command);
	}
	buffer_add_string(out, ".SH SEE ALSO\n");
	SUBCOMMAND_EACH(each, command)
		buffer_printf(out, ".BR %s\\-%s (1),\n", page, command_last_word(each));
	buffer_add_string(out, ".BR sonde (1)\n");
}
