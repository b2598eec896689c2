/* Compiled against one version's headers. Prints each thing that sonde has wrong about them. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#include "python/layouts.h"

#define SAME(ours, theirs) same(#ours, ours, theirs)
#define AT(ours, type, member) SAME(layout->ours, offsetof(type, member))

static void same(const char *name, size_t ours, size_t theirs)
{
	if (ours != theirs)
		printf("%s is %zu, and should be %zu\n", name, ours, theirs);
}

static uint8_t state_of(PyASCIIObject string)
{
	return *(uint8_t *)&string.state;
}

static void constants_check(void)
{
	SAME(PYTHON_OBJECT_LENGTH, offsetof(PyVarObject, ob_size));
	SAME(PYTHON_OBJECT_LENGTH, offsetof(PyASCIIObject, length));
	SAME(PYTHON_BYTES_DATA, offsetof(PyBytesObject, ob_sval));
	SAME(PYTHON_STRING_STATE, offsetof(PyASCIIObject, state));
	SAME(1 << PYTHON_STRING_WIDTH_SHIFT, state_of((PyASCIIObject){ .state.kind = 1 }));
	SAME(PYTHON_STRING_COMPACT, state_of((PyASCIIObject){ .state.compact = 1 }));
	SAME(PYTHON_STRING_ASCII, state_of((PyASCIIObject){ .state.ascii = 1 }));
	SAME(PYTHON_UNIT_BYTES, sizeof(_Py_CODEUNIT));
#if PY_MINOR_VERSION >= 14
	SAME(PYTHON_OWNED_BY_C_STACK, FRAME_OWNED_BY_INTERPRETER);
	SAME(PYTHON_REFERENCE_TAGS, Py_TAG_BITS);
#elif PY_MINOR_VERSION >= 12
	SAME(PYTHON_OWNED_BY_C_STACK, FRAME_OWNED_BY_CSTACK);
#endif
}

int main(void)
{
	const struct python_layout *layout = python_layout_find(PY_VERSION_HEX);

	constants_check();
	AT(runtime_interpreters, _PyRuntimeState, interpreters.head);
	AT(interpreter_next, PyInterpreterState, next);
	AT(interpreter_threads, PyInterpreterState, threads.head);
	AT(thread_next, PyThreadState, next);
	AT(thread_interpreter, PyThreadState, interp);
	AT(thread_id, PyThreadState, native_thread_id);
#if PY_MINOR_VERSION < 13
	AT(thread_top, PyThreadState, cframe);
	AT(cframe_frame, _PyCFrame, current_frame);
	AT(cframe_previous, _PyCFrame, previous);
	AT(frame_code, _PyInterpreterFrame, f_code);
	AT(frame_instruction, _PyInterpreterFrame, prev_instr);
#else
	AT(thread_top, PyThreadState, current_frame);
	SAME(layout->cframe_frame | layout->cframe_previous, 0);
	AT(frame_code, _PyInterpreterFrame, f_executable);
	AT(frame_instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION >= 15
	AT(thread_base, PyThreadState, base_frame);
#else
	SAME(layout->thread_base, 0);
#endif
	AT(frame_previous, _PyInterpreterFrame, previous);
	AT(frame_owner, _PyInterpreterFrame, owner);
	AT(code_first_line, PyCodeObject, co_firstlineno);
	AT(code_file, PyCodeObject, co_filename);
	AT(code_name, PyCodeObject, co_qualname);
	AT(code_lines, PyCodeObject, co_linetable);
	AT(code_first_traced, PyCodeObject, _co_firsttraceable);
	AT(code_bytecode, PyCodeObject, co_code_adaptive);
	AT(unicode_text, PyUnicodeObject, data);
	SAME(layout->ascii_text, sizeof(PyASCIIObject));
	printf("checked %d.%d\n", PY_MAJOR_VERSION, PY_MINOR_VERSION);
	return 0;
}
