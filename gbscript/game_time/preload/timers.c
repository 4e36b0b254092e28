/* Timers that run on game time: alarm, setitimer, timer_settime and timerfd_settime.
 *
 * The kernel's timer is left unset. A thread waits for the game time at which it is due, and then makes it expire, so
 * the program hears of it in the way that it asked for.
 */
#include "preload.h"
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/timerfd.h>

#define TIMERS 65536 /* only those in use take memory; one more is refused with ENOMEM */
#define SET_TICKS _IOW('T', 0, uint64_t) /* TFD_IOC_SET_TICKS, whose header clashes with the C library's */

enum kind { ALARM, POSIX_TIMER, TIMER_FILE };

static struct timer {
    enum kind kind;
    intptr_t id;
    int64_t due, interval; /* `due` is 0 while it is not set */
    int signal, overruns;  /* of a POSIX timer */
} *timers, *timers_end;
static sem_t changed;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int thread_started;

/* Before glibc 2.36, dlsym finds ancient versions of the POSIX timers' functions, which take another kind of id. */
#define NEWEST(name) ({ __typeof__(&name) newest = dlvsym(RTLD_NEXT, #name, "GLIBC_2.34"); newest ? newest : REAL(name); })

static int set_real(enum kind kind, intptr_t id, int64_t duration) {
    struct itimerspec setting = {.it_value = as_timespec(duration)};
    if (kind == TIMER_FILE) return REAL(syscall)(SYS_timerfd_settime, id, 0, &setting, NULL, OWN_CALL);
    if (kind == ALARM) return duration ? kill(getpid(), SIGALRM) : 0;
    return NEWEST(timer_settime)((timer_t)id, 0, &setting, NULL);
}

static uint64_t unread_ticks(int file) {
    char text[512] = "", path[40];
    if (REAL(ppoll)(&(struct pollfd){file, POLLIN, 0}, 1, &(struct timespec){0}, NULL) != 1) return 0;
    sprintf(path, "/proc/self/fdinfo/%d", file);
    int about = REAL(open)(path, O_RDONLY | O_CLOEXEC);
    char *ticks = REAL(read)(about, text, sizeof text - 1) > 0 ? strstr(text, "ticks:") : NULL;
    close(about);
    return ticks ? strtoull(ticks + strlen("ticks:"), NULL, 10) : 0;
}

/* Tells the program of some expirations. Returns nonzero if the timer is gone. */
static int deliver(struct timer *timer, int64_t count) {
    sigset_t pending;
    if (timer->kind == TIMER_FILE) {
        if (REAL(timerfd_gettime)(timer->id, &(struct itimerspec){0})) return -1; /* the number is another file's now */
        if (!ioctl(timer->id, SET_TICKS, &(uint64_t){unread_ticks(timer->id) + count})) return 0;
    }
    if (timer->signal && !sigpending(&pending) && sigismember(&pending, timer->signal)) return timer->overruns += count, 0;
    timer->overruns = count - 1;
    int gone = set_real(timer->kind, timer->id, 1);
    /* The kernel's timer expires in an interrupt, and this thread must not seem asleep before that has come. */
    struct timespec now;
    int64_t until = timer->kind == ALARM ? 0 : NEVER;
    while (!REAL(clock_gettime)(CLOCK_MONOTONIC, &now) && nanoseconds(&now) < until)
        if (until == NEVER) until = nanoseconds(&now) + 100 * MICROSECOND;
    return gone;
}

static void expire(struct timer *timer) {
    int64_t count = timer->interval ? (shared()->now - timer->due) / timer->interval + 1 : 1;
    timer->due = !deliver(timer, count) && timer->interval ? timer->due + count * timer->interval : 0;
}

static void *run_timers(void *unused) {
    for (;;) {
        int64_t next = NEVER;
        pthread_mutex_lock(&lock);
        for (struct timer *timer = timers; timer < timers_end; timer++) {
            if (timer->due && timer->due <= shared()->now) expire(timer);
            if (timer->due && timer->due < next) next = timer->due;
        }
        pthread_mutex_unlock(&lock);
        UNTIL(next, REAL(sem_timedwait)(&changed, &real_timeout));
    }
    return unused;
}

static void forget_timers(void) {
    timers_end = timers;
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    thread_started = 0;
}

__attribute__((constructor)) static void forget_timers_in_children(void) { pthread_atfork(NULL, NULL, forget_timers); }

/* Returns a timer's entry, which is locked until `release`, or NULL with errno set. */
static struct timer *acquire(enum kind kind, intptr_t id, sigset_t *mask) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, mask); /* handlers set timers too; and the thread must take no signals */
    pthread_mutex_lock(&lock);
    if (!timers) {
        void *room = mmap(NULL, TIMERS * sizeof *timers, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (room == MAP_FAILED) return NULL;
        timers = timers_end = room;
    }
    struct timer *unused = NULL;
    for (struct timer *timer = timers; timer < timers_end; timer++) {
        if (timer->kind == kind && timer->id == id) return timer;
        if (!timer->due && !timer->signal) unused = timer;
    }
    if (!unused && timers_end == timers + TIMERS) return errno = ENOMEM, NULL;
    if (!unused) unused = timers_end++;
    *unused = (struct timer){.kind = kind, .id = id};
    return unused;
}

