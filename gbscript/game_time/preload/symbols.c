/* Gives programs this library's functions also when they look them up by name, as engines and runtimes do. */
#include "preload.h"

typedef void *lookup(void *library, const char *name);

static lookup *libc_dlsym(void) {
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"};
    static lookup *found;
    for (size_t index = 0; !found && index < COUNT(versions); index++)
        found = dlvsym(RTLD_NEXT, "dlsym", versions[index]);
    return found;
}

/* The C library searches from the place of its caller, so this call must not become a jump. */
static void *real_dlsym(void *library, const char *name) {
    void *volatile found = libc_dlsym()(library, name);
    return found;
}

void *next_symbol(const char *name) { return real_dlsym(RTLD_NEXT, name); }

static void *own_symbol(const char *name) {
    static void *library;
    Dl_info here, there;
    dladdr(&library, &here);
    if (!library) library = dlopen(here.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    void *found = real_dlsym(library, name);
    return found && dladdr(found, &there) && there.dli_fbase == here.dli_fbase ? found : NULL;
}

static __attribute__((noinline)) int is_from_libc(void *function) {
    Dl_info about;
    const char *name = dladdr(function, &about) ? strrchr(about.dli_fname, '/') : NULL;
    if (!name) return !strcmp(dladdr(function, &about) ? about.dli_fname : "", "linux-vdso.so.1");
    return !strncmp(name, "/libc.so", 8) || !strncmp(name, "/librt.so", 9) || !strncmp(name, "/libpthread.so", 14);
}

/* Functions of OpenGL and Vulkan */

extern __attribute__((visibility("hidden"))) struct stand_in __start_stand_ins[], __stop_stand_ins[];

static __attribute__((noinline)) struct stand_in *stand_in_named(const char *name) {
    for (struct stand_in *function = __start_stand_ins; function < __stop_stand_ins; function++)
        if (!strcmp(function->name, name)) return function;
    return NULL;
}

/* Returns another function of the library that `function` lies in. */
void *sibling(void *function, const char *name) {
    Dl_info about;
    void *library = dladdr(function, &about) ? dlopen(about.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return library ? real_dlsym(library, name) : NULL;
}

/* Returns the function that the program looked up, or else the one that it was linked with. */
void *driver_function(struct stand_in *function) {
    /* A plug-in keeps its libraries to itself. */
    static const char *const files[] = {"libGL.so.1", "libGLX.so.0", "libOpenGL.so.0", "libEGL.so.1", "libGLESv2.so.2",
                                        "libGLESv1_CM.so.1", "libOSMesa.so.8", "libvulkan.so.1"};
    if (!function->real) function->real = next_symbol(function->name);
    for (size_t file = 0; !function->real && file < COUNT(files); file++) {
        void *library = dlopen(files[file], RTLD_LAZY | RTLD_NOLOAD);
        if (library) function->real = real_dlsym(library, function->name);
    }
    return function->real;
}

/* Returns what a program is given that has looked up `real`. Only the first library with such a function is stood in
 * for: a second one lies under the first, as the system's EGL lies under ANGLE and a layer under Vulkan's loader. */
void *stand_in_for(const char *name, void *real) {
    struct stand_in *function = real ? stand_in_named(name) : NULL;
    if (!function || real == function->own) return real;
    if (!function->real) sibling(real, name), function->real = real; /* this keeps its library loaded */
    return function->real == real || !strncmp(name, "glX", 3) ? function->own : real;
}

static __attribute__((noinline)) void *look_up(void *library, const char *name) {
    void *found = real_dlsym(library, name);
    struct stand_in *function = found ? stand_in_named(name) : NULL;
    /* Finding this library's own must not make a program believe that OpenGL is loaded. */
    if (function && found == function->own) found = next_symbol(name);
    if (!found) return NULL;
    void *own = function ? stand_in_for(name, found) : is_from_libc(found) ? own_symbol(name) : NULL;
    dlerror(); /* callers tell success by this */
    return own ? own : found;
}

void *dlsym(void *library, const char *name) {
    /* These two depend on who asks, so the call has to be compiled as a jump. They find this library by themselves. */
    if (library == RTLD_NEXT || (library == RTLD_DEFAULT && !stand_in_named(name))) return libc_dlsym()(library, name);
    return look_up(library, name);
}
