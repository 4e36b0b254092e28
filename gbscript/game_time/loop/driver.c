/* The loop that moves game time: waits until all threads are asleep, and wakes the one that is due first.
 *
 * gbscript loads this into its own process. driver.py lists the threads, and repeats the layouts.
 */
#define _GNU_SOURCE
#include "../state.h"
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Real time between looks at busy threads, which do not tell us when they end or wait with no timeout. */
#define SHORTEST_LOOK (200 * MICROSECOND)
#define LONGEST_LOOK (2 * MILLISECOND)
#define YIELDS 20 /* turns given to a thread that has announced a wait, and is a few instructions from it */
#define IMAGE_FIELDS 8 /* the last of /proc/PID/stat: where the data, the arguments and the environment lie */

struct thread {
    int32_t id, process;
    int32_t own_id;     /* its id in its own pid namespace */
    int32_t stat_file;
    uint64_t namespace; /* 0 if it is hidden */
    uint64_t image;     /* of a process's first thread: changes when it loads another program; 0 once it has ended */
    int64_t seldom;     /* it is read only after threads have started or ended, since nothing else wakes it */
    int64_t serves;     /* it belongs to a server */
};

struct driver {
    struct shared_state *state;
    struct thread *threads;
    int64_t count;
    int64_t load_file;     /* /proc/loadavg */
    int64_t newest_id;     /* of all threads on the machine, when `threads` was listed */
    int64_t last_awake;    /* an index of `threads` */
    int64_t next_deadline;
    int64_t instant_began; /* real time */
    int64_t work_began;    /* real time of the last waking */
    int64_t used;          /* the processor time of all, when they were last seen asleep */
    int64_t just_listed;   /* not all have been seen asleep since `threads` was listed */
};

enum outcome { ASLEEP, AWAKE, CHANGED };

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    return clock_gettime(clock, &time) ? -1 : time.tv_sec * SECOND + time.tv_nsec;
}

int64_t newest_id(struct driver *driver) {
    char line[100] = "";
    return pread(driver->load_file, line, sizeof line - 1, 0) > 0 ? atol(strrchr(line, ' ')) : -1;
}

static int64_t processor_time(struct driver *driver) {
    int64_t sum = 0;
    for (struct thread *thread = driver->threads; thread < driver->threads + driver->count; thread++)
        if (thread->id == thread->process && !thread->seldom)
            sum += read_clock(~(unsigned)thread->id << 3 | 2); /* the clock of clock_getcpuclockid */
    return sum;
}

static uint64_t image_in(const char *line, const char *end) {
    uint64_t hash = 1;
    for (int fields = 0; fields < IMAGE_FIELDS && end > line; fields += *end == ' ') hash = hash * 131 + *--end;
    return hash | 1;
}

/* A thread that waits for the disk (D) or is stopped (T) has work left to do. */
enum outcome state_of(struct thread *thread) {
    char line[1024];
    ssize_t size = pread(thread->stat_file, line, sizeof line, 0);
    char *name_end = size > 0 ? memrchr(line, ')', size) : NULL;
    if (!name_end) return CHANGED;
    if (!strchr("SZXI", name_end[2])) return AWAKE;
    uint64_t before = thread->image;
    if (thread->id == thread->process) thread->image = name_end[2] == 'S' ? image_in(line, line + size) : 0;
    return thread->image == before ? ASLEEP : CHANGED;
}

/* Threads are read one by one, and one may wake another and fall asleep in between. So all count as asleep only if no
 * process has used the processor, and none has started, from the first reading to the last. */
static enum outcome look(struct driver *driver) {
    for (;;) {
        int64_t used = processor_time(driver), first = driver->last_awake;
        for (int64_t step = 0; step < driver->count; step++) {
            int64_t index = (first + step) % driver->count;
            if (driver->threads[index].seldom && !driver->just_listed) continue;
            enum outcome outcome = state_of(&driver->threads[index]);
            if (outcome == AWAKE) driver->last_awake = index, driver->state->server_awaited = driver->threads[index].serves;
            if (outcome != ASLEEP) return outcome;
        }
        driver->used = used;
        if (used != processor_time(driver)) continue;
        driver->just_listed = 0;
        return newest_id(driver) == driver->newest_id ? ASLEEP : CHANGED;
    }
}

int is_undisturbed(struct driver *driver) { return driver->used == processor_time(driver); }

