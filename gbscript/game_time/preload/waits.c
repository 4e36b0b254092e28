/* Sleeps, and waits for files, which end at an instant of game time. */
#include "preload.h"
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <threads.h>

#define SIGNAL_FRAME 512 /* bytes of stack that lie between a function and a handler that interrupts it, at least */

static const struct timespec FAR_OFF = {.tv_sec = 1LL << 33};
static PER_THREAD struct slot *slot;
static PER_THREAD char *waiting_frame;
PER_THREAD volatile sig_atomic_t timed_out;
/* The timeout that the C library is given. Its waits for locks and conditions start again after a signal, and read
 * their timeout again when they do: so the signal handler ends them by setting this to the past. */
PER_THREAD struct timespec real_timeout;

static void on_wake_signal(int number) {
    (void)number;
    if (slot && slot->deadline <= shared()->now) timed_out = 1, real_timeout = (struct timespec){0};
}

static void forget_slot(void) { slot = NULL; }

__attribute__((constructor)) static void forget_slot_in_children(void) { pthread_atfork(NULL, NULL, forget_slot); }

int is_waiting(void) { return slot != NULL; }

static uint64_t pid_namespace(int32_t thread) {
    static PER_THREAD struct { int32_t thread; uint64_t inode; } known;
    struct stat about;
    int error = errno;
    if (known.thread != thread) known.thread = thread, known.inode = stat("/proc/self/ns/pid", &about) ? 0 : about.st_ino;
    errno = error;
    return known.inode;
}

/* With no slot left the thread is never woken, and gbscript refuses the program. */
static struct slot *claim_slot(void) {
    struct shared_state *state = shared();
    int32_t thread = REAL(syscall)(SYS_gettid);
    for (int64_t index = 0, used; index < SLOTS; index++) {
        struct slot *free = &state->slots[index];
        if (free->thread || !__sync_bool_compare_and_swap(&free->thread, 0, thread)) continue;
        free->namespace = pid_namespace(thread), free->known_as = 0;
        while ((used = state->slots_used) <= index) __sync_bool_compare_and_swap(&state->slots_used, used, index + 1);
        return free;
    }
    state->out_of_slots = 1;
    return NULL;
}

/* Returns whether the signal was blocked. */
static int mask_wake_signal(int how) {
    sigset_t wake, before;
    sigemptyset(&wake);
    sigaddset(&wake, WAKE_SIGNAL);
    pthread_sigmask(how, &wake, &before);
    return sigismember(&before, WAKE_SIGNAL);
}

static void announce_deadline(int64_t deadline) {
    if (!slot && !(slot = claim_slot())) return;
    slot->deadline = deadline;
    slot->serial++;
    __sync_synchronize();
    if (!is_server() || shared()->server_awaited) sem_post(&shared()->fell_asleep);
}

static void free_slot(void) {
    if (slot) slot->deadline = NEVER, slot->thread = 0;
    slot = NULL;
}

/* A thread that has a slot already is either in a signal handler, or has left its last wait by a longjmp. */
static int is_in_handler(char *frame) {
    stack_t other;
    return frame < waiting_frame - SIGNAL_FRAME || (!sigaltstack(NULL, &other) && other.ss_flags & SS_ONSTACK);
}

void begin_wait(int64_t deadline, int announce, struct wait *outer) {
    if (slot && !is_in_handler((char *)outer)) free_slot();
    *outer = (struct wait){slot ? waiting_frame : NULL, slot ? slot->deadline : NEVER, real_timeout, timed_out, announce, 0};
    if (!announce) return;
    /* Set each time, since programs reset and block signals wholesale. */
    sigaction(WAKE_SIGNAL, &(struct sigaction){.sa_handler = on_wake_signal, .sa_flags = SA_RESTART}, NULL);
    outer->was_blocked = mask_wake_signal(SIG_UNBLOCK);
    timed_out = 0, real_timeout = FAR_OFF, waiting_frame = (char *)outer;
    announce_deadline(deadline);
}

void end_wait(const struct wait *outer) {
    timed_out = outer->timed_out, real_timeout = outer->timeout;
    if (!outer->announced) return;
    if ((waiting_frame = outer->frame)) announce_deadline(outer->deadline);
    else free_slot();
    if (outer->was_blocked) mask_wake_signal(SIG_BLOCK);
}

/* Returns 0 at the deadline, or EINTR after a signal of the program's own. */
static int sleep_until(int64_t deadline) {
    int error = errno;
    struct wait outer;
    begin_wait(deadline, 1, &outer);
    REAL(syscall)(SYS_nanosleep, &real_timeout, NULL);
    int result = timed_out ? 0 : EINTR;
    end_wait(&outer);
    errno = error;
    return result;
}

