// Inlined functions of every kind of name. Its debug information is read, and it is never run.
#include <algorithm>
#include <map>

#define INLINE inline __attribute__((always_inline))

volatile int sink;

namespace shapes {
struct Square {
	int side;
	INLINE int area() const
	{
		return side * sink;
	}
};

namespace {
struct Hidden {
	INLINE void touch()
	{
		sink += 3;
	}
};
} // namespace

static INLINE void helper(int n)
{
	auto twice = [n]() __attribute__((always_inline)) { sink += 2 * n; };
	Hidden().touch();
	twice();
	sink += Square{ n }.area();
}
} // namespace shapes

// The linker drops this. From address 0, where that leaves it, it reaches over the real code.
#define TIMES_8(code) code code code code code code code code
static INLINE void dropped_inner()
{
	#ifdef PADDING
	asm volatile(".fill 256, 4, 0");
#endif
}

void dropped()
{
	TIMES_8(TIMES_8(dropped_inner(); sink += 1;))
}

int main(int argc, char **argv)
{
	std::map<int, char *> words;

	shapes::helper(argc);
	std::sort(argv, argv + argc, [](char *a, char *b) { return *a < *b; });
	for (int i = 0; i < argc; i++)
		words[*argv[i]] = argv[i];
	return words.size();
}
