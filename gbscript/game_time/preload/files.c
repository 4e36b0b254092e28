/* The files that tell of chance and of time. Each becomes a file in memory, which also works through stdio and in
 * child processes. */
#include "preload.h"
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define DEVICE_BYTES (1 << 20) /* what stdio can read from one opening of /dev/urandom; `read` has no limit */
#define DEVICE_MODE 0404       /* marks the file that stands for the device */
#define TICK (10 * MILLISECOND) /* the unit of times in /proc */

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum { STATE_FIELD = 3, USER_TIME_FIELD = 14, CHILDREN_SYSTEM_TIME_FIELD = 17, START_TIME_FIELD = 22 };

static int64_t started;

static void note_start(void) { started = shared()->now; }

__attribute__((constructor)) static void note_starts(void) { note_start(), pthread_atfork(NULL, NULL, note_start); }

static int write_random_bytes(int file) {
    if (ftruncate(file, DEVICE_BYTES) || fchmod(file, DEVICE_MODE)) return -1;
    void *bytes = mmap(NULL, DEVICE_BYTES, PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
    if (bytes == MAP_FAILED) return -1;
    getrandom(bytes, DEVICE_BYTES, 0);
    return munmap(bytes, DEVICE_BYTES);
}

static int write_uuid(int file) {
    uint16_t part[8];
    getrandom(part, sizeof part, 0);
    return dprintf(file, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x\n", part[0], part[1], part[2], part[3] >> 4,
                   part[4] >> 2 | 0x8000, part[5], part[6], part[7]);
}

static int write_uptime(int file) {
    long ticks = (look_at_clock() + shared()->monotonic_start) / TICK;
    return dprintf(file, "%ld.%02ld 0.00\n", ticks / 100, ticks % 100);
}

static int write_own_stat(int file) {
    char line[1024] = "", *rest;
    int real = REAL(open)("/proc/self/stat", O_RDONLY | O_CLOEXEC), number = STATE_FIELD;
    char *fields = REAL(read)(real, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(real);
    if (!fields) return -1;
    dprintf(file, "%.*s", (int)(++fields - line), line);
    for (char *field = strtok_r(fields, " ", &rest); field; field = strtok_r(NULL, " ", &rest), number++) {
        if (number == USER_TIME_FIELD) dprintf(file, " %lld", (shared()->now - started) / TICK);
        else if (number == START_TIME_FIELD) dprintf(file, " %lld", (started + shared()->monotonic_start) / TICK);
        else dprintf(file, " %s", number > USER_TIME_FIELD && number <= CHILDREN_SYSTEM_TIME_FIELD ? "0" : field);
    }
    return 0;
}

static int write_machine_stat(int file) {
    FILE *real = REAL(fopen)("/proc/stat", "re");
    if (!real) return -1;
    char *line = NULL;
    long long uptime = shared()->now + shared()->monotonic_start, boot = shared()->date_start - shared()->monotonic_start;
    for (size_t size = 0; getline(&line, &size, real) > 0;) {
        if (!strncmp(line, "btime ", 6)) dprintf(file, "btime %lld\n", boot / SECOND);
        else if (strncmp(line, "cpu", 3)) dprintf(file, "%s", line);
        else dprintf(file, "%.*s 0 0 0 %lld 0 0 0 0 0 0\n", (int)strcspn(line, " "), line, uptime / TICK);
    }
    free(line);
    return fclose(real);
}

typedef int writer(int file);

static writer *writer_of(const char *volatile path) { /* may be NULL, though the headers say otherwise */
    note_file_opened();
    if (!path) return NULL;
    if (!strcmp(path, "/dev/urandom") || !strcmp(path, "/dev/random")) return write_random_bytes;
    if (strncmp(path, "/proc/", 6)) return NULL;
    char *name = (char *)path + 6;
    if (!strcmp(name, "uptime")) return write_uptime;
    if (!strcmp(name, "stat")) return write_machine_stat;
    if (!strcmp(name, "sys/kernel/random/uuid")) return write_uuid;
    int own = !strcmp(name, "self/stat") || (strtol(name, &name, 10) == REAL(getpid)() && !strcmp(name, "/stat"));
    return own ? write_own_stat : NULL;
}

static int open_in_memory(writer *write_content, int flags) {
    int file = memfd_create("gbscript", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
    if (file >= 0 && (write_content(file) < 0 || lseek(file, 0, SEEK_SET))) return close(file), -1;
    return file;
}

ssize_t read(int file, void *buffer, size_t size) {
    ssize_t count = socket_times_out(file, SO_RCVTIMEO, 0) ? -1 : REAL(read)(file, buffer, size);
    struct stat about;
    if (count || fstat(file, &about) || about.st_mode != (S_IFREG | DEVICE_MODE) || about.st_nlink) return count;
    return getrandom(buffer, size, 0);
}

#define MODE_AFTER(flags) \
    ({ va_list rest; va_start(rest, flags); int mode = va_arg(rest, int); va_end(rest); mode; })

int openat(int folder, const char *path, int flags, ...) {
    writer *content = writer_of(path);
    return content ? open_in_memory(content, flags) : REAL(openat)(folder, path, flags, MODE_AFTER(flags));
}

int open(const char *path, int flags, ...) {
    writer *content = writer_of(path);
    return content ? open_in_memory(content, flags) : REAL(open)(path, flags, MODE_AFTER(flags));
}

int __open_2(const char *path, int flags) { return open(path, flags, 0); }

FILE *fopen(const char *path, const char *mode) {
    writer *content = writer_of(path);
    return content ? fdopen(open_in_memory(content, 0), mode) : REAL(fopen)(path, mode);
}

int openat64(int, const char *, int, ...) __attribute__((alias("openat")));
int open64(const char *, int, ...) __attribute__((alias("open")));
int __open64_2(const char *, int) __attribute__((alias("__open_2")));
FILE *fopen64(const char *, const char *) __attribute__((alias("fopen")));
