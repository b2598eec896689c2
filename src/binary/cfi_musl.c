/* musl is built without unwind information. Its roots on x86-64 are known by their bytes. */
#include <elf.h>

#include "binary/cfi_rule.h"

/* In _start and the loader's _dlstart: xor %rbp,%rbp; mov %rsp,%rdi; and on to a call. */
#define START "\x48\x31\xed\x48\x89\xe7\x48\x8d\x35"
#define START_SIZE 22

/* In __clone, after the syscall: test %eax,%eax; jne to the parent's ret. */
#define FORK "\x85\xc0\x75\x0f"
/* xor %ebp,%ebp; pop %rdi; call *%r9; and then it exits. */
#define CHILD "\x31\xed\x5f\x41\xff\xd1\x89\xc7\x31\xc0\xb0\x3c\x0f\x05\xf4"

bool musl_is_entry(struct code *code, uint64_t entry)
{
	return code->convention->machine == EM_X86_64 && CODE_IS(code, entry, START);
}

bool musl_is_thread_start(struct code *code, uint64_t address)
{
	return CODE_IS(code, address, CHILD);
}

bool musl_root_rule(struct code *code, uint64_t entry, uint64_t address, struct rule *rule)
{
	bool is_root = address - entry < START_SIZE;

	for (size_t back = 0; back < strlen(CHILD); back++)
		is_root |= musl_is_thread_start(code, address - back);
	if (is_root) {
		rule->kind = RULE_ROOT;
		return true;
	}
	if (!CODE_IS(code, address, FORK CHILD) && !CODE_IS(code, address - 2, FORK CHILD))
		return false;
	rule->kind = RULE_CLONE;
	rule->cfa_register = code->convention->sp;
	rule->cfa_offset = code->convention->word;
	rule->pc_offset = (int16_t)-code->convention->word;
	rule->kept = code->convention->preserved;
	return true;
}
