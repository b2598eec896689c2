#include "view/terminal.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <sys/ttydefaults.h>
#include <term.h>

#define ESCAPE_PATIENCE 50 /* milliseconds, for the rest of a key's sequence */

struct terminal {
	SCREEN *screen;
};

static const int fatal_signals[] = { SIGQUIT, SIGABRT, SIGSEGV, SIGBUS, SIGUSR1, SIGUSR2, SIGALRM };

static const struct {
	attr_t attribute;
	short colour; /* or 0 */
} inks[INK_COUNT] = {
	[INK_BAR] = { A_REVERSE },
	[INK_HEADING] = { A_BOLD },
	[INK_HOT] = { A_NORMAL, COLOR_RED },
	[INK_WARM] = { A_NORMAL, COLOR_GREEN },
	[INK_NOTE] = { A_BOLD, COLOR_YELLOW },
	[INK_SOURCE] = { A_NORMAL, COLOR_CYAN },
};

static const int presses[][2] = {
	{ KEY_UP, PRESS_UP },	    { KEY_DOWN, PRESS_DOWN },	  { KEY_LEFT, PRESS_LEFT },
	{ KEY_RIGHT, PRESS_RIGHT }, { KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
	{ KEY_HOME, PRESS_HOME },   { KEY_END, PRESS_END },	  { KEY_BTAB, PRESS_BACK_TAB },
	{ KEY_F(1), PRESS_HELP },   { KEY_ENTER, PRESS_ENTER },	  { KEY_BACKSPACE, PRESS_ERASE },
	{ '\b', PRESS_ERASE },
};

/* Why there can be no browser, or NULL. */
static const char *terminal_obstacle(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return "standard input and output are not both a terminal";
	if (setupterm(NULL, STDOUT_FILENO, &(int){ 0 }) != OK)
		return "$TERM names no terminal that is known here";

	bool moves = cursor_address;
	del_curterm(cur_term);
	return moves ? NULL : "the terminal that $TERM names cannot move its cursor";
}

struct error *terminal_choose(const char *text_option, bool *browses)
{
	if (*browses && text_option)
		return error_status(
			error_new("%s is for text, so it cannot go with --tui", text_option),
			STATUS_USAGE);

	const char *obstacle = text_option ?: terminal_obstacle();
	if (*browses && obstacle)
		return error_hint(error_new("cannot browse: %s", obstacle),
				  "without --tui, sonde prints text");
	*browses = !obstacle;
	return NULL;
}

/* NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): the process is ending in any case. */
static void on_fatal_signal(int number)
{
	if (stdscr && !isendwin())
		endwin();
	raise(number);
}
/* NOLINTEND(bugprone-signal-handler,cert-sig30-c) */

struct error *terminal_open(struct terminal **ret)
{
	struct sigaction action = { .sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND };

	setlocale(LC_CTYPE, "");
	/* Curses would keep to these, whatever becomes of the window. */
	unsetenv("LINES");
	unsetenv("COLUMNS");

	SCREEN *screen = newterm(NULL, stdout, stdin);
	if (!screen)
		return error_hint(error_new("cannot set up the terminal"), "--stdio prints text");
	*ret = NEW(struct terminal);
	(*ret)->screen = screen;
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		sigaction(fatal_signals[i], &action, NULL);
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_PATIENCE);
	if (terminal_takes_colour(STDOUT_FILENO) && start_color() == OK &&
	    use_default_colors() == OK)
		for (int ink = 1; ink < INK_COUNT; ink++)
			init_pair((short)ink, (short)(inks[ink].colour ?: -1), -1);
	return NULL;
}

void terminal_close(struct terminal *terminal)
{
	endwin();
	/* Curses leaves its handlers behind. */
	signal(SIGTSTP, SIG_DFL);
	signal(SIGWINCH, SIG_DFL);
	delscreen(terminal->screen);
	free(terminal);
}

static void line_draw(size_t y, enum ink ink, const char *text)
{
	attr_set(inks[ink].attribute, (short)(COLORS ? ink : 0), NULL);
	mvaddstr((int)y, 0, text);
}

void terminal_draw(struct browser *browser)
{
	erase();
	browser_screen(browser, COLS, LINES, line_draw);
	refresh();
}

static int press_of(int key)
{
	for (size_t i = 0; i < COUNT_OF(presses); i++)
		if (presses[i][0] == key)
			return presses[i][1];
	return key < KEY_MIN ? key : 0;
}

bool terminal_serve(struct browser *browser)
{
	struct pollfd input = { STDIN_FILENO };
	bool has_changed = false;

	for (int key; !browser->is_done && (key = getch()) != ERR; has_changed = true)
		if (key == CTRL('L'))
			clearok(curscr, true);
		else if (key != KEY_RESIZE)
			browser_press(browser, press_of(key));
	if (has_changed)
		terminal_draw(browser);
	/* A terminal that has hung up is always ready, and its SIGHUP may be ignored. */
	return !browser->is_done && poll(&input, 1, 0) <= 0;
}
