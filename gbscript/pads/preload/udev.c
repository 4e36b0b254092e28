/* Stands in for libudev, which most engines ask for pads in place of looking in /dev/input. The run's pads are its only
 * devices, and none ever comes or goes. */
#include "pads.h"
#include <sys/eventfd.h>

/* It is also the entry that lists it. */
struct device { char syspath[64], devnode[24]; struct device *parent, *next; dev_t number; };

/* An enumeration or a monitor. Of each kind of filter, one must match if there are any. */
struct search { int references, file; struct { int given, matched; } subsystem, property; };

static struct device devices[NODES], parents[MOST_PADS], *first;

__attribute__((constructor)) static void list_devices(void) {
    for (int node = NODES - 1; node >= 0; node--) {
        struct device *device = &devices[node], *parent = &parents[PAD_OF(node)];
        int error = errno, pad = PAD_OF(node);
        sprintf(parent->syspath, "/sys/devices/virtual/input/input%d", pad);
        sprintf(device->syspath, "/sys/devices/virtual/input/input%d/%s%d", pad, INTERFACE_OF(node), pad);
        sprintf(device->devnode, "/dev/input/%s%d", INTERFACE_OF(node), pad);
        device->parent = parent, device->next = first, device->number = DEVICE_NUMBER(node);
        if (node_at(device->devnode) == node) first = device;
        errno = error;
    }
}

/* The C library searches from the place of its caller, so the last call has to be compiled as a jump. */
static __attribute__((noinline)) const char *library_for(const char *name) {
    Dl_info here;
    return name && strstr(name, "libudev.so") && dladdr(devices, &here) ? here.dli_fname : name;
}

void *dlopen(const char *name, int flags) { return NEXT(dlopen)(library_for(name), flags); }

/* Devices */

static const char *const facts[][2] = {
    {"SUBSYSTEM", "input"}, {"ID_INPUT", "1"},     {"ID_INPUT_JOYSTICK", "1"}, {"ID_BUS", "usb"},
    {"ID_VENDOR_ID", "045e"}, {"id/vendor", "045e"}, {"ID_MODEL_ID", "028e"},    {"id/product", "028e"},
    {"ID_REVISION", "0110"},  {"id/version", "0110"}, {"name", PAD_NAME},        {NULL, NULL}};

const char *udev_device_get_devnode(struct device *device) { return device && device->parent ? device->devnode : NULL; }
const char *udev_device_get_syspath(struct device *device) { return device ? device->syspath : NULL; }
const char *udev_device_get_devpath(struct device *device) { return device ? device->syspath + strlen("/sys") : NULL; }
const char *udev_device_get_sysname(struct device *device) { return device ? strrchr(device->syspath, '/') + 1 : NULL; }
const char *udev_device_get_sysnum(struct device *device) { return device ? strchr(device->syspath, 0) - 1 : NULL; }
const char *udev_device_get_subsystem(struct device *device) { return device ? "input" : NULL; }
dev_t udev_device_get_devnum(struct device *device) { return device ? device->number : 0; }
int udev_device_get_is_initialized(struct device *device) { return 1; }
struct device *udev_device_get_parent(struct device *device) { return device ? device->parent : NULL; }

struct device *udev_device_get_parent_with_subsystem_devtype(struct device *device, const char *subsystem) {
    return strcmp(subsystem, "input") ? NULL : udev_device_get_parent(device);
}

const char *udev_device_get_property_value(struct device *device, const char *name) {
    int index = 0;
    while (facts[index][0] && strcmp(facts[index][0], name)) index++;
    return !device ? NULL : strcmp(name, "DEVNAME") ? facts[index][1] : udev_device_get_devnode(device);
}

#define FIRST_WITH(condition) ({                              \
    struct device *device = first;                            \
    while (device && !(condition)) device = device->next;     \
    if (!device) errno = ENODEV;                              \
    device; })

struct device *udev_device_new_from_syspath(void *udev, const char *path) { return FIRST_WITH(!strcmp(device->syspath, path)); }
struct device *udev_device_new_from_devnum(void *udev, char type, dev_t number) { return FIRST_WITH(device->number == number); }

