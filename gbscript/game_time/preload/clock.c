/* Tells programs the game time, and makes those that never sleep spend some. */
#include "preload.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/uio.h>
#include <sys/un.h>

/* Work takes no game time, so a loop that never sleeps would stay in one instant for ever. It is charged for what
 * it does instead. The allowances are larger than what a frame of a game that does sleep needs. */
#define LOOKS_PER_CHARGE 1000             /* falls with each charge, as a loop may do much work for each look */
#define LOOK_CHARGE (500 * MICROSECOND)
#define FREE_FILES 20000                  /* opening a file shows loading, which must cost the same with any cache */
#define FREE_FRAMES 32                    /* a frame is a look at the clock that follows a write to the X server */
#define FRAME_CHARGE (2 * MILLISECOND)
#define FREE_WRITES 1000                  /* in a row, with no look at the clock */
#define WRITE_CHARGE (2 * MILLISECOND)
#define SHORTEST_WAIT (100 * MICROSECOND) /* about what Linux makes of usleep(1) */
#define SHORTEST_REST MILLISECOND         /* a shorter sleep does not renew the allowances */
#define LONGEST_WAIT (NEVER / 2)

static struct shared_state *state;
static int server;
static PER_THREAD struct { int64_t instant, looks, discount, files, frames, writes; } busy;
static PER_THREAD int64_t last_told, resets_seen;

/* Other libraries' constructors may ask for the time before ours has run. */
struct shared_state *shared(void) {
    if (state) return state;
    const char *path = getenv("GBSCRIPT_CLOCK");
    int file = REAL(syscall)(SYS_openat, AT_FDCWD, path ? path : "", O_RDWR);
    void *mapped = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) {
        dprintf(2, "%s cannot reach gbscript's virtual clock through $GBSCRIPT_CLOCK\n", program_invocation_name);
        _exit(126);
    }
    close(file);
    server = getenv("GBSCRIPT_CLOCK_SERVER") != NULL;
    return state = mapped;
}

__attribute__((constructor)) static void map_before_main(void) { shared(); }

/* The X server and the window manager follow game time, but must answer while it stands still. */
int is_server(void) { return shared() && server; }

int64_t nanoseconds(const struct timespec *time) {
    return time->tv_sec >= LONGEST_WAIT / SECOND ? LONGEST_WAIT : time->tv_sec * SECOND + time->tv_nsec;
}

struct timespec as_timespec(int64_t time) { return (struct timespec){time / SECOND, time % SECOND}; }

int64_t deadline_after(int64_t duration) {
    return shared()->now + (duration > 0 && duration < SHORTEST_WAIT ? SHORTEST_WAIT : duration);
}

/* A condition variable or a timer does not tell which clock it uses, but dates are far larger than uptimes. */
int64_t deadline_at(const struct timespec *time) {
    int64_t value = nanoseconds(time), date = shared()->date_start;
    return value - (value > date / 2 ? date : state->monotonic_start);
}

static int may_be_charged(void) {
    if (is_server() || is_waiting()) return 0; /* a signal handler may run in the middle of a wait */
    if (state->now - busy.instant >= SHORTEST_REST) memset(&busy, 0, sizeof busy);
    busy.instant = state->now;
    return 1;
}

static void charge(int64_t duration) {
    pause_for(duration);
    busy.instant = state->now;
}

void charge_for_look(void) {
    if (!may_be_charged()) return;
    if (busy.writes) {
        busy.writes = busy.looks = busy.discount = 0;
        last_told += MICROSECOND; /* games divide by the length of a frame */
        if (++busy.frames > FREE_FRAMES) charge(FRAME_CHARGE);
    } else if (++busy.looks >= LOOKS_PER_CHARGE - busy.discount) {
        busy.discount += (busy.looks + 14) / 16;
        busy.looks = 0;
        charge(LOOK_CHARGE);
    }
}

void note_file_opened(void) {
    if (may_be_charged() && ++busy.files <= FREE_FILES) busy.looks = busy.discount = 0;
}

static int64_t look(void) {
    charge_for_look();
    if (resets_seen != state->resets) resets_seen = state->resets, last_told = 0;
    return last_told = last_told > state->now ? last_told : state->now;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    int64_t now = look();
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI) now += state->date_start;
    else if (clock >= 0 && clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_THREAD_CPUTIME_ID)
        now += state->monotonic_start;
    *time = as_timespec(now);
    return 0;
}

int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    struct timeval *volatile wanted = time; /* may be NULL, though the header says otherwise */
    int64_t date = look() + shared()->date_start;
    if (wanted) *wanted = (struct timeval){date / SECOND, date % SECOND / MICROSECOND};
    if (zone) memset(zone, 0, sizeof(struct timezone));
    return 0;
}

time_t time(time_t *result) {
    time_t seconds = (look() + shared()->date_start) / SECOND;
    return result ? *result = seconds : seconds;
}

int timespec_get(struct timespec *time, int base) { return clock_gettime(CLOCK_REALTIME, time) ? 0 : base; }

clock_t clock(void) { return look() / (SECOND / CLOCKS_PER_SEC); }

clock_t times(struct tms *used) {
    int64_t tick = SECOND / sysconf(_SC_CLK_TCK), now = look();
    if (used) *used = (struct tms){.tms_utime = now / tick};
    return (now + state->monotonic_start) / tick;
}

int sched_yield(void) {
    charge_for_look();
    return REAL(sched_yield)();
}

static int leads_to_x_server(int file) {
    struct sockaddr_un peer = {0};
    socklen_t size = sizeof peer - 1;
    int error = errno, named = getpeername(file, (struct sockaddr *)&peer, &size) == 0;
    errno = error;
    return named && peer.sun_family == AF_UNIX && strstr(peer.sun_path + 1, ".X11-unix/X");
}

/* Xlib and XCB send their requests with writev. Waiting here until the server has dealt with them makes its events
 * arrive at the same point of the program in every run. */
ssize_t writev(int file, const struct iovec *parts, int count) {
    ssize_t written = REAL(writev)(file, parts, count);
    if (written > 0 && may_be_charged() && leads_to_x_server(file)) {
        __sync_fetch_and_add(&state->x_writes, 1);
        charge(++busy.writes > FREE_WRITES ? WRITE_CHARGE : 0);
    }
    return written;
}

/* A new thread runs until it first sleeps before its creator goes on, so the two do not race. */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
    int error = REAL(pthread_create)(thread, attributes, start, argument);
    if (!error && may_be_charged()) charge(0);
    return error;
}
