/* System calls that programs make by number, as GLib, Rust and C++ do, or with no help from the C library. */
#include "preload.h"
#include <linux/futex.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <ucontext.h>

#define P(index) ((void *)a[index])

static long futex(const long *a) {
    int operation = a[1] & FUTEX_CMD_MASK;
    if (!a[3] || (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET))
        return REAL(syscall)(SYS_futex, a[0], a[1], a[2], a[3], a[4], a[5]);
    clockid_t clock = a[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    return UNTIL(operation == FUTEX_WAIT ? deadline_after(nanoseconds(P(3))) : deadline_at(clock, P(3)),
                 REAL(syscall)(SYS_futex, a[0], a[1], a[2], &real_timeout, a[4], a[5]));
}

long syscall(long number, ...) {
    long a[6];
    va_list arguments;
    va_start(arguments, number);
    for (int index = 0; index < 6; index++) a[index] = va_arg(arguments, long);
    va_end(arguments);
    switch (number) {
    case SYS_futex: return futex(a);
    case SYS_getrandom: return getrandom(P(0), a[1], a[2]);
    case SYS_clock_gettime: return clock_gettime(a[0], P(1));
    case SYS_gettimeofday: return gettimeofday(P(0), P(1));
    case SYS_sysinfo: return sysinfo(P(0));
    case SYS_nanosleep: return nanosleep(P(0), P(1));
    case SYS_clock_nanosleep: {
        int error = clock_nanosleep(a[0], a[1], P(2), P(3));
        return error ? (errno = error, -1) : 0;
    }
    case SYS_ppoll: return ppoll(P(0), a[1], P(2), P(3));
    case SYS_pselect6: return pselect(a[0], P(1), P(2), P(3), P(4), a[5] ? *(sigset_t **)a[5] : NULL);
    case SYS_epoll_pwait: return epoll_pwait(a[0], P(1), a[2], a[3], P(4));
    case SYS_rt_sigtimedwait: return sigtimedwait(P(0), P(1), P(2));
    case SYS_setitimer: return setitimer(a[0], P(1), P(2));
    case SYS_timer_settime: return timer_settime((timer_t)(intptr_t)(int)a[0], a[1], P(2), P(3));
    case SYS_timerfd_settime: return timerfd_settime(a[0], a[1], P(2), P(3));
    case SYS_timerfd_gettime: return timerfd_gettime(a[0], P(1));
#ifdef SYS_epoll_pwait2
    case SYS_epoll_pwait2: return epoll_pwait2(a[0], P(1), a[2], P(3), P(4));
#endif
#ifdef SYS_poll /* newer architectures lack these */
    case SYS_poll: return poll(P(0), a[1], a[2]);
    case SYS_select: return select(a[0], P(1), P(2), P(3), P(4));
    case SYS_epoll_wait: return epoll_wait(a[0], P(1), a[2], a[3]);
    case SYS_alarm: return alarm(a[0]);
    case SYS_time: return time(P(0));
#endif
    default: return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    }
}

static struct sigaction programs_action; /* what the program has chosen for SIGSYS */

static void pass_on(int number, siginfo_t *details, void *context) {
    if (programs_action.sa_handler == SIG_DFL) REAL(signal)(number, SIG_DFL), raise(number);
    else if (programs_action.sa_handler != SIG_IGN) programs_action.sa_sigaction(number, details, context);
}

/* The filter of loop/launch.c turns a direct timerfd_settime into SIGSYS. */
static void on_trapped_call(int number, siginfo_t *details, void *context) {
    if (details->si_errno != TRAP_MARK) {
        pass_on(number, details, context);
        return;
    }
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#ifdef __x86_64__
    greg_t *registers = machine->gregs, *result = &registers[REG_RAX];
    long a[] = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX], registers[REG_R10]};
#elif defined __aarch64__
    long *a = (long *)machine->regs, *result = a;
#else
    long a[4] = {0}, *result = a; /* there is no filter */
#endif
    int error = errno;
    *result = timerfd_settime(a[0], a[1], P(2), P(3)) ? -errno : 0;
    errno = error;
}

__attribute__((constructor)) static void handle_trapped_calls(void) {
    struct sigaction action = programs_action;
    action.sa_sigaction = on_trapped_call, action.sa_flags |= SA_SIGINFO;
    REAL(sigaction)(SIGSYS, &action, NULL);
}

int sigaction(int number, const struct sigaction *action, struct sigaction *before) {
    if (number != SIGSYS) return REAL(sigaction)(number, action, before);
    struct sigaction was = programs_action;
    if (action) programs_action = *action, handle_trapped_calls();
    if (before) *before = was;
    return 0;
}

sighandler_t signal(int number, sighandler_t handler) {
    if (number != SIGSYS) return REAL(signal)(number, handler);
    struct sigaction before;
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, &before);
    return before.sa_handler;
}
