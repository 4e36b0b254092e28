/* The library that is preloaded into programs on the virtual clock: what its files share.
 *
 * Game time is one number in a file that gbscript and every program map. Only gbscript changes it. A thread that
 * waits with a timeout writes its deadline into that file and waits with none. When all threads are asleep, gbscript
 * moves the time to the earliest deadline and interrupts that one thread with a signal.
 */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE /* its inline wrappers clash with the functions defined here */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MICROSECOND 1000LL
#define MILLISECOND 1000000LL
#define SECOND 1000000000LL
#define NEVER INT64_MAX
#define WAKE_SIGNAL 60 /* a real-time signal that neither glibc, Mono nor Java takes */
#define SLOTS 1024
#define NAMES 256

#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The C library's own version of a function that is replaced here. */
#define REAL(name) ({ static void *found; (__typeof__(&name))(found ? found : (found = next_symbol(#name))); })

/* The layout is repeated in shared_state.py. Times are nanoseconds. */
struct shared_state {
    sem_t fell_asleep;
    volatile int64_t now;    /* since the session began */
    int64_t monotonic_start; /* what CLOCK_MONOTONIC shows when `now` is 0 */
    int64_t date_start;      /* the same for CLOCK_REALTIME */
    uint64_t seed;
    int64_t fps;             /* the display's refresh rate */
    int64_t resets;          /* how often game time has been put back to 0 */
    int64_t driver;          /* gbscript's process id */
    int64_t x_writes;        /* how often programs have written to the X server */
    int64_t slots_used;
    uint32_t starts[NAMES];  /* how many processes have started, by the hash of their name */
    struct slot {
        volatile int64_t deadline;
        volatile int32_t thread; /* 0 while the slot is free */
        volatile uint32_t serial; /* tells one wait from the next */
    } slots[SLOTS];
};

#pragma GCC visibility push(hidden)

/* clock.c */
struct shared_state *shared(void);
int is_server(void);
int64_t nanoseconds(const struct timespec *time);
struct timespec as_timespec(int64_t time);
int64_t deadline_after(int64_t duration);
int64_t deadline_at(const struct timespec *time);
void charge_for_look(void);
void note_file_opened(void);

/* symbols.c */
void *next_symbol(const char *name);
void *real_dlsym(void *library, const char *name);

/* graphics.c */
int is_graphics_function(const char *name);
void *graphics_stand_in(const char *name, void *real);

/* waits.c */
int is_waiting(void);
void pause_for(int64_t duration);

#pragma GCC visibility pop