static struct thread *thread_in(struct driver *driver, struct slot *slot) {
    for (struct thread *thread = driver->threads; thread < driver->threads + driver->count; thread++) {
        int told_apart = slot->namespace && thread->namespace;
        if (slot->known_as ? thread->id == slot->known_as
                           : thread->own_id == slot->thread && (!told_apart || slot->namespace == thread->namespace))
            return thread;
    }
    return NULL;
}

/* Of threads with one deadline, the oldest goes first. Ids wrap around. */
static uint32_t age_rank(struct driver *driver, struct thread *thread) { return thread->id - driver->state->driver; }

/* Wakes the first thread that is due, if there is one, and else notes the next deadline. */
int wake_next(struct driver *driver, int all_asleep) {
    struct shared_state *state = driver->state;
    struct slot *first = NULL;
    struct thread *sleeper = NULL;
    for (struct slot *slot = state->slots; slot < state->slots + state->slots_used; slot++) {
        if (!slot->thread) continue;
        struct thread *thread = thread_in(driver, slot);
        if (all_asleep && thread) slot->known_as = thread->id;
        if (all_asleep && !thread) slot->deadline = NEVER, slot->known_as = 0, slot->thread = 0; /* it was killed */
        if (!thread || slot->woken == slot->serial || (first && slot->deadline > first->deadline)) continue;
        if (!first || slot->deadline < first->deadline || age_rank(driver, thread) < age_rank(driver, sleeper))
            first = slot, sleeper = thread;
    }
    int64_t deadline = first ? first->deadline : NEVER;
    driver->work_began = read_clock(CLOCK_MONOTONIC);
    if (deadline > state->now) {
        driver->next_deadline = deadline == NEVER ? NEVER : (deadline + MICROSECOND - 1) / MICROSECOND * MICROSECOND;
        return 0;
    }
    first->woken = first->serial;
    while (!sem_trywait(&state->fell_asleep)) {}
    driver->last_awake = sleeper - driver->threads;
    state->server_awaited = sleeper->serves;
    syscall(SYS_tgkill, sleeper->process, sleeper->id, WAKE_SIGNAL);
    return 1;
}

static int is_about_to_sleep(struct driver *driver) {
    struct thread *thread = &driver->threads[driver->last_awake];
    for (struct slot *slot = driver->state->slots; slot < driver->state->slots + driver->state->slots_used; slot++)
        if (slot->thread == thread->own_id && slot->woken != slot->serial) return 1;
    return 0;
}

static void await_sleeper(struct driver *driver) {
    int64_t now = read_clock(CLOCK_MONOTONIC), pause = SHORTEST_LOOK + (now - driver->work_began) / 4;
    int64_t until = now + (pause < LONGEST_LOOK ? pause : LONGEST_LOOK);
    sem_clockwait(&driver->state->fell_asleep, CLOCK_MONOTONIC, &(struct timespec){until / SECOND, until % SECOND});
    while (!sem_trywait(&driver->state->fell_asleep)) {}
}

/* Moves the time to the next deadline and returns 1, unless `limit` comes first. */
static int move_time(struct driver *driver, int64_t limit) {
    int64_t next = driver->next_deadline < limit ? driver->next_deadline : limit;
    if (next > driver->state->now) driver->state->now = next, driver->instant_began = driver->work_began;
    return driver->next_deadline <= limit;
}

/* Lets the programs do the work of this instant and of every later one up to `limit`.
 *
 * Returns ASLEEP when that is done, CHANGED if the threads have to be listed anew, and AWAKE after `patience` of real
 * time. `settled` says that this instant's work is known to be done. */
enum outcome run(struct driver *driver, int64_t limit, int64_t patience, int settled) {
    int64_t give_up = read_clock(CLOCK_MONOTONIC) + patience;
    if (settled && !move_time(driver, limit)) return ASLEEP;
    for (int yields = 0;;) {
        enum outcome outcome = look(driver);
        if (outcome == CHANGED) return CHANGED;
        while (outcome == ASLEEP && !wake_next(driver, 1))
            if (!move_time(driver, limit)) return ASLEEP;
        if (outcome == AWAKE && yields++ < YIELDS && is_about_to_sleep(driver)) sched_yield();
        else await_sleeper(driver), yields = 0;
        if (read_clock(CLOCK_MONOTONIC) > give_up) return AWAKE;
    }
}
