/* The library that is preloaded into programs on the virtual clock: what its files share. */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE /* its inline wrappers clash with the functions defined here */
#include "../state.h"
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The C library's own version of a function that is replaced here. */
#define REAL(name) ({ static void *found; (__typeof__(&name))(found ? found : (found = next_symbol(#name))); })

/* A function of OpenGL or Vulkan that is replaced here. Programs look these up by name. */
struct __attribute__((aligned(32))) stand_in { const char *name; void *own, *real; };

/* Comes before the function's definition. */
#define STAND_IN(result, name, parameters)                                    \
    static result own_##name parameters;                                      \
    static struct stand_in entry_##name __attribute__((section("stand_ins"), used)) = {#name, own_##name, NULL}; \
    static result own_##name parameters

/* The same, for a function that programs also link with. Few are exported, since loaders of OpenGL have variables with
 * the names of the others. */
#define LINKED_STAND_IN(result, name, parameters) \
    result name parameters __attribute__((alias("own_" #name))); \
    STAND_IN(result, name, parameters)

#define DRIVER(name) ((__typeof__(&own_##name))driver_function(&entry_##name))

/* Gives the result of a call that takes `real_timeout`. If the deadline interrupts the call, it is made once more,
 * to time out in its own way. */
#define UNTIL(deadline, call) ({                                              \
    int64_t until = (deadline);                                               \
    long result = -1;                                                         \
    struct wait outer;                                                        \
    int over = until <= shared()->now;                                        \
    if (over) charge_for_look();                                              \
    begin_wait(until, !over, &outer);                                         \
    if (!over) result = (call), over = timed_out && result == -1 && errno == EINTR; \
    if (over) real_timeout = (struct timespec){0}, result = (call);           \
    end_wait(&outer);                                                         \
    result; })

#define WITHIN(timeout, call) UNTIL(deadline_after(nanoseconds(timeout)), call)

/* A wait that a signal handler has interrupted with one of its own. */
struct wait { char *frame; int64_t deadline; struct timespec timeout; int timed_out, announced, was_blocked; };

#define UNKNOWN_CLOCK (-1)

#pragma GCC visibility push(hidden)

/* clock.c */
struct shared_state *shared(void);
int is_server(void);
int threads_race(void);
int64_t nanoseconds(const struct timespec *time);
struct timespec as_timespec(int64_t time);
int64_t deadline_after(int64_t duration);
int64_t deadline_at(clockid_t clock, const struct timespec *time);

/* work.c */
int64_t look_at_clock(void);
void charge_for_look(void);
int nap_is_free(int64_t duration);
void note_file_opened(void);
void note_sent(int file);

/* waits.c */
extern PER_THREAD struct timespec real_timeout;
extern PER_THREAD volatile sig_atomic_t timed_out;
void begin_wait(int64_t deadline, int announce, struct wait *outer);
void end_wait(const struct wait *outer);
int is_waiting(void);
void pause_for(int64_t duration);
const sigset_t *allowing_wake(const sigset_t *mask, sigset_t *copy);

/* sockets.c */
int socket_times_out(int file, int option, int flags);

/* symbols.c */
void *next_symbol(const char *name);
void *driver_function(struct stand_in *function);
void *sibling(void *function, const char *name);
void *stand_in_for(const char *name, void *real);

/* swaps.c */
extern PER_THREAD int swapping;

/* draws.c */
int end_frame(void);

#pragma GCC visibility pop
