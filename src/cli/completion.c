#include "cli/documents.h"

static void command_names_write(struct buffer *out, const struct command *const *commands)
{
	for (const struct command *const *command = commands; *command; command++)
		buffer_printf(out, "%s%s", command == commands ? "" : " ", (*command)->name);
}

static void subcommand_words_write(struct buffer *out, const struct command *command)
{
	SUBCOMMAND_EACH(each, command)
		buffer_printf(out, "%s%s", command_last_word(each), each->sibling ? " " : "");
}

static void spellings_write(struct buffer *out, const struct command *command,
			    const struct option *option, const char *separator)
{
	char spellings[SPELLINGS_MAX][SPELLING_SIZE];

	for (size_t i = 0, count = option_spellings(command, option, spellings); i < count; i++)
		buffer_printf(out, "%s%s", i ? separator : "", spellings[i]);
}

static void bash_command_write(struct buffer *out, const struct command *const *commands,
			       const struct command *command, bool is_subcommand)
{
	static const char *const generators[] = {
		[COMPLETE_NOTHING] = "",
		[COMPLETE_FILE] = "-f",
		[COMPLETE_PID] = "-W \"$(cd /proc && echo [0-9]*)\"",
		[COMPLETE_USER] = "-u",
		[COMPLETE_CHOICES] = "-W",
	};

	buffer_printf(out, "\t'%s'%s)\n\t\toptions='--help", command->name,
		      is_subcommand ? "" : "' '*");
	OPTION_EACH(option, command) {
		if (!option_is_offered(option))
			continue;
		buffer_add_char(out, ' ');
		spellings_write(out, command, option, " ");
	}
	buffer_printf(out,
		      "'\n\t\tfor ((i = %d; i < COMP_CWORD; i++)); do\n"
		      "\t\t\tcase ${COMP_WORDS[i]} in\n",
		      2 + is_subcommand);
	OPTION_EACH(option, command) {
		if (!option_is_offered(option) || !option->value ||
		    option->argument != ARGUMENT_REQUIRED)
			continue;
		buffer_add_string(out, "\t\t\t");
		spellings_write(out, command, option, "|");
		buffer_printf(out, ") value=(%s", generators[option->completion]);
		if (option->choices)
			buffer_printf(out, " '%s'", option->choices);
		buffer_add_string(out, ") ;;\n");
	}
	buffer_add_string(
		out, "\t\t\t--) options= && ((++i)) && break ;;\n"
		     "\t\t\t-*) continue ;;\n"
		     "\t\t\t*) break ;;\n"
		     "\t\t\tesac\n"
		     "\t\t\t[[ ${COMP_WORDS[i + 1]} != = ]] || ((++i))\n"
		     "\t\t\t((++i < COMP_CWORD)) || { _sonde_offer \"${value[@]}\"; return; }\n"
		     "\t\tdone\n\t\toperand=(");
	if (command->runs_command || command->subcommand) {
		buffer_printf(out, "%s-W '", command->runs_command ? "-c " : "");
		subcommand_words_write(out, command);
		buffer_add_char(out, '\'');
	} else {
		buffer_add_string(out, "-W '");
		command_names_write(out, commands);
		buffer_add_char(out, '\'');
	}
	buffer_add_string(out, ")\n\t\t;;\n");
}

void bash_completion_write(struct buffer *out, const struct command *const *commands)
{
	buffer_add_string(
		out, "# shellcheck shell=bash\n"
		     "_sonde_offer() {\n"
		     "\tlocal word=${COMP_WORDS[COMP_CWORD]}\n"
		     "\t(($# == 0)) || mapfile -t COMPREPLY < <(compgen \"$@\" -- \"${word#=}\")\n"
		     "}\n\n"
		     "_sonde() {\n"
		     "\tlocal i options value operand second=\n"
		     "\tCOMPREPLY=()\n"
		     "\t((COMP_CWORD > 1)) || { _sonde_offer -W '--version --help ");
	command_names_write(out, commands);
	buffer_add_string(out, "'; return; }\n"
			       "\t((COMP_CWORD == 2)) || second=${COMP_WORDS[2]}\n"
			       "\tcase \"${COMP_WORDS[1]} $second\" in\n");
	for (const struct command *const *command = commands; *command; command++) {
		SUBCOMMAND_EACH(each, *command)
			bash_command_write(out, commands, each, true);
		bash_command_write(out, commands, *command, false);
	}
	buffer_add_string(out, "\tesac\n"
			       "\tif ((i < COMP_CWORD)); then\n"
			       "\t\t_sonde_offer -f\n"
			       "\telif [[ $options && ${COMP_WORDS[COMP_CWORD]} == -* ]]; then\n"
			       "\t\t_sonde_offer -W \"$options\"\n"
			       "\telse\n"
			       "\t\t_sonde_offer \"${operand[@]}\"\n"
			       "\tfi\n"
			       "}\n\n"
			       "complete -o filenames -F _sonde sonde\n");
}

