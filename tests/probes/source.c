/* Usage: source FILE < ADDRESSES. Prints what `addr2line -a -f -i` does. */
#include <fcntl.h>
#include <stdio.h>

#include "binary/object.h"

int main(int argc, char **argv)
{
	AUTO(object) struct object *object = NULL;
	AUTO(error)
	struct error *error = object_open(open(argv[1], O_RDONLY), argv[1], "", &object);

	if (error) {
		puts(error->message);
		return 1;
	}
	for (char line[32]; fgets(line, sizeof line, stdin);) {
		uint64_t address = strtoul(line, NULL, 16);
		const struct source_frame *frames;

		printf("0x%lx\n", address);
		for (size_t i = 0, count = object_source(object, address, &frames); i < count; i++)
			printf("%s\n%s:%u\n", frames[i].function ?: "??", frames[i].file ?: "??",
			       frames[i].line);
	}
	return 0;
}
