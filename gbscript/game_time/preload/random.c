/* Answers requests for random bytes from the session's seed. */
#include "preload.h"
#include <sys/random.h>

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL
#define SAME_EXPRESSION 128    /* bytes of machine code between two calls */

static uint64_t stream, others_stream, forks;
static PER_THREAD char *asked_for_pid;

/* The SplitMix64 finalizer. */
static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ULL;
    value = (value ^ value >> 27) * 0x94d049bb133111ebULL;
    return value ^ value >> 31;
}

static void count_fork(void) { forks++; }

static void branch_stream(void) { stream = mix(stream + forks), others_stream = ~stream; }

/* Each process has a stream of its own, so what a wrapper or a helper draws does not change what the game gets. */
__attribute__((constructor)) static void start_stream(void) {
    if (stream) return;
    uint64_t name = 0;
    for (const char *letter = program_invocation_short_name; *letter; letter++) name = mix(name + *letter);
    uint32_t earlier = is_server() ? 0 : __sync_fetch_and_add(&shared()->starts[name % NAMES], 1);
    stream = mix(mix(shared()->seed + GOLDEN_RATIO) + name) + mix(earlier);
    others_stream = ~stream;
}

__attribute__((constructor)) static void branch_in_children(void) { pthread_atfork(count_fork, NULL, branch_stream); }

static uint64_t draw(void) {
    start_stream();
    int apart = threads_race() && REAL(syscall)(SYS_gettid) != REAL(getpid)();
    return mix(__sync_add_and_fetch(apart ? &others_stream : &stream, GOLDEN_RATIO));
}

static void fill(void *buffer, size_t size) {
    uint64_t source = draw();
    for (size_t done = 0; done < size; done += sizeof source) {
        uint64_t value = mix(source += GOLDEN_RATIO);
        memcpy((char *)buffer + done, &value, size - done < sizeof value ? size - done : sizeof value);
    }
}

ssize_t getrandom(void *buffer, size_t size, unsigned flags) { return (void)flags, fill(buffer, size), size; }
int getentropy(void *buffer, size_t size) { return fill(buffer, size), 0; }
void arc4random_buf(void *buffer, size_t size) { fill(buffer, size); }
uint32_t arc4random(void) { return draw(); }
uint32_t arc4random_uniform(uint32_t bound) { return bound ? draw() % bound : 0; }

/* C++'s std::random_device, which would ask the processor. */
unsigned _ZNSt13random_device9_M_getvalEv(void) { return draw(); }

/* srand(time(NULL) ^ getpid()): programs need their true process id, so the seed made from it is replaced. */

pid_t getpid(void) {
    asked_for_pid = __builtin_return_address(0);
    return REAL(getpid)();
}

static long without_pid(long seed, char *caller) {
    int from_pid = asked_for_pid && caller > asked_for_pid && caller - asked_for_pid < SAME_EXPRESSION;
    asked_for_pid = NULL;
    return from_pid ? (long)draw() : seed;
}

void srand(unsigned seed) { REAL(srand)(without_pid(seed, __builtin_return_address(0))); }
void srandom(unsigned seed) { REAL(srandom)(without_pid(seed, __builtin_return_address(0))); }
void srand48(long seed) { REAL(srand48)(without_pid(seed, __builtin_return_address(0))); }

/* A game that never seeds `rand` plays the same game each time. Seed 0 leaves it that one; other seeds give others. */
__attribute__((constructor)) static void seed_rand(void) {
    if (shared()->seed && !is_server()) REAL(srandom)(draw());
}
