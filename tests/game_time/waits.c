/* Waits three seconds in every way that it knows, printing the milliseconds that each took. Then prints random numbers. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define SECONDS 3
#define TIMED(name, ...) { double began = ms(); __VA_ARGS__; printf("wait %s %.0f\n", name, ms() - began); }

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, taken = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER, signalled = PTHREAD_COND_INITIALIZER, steady;
static struct timespec span = {SECONDS, 0};

static double ms(void) {
    struct timeval now;
    gettimeofday(&now, NULL);
    return now.tv_sec * 1e3 + now.tv_usec / 1e3;
}

static struct timespec *after(clockid_t clock, int seconds) {
    static __thread struct timespec at;
    clock_gettime(clock, &at);
    at.tv_sec += seconds;
    return &at;
}

static void ignore(int number) { (void)number; }

static sigjmp_buf escape;
static void jump_out(int number) { siglongjmp(escape, number); }
static void wait_too(int number) { (void)number, poll(NULL, 0, 0), poll(NULL, 0, 500); }

/* Makes a system call as Rust's rustix does, with no help from the C library. */
static long direct(long number, long a, long b, long c, long d) {
#ifdef __x86_64__
    register long fourth __asm__("r10") = d, fifth __asm__("r8") = 0;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth) : "rcx", "r11", "memory");
    return number;
#else
    return syscall(number, a, b, c, d);
#endif
}

static pthread_rwlock_t written = PTHREAD_RWLOCK_INITIALIZER;
static mtx_t c11_lock;
static void *try_reading(void *unused) { return pthread_rwlock_clockrdlock(&written, CLOCK_MONOTONIC, after(CLOCK_MONOTONIC, SECONDS)), unused; }
static void *try_c11_lock(void *unused) { return mtx_timedlock(&c11_lock, after(CLOCK_REALTIME, SECONDS)), unused; }

static void *sleep_then_signal(void *unused) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    sleep(SECONDS);
    pthread_cond_signal(&signalled);
    return unused;
}

