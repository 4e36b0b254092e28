/* Settings that a program on the virtual clock inherits from the thread that starts it. */
#define _GNU_SOURCE
#include "../state.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP_IF(value, equal, unequal) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, equal, unequal)

void prepare_thread(void) {
    /* With no new privileges, the loader preloads into a setgid program too. */
    prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L);
    /* What a program derives from its pointers, such as the order of a hash table, is the same in every run. */
    personality(ADDR_NO_RANDOMIZE);
#if defined __x86_64__ || defined __aarch64__
    /* Rust's event loops set their timers with no help from the C library. This hands those calls to preload/syscalls.c. */
    struct sock_filter rules[] = {
        LOAD(nr),
        SKIP_IF(SYS_timerfd_settime, 0, 3),
        LOAD(args[4]),
        SKIP_IF(OWN_CALL, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP | TRAP_MARK),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter);
#endif
}
