/* Preloaded into every launched program, on either clock. It makes output come line by line, reports children that
 * die of a fault even if their parent says nothing, and gives the private home to programs that ask the user database.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The next version of a function that is replaced here. */
#define NEXT(name) ({ static void *found; (__typeof__(&name))(found ? found : (found = dlsym(RTLD_NEXT, #name))); })

static char *ends, *home;

__attribute__((constructor)) static void start(void) {
    ends = getenv("GBSCRIPT_ENDS");
    home = getenv("GBSCRIPT_HOME");
    setvbuf(stdout, NULL, _IOLBF, 0);
}

/* Writes a line as keeper.py does. A signal handler may be the caller, so this leaves stdio alone. */
static void report(int number) {
    if (!ends || !(number == SIGSEGV || number == SIGABRT || number == SIGBUS || number == SIGFPE || number == SIGILL))
        return;
    char line[] = "other -00\n";
    line[7] += number / 10;
    line[8] += number % 10;
    int before = errno, file = open(ends, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file >= 0) {
        (void)!write(file, line, sizeof line - 1);
        close(file);
    }
    errno = before;
}

pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage) {
    int own, *into = status ? status : &own;
    pid_t child = NEXT(wait4)(pid, into, options, usage);
    if (child > 0 && WIFSIGNALED(*into)) report(WTERMSIG(*into));
    return child;
}

pid_t wait3(int *status, int options, struct rusage *usage) { return wait4(-1, status, options, usage); }
pid_t waitpid(pid_t pid, int *status, int options) { return wait4(pid, status, options, NULL); }
pid_t wait(int *status) { return wait4(-1, status, 0, NULL); }

int waitid(idtype_t type, id_t id, siginfo_t *info, int options) {
    int result = NEXT(waitid)(type, id, info, options);
    if (!result && info && info->si_pid && (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED))
        report(info->si_status);
    return result;
}

/* These two wait inside the C library, where the functions above are not used. */
int system(const char *command) {
    int status = NEXT(system)(command);
    if (command && status != -1 && WIFSIGNALED(status)) report(WTERMSIG(status));
    return status;
}

int pclose(FILE *stream) {
    int status = NEXT(pclose)(stream);
    if (status != -1 && WIFSIGNALED(status)) report(WTERMSIG(status));
    return status;
}

static struct passwd *at_home(struct passwd *user) {
    if (home && user && user->pw_uid == getuid()) user->pw_dir = home;
    return user;
}

struct passwd *getpwuid(uid_t uid) { return at_home(NEXT(getpwuid)(uid)); }
struct passwd *getpwnam(const char *name) { return at_home(NEXT(getpwnam)(name)); }

int getpwuid_r(uid_t uid, struct passwd *user, char *buffer, size_t size, struct passwd **result) {
    int error = NEXT(getpwuid_r)(uid, user, buffer, size, result);
    at_home(*result);
    return error;
}

int getpwnam_r(const char *name, struct passwd *user, char *buffer, size_t size, struct passwd **result) {
    int error = NEXT(getpwnam_r)(name, user, buffer, size, result);
    at_home(*result);
    return error;
}
