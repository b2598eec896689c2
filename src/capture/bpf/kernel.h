/*
 * The few kernel structures that the tracer reads, in place of a vmlinux.h. libbpf finds each
 * member's true offset in the running kernel's BTF, so only names and sizes matter here.
 */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "capture/bpf/shared.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#ifdef __TARGET_ARCH_x86
struct pt_regs {
	unsigned long ax, bx, cx, dx, si, di, bp, sp, ip, orig_ax, cs;
	unsigned long r8, r9, r10, r11, r12, r13, r14, r15;
};

struct thread_info {
	uint32_t status, cpu;
};

struct desc_struct {
	uint16_t limit0;
};

struct thread_struct {
	struct desc_struct tls_array[1];
	unsigned long fsbase;
};
#else
struct pt_regs {
	uint64_t regs[31], sp, pc, pstate, orig_x0;
	int32_t syscallno;
};

struct thread_info {
	unsigned long flags;
	uint32_t cpu;
};

struct thread_struct {
	struct {
		unsigned long tp_value;
	} uw;
};
#endif

struct qstr {
	uint32_t len;
	const unsigned char *name;
};

struct hlist_bl_node {
	struct hlist_bl_node **pprev;
};

struct dentry_operations {
	void *d_dname;
};

struct super_block {
	unsigned long s_magic;
};

struct inode {
	unsigned short i_mode;
	unsigned long i_ino;
	struct super_block *i_sb;
	void *i_private;
};

struct seqcount {
	unsigned int sequence;
};

struct seqcount_spinlock {
	struct seqcount seqcount;
};

struct dentry {
	struct seqcount_spinlock d_seq;
	struct hlist_bl_node d_hash;
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
	const struct dentry_operations *d_op;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct file {
	struct path f_path;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

typedef struct {
	int counter;
} atomic_t;

struct files_struct {
	atomic_t count;
	struct fdtable *fdt;
};

struct fs_struct {
	struct path root;
};

struct proc_ns_operations {
	const char *name;
};

struct ns_common {
	const struct proc_ns_operations *ops;
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

typedef struct {
	uint32_t val;
} kuid_t;

struct cred {
	kuid_t uid, euid;
};

struct mm_struct {
	unsigned long start_stack, arg_start, arg_end, env_end;
};

typedef struct {
	unsigned long sig[1];
} sigset_t;

struct sigpending {
	sigset_t signal;
};

struct sigaction {
	void *sa_handler;
	unsigned long sa_flags;
};

struct k_sigaction {
	struct sigaction sa;
};

struct list_head {
	struct list_head *next;
};

struct signal_struct {
	struct list_head thread_head;
	int group_exit_code;
	struct task_struct *group_exec_task;
};

struct kernfs_node {
	uint64_t id;
};

struct cgroup {
	struct kernfs_node *kn;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct css_set {
	struct cgroup_subsys_state *subsys[1];
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state;
	unsigned int flags;
	int exit_code;
	int tgid;
	struct task_struct *real_parent, *group_leader;
	uint64_t self_exec_id;
	unsigned long nivcsw;
	struct pid *thread_pid;
	struct list_head thread_node;
	int *clear_child_tid;
	const struct cred *cred;
	char comm[COMM_SIZE];
	struct mm_struct *mm;
	struct fs_struct *fs;
	struct files_struct *files;
	struct signal_struct *signal;
	struct sigpending pending;
	struct css_set *cgroups;
	struct thread_struct thread;
};

struct linux_binprm {
	const char *filename, *interp, *fdpath;
};

struct trace_event_raw_sched_process_fork {
	int child_pid;
};

struct bpf_iter__task {
	struct task_struct *task;
};

#pragma clang attribute pop

/* Any two words. To the verifier it is __kernel_timespec, which every kernel has. */
struct words {
	uint64_t first, second;
};

enum {
	TASK_SLEEPING = 0x3, /* interruptibly or not */
	PF_EXITING = 0x4,
	PF_IO_WORKER = 0x10,
	PF_KTHREAD = 0x200000,
	SA_RESTART = 0x10000000,
	SIGKILL = 9,
	SI_USER = 0,
	SI_KERNEL = 0x80,
	EINTR = 4,
};

#define ONCE(place) (*(volatile typeof(place) *)&(place))
/* Keeps the compiler from reasoning away a bounds check that the verifier needs. */
#define OPAQUE(variable) asm volatile("" : "+r"(variable))