/* The first sentence of `text`, for the inside of a single-quoted _arguments spec. */
static void zsh_description_write(struct buffer *out, const char *text)
{
	for (; *text && !(text[0] == '.' && (!text[1] || text[1] == ' ')); text++) {
		if (*text == '\'')
			buffer_add_string(out, "'\\'");
		else if (strchr("[]:\\", *text))
			buffer_add_char(out, '\\');
		buffer_add_char(out, *text);
	}
}

static void zsh_option_write(struct buffer *out, const struct command *command,
			     const struct option *option)
{
	static const char *const actions[] = {
		[COMPLETE_NOTHING] = " ",   [COMPLETE_FILE] = "_files", [COMPLETE_PID] = "_pids",
		[COMPLETE_USER] = "_users", [COMPLETE_CHOICES] = "",
	};
	char spellings[SPELLINGS_MAX][SPELLING_SIZE];

	for (size_t i = 0, count = option_spellings(command, option, spellings); i < count; i++) {
		const char *joiner = spellings[i][1] == '-' ? "=" : "+";
		buffer_printf(out, "\t\t\t'*%s%s[", spellings[i], option->value ? joiner : "");
		zsh_description_write(out, option->help);
		buffer_add_char(out, ']');
		if (option->value)
			buffer_printf(out, "%s%s:%s",
				      option->argument == ARGUMENT_REQUIRED ? ":" : "::",
				      option->value, actions[option->completion]);
		if (option->choices)
			buffer_printf(out, "(%s)", option->choices);
		buffer_add_string(out, "' \\\n");
	}
}

static void zsh_command_write(struct buffer *out, const struct command *command)
{
	buffer_add_string(out, "\t\t_arguments -s -S \\\n");
	OPTION_EACH(option, command)
		if (option_is_offered(option))
			zsh_option_write(out, command, option);
	if (command->subcommand && !command->runs_command) {
		buffer_add_string(out, "\t\t\t'1:command:(");
		subcommand_words_write(out, command);
		buffer_add_string(out, ")'\n");
		return;
	}
	buffer_printf(out, "\t\t\t%s\n",
		      command->runs_command
			      ? "'(-)1:command:_command_names -e' '*::arguments:_files'"
			      : "'1:command:{_describe command commands}'");
}

void zsh_completion_write(struct buffer *out, const struct command *const *commands)
{
	buffer_add_string(out, "#compdef sonde\n\nlocal -a commands=(\n");
	for (const struct command *const *command = commands; *command; command++) {
		buffer_printf(out, "\t'%s:", (*command)->name);
		zsh_description_write(out, (*command)->summary);
		buffer_add_string(out, "'\n");
	}
	buffer_add_string(out, ")\n\n"
			       "if ((CURRENT == 2)); then\n"
			       "\t_describe command commands\n"
			       "else\n"
			       "\tshift words\n"
			       "\t((CURRENT--))\n"
			       "\tcase $words[1] in\n");
	for (const struct command *const *command = commands; *command; command++) {
		buffer_printf(out, "\t%s)\n", (*command)->name);
		SUBCOMMAND_EACH(subcommand, *command) {
			buffer_printf(out,
				      "\t\tif ((CURRENT > 2)) && [[ $words[2] == %s ]]; then\n"
				      "\t\tshift words\n\t\t((CURRENT--))\n",
				      command_last_word(subcommand));
			zsh_command_write(out, subcommand);
			buffer_add_string(out, "\t\treturn\n\t\tfi\n");
		}
		zsh_command_write(out, *command);
		buffer_add_string(out, "\t\t;;\n");
	}
	buffer_add_string(out, "\tesac\nfi\n");
}
