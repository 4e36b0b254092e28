/* Waits for other threads, for messages and for signals, which end at an instant of game time. */
#include "preload.h"
#include <mqueue.h>
#include <sys/sem.h>
#include <threads.h>

/* Defines the two waits for a lock: until a date, and until a time of any clock. */
#define TIMED_LOCK(until_date, until_time, type)                                     \
    int until_time(type *lock, clockid_t clock, const struct timespec *at) {         \
        return UNTIL(deadline_at(clock, at), REAL(until_date)(lock, &real_timeout)); \
    }                                                                                \
    int until_date(type *lock, const struct timespec *at) { return until_time(lock, CLOCK_REALTIME, at); }

TIMED_LOCK(pthread_mutex_timedlock, pthread_mutex_clocklock, pthread_mutex_t)
TIMED_LOCK(pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock, pthread_rwlock_t)
TIMED_LOCK(pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock, pthread_rwlock_t)
TIMED_LOCK(sem_timedwait, sem_clockwait, sem_t)

int mtx_timedlock(mtx_t *lock, const struct timespec *at) {
    return UNTIL(deadline_at(CLOCK_REALTIME, at), REAL(mtx_timedlock)(lock, &real_timeout));
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock, const struct timespec *at) {
    return UNTIL(deadline_at(clock, at), REAL(pthread_cond_clockwait)(condition, lock, CLOCK_REALTIME, &real_timeout));
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *lock, const struct timespec *at) {
    return pthread_cond_clockwait(condition, lock, UNKNOWN_CLOCK, at);
}

int cnd_timedwait(cnd_t *condition, mtx_t *lock, const struct timespec *at) {
    return UNTIL(deadline_at(CLOCK_REALTIME, at), REAL(cnd_timedwait)(condition, lock, &real_timeout));
}

int pthread_clockjoin_np(pthread_t thread, void **value, clockid_t clock, const struct timespec *at) {
    return UNTIL(at ? deadline_at(clock, at) : NEVER, REAL(pthread_timedjoin_np)(thread, value, &real_timeout));
}

int pthread_timedjoin_np(pthread_t thread, void **value, const struct timespec *at) {
    return pthread_clockjoin_np(thread, value, CLOCK_REALTIME, at);
}

int semtimedop(int set, struct sembuf *operations, size_t count, const struct timespec *timeout) {
    if (!timeout) return REAL(semtimedop)(set, operations, count, NULL);
    return WITHIN(timeout, REAL(semtimedop)(set, operations, count, &real_timeout));
}

ssize_t mq_timedreceive(mqd_t queue, char *message, size_t size, unsigned *priority, const struct timespec *at) {
    return UNTIL(deadline_at(CLOCK_REALTIME, at), REAL(mq_timedreceive)(queue, message, size, priority, &real_timeout));
}

int mq_timedsend(mqd_t queue, const char *message, size_t size, unsigned priority, const struct timespec *at) {
    return UNTIL(deadline_at(CLOCK_REALTIME, at), REAL(mq_timedsend)(queue, message, size, priority, &real_timeout));
}

int sigtimedwait(const sigset_t *wanted, siginfo_t *details, const struct timespec *timeout) {
    sigset_t copy;
    if (!timeout) return REAL(sigtimedwait)(wanted, details, NULL);
    return WITHIN(timeout, REAL(sigtimedwait)(allowing_wake(wanted, &copy), details, &real_timeout));
}