static void *try_lock(void *unused) { return pthread_mutex_timedlock(&taken, after(CLOCK_REALTIME, SECONDS)), unused; }

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int number = 1; number <= SIGRTMAX; number++) signal(number, SIG_DFL);
    signal(SIGALRM, ignore);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&steady, &monotonic);
    pthread_mutex_lock(&lock);
    pthread_mutex_lock(&taken);
    pthread_t thread;
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, NULL, &timer);
    int word = 0, file = timerfd_create(CLOCK_MONOTONIC, 0);
    unsigned long value = 0;
    sigset_t user;
    sigemptyset(&user);
    sigaddset(&user, SIGUSR1);

    TIMED("sleep", sleep(SECONDS));
    TIMED("usleep", usleep(SECONDS * 1000000));
    TIMED("nanosleep", nanosleep(&span, NULL));
    TIMED("clock_nanosleep", clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, after(CLOCK_MONOTONIC, SECONDS), NULL));
    TIMED("poll", if (poll(NULL, 0, SECONDS * 1000)) abort());
    TIMED("select", if (select(0, NULL, NULL, NULL, &(struct timeval){SECONDS, 0})) abort());
    TIMED("epoll", if (epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, SECONDS * 1000)) abort());
    TIMED("condition", if (!pthread_cond_timedwait(&never, &lock, after(CLOCK_REALTIME, SECONDS))) abort());
    TIMED("steady_condition", if (!pthread_cond_timedwait(&steady, &lock, after(CLOCK_MONOTONIC, SECONDS))) abort());
    TIMED("signalled_condition", pthread_create(&thread, NULL, sleep_then_signal, NULL);
          if (pthread_cond_timedwait(&signalled, &lock, after(CLOCK_REALTIME, 100))) abort());
    TIMED("mutex", pthread_create(&thread, NULL, try_lock, NULL); pthread_join(thread, NULL));
    TIMED("semaphore", sem_timedwait(&semaphore, after(CLOCK_REALTIME, SECONDS)));
    TIMED("futex", syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &span));
    TIMED("sigtimedwait", sigtimedwait(&user, NULL, &span));
    TIMED("alarm", alarm(SECONDS); pause());
    TIMED("interrupted_sleep", alarm(SECONDS); if (sleep(10) != 10 - SECONDS) abort());
    TIMED("timer", timer_settime(timer, 0, &(struct itimerspec){.it_value = span}, NULL); pause());
    TIMED("timerfd", timerfd_settime(file, 0, &(struct itimerspec){{1, 0}, {1, 0}}, NULL);
          for (int tick = 0; tick < SECONDS; tick++) if (read(file, &value, 8) != 8 || value != 1) abort());
    TIMED("forked", if (!fork()) _exit(sleep(SECONDS)); wait(NULL));
    TIMED("shell", if (system("sleep 3")) abort());
    TIMED("far_deadline", pthread_create(&thread, NULL, sleep_then_signal, NULL);
          if (pthread_cond_clockwait(&signalled, &lock, CLOCK_MONOTONIC, after(CLOCK_MONOTONIC, 1e9))) abort());
    TIMED("waiting_handler", signal(SIGALRM, wait_too); alarm(1);
          pthread_cond_timedwait(&never, &lock, after(CLOCK_REALTIME, SECONDS)));
    TIMED("longjmp", signal(SIGALRM, jump_out); alarm(1); if (!sigsetjmp(escape, 1)) sleep(2); sleep(SECONDS - 1));
    TIMED("rwlock", pthread_rwlock_wrlock(&written); pthread_create(&thread, NULL, try_reading, NULL);
          pthread_join(thread, NULL));
    TIMED("mtx", mtx_init(&c11_lock, mtx_timed); mtx_lock(&c11_lock); pthread_create(&thread, NULL, try_c11_lock, NULL);
          pthread_join(thread, NULL));
    int pair[2], set = semget(IPC_PRIVATE, 1, 0600);
    socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){SECONDS, 0}, sizeof(struct timeval));
    TIMED("recv", if (recv(pair[0], &value, 1, 0) != -1) abort());
    TIMED("socket_read", if (read(pair[0], &value, 1) != -1) abort());
    TIMED("semtimedop", semtimedop(set, &(struct sembuf){0, -1, 0}, 1, &span); semctl(set, 0, IPC_RMID));
    TIMED("numbered_ppoll", syscall(SYS_ppoll, 0, 0, &span, 0, 8));
    TIMED("dlsym", ((unsigned (*)(unsigned))dlsym(dlopen("libc.so.6", RTLD_LAZY), "sleep"))(SECONDS));
    TIMED("direct_timerfd", direct(SYS_timerfd_settime, file, 0, (long)&(struct itimerspec){.it_value = span}, 0);
          if (read(file, &value, 8) != 8) abort());
    TIMED("many_timers", for (int count = 0; count < 200; count++)
              timerfd_settime(file = timerfd_create(CLOCK_MONOTONIC, 0), 0, &(struct itimerspec){.it_value = span}, NULL);
          if (read(file, &value, 8) != 8) abort());

    struct itimerspec often = {{0, 10000000}, {0, 10000000}};
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarms, NULL);
    timerfd_settime(file, 0, &often, NULL);
    timer_settime(timer, 0, &often, NULL);
    usleep(105000);
    sigwaitinfo(&alarms, NULL);
    if (read(file, &value, 8) == 8) printf("expirations %lu overruns %d\n", value, timer_getoverrun(timer));
    close(file);
    timer_delete(timer);

    double began = ms();
    while (ms() < began + 50) {}
    printf("spun %.0f\n", ms() - began);

    if (getrandom(&value, 8, 0) == 8) printf("random getrandom %lx\n", value);
    if (read(open("/dev/urandom", O_RDONLY), &value, 8) == 8) printf("random open %lx\n", value);
    if (fread(&value, 8, 1, fopen("/dev/random", "r"))) printf("random fopen %lx\n", value);
    srand(time(NULL));
    printf("random time %d\n", rand());
    srand(time(NULL) ^ getpid());
    printf("random pid %d\n", rand());
    if (system("echo random proc $(cat /proc/uptime /proc/sys/kernel/random/uuid; cut -d' ' -f14,15,22 /proc/self/stat)")) abort();
    return system("echo random shell $(od -An -N8 -tx8 < /dev/urandom); echo bytes $(head -c 3000000 /dev/urandom | wc -c)");
}
