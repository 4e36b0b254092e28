/* A window that prints when each key event reaches it: "down|up KEYCODE SECONDS". It ends at Escape. */
#include <X11/Xlib.h>
#include <X11/keysym.h>
#include <stdio.h>
#include <time.h>

int main(void) {
    Display *display = XOpenDisplay(NULL);
    if (!display) return 1;
    Window window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 1280, 720, 0, 0, 0x203040);
    KeyCode escape = XKeysymToKeycode(display, XK_Escape);
    static char buffer[1 << 22]; /* so that no write to disk falls between two events */
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    XStoreName(display, window, "Listener");
    XSelectInput(display, window, KeyPressMask | KeyReleaseMask);
    XMapWindow(display, window);
    XSync(display, False);
    puts("ready");
    fflush(stdout);
    for (;;) {
        XEvent event;
        struct timespec now;
        XNextEvent(display, &event);
        clock_gettime(CLOCK_MONOTONIC, &now);
        if (event.type != KeyPress && event.type != KeyRelease) continue;
        if (event.xkey.keycode == escape) return 0;
        printf("%s %u %ld.%09ld\n", event.type == KeyPress ? "down" : "up", event.xkey.keycode, now.tv_sec, now.tv_nsec);
    }
}