struct device *udev_device_new_from_subsystem_sysname(void *udev, const char *subsystem, const char *name) {
    return FIRST_WITH(!strcmp(udev_device_get_sysname(device), name));
}

struct device *udev_list_entry_get_next(struct device *entry) { return entry ? entry->next : NULL; }

/* Enumerations and monitors */

struct search *udev_enumerate_new(void *udev) {
    struct search *search = malloc(sizeof *search);
    if (search) *search = (struct search){.references = 1, .file = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    return search;
}

struct search *udev_enumerate_ref(struct search *search) { return search ? search->references++, search : NULL; }

struct search *udev_enumerate_unref(struct search *search) {
    if (search && !--search->references) close(search->file), free(search);
    return NULL;
}

int udev_enumerate_add_match_subsystem(struct search *search, const char *name) {
    if (name) search->subsystem.given = 1, search->subsystem.matched |= !strcmp(name, "input");
    return 0;
}

int udev_enumerate_add_match_property(struct search *search, const char *name, const char *wanted) {
    const char *value = name ? udev_device_get_property_value(first, name) : NULL;
    if (name) search->property.given = 1, search->property.matched |= value && wanted && !strcmp(value, wanted);
    return 0;
}

struct device *udev_enumerate_get_list_entry(struct search *search) {
    int fits = search->subsystem.given == search->subsystem.matched && search->property.given == search->property.matched;
    return fits ? first : NULL;
}

int udev_monitor_get_fd(struct search *monitor) { return monitor->file; }

/* The rest of the interface, so that no object of this file reaches the real library. */

static void *nothing(void) { return errno = ENOENT, NULL; }
static void *itself(void *object) { return object; }
static void *context(void) { return devices; }
static int success(void) { return 0; }

#define AS(function, name) __typeof__(function) udev_##name __attribute__((alias(#function)));
AS(udev_device_get_property_value, device_get_sysattr_value) AS(udev_device_get_syspath, list_entry_get_name)
AS(udev_enumerate_new, monitor_new_from_netlink) AS(udev_enumerate_ref, monitor_ref) AS(udev_enumerate_unref, monitor_unref)
AS(context, new) AS(context, device_get_udev) AS(context, enumerate_get_udev) AS(context, monitor_get_udev)
AS(itself, ref) AS(itself, device_ref)
AS(nothing, unref) AS(nothing, get_userdata) AS(nothing, hwdb_new) AS(nothing, queue_new) AS(nothing, device_unref)
AS(nothing, device_new_from_device_id) AS(nothing, device_new_from_environment) AS(nothing, device_get_action)
AS(nothing, device_get_devtype) AS(nothing, device_get_driver) AS(nothing, device_get_seqnum)
AS(nothing, device_get_usec_since_initialized) AS(nothing, device_get_devlinks_list_entry)
AS(nothing, device_get_properties_list_entry) AS(nothing, device_get_sysattr_list_entry)
AS(nothing, device_get_tags_list_entry) AS(nothing, device_get_current_tags_list_entry)
AS(nothing, list_entry_get_by_name) AS(nothing, list_entry_get_value) AS(nothing, monitor_receive_device)
AS(success, set_userdata) AS(success, set_log_fn) AS(success, set_log_priority) AS(success, get_log_priority)
AS(success, device_has_tag) AS(success, device_has_current_tag) AS(success, device_set_sysattr_value)
AS(success, enumerate_add_match_is_initialized) AS(success, enumerate_add_match_parent)
AS(success, enumerate_add_match_sysattr) AS(success, enumerate_add_match_sysname) AS(success, enumerate_add_match_tag)
AS(success, enumerate_add_nomatch_subsystem) AS(success, enumerate_add_nomatch_sysattr) AS(success, enumerate_add_syspath)
AS(success, enumerate_scan_devices) AS(success, enumerate_scan_subsystems) AS(success, monitor_enable_receiving)
AS(success, monitor_filter_add_match_subsystem_devtype) AS(success, monitor_filter_add_match_tag)
AS(success, monitor_filter_remove) AS(success, monitor_filter_update) AS(success, monitor_set_receive_buffer_size)
