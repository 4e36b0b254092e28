/* Tells programs the game time. */
#include "preload.h"
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>

#define SHORTEST_WAIT (100 * MICROSECOND) /* about what Linux makes of usleep(1) */
#define LONGEST_WAIT (NEVER / 2)
#define DAY (86400 * SECOND)

static struct shared_state *state;
static int server, racing;

/* Other libraries' constructors may ask for the time before ours has run. The file lies beside this library, so a
 * program that passes LD_PRELOAD on and no other variable stays on game time. */
struct shared_state *shared(void) {
    if (state) return state;
    Dl_info library;
    char path[PATH_MAX];
    dladdr(&state, &library);
    strcpy(stpcpy(path, library.dli_fname), ".state");
    int file = REAL(syscall)(SYS_openat, AT_FDCWD, path, O_RDWR);
    void *mapped = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) {
        dprintf(2, "%s cannot run on gbscript's virtual clock: it cannot write to %s\n", program_invocation_name, path);
        _exit(126);
    }
    close(file);
    server = getenv("GBSCRIPT_CLOCK_SERVER") != NULL;
    racing = getenv("GBSCRIPT_CLOCK_THREADS_RACE") != NULL;
    return state = mapped;
}

__attribute__((constructor)) static void map_before_main(void) { shared(); }

/* The X server and the window manager follow game time, but must answer while it stands still. */
int is_server(void) { return shared() && server; }

/* Whether the program is known to have threads whose order within an instant varies. */
int threads_race(void) { return shared() && racing; }

int64_t nanoseconds(const struct timespec *time) {
    return time->tv_sec >= LONGEST_WAIT / SECOND ? LONGEST_WAIT : time->tv_sec * SECOND + time->tv_nsec;
}

struct timespec as_timespec(int64_t time) { return (struct timespec){time / SECOND, time % SECOND}; }

int64_t deadline_after(int64_t duration) {
    return shared()->now + (duration > 0 && duration < SHORTEST_WAIT ? SHORTEST_WAIT : duration);
}

static int tells_dates(clockid_t clock) {
    return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
}

static int64_t start_of(clockid_t clock) {
    if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID) return 0;
    return tells_dates(clock) ? shared()->date_start : shared()->monotonic_start;
}

/* A condition variable or a timer does not tell which clock it uses. An uptime as large as today's date is decades
 * away, and stays far off when it is taken for a date. */
int64_t deadline_at(clockid_t clock, const struct timespec *time) {
    int64_t value = nanoseconds(time);
    if (clock == UNKNOWN_CLOCK) clock = value > shared()->date_start - DAY ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    return value - start_of(clock);
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    int64_t now = look_at_clock();
    *time = as_timespec(now + start_of(clock));
    return 0;
}

int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    struct timeval *volatile wanted = time; /* may be NULL, though the header says otherwise */
    int64_t date = look_at_clock() + shared()->date_start;
    if (wanted) *wanted = (struct timeval){date / SECOND, date % SECOND / MICROSECOND};
    if (zone) memset(zone, 0, sizeof(struct timezone));
    return 0;
}

time_t time(time_t *result) {
    time_t seconds = (look_at_clock() + shared()->date_start) / SECOND;
    return result ? *result = seconds : seconds;
}

int timespec_get(struct timespec *time, int base) { return clock_gettime(CLOCK_REALTIME, time) ? 0 : base; }

clock_t clock(void) { return look_at_clock() / (SECOND / CLOCKS_PER_SEC); }

clock_t times(struct tms *used) {
    int64_t tick = SECOND / sysconf(_SC_CLK_TCK), now = look_at_clock();
    if (used) *used = (struct tms){.tms_utime = now / tick};
    return (now + state->monotonic_start) / tick;
}

int ftime(struct timeb *time) {
    int64_t date = look_at_clock() + shared()->date_start;
    *time = (struct timeb){.time = date / SECOND, .millitm = date % SECOND / MILLISECOND};
    return 0;
}

int getrusage(__rusage_who_t who, struct rusage *usage) {
    if (REAL(getrusage)(who, usage)) return -1;
    int64_t used = who == RUSAGE_CHILDREN ? 0 : look_at_clock();
    usage->ru_utime = (struct timeval){used / SECOND, used % SECOND / MICROSECOND};
    usage->ru_stime = (struct timeval){0};
    return 0;
}

int sysinfo(struct sysinfo *about) {
    if (REAL(sysinfo)(about)) return -1;
    about->uptime = (shared()->now + shared()->monotonic_start) / SECOND;
    return 0;
}
