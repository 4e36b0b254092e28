/* Answers requests for random bytes from the session's seed. */
#include "preload.h"
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL
#define DEVICE_BYTES (1 << 20) /* what stdio can read from one opening of /dev/urandom; `read` has no limit */
#define DEVICE_MODE 0404       /* marks the file that stands for the device */
#define SAME_EXPRESSION 128    /* bytes of machine code between two calls */

static uint64_t stream, forks;
static PER_THREAD char *asked_for_pid;

/* The SplitMix64 finalizer. */
static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ULL;
    value = (value ^ value >> 27) * 0x94d049bb133111ebULL;
    return value ^ value >> 31;
}

static void count_fork(void) { forks++; }

static void branch_stream(void) { stream = mix(stream + forks); }

/* Each process has a stream of its own, so what a wrapper or a helper draws does not change what the game gets. */
__attribute__((constructor)) static void start_stream(void) {
    if (stream) return;
    uint64_t name = 0;
    for (const char *letter = program_invocation_short_name; *letter; letter++) name = mix(name + *letter);
    uint32_t earlier = is_server() ? 0 : __sync_fetch_and_add(&shared()->starts[name % NAMES], 1);
    stream = mix(mix(shared()->seed + GOLDEN_RATIO) + name) + mix(earlier);
}

__attribute__((constructor)) static void branch_in_children(void) { pthread_atfork(count_fork, NULL, branch_stream); }

static uint64_t draw(void) {
    start_stream();
    return mix(__sync_add_and_fetch(&stream, GOLDEN_RATIO));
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

/* /dev/urandom and /dev/random become a file in memory, which also works through stdio and in child processes. */

static int is_device(const char *path) {
    const char *volatile given = path; /* may be NULL, though the header says otherwise */
    return given && (!strcmp(given, "/dev/urandom") || !strcmp(given, "/dev/random"));
}

static int open_device(int flags) {
    int file = memfd_create("urandom", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
    if (file < 0 || ftruncate(file, DEVICE_BYTES) || fchmod(file, DEVICE_MODE)) return -1;
    void *bytes = mmap(NULL, DEVICE_BYTES, PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
    if (bytes == MAP_FAILED) return -1;
    fill(bytes, DEVICE_BYTES);
    munmap(bytes, DEVICE_BYTES);
    return file;
}

ssize_t read(int file, void *buffer, size_t size) {
    ssize_t count = REAL(read)(file, buffer, size);
    struct stat about;
    if (count || fstat(file, &about) || about.st_mode != (S_IFREG | DEVICE_MODE) || about.st_nlink) return count;
    return getrandom(buffer, size, 0);
}

#define MODE_AFTER(flags) \
    ({ va_list rest; va_start(rest, flags); int mode = va_arg(rest, int); va_end(rest); mode; })

int openat(int folder, const char *path, int flags, ...) {
    note_file_opened();
    return is_device(path) ? open_device(flags) : REAL(openat)(folder, path, flags, MODE_AFTER(flags));
}

int open(const char *path, int flags, ...) {
    note_file_opened();
    return is_device(path) ? open_device(flags) : REAL(open)(path, flags, MODE_AFTER(flags));
}

int __open_2(const char *path, int flags) { return open(path, flags, 0); }

FILE *fopen(const char *path, const char *mode) {
    note_file_opened();
    return is_device(path) ? fdopen(open_device(0), mode) : REAL(fopen)(path, mode);
}

int openat64(int, const char *, int, ...) __attribute__((alias("openat")));
int open64(const char *, int, ...) __attribute__((alias("open")));
int __open64_2(const char *, int) __attribute__((alias("__open_2")));
FILE *fopen64(const char *, const char *) __attribute__((alias("fopen")));
