/* Gives OpenGL and Vulkan a display that refreshes: a buffer swap waits for the next refresh, if the program wants vsync. */
#include "preload.h"
#include <stdio.h>

#define SURFACES 16 /* windows whose swap interval is remembered; the oldest gives way */
#define GLX_SWAP_INTERVAL_EXT 0x20F1
#define GLX_MAX_SWAP_INTERVAL_EXT 0x20F2
#define EGL_DRAW 0x3059
#define VK_PRESENT_MODE_FIFO 2
#define VK_PRESENT_MODE_FIFO_RELAXED 3
#define LONGEST_INTERVAL 1000
#define SWAP_EXTENSIONS "GLX_EXT_swap_control GLX_MESA_swap_control GLX_SGI_swap_control "

static struct surface { uintptr_t id; int64_t interval, shown; } surfaces[SURFACES], *pacing;
static unsigned surfaces_seen;
PER_THREAD int swapping; /* one library's swap may be built on another's */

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
    if (surface->interval && (!pacing || pacing == surface || surface->shown == refresh)) {
        pacing = surface;
        refresh = refresh + 1 > surface->shown + surface->interval ? refresh + 1 : surface->shown + surface->interval;
        pause_for(((__int128)refresh * SECOND + fps - 1) / fps - now);
    } else {
        pause_for(0); /* for the X server, which `writev` leaves to the end of a swap */
    }
    surface->shown = refresh;
}

/* Gives the result of a swap, or `dropped` if it is left out. A program that does not wait for the refresh is paced by
 * its writes to the X server, so its swaps are always made. */
#define SWAP(id, call, dropped) ({                                           \
    int outermost = !swapping++ && !is_server();                             \
    struct surface *shown = outermost ? surface_of((uintptr_t)(id)) : NULL;  \
    long result = outermost && end_frame() && shown->interval ? (dropped) : (call); \
    swapping--;                                                              \
    if (outermost) await_refresh(shown);                                     \
    result; })

/* GLX */

LINKED_STAND_IN(void *, glXGetProcAddress, (const char *name)) {
    return stand_in_for(name, DRIVER(glXGetProcAddress)(name));
}

LINKED_STAND_IN(void *, glXGetProcAddressARB, (const char *name)) {
    return stand_in_for(name, DRIVER(glXGetProcAddressARB)(name));
}

LINKED_STAND_IN(void, glXSwapBuffers, (void *display, unsigned long drawable)) {
    SWAP(drawable, (DRIVER(glXSwapBuffers)(display, drawable), 0), 0);
}

/* Mesa's software drivers have no swap control, so a program would not say what it wants. */
LINKED_STAND_IN(const char *, glXQueryExtensionsString, (void *display, int screen)) {
    static char *extended;
    const char *extensions = DRIVER(glXQueryExtensionsString)(display, screen);
    if (!extensions || strstr(extensions, "GLX_EXT_swap_control")) return extensions;
    if (extended && !strcmp(extended + strlen(SWAP_EXTENSIONS), extensions)) return extended;
    return asprintf(&extended, SWAP_EXTENSIONS "%s", extensions) < 0 ? extensions : extended;
}

LINKED_STAND_IN(void, glXQueryDrawable, (void *display, unsigned long drawable, int attribute, unsigned *value)) {
    if (attribute == GLX_SWAP_INTERVAL_EXT) *value = surface_of(drawable)->interval;
    else if (attribute == GLX_MAX_SWAP_INTERVAL_EXT) *value = LONGEST_INTERVAL;
    else DRIVER(glXQueryDrawable)(display, drawable, attribute, value);
}

static struct surface *current_drawable(void) {
    static unsigned long (*current)(void);
    if (!current) current = sibling(DRIVER(glXSwapBuffers), "glXGetCurrentDrawable");
    return surface_of(current ? current() : 0);
}

STAND_IN(void, glXSwapIntervalEXT, (void *display, unsigned long drawable, int interval)) {
    (void)display;
    surface_of(drawable)->interval = abs(interval); /* a negative one allows tearing when a frame is late */
}

