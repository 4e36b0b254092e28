/* An open pad: a named pipe that gbscript writes events into, and that answers the ioctls of evdev and of the joystick
 * interface. Since the pipe is real, `read`, `poll` and the like need no help. */
#include "pads.h"
#include <linux/joystick.h>
#include <sys/ioctl.h>

#define PIPE_MODE (S_IFIFO | 0610) /* marks a pad's pipe, whose last three bits are its node */
#define FULL 32767
#define FULL_TRIGGER 255

static const unsigned short button_codes[BUTTONS] = {BTN_A,      BTN_B,     BTN_X,    BTN_Y,      BTN_TL,    BTN_TR,
                                                     BTN_SELECT, BTN_START, BTN_MODE, BTN_THUMBL, BTN_THUMBR};
static const unsigned char axis_codes[AXES] = {ABS_X, ABS_Y, ABS_Z, ABS_RX, ABS_RY, ABS_RZ, ABS_HAT0X, ABS_HAT0Y};

struct state { int buttons[BUTTONS], axes[AXES]; };

static struct state state_of(int node) {
    struct state state = {0};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/state", pads_folder());
    int file = NEXT(open)(path, O_RDONLY | O_CLOEXEC);
    (void)!pread(file, &state, sizeof state, PAD_OF(node) * ROW * sizeof(int));
    close(file);
    return state;
}

static struct input_absinfo axis_of(const struct state *state, int axis) {
    int code = axis_codes[axis], value = state->axes[axis];
    if (code == ABS_Z || code == ABS_RZ) return (struct input_absinfo){value, 0, FULL_TRIGGER};
    return code >= ABS_HAT0X ? (struct input_absinfo){value, -1, 1} : (struct input_absinfo){value, -FULL, FULL};
}

/* The joystick interface begins by telling where every control is. */
static void write_first_events(int file, int node) {
    struct state state = state_of(node);
    struct js_event events[BUTTONS + AXES];
    for (int button = 0; button < BUTTONS; button++)
        events[button] = (struct js_event){0, state.buttons[button], JS_EVENT_BUTTON | JS_EVENT_INIT, button};
    for (int axis = 0; axis < AXES; axis++) {
        struct input_absinfo is = axis_of(&state, axis);
        int value = 2L * FULL * (is.value - is.minimum) / (is.maximum - is.minimum) - FULL;
        events[BUTTONS + axis] = (struct js_event){0, value, JS_EVENT_AXIS | JS_EVENT_INIT, axis};
    }
    (void)!write(file, events, sizeof events);
}

/* The pipe joins the readers only once it is open, as gbscript removes those that nobody reads. */
int open_node(int node, int flags) {
    char draft[PATH_MAX], path[PATH_MAX];
    struct stat about;
    for (int number = 0;; number++) {
        snprintf(draft, sizeof draft, "%s/opening-%d", pads_folder(), number);
        if (!mkfifo(draft, 0600)) break;
        if (errno != EEXIST) return -1;
    }
    int file = NEXT(open)(draft, O_RDWR | (flags & (O_NONBLOCK | O_CLOEXEC)));
    if (file < 0 || fchmod(file, PIPE_MODE | node) || fstat(file, &about)) return unlink(draft), -1;
    snprintf(path, sizeof path, "%s/readers/%s%d.%lu", pads_folder(), INTERFACE_OF(node), PAD_OF(node), about.st_ino);
    rename(draft, path);
    if (IS_JOYSTICK(node)) write_first_events(file, node);
    return file;
}

static int refuse(int error) { return errno = error, -1; }

/* Copies as much of an answer as the request has room for, and returns how much that is. */
static int answer(unsigned request, void *into, const void *value, size_t size) {
    size = size < _IOC_SIZE(request) ? size : _IOC_SIZE(request);
    memcpy(into, value, size);
    return size;
}

#define ANSWER(type, ...) answer(request, into, &(type){__VA_ARGS__}, sizeof(type))
#define ANY_SIZE(request) ((request) & ~IOCSIZE_MASK)
#define SET_BIT(bits, number) ((bits)[(number) / 8] |= 1 << (number) % 8)

static int joystick_ioctl(unsigned request, void *into) {
    switch (ANY_SIZE(request)) {
    case ANY_SIZE(JSIOCGVERSION): return ANSWER(int, JS_VERSION), 0;
    case ANY_SIZE(JSIOCGAXES): return ANSWER(char, AXES), 0;
    case ANY_SIZE(JSIOCGBUTTONS): return ANSWER(char, BUTTONS), 0;
    case JSIOCGNAME(0): return answer(request, into, PAD_NAME, sizeof PAD_NAME);
    case ANY_SIZE(JSIOCGAXMAP): return answer(request, into, axis_codes, sizeof axis_codes);
    case ANY_SIZE(JSIOCGBTNMAP): return answer(request, into, button_codes, sizeof button_codes);
    default: return refuse(EINVAL);
    }
}

static int event_ioctl(int node, unsigned request, void *into) {
    struct state state = state_of(node);
    unsigned char bits[KEY_CNT / 8] = {0};
    for (int axis = 0; axis < AXES; axis++)
        if (request == EVIOCGABS(axis_codes[axis])) return *(struct input_absinfo *)into = axis_of(&state, axis), 0;
    switch (ANY_SIZE(request)) {
    case ANY_SIZE(EVIOCGVERSION): return ANSWER(int, EV_VERSION), 0;
    case ANY_SIZE(EVIOCGID): return ANSWER(struct input_id, BUS_USB, VENDOR, PRODUCT, VERSION), 0;
    case EVIOCGNAME(0): return answer(request, into, PAD_NAME, sizeof PAD_NAME);
    case EVIOCGPHYS(0): case EVIOCGUNIQ(0): return refuse(ENOENT);
    case ANY_SIZE(EVIOCGRAB): case ANY_SIZE(EVIOCSCLOCKID): return 0;
    case EVIOCGBIT(0, 0): bits[0] = 1 << EV_SYN | 1 << EV_KEY | 1 << EV_ABS; break;
    case EVIOCGBIT(EV_ABS, 0):
        for (int axis = 0; axis < AXES; axis++) SET_BIT(bits, axis_codes[axis]);
        break;
    case EVIOCGBIT(EV_KEY, 0): case EVIOCGKEY(0):
        for (int button = 0; button < BUTTONS; button++)
            if (ANY_SIZE(request) != EVIOCGKEY(0) || state.buttons[button]) SET_BIT(bits, button_codes[button]);
        break;
    case EVIOCGPROP(0): case EVIOCGLED(0): case EVIOCGSND(0): case EVIOCGSW(0):
    case EVIOCGBIT(EV_REL, 0): case EVIOCGBIT(EV_MSC, 0) ... EVIOCGBIT(EV_MAX, 0): break;
    default: return refuse(EINVAL);
    }
    return answer(request, into, bits, sizeof bits);
}

int ioctl(int file, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *into = va_arg(rest, void *);
    va_end(rest);
    struct stat about;
    int kind = _IOC_TYPE(request);
    if ((kind != 'E' && kind != 'j') || fstat(file, &about) || (about.st_mode & ~7) != PIPE_MODE)
        return NEXT(ioctl)(file, request, into);
    int node = about.st_mode & 7;
    return IS_JOYSTICK(node) ? joystick_ioctl(request, into) : event_ioctl(node, request, into);
}
