/* Leaves out OpenGL's draws in the frames before `draws_from`, which nobody is going to look at.
 *
 * Draws are left out of the window, and of textures that are cleared and drawn anew in every frame. `undrawn` counts
 * those that have not been drawn properly since, so gbscript can tell whether anything is amiss.
 */
#include "preload.h"

#define GL_DRAW_FRAMEBUFFER_BINDING 0x8CA6
#define GL_COLOR_BUFFER_BIT 0x4000
#define GL_COLOR 0x1800
#define TARGETS 256    /* framebuffers with a higher number are always drawn */
#define STEADY_FRAMES 3 /* a texture that was cleared in so many frames running is taken to be cleared in the next */

static struct target { int64_t cleared, streak; int undrawn; } targets[TARGETS], *const window = targets;
static int64_t frame = 1;
static int dropping, undrawn_targets;
static PER_THREAD int recording; /* draws go into a list, a buffer or a query, which the program uses later */

static void mark(struct target *target, int undrawn) {
    undrawn_targets += undrawn - target->undrawn;
    __sync_fetch_and_add(&shared()->undrawn, undrawn - target->undrawn);
    target->undrawn = undrawn;
}

/* Returns whether the frame that ends was left out. */
int end_frame(void) {
    int dropped = dropping;
    mark(window, dropped);
    frame++;
    dropping = shared()->now < shared()->draws_from;
    return dropped;
}

LINKED_STAND_IN(void, glGetIntegerv, (unsigned name, int *value)) { DRIVER(glGetIntegerv)(name, value); }

static int leaves_out(int clears) {
    if ((!dropping && !undrawn_targets) || recording || swapping) return 0;
    int number = TARGETS;
    own_glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &number);
    if ((unsigned)number >= TARGETS) return 0;
    struct target *target = &targets[number];
    if (target == window) return dropping;
    if (clears && target->cleared != frame) {
        target->streak = target->cleared == frame - 1 ? target->streak + 1 : 1;
        target->cleared = frame;
        mark(target, dropping && target->streak > STEADY_FRAMES);
    }
    return target->undrawn && target->cleared == frame;
}

/* Pixels that were not drawn cannot be taken back from a program that has read them. */
static void note_reading(void) {
    if (dropping || undrawn_targets) __sync_fetch_and_add(&shared()->undrawn, 1);
}

#define DRAW(kind, name, parameters, arguments, clears) \
    kind(void, name, parameters) { if (!leaves_out(clears)) DRIVER(name) arguments; }
#define BEFORE(kind, name, parameters, arguments, action) kind(void, name, parameters) { action; DRIVER(name) arguments; }

/* Every argument here is an integer or a pointer. These are passed alike, and a spare one does no harm. */
#define TAKES_1 (long a), (a)
#define TAKES_2 (long a, long b), (a, b)
#define TAKES_3 (long a, long b, long c), (a, b, c)
#define TAKES_6 (long a, long b, long c, long d, long e, long f), (a, b, c, d, e, f)
#define TAKES_8 (long a, long b, long c, long d, long e, long f, long g, long h), (a, b, c, d, e, f, g, h)
#define DEFINE(how, ...) how(__VA_ARGS__)

DEFINE(DRAW, LINKED_STAND_IN, glClear, TAKES_1, a & GL_COLOR_BUFFER_BIT)
DEFINE(DRAW, STAND_IN, glClearBufferfv, TAKES_3, (int)a == GL_COLOR)
DEFINE(DRAW, LINKED_STAND_IN, glDrawArrays, TAKES_3, 0)
DEFINE(DRAW, LINKED_STAND_IN, glDrawElements, TAKES_6, 0)
DEFINE(DRAW, STAND_IN, glDrawRangeElements, TAKES_6, 0)
DEFINE(DRAW, STAND_IN, glDrawElementsBaseVertex, TAKES_6, 0)
DEFINE(DRAW, STAND_IN, glDrawArraysInstanced, TAKES_6, 0)
DEFINE(DRAW, STAND_IN, glDrawElementsInstanced, TAKES_6, 0)
DEFINE(DRAW, STAND_IN, glMultiDrawArrays, TAKES_6, 0)
DEFINE(DRAW, STAND_IN, glMultiDrawElements, TAKES_6, 0)

DEFINE(BEFORE, LINKED_STAND_IN, glNewList, TAKES_2, recording++)
DEFINE(BEFORE, LINKED_STAND_IN, glEndList, (void), (), recording--)
DEFINE(BEFORE, STAND_IN, glBeginTransformFeedback, TAKES_1, recording++)
DEFINE(BEFORE, STAND_IN, glEndTransformFeedback, (void), (), recording--)
DEFINE(BEFORE, STAND_IN, glBeginQuery, TAKES_2, recording++)
DEFINE(BEFORE, STAND_IN, glEndQuery, TAKES_1, recording--)

DEFINE(BEFORE, LINKED_STAND_IN, glReadPixels, TAKES_8, note_reading())
DEFINE(BEFORE, LINKED_STAND_IN, glGetTexImage, TAKES_6, note_reading())
DEFINE(BEFORE, LINKED_STAND_IN, glCopyTexImage2D, TAKES_8, note_reading())
DEFINE(BEFORE, LINKED_STAND_IN, glCopyTexSubImage2D, TAKES_8, note_reading())
