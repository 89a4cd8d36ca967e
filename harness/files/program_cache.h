/* A folder of program binaries, as storage for a tn_device. It is $TEXELNET_CACHE, or else texelnet
 * in the user's cache folder; TEXELNET_CACHE=off does without. Several processes may share it, and
 * a folder that cannot be read or written only makes starts slower. */
#ifndef HARNESS_FILES_PROGRAM_CACHE_H
#define HARNESS_FILES_PROGRAM_CACHE_H

#include "texelnet/renderer.h"

typedef struct program_cache program_cache;

/* Sets the storage callbacks and `user` of `desc`. NULL, with `desc` unchanged, if it is off. */
program_cache *program_cache_open(tn_device_desc *desc);

/* Call it after destroying the device. If the folder has outgrown its bound, the entries that were
 * used longest ago are removed. */
void program_cache_close(program_cache *cache);

#endif
