/* The timeouts of sockets, SO_RCVTIMEO and SO_SNDTIMEO, on game time. */
#include "preload.h"
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

static int timeouts_set; /* spares the other programs two system calls at each read */

int setsockopt(int file, int level, int option, const void *value, socklen_t size) {
    if (level == SOL_SOCKET && (option == SO_RCVTIMEO || option == SO_SNDTIMEO)) timeouts_set = 1;
    return REAL(setsockopt)(file, level, option, value, size);
}

/* Waits until a socket that has a timeout is ready. If it never is, sets errno as the call would, and returns 1. */
int socket_times_out(int file, int option, int flags) {
    if (!timeouts_set || flags & MSG_DONTWAIT) return 0;
    struct timeval limit;
    int error = errno, is_socket = !getsockopt(file, SOL_SOCKET, option, &limit, &(socklen_t){sizeof limit});
    errno = error;
    if (!is_socket || !(limit.tv_sec || limit.tv_usec) || fcntl(file, F_GETFL) & O_NONBLOCK) return 0;
    struct pollfd wanted = {file, option == SO_RCVTIMEO ? POLLIN : POLLOUT, 0};
    int ready = ppoll(&wanted, 1, &(struct timespec){limit.tv_sec, limit.tv_usec * MICROSECOND}, NULL);
    if (!ready) errno = EAGAIN;
    return ready <= 0;
}

ssize_t recvfrom(int file, void *buffer, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *length) {
    return socket_times_out(file, SO_RCVTIMEO, flags) ? -1 : REAL(recvfrom)(file, buffer, size, flags, from, length);
}

ssize_t recv(int file, void *buffer, size_t size, int flags) {
    return socket_times_out(file, SO_RCVTIMEO, flags) ? -1 : REAL(recv)(file, buffer, size, flags);
}

ssize_t recvmsg(int file, struct msghdr *message, int flags) {
    return socket_times_out(file, SO_RCVTIMEO, flags) ? -1 : REAL(recvmsg)(file, message, flags);
}

int accept4(int file, __SOCKADDR_ARG from, socklen_t *length, int flags) {
    return socket_times_out(file, SO_RCVTIMEO, 0) ? -1 : REAL(accept4)(file, from, length, flags);
}

int accept(int file, __SOCKADDR_ARG from, socklen_t *length) { return accept4(file, from, length, 0); }

ssize_t sendto(int file, const void *buffer, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t length) {
    return socket_times_out(file, SO_SNDTIMEO, flags) ? -1 : REAL(sendto)(file, buffer, size, flags, to, length);
}

ssize_t send(int file, const void *buffer, size_t size, int flags) {
    ssize_t sent = socket_times_out(file, SO_SNDTIMEO, flags) ? -1 : REAL(send)(file, buffer, size, flags);
    if (sent > 0) note_sent(file);
    return sent;
}

ssize_t sendmsg(int file, const struct msghdr *message, int flags) {
    return socket_times_out(file, SO_SNDTIMEO, flags) ? -1 : REAL(sendmsg)(file, message, flags);
}
