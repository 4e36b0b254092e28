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
void *real_dlsym(void *library, const char *name) {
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

static __attribute__((noinline)) void *look_up(void *library, const char *name) {
    void *found = real_dlsym(library, name);
    if (found && is_graphics_function(name)) {
        /* Finding this library's own must not make a program believe that OpenGL is loaded. */
        if (found == own_symbol(name)) found = (dlerror(), next_symbol(name));
        else dlerror();
        return found ? graphics_stand_in(name, found) : NULL;
    }
    void *own = found && is_from_libc(found) ? own_symbol(name) : NULL;
    if (found) dlerror(); /* callers tell success by this */
    return own ? own : found;
}

void *dlsym(void *library, const char *name) {
    /* These two depend on who asks, so the call has to be compiled as a jump. They find this library by themselves. */
    if (library == RTLD_NEXT || (library == RTLD_DEFAULT && !is_graphics_function(name)))
        return libc_dlsym()(library, name);
    return look_up(library, name);
}
