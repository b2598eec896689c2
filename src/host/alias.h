/* Another name for a forked helper, so that a kill of all that is called sonde passes it over. */
#pragma once

/* It becomes the command line too, which is what `pkill -f` goes by. */
void alias_take(const char *name);
