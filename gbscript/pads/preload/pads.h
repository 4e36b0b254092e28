/* The library that presents the run's gamepads to a program, and hides the machine's own: what its files share.
 * sink.py describes the folder that GBSCRIPT_PADS names.
 */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE /* its inline wrappers clash with the functions defined here */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* The next version of a function that is replaced here. */
#define NEXT(name) ({ static void *found; (__typeof__(&name))(found ? found : (found = dlsym(RTLD_NEXT, #name))); })

#define PAD_NAME "Microsoft X-Box 360 pad"
enum { VENDOR = 0x045e, PRODUCT = 0x028e, VERSION = 0x0110 };
enum { MOST_PADS = 4, BUTTONS = 11, AXES = 8, ROW = 64 };

/* A node is a pad under one of two interfaces: event0 is 0, js0 is 1, event1 is 2, and so on. */
enum { NODES = 2 * MOST_PADS, NO_NODE = -1 };
#define PAD_OF(node) ((node) / 2)
#define IS_JOYSTICK(node) ((node) % 2)
#define INTERFACE_OF(node) (IS_JOYSTICK(node) ? "js" : "event")
#define DEVICE_NUMBER(node) makedev(13, PAD_OF(node) + (IS_JOYSTICK(node) ? 0 : 64))

#pragma GCC visibility push(hidden)

/* paths.c */
const char *pads_folder(void);
int node_at(const char *path);

/* nodes.c */
int open_node(int node, int flags);

#pragma GCC visibility pop
