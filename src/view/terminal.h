/* The browser on standard input and output, through curses. There is one at a time. */
#pragma once

#include "view/browser.h"

/*
 * Settles whether to browse. *browses starts as whether --tui was given, and `text_option` is an
 * option that was given and that asks for text, or NULL.
 */
struct error *terminal_choose(const char *text_option, bool *browses) MUST_CHECK;

struct terminal;

/*
 * The terminal is restored when it is closed, on a suspension, and on a crash. The caller catches
 * SIGINT, SIGTERM and SIGHUP first, and closes it then.
 */
struct error *terminal_open(struct terminal **ret) MUST_CHECK;
void terminal_close(struct terminal *terminal);
DEFINE_CLEANUP(terminal, struct terminal, terminal_close)

void terminal_draw(struct browser *browser);
/* Obeys the keys that have come, and a new size. Never waits. False means that it is over. */
bool terminal_serve(struct browser *browser);
