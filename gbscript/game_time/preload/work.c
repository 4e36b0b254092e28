/* Makes programs that never sleep spend some game time, and keeps threads from racing with those that they wake. */
#include "preload.h"
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>

/* Work takes no game time, so a loop that never sleeps would stay in one instant for ever. It is charged for what
 * it does instead. The allowances are larger than what a frame of a game that does sleep needs. */
#define LOOKS_PER_CHARGE 1000             /* falls with each charge, as a loop may do much work for each look */
#define LOOK_CHARGE (500 * MICROSECOND)
#define RACING_LOOKS 1000000               /* are free where threads race, and so look more or less often */
#define FREE_NAPS 100                     /* in one instant */
#define FREE_FILES 20000                  /* opening a file shows loading, which must cost the same with any cache */
#define FREE_FRAMES 32                    /* a frame is a look at the clock that follows a write to the X server */
#define FRAME_CHARGE (2 * MILLISECOND)
#define FREE_WRITES 1000                  /* in a row, with no look at the clock */
#define WRITE_CHARGE (2 * MILLISECOND)
#define SHORTEST_REST MILLISECOND         /* a shorter sleep does not renew the allowances */

enum { X_GET_INPUT_FOCUS = 43, X_FIRST_EXTENSION = 128, X_SHM_PUT_IMAGE = 3 };

static PER_THREAD struct { int64_t instant, free_looks, looks, discount, files, frames, writes; } busy;
static PER_THREAD int64_t last_told, resets_seen;

static int may_be_charged(void) {
    if (is_server() || is_waiting()) return 0; /* a signal handler may run in the middle of a wait */
    if (shared()->now - busy.instant >= SHORTEST_REST) memset(&busy, 0, sizeof busy);
    busy.instant = shared()->now;
    return 1;
}

static void charge(int64_t duration) {
    pause_for(duration);
    busy.instant = shared()->now;
}

void charge_for_look(void) {
    if (!may_be_charged()) return;
    if (threads_race() && ++busy.free_looks < RACING_LOOKS) {
        busy.writes = 0;
    } else if (busy.writes) {
        busy.writes = busy.looks = busy.discount = 0;
        last_told += MICROSECOND; /* games divide by the length of a frame */
        if (++busy.frames > FREE_FRAMES) charge(FRAME_CHARGE);
    } else if (++busy.looks >= LOOKS_PER_CHARGE - busy.discount) {
        busy.discount += (busy.looks + 14) / 16;
        busy.looks = 0;
        charge(LOOK_CHARGE);
    }
}

/* Where threads race, one may or may not have to nap until the others have stopped, as Java's does before a collection.
 * A thread that naps on and on is waiting for time itself, and never gets a free nap again. */
int nap_is_free(int64_t duration) {
    static PER_THREAD int64_t instant, naps;
    if (!threads_race() || duration > MILLISECOND || naps > FREE_NAPS) return 0;
    naps = instant == shared()->now ? naps + 1 : 1, instant = shared()->now;
    return 1;
}

void note_file_opened(void) {
    if (may_be_charged() && ++busy.files <= FREE_FILES) busy.looks = busy.discount = 0;
}

int64_t look_at_clock(void) {
    struct shared_state *state = shared();
    charge_for_look();
    if (resets_seen != state->resets) resets_seen = state->resets, last_told = 0;
    return last_told = last_told > state->now ? last_told : state->now;
}

int sched_yield(void) {
    charge_for_look();
    return REAL(sched_yield)();
}

static int leads_to(int file, const char *part_of_path) {
    struct sockaddr_un peer = {0};
    socklen_t size = sizeof peer - 1;
    int error = errno, named = getpeername(file, (struct sockaddr *)&peer, &size) == 0;
    errno = error;
    return named && peer.sun_family == AF_UNIX && strstr(peer.sun_path + 1, part_of_path);
}

/* A mixer asks without waiting whether the sound server wants more, so the server's answer must be there by then. */
void note_sent(int file) {
    if (may_be_charged() && leads_to(file, "/sound/socket")) charge(0);
}

/* Tells whether requests are images in shared memory and then an XSync. The program waits for those by itself. */
static int only_shows_images(const struct iovec *parts, int count) {
    const struct { uint8_t major, minor; uint16_t words; } *request = NULL;
    int images = 0;
    for (const struct iovec *part = parts; part < parts + count; part++)
        for (size_t at = 0; at + sizeof *request <= part->iov_len; at += 4 * request->words) {
            request = (void *)((char *)part->iov_base + at);
            if (request->major >= X_FIRST_EXTENSION && request->minor == X_SHM_PUT_IMAGE && request->words == 10) images++;
            else if (request->major != X_GET_INPUT_FOCUS || request->words != 1) return 0;
        }
    return images && request->major == X_GET_INPUT_FOCUS;
}

static void skip_loading_time(void) {
    struct shared_state *state = shared();
    int64_t skipped = state->loading_time ? __sync_lock_test_and_set(&state->loading_time, 0) : 0;
    if (skipped) state->monotonic_start += skipped, state->date_start += skipped;
}

/* Xlib and XCB send their requests with writev. Waiting here until the server has dealt with them makes its events
 * arrive at the same point of the program in every run. */
ssize_t writev(int file, const struct iovec *parts, int count) {
    ssize_t written = REAL(writev)(file, parts, count);
    if (written > 0 && may_be_charged() && leads_to(file, ".X11-unix/X")) {
        if (++busy.writes > FREE_WRITES) charge(WRITE_CHARGE);
        else if (!swapping && !only_shows_images(parts, count)) charge(0);
        skip_loading_time();
    }
    return written;
}

/* A new thread runs until it first sleeps before its creator goes on, so the two do not race. */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
    int error = REAL(pthread_create)(thread, attributes, start, argument);
    if (!error && may_be_charged()) charge(0);
    return error;
}
