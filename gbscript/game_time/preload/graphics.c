/* Gives OpenGL a display that refreshes: a buffer swap waits for the next refresh, if the program wants vsync. */
#include "preload.h"
#include <stdio.h>

#define SURFACES 16 /* windows whose swap interval is remembered; the oldest gives way */
#define GLX_SWAP_INTERVAL_EXT 0x20F1
#define GLX_MAX_SWAP_INTERVAL_EXT 0x20F2
#define EGL_DRAW 0x3059
#define LONGEST_INTERVAL 1000
#define SWAP_EXTENSIONS "GLX_EXT_swap_control GLX_MESA_swap_control GLX_SGI_swap_control "

static struct surface { uintptr_t id; int64_t interval, shown; } surfaces[SURFACES], *pacing;
static unsigned surfaces_seen;
static PER_THREAD int swapping; /* one library's swap may be built on another's */

static struct surface *surface_of(uintptr_t id) {
    for (struct surface *surface = surfaces; surface < surfaces + SURFACES; surface++)
        if (surface->id == id && id) return surface;
    struct surface *surface = &surfaces[__sync_fetch_and_add(&surfaces_seen, 1) % SURFACES];
    *surface = (struct surface){id, 1, -1};
    return surface;
}

/* Of several windows that are drawn in turn, one waits for all. */
static void await_refresh(struct surface *surface) {
    int64_t fps = shared()->fps, now = shared()->now, refresh = (__int128)now * fps / SECOND;
    if (!surface->interval || swapping || is_server()) return;
    if (!pacing || pacing == surface || surface->shown == refresh) {
        pacing = surface;
        refresh = refresh + 1 > surface->shown + surface->interval ? refresh + 1 : surface->shown + surface->interval;
        pause_for(((__int128)refresh * SECOND + fps - 1) / fps - now);
    }
    surface->shown = refresh;
}

#define FUNCTIONS(X)                                                                                       \
    X(glXGetProcAddress) X(glXGetProcAddressARB) X(glXSwapBuffers) X(glXQueryExtensionsString)             \
    X(glXQueryDrawable) X(glXSwapIntervalEXT) X(glXSwapIntervalMESA) X(glXSwapIntervalSGI)                 \
    X(glXGetSwapIntervalMESA) X(eglGetProcAddress) X(eglSwapBuffers) X(eglSwapBuffersWithDamageKHR)        \
    X(eglSwapBuffersWithDamageEXT) X(eglSwapInterval)
#define AS_INDEX(name) INDEX_##name,
enum { FUNCTIONS(AS_INDEX) FUNCTION_COUNT };

static void *reals[FUNCTION_COUNT];

/* The driver's function: the one that the program looked up, or else the one that it was linked with. */
static void *driver_function(int index, const char *name) {
    if (!reals[index]) reals[index] = next_symbol(name);
    const char *files[] = {"libGL.so.1", "libGLX.so.0", "libEGL.so.1"}; /* a plug-in keeps its libraries to itself */
    for (size_t file = 0; !reals[index] && file < COUNT(files); file++) {
        void *library = dlopen(files[file], RTLD_LAZY | RTLD_NOLOAD);
        if (library) reals[index] = real_dlsym(library, name);
    }
    return reals[index];
}

#define DRIVER(name) ((__typeof__(&name))driver_function(INDEX_##name, #name))