static void release(const sigset_t *mask) {
    pthread_mutex_unlock(&lock);
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

static void set(struct timer *timer, int flags, const struct itimerspec *setting) {
    const struct timespec *value = &setting->it_value;
    int64_t due = flags & TIMER_ABSTIME ? deadline_at(UNKNOWN_CLOCK, value) : deadline_after(nanoseconds(value));
    timer->due = !nanoseconds(value) ? 0 : due > 0 ? due : 1;
    timer->interval = nanoseconds(&setting->it_interval);
    if (!timer->due) return;
    if (!thread_started++) REAL(pthread_create)(&(pthread_t){0}, NULL, run_timers, NULL);
    sem_post(&changed);
}

/* Gives a timer's setting in `before`, and changes it if there is a `setting`. */
static int exchange(enum kind kind, intptr_t id, int flags, const struct itimerspec *setting, struct itimerspec *before) {
    if (setting && set_real(kind, id, 0)) return -1; /* checks the id, and clears expiries not yet read */
    sigset_t mask;
    struct timer *timer = acquire(kind, id, &mask);
    if (timer) {
        int64_t now = shared()->now, left = timer->due > now ? timer->due - now : 0;
        struct itimerspec was = {as_timespec(timer->due ? timer->interval : 0), as_timespec(left)};
        if (setting) set(timer, flags, setting);
        if (before) *before = was;
    }
    release(&mask);
    return timer ? 0 : -1;
}

/* Empties a POSIX timer's entry, and notes the signal that it sends. */
static void renew(timer_t id, int signal) {
    sigset_t mask;
    struct timer *timer = acquire(POSIX_TIMER, (intptr_t)id, &mask);
    if (timer) *timer = (struct timer){.kind = POSIX_TIMER, .id = (intptr_t)id, .signal = signal};
    release(&mask);
}

int timerfd_settime(int file, int flags, const struct itimerspec *setting, struct itimerspec *before) {
    return exchange(TIMER_FILE, file, flags, setting, before);
}

int timerfd_gettime(int file, struct itimerspec *setting) { return exchange(TIMER_FILE, file, 0, NULL, setting); }

/* The number may be that of a timer that was closed while it ran. */
int timerfd_create(int clock, int flags) {
    int file = REAL(timerfd_create)(clock, flags);
    if (file >= 0) exchange(TIMER_FILE, file, 0, &(struct itimerspec){0}, NULL);
    return file;
}

int timer_settime(timer_t timer, int flags, const struct itimerspec *setting, struct itimerspec *before) {
    return exchange(POSIX_TIMER, (intptr_t)timer, flags, setting, before);
}

int timer_gettime(timer_t timer, struct itimerspec *setting) {
    return exchange(POSIX_TIMER, (intptr_t)timer, 0, NULL, setting);
}

int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer) {
    if (NEWEST(timer_create)(clock, event, timer)) return -1;
    renew(*timer, !event ? SIGALRM : event->sigev_notify == SIGEV_SIGNAL ? event->sigev_signo : 0);
    return 0;
}

int timer_delete(timer_t timer) {
    renew(timer, 0);
    return NEWEST(timer_delete)(timer);
}

int timer_getoverrun(timer_t id) {
    sigset_t mask;
    struct timer *timer = acquire(POSIX_TIMER, (intptr_t)id, &mask);
    int overruns = timer ? timer->overruns : -1;
    release(&mask);
    return overruns;
}

int setitimer(__itimer_which_t which, const struct itimerval *setting, struct itimerval *before) {
    /* The X server's alarm shares its processor time out among clients. */
    if (which != ITIMER_REAL || is_server()) return REAL(setitimer)(which, setting, before);
    struct itimerspec wanted, was;
    if (setting) {
        TIMEVAL_TO_TIMESPEC(&setting->it_value, &wanted.it_value);
        TIMEVAL_TO_TIMESPEC(&setting->it_interval, &wanted.it_interval);
    }
    exchange(ALARM, 0, 0, setting ? &wanted : NULL, &was);
    if (before) {
        TIMESPEC_TO_TIMEVAL(&before->it_value, &was.it_value);
        TIMESPEC_TO_TIMEVAL(&before->it_interval, &was.it_interval);
    }
    return 0;
}

int getitimer(__itimer_which_t which, struct itimerval *setting) {
    return which != ITIMER_REAL || is_server() ? REAL(getitimer)(which, setting) : setitimer(which, NULL, setting);
}

unsigned alarm(unsigned seconds) {
    struct itimerval before;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_sec = seconds}, &before);
    return before.it_value.tv_sec + (before.it_value.tv_usec > 0);
}

useconds_t ualarm(useconds_t first, useconds_t interval) {
    struct itimerval before;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, interval}, {0, first}}, &before);
    return before.it_value.tv_sec * 1000000 + before.it_value.tv_usec;
}
