/* The floor: floor KEYS GAP HOLD sleeps to each absolute deadline and sends a key with libXtst. It prints its zero. */
#include <X11/extensions/XTest.h>
#include <X11/keysym.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

static void send_at(Display *display, KeyCode key, Bool down, double moment) {
    struct timespec deadline = {(time_t)moment, (long)((moment - (time_t)moment) * 1e9)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
    XTestFakeKeyEvent(display, key, down, CurrentTime);
    XFlush(display);
}

int main(int count, char **arguments) {
    Display *display = XOpenDisplay(NULL);
    if (!display || count != 4) return 1;
    double gap = atof(arguments[2]), hold = atof(arguments[3]);
    KeyCode key = XKeysymToKeycode(display, XK_a);
    struct timespec now;
    prctl(PR_SET_TIMERSLACK, 1);
    clock_gettime(CLOCK_MONOTONIC, &now);
    double zero = now.tv_sec + now.tv_nsec / 1e9 + 0.1;
    for (int index = 0; index < atoi(arguments[1]); index++) {
        send_at(display, key, True, zero + index * gap);
        send_at(display, key, False, zero + index * gap + hold);
    }
    XSync(display, False);
    printf("%.9f\n", zero);
    return 0;
}