static void *sibling(void *function, const char *name) {
    Dl_info about;
    return dladdr(function, &about) ? real_dlsym(dlopen(about.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name) : NULL;
}

/* GLX */

void *glXGetProcAddress(const char *name) { return graphics_stand_in(name, DRIVER(glXGetProcAddress)(name)); }
void *glXGetProcAddressARB(const char *name) { return graphics_stand_in(name, DRIVER(glXGetProcAddressARB)(name)); }

void glXSwapBuffers(void *display, unsigned long drawable) {
    swapping++;
    DRIVER(glXSwapBuffers)(display, drawable);
    swapping--;
    await_refresh(surface_of(drawable));
}

/* Mesa's software drivers have no swap control, so a program would not say what it wants. */
const char *glXQueryExtensionsString(void *display, int screen) {
    static char *extended;
    const char *extensions = DRIVER(glXQueryExtensionsString)(display, screen);
    if (!extensions || strstr(extensions, "GLX_EXT_swap_control")) return extensions;
    if (extended && !strcmp(extended + strlen(SWAP_EXTENSIONS), extensions)) return extended;
    return asprintf(&extended, SWAP_EXTENSIONS "%s", extensions) < 0 ? extensions : extended;
}

void glXQueryDrawable(void *display, unsigned long drawable, int attribute, unsigned *value) {
    if (attribute == GLX_SWAP_INTERVAL_EXT) *value = surface_of(drawable)->interval;
    else if (attribute == GLX_MAX_SWAP_INTERVAL_EXT) *value = LONGEST_INTERVAL;
    else DRIVER(glXQueryDrawable)(display, drawable, attribute, value);
}

static struct surface *current_drawable(void) {
    unsigned long (*current)(void) = sibling(DRIVER(glXSwapBuffers), "glXGetCurrentDrawable");
    return surface_of(current ? current() : 0);
}

void glXSwapIntervalEXT(void *display, unsigned long drawable, int interval) {
    (void)display;
    surface_of(drawable)->interval = abs(interval); /* a negative one allows tearing when a frame is late */
}

int glXSwapIntervalMESA(int interval) { return current_drawable()->interval = abs(interval), 0; }
int glXSwapIntervalSGI(int interval) { return glXSwapIntervalMESA(interval); }
int glXGetSwapIntervalMESA(void) { return current_drawable()->interval; }

/* EGL */

void *eglGetProcAddress(const char *name) { return graphics_stand_in(name, DRIVER(eglGetProcAddress)(name)); }

#define EGL_SWAP(call) ({                                  \
    swapping++;                                            \
    unsigned done = (call);                                \
    swapping--;                                            \
    if (done) await_refresh(surface_of((uintptr_t)surface)); \
    done; })

unsigned eglSwapBuffers(void *display, void *surface) { return EGL_SWAP(DRIVER(eglSwapBuffers)(display, surface)); }

unsigned eglSwapBuffersWithDamageKHR(void *display, void *surface, const int *boxes, int count) {
    return EGL_SWAP(DRIVER(eglSwapBuffersWithDamageKHR)(display, surface, boxes, count));
}

unsigned eglSwapBuffersWithDamageEXT(void *display, void *surface, const int *boxes, int count) {
    return EGL_SWAP(DRIVER(eglSwapBuffersWithDamageEXT)(display, surface, boxes, count));
}

unsigned eglSwapInterval(void *display, int interval) {
    void *(*current)(int) = sibling(DRIVER(eglSwapInterval), "eglGetCurrentSurface");
    if (current) surface_of((uintptr_t)current(EGL_DRAW))->interval = interval > 0 ? interval : 0;
    return DRIVER(eglSwapInterval)(display, 0);
}

/* Finding the functions */

#define AS_ENTRY(name) {#name, name},
static const struct { const char *name; void *own; } functions[] = {FUNCTIONS(AS_ENTRY)};

static int index_of(const char *name) {
    for (int index = 0; index < FUNCTION_COUNT; index++)
        if (!strcmp(functions[index].name, name)) return index;
    return -1;
}

int is_graphics_function(const char *name) { return index_of(name) >= 0; }

/* Returns what a program is given that has looked up `real`. Only the first library with such a function is stood in
 * for: a second one lies under the first, as the system's EGL lies under ANGLE. */
void *graphics_stand_in(const char *name, void *real) {
    int index = real ? index_of(name) : -1;
    if (index < 0 || real == functions[index].own) return real;
    Dl_info about;
    if (!reals[index] && dladdr(real, &about)) dlopen(about.dli_fname, RTLD_LAZY | RTLD_NOLOAD); /* keeps it loaded */
    if (!reals[index]) reals[index] = real;
    return reals[index] == real || !strncmp(name, "glX", 3) ? functions[index].own : real;
}
