/* The file that gbscript and every program on the virtual clock map. shared_state.py repeats the layout.
 *
 * Game time is one number in it, which only gbscript changes. A thread that waits with a timeout writes its deadline
 * into a slot and waits with none. When all threads are asleep, gbscript moves the time to the earliest deadline and
 * interrupts that one thread with a signal.
 */
#include <semaphore.h>
#include <stdint.h>

#define MICROSECOND 1000LL
#define MILLISECOND 1000000LL
#define SECOND 1000000000LL
#define NEVER INT64_MAX
#define WAKE_SIGNAL 60 /* a real-time signal that neither glibc, Mono nor Java takes */
#define SLOTS 4096
#define NAMES 256
/* As a system call's spare fifth argument, this shows that the preloaded library made the call. */
#define OWN_CALL 0x67627363
#define TRAP_MARK 0x6762 /* tells the SIGSYS of a trapped call from any other */

/* Times are nanoseconds. */
struct shared_state {
    sem_t fell_asleep;
    volatile int64_t now;             /* since the session began */
    volatile int64_t monotonic_start; /* what CLOCK_MONOTONIC shows when `now` is 0 */
    volatile int64_t date_start;      /* the same for CLOCK_REALTIME */
    int64_t loading_time;             /* what the clocks skip when a program first writes to the X server */
    uint64_t seed;
    int64_t fps;                      /* the display's refresh rate */
    int64_t draws_from;               /* frames that begin before this instant are not drawn */
    int64_t undrawn;                  /* how many windows and textures lack draws, or were read while they did */
    int64_t resets;                   /* how often game time has been put back to 0 */
    int64_t driver;                   /* gbscript's process id */
    volatile int64_t server_awaited;  /* whether a server is to post `fell_asleep`: most often its client runs on */
    int64_t out_of_slots;
    int64_t slots_used;
    uint32_t starts[NAMES];           /* how many processes have started, by the hash of their name */
    struct slot {
        volatile int64_t deadline;
        volatile uint64_t namespace; /* the inode of the thread's pid namespace, or 0 if it cannot see that */
        volatile int32_t thread;     /* its id there, or 0 while the slot is free */
        volatile int32_t known_as;   /* its id in gbscript's namespace, or 0 until gbscript has worked that out */
        volatile uint32_t serial;    /* tells one wait from the next */
        uint32_t woken;              /* the serial of the last wait that gbscript has ended */
    } slots[SLOTS];
};