STAND_IN(int, glXSwapIntervalMESA, (int interval)) { return current_drawable()->interval = abs(interval), 0; }
STAND_IN(int, glXSwapIntervalSGI, (int interval)) { return own_glXSwapIntervalMESA(interval); }
STAND_IN(int, glXGetSwapIntervalMESA, (void)) { return current_drawable()->interval; }

/* EGL */

LINKED_STAND_IN(void *, eglGetProcAddress, (const char *name)) {
    return stand_in_for(name, DRIVER(eglGetProcAddress)(name));
}

LINKED_STAND_IN(unsigned, eglSwapBuffers, (void *display, void *surface)) {
    return SWAP(surface, DRIVER(eglSwapBuffers)(display, surface), 1);
}

STAND_IN(unsigned, eglSwapBuffersWithDamageKHR, (void *display, void *surface, const int *boxes, int count)) {
    return SWAP(surface, DRIVER(eglSwapBuffersWithDamageKHR)(display, surface, boxes, count), 1);
}

STAND_IN(unsigned, eglSwapBuffersWithDamageEXT, (void *display, void *surface, const int *boxes, int count)) {
    return SWAP(surface, DRIVER(eglSwapBuffersWithDamageEXT)(display, surface, boxes, count), 1);
}

LINKED_STAND_IN(unsigned, eglSwapInterval, (void *display, int interval)) {
    void *(*current)(int) = sibling(DRIVER(eglSwapInterval), "eglGetCurrentSurface");
    if (current) surface_of((uintptr_t)current(EGL_DRAW))->interval = interval > 0 ? interval : 0;
    return DRIVER(eglSwapInterval)(display, 0);
}

/* Vulkan. The structures are the beginnings of VkSwapchainCreateInfoKHR and VkPresentInfoKHR. */

struct swapchain_settings {
    uint32_t type;
    const void *next;
    uint32_t flags;
    uint64_t surface;
    uint32_t images, format, colour_space, width, height, layers, usage, sharing, family_count;
    const uint32_t *families;
    uint32_t transform, alpha, present_mode;
};

struct presentation {
    uint32_t type;
    const void *next;
    uint32_t semaphore_count;
    const void *semaphores;
    uint32_t swapchain_count;
    const uint64_t *swapchains;
};

LINKED_STAND_IN(int, vkCreateSwapchainKHR,
                (void *device, const struct swapchain_settings *settings, const void *allocator, uint64_t *made)) {
    int error = DRIVER(vkCreateSwapchainKHR)(device, settings, allocator, made);
    uint32_t mode = settings->present_mode;
    if (!error) surface_of(*made)->interval = mode == VK_PRESENT_MODE_FIFO || mode == VK_PRESENT_MODE_FIFO_RELAXED;
    return error;
}

/* Presenting gives an image back to its swapchain, so it is never left out. */
LINKED_STAND_IN(int, vkQueuePresentKHR, (void *queue, const struct presentation *presentation)) {
    __typeof__(&own_vkQueuePresentKHR) present = DRIVER(vkQueuePresentKHR);
    return SWAP(presentation->swapchains[0], present(queue, presentation), present(queue, presentation));
}

/* The loader's own function serves every device, and the one that it finds only a single one. */
static void *vulkan_stand_in(void *finder, const char *name, void *found) {
    void *general = found ? sibling(finder, name) : NULL, *given = stand_in_for(name, general);
    return given != general ? given : found;
}

LINKED_STAND_IN(void *, vkGetInstanceProcAddr, (void *instance, const char *name)) {
    return vulkan_stand_in(DRIVER(vkGetInstanceProcAddr), name, DRIVER(vkGetInstanceProcAddr)(instance, name));
}

LINKED_STAND_IN(void *, vkGetDeviceProcAddr, (void *device, const char *name)) {
    return vulkan_stand_in(DRIVER(vkGetDeviceProcAddr), name, DRIVER(vkGetDeviceProcAddr)(device, name));
}