/* Sleeps through signals. A pause of 0 ends when all other threads, and the X server, are asleep. */
void pause_for(int64_t duration) {
    for (int64_t deadline = shared()->now + duration; sleep_until(deadline);) {}
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left) {
    if (time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= SECOND) return EINVAL;
    int64_t duration = flags & TIMER_ABSTIME ? deadline_at(clock, time) - shared()->now : nanoseconds(time);
    int64_t deadline = deadline_after(!(flags & TIMER_ABSTIME) && nap_is_free(duration) ? 0 : duration);
    pthread_testcancel();
    int error = duration > 0 ? sleep_until(deadline) : (charge_for_look(), 0);
    pthread_testcancel();
    if (error && left && !(flags & TIMER_ABSTIME)) *left = as_timespec(deadline - shared()->now);
    return error;
}

int nanosleep(const struct timespec *time, struct timespec *left) {
    int error = clock_nanosleep(CLOCK_MONOTONIC, 0, time, left);
    return error ? (errno = error, -1) : 0;
}

int thrd_sleep(const struct timespec *time, struct timespec *left) { return nanosleep(time, left); }

int usleep(useconds_t microseconds) {
    struct timespec time = as_timespec(microseconds * MICROSECOND);
    return nanosleep(&time, NULL);
}

unsigned sleep(unsigned seconds) {
    struct timespec time = {.tv_sec = seconds};
    return nanosleep(&time, &time) ? time.tv_sec : 0;
}

/* Waits for files */

const sigset_t *allowing_wake(const sigset_t *mask, sigset_t *copy) {
    return mask ? (*copy = *mask, sigdelset(copy, WAKE_SIGNAL), copy) : NULL;
}

int ppoll(struct pollfd *files, nfds_t count, const struct timespec *timeout, const sigset_t *mask) {
    sigset_t copy;
    if (!timeout) return REAL(ppoll)(files, count, NULL, mask);
    return WITHIN(timeout, REAL(ppoll)(files, count, &real_timeout, allowing_wake(mask, &copy)));
}

int poll(struct pollfd *files, nfds_t count, int milliseconds) {
    struct timespec timeout = as_timespec(milliseconds * MILLISECOND);
    return ppoll(files, count, milliseconds < 0 ? NULL : &timeout, NULL);
}

int __poll_chk(struct pollfd *files, nfds_t count, int milliseconds) { return poll(files, count, milliseconds); }

int __ppoll_chk(struct pollfd *files, nfds_t count, const struct timespec *timeout, const sigset_t *mask) {
    return ppoll(files, count, timeout, mask);
}

int pselect(int count, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *timeout, const sigset_t *mask) {
    sigset_t copy;
    if (!timeout) return REAL(pselect)(count, in, out, odd, NULL, mask);
    return WITHIN(timeout, REAL(pselect)(count, in, out, odd, &real_timeout, allowing_wake(mask, &copy)));
}

int select(int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *timeout) {
    if (!timeout) return REAL(select)(count, in, out, odd, NULL);
    struct timespec time = {timeout->tv_sec, timeout->tv_usec * MICROSECOND};
    int64_t deadline = shared()->now + nanoseconds(&time);
    int ready = pselect(count, in, out, odd, &time, NULL);
    time = as_timespec(deadline > shared()->now ? deadline - shared()->now : 0);
    *timeout = (struct timeval){time.tv_sec, time.tv_nsec / MICROSECOND};
    return ready;
}

static int epoll_until(int64_t deadline, int set, struct epoll_event *events, int most, const sigset_t *mask) {
    sigset_t copy;
    return UNTIL(deadline, REAL(epoll_pwait)(set, events, most, -!!real_timeout.tv_sec, allowing_wake(mask, &copy)));
}

int epoll_pwait(int set, struct epoll_event *events, int most, int milliseconds, const sigset_t *mask) {
    return epoll_until(milliseconds < 0 ? NEVER : deadline_after(milliseconds * MILLISECOND), set, events, most, mask);
}

int epoll_pwait2(int set, struct epoll_event *events, int most, const struct timespec *timeout, const sigset_t *mask) {
    return epoll_until(timeout ? deadline_after(nanoseconds(timeout)) : NEVER, set, events, most, mask);
}

int epoll_wait(int set, struct epoll_event *events, int most, int milliseconds) {
    return epoll_pwait(set, events, most, milliseconds, NULL);
}
