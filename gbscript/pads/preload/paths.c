/* Puts the run's folder in the place of /dev/input, in the calls by which programs look for pads. */
#include "pads.h"
#include <dirent.h>
#include <sys/inotify.h>
#include <sys/syscall.h>

#define STARTS(text, start) (!strncmp(text, start, sizeof start - 1))

const char *pads_folder(void) {
    static const char *folder;
    return folder ? folder : (folder = getenv("GBSCRIPT_PADS"));
}

__attribute__((constructor)) static void note_folder(void) { pads_folder(); }

/* `path` may be NULL, though the headers say otherwise. The folder has nothing for /dev/hidraw0 or /dev/js0. */
static int is_moved(const char *volatile path) {
    if (!path || !pads_folder() || !STARTS(path, "/dev/")) return 0;
    return !strcmp(path, "/dev/input") || STARTS(path, "/dev/input/") || STARTS(path, "/dev/hidraw") || STARTS(path, "/dev/js");
}

static const char *move(const char *path, char *moved) {
    snprintf(moved, PATH_MAX, "%s%s", pads_folder(), path + strlen("/dev"));
    return moved;
}

#define MOVED(path) (is_moved(path) ? move(path, alloca(PATH_MAX)) : (path))

int access(const char *path, int mode) { return NEXT(access)(MOVED(path), mode); }

int node_at(const char *path) {
    if (!is_moved(path)) return NO_NODE;
    const char *name = strrchr(path, '/') + 1;
    int node = STARTS(name, "event") ? 2 * atoi(name + 5) : STARTS(name, "js") ? 2 * atoi(name + 2) + 1 : NO_NODE;
    return node == NO_NODE || access(path, F_OK) ? NO_NODE : node;
}

#define MODE_AFTER(flags) \
    ({ va_list rest; va_start(rest, flags); int mode = va_arg(rest, int); va_end(rest); mode; })

int openat(int folder, const char *path, int flags, ...) {
    int node = node_at(path);
    return node == NO_NODE ? NEXT(openat)(folder, MOVED(path), flags, MODE_AFTER(flags)) : open_node(node, flags);
}

int open(const char *path, int flags, ...) {
    int node = node_at(path);
    return node == NO_NODE ? NEXT(open)(MOVED(path), flags, MODE_AFTER(flags)) : open_node(node, flags);
}

int __open_2(const char *path, int flags) { return open(path, flags, 0); }

FILE *fopen(const char *path, const char *mode) {
    int node = node_at(path);
    return node == NO_NODE ? NEXT(fopen)(MOVED(path), mode) : fdopen(open_node(node, 0), mode);
}

DIR *opendir(const char *path) { return NEXT(opendir)(MOVED(path)); }

int scandir(const char *path, struct dirent ***list, int (*keep)(const struct dirent *),
            int (*order)(const struct dirent **, const struct dirent **)) {
    return NEXT(scandir)(MOVED(path), list, keep, order);
}

int inotify_add_watch(int watcher, const char *path, uint32_t mask) {
    return NEXT(inotify_add_watch)(watcher, MOVED(path), mask);
}

/* SDL tells pads apart by their device numbers. Old and new C libraries share no function that could be called here. */
static int describe(const char *path, struct stat *about, int flags) {
    int result = syscall(SYS_newfstatat, AT_FDCWD, MOVED(path), about, flags), node = result ? NO_NODE : node_at(path);
    if (node != NO_NODE) about->st_mode = S_IFCHR | 0660, about->st_rdev = DEVICE_NUMBER(node);
    return result;
}

int stat(const char *path, struct stat *about) { return describe(path, about, 0); }
int lstat(const char *path, struct stat *about) { return describe(path, about, AT_SYMLINK_NOFOLLOW); }
int __xstat(int version, const char *path, struct stat *about) { return describe(path, about, 0); }

/* On a 64-bit machine these are the same functions under other names. */
#define ALSO(name, other) __typeof__(name) also_##other __asm__(#other) __attribute__((alias(#name), copy(name)))
ALSO(openat, openat64);
ALSO(open, open64);
ALSO(__open_2, __open64_2);
ALSO(fopen, fopen64);
ALSO(scandir, scandir64);
ALSO(stat, stat64);
ALSO(lstat, lstat64);
ALSO(__xstat, __xstat64);
